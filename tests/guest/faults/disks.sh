# shellcheck shell=sh disable=SC2034,SC2086,SC2154 # the variables are those of faults.sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Drills of the disk itself: its speed, its limits and its driver.

slow_disk_fault() { disk nullb0 400 64; }
slow_disk_load() { app reader -n 40 read /dev/nullb0; }

stall_fault() { scsi_disk 1 32; }
stall_load() {
	for phase in 1:100 900:1 1:100; do
		scsi_latency "${phase%:*}"
		app reader -n "${phase#*:}" read /dev/sda
	done
}

# QEMU limits vda to vde; see "drills". A gentle start shows each one's usual latency.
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

# One request at a time, as from dd.
stream_limit_fault() { bandwidth_limit_fault; }
stream_limit_load() { flood /dev/vdb -a -m 5000 -s $MiB; }

# One process uses up the volume's requests, and another suffers.
shared_limit_fault() { schedule vde none && file_system ext4 /dev/vde; }
shared_limit_load() { steadily 6 commits && app import -n 10000 -q 80 -m 4000 write /data/table; }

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

slowed_fault() { scsi_disk 1 32; }
slowed_load() { steadily 5 app reader read /dev/sda && scsi_latency 20; }

# The disk never answers one command. The driver aborts it, and its retry passes.
timeout_fault() { scsi_disk 1 32 && echo 2 >/sys/block/sda/device/timeout; }
timeout_load() { steadily 5 app reader read /dev/sda && inject 4 5 1; }

# Every command comes back for a while, since the adapter is busy.
host_busy_fault() { scsi_disk 1 1; }
host_busy_load() { steadily 4 app reader read /dev/sda && inject 0x8000 1 1.5; }

# A quarter of the disk becomes unreadable, and the rest slow.
bad_sectors_fault() { scsi_disk 1 32 medium_error_start=65536 medium_error_count=65536; }
bad_sectors_load() { steadily 4 app reader read /dev/sda && scsi_latency 120 && scsi opts 2; }

# Without the bus master bit of its PCI command register, the controller is mute until it is reset.
reset_fault() {
	modprobe nvme && retry test -b /dev/nvme0n1
	schedule nvme0n1 none && tune nvme0n1 io_timeout 2000
}
reset_load() {
	steadily 5 app reader read /dev/nvme0n1
	printf '\2' | dd of=/sys/class/nvme/nvme0/device/config bs=1 seek=4 conv=notrunc 2>/dev/null
}

# fstrim sends many small discards to a disk that does one thing at a time.
discard_fault() { scsi_disk 5 1 lbpu=1 && tune sda discard_max_bytes $((MiB / 4)) && file_system ext4 /dev/sda; }
discard_load() { steadily 4 app reader read /data/table && /bin/fstrim /data; }
