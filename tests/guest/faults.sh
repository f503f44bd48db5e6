#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's half of the drills. Each has NAME_fault, which sets it up, and NAME_load, whose
# applications time themselves. This leaves what was seen in /out, and "drills" judges it.
#
#   faults.sh run NAME...
set -eu

MiB=1048576
nullb=/sys/kernel/config/nullb
cgroups=/sys/fs/cgroup

# disk NAME LATENCY_MS DEPTH [SCHEDULER]: makes nullb0, or then nullb1.
disk() {
	mkdir "$nullb/$1"
	for setting in size=256 memory_backed=1 irqmode=2 completion_nsec=$(($2 * 1000000)) hw_queue_depth="$3" power=1; do
		echo "${setting#*=}" >"$nullb/$1/${setting%=*}"
	done
	schedule "$1" "${4:-none}"
}

# schedule DISK SCHEDULER: with wbt off, so that a drill has only the fault that it asks for.
schedule() {
	echo "$2" >"/sys/block/$1/queue/scheduler"
	echo 0 >"/sys/block/$1/queue/wbt_lat_usec"
}

# layer NAME TARGET ARGUMENT...: makes dm-0, or then dm-1. The last one made is the device to trace.
layer() {
	traced=/dev/mapper/$1
	shift
	dmsetup create --noudevsync "${traced##*/}" --table "0 131072 $*" && dmsetup mknodes
}

mirror() {
	mdadm --build /dev/md0 --quiet --level=1 --raid-devices=2 --assume-clean /dev/nullb0 /dev/nullb1
	ioload -n 1 read /dev/md0 >/dev/null # the first open looks for partitions
	traced=/dev/md0
}

# Puts ext4 on nullb0, with a file of 8 MiB. No timer will commit its journal.
file_system() {
	mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,nodiscard -J size=4 -N 64 /dev/nullb0
	mount -t ext4 -o commit=600 /dev/nullb0 /data
	dd if=/dev/zero of=/data/table bs=$MiB count=8 2>/dev/null && sync
}

# limit CGROUP FILE SETTINGS: on nullb0.
limit() { echo "$(cat /sys/block/nullb0/dev) $3" >"$cgroups$1/$2"; }

# within CGROUP COMMAND...
within() (
	echo 0 >"$cgroups$1/cgroup.procs"
	shift
	"$@"
)

# app NAME IOLOAD_ARGUMENT...: adds a line to the drill's waits.
app() {
	timing=$(ioload -T -N "$@")
	echo "$1 $timing" >>"/out/$drill.waits"
}

# commits IOLOAD_OPTION...: a database, whose every write allocates a block and is synced.
commits() { app kv -b -f -e $((64 * MiB)) "$@" write /data/log; }

# The disk itself

slow_disk_fault() { disk nullb0 400 64; }
slow_disk_load() { app reader -n 40 read /dev/nullb0; }

stall_fault() {
	modprobe sd_mod && modprobe scsi_debug ndelay=1000000
	until [ -b /dev/sda ]; do sleep 0.1; done
	sleep 1 # its partitions are looked for
}
stall_load() {
	for phase in 1000000:100 900000000:1 1000000:100; do
		echo "${phase%:*}" >/sys/bus/pseudo/drivers/scsi_debug/ndelay
		app reader -n "${phase#*:}" read /dev/sda
	done
}

# QEMU limits vda, vdb, vdc and vdd; see "drills". A gentle start shows each one's usual latency.
flood() {
	target=$1
	shift
	app reader -n 20 -r 40 read "$target"
	app reader -n 10000 "$@" read "$target"
}

iops_limit_fault() { schedule vda none; }
iops_limit_load() { flood /dev/vda -q 100 -m 1500 && flood /dev/vda -q 100 -m 1500 -s 32768; }

