#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# watch's metrics equal the kernel's counts, tell the present, and outlive trouble with their disk.
# shares the kernel
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"
# shellcheck source=tests/metrics.sh
. "$TESTS_DIR/metrics.sh"
need mkfs.ext4 fsfreeze

mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$node"
mkdir ram/fs
mount "$node" ram/fs
make_loop ram/fs/inner 16M

freeze() { fsfreeze -f ram/fs && frozen=$PWD/ram/fs; }
thaw() { fsfreeze -u ram/fs && frozen=; }
is() { [ "$(metric "$1" 2>/dev/null)" = "$2" ]; }
stuck="stuck_requests{device=\"$disk\"}"
reads="request_duration_seconds_count{device=\"$disk\",op=\"read\"}"

start watch -d "$disk" --prometheus m.prom -i 100ms
before=$(counters "$disk")
await is "$reads" 0
between "the file has the time of day" "$(metric last_update_timestamp_seconds)" $(($(date +%s) - 60)) $(($(date +%s) + 1))
run_fio --name=t --rw=randrw --bsrange=4k-64k --iodepth=8 --fsync=20 --io_size=8m >load
freeze
ioload -n 1 write "$node" >load &
victim=$!
await is "$stuck" 1
stop TERM
same "a stuck request shows, once" "$(metric "$stuck") $(metric incidents_total)" "1 1"
same "the counts are the kernel's" "$(metric_counters "$disk")" "$(counted "$disk" "$before")"

rm m.prom
start watch -d "$disk" --prometheus m.prom -i 100ms
await is "$stuck" 1
thaw
wait "$victim"
await is "$stuck" 0
stop TERM
same "so does one from before the start, until it ends" "$(metric "$stuck")" 0

ln -sf ram/fs/m.prom m.prom
start watch -d "$disk" --prometheus ram/fs/m.prom -i 100ms
await is "$reads" 0
freeze
ioload -n 500 -r 5000 read "$node" >load
await grep -q 'not up to date: the write hangs' err
same "a frozen disk keeps the last file whole" "$(metric "$reads") $(metric lost_events_total)" "0 0"
thaw
await is "$reads" 500
await grep -q 'are being written again' err
freeze
stop TERM
thaw
has "loses no count, and does not hold up the end" "$(cat err)" "are being written again"

mkdir full
mount -t tmpfs -o size=4k nodev full
ln -sf full/m.prom m.prom
start watch -d "$disk" --prometheus full/m.prom -i 100ms
ioload -n 500 -r 5000 read "$node" >load
await grep -q 'not up to date.*No space left' err
mount -o remount,size=1m full
stop TERM
same "a full disk is told of once, and used when it has room" \
	"$(grep -c 'not up to date' err) $(metric "$reads") $(ls full)" "1 500 m.prom"
umount full
