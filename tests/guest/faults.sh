#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's half of the drills. Each has, in faults/, NAME_fault, which sets it up, and NAME_load,
# whose applications time themselves. This leaves what was seen in /out, and "drills" judges it.
# NAME_smp is the same drill as NAME, and so is NAME_shed, beside a disk that makes watch shed detail.
#
#   faults.sh run NAME...
#
# For a tracer that is running already, there are "faults.sh prepare", and then "faults.sh play NAME".
set -eu

MiB=1048576
nullb=/sys/kernel/config/nullb
scsi_debug=/sys/bus/pseudo/drivers/scsi_debug
cgroups=/sys/fs/cgroup

# retry COMMAND...: until it succeeds, for 20 s or so.
retry() {
	for _ in $(seq 2000); do
		if "$@" 2>/dev/null; then return; fi
		sleep 0.01
	done
	"$@"
}

# tune DISK SETTING VALUE
tune() { echo "$3" >"/sys/block/$1/queue/$2"; }

# disk NAME LATENCY_MS DEPTH [SCHEDULER]: makes nullb0, or then nullb1.
disk() {
	mkdir "$nullb/$1"
	for setting in size=256 memory_backed=1 irqmode=2 completion_nsec=$(($2 * 1000000)) hw_queue_depth="$3" power=1; do
		echo "${setting#*=}" >"$nullb/$1/${setting%=*}"
	done
	schedule "$1" "${4:-none}"
}

# schedule DISK SCHEDULER: with wbt off, so that a drill has only the fault that it asks for.
schedule() { tune "$1" scheduler "$2" && tune "$1" wbt_lat_usec 0; }

# scsi_disk LATENCY_MS DEPTH [MODULE_OPTION...]: makes sda. What exceeds the depth waits in order.
scsi_disk() {
	latency=$1 depth=$2
	shift 2
	modprobe sd_mod && modprobe scsi_debug dev_size_mb=128 max_queue=128 ndelay=$((latency * 1000000)) "$@"
	retry test -b /dev/sda
	sleep 1 # its partitions are looked for
	echo "$depth" >/sys/block/sda/device/queue_depth
	schedule sda none && tune sda write_cache "write through"
}

# scsi SETTING VALUE
scsi() { echo "$2" >"$scsi_debug/$1"; }

# scsi_latency MS: it cannot change while the disk has a command.
scsi_latency() { retry scsi ndelay $(($1 * 1000000)); }

# inject OPTS EVERY_NTH SECONDS: one of scsi_debug's faults.
inject() { scsi opts "$1" && scsi every_nth "$2" && sleep "$3" && scsi opts 0 && scsi every_nth 0; }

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

# file_system [TYPE DEVICE [OPTIONS]]: on /data, with a file of 8 MiB. The default is ext4 on nullb0,
# whose journal no timer will commit.
file_system() {
	set -- "${1:-ext4}" "${2:-/dev/nullb0}" "${3:-commit=600}"
	case $1 in
	ext4) mkfs.ext4 -qF -b 4096 -E lazy_itable_init=0,nodiscard -J size=4 -N 64 "$2" ;;
	f2fs) mkfs.f2fs -q -t 0 "$2" ;;
	esac
	mount -t "$1" -o "$3" "$2" /data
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

# app COMM[:ROLE] IOLOAD_ARGUMENT...: adds a line to the drill's waits.
app() {
	name=$1
	shift
	# shellcheck disable=SC2086 # a list
	timing=$(ioload -T -N "${name%:*}" ${pace:-} "$@")
	echo "$name $timing" >>"/out/$drill.waits"
}

# steadily SECONDS COMMAND...: its app makes 40 requests a second in the background, and has a second's start.
steadily() {
	(pace="-n 10000 -r 40 -m ${1}000" && shift && "$@") &
	sleep 1
}

# spin SECONDS
spin() { /bin/timeout "$1" /bin/yes >/dev/null || :; }

# commits IOLOAD_OPTION...: a database, whose every write allocates a block and is synced.
commits() { app kv -b -f -e $((64 * MiB)) "$@" write /data/log; }

for file in "${0%.sh}"/*.sh; do
	# shellcheck source=/dev/null
	. "$file"
done

prepare() {
	modprobe -a dm-mod raid1 && modprobe null_blk nr_devices=0
	mkdir /data /freezer /tracing
	mount -t tracefs none /tracing
	mount -t configfs none /sys/kernel/config
	mount -t cgroup -o freezer none /freezer
	[ -e $cgroups/cgroup.procs ] || mount -t cgroup2 none $cgroups
	mkdir -p /freezer/journal $cgroups/svc $cgroups/backup $cgroups/pod/db
	for parent in / /pod; do echo +io +memory +cpu >$cgroups$parent/cgroup.subtree_control; done
}

# A disk's limits go with it.
clear_away() {
	for file in memory.max cpu.max; do echo max >$cgroups/svc/$file; done
	! grep -q nullb0 /proc/swaps || swapoff /dev/nullb0
	[ ! -d /sys/block/loop0/loop ] || losetup -d /dev/loop0
	! grep -q ' /data ' /proc/mounts || retry umount /data
	dmsetup remove_all --noudevsync
	[ ! -d /sys/block/md0/md ] || retry mdadm --quiet --stop /dev/md0
	[ ! -d $scsi_debug ] || retry rmmod scsi_debug
	find $nullb -mindepth 1 -type d -name 'nullb*' -exec rmdir {} +
	sysctl -qw vm.dirty_background_ratio=10 vm.dirty_ratio=20 vm.page-cluster=3
}

# It takes the next name, and is read at its full rate of 16,000 requests a second.
load_fast_disk() {
	fast=nullb$(find $nullb -mindepth 1 -type d | wc -l)
	mkdir "$nullb/$fast"
	for setting in size=256 irqmode=2 completion_nsec=2000000 power=1; do
		echo "${setting#*=}" >"$nullb/$fast/${setting%=*}"
	done
	schedule "$fast" none
	ioload -N neighbour -n 100000000 -q 32 read "/dev/$fast" &
	neighbour=$!
}

is_shedding() { grep -qx 0 /tracing/instances/blksnoop-"$watch"-*/events/block/block_bio_queue/enable; }

# One load is seen three times: by watch, a live report and a recorder. Only watch sheds.
observe() {
	traced=
	"${kind}_fault"
	blksnoop watch --json --dir "/out/$drill.incidents" --prometheus "/out/$drill.prom" >"/out/$drill.lines" 2>"/out/$drill.notes" &
	watch=$!
	[ "$drill" = "${drill%_shed}" ] || load_fast_disk
	retry grep -q tracing "/out/$drill.notes"
	if [ -n "${neighbour:-}" ]; then
		retry is_shedding
		sh "$0" load "$drill"
		kill "$neighbour"
	else
		set -- ${traced:+-d "$traced"}
		blksnoop record -o "/out/$drill.blk" "$@" -- blksnoop report --json "$@" -- sh "$0" load "$drill" >"/out/$drill.json"
	fi
	sleep 0.3
	kill -USR1 "$watch"
	retry grep -q SIGUSR1 "/out/$drill.lines"
	kill "$watch" && wait "$watch"
	wait
}

mode=$1 drill=${2:-}
kind=${drill%_smp} && kind=${kind%_shed}
shift
case $mode in
load)
	"${kind}_load"
	wait
	;;
observe) observe ;;
prepare) prepare ;;
play)
	"${drill}_fault"
	"${drill}_load"
	wait
	# A tracer that held on to a file system would make this fail.
	! grep -q ' /data ' /proc/mounts || umount /data
	clear_away
	;;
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
