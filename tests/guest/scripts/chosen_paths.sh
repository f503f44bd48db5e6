#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A capture of one cgroup or disk holds no path from another, and only the tracer is the tracer.
# disks: ext4 ext4
# programs: jq
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

# put CGROUP FILE
put() {
	sh -c "echo \$\$ >/cg/$1/cgroup.procs; exec dd if=/dev/zero of=$2 bs=64k count=4 oflag=direct" 2>load
}

# record CAPTURE OPTION...
record() {
	start record -o "$@"
	rm -f /a/path_* /b/path_*
	put mine /a/path_wanted && put theirs /a/path_of_cgroup && put mine /b/path_of_disk
	sleep 0.3 && stop INT
}

# holds CAPTURE PATHS: both in its bytes, and in its report.
holds() {
	same "$1 holds its own paths alone" "$(strings "$1" | grep -o 'path_\(wanted\|of_cgroup\|of_disk\)' | sort -u | xargs)" "$2"
	same "$1 shows them" "$(blksnoop report --json --input "$1" 2>err | grep -o 'path_[a-z_]*' | sort -u | xargs)" "$2"
}

mkdir -p /a /b /cg && mount -t cgroup2 none /cg && mkdir /cg/mine /cg/theirs
mount -t ext4 /dev/vda /a && mount -t ext4 /dev/vdb /b
record all.blk
holds all.blk "path_of_cgroup path_of_disk path_wanted"
record live_cgroup.blk --cgroup /mine
holds live_cgroup.blk "path_of_disk path_wanted"
blksnoop record --input all.blk -o cgroup.blk --cgroup /mine 2>err
holds cgroup.blk "path_of_disk path_wanted"
blksnoop record --input all.blk -o disk.blk -d "$(cat /sys/block/vda/dev)" 2>err
holds disk.blk "path_of_cgroup path_wanted"
umount /a /b && rmdir /cg/mine /cg/theirs

start watch --json --slow 1us -d vda
sh -c 'printf blksnoop-write >/proc/self/comm; read -r _ </dev/vda' 2>load
stop INT
same "a process that is only named like a helper is a victim" "$(jq -r .victim out)" blksnoop-write
