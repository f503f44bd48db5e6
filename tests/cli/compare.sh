#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# compare: its verdicts and warnings, and how it matches devices and kinds of input.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# load SEED [NAME=VALUE...]: a reader that waits for each request, of 1 to 2 ms times "factor".
load() {
	seed=$1
	shift
	echo | awk -v x="$seed" 'BEGIN { n = 2000; factor = 1; tail = 1; dev = "8,0"; size = 8; comm = "db"; type = "R" }
	END { for (i = 0; i < n; i++) {
		x = x * 16807 % 2147483647
		took = (1 + x / 2147483647) * factor / 1000 * (x % 100 < 4 ? 3 * tail : 1) + (i == stall && stall)
		printf "%.6f %.6f %s 9 %s %s %d %d\n", 10 + t, 10 + t + took, comm, type, dev, i * 512, size
		t += took + 0.00001 + pause } }' "$@" - | trace_of
}
verdict() { blksnoop compare --json "$@" | jq -r '[.devices[] | "\(.name) \(.change) \(.load_differs)"] | join(", ")'; }
against() { load 77777 "$@" >b.txt && verdict a.txt b.txt; }
said() { blksnoop compare "$@" | tr -s ' \n' '  '; }
load 12345 >a.txt

same "the same load" "$(against)" "8,0 same false"
has "in words" "$(said a.txt b.txt)" "On 8,0, latency did not change beyond the runs' own variation."
same "a fifth slower" "$(against factor=1.2)" "8,0 worse false"
same "and back" "$(verdict b.txt a.txt)" "8,0 better false"
same "a half more in the tail" "$(against tail=1.5)" "8,0 worse false"
has "names the percentile" "$(said a.txt b.txt)" "8,0 got worse: the p99 of reads rose from"
same "ops are report's" "$(blksnoop compare --json a.txt b.txt | jq -c '.devices[0].after.ops')" "$(blksnoop report --json --input b.txt | jq -c '.devices[0].ops')"
same "a rate that follows the disk is the same load" "$(against factor=0.3)" "8,0 better false"
same "a rate that does not" "$(against pause=0.002)" "8,0 same true"
same "another size" "$(against size=64)" "8,0 same true"
has "is told" "$(said a.txt b.txt)" "The load itself differed: reads went from 4 KiB to 32 KiB each."
same "another operation" "$(against type=W comm=backup)" "8,0 too_little_data true"
has "and task" "$(said a.txt b.txt)" "Came backup (100% of requests, 100% of bytes) Went db ("
same "few requests" "$(against n=15 factor=5)" "8,0 too_little_data false"
same "too few for the tail" "$(against n=90)" "8,0 too_little_data false"
has "but not for the median" "$(said a.txt b.txt)" "the median did not change, but"
same "one stall" "$(against stall=1500)" "8,0 same false"
has "is told too" "$(said a.txt b.txt)" "Only the second run stalled, for 1 s."
fits "the screen" "$(blksnoop compare a.txt b.txt)" 80
lacks "--until applies to both" "$(said --until 2 a.txt b.txt)" "stalled"
sed '$s/\[0\]$/[-5]/' a.txt >failed.txt
has "an error" "$(said a.txt failed.txt)" "8,0 got worse: errors went from 0 to 1."
sed '100a CPU:0 [LOST 7 EVENTS]' a.txt >lossy.txt
has "a loss" "$(said a.txt lossy.txt 2>err)" "The second run lacks events"

same "one device each" "$(against dev=259,0 factor=0.5)" "259,0 better false"
load 5 dev=8,16 | sort -s -n -k4,4 a.txt - >two.txt
load 6 dev=8,16 factor=2 | sort -s -n -k4,4 b.txt - >other.txt
same "several" "$(verdict two.txt other.txt)" "8,16 worse false, 259,0 too_little_data false, 8,0 too_little_data false"
load 7 dev=8,32 n=1 >one.txt
has "one request in an input" "$(said one.txt two.txt)" "one.txt: 1 request in"
has "and on a device" "$(said one.txt two.txt)" "8,32: only before, with 1 request "
same "-d" "$(verdict -d 8,16 two.txt other.txt)" "8,16 worse false"

blksnoop record -o a.blk --input a.txt
blksnoop iosnoop -ts --input a.txt >timed.log
blksnoop iosnoop --input a.txt >plain.log
blksnoop biosnoop --input a.txt >bcc.log
for input in timed.log plain.log bcc.log -; do
	same "a capture and $input" "$(verdict a.blk "$input" <a.txt)" "8,0 same false"
done
lacks "no times, no rates" "$(blksnoop compare a.blk plain.log)" "per s"

causes=$TESTS_DIR/data/causes/three-file-systems.blk
blksnoop record -o early.blk --input "$causes" --until 2.5
has "a cause that came, though a worker wrote for it" "$(said -d vda early.blk "$causes")" "Came cat (7% of requests, 22% of bytes)"
has "files that came" "$(said -d vda early.blk "$causes")" ") /m1/big (35% of bytes), /m1/copy (22% of bytes)"
lacks "but not one that stayed" "$(said -d vda early.blk "$causes")" /m1/old
has "and went" "$(said -d vda "$causes" early.blk)" "Went cat (7% of requests"
lacks "none, in equal runs" "$(said "$causes" "$causes")" "Came"

drills=$TESTS_DIR/data/drills
has "a wait for admission is judged" "$(said "$drills/cgroup_iops.blk" "$drills/iocost.blk")" \
	"the median of reads, with the waits above the queue, rose from"
has "one in the file system is told" "$(said "$drills/database.blk" "$drills/stopped_journal.blk")" \
	"Only the second run had long waits in the file system"

refuses "one input" 2 "name two inputs" blksnoop compare a.txt
refuses "standard input twice" 2 "only one of the inputs" blksnoop compare - -
refuses "a missing input" 1 "nothing.blk" blksnoop compare a.txt nothing.blk
