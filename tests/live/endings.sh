#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# However a run ends, it leaves nothing behind; and loss is never silent.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

for signal in INT TERM HUP QUIT; do
	start iosnoop -d "$disk"
	pid=$tracer
	suspend_run
	ioload -n 50 read "$node" >load
	kill -"$signal" "$pid"
	stop CONT
	same "SIG$signal prints what was buffered" "$status $(rows out) $(tail -n 1 out)" "0 50 Ending tracing..."
	same "SIG$signal removes the instance" "$(instances_of "$pid")" 0
done

mkfifo pipe
"$BLKSNOOP" iosnoop -d "$disk" >pipe &
pid=$!
head -n 1 pipe >out
wait "$pid"
same "a closed pipe ends an idle run" "$? $(instances_of "$pid")" "0 0"

"$BLKSNOOP" iosnoop -d "$disk" >/dev/full 2>err &
pid=$!
wait "$pid"
same "a full disk" "$? $(instances_of "$pid") $(cut -d';' -f1 err)" \
	"1 0 blksnoop: cannot write to standard output: No space left on device"

start iosnoop -d "$disk"
living=$tracer
start iosnoop -d "$disk"
pid=$tracer
stop KILL
same "a killed run leaves its instance" "$(instances_of "$pid")" 1
blksnoop iosnoop -d "$disk" 0.01 >out
same "the next run reclaims that, and no other" "$(instances_of "$pid") $(instances_of "$living")" "0 1"
tracer=$living
stop KILL
has "check reclaims it too" "$(blksnoop check)" "leftovers    1 removed"

start iosnoop -d "$disk"
pid=$tracer
instance=$(echo tracing/instances/blksnoop-"$pid"-*)
exec 7<"$instance/tracing_on"
stop KILL
blksnoop check 7<&- >out
has "check names who holds an instance" "$(cat out)" "only switched off: process $$ has one of its files open"
same "which traces no more" "$(cat "$instance/tracing_on" "$instance/set_event")" 0
between "and is shrunk" "$(cat "$instance/buffer_size_kb")" 1 128
start iosnoop -d "$disk"
same "no run shares it with a reader" "$(instances_of "$tracer")" 1
stop INT
exec 7<&-
has "check passes" "$(blksnoop check)" "Tracing works."
same "and removes it once it is free" "$(instances_of "$pid")" 0

# shellcheck disable=SC2016 # for the inner shell
same "with no tracefs mounted, none is left mounted" "$(unshare -m sh -c '
	umount -a -l -t tracefs,debugfs
	blksnoop iosnoop -d "$1" 0.01 >out && tail -n 1 out
	grep -c -e tracefs -e debugfs /proc/mounts' sh "$disk")" "Ending tracing...
0"

# shellcheck disable=SC2016 # for the inner shell
same "tracing works without /proc/self/fd, the usual path to a private mount" "$(exits 0 unshare -m sh -c '
	umount -a -l -t tracefs,debugfs
	mount -t tmpfs none /proc/$$/fd
	exec blksnoop iosnoop -d "$1" 0.01' sh "$disk" | tail -n 1)" "Ending tracing..."

start iosnoop -ts -d "$disk" --buffer-size 16
for round in first second; do
	ioload -N $round -n 100 -e 4096 read "$node" >load
	await grep -q " $round " out
	suspend_run
	ioload -n 2000 -e 4096 read "$node" >load
	sleep 1
	kill -CONT "$tracer"
done
lost=$(overwritten tracing)
stop INT
has "an overrun is warned of, with the remedy" "$(cat err)" "give a larger --buffer-size"
loses "an overrun" 8400 "$lost" 900

"$BLKSNOOP" iosnoop -ts -d "$disk" --buffer-size 64 >pipe 2>err &
tracer=$!
exec 3<pipe
read -r _ <&3
ioload -n 10000 -e 4096 read "$node" >load
sleep 1
lost=$(overwritten tracing)
cat <&3 >out &
exec 3<&-
stop INT
wait
loses "a stalled reader" 20000 "$lost" 900

"$BLKSNOOP" iosnoop -d "$disk" >pipe 2>err &
pid=$! tracer=$!
exec 3<pipe
read -r _ <&3
ioload -n 5000 -q 16 read "$node" >load
stop TERM
exec 3<&-
same "a reader that never reads cannot keep it running" "$status $(instances_of "$pid")" "0 0"
