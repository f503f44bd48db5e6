#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# On a full file system, watch makes room by removing its own oldest incidents, if that can help.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

# incident READS: saves one, whose capture grows with that count.
incident() {
	awk -v reads="$1" 'BEGIN {
		for (i = 0; i < reads; i++) printf "%.6f %.6f db 7 R 8,0 %d 8\n", 1 + i / 1e4, 1.00005 + i / 1e4, i * 7919 % 1000003 * 8
		print "1 9 w 8 W 8,0 9000000 8"
	}' | trace_of >trace
	blksnoop watch --input trace --dir full --json
}
files() { (cd full && echo *); }

mkdir full
mount -t tmpfs -o size=$((32 * $(getconf PAGESIZE))) nodev full
for _ in 1 2 3 4; do incident 1; done >out
mv full/000000s-8_0.blk full/kept.blk
cat /dev/zero >full/foreign 2>err
before=$(files)
refuses "an incident for which no room can be made is not saved" 1 "No space left" incident 70000
same "and costs none of the old ones" "$(files)" "$before"
incident 1 >out
same "else the oldest give way, and no other file" "$(files)" \
	"000000s-8_0.blk 000000s-8_0.txt 000000s_3-8_0.blk 000000s_3-8_0.txt 000000s_4-8_0.blk 000000s_4-8_0.txt foreign kept.blk"
same "to one that is whole" "$(blksnoop report --json --input "$(jq -r .capture out)" | jq -r '.diagnosis[0].victim')" w
umount full
