#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# watch saves a stall, and outlives a folder that is full or frozen, and a reader that stalls.
# shares the kernel
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"
# shellcheck source=tests/metrics.sh
. "$TESTS_DIR/metrics.sh"
need mkfs.ext4 fsfreeze

outer=$disk
mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$node"
mkdir ram/fs
mount "$node" ram/fs
mkdir ram/fs/incidents
make_loop ram/fs/inner 16M

freeze() { fsfreeze -f ram/fs && frozen=$PWD/ram/fs; }
thaw() { fsfreeze -u ram/fs && frozen=; }
has_lines() { [ "$(wc -l <out)" -ge "$1" ]; }
ask() { kill -USR1 "$tracer" && await has_lines "$1"; }
is_gone() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }
helpers() { grep -ls "^PPid:.$tracer\$" /proc/[0-9]*/status | cut -d/ -f3; }
hung_helper() { for each in $(helpers); do grep -qs '^State:.D' "/proc/$each/status" && echo "$each"; done; }
files() { find "$1" -type f ! -name .blksnoop-ledger | sed 's/.*\.//' | sort | xargs; }

# stall SECONDS: one write to the inner disk takes at least that long.
stall() {
	freeze
	ioload -N victim -n 1 write "$node" >load &
	await grep -q ' 1$' "/sys/block/$disk/inflight"
	sleep "$1"
	thaw
	wait $!
}

start watch --json -d "$disk" --dir saved --prometheus m.prom
kill -HUP "$tracer"
sleep 1.3 # until it dozes
before=$(counters "$disk")
ioload -n 2000 -r 5000 read "$node" >load
same "nothing is written before an incident" "$(find saved)" saved
stall 1.5
ioload -n 1000 -r 5000 read "$node" >load
await has_lines 1
stop TERM
same "a stall is one incident, and SIGHUP no end" \
	"$(jq -r '.reason, .where, .device, .victim, .wait_us > 1.5e6, .ongoing' out | xargs)" "slow device $disk victim true false"
same "the metrics count it, and all that the kernel did" \
	"$(metric incidents_total), $(metric_counters "$disk")" "1, $(counted "$disk" "$before")"
capture=$(jq -r .capture out)
between "at the time of day" "$(($(date +%s) - $(date -d "$(jq -r .time out)" +%s)))" 4 120
same "named by time and device" "$capture" "saved/$(date -d "$(jq -r .time out)" +%Y%m%dT%H%M%S)-$disk.blk"
blksnoop iosnoop -ts --stats --input "$capture" >rows 2>err
same "its capture has every request" "$(traced rows), lost $(audit lost_events)" "$(counted "$disk" "$before"), lost 0"
between "and the stall" "$(awk '$3 == "victim" { print $NF }' rows)" 1500 60000
has "which its report opens with" "$(head -n 1 "${capture%.blk}.txt")" "victim waited"

mkdir full
mount -t tmpfs -o size=4k nodev full
head -c 4096 /dev/zero >full/ballast.dat
start watch --json -d "$disk" --dir full
ask 1
await grep -q 'not saved.*No space left' err
same "a full folder is left as it was" "$(files full), $(jq -r '.reason, .capture' out | xargs)" "dat, signal null"
mount -o remount,size=8m full
ask 2
stop TERM
same "and is used once it has room" "$(files full)" "blk dat txt"
umount full

start watch --json -d "$disk" --dir ram/fs/incidents
freeze
ask 1
ioload -N victim -n 1 write "$node" >load &
await grep -q ' 1$' "/sys/block/$disk/inflight"
sleep 1.5
ask 2
same "a frozen folder stops neither tracing nor the lines" "$(jq -r '.reason, .victim, .capture' out | xargs)" \
	"signal null null stuck victim null"
thaw
wait $!
await grep -q 'saved after all' err
stop TERM
same "and gets its incident when it thaws" "$(files ram/fs/incidents)" "blk txt"

# Another test's run may be the one that removes it.
has_no_instance() { [ "$(instances_of "$pid")" -eq 0 ]; }
for signal in TERM KILL; do
	start watch -d "$disk" --dir ram/fs/incidents
	freeze
	kill -USR1 "$tracer"
	await hung_helper >helper
	pid=$tracer
	stop "$signal"
	blksnoop iosnoop -d "$disk" 0.01 >rows 2>err
	await has_no_instance
	same "SIG$signal in a save leaves no instance, though the folder still hangs" "$(instances_of "$pid")" 0
	thaw
	await is_gone "$(cat helper)"
	same "nor a process or a broken file" "$(files ram/fs/incidents)" "blk txt"
done

# With this --slow, any write of watch's own would count.
sync -f ram/fs
start watch -d "$outer" --slow 1us --dir ram/fs/incidents
ask 1
sleep 0.5
stop TERM
same "a save sets off no incident" "$(wc -l <out)" 1

ln -s "$node" link
start watch --json -d "$PWD/link"
sleep 1
rm link
echo change >"/sys/block/$disk/uevent"
await grep -q 'waiting for a device' err
make_loop ram/other 16M
ln -s "$node" link
has_restarted() { [ "$(grep -c 'tracing block' err)" -eq 2 ]; }
await has_restarted
ioload -n 100 read "$node" >load
ask 1
stop TERM
same "a device that returns under another number is followed" "$(jq -r .device out)" "$disk"

mkfifo pipe
exec 3<>pipe
dd if=/dev/zero of=pipe bs=4k oflag=nonblock 2>load
: >err
"$BLKSNOOP" watch -d "$disk" --dir unread >pipe 2>err &
tracer=$!
await grep -q 'tracing block' err
has_saved() { [ "$(files unread)" = "$1" ]; }
for expected in "blk txt" "blk blk txt txt"; do
	kill -USR1 "$tracer"
	await has_saved "$expected"
done
stop TERM
has "a stalled reader stops neither the saves nor the end" "$(cat err)" "standard output is stalled"
