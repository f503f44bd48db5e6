#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The file and the process on the file systems of embedded boards. Each process has gone, and
# closed its file, before its events are read.
# disks: blank
# programs: jq mkfs.f2fs mkfs.vfat mkfs.exfat mkfs.minix
# modules: f2fs exfat minix crc32_generic
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

# as NAME COMMAND: a shell of that name, whose built-in commands do the I/O.
as() { sh -c "printf $1 >/proc/self/comm; $2; :"; }
kib() { echo "printf %$(($1 * 1024))s ''"; }

# row PATH: KiB read, KiB written and the process. A few sectors of metadata may go with a file.
row() {
	jq -r --arg path "$1" '.devices[].files[] | select(.kind == "file" and (.path // "?") == $path) |
		"\(.read_bytes / 16384 | floor * 16) \(.write_bytes / 16384 | floor * 16) \(.comm)"' out
}

get() { dd if="$1" of=/dev/null bs=64k 2>load; }
finish_run() { sleep 0.3 && stop INT; }
access_times() { stat -c %X /m /m/dir /m/dir/sub | xargs; }

writable() {
	"mkfs.$1" /dev/vda >load 2>&1 || fault "mkfs.$1 failed"
	mount -t "$1" /dev/vda /m && mkdir -p /m/dir/sub && cp tree/dir/cold /m/dir/
	touch -a -d '2020-01-01 00:00' /m/dir /m/dir/sub
	umount /m && mount -t "$1" /dev/vda /m
	before=$(access_times)
	start report --json -d vda
	kill -STOP "$tracer"
	get /m/dir/cold
	as logger "$(kib 128) >/m/dir/sub/log"
	dd if=/dev/zero of=/m/synced bs=64k count=3 conv=fsync 2>load
	sync
	kill -CONT "$tracer"
	finish_run
	same "$1: a read" "$(row /m/dir/cold)" "512 0 dd"
	same "$1: writeback" "$(row /m/dir/sub/log)" "0 128 logger"
	same "$1: fsync" "$(row /m/synced)" "0 192 dd"
	same "$1: the search for names changes no access time" "$(access_times)" "$before"
	umount /m
}

any_other() {
	mkfs.minix -3 /dev/vda 20000 >load && mount -t minix /dev/vda /m
	start report --json -d vda
	as logger "$(kib 128) >/m/log"
	sync
	finish_run
	same "any other file system has the inode and the process" "$(row '?' | head -n 1)" "0 128 logger"
	umount /m
}

blank() { dd if=/dev/zero of=/dev/vda bs=1M count=2 conv=fsync 2>load; }

modprobe -a f2fs exfat minix vfat nls_cp437 nls_ascii nls_utf8
mkdir -p /m tree/dir && head -c 524288 /dev/urandom >tree/dir/cold
for type in f2fs vfat exfat; do blank && writable $type; done
blank && any_other
