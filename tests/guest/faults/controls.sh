# shellcheck shell=sh disable=SC2034,SC2086,SC2154 # the variables are those of faults.sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Drills in which nothing is wrong.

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

uneven_mirror_fault() { disk nullb0 2 64 && disk nullb1 3 64 && mirror && file_system ext4 /dev/md0; }
uneven_mirror_load() { steadily 3 commits && steadily 2 app reader read /data/table; }

hard_disk_fault() { scsi_disk 9 1; }
hard_disk_load() { app reader -n 400 read /dev/sda; }

idle_fault() { disk nullb0 1 64 && file_system; }
idle_load() { app logger -a -b -f -n 5 -r 1 -s 80 -e $MiB write /data/log; }

# The copy waits for nothing but its own requests.
big_copy_fault() { scsi_disk 5 1 && file_system ext4 /dev/sda && tune sda max_sectors_kb 64; }
big_copy_load() { app copy -a -b -f -n 2 -s $((8 * MiB)) -e $((16 * MiB)) write /data/copy; }

cpu_hog_fault() { disk nullb0 1 64 && file_system; }
cpu_hog_load() { steadily 2 commits && spin 1; }

# This disk takes all of the discards at once, and reads beside them.
harmless_trim_fault() { scsi_disk 2 128 lbpu=1 && tune sda discard_max_bytes $((4 * MiB)) && file_system ext4 /dev/sda; }
harmless_trim_load() { steadily 2 app reader read /data/table && /bin/fstrim /data; }

# A sound card pauses now and then, to erase a block.
flash_card_fault() { scsi_disk 4 1 && file_system ext4 /dev/sda; }
flash_card_load() {
	app logger -a -b -f -n 28 -r 4 -s 80 -e $MiB write /data/log &
	for _ in 1 2 3 4; do sleep 1.3 && scsi_latency 60 && sleep 0.25 && scsi_latency 4; done
}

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
