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
