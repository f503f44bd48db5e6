#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs in the guest that "hour" makes. The time is divided among some drills, each on devices that
# come and go with it. Another disk has a light load throughout. Between the drills, processes, cgroups,
# mounts and devices come and go, and now and then a disk is read at full rate. Halfway, the package is upgraded.
# shellcheck source=tests/guest/service.sh
. /tests/guest/service.sh

# Their waits are far beyond --slow, and setting them up makes none.
before_upgrade="timeout frozen cgroup_trickle suspended bad_sectors refault inversion"
after_upgrade="host_busy pool_full f2fs_neighbour stopped_journal cpu_limit suspended frozen"
turn_s=$((MINUTES * 60 / $(echo "$before_upgrade $after_upgrade" | wc -w)))
folder=/var/log/blksnoop

now() { cut -d. -f1 /proc/uptime; }
faults() { sh /tests/guest/faults.sh "$@" >log 2>&1 || fault "faults.sh $*: $(cat log)"; }
must() { "$@" >must.log 2>&1 || fault "$*: $(cat must.log)"; }
journal() { journalctl -q -o cat -u blksnoop-watch; }
incidents() { journal | grep '^{'; }
metric() { awk -v name="blksnoop_$1" '$1 == name { print $2 }' $metrics; }

clean_up() {
	journal >/out/journal
	cp -R $folder $metrics /out/
	tar -cf /dev/vda -C /out .
}

# memory_disk NAME SETTING...
memory_disk() {
	config=/sys/kernel/config/nullb/$1
	shift
	mkdir "$config"
	for setting in size=64 "$@" power=1; do echo "${setting#*=}" >"$config/${setting%=*}"; done
}

make_ext4() { must mkfs.ext4 -qF -b 4096 -E lazy_itable_init=0,nodiscard -J size=4 -N 256 "$1"; }

# Like a container's job: a cgroup, a device and a mount of its own, and processes that end at once.
visit() {
	visits=$((visits + 1))
	mkdir "/sys/fs/cgroup/visit$visits" "/mnt/$visits"
	must losetup /dev/loop7 /srv/image
	must mount -t ext4 /dev/loop7 "/mnt/$visits"
	(
		echo 0 >"/sys/fs/cgroup/visit$visits/cgroup.procs"
		for file in 1 2 3 4; do must ioload -N "job$visits" -b -f -n 1 -e 4096 write "/mnt/$visits/$visits-$file"; done
		must ioload -N threads -t -n 40 read /srv/image
		rm "/mnt/$visits/$visits"-*
	)
	must umount "/mnt/$visits"
	must losetup -d /dev/loop7
	must rmdir "/sys/fs/cgroup/visit$visits" "/mnt/$visits"
}

# Fills the tables of recent threads and processes, which the visits would take most of the time to do.
crowd() {
	must ioload -N crowd -t -n 2000 read /srv/image
	for member in $(seq 600); do must ioload -N "crowd$member" -n 1 read /srv/image; done
}

burst() {
	memory_disk fast irqmode=0
	must ioload -N burst -n 40000 -q 32 read /dev/fast
	must rmdir /sys/kernel/config/nullb/fast
}

# The recent events are in mappings of their own, which come and go. They alone are marked against huge pages.
heap_kb() {
	awk '$1 == "Anonymous:" { kb = $2 } $1 == "VmFlags:" && !/ nh/ { sum += kb } END { print sum }' "/proc/$service/smaps"
}

# Keeps its mappings, and adds a line to /out/samples: PID, heap, all resident memory, descriptors, threads, processes.
sample() {
	cat "/proc/$service/smaps" >"/out/smaps.$service.$turn"
	echo "$service $(heap_kb) $(awk '$1 == "VmRSS:" { print $2 }' "/proc/$service/status")" \
		"$(find "/proc/$service/fd" -mindepth 1 | wc -l) $(find "/proc/$service/task" -mindepth 1 -maxdepth 1 | wc -l)" \
		"$(wc -l </sys/fs/cgroup/system.slice/blksnoop-watch.service/cgroup.procs)" >>/out/samples
}

