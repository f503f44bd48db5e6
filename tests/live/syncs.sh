#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# fsync on three file systems, against an application that times itself.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

need mkfs.ext4 mkfs.xfs mkfs.btrfs
[ -d tracing/events/syscalls ] || skip "this kernel has no events for system calls"

# Appends and syncs 40 times. fio's clock is the truth.
commits() {
	printf 'fio --name=kv --thread --filename=%s --rw=write --bs=4k --size=164k --fsync=1 --fallocate=none --output-format=json' "$1"
}

for type in ext4 xfs btrfs; do
	grep -qw $type /proc/filesystems || modprobe $type || skip "this kernel has no $type"
	make_loop "ram/$type" 512M
	mkdir "ram/on-$type"
	"mkfs.$type" -q "$node" >/dev/null 2>&1 || fault "mkfs.$type failed"
	mount "$node" "ram/on-$type" || fault "$type cannot be mounted"
	blksnoop report --json -d "$node" -- sh -c "$(commits "ram/on-$type/log") >fio.json" >report.json 2>err
	row=$(jq '.syncs[] | select(.comm == "fio")' report.json)
	same "$type: every call is counted" "$(echo "$row" | jq .count)" 40
	between "$type: they took no longer than the application saw" "$(echo "$row" | jq .total_s)" \
		0.000001 "$(jq '.jobs[0].sync.lat_ns | .mean * .N / 1e9' fio.json)"
	same "$type: each part has some of the time" \
		"$(echo "$row" | jq '[.data_s, .journal_s, .flush_s] | min > 0')" true
	between "$type: the parts make the whole" \
		"$(echo "$row" | jq '.data_s + .journal_s + .flush_s + .other_s - .total_s')" -0.00001 0.00001
done

blksnoop report --json -d "$node" -- \
	sh -c "$(commits ram/log) >fio.json; $(commits ram/on-ext4/more) >fio.json" >report.json 2>err
same "calls on tmpfs and on another disk are not charged" "$(jq -c .syncs report.json)" "[]"
