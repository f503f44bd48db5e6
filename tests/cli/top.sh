#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# top's plain tables and JSON, from traces whose figures are known.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# top_of FILE FILTER [OPTION...]: the filter gets an array of all intervals.
top_of() {
	file=$1 filter=$2
	shift 2
	blksnoop top --json --input "$file" "$@" 2>err | jq -cs "$filter"
}

# For 2.5 s: 100 small reads a second of 1 ms from one disk, and 10 large writes of 8 ms to another.
awk 'BEGIN { for (i = 0; i < 250; i++) {
	print 1 + i / 100, 1.001 + i / 100, "reader", 7, "R", "8,0", i * 8, 8
	if (i % 10 == 0) print 1 + i / 100, 1.008 + i / 100, "writer", 9, "W", "8,16", i * 2048, 2048 } }' |
	trace_of >two.txt

prints "plain tables" blksnoop top --input two.txt 1 1 <<'END'
+1.000 s  110 requests and 10.4 MiB in 1 s
device     IOPS    bytes/s      p50      p99  depth  state
8,0         100    400 KiB     1 ms     1 ms    0.1
8,16         10     10 MiB     8 ms     8 ms   0.08
process                      PID  share     IOPS     read/s    write/s      p99
writer                         9     9%       10        0 B     10 MiB     8 ms
reader                         7    91%      100    400 KiB        0 B     1 ms
END
has "it says that owners stand in for causes" "$(cat err)" "each request goes to its owner"
same "every interval, and the last part of one" \
	"$(top_of two.txt 'map([.time_s, .interval_s, .devices[].count])')" "[[1,1,100,10],[2,1,100,10],[2.491,0.491,50,5]]"
same "a row has its own figures" "$(top_of two.txt '.[0].rows[0] | [.name, .pid, .count, .read_bytes, .write_bytes, .p99_us]')" \
	'["writer",9,10,0,10485760,8000]'
for order in iops:reader read:reader write:writer p99:writer; do
	same "--sort ${order%:*}" "$(top_of two.txt '.[0].rows[0].name' --sort "${order%:*}")" "\"${order#*:}\""
done
same "--by device" "$(top_of two.txt '.[0].rows | map([.name, .count])' --by device)" '[["8,16",10],["8,0",100]]'
same "--by file, with no files traced" "$(top_of two.txt '.[0] | [.caveat, (.rows[] | .name, .count)]' --by file)" \
	'["files are not in this trace","unknown",110]'
same "-d" "$(top_of two.txt '.[0] | [.devices[].name, .rows[].name]' -d 8,16)" '["8,16","writer"]'
same "--since and --until" "$(top_of two.txt 'map(.devices[0].count)' --since 0.5 --until 2)" "[100,50]"

# More processes than are kept.
awk 'BEGIN { for (i = 0; i < 3000; i++) print 1 + i / 1e4, 1.00005 + i / 1e4, "job", 100 + i, "W", "8,0", i * 8, 8 }' |
	trace_of >many.txt
sums='.[0] | [.devices[0].count, .devices[0].bytes, (.rows | (map(.count) | add), (map(.write_bytes) | add), last.remainder)]'
same "rows add up, with the remainder" "$(top_of many.txt "$sums")" "[3000,12288000,3000,12288000,true]"
same "and with --rows" "$(top_of many.txt '.[0].rows | map(.count)' --rows 3)" "[1,1,2998]"

# A read of 1 ms every 10 ms. One takes 300 ms in the second second, and one 2.3 s from 3.5 s on.
awk 'BEGIN { for (i = 0; i < 800; i++) { took = i == 150 ? 0.3 : i == 350 ? 2.3 : 0.001
	printf "%.6f %.6f kv 7 R 8,0 %d 8\n", 1 + i / 100, 1 + i / 100 + took, i * 8; i += int(took * 100) } }' |
	trace_of >stalls.txt
same "trouble is shown while it lasts" "$(top_of stalls.txt 'map(.devices[0] | .stall_us // .stuck_us // .state)')" \
	'["none",300000,"none","none",1500000,2300000,"none","none"]'
same "a stuck request has depth, and no latency" \
	"$(top_of stalls.txt '.[4].devices[0] | [.state, .count, .depth, .p99_us]')" '["stuck",0,1,null]'
same "one that ends after --until counts in the last interval" "$(top_of stalls.txt 'last.devices[0].stall_us' --until 5)" 2300000
has "in the tables too" "$(blksnoop top --input stalls.txt 2>err)" "stuck 1.5 s"
sed '3s/\[0\]$/[-5]/' two.txt >error.txt
same "an error" "$(top_of error.txt 'map(.devices[0] | [.state, .errors])')" '[["errors",1],["none",0],["none",0]]'

# Four seconds at ease, eight with 16 requests waiting on 300 IOPS, and four at ease.
awk 'BEGIN { for (i = 0; i < 400; i++) for (late = 0; late <= 12; late += 12)
		printf "%.6f %.6f app 7 R 8,0 %d 8\n", 1 + late + i / 100, 1.0005 + late + i / 100, 8 * i
	for (i = 1; i < 2400; i++) printf "%.6f %.6f app 7 R 8,0 %d 8\n", 5.00001 + (i > 16 ? (i - 16) / 300 : 0), 5 + i / 300, 8 * i }' |
	trace_of >held.txt
same "a ceiling comes and goes" "$(top_of held.txt '[.[3, 7, 11, 12, 15].devices[0].ceiling_iops]')" "[null,300,300,null,null]"

same "a long queue that moves is not stuck" \
	"$(top_of "$TESTS_DIR/data/ceilings/bandwidth-limit-mixed-sizes.blk" 'map(.devices[] | select(.stuck > 0).state) | unique - ["ceiling"]')" '["stall"]'

sed '300i CPU:0 [LOST 50 EVENTS]' two.txt >lost.txt
same "an interval with a loss has no rates" "$(top_of lost.txt 'map([.complete, .devices[0].iops != null])')" \
	"[[true,true],[false,false],[true,true]]"
has "and says why" "$(blksnoop top --input lost.txt 2>err)" "+2.000 s  events were lost"

printf '1 1.001 a\033[2Jb 7 R 8,0 0 8\n' | trace_of >odd.txt
has "names are escaped" "$(blksnoop top --input odd.txt 2>err)" 'a\x1b[2Jb'

refuses "a bad grouping" 2 "--by takes process, cgroup, file, device or waiter" blksnoop top --by user
refuses "--light has no files" 2 "--light traces no files" blksnoop top --light --by file
refuses "a file for the interval" 2 "give --input two.txt" blksnoop top two.txt
