# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# More scenarios for scenarios.sh, about what goes wrong before Linux 5.8. They hold on any kernel.
# shellcheck disable=SC2154 # $tracing and $tracer are set by scenarios.sh and tracing.sh

older_than() { uname -r | awk -F. -v major="$1" -v minor="$2" '{ exit !($1 < major || ($1 == major && $2 + 0 < minor)) }'; }

instances() { find "$tracing/instances" -maxdepth 1 -name 'blksnoop-*' | wc -l; }
recording_instances() { cat "$tracing"/instances/blksnoop-*/tracing_on | grep -c 1; }
large_buffers() { cat "$tracing"/instances/blksnoop-*/buffer_size_kb | awk '$1 > 64 { n++ } END { print n + 0 }'; }

# While one run lives, some kernels remove no instance at all.
leftovers() {
	mount_tracing
	start iosnoop -d vdb
	living=$tracer
	for _ in 1 2 3; do blksnoop iosnoop -d vdd -i '*W*' 0.1 >load 2>&1; done
	between "runs beside another leave one instance at most" "$(instances)" 1 2
	agrees "which traces afresh" vdc ioload -n 10 read /dev/vdc
	same "every event of it" "$(rows out)" 10
	start iosnoop -d vdc
	stop KILL
	blksnoop check >out 2>err
	same "a killed run's is switched off and shrunk" "$(recording_instances) $(large_buffers)" "1 1"
	if [ "$(instances)" -gt 1 ]; then
		has "check names the cause" "$(cat out)" "any trace_pipe is open, and process $living has one open"
		same "and no event is left on" "$(cat "$tracing"/instances/blksnoop-*/set_event | grep -c block_rq_issue)" 1
	fi
	tracer=$living
	stop INT
	blksnoop check >out
	same "and removed in the end" "$(instances)" 0
	umount /mnt
}

foreign_filter() {
	mount_tracing
	filter=$tracing/events/block/block_rq_complete/filter
	start iosnoop --stats -d vdc
	echo 'nr_sector > 999' >"$filter"
	ioload -n 10 read /dev/vdc >load
	stop INT
	if "$BLKSNOOP" check 2>&1 | grep -q 'another tracer has a filter'; then
		has "a filter that hides events is told of" "$(cat err)" "another tracer has set a filter on block/block_rq_complete"
		has "as a loss" "$(cat err)" "an unknown number of events were lost"
	else
		same "a filter at the top level hides nothing" "$(rows out)" 10
	fi
	echo 0 >"$filter" && umount /mnt
}

small_writers() {
	for _ in 1 2 3; do dd if=/dev/zero of=/mnt/db bs=4k count=2 conv=fsync; done
	dd if=/dev/zero of=/mnt/big bs=64k count=16 && sync
	ioload -N reader -n 60 read /mnt/big
}

whole_report() {
	mount -t ext4 /dev/vda /mnt && sync
	start record -o ext4.blk -d vda
	exec 3>/mnt/log && printf '%65536s' '' >&3
	small_writers >load 2>&1
	sleep 1
	stop INT
	exec 3>&- && umount /mnt
	blksnoop report --all --input ext4.blk >out 2>err
	big=/mnt/big db=/mnt/db
	! older_than 5 2 || big="($big|inode [0-9]+)" db="($db|inode [0-9]+)"
	same "a report has the files" "$(grep -cE "$big +240 KiB +1 MiB|$db +0 B +24 KiB" out)" 2
	has "by name, if they stay open" "$(tr -s ' ' <out)" "/mnt/log 0 B 64 KiB"
	has "totals that agree" "$(tr -s ' \n' ' ' <out)" "0 unmatched, 0 in flight"
	blksnoop report --json --input ext4.blk >out 2>err
	same "the three calls of fsync" "$(grep -o '"comm":"dd","pid":[0-9]*,"count":1,"p50_us"' out | wc -l)" 3
	completes_flushes || has "but no time for flushes that end unseen" "$(cat out)" '"flush_s":null'
	! older_than 4 12 || has "errors are not vouched for" "$(cat out)" '"most errors"'
	has "top" "$(blksnoop top -b --input ext4.blk 2>err)" reader
	has "compare" "$(blksnoop compare ext4.blk ext4.blk 2>err)" vda
}

limited_cgroup() {
	mount -t cgroup -o blkio none /mnt || { echo "# this kernel has no blkio controller" && return; }
	mkdir /mnt/slow && echo "$(cat /sys/block/vdc/dev) 40" >/mnt/slow/blkio.throttle.read_iops_device
	# shellcheck disable=SC2016 # for the inner shell
	blksnoop report -d vdc -- sh -c 'echo $$ >/mnt/slow/tasks; ioload -n 240 -q 4 read /dev/vdc' >out 2>err
	# On a busy host the rate stays too far below the limit to be sure.
	tr -s ' \n' ' ' <out | grep -qE 'blkio.throttle of cgroup /slow allows 40 read IOPS|cgroup /slow used up to [0-9]+% of its limit'
	same "a cgroup's limit is found, or suspected" $? 0
	rmdir /mnt/slow && umount /mnt
}

incident() {
	mkdir incidents
	start watch -d vdb --slow 200ms --dir incidents
	ioload -N flood -n 300 -q 96 read /dev/vdb >load
	stop INT
	has "watch saves an incident" "$(find incidents -name '*.blk' -exec "$BLKSNOOP" report --input {} \; 2>err)" flood
}

# Its pages are still being dirtied after the disk has gone.
unplugged() {
	for host in /sys/class/scsi_host/*; do echo '- - -' >"$host/scan"; done
	await test -b /dev/sda
	start record -o unplugged.blk
	exec 3>/dev/sda
	echo 1 >/sys/block/sda/device/delete
	dd if=/dev/zero bs=4k count=8 >&3 2>load
	exec 3>&-
	stop INT
	same "a disk that goes away does not crash the kernel" "$status $(dmesg | grep -c Oops)" "0 0"
}
