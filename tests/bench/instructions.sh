# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's half of the benchmark's part "instructions". The guest has one CPU, and a clock that
# moves 2 ns with each instruction. So a load's time counts all the work of the machine, with
# interrupts on or off. Each line has a tracer, a load, and the instructions of one operation.
set -e
modprobe null_blk nr_devices=1 irqmode=1
modprobe loop
truncate -s 256M /tmp/disk
losetup /dev/loop0 /tmp/disk
mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 /dev/loop0
mount -t ext4 /dev/loop0 /mnt
mount -t tracefs nodev /sys/kernel/tracing

# fio_ms OPTION...: for how long the one job ran.
fio_ms() {
	fio --name=t --thread --bs=4k --clocksource=clock_gettime "$@" | sed -n 's/.*run=\([0-9]*\)-.*/\1/p'
}

# operate LOAD: prints how many operations it made, and in how many milliseconds.
operate() {
	rm -f /mnt/file
	case $1 in
	read) echo 100000 "$(fio_ms --filename=/dev/nullb0 --direct=1 --rw=randread --norandommap --ioengine=libaio --iodepth=32 --number_ios=100000)" ;;
	fsync) echo 4096 "$(fio_ms --filename=/mnt/file --rw=write --fsync=1 --fallocate=none --size=16m)" ;;
	switch) echo 200000 "$(perf bench sched pipe -l 100000 | awk '/Total time/ { print 1000 * $3 }')" ;;
	esac
}

# measure NAME LOAD
measure() {
	operate "$2" | awk -v name="$1 $2" '{ printf "instructions: %s %.0f\n", name, 500000 * $2 / $1 }'
}

for load in read fsync; do operate $load >/dev/null; done
for name in untraced biolatency ioburst watch report; do
	case $name in
	untraced) sleep 1000 & ;;
	biolatency) biolatency >/dev/null & ;;
	*) blksnoop "$name" >/dev/null 2>/tmp/err & ;;
	esac
	sleep 6
	for load in read fsync switch; do measure $name $load; done
	# With its reader stopped, what is left is the kernel's writing of the events: the floor.
	# The storm of switches has just made report step down, as the fsync load does too.
	if [ $name = ioburst ] || [ $name = report ]; then
		kill -STOP $!
		for load in read fsync; do measure $name-floor $load; done
		kill -CONT $!
	fi
	kill $!
	wait
done
