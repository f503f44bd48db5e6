#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What ends a run and what does not, and when an earlier capture gives way.
# shares the kernel
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

echo earlier >a.blk
exits 1 blksnoop record --force -d "$disk" -o a.blk -- ./nosuchcmd 2>err
same "a command that cannot run keeps the old capture" "$(cat a.blk*)" earlier
blksnoop record --force -d "$disk" -o a.blk -- ioload -n 7 read "$node" >load 2>err
blksnoop iosnoop --input a.blk >out
same "one that can replaces it" "$(rows out)" 7

# shellcheck disable=SC2016 # for the inner shell
blksnoop record -d "$disk" -o b.blk -- sh -c 'kill -CHLD $PPID; sleep 0.5; ioload -n 9 read "$1"' sh "$node" >load 2>err
blksnoop iosnoop --input b.blk >out
same "only the end of its own child ends a run" "$(rows out)" 9

# nice_values LAUNCHER...: those of a run, and of its command.
nice_values() {
	# shellcheck disable=SC2016 # for the inner shell
	exits 0 "$@" "$BLKSNOOP" record --force -d "$disk" -o c.blk -- sh -c 'cut -d" " -f19 /proc/$PPID/stat /proc/$$/stat' 2>err | xargs
}
same "a run reads ahead of ordinary processes, of which its command is one" "$(nice_values nice -n $((-$(nice))))" "-10 0"
same "a priority that was chosen stays" "$(nice_values nice -n $((3 - $(nice))))" "3 3"

# Linux says so since 5.0.
if grep -q THP_enabled /proc/self/status; then
	start iosnoop -d "$disk"
	has "a run takes no huge pages" "$(tr -d '\t' <"/proc/$tracer/status")" THP_enabled:0
	stop INT
	blksnoop record --force -d "$disk" -o c.blk -- grep THP_enabled /proc/self/status >out 2>err
	same "but its command may" "$(cat out)" "$(grep THP_enabled /proc/self/status)"
fi

is_off() {
	grep -qx 0 tracing/instances/blksnoop-"$tracer"-*/tracing_on
}

mkfifo pipe
"$BLKSNOOP" iosnoop -d "$disk" --buffer-size 16384 6 >pipe 2>err &
tracer=$!
exec 3<pipe
read -r _ <&3
ioload -n 2000 -q 16 read "$node" >load
exits 0 await is_off
ioload -n 10 write "$node" >load
cat <&3 >out
exec 3<&-
exits 0 wait "$tracer"
tracer=
same "a duration holds while the reader pauses" "$(traced out)" "2000 16000 0 0"

start iosnoop -d "$disk" 1
kill -STOP "$tracer"
sleep 1.3
ioload -n 10 write "$node" >load
stop CONT
same "and while the run is suspended" "$(rows out) $(tail -n 1 out)" "0 Ending tracing..."
