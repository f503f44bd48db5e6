#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What runs inside a guest. The arguments are the scenarios to run.
# vda holds ext4, vdb is throttled to 200 IOPS, and vdc and vdd have two partitions each.
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh
# shellcheck source=tests/guest/old_kernels.sh
. /tests/guest/old_kernels.sh

# A kernel without modules has its drivers built in.
load_drivers() { [ ! -d /lib/modules ] || modprobe -a "$@"; }

# Mounts the kernel's tracing directory under /mnt, and leaves its path in $tracing.
mount_tracing() {
	if grep -qw tracefs /proc/filesystems; then
		mount -t tracefs nodev /mnt && tracing=/mnt
	else
		mount -t debugfs nodev /mnt && tracing=/mnt/tracing
	fi
}

# Linux 3.10 traces no flush's completion, except as RHEL 7 has it.
completes_flushes() { ! uname -r | grep '^3\.10\.' | grep -qv el7; }

number_of() { tr : , <"/sys/class/block/$1/dev"; }

fsync_storm() {
	jobs=
	for job in 1 2 3 4; do
		for _ in 1 2 3 4 5; do dd if=/dev/zero of="/mnt/$job" bs=4k count=2 conv=fsync; done &
		jobs="$jobs $!"
	done
	# shellcheck disable=SC2086 # a list
	wait $jobs
	ioload -n 20 -e 8192 read /mnt/1 && umount /mnt
}

storm_on() {
	await test -b "/dev/$1"
	mount -t ext4 "/dev/$1" /mnt && sync
	agrees "an fsync storm on $1" "$1" fsync_storm
	# Each job's five commits follow one another. Each of the 20, and umount, needs at most two
	# flushes for the commit, and one more if that commit had no data to flush.
	! completes_flushes || between "with flushes on $1" "$(flushes out)" 5 63
	same "and nothing left in flight on $1" "$(audit in_flight)" 0
}

basics() {
	has "check" "$(blksnoop check)" "Tracing works."
	storm_on vda
	agrees "reads and writes at depth" vdc sh -c 'ioload -n 300 -q 16 read /dev/vdc && ioload -n 9 -s 65536 -f write /dev/vdc2'
	start iosnoop -d vdc
	ioload -n 2000 -q 16 read /dev/vdc >load
	echo "# peak resident memory: $(awk '/VmHWM/ { print $2 }' "/proc/$tracer/status") KiB"
	stop INT
	refuses "a user without privileges" 1 "tracing needs root" su nobody -c 'blksnoop iosnoop'
}

# The host replays it, and compares.
capture() {
	blksnoop record -o run.blk -d vdc -- sh -c 'ioload -N reader -n 40 -q 4 read /dev/vdc; ioload -N writer -n 5 -f write /dev/vdc2' >load 2>&1
	blksnoop biosnoop -tQ --input run.blk >out
	same "a capture" "$(rows out) $(grep -c 'writer .* F ' out)" "50 5"
	base64 run.blk | sed 's/^/capture: /'
	sed 's/^/replay: /' out
}

nvme() {
	load_drivers nvme
	await test -b /dev/nvme0n1
	[ -d /sys/block/nvme0n1/mq ] || { echo "# this kernel's NVMe driver makes no requests" && return; }
	storm_on nvme0n1
	same "ioburst picks the NVMe disk" "$(blksnoop ioburst -c 1 -i 0.1 | head -n 1)" "Monitoring devices: /dev/nvme0n1"
}

scsi() {
	driver=/sys/bus/pseudo/drivers/scsi_debug
	load_drivers sd_mod scsi_debug
	await test -b /dev/sda
	grep -oE '(mq-)?deadline' /sys/block/sda/queue/scheduler >load && cat load >/sys/block/sda/queue/scheduler
	# No counter has the requeues, so the kernel's own trace text is the truth.
	mount_tracing && echo 1 >"$tracing/events/block/block_rq_requeue/enable"
	start iosnoop --stats -d sda
	before=$(counters sda)
	ioload -n 3 -s 1048576 discard /dev/sda >load
	ioload -n 4 inquiry /dev/sda >load
	echo 2 >$driver/opts # sector 0x1234 has a medium error
	ioload -n 1 -s 512 -o $((0x1234 * 512)) read /dev/sda >load
	echo 32768 >$driver/opts && echo 5 >$driver/every_nth # the host is busy
	ioload -n 40 read /dev/sda >load
	echo 0 >$driver/every_nth && echo 0 >$driver/opts
	stop INT
	discard='DS?'
	if older_than 4 8; then
		discard=W
		has "discards that show as writes are told of" "$(cat err)" "discards show as writes"
	fi
	same "SCSI discards and commands" "$(grep -cE " $discard .* 1048576 " out) $(grep -c ' N .* 36 ' out)" "3 4"
	same "SCSI reads" "$(grep -cE ' RS? ' out) $(audit errors) $(audit unmatched) $(audit in_flight)" "41 1 0 0"
	requeues=$(grep -c "block_rq_requeue: $(number_of sda) " "$tracing/trace")
	# An older scsi_debug cannot play a busy host.
	[ "$requeues" -gt 0 ] || [ "$(uname -r | cut -d. -f1)" -lt 5 ] || fault "the kernel requeued nothing"
	same "SCSI requeues" "$(audit requeues)" "$requeues"
	echo 0 >"$tracing/events/block/block_rq_requeue/enable" && : >"$tracing/trace" && umount /mnt
	# Some kernels count the four commands as reads.
	same "as the kernel counts them" "$(counted sda "$before" | sed 's/^45 /41 /' | cut -d' ' -f1)" 41

	start iosnoop --stats -d sda
	ioload -n 100000 -r 200 read /dev/sda >load 2>&1 &
	reader=$!
	await grep -qE ' RS? ' out
	echo 1 >/sys/block/sda/device/delete
	kill "$reader" && wait "$reader"
	stop INT
	same "a device removed mid-run" "$status $(audit in_flight) $(audit lost_events) $(tail -n 1 out)" "0 0 0 Ending tracing..."
}

