#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A loop device whose backing file is on a frozen file system hangs its writes.
# shares the kernel
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"
need mkfs.ext4 fsfreeze

mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$node"
mkdir ram/fs
mount "$node" ram/fs

start iosnoop -d "$PWD/ram/fs"
dd if=/dev/zero of=ram/fs/file bs=4k count=1 conv=fsync 2>load
stop INT
has "-d with a mount point" "$(cat out)" " $number "

make_loop ram/fs/inner 16M
freeze() { fsfreeze -f ram/fs && frozen=$PWD/ram/fs; }
thaw() { fsfreeze -u ram/fs && frozen=; }

freeze
start report --json --fail-on-finding -d "$disk"
ioload -N victim -n 1 write "$node" >load &
victim=$!
await grep -q stuck err
has "it warns while the request is stuck" "$(cat err)" "a write of 4 KiB at sector 0 by victim ($victim)"
same "with the time of day" "$(grep -m 1 -cE 'in flight \(at [0-9:]{8}\)$' err)" 1
kill -USR1 "$tracer"
await test -s out
stop INT 3
same "SIGUSR1 gives the report so far, and the run goes on" \
	"$(jq -r '.diagnosis[0] | .where, .device, .victim, .wait_us > 1e6' out | xargs)" \
	"device $disk victim true device $disk victim true"
same "a disk that hung before the trace is not idle" "$(blksnoop record -o - -d "$disk" 1.1 2>err |
	blksnoop report --json --input - | jq -r '.devices[0] | .finding, .stuck_before_start' | xargs)" "stuck 1"
same "and is an incident for watch" "$(blksnoop watch --json -d "$disk" 2.5 2>err |
	jq -r '.reason, .where, .device, (.text | test("is hung"))' | xargs)" "stuck device $disk true"
thaw
wait "$victim"
same "and lists it at the end" \
	"$(jq -rs 'last.devices[0] | .finding, (.stuck[] | .op, .comm, .age_s > 1)' out | xargs)" "stuck write victim true"

freeze
start ioburst --json -d "$disk"
run_fio --name=t --rw=randwrite --iodepth=24 --io_size=2m >load &
await grep -q ' 24$' "/sys/block/$disk/inflight"
thaw
wait $!
stop INT
same "concurrency on a slow device is fio's depth" \
	"$(jq -s '[.[] | select(.type == "interval") | .devices[0].max_concurrency] | max' out)" 24

blksnoop report --json -d "$disk" -- ioload -n 500 -r 5000 read "$node" >out 2>err
same "report around a command has its very first requests" \
	"$(jq -r '.devices[0] | .ops.read.count, .owners[0].comm, .kernel_counters' out | xargs)" "500 ioload agree"
