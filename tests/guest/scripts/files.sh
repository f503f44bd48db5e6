#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Files through partitions, dm-linear, overlayfs and a cgroup's throttle, and swap, inside a guest.
# vda, vdb and vdc hold ext4, XFS and btrfs, and vdd has two partitions.
# disks: ext4 xfs btrfs parted
# programs: jq mkfs.ext4
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

put() { dd if=/dev/urandom of="$1" bs=64k count=$(($2 / 64)) iflag=fullblock ${3:+"$3"} 2>load; }
get() { dd if="$1" of=/dev/null bs=64k ${2:+"$2"} 2>load; }

# listed KIND: the path, KiB read and KiB written of each, largest first.
listed() {
	jq -r --arg kind "$1" '.devices[].files[] | select(.kind == $kind) |
		"\(.path) \(.read_bytes / 1024) \(.write_bytes / 1024)"' out | xargs
}

# mixed_load DIRECTORY DEVICE: it has the files "cold" and "raw", and they are not cached.
mixed_load() {
	start report --json -d "$2"
	put "$1/buffered" 1024 && put "$1/direct" 768 oflag=direct
	get "$1/cold" && get "$1/raw" iflag=direct
	sync && stop_once_named '/buffered"' '/direct"'
}

prepare() { put "$1/cold" 512 && put "$1/raw" 256 && sync && echo 1 >/proc/sys/vm/drop_caches; }
all_four() { echo "$1/buffered 0 1024 $1/direct 0 768 $1/cold 512 0 $1/raw 256 0"; }

plain() {
	mkdir -p "/$1" && mount -t "$1" "/dev/$2" "/$1" && put "/$1/early" 7168
	start report --json -d "$2"
	sync && stop_once_named "/$1/early"
	same "$1: what was dirty before is the kernel's" \
		"$(jq -r '.devices[].files[0] | "\(.path) \(.write_bytes / 1024) \(.comm)"' out)" \
		"/$1/early 7168 kernel writeback"
	prepare "/$1"
	mixed_load "/$1" "$2"
	same "$1" "$(listed file)" "$(all_four "/$1")"
}

# Linux 5.10 cannot tell where XFS writes back to, nor any where btrfs reads from.
throttled() {
	mkdir "/$1/slow" && prepare "/$1/slow"
	echo "$(cat "/sys/block/$2/dev") riops=20 wiops=20" >/sys/fs/cgroup/slow/io.max
	echo $$ >/sys/fs/cgroup/slow/cgroup.procs
	mixed_load "/$1/slow" "$2"
	echo $$ >/sys/fs/cgroup/cgroup.procs
	echo "$(cat "/sys/block/$2/dev") riops=max wiops=max" >/sys/fs/cgroup/slow/io.max
	if [ "$1" = ext4 ] || { [ "$1" = xfs ] && ! uname -r | grep -q '^5\.10\.'; }; then
		same "$1 under a throttle" "$(listed file)" "$(all_four "/$1/slow")"
	elif [ "$1" = xfs ]; then
		has "$1's reads under a throttle" "$(listed file)" "/xfs/slow/cold 512 0"
	else
		has "$1's writes under a throttle" "$(listed file)" \
			"/btrfs/slow/buffered 0 1024 /btrfs/slow/direct 0 768"
	fi
}

partitions() {
	modprobe dm-mod
	echo "0 $(($(cat /sys/class/block/vdd2/size) - 2048)) linear /dev/vdd2 2048" |
		dmsetup create --noudevsync linear && dmsetup mknodes
	mkdir /one /two
	mkfs.ext4 -q /dev/vdd1 && mount -t ext4 /dev/vdd1 /one
	mkfs.ext4 -q /dev/mapper/linear && mount -t ext4 /dev/mapper/linear /two
	start report --json -d vdd
	put /one/a 512 && put /two/b 256 && sync && stop_once_named /one/a /two/b
	same "a partition and dm-linear" "$(listed file)" "/one/a 0 512 /two/b 0 256"
	same "with one inode number" "$(jq '[.devices[].files[].inode | numbers] | unique | length' out)" 1
}

overlay() {
	mkdir /ext4/lower /ext4/upper /ext4/work /merged && prepare /ext4/lower
	mount -t overlay -o lowerdir=/ext4/lower,upperdir=/ext4/upper,workdir=/ext4/work none /merged
	mixed_load /merged vda
	same "overlayfs" "$(listed file)" \
		"/ext4/upper/buffered 0 1024 /ext4/upper/direct 0 768 /ext4/lower/cold 512 0 /ext4/lower/raw 256 0"
}

other_filesystem() {
	modprobe -a vfat nls_cp437 nls_ascii nls_utf8
	mkdosfs /dev/vdd1 >load && mount -t vfat /dev/vdd1 /one
	prepare /one
	mixed_load /one vdd
	same "vfat beside ext4 on one disk" \
		"$(jq -r '.devices[].files[] | select(.path == "/one/buffered") | .write_bytes / 1024' out)" 1024
	same "a host that was given no name has none" "$(jq .host.name out)" null
}

# swapping NAME SWAP DEVICE
swapping() {
	mkswap "$2" >load && swapon "$2"
	start report --json -d "$3"
	sh -c 'echo $$ >/sys/fs/cgroup/small/cgroup.procs; exec dd if=/dev/urandom of=/ram/fill bs=1M count=20' 2>load
	stop INT
	rm /ram/fill && swapoff "$2"
	between "$1" "$(jq '[.devices[].files[] | select(.kind == "swap").write_bytes] | add / 1048576 | floor' out)" 2 40
	same "$1 is not taken for a file" "$(listed file)." .
}

helper_state() { cat "/proc/$(pidof blksnoop-names)/stat"; }
helper_hangs() { helper_state | grep -q ') D '; }

# The helper waits for the disk with the name of a file whose inode is no longer in memory.
frozen() {
	for each in $(seq 40); do : >"/two/empty$each"; done # so that it shares no block with the root
	start report --json -d vdd
	suspend_run
	put /two/late 64 oflag=direct
	mount -o remount,ro /two && echo 3 >/proc/sys/vm/drop_caches
	dmsetup suspend --nolockfs --noudevsync linear
	kill -CONT "$tracer" && await helper_hangs
	has "the helper hangs with the disk" "$(helper_state)" ") D "
	stop INT
	dmsetup resume --noudevsync linear
	same "and the run ends without it" "$(listed file)" "null 0 64"
}

mkdir /ram && mount -t tmpfs none /ram && mount -t cgroup2 none /sys/fs/cgroup
echo "+io +memory" >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/slow /sys/fs/cgroup/small && echo 12M >/sys/fs/cgroup/small/memory.high
for each in ext4:vda xfs:vdb btrfs:vdc; do
	plain "${each%:*}" "${each#*:}"
	throttled "${each%:*}" "${each#*:}"
done
partitions
overlay
frozen
umount /one && other_filesystem
umount /one && swapping "a swap partition" /dev/vdd1 vdd
dd if=/dev/zero of=/ext4/swap bs=1M count=48 2>load && chmod 600 /ext4/swap && sync
swapping "a swap file" /ext4/swap vda

umount /two && dmsetup remove --noudevsync linear
rmdir /sys/fs/cgroup/slow /sys/fs/cgroup/small
