#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What needs a machine of its own: a second hierarchy of cgroups, a cgroup namespace, and a sysctl.
#
#   DISKS=blank tests/guest/shell 6.1 tests/guest/cgroups.sh jq unshare
# shellcheck source=tests/lib.sh
. /tests/lib.sh

mkdir unified old
mount -t cgroup2 none unified
mount -t cgroup -o none,name=systemd none old
mkdir unified/db.service old/container
clean_up() { umount unified old; }
# cgroup_of GROUP: of a reader that has joined it.
cgroup_of() {
	blksnoop report --json -d vda -- sh -c "echo \$\$ >$1/cgroup.procs && exec ioload -N reader -n 50 read /dev/vda" 2>err |
		jq -r '.devices[0].causes[] | select(.comm == "reader").cgroup'
}
same "a container's name=systemd does not hide the host's cgroups" "$(cgroup_of unified/db.service)" /db.service
same "and its own are known too" "$(cgroup_of old/container)" /container

exits 0 /sbin/unshare -C "$BLKSNOOP" report --cgroup /db.service -d vda 0.1 >out 2>err
has "--cgroup warns in a cgroup namespace" "$(cat err)" "inside a cgroup namespace"

echo 1 >/proc/sys/fs/protected_symlinks
mkdir -m 1777 public
echo precious >target
ln -s "$PWD/target" public/link && chown -h nobody public/link
refuses "another user's link in a public folder is not followed" 1 "Permission denied" \
	blksnoop report -d vda --html public/link 0.1
refuses "nor for the metrics" 1 "Permission denied" blksnoop watch -d vda --prometheus public/link 0.1
same "so its target stays" "$(cat target)" precious
