#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# ioburst, iolatency and owners on a real kernel.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

summary() { jq -r "select(.type == \"summary\") | .devices[0] | $1" out; }
total() { summary '.normal.requests + .burst.requests'; }

start ioburst --json -d "$disk" --iops 100 --buffer-size 16384
before=$(counters "$disk")
run_fio --name=t --rw=randread --iodepth=4 --io_size=72000k >load
stop INT
# Of the first 100, those that are still in flight at the 101st count too.
between "requests beyond the limit are bursts" "$(summary .burst.requests)" 1 17904
same "totals equal the kernel's" "$(total) $(summary '(.normal.bytes + .burst.bytes) / 512') 0 0" \
	"$(counted "$disk" "$before")"

start ioburst --json -i 0.2 -d "$disk"
run_fio --name=t --rw=randwrite --fsync=1 --numjobs=4 --io_size=2m >load
lines=$(wc -l <out)
has_idle_interval() { sed "1,${lines}d" out | grep -q '"max_concurrency":0[,}]'; }
await has_idle_interval
stop INT
same "concurrency returns to zero after fsyncs" \
	"$(jq -sc 'map(select(.type == "interval") | .devices[0].max_concurrency) | [max > 0, last]' out)" "[true,0]"

blksnoop ioburst -d "$disk" -i 0.1 -c 3 >out
same "an idle device has its intervals" "$(grep -c "^$node  *0  *0.0" out) $(grep '0 - 0' out | xargs)" "4 0 - 0 3"
has "and a first line" "$(head -n 1 out)" "Monitoring devices: $node"

start iolatency -d "$disk" 0.2
ioload -n 123 -r 300 read "$node" >load
stop INT
same "iolatency counts each request once" "$(awk '/->/ { n += $(NF > 5 ? 5 : 4) } END { print n }' out)" 123

mkfifo gate
scheduler mq-deadline
ioload -w -t -n 300 -s 8192 read "$node" <gate >load &
target=$!
exec 3>gate
start ioburst --json -vv -d "$disk" -p "$target" 3>&-
has "-p filters in the kernel" "$(cat tracing/instances/blksnoop-"$tracer"-*/set_event_pid)" "$target"
exec 3>&-
ioload -n 3000 -q 8 write "$node" >load
wait "$target"
stop INT
same "-p follows threads that come and go" "$(total) $(jq 'select(.type == "request") | .pid' out | uniq)" "300 $target"

start biosnoop -d "$disk" --buffer-size 16384
run_fio --iodepth=128 --io_size=100m --name=r --rw=randread --name=w --rw=randwrite >load
stop INT
# Each job has its own PID, so the rows of one direction must share one.
between "owners under mq-deadline at depth 128" "$(awk 'NR > 1 { all++; n[$5 " " $2 " " $3]++ } END {
	for (key in n) if (key ~ / fio / && n[key] > top[substr(key, 1, 1)]) top[substr(key, 1, 1)] = n[key]
	print (top["R"] + top["W"]) / all }' out)" 0.999 1

scheduler none
start iosnoop -d "$disk"
same "iosnoop enables only what it needs" "$(cat tracing/instances/blksnoop-"$tracer"-*/set_event | sort | xargs)" \
	"block:block_rq_complete block:block_rq_issue block:block_rq_requeue"
ioload -n 1 -N "$(printf 'a\033[2J\nb')" read "$node" >load
stop INT
has "a hostile task name" "$(cat out)" 'a\x1b[2J\x0a '
