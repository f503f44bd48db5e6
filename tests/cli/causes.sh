#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Causes and --cgroup, in a capture of a known load. On each of ext4, XFS and btrfs, 7 MiB were
# dirty beforehand. Then dd in /backup.service wrote 11 MiB and cat 7 MiB, both buffered, and both
# ended before their writeback. dd in /slow read 48 blocks directly, on vda under io.max.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

need jq
capture=$TESTS_DIR/data/causes/three-file-systems.blk

for disk in vda vdb vdc; do
	blksnoop report --json -d $disk --input "$capture" | jq '.devices[0]' >device.json
	same "$disk: writeback goes to those who dirtied the pages" \
		"$(jq -c '[.causes[] | select(.pid and .write_bytes > 3e6) | [.comm, .cgroup, .write_bytes / 1048576]] | sort' device.json)" \
		'[["cat","/",7],["dd","/backup.service",11]]'
	same "$disk: reads go to the reader" \
		"$(jq -c '[.causes[] | select(.cgroup == "/slow") | [.comm, .count]]' device.json)" '[["dd",48]]'
	same "$disk: the causes add up to the device" \
		"$(jq -c '[([.causes[].count] | add), ([.causes[].bytes] | add)]' device.json)" \
		"$(jq -c '[([.ops[].count] | add), .ops.read.bytes + .ops.write.bytes]' device.json)"
done
same "pages that were dirty before stay kernel writeback" \
	"$(blksnoop report --json -d vda --input "$capture" | jq '.devices[0].causes[] | select(.kind == "writeback") | .bytes')" 7340032
has "the text names the unit" "$(blksnoop report --all --input "$capture")" "  backup.service"
has "and sums up the smaller causes" "$(blksnoop report --all -d vda --input "$capture" | tr -s ' ')" "(others) - 14 3.06 MiB"
blksnoop report --html page.html --input "$capture" >/dev/null 2>&1
has "the page draws the load by cause" "$(cat page.html)" "Bytes each second, by cause"

same "--cgroup selects buffered writes" \
	"$(blksnoop report --json --cgroup backup.service/ --input "$capture" | jq '[.devices[].ops.write.bytes] | add')" 34603008
blksnoop record --cgroup /slow --input "$capture" -o slow.blk
same "a capture keeps its --cgroup" "$(blksnoop biosnoop --json --input slow.blk 2>err | jq -s length)" 144
has "and says so" "$(cat err)" "recorded with --cgroup"
same "but another can be chosen" \
	"$(blksnoop report --json --cgroup /backup.service --input slow.blk | jq '[.devices[].ops.write.bytes] | add')" 34603008
same "biosnoop -c takes a folder" \
	"$(blksnoop biosnoop --json -c /sys/fs/cgroup/slow --input "$capture" | jq -s length)" 144
same "a cgroup's name is no prefix of others'" \
	"$(blksnoop report --json --cgroup /slo --input "$capture" 2>err | jq .audit.requests)" 0
has "and one without I/O is not taken for an idle disk" "$(cat err)" "no request came from the cgroup /slo;"
refuses "--cgroup with --light" 2 "--light leaves out" blksnoop report --light --cgroup /slow 1
refuses "--cgroup with a file that has none" 1 "without cgroups" \
	blksnoop iosnoop --cgroup /slow --input "$(find "$TESTS_DIR/data/captures" -name '*.blk' | sort | head -n 1)"
