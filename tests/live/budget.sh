#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# watch sheds detail beside a disk at a high rate, yet counts every request and tells each long wait.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"
# shellcheck source=tests/metrics.sh
. "$TESTS_DIR/metrics.sh"
need mkfs.ext4 fsfreeze

fast=$disk fast_node=$node
make_loop ram/outer 64M
outer=$disk
mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$node"
mkdir ram/fs
mount "$node" ram/fs
make_loop ram/fs/inner 16M

bios_are() { [ "$(cat tracing/instances/blksnoop-"$tracer"-*/events/block/block_bio_queue/enable)" = "$1" ]; }
has_filter_of_devices() { grep -q 'dev ==' tracing/instances/blksnoop-"$tracer"-*/events/block/block_bio_complete/filter; }
has_told() { grep -q "\"victim\": *\"$1\"" out; }
told() { jq -r "select(.victim == \"$1\") | $2" out | xargs; }

# stall COMMAND...: once detail is shed, the command waits for a frozen file system.
stall() {
	await bios_are 0
	fsfreeze -f ram/fs && frozen=$PWD/ram/fs
	"$@" >&3 &
	await bios_are 1
	sleep 1.5
	fsfreeze -u ram/fs && frozen=
	wait $!
}

start watch --json -d "$fast" -d "$outer" -d "$disk" --dir saved --prometheus m.prom --buffer-size 65536
before=$(counters "$fast")
# On a busy machine too, it must outrun the budget, and not the reader.
renice -n -20 -p "$tracer" >/dev/null
nice -n -20 fio --name=fast --filename="$fast_node" --direct=1 --ioengine=libaio --bs=4k --rw=randread --norandommap --thread \
	--iodepth=32 --rate_iops=$(($(getconf _NPROCESSORS_CONF) * 20000)) --time_based --runtime=200 --output=fast.log &
loader=$!
stall ioload -N requester -n 1 write "$node" 3>load
await has_told requester
stall dd if=/dev/zero count=1 status=none 3>>ram/fs/file
await has_told dd
kill $loader && wait $loader
await bios_are 1
await has_filter_of_devices
stop TERM

same "a slow request is told" "$(told requester '.where, .device, .wait_us > 1.5e6')" "device $disk true"
same "and so is a wait that makes no request" "$(told dd '.where, .why, .wait_us > 1e6')" "filesystem suspended true"
same "every request is counted" \
	"$(metric "request_duration_seconds_count{device=\"$fast\",op=\"read\"}") $(metric lost_events_total)" \
	"$(counted "$fast" "$before" | cut -d' ' -f1) 0"
between "the metrics say for how long detail was shed" "$(metric detail_shed_seconds_total)" 0.001 600
has "and so does an incident's report" "$(blksnoop report --input "$(told requester .capture)" | tr '\n' ' ' | tr -s ' ')" "too fast for watch's budget"
umount -l ram/fs
