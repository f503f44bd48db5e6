#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# No hang is missed: not after a loss of events, not during a save, and not beside another hang.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"
# shellcheck source=tests/metrics.sh
. "$TESTS_DIR/metrics.sh"
need mkfs.ext4 fsfreeze

make_fs() { mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$node" && mkdir "$1" && mount "$node" "$1"; }
# Writes to a loop device hang while the file system of its file is frozen.
make_fs ram/a
make_loop ram/disk2 64M
make_fs ram/b
make_loop ram/a/inner 32M
home=$disk
make_fs ram/home
make_loop ram/b/inner 16M
other=$disk
freeze() { frozen=$PWD/ram/a && fsfreeze -f "$frozen"; }
thaw() { fsfreeze -u "$frozen" && frozen=; }
is_busy() { ! grep -q ' 0$' "/sys/block/$1/inflight"; }
is_set() { [ "$(metric "$1")" -ge 1 ] 2>/dev/null; }
has_line() { jq -es "any($1)" out >/dev/null 2>&1; }

start watch --json -d "$home" -d "$other" --dir ram/home/incidents
sync -f ram/home
freeze
kill -USR1 "$tracer"
await has_line '.reason == "signal"'
await is_busy "$home"
fsfreeze -f ram/b
ioload -N neighbour -n 1 write "/dev/$other" >load &
await has_line '.reason == "stuck"'
fsfreeze -u ram/b
wait $!
await has_line '.victim == "neighbour"'
thaw
stop TERM
same "a hang that a save runs into is told, and so is a later wait on another disk" \
	"$(jq -rs 'map(select(.reason != "signal"))[:2][] | .reason, .device' out | xargs)" "stuck $home slow $other"
umount ram/home

freeze
start watch --json --slow 3s --prometheus m.prom -i 0.2 --buffer-size 64 -d "$home" -d "$other"
ioload -N victim -n 1 write "/dev/$home" >load &
await is_busy "$home"
suspend_run
ioload -n 5000 read "/dev/$other" >load2
kill -CONT "$tracer"
await is_set lost_events_total
await is_set incidents_total
stop TERM
same "a hang outlasts a loss of events" "$(jq -r '.reason, .where, .device, .wait_us >= 3e6' out | xargs)" \
	"stuck device $home true"

start report --json -d "$home"
is_stuck() { kill -USR1 "$tracer" && has_line '.devices[0].finding == "stuck"'; }
await is_stuck
thaw
has_ended() { ! is_busy "$home"; }
await has_ended
stop INT
same "a report so far tells of a disk that hung before the trace" \
	"$(jq -s '.[:-1] | any(.devices[0].stuck_before_start == 1)' out)" true
same "but the last one does not, once the disk has answered" "$(jq -s 'last.devices[0].stuck_before_start' out)" 0
