#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# report --wear, against writers that count their own bytes and against the disk's own counter.
# disks: blank
# programs: jq mkfs.ext4 mkfs.f2fs mkfs.vfat
# modules: f2fs crc32_generic
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

put() { dd if=/dev/zero "$@" 2>load || fault "dd failed: $(cat load)"; }

# Each dd has gone before its events are read. It also writes to "load", which must not count.
load() {
	before=$(counters vda)
	for _ in $(seq 30); do put of=/m/log bs=100 count=1 oflag=append conv=notrunc,fsync; done
	for _ in 1 2 3 4; do echo line >>/m/notes && sync /m/notes; done
	put of=/m/large bs=64k count=64 conv=fsync
	put of=/m/table bs=50 count=200 conv=notrunc,fsync
	sync
	sectors=$(counted vda "$before" | cut -d ' ' -f 3)
	sleep 0.3
}

wear() { jq -r ".devices[0].wear | $1" out | xargs; }
writer() { wear ".writers[] | select(.path == \"$1\") | $2"; }

check() {
	same "$1: all that the disk was sent" "$(wear '.device_bytes, ([.writers[].device_bytes] | add) + .other_bytes')" \
		"$((sectors * 512)) $((sectors * 512))"
	same "$1: the logger comes first" "$(wear '.writers[0] | .comm, .path, .application_bytes, .syncs')" "dd /m/log 3000 30"
	between "$1: with more than its data" "$(writer /m/log .device_bytes)" $((30 * $2)) $((sectors * 512 - 4194304))
	same "$1: a large file counts once" "$(writer /m/large '.comm, .application_bytes, .syncs, .bytes_per_day')" "dd 4194304 1 null"
	between "$1: with little more than its data" "$(writer /m/large .device_bytes)" 4194304 4300000
	between "$1: hardly anything is without a file" "$(wear '[.writers[] | select(.path == null).device_bytes] + [.other_bytes] | add')" 0 8192
	same "$1: a sync by another process is the writer's" "$(writer /m/notes '.comm, .application_bytes, .syncs')" "sh 20 4"
	same "$1: writes over dirty pages count" "$(writer /m/table '.comm, .application_bytes')" "dd 10000"
}

# on TYPE LEAST_BYTES_OF_A_SYNC MKFS_OPTION...
on() {
	type=$1 least=$2
	shift 2
	"mkfs.$type" "$@" /dev/vda >load 2>&1 || fault "mkfs.$type failed"
	mount -t "$type" /dev/vda /m && head -c 10000 /dev/zero >/m/table && sync
	if [ "$type" = f2fs ]; then
		start record --wear -d vda -o wear.blk && load && stop INT
		exits 0 blksnoop report --wear --json --input wear.blk >out
	else
		start report --wear --json -d vda && load && stop INT
	fi
	check "$type" "$least"
	umount /m
}

modprobe -a f2fs vfat nls_cp437 nls_ascii nls_utf8
mkdir -p /m
on ext4 12288 -qF -b 4096 -E lazy_itable_init=0,lazy_journal_init=0,nodiscard -J size=4
on f2fs 4096 -f
on vfat 1024 -I
