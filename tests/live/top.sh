#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# top on a real kernel: its counts, and its screen through a hang, a pause and a suspension.
# shares the kernel
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"
need mkfs.ext4 fsfreeze

sum() { jq -s "[.[].$1] | add" out; }

start top --json -d "$disk" 0.1
before=$(counters "$disk")
ioload -N reader -n 1500 -r 5000 read "$node" >load
stop INT
same "the intervals add up to the kernel's count" "$(sum 'devices[].count')" "$(counted "$disk" "$before" | cut -d' ' -f1)"
same "all of it the reader's" "$(sum 'rows[] | select(.name == "reader").read_bytes')" $((1500 * 4096))

start top --json --light --buffer-size 8 -d "$disk" 0.1
suspend_run
ioload -n 2500 -r 5000 read "$node" >load
kill -CONT "$tracer"
stop INT
between "a suspension that loses events leaves intervals without rates" \
	"$(jq -s 'map(select(.complete | not) | select(.devices[0].iops == null)) | length' out)" 4 1000

mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$node"
mkdir ram/fs
mount "$node" ram/fs
start top --json --by file -d "$disk" 0.1
# An interval that ends before the name is found has only the inode.
exec 4>ram/fs/dump
is_named() { dd if=ram/fs/dump of=/dev/null bs=4k count=1 iflag=direct 2>load && grep -q /fs/dump out; }
dd if=/dev/zero bs=4k count=1 conv=fsync >&4 2>load
await is_named
lines=$(wc -l <out)
dd if=/dev/zero bs=1M count=8 conv=fsync >&4 2>load
stop INT
exec 4>&-
sed -i "1,${lines}d" out
same "--by file" "$(sum 'rows[] | select(.name | endswith("/fs/dump")).write_bytes')" $((8 << 20))

# shellcheck source=tests/tmux.sh
. "$TESTS_DIR/tmux.sh"
make_loop ram/fs/inner 16M
open_terminal
launch "-d $disk 0.2"
shows "an idle device that was named has a line" "^$disk +0 +0 B +- +- +0\$"
fsfreeze -f ram/fs && frozen=$PWD/ram/fs
ioload -N victim -n 1 write "$node" >load &
shows "a stuck request" "^$disk +0 +0 B +- +- +1 .* stuck [0-9.]+ s\$"
same "a disk that hung before the start is not idle" "$(blksnoop top --json -d "$disk" 1.1 1 2>err |
	jq -c '.devices[0] | [.state, .stuck, .depth, .stuck_before_start]')" '["stuck",1,1,true]'
press p
shows "p pauses" PAUSED
fsfreeze -u ram/fs && frozen=
wait $!
sleep 0.5
has "the picture stays" "$(screen)" " stuck "
press p
shows "afterwards only its history is left" "^$disk +0 +0 B +- +- +0 .*█"
press C-z
gives_back "Ctrl-Z" 148
press fg Enter
ioload -N reader -m 60000 -n 1000000 -r 500 read "$node" >load &
shows "after fg it goes on" "^reader +$! +100% "
kill $!
press q
gives_back "q" 0
same "no instance is left" "$(instances_of "$(cat pid)")" 0