# judge DRILL: the incidents since the last drill are one, and have the answer of drills.table.
judge() {
	incidents | tail -n +$((told + 1)) >new
	told=$((told + $(wc -l <new)))
	jq -r '"# " + .text' new
	same "$1: one incident" "$(wc -l <new)" 1
	got=$(jq -r '[.victim, .culprit, .device, .where, .why, .action] | map(. // "-") | join(" ")' new)
	pattern=$(awk -v drill="$1" '$1 == drill {
		sub(/disk/, "device|scheduler|admission", $8)
		printf "%s (%s) (%s) (%s) (%s) (%s)", $3, $6, $7, $8, $9, $10 }' /tests/guest/drills.table)
	if echo "$got" | grep -qxE "$pattern"; then pass "$1: $got"; else flunk "$1: the cause" "got $got" "expected $pattern"; fi
	capture=$(jq -r .capture new | tail -n 1)
	must ls "$capture" "${capture%.blk}.txt"
	between "$1: the metrics are fresh" $(($(date +%s) - $(metric last_update_timestamp_seconds | cut -d. -f1))) 0 20
}

# serve DRILL...: a turn for each, under one process of the service.
serve() {
	await test -s $metrics
	service=$(property MainPID) turn=0
	crowd
	for drill; do
		turn=$((turn + 1)) end=$(($(now) + turn_s))
		[ $((turn % 3)) -ne 1 ] || burst
		visit
		faults play "$drill"
		# An incident is told after 3 s of quiet, and reaches the metrics within 10 s.
		sleep 15
		while [ $(($(now) + 15)) -lt $end ]; do visit && sleep 10; done
		until [ "$(now)" -ge $end ]; do sleep 1; done
		judge "$drill"
		sample
	done
	same "one process served throughout, and lost no event" \
		"$(property MainPID) $(metric incidents_total) $(metric lost_events_total)" "$service $# 0"
	# Each disk that it has not met takes some memory. After four turns, it has met nearly all.
	grep "^$service " /out/samples | sed 1,3d >settled
	read -r _ heap _ descriptors threads processes <settled
	between "its heap is flat, at $heap KiB" "$(most 2)" 1 $((heap + 1024))
	between "all its memory is under 64 MiB" "$(awk '$1 == "VmHWM:" { print $2 }' "/proc/$service/status")" 1 65536
	between "its descriptors are flat, at $descriptors" "$(most 4)" 1 $((descriptors + 4))
	between "its threads are flat, at $threads" "$(most 5)" 1 $((threads + 1))
	between "its processes are flat, at $processes" "$(most 6)" 1 $((processes + 1))
}

most() { cut -d' ' -f"$1" settled | sort -n | tail -n 1; }

modprobe -a virtio_pci virtio_blk crc32c_generic ext4 loop
# IDs then come round every few minutes, so that the tables that are kept by ID fill early.
sysctl -qw kernel.pid_max=1000
faults prepare
memory_disk steady memory_backed=1 irqmode=2 completion_nsec=1000000
make_ext4 /dev/steady
mkdir /mnt /srv && must mount -t ext4 /dev/steady /srv
dd if=/dev/zero of=/srv/image bs=1M count=16 2>log && make_ext4 /srv/image && sync

# This changes only the form of the lines.
echo OPTIONS=--json >/etc/default/blksnoop
package -i /blksnoop.deb
systemctl -q enable --now blksnoop-watch
ioload -N steady -T -b -f -n $((MINUTES * 120)) -r 2 -e 1048576 write /srv/log >timings &
told=0 visits=0

# shellcheck disable=SC2086 # a list
serve $before_upgrade
package -i /blksnoop.deb
rm $metrics
same "an upgrade leaves a new process, and one instance" "$(($(property MainPID) != service)) $(await test -s $metrics && instances)" "1 1"
# shellcheck disable=SC2086 # a list
serve $after_upgrade

exits 0 wait $!
read -r failed _ _ _ longest_us _ <timings
between "the steady load met no fault" "$((failed ? -1 : longest_us))" 0 500000
must umount /srv
package -r blksnoop
same "no incident came after the last fault" "$(incidents | wc -l)" $told
same "it warned of nothing, and both processes ended well" \
	"$(journal | grep -v -e '^{' -e 'tracing block I/O' -e '^St[a-z]* blksnoop-watch' -e 'service: Consumed ' | xargs)" \
	"blksnoop-watch.service: Deactivated successfully. blksnoop-watch.service: Deactivated successfully."
same "removal leaves no instance and no process" "$(property ActiveState) $(instances) $(grep -l ^blksnoop /proc/[0-9]*/comm | wc -l)" "inactive 0 0"
same "and no file but the incidents, their ledger and the metrics" "$(find $folder "${metrics%/*}" -mindepth 1 | sort)" \
	"$({ incidents | jq -r '.capture | ., sub("blk$"; "txt")' && printf '%s\n' $folder/.blksnoop-ledger $metrics; } | sort)"
echo "# after $visits visits and $(awk '$1 == "processes" { print $2 }' /proc/stat) tasks; PID, heap and resident KiB, descriptors, threads, processes:"
sed 's/^/# /' /out/samples
