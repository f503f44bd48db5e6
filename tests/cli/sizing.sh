#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What report predicts for a volume, on loads whose answers can be worked out.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# answer FILTER FILE OPTION...
answer() {
	filter=$1 file=$2
	shift 2
	blksnoop report --json --input "$file" "$@" | jq -c ".devices[0] | $filter"
}
words() { blksnoop report --input "$@" | tr -s '\n ' ' '; }

# threads COUNT REQUESTS TYPE SECTORS: each request takes 1 ms, and its thread then thinks for 1 ms.
threads() {
	awk -v threads="$1" -v requests="$2" -v type="$3" -v sectors="$4" 'BEGIN {
		for (i = 0; i < requests; i++) for (t = 0; t < threads; t++)
			printf "%.6f %.6f app %d %s 8,0 %d %d\n", 1 + i / 500, 1.001 + i / 500, 10 + t, type, 4096 * ++n, sectors }' | trace_of
}

threads 1 1000 R 8 >one.txt
# 11 requests pass on the burst allowance, and 989 at 10 ms each. Of each 10 ms, one is think time.
same "one thread slows down, and builds no queue" "$(answer '.predicted | [.max_us, .duration_s]' one.txt --iops 100)" "[9000,9.891]"
between "its median" "$(answer .predicted.p50_us one.txt --iops 100)" 8930 9000
same "ample limits change nothing" "$(answer .predicted one.txt --volume gp3)" '{"p50_us":1000,"p99_us":1000,"max_us":1000,"duration_s":1.999}'
same "nothing is predicted unasked" "$(answer '[.traced, .predicted, .needed]' one.txt)" "[null,null,null]"
has "the answer in words" "$(words one.txt --iops 100)" "On 100 IOPS, p99 would be 8.98 ms (now 1 ms), and this work would take 9.89 s (now 2 s)."

threads 4 500 R 8 >four.txt
between "four threads wait for one another" "$(answer .predicted.p99_us four.txt --iops 100)" 38700 39000
# A wait is 4 / IOPS less the think time: 10.1 ms at 360, and 9.8 ms at 370. That is 1.45 MiB/s.
same "the least limits for a target" "$(answer '.needed | [.iops, .bytes_per_s, .lower_bound]' four.txt --target 10ms)" "[370,2097152,false]"
has "in words" "$(words four.txt --target 10ms)" "For a p99 under 10 ms, provision 370 IOPS and 2 MiB/s; the work would then take 5.3"
same "no limit makes a disk quicker" "$(answer '[.needed, .traced.p99_us]' four.txt --target 500us)" "[null,1000]"
has "which it says" "$(words four.txt --target 500us)" "cannot tell which limits would do: p99 is already 1 ms on this disk."

threads 1 200 R 2048 >large.txt
same "a limit on bandwidth" "$(answer .predicted.max_us large.txt --bandwidth 10)" 99000
same "gp3 counts 1 MiB as four operations" "$(answer .predicted.max_us large.txt --volume gp3 --iops 100)" 39000

ceiling=$TESTS_DIR/data/ceilings/bandwidth-limit-mixed-sizes.blk
between "a trace at a ceiling needs at least that" "$(answer '.needed | select(.lower_bound) | .bytes_per_s / 1048576' "$ceiling" --target 1ms)" 19 21
has "and says so" "$(words "$ceiling" --iops 5000)" "held at a ceiling, so it gives only a lower bound"

same "so does one that a cgroup held back" "$(answer .needed.lower_bound "$TESTS_DIR/data/drills/cgroup_iops.blk" --target 20ms)" true

{ echo "CPU:0 [LOST 500 EVENTS]" && cat four.txt; } >lost.txt
same "and one that lost events" "$(blksnoop report --json --input lost.txt --target 10ms 2>err | jq .devices[0].needed.lower_bound)" true

blksnoop iosnoop -ts --input four.txt >four.log 2>err
between "a log will do" "$(answer .predicted.p99_us four.log --iops 100)" 38700 39000

for value in 0 -1ms soon ""; do
	refuses "--target '$value'" 2 "--target must be a positive" blksnoop report --input one.txt --target "$value"
done
