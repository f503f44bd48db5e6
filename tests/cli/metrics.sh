#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# watch --prometheus, on traces whose figures are known.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
# shellcheck source=tests/metrics.sh
. "$TESTS_DIR/metrics.sh"

data=$TESTS_DIR/data
measure() { rm -f m.prom && blksnoop watch --prometheus m.prom --input "$@" >out 2>err; }
metrics() { for each; do metric "$each"; done | xargs; }
waited() { metric "wait_seconds_total{device=\"$1\",where=\"$2\"}"; }

two_speeds 1000 >speeds.txt
(umask 077 && measure speeds.txt)
same "node_exporter may read it, whatever the umask" "$(stat -c %a m.prom*)" 644
reads='device="8,0",op="read"'
same "the buckets are cumulative" \
	"$(for le in 0.0003 0.0005 0.03 0.05 +Inf; do metric "request_duration_seconds_bucket{$reads,le=\"$le\"}"; done | xargs)" \
	"0 980 980 1000 1000"
same "count, sum and bytes" \
	"$(metrics "request_duration_seconds_count{$reads}" "request_duration_seconds_sum{$reads}" "bytes_total{$reads}")" \
	"1000 1.192000000 4096000"
same "what the trace does not show is absent" \
	"$(for where in device scheduler admission stack cgroup dirty_pages filesystem; do waited 8,0 $where; done | xargs)" \
	"1.192000000 absent absent absent absent absent absent"
same "as are syncs, cgroups, bursts and the time of day" \
	"$(sed -n 's/^# TYPE blksnoop_\([a-z_]*\) .*/\1/p' m.prom | xargs)" \
	"request_duration_seconds wait_seconds_total bytes_total stalls_total errors_total stuck_requests ceiling_iops ceiling_bytes_per_second lost_events_total incidents_total"
measure speeds.txt --slow 30ms
same "incidents" "$(metric incidents_total)" "$(grep -c . out | grep -vx 0)"

echo "1.0 1.001 app 7 R 8,0 0 8" | trace_of >edge.txt
measure edge.txt
same "a bucket includes its bound" "$(metric "request_duration_seconds_bucket{$reads,le=\"0.001\"}")" 1

seq 100 | awk '{ printf "%.6f %.6f app 7 R 8,0 %d 2048\n", 1 + $1 / 1000, 1.0005 + $1 / 1000, 4096 * $1 }' | trace_of >burst.txt
measure burst.txt --iops 70
same "bursts beyond --iops" "$(metric 'burst_requests_total{device="8,0"}')" 30
measure burst.txt --bandwidth 60
same "and beyond --bandwidth" "$(metric 'burst_requests_total{device="8,0"}')" 40

# Sixteen at a time through 300 IOPS for ten seconds, and then a light load.
awk 'BEGIN { for (i = 1; i <= 3000; i++) printf "%.6f %.6f app 7 R 8,0 %d 8\n", 1.00001 + (i > 16 ? (i - 16) / 300 : 0), 1 + i / 300, 16 * i
	for (i = 1; i <= 100; i++) printf "%.6f %.6f app 7 R 8,0 %d 8\n", 11 + i / 10, 11.002 + i / 10, 16 * i }' | trace_of >ceiling.txt
gauges() { metrics 'ceiling_iops{device="8,0"}' 'ceiling_bytes_per_second{device="8,0"}'; }
measure ceiling.txt --until 9
same "a ceiling that holds" "$(gauges)" "300 1228800"
measure ceiling.txt
same "is 0 once it is over, and the stall stays counted" "$(gauges) $(metric 'stalls_total{device="8,0"}')" "0 0 1"

echo "2.0 2.001 app 7 R 8,0 0 8
2.5 9.0 app 7 W 8,0 64 8
6.0 6.001 app 7 R 8,0 0 8" | trace_of >stuck.txt
sed '$d' stuck.txt >unfinished.txt
measure unfinished.txt -i 1
same "a stuck request counts once" "$(metric 'stuck_requests{device="8,0"}')" 1
measure stuck.txt -i 1
same "and only until it ends" "$(metric 'stuck_requests{device="8,0"}')" 0

{ sed '2s/\[0\]$/[-5]/' edge.txt && echo "CPU:1 [LOST 77 EVENTS]"; } >failed.txt
measure failed.txt
same "errors and lost events" "$(metrics 'errors_total{device="8,0"}' lost_events_total)" "1 77"
same "after which no ceiling is ruled out" "$(gauges)" "absent absent"

measure "$data/causes/three-file-systems.blk"
same "buffered writes belong to the cgroup that made them" \
	"$(metric 'cgroup_bytes_total{device="vda",cgroup="/backup.service",op="write"}')" $((11 * 1048576))
same "the cgroups add up to the device" "$(awk '/^blksnoop_cgroup_bytes_total.device="vda".*"write"/ { n += $NF } END { print n }' m.prom)" 29483008
measure "$data/syncs/three-file-systems.blk"
same "each fsync is counted" "$(metric sync_duration_seconds_count)" 30
measure "$data/drills/no_tags.blk"
between "waits for admission" "$(waited nullb0 admission)" 179 181
measure "$data/drills/cgroup_iops.blk"
between "at a cgroup's limit" "$(waited nullb0 cgroup)" 35 36
measure "$data/bios/6.1-delay.blk"
between "inside a layer" "$(waited dm-2 stack)" 3.2 3.4

seq 300 | awk '{ printf "%.6f %.6f app 7 R 7,%d 0 8\n", $1, $1 + 0.001, $1 }' | trace_of >many.txt
measure many.txt
same "devices beyond 256 share a label" \
	"$(grep -c '^blksnoop_errors_total' m.prom) $(metric 'request_duration_seconds_count{device="other",op="read"}')" "257 44"
echo "1 1.001 app 7 R 7,1 0 8
90000 90000.001 app 7 R 7,2 0 8" | trace_of >days.txt
measure days.txt
same "a device is forgotten after an idle day" "$(metrics 'errors_total{device="7,1"}' 'errors_total{device="7,2"}')" "absent 0"

refuses "a missing folder" 1 "cannot create none/m.prom: No such file" blksnoop watch --prometheus none/m.prom --input edge.txt
refuses "a folder for a file" 2 "needs the name of a regular file" blksnoop watch --prometheus . --input edge.txt
refuses "the input as output" 1 "is the input file" blksnoop watch --prometheus edge.txt --input edge.txt
refuses "--iops without metrics" 2 "add --prometheus FILE" blksnoop watch --iops 5 --input edge.txt