stacks() {
	load_drivers dm-mod raid1
	start iosnoop -d vdc2
	before=$(counters vdc2)
	ioload -n 11 read /dev/vdc1 >load && ioload -n 7 read /dev/vdc2 >load && ioload -n 1 -f write /dev/vdc2 >load
	stop INT
	same "a partition" "$(traced out "$(number_of vdc)" | cut -d' ' -f1-3)" "$(counted vdc2 "$before" | cut -d' ' -f1-3)"
	! completes_flushes || same "with its disk's flush" "$(flushes out)" 1

	printf '0 8192 linear /dev/vdc1 0\n8192 8192 linear /dev/vdd1 0\n' | dmsetup create --noudevsync joined && dmsetup mknodes
	start iosnoop -d joined
	ioload -n 60 read /dev/mapper/joined >load && ioload -n 5 read /dev/vdc2 >load
	stop INT
	same "a dm device" "$(traced out)" "60 480 0 0"
	has "with a note" "$(cat err)" "dm-0 makes no requests itself"

	mdadm --build /dev/md0 --level=1 --raid-devices=2 --assume-clean /dev/vdc2 /dev/vdd2 >load 2>&1
	ioload -n 1 read /dev/md0 >load # the first open looks for partitions
	start iosnoop -d /dev/md0
	ioload -n 30 write /dev/md0 >load
	stop INT
	same "an md mirror" "$(traced out "$(number_of vdc)"), $(traced out "$(number_of vdd)")" "0 0 240 0, 0 0 240 0"

	mount -t ext4 /dev/vda /mnt && sync
	await start_if_quiet vda iosnoop -d /mnt
	dd if=/dev/zero of=/mnt/file bs=4k count=3 conv=fsync 2>load && ioload -n 5 read /dev/vdc >load && umount /mnt
	stop INT
	same "a mount point" "$(traced out)" "$(counted vda "$before")"
}

on_cpu() { taskset -c "$1" ioload -n 50 read /dev/vdc; }
cpu_1() { echo "$1" >/sys/devices/system/cpu/cpu1/online; }
come_and_go() { on_cpu 0 && cpu_1 1 && on_cpu 1 && cpu_1 0 && on_cpu 0 && cpu_1 1 && on_cpu 1; }
visit_unseen() { suspend_run && cpu_1 1 && on_cpu 1 && cpu_1 0 && kill -CONT "$tracer" && on_cpu 0; }

hotplug() {
	cpu_1 0
	agrees "a CPU is online only between two reads" vdc visit_unseen
	agrees "a CPU comes and goes" vdc come_and_go
	same "and none of its requests is missed" "$(rows out)" 200
}

# Under a scheduler, the name in a row may be that of a worker.
has_rows() { [ "$(rows out)" -ge 20 ]; }

overrun() {
	start iosnoop -ts -d vdc --buffer-size 8
	ioload -n 20 -e 4096 read /dev/vdc >load
	await has_rows
	suspend_run
	ioload -n 1000 -e 4096 read /dev/vdc >load
	sleep 2
	kill -CONT "$tracer"
	ioload -n 20 -e 4096 read /dev/vdc >load
	mount_tracing
	lost=$(overwritten "$tracing")
	umount /mnt
	stop INT
	loses "an overrun" 2080 "$lost" 1900
}

throttle() {
	blksnoop report --json -d vdb -- sh -c 'ioload -n 20 -r 40 read /dev/vdb
		ioload -N flood -n 500 -q 32 read /dev/vdb; ioload -N flood -n 400 -q 32 -s 32768 read /dev/vdb' >out 2>err
	between "a throttled disk is found" "$(sed -n 's/.*"kind":"iops","iops":\([0-9.]*\).*/\1/p' out)" 194 206
	has "with its owner" "$(cat out)" '"top_comm":"flood"'
	has "and the counters agree" "$(cat out)" '"kernel_counters":"agree"'
}

debugfs() {
	mount -t debugfs nodev /sys/kernel/debug
	before_mounts=$(cat /proc/mounts)
	agrees "debugfs as the only mount" vdc ioload -n 10 read /dev/vdc
	same "and no mount is added" "$(cat /proc/mounts)" "$before_mounts"
}

lockdown() {
	refuses "lockdown" 1 "lockdown in confidentiality mode" blksnoop iosnoop 1
	refuses "check under lockdown" 1 "lockdown=integrity" blksnoop check
}

small() {
	between "the buffers suit a small board" "$(blksnoop check | awk '/^buffers/ { print $2 }')" 64 512
	agrees "and keep every request" vdc ioload -n 2000 -q 8 read /dev/vdc
}

echo "# kernel $(uname -r)"
for scenario; do
	"$scenario"
done
