#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Looking names up neither changes a file system nor holds it, nor raises an error in it.
# disks: blank xfs btrfs blank
# programs: jq mkfs.ext4 setfattr btrfs
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

put() { dd if=/dev/zero of="$1" bs=64k count=1 oflag=direct 2>load; }
names() { jq -r '[.devices[].files[] | select(.kind == "file") | .path // "?"] | sort | join(" ")' out; }
helper() { pidof blksnoop-names; }
is_waiting() { grep -q ') D ' "/proc/$(helper)/stat"; }
descriptors() { for each in "/proc/$(helper)/fd/"*; do readlink "$each"; done | sort; }
held() { { descriptors && readlink "/proc/$(helper)/cwd"; } | xargs; }
holds_nothing() { held | grep -qx '\(/dev/null \)*socket:[^ ]* /'; }

# The trace outlasts the tick in which the last file was made, or that could not be named.
finish_run() { sleep 0.3 && stop INT; }

hidden_inodes() {
	mkfs.ext4 -q -O ea_inode /dev/vda && mount -t ext4 -o errors=remount-ro /dev/vda /m
	start report --json -d vda
	exec 4>/m/open
	echo data >&4 && sync
	setfattr -n user.large -v "$(head -c 20000 /dev/zero | tr '\0' x)" /m/open ||
		fault "the attribute was refused"
	sync
	await reports /m/open
	finish_run
	keep_last_report
	exec 4>&-
	same "an attribute's hidden inode raises no error" "$(cat /sys/fs/ext4/vda/errors_count)" 0
	has "a file that is open there has its name" "$(names)" /m/open
	umount /m
}

# The helper waits for the disk, with the name of a file whose inode is no longer in memory.
unmount_during_lookup() {
	modprobe dm-mod
	echo "0 $(cat /sys/block/vdd/size) linear /dev/vdd 0" | dmsetup create --noudevsync gate
	dmsetup mknodes && mkfs.ext4 -q /dev/mapper/gate && mount -t ext4 /dev/mapper/gate /m
	for each in $(seq 40); do : >"/m/empty$each"; done
	start report --json -d vdd
	suspend_run
	put /m/late
	mount -o remount,ro /m && echo 3 >/proc/sys/vm/drop_caches
	dmsetup suspend --nolockfs --noudevsync gate
	kill -CONT "$tracer" && await is_waiting
	exits 0 umount /m
	dmsetup resume --noudevsync gate
	await holds_nothing
	exits 0 dmsetup remove --noudevsync gate
	stop INT
}

# A lookup that held this one would let umount return while its data was still being written.
removable_disk() {
	modprobe sd_mod && modprobe scsi_debug dev_size_mb=32 removable=1 && await test -b /dev/sda
	echo "0 65536 linear /dev/sda 0" | dmsetup create --noudevsync stick
	dmsetup mknodes && mkfs.ext4 -q /dev/mapper/stick && mount -t ext4 /dev/mapper/stick /m
	start report --json -d sda
	suspend_run
	put /m/closed
	exec 4>/m/open
	echo data >&4 && sync
	kill -CONT "$tracer"
	stop_once_named /open
	exec 4>&-
	same "above a removable disk, only open files are looked up" "$(names)" "/m/open ?"
	umount /m && await dmsetup remove --noudevsync stick
	await rmmod scsi_debug
}

# The file is in /m/volume, which its writer sees as /srv, and keeps open.
container() {
	mount -t "$1" "/dev/$2" /m && mkdir /m/volume
	start report --json -d "$2"
	await reports /data | unshare -m sh -c 'mount --bind /m/volume /srv && umount /m && exec 4>/srv/data &&
		echo data >&4 && head -c 65536 /dev/zero >&4 && sync && read -r _'
	stop_once_named /data
	same "$1: a container's file has the host's path" "$(names)" /m/volume/data
	umount /m
}

mounted_elsewhere() {
	# shellcheck disable=SC2016 # for that shell
	unshare -m sh -c 'mount -t btrfs /dev/vdc /m && touch ready &&
		until [ -e go ]; do sleep 0.1; done
		dd if=/dev/zero of=/m/far bs=64k count=1 && sync &&
		until [ -e named ]; do sleep 0.1; done && umount /m' 2>load &
	other=$!
	await test -e ready
	start report --json -d vdc
	touch go
	await reports /far
	touch named
	exits 0 wait $other
	stop_once_named /far
	same "a btrfs in another namespace has names and dirtiers" \
		"$(jq -r '.devices[].files[] | select(.kind == "file") | "\(.path) \(.comm)"' out)" "/m/far dd"
}

# Both files have one inode number. The first was dirty before the trace.
subvolumes() {
	mount -t btrfs /dev/vdc /m
	btrfs subvolume create /m/early >load && btrfs subvolume create /m/late >load
	dd if=/dev/zero of=/m/early/file bs=64k count=4 2>load
	start report --json -d vdc
	dd if=/dev/zero of=/m/late/file bs=64k count=2 2>load && sync
	stop_once_named /early/file /late/file
	same "a dirtier in one subvolume is not blamed for another" \
		"$(jq -r '.devices[].files[] | select(.kind == "file") | "\(.path) \(.inode) \(.comm)"' out | xargs)" \
		"/m/early/file 257 kernel writeback /m/late/file 257 dd"
	umount /m
}

helper_dies() {
	mount -t xfs /dev/vdb /m
	start report --json -d vdb
	sleep 0.3 # no helper is replaced in its first moments
	kill -KILL "$(helper)"
	put /m/after
	stop_once_named /after
	same "names go on after the helper's death" "$(names)" /m/after
	umount /m
}

mkdir -p /m /srv
hidden_inodes
unmount_during_lookup
removable_disk
container ext4 vda
container xfs vdb
mounted_elsewhere
subvolumes
helper_dies
