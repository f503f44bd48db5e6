# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's side of "batch". The list has a line for each script, with its number of disks.
# Only that script's disks are bound to their driver, so its first one is always vda.

driver=/sys/bus/virtio/drivers/virtio_blk

unbind_all() {
	for disk in /sys/block/vd*; do
		[ ! -e "$disk" ] || basename "$(readlink "$disk/device")" >$driver/unbind
	done
}

# bind_next COUNT
next=0
bind_next() {
	for _ in $(seq "$1"); do
		echo "virtio$next" >$driver/bind || exit 1
		next=$((next + 1))
	done
}

while read -r script disks; do
	unbind_all
	bind_next "$disks"
	echo "# $script"
	if [ "$disks" -gt 0 ] && [ "$(basename "$(readlink /sys/block/vda/device)")" != "virtio$((next - disks))" ]; then
		echo "an earlier script still holds vda" && false
	else
		unshare -m sh "/tests/guest/scripts/$script" </dev/null
	fi
	echo "$script ended with status $?"
done </tests/guest/scripts/list
unbind_all
