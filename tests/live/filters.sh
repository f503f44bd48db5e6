#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Each filter, each way of naming a device, and several runs at once.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

other=$node
make_loop ram/second 64M
mkfifo gate

mixed_load() {
	ioload -N reader -n 30 read "$node" && ioload -N writer -n 20 write "$node" &&
		ioload -N stranger -n 10 read "$other"
} >load

kernel_filter() {
	cat tracing/instances/blksnoop-"$tracer"-*/events/block/"$1"/filter
}

ln -s "$node" link
for name in "$number" "$(echo "$number" | tr , :)" "$disk" "$node" "$PWD/link"; do
	start iosnoop -d "$name" --buffer-size 1024
	has "-d $name filters in the kernel" "$(kernel_filter block_rq_complete)" "dev == "
	mixed_load
	stop INT
	same "-d $name" "$(traced out)" "30 240 160 0"
done

has_filter() { [ "$(kernel_filter block_rq_complete)" != none ]; }
chosen=$disk chosen_node=$node chosen_number=$number
make_loop ram/other 64M
other_node=$node disk=$chosen node=$chosen_node number=$chosen_number
start iosnoop -d "$disk" --stats
ioload -n 100 read "$other_node" >load
mixed_load
ioload -n 20000 -q 8 read "$other_node" >load
await has_filter
has "a busier disk makes the kernel filter" "$(kernel_filter block_rq_issue)" "dev == "
mixed_load
stop INT
same "  and the rows are the chosen disk's, before and after" "$(traced out), $(audit unmatched)" "60 480 320 0, 0"

start iosnoop -d "$disk" -i '*W*'
has "-i filters in the kernel" "$(kernel_filter block_rq_issue)" 'rwbs ~ "*W*"'
mixed_load
stop INT
same "-i" "$(traced out)" "0 0 160 0"

start iosnoop -n '^(stra|wri)' -d "$disk" -d "$other"
mixed_load
stop INT
same "-n" "$(traced out)" "10 80 160 0"
same "-n banner" "$(head -n 1 out)" 'Tracing block I/O issued by process name "^(stra|wri)". Ctrl-C to end.'

for flags in "none -s" "none -Q" "mq-deadline -Q"; do
	scheduler "${flags% *}"
	ioload -w -n 25 read "$node" <gate >load &
	target=$!
	exec 3>gate
	start iosnoop "${flags#* }" -p "$target" 3>&-
	same "-p $flags leaves completions unfiltered" "$(kernel_filter block_rq_complete)" none
	has "-p $flags filters in the kernel" "$(kernel_filter block_rq_issue; kernel_filter block_rq_insert)" "common_pid == $target"
	mixed_load
	exec 3>&-
	wait "$target"
	stop INT
	same "-p $flags" "$(rows out) $(grep -c "ioload *$target " out)" "25 25"
done

top_level() {
	cat tracing/tracing_on tracing/trace_clock tracing/set_event tracing/events/block/*/filter
}
before=$(top_level)
copies=
for copy in 1 2 3 4 5; do
	"$BLKSNOOP" iosnoop -d "$disk" >"copy$copy" &
	copies="$copies $!"
done
for copy in 1 2 3 4 5; do await test -s "copy$copy"; done
same "the top level is left alone" "$(top_level)" "$before"
mixed_load
for tracer in $copies; do stop TERM; done
same "five copies at once" "$(for copy in copy?; do traced "$copy"; done | uniq -c | xargs)" "5 30 240 160 0"

refuses "an unknown device" 1 "there is no block device 'nope'" blksnoop iosnoop -d nope
refuses "a mount point with no device" 1 "has no block device" blksnoop iosnoop -d "$PWD/ram"
refuses "a buffer that cannot fit" 1 "smaller --buffer-size" blksnoop iosnoop --buffer-size 4000000000
refuses "-p in a PID namespace" 1 "PID namespace" unshare -pf --mount-proc blksnoop ioburst -p 1
cp "$BLKSNOOP" . && chmod 755 . blksnoop
refuses "no root" 1 "tracing needs root" setpriv --reuid 65534 --regid 65534 --clear-groups ./blksnoop iosnoop
