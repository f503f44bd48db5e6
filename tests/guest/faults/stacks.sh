# shellcheck shell=sh disable=SC2034,SC2086,SC2154 # the variables are those of faults.sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Drills of the kernel's queues, and of stacked devices.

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

raid_check_fault() {
	for member in nullb0 nullb1; do
		disk $member 10 1 mq-deadline && tune $member nr_requests 128 && tune $member max_sectors_kb 16
	done
	mirror && echo 100000 >/sys/block/md0/md/sync_speed_min
}
raid_check_load() { steadily 4 app writer -e $((32 * MiB)) write /dev/md0 && echo check >/sys/block/md0/md/sync_action; }

# The first write to each chunk of 512 KiB waits for its copy.
snapshot_fault() {
	for member in nullb0 nullb1; do disk $member 4 1 && tune $member max_sectors_kb 16; done
	layer origin snapshot-origin /dev/nullb0 && traced=
	# Loading the table writes a header, which would be a second fault. Copying begins with "resume".
	dmsetup create --noudevsync --notable copy
	dmsetup load copy --table "0 131072 snapshot /dev/nullb0 /dev/nullb1 P 1024"
}
snapshot_load() { steadily 4 app writer write /dev/mapper/origin && dmsetup resume --noudevsync copy; }

suspended_fault() { disk nullb0 1 64 && layer top linear /dev/nullb0 0; }
suspended_load() {
	steadily 4 app reader read /dev/mapper/top
	dmsetup suspend --noudevsync top && sleep 2 && dmsetup resume --noudevsync top
}

# No thread sleeps for these reads, and none is submitted once the queue is full.
suspended_aio_fault() { suspended_fault; }
suspended_aio_load() {
	app reader -n 10000 -q 2 -m 4000 read /dev/mapper/top &
	sleep 1 && dmsetup suspend --noudevsync top && sleep 2 && dmsetup resume --noudevsync top
}

# Half of the volume fails every read, and the disk beneath never sees those.
failing_volume_fault() {
	disk nullb0 1 64
	printf '0 65536 linear /dev/nullb0 0\n65536 65536 error\n' | dmsetup create --noudevsync top && dmsetup mknodes
}
failing_volume_load() { sleep 1 && app reader -n 1 -o $((48 * MiB)) -e $MiB read /dev/mapper/top; }

# The pool has 32 blocks. It keeps the write that needs one more for 2 s, and then fails it.
pool_full_fault() {
	disk nullb0 1 64 && disk nullb1 1 64 && modprobe dm-thin-pool
	echo 2 >/sys/module/dm_thin_pool/parameters/no_space_timeout
	dmsetup create --noudevsync pool --table "0 4096 thin-pool /dev/nullb1 /dev/nullb0 128 0" && dmsetup mknodes
	dmsetup message pool 0 create_thin 1 && layer thin thin /dev/mapper/pool 1
}
pool_full_load() { app writer -n 33 -r 40 -s 65536 write /dev/mapper/thin; }

# The loop device has one user, but the disk that holds its file has another.
loop_backing_fault() {
	scsi_disk 5 1 && file_system ext4 /dev/sda && cp /data/table /data/image && sync
	modprobe loop && /sbin/losetup --direct-io=on /dev/loop0 /data/image
}
loop_backing_load() { steadily 4 app reader read /dev/loop0 && app scanner -n 10000 -q 64 -m 2000 read /data/table; }