bandwidth_limit_fault() { schedule vdb none; }
bandwidth_limit_load() { flood /dev/vdb -q 96 -m 1500 -s 65536 && flood /dev/vdb -q 48 -m 1500 -s 131072; }

burst_credits_fault() { schedule vdc none; }
burst_credits_load() { flood /dev/vdc -q 100 -m 6000; }

slow_commit_fault() { disk nullb0 200 64 && file_system; }
slow_commit_load() { commits -n 15; }

# dd has gone before its pages are written, so however slow the CPU, they come as one flood.
neighbour_fault() {
	schedule vdd none && mount -t ext4 /dev/vdd /data && commits -n 1 && : >/out/neighbour.waits
	sysctl -qw vm.dirty_background_bytes=$((100 * MiB)) vm.dirty_bytes=$((200 * MiB))
}
neighbour_load() {
	within /backup /bin/dd if=/dev/zero of=/data/dump bs=$MiB count=24 2>/dev/null
	within /svc commits -n 1000 -r 20 -m 6000 &
	sleep 2
	sysctl -qw vm.dirty_writeback_centisecs=499 # any change wakes the flusher
	wait $!
}

# The kernel's queues

scheduler_fault() { disk nullb0 20 1 mq-deadline && echo 256 >/sys/block/nullb0/queue/nr_requests; }
scheduler_load() { app reader -n 20 read /dev/nullb0 && app reader -n 300 -q 64 read /dev/nullb0; }

# One process each, since a blocked io_submit would also delay the news of earlier requests.
crowd() {
	for seat in $(seq 32); do app reader -n 8 -o $((seat * 4 * MiB)) -e $MiB read /dev/nullb0 & done
	wait
}

no_tags_fault() { disk nullb0 30 1; }
no_tags_load() { app reader -n 20 read /dev/nullb0 && crowd; }

iocost_fault() {
	disk nullb0 1 64
	limit / io.cost.model "rbps=$((100 * MiB)) rseqiops=30 rrandiops=30"
	limit / io.cost.qos "enable=1 min=100 max=100"
}
iocost_load() { within /svc crowd; }

# Stacks

dm_delay_fault() { disk nullb0 1 64 && layer slow delay /dev/nullb0 0 500; }
dm_delay_load() { app reader -n 40 read /dev/mapper/slow; }

dm_crypt_fault() { disk nullb0 1 64 && layer secret crypt aes-xts-plain64 "$(printf %032d%032d 1 2)" 0 /dev/nullb0 0; }
dm_crypt_load() { app writer -n 2 -s $((16 * MiB)) write /dev/mapper/secret; }

lower_layer_fault() { dm_delay_fault && layer top linear /dev/mapper/slow 0; }
lower_layer_load() { app reader -n 40 read /dev/mapper/top; }

lower_disk_fault() { slow_disk_fault && layer top linear /dev/nullb0 0; }
lower_disk_load() { lower_layer_load; }

mirror_leg_fault() { disk nullb0 1 64 && disk nullb1 400 64 && mirror; }
mirror_leg_load() { app writer -n 40 write /dev/md0; }

two_faults_fault() { disk nullb0 1 64 && disk nullb1 400 64 && layer slow delay /dev/nullb0 0 1200 && traced=; }
two_faults_load() {
	app writer -n 40 write /dev/nullb1 &
	app reader -n 14 read /dev/mapper/slow
	wait $!
}

# Above the block layer

cgroup_iops_fault() { disk nullb0 1 64 && file_system && limit /svc io.max riops=2; }
cgroup_iops_load() { within /svc app reader -n 40 read /data/table; }

# The limit is on the parent of the application's cgroup.
cgroup_bytes_fault() { disk nullb0 1 64 && file_system && limit /pod io.max wbps=131072; }
cgroup_bytes_load() { within /pod/db app writer -n 40 -s 65536 write /data/table; }

