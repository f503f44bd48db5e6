# shellcheck shell=sh disable=SC2034,SC2086,SC2154 # the variables are those of faults.sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Drills above the block layer: cgroups, file systems, locks, memory and the CPU.

cgroup_iops_fault() { disk nullb0 1 64 && file_system && limit /svc io.max riops=2; }
cgroup_iops_load() { within /svc app reader -n 40 read /data/table; }

# The limit is on the parent of the application's cgroup.
cgroup_bytes_fault() { disk nullb0 1 64 && file_system && limit /pod io.max wbps=131072; }
cgroup_bytes_load() { within /pod/db app writer -n 40 -s 65536 write /data/table; }

cgroup_trickle_fault() { disk nullb0 1 64 && file_system && limit /svc io.max rbps=32768; }
cgroup_trickle_load() { within /svc app reader -n 3 -s 65536 read /data/table; }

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

frozen_fault() { disk nullb0 1 64 && file_system; }
frozen_load() {
	steadily 4 app logger -a -b -e $MiB write /data/log
	/bin/fsfreeze --freeze /data && sleep 2 && /bin/fsfreeze --unfreeze /data
}

# A direct write that extends a file keeps its inode locked. The editor needs only the page cache.
inode_lock_fault() { disk nullb0 25 1 && file_system && tune nullb0 max_sectors_kb 32; }
inode_lock_load() {
	steadily 4 app editor -b -e 65536 write /data/table
	app loader -n 1 -s $((2 * MiB)) -o $((8 * MiB)) write /data/table
}

# In ordered mode, a commit waits for everyone's new data, and so for the batch job's limit.
inversion_fault() {
	disk nullb0 1 64 && file_system ext4 /dev/nullb0 commit=600,dioread_lock
	limit /backup io.max wbps=$MiB
}
inversion_load() { steadily 4 commits && within /backup app batch -b -f -n 1 -s $((2 * MiB)) -e $((2 * MiB)) write /data/dump; }

f2fs_neighbour_fault() { scsi_disk 8 1 && file_system f2fs /dev/sda nodiscard && tune sda max_sectors_kb 32; }
f2fs_neighbour_load() { steadily 4 commits && app camera -b -f -n 1 -s $((6 * MiB)) -e $((6 * MiB)) write /data/film; }

same_name_fault() { scsi_disk 6 1 && file_system ext4 /dev/sda; }
same_name_load() { steadily 4 app db:query read /data/table && app db:vacuum -n 10000 -q 64 -m 2000 write /data/table; }

# The hog pushes out the pages of the other process in its cgroup.
swap_fault() {
	disk nullb0 15 64 && mkswap /dev/nullb0 >/dev/null && swapon /dev/nullb0
	sysctl -qw vm.page-cluster=0 && echo 12M >$cgroups/svc/memory.max
}
swap_load() {
	steadily 5 within /svc app cache -b -e $((6 * MiB)) store /dev/zero
	within /svc app hog -b -n 30 -r 10 -e $((10 * MiB)) store /dev/zero
}

# The cgroup's memory is cut to less than the file that it uses.
refault_fault() {
	disk nullb0 10 64 && file_system
	echo 1 >/proc/sys/vm/drop_caches && within /svc /bin/cat /data/table >/dev/null
}
refault_load() {
	within /svc app search -n 10000 -r 400 -m 4000 load /data/table &
	sleep 1 && echo 3M >$cgroups/svc/memory.max
}

# The reads are quick, but their cgroup has used up its time and cannot collect them.
cpu_limit_fault() { disk nullb0 4 64 && echo 20000 400000 >$cgroups/svc/cpu.max; }
cpu_limit_load() {
	within /svc app reader -n 10000 -m 4000 read /dev/nullb0 &
	sleep 1 && within /svc spin 3
}
