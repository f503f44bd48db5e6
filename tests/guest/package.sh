#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs in the guest that "package" makes.
# shellcheck source=tests/guest/service.sh
. /tests/guest/service.sh

has_incident() { ls /var/log/blksnoop/*.txt >/dev/null 2>&1; }
dm() { dmsetup --noudevsync "$@" && dmsetup mknodes; }
has_reason() { grep -q "^blksnoop_time_lost_seconds_total.*why=\"$1\"" $metrics; }

# saves TEXT: looks for a $capture whose report has it, or else asks for another.
saves() {
	for capture in /var/log/blksnoop/*.blk; do
		! /usr/bin/blksnoop report --json --input "$capture" | grep -qF "$1" || return 0
	done
	kill -USR1 "$first" && sleep 2 && false
}

modprobe -a virtio_pci virtio_blk crc32c_generic ext4 dm-thin-pool
mkdir /data && mount -t ext4 /dev/vda /data && dmsetup mknodes
echo 'OPTIONS="-i 1"' >/etc/default/blksnoop
sysctl -qw kernel.dmesg_restrict=1
default_kb=$(sed 's/.*expanded: \([0-9]*\).*/\1/' /sys/kernel/tracing/buffer_size_kb)
package -i /blksnoop.deb
same "installing starts nothing" "$(property ActiveState) $(property UnitFileState)" "inactive disabled"
package -i /blksnoop.deb
same "nor does an upgrade" "$(property ActiveState)" inactive

systemctl -q enable --now blksnoop-watch
await test -s $metrics
first=$(property MainPID)
kill -USR1 "$first"
await has_incident
same "in its sandbox, the service traces, saves an incident and keeps the metrics" \
	"$(instances) $(stat -c %a /var/log/blksnoop /var/log/blksnoop/*.blk $metrics | xargs)" "1 700 600 644"

dd if=/dev/zero of=/data/table bs=64k count=16 conv=fsync 2>log
await saves /data/table
has "an incident names files" "$(/usr/bin/blksnoop report --all --input "$capture")" /data/table
same "it measures all that root does outside" \
	"$(/usr/bin/blksnoop report --json --input "$capture" | jq -c .not_measured)" \
	"$(/usr/bin/blksnoop report --json -- dd if=/dev/zero of=/data/table bs=64k count=16 conv=fsync 2>log | jq -c .not_measured)"
same "it raises its priority" "$(cut -d' ' -f19 "/proc/$first/stat")" -10
has "it reads the kernel's log" "$(ls -l "/proc/$first/fd")" /dev/kmsg

fsfreeze --freeze /data
echo line >/data/log &
await has_reason suspended
fsfreeze --unfreeze /data && wait
pass "it sees where another process sleeps"

# The pool has 8 blocks, and keeps the write that needs a ninth.
dm create pool --table "0 1024 thin-pool /dev/vdb /dev/vdc 128 0"
dm message pool 0 create_thin 1
dm create thin --table "0 8192 thin /dev/mapper/pool 1"
dd if=/dev/zero of=/dev/mapper/thin bs=64k count=9 oflag=direct 2>log &
await has_reason no_space
dm reload pool --table "0 2048 thin-pool /dev/vdb /dev/vdc 128 0" && dm resume pool && wait
pass "it gets the status of a dm device"

package -i /blksnoop.deb
rm $metrics
await test -s $metrics
same "an upgrade leaves it running" "$(property ActiveState) $(property UnitFileState) $(instances)" "active enabled 1"
second=$(property MainPID)
same "as the new program" "$(readlink "/proc/$second/exe") $((second != first))" "/usr/bin/blksnoop 1"

package -r blksnoop
same "removal stops it" "$(property ActiveState) $(instances) $(pidof blksnoop | wc -w)" "inactive 0 0"
# The kernel rounds up to whole pages.
between "and other tracers get their usual buffer" \
	"$(sed 's/.*expanded: \([0-9]*\).*/\1/' /sys/kernel/tracing/buffer_size_kb)" "$default_kb" $((default_kb + 8))