# Scattered pages go out slowly, though each request is quick.
dirty_pages_fault() {
	disk nullb0 24 1 && file_system
	sysctl -qw vm.dirty_background_bytes=$((MiB / 2)) vm.dirty_bytes=$MiB
}
dirty_pages_load() { app writer -b -n 1200 -e $((128 * MiB)) write /data/scattered; }

# Each write() is paused many times.
dirty_writes_fault() { dirty_pages_fault; }
dirty_writes_load() { app writer -b -n 16 -s $((2 * MiB)) -e $((128 * MiB)) write /data/scattered; }

# The journal's thread cannot run for a while, and the disk is idle meanwhile.
stopped_journal_fault() {
	disk nullb0 1 64 && file_system
	pidof jbd2/nullb0-8 >/freezer/journal/tasks
}
stopped_journal_load() {
	commits -n 60 -r 20 &
	sleep 1 && echo FROZEN >/freezer/journal/freezer.state
	sleep 1.5 && echo THAWED >/freezer/journal/freezer.state
	wait $!
}

# Controls

quiet_fault() { disk nullb0 1 64; }
quiet_load() { app reader -n 100 -r 50 read /dev/nullb0; }

busy_fault() { disk nullb0 2 128 mq-deadline; }
busy_load() {
	app writer -n 2000 -q 16 -s 16384 -e $((16 * MiB)) write /dev/nullb0 &
	app reader -n 4000 -q 32 read /dev/nullb0
	wait $!
}

database_fault() { disk nullb0 1 64 && file_system && limit /svc io.max "riops=5000 wiops=5000"; }
database_load() { within /svc commits -n 200; }

sound_stack_fault() { disk nullb0 1 64 && disk nullb1 1 64 && mirror && layer top linear /dev/md0 0; }
sound_stack_load() { app writer -n 200 -q 4 write /dev/mapper/top && app reader -n 200 read /dev/mapper/top; }

# For compare: two readers take turns at a disk, twice, and then at one that is a fifth slower.
turns_fault() { disk nullb0 5 1; }
turns_load() {
	app other -n 150 -r 37 read /dev/nullb0 &
	app reader -n 250 -r 61 read /dev/nullb0
	wait $!
}

turns_again_fault() { turns_fault; }
turns_again_load() { turns_load; }

turns_slower_fault() { disk nullb0 6 1; }
turns_slower_load() { turns_load; }

prepare() {
	modprobe -a dm-mod raid1 && modprobe null_blk nr_devices=0
	mkdir /data /freezer
	mount -t configfs none /sys/kernel/config
	mount -t cgroup -o freezer none /freezer
	mount -t cgroup2 none $cgroups
	mkdir -p /freezer/journal $cgroups/svc $cgroups/backup $cgroups/pod/db
	for parent in / /pod; do echo +io +memory >$cgroups$parent/cgroup.subtree_control; done
}

# A disk's limits go with it.
clear_away() {
	! grep -q ' /data ' /proc/mounts || umount /data
	dmsetup remove_all --noudevsync
	[ ! -d /sys/block/md0/md ] || mdadm --quiet --stop /dev/md0
	find $nullb -mindepth 1 -type d -exec rmdir {} +
	sysctl -qw vm.dirty_background_ratio=10 vm.dirty_ratio=20
}

# One load is seen twice: by a live report, and by a recorder.
observe() {
	traced=
	"${drill}_fault"
	set -- ${traced:+-d "$traced"}
	blksnoop record -o "/out/$drill.blk" "$@" -- blksnoop report --json "$@" -- sh "$0" load "$drill" >"/out/$drill.json"
}

mode=$1 drill=$2
shift
case $mode in
load) "${drill}_load" ;;
observe) observe ;;
run)
	prepare
	for drill; do
		status=0
		sh "$0" observe "$drill" 2>"/out/$drill.err" || status=$?
		echo "$status" >"/out/$drill.status"
		echo "$drill ended at $(cut -d' ' -f1 /proc/uptime) s"
		clear_away
	done
	;;
esac
