#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Rows equal the kernel's own counters, under both schedulers and at full rate.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

for name in none mq-deadline; do
	scheduler "$name"
	agrees "$name: depth 32 on 256 KiB" "$disk" \
		run_fio --name=t --rw=randrw --iodepth=32 --size=256k --io_size=80m
	agrees "$name: an fsync after each write" "$disk" \
		run_fio --name=t --rw=randwrite --fsync=1 --size=64m --io_size=4m
	agrees "$name: sequential writes that merge" "$disk" \
		run_fio --name=t --rw=write --iodepth=64 --iodepth_batch=16 --size=32m

	start iosnoop -Qts --stats -d "$disk"
	before=$(counters "$disk")
	run_fio --name=t --rw=randrw --iodepth=32 --iodepth_batch=8 --size=256k --io_size=20m >load
	stop INT
	same "$name: -Q has every request" "$(traced out) $(audit in_flight)" "$(counted "$disk" "$before") 0"
	same "$name: -Q names the task that queued it" "$(awk '$5 ~ /^[RW]/ { print $3 }' out | sort -u)" fio
done

scheduler none
# The buffers hold the whole load, however little CPU the reader gets.
start iosnoop -ts --stats -d "$disk" --buffer-size 131072
before=$(counters "$disk")
run_fio --name=t --rw=randread --iodepth=32 --io_size=4096000000 >load
stop INT
same "a million reads at full rate" "$(traced out), lost $(audit lost_events), unmatched $(audit unmatched)" \
	"$(counted "$disk" "$before"), lost 0, unmatched 0"
same "a million rows" "$(rows out)" 1000000

start iosnoop -ts -d "$disk" 30
ioload -N 'my task' -n 1 -s 8192 write "$node" >load
await grep -q WS out
has "a row arrives while the run goes on" "$(sed -n 3p out | cut -c33-80)" "my task "
stop INT
same "banner, header and ending" "$(sed 3d out)" "Tracing block I/O for 30 seconds (buffered)...
STARTs          ENDs            COMM         PID    TYPE DEV      BLOCK        BYTES     LATms

Ending tracing..."
