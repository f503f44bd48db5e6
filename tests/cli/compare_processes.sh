#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# compare: what each application felt.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# app NAME PID [NAME=VALUE...]: it waits for each request, of 1 to 2 ms times "factor".
app() {
	name=$1 pid=$2
	shift 2
	echo | awk -v comm="$name" -v pid="$pid" 'BEGIN { n = 500; factor = 1; type = "R" }
	END { for (x = pid * 7919; i++ < n; t += took + 0.00001) {
		x = x * 16807 % 2147483647
		took = (1 + x / 2147483647) * factor / 1000 + (i == stall) * 2
		printf "%.6f %.6f %s %d %s 8,0 %d 8\n", 10 + t, 10 + t + took, comm, pid, type, (pid * 10000 + i) * 8 } }' "$@" -
}
felt() { blksnoop compare --json "$@" | jq -r '[.processes[] | "\(.title // .comm) \(.change)"] | join(", ")'; }
said() { blksnoop compare "$@" | tr -s ' \n' '  '; }
pair() {
	app kv 11 | trace_of >a.txt
	app kv 21 "$@" | trace_of >b.txt
	felt a.txt b.txt
}

{ app kv 11 factor=4 && app batch 12 && app steady 13 && app gone 14 && app kworker/0:1 15; } | trace_of >a.txt
{ app kv 21 && app batch 22 factor=2 && app steady 23 && app kworker/0:1 25 factor=3; } | trace_of >b.txt
same "each by its name, the worse first" "$(felt a.txt b.txt)" "batch worse, kv better, steady same, gone too_little_data"
has "on top" "$(said a.txt b.txt)" "kv got better: the median of its reads fell from"
has "and side by side" "$(said a.txt b.txt)" "Process kv: better before after change read waits 500 500"
fits "the screen" "$(blksnoop compare a.txt b.txt)" 80
same "a run without it" "$(blksnoop compare --json a.txt b.txt | jq -c '.processes[3] | [.before.count, .after]')" "[500,null]"

same "quick waits count too" "$(pair factor=0.1)" "kv better"
same "each of them once" "$(pair factor=0.7 >/dev/null && blksnoop compare --json a.txt b.txt | jq '.processes[0].after.count')" 500
same "too few" "$(pair n=10 factor=3)" "kv too_little_data"
same "one stall" "$(pair stall=100)" "kv worse"
has "is told" "$(said a.txt b.txt)" "its longest wait went from 2 ms to 2 s."

app kv 11 type=WS factor=8 | trace_of >a.txt
{ app kv 21 type=WS factor=8 && app kv 22 n=2000; } | trace_of >b.txt
same "quick reads that come are no gain" "$(felt a.txt b.txt)" "kv too_little_data"

{ app kv 11 && for i in $(seq 100 299); do app "job$i" "$i" n=2; done; } | trace_of >a.txt
{ app kv 21 factor=2 && for i in $(seq 300 499); do app "job$i" "$i" n=2; done; } | trace_of >b.txt
has "among many names" "$(felt a.txt b.txt)" "kv worse"
between "not all are kept" "$(blksnoop compare --json a.txt b.txt | jq '.processes | length')" 2 128

# pgbench at 20 transactions a second, on a disk of 4 ms and of 10 ms. Its mean latencies were 5.8, 5.7 and 12.5 ms.
runs=$TESTS_DIR/data/postgres
backends() {
	blksnoop compare --json "$runs/$1.blk" "$runs/$2.blk" |
		jq -r '[.devices[0].change, (.processes[] | select(.title == "postgres: bench postgres") | .change)] | join(" ")'
}
same "equal runs of pgbench" "$(backends 4ms 4ms_again)" "same same"
same "twice the latency" "$(backends 4ms 10ms)" "worse worse"
same "and half" "$(backends 10ms 4ms_again)" "better better"
same "waits from before a title is known get it too" \
	"$(blksnoop compare --json "$runs/4ms.blk" "$runs/10ms.blk" | jq -c '[.processes[] | select(.comm == "postgres") | .title] | sort')" \
	'["postgres: bench postgres","postgres: walwriter"]'
has "a memory limit" "$(said "$runs/quiet.blk" "$runs/memory.blk")" \
	"postgres: bench postgres got worse: its waits for locks, memory and the like went from 0 us to 25.9 s in all."
