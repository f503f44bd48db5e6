# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The parts of the benchmark that trace this machine.
# shellcheck disable=SC2154 # tests/live/setup and run set these

# iosnoop-perf and libbpf look for the tracing files in their usual places.
mount -t debugfs nodev /sys/kernel/debug 2>/dev/null
mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null
mkdir ram/on

# make_ext4 [MKFS_OPTION...]: mounts a new one on ram/on.
make_ext4() {
	mkfs.ext4 -q -F -E lazy_itable_init=0,lazy_journal_init=0 "$@" "$node" >/dev/null || fault "mkfs.ext4 failed"
	mount "$node" ram/on || fault "ext4 cannot be mounted"
}

# launch NAME: starts that tracer in the background, and gives it time to begin.
launch() {
	case $1 in
	untraced) set -- sleep 1000 ;;
	biolatency) set -- biolatency ;;
	iosnoop) set -- "$BLKSNOOP" iosnoop -ts --stats ;;
	*) set -- "$BLKSNOOP" "$1" --stats ;;
	esac
	[ "$1" = sleep ] || set -- "$@" -d "$disk"
	"$@" >ram/output 2>err &
	tracer=$!
	sleep 0.7
}

make_file_to_read() {
	make_ext4
	dd if=/dev/zero of=ram/on/read bs=1M count=512 oflag=direct status=none
}

# The reads so far, and the CPU time in nanoseconds of the load, the tracer and the kernel's threads.
snapshot() {
	files=
	# shellcheck disable=SC2013 # one line of IDs
	for each in $(cat /proc/2/task/2/children); do files="$files /proc/$each/schedstat"; done
	# shellcheck disable=SC2086 # a list
	grep -sH . "/sys/block/$disk/stat" "/proc/$loader/task/"*/schedstat "/proc/$tracer/task/"*/schedstat $files | sed 's/:/ /'
}

# measure FILE: adds the microseconds of CPU for a read in the next half second.
measure() {
	snapshot >before
	sleep 0.5
	snapshot | awk 'NR == FNR { before[$1] = $2; next }
		FNR == 1 { reads = $2 - before[$1]; next }
		{ ns += $2 - before[$1] }
		END { print ns / 1000 / reads }' before - >>"$1"
}

# quartiles FILE
quartiles() {
	sort -g "$1" | awk '{ v[NR] = $1 } END { print v[int((NR + 3) / 4)], v[int((NR + 1) / 2)], v[int((3 * NR + 3) / 4)] }'
}

# compare RATE IOLOAD_OPTION...: each tracer against the untraced turn of its round, in shuffled order.
compare() {
	rate=$1 names="biolatency ioburst report watch"
	shift
	ioload -n 1000000000 "$@" read ram/on/read >load &
	loader=$!
	for _ in $(seq "${ROUNDS:-16}"); do
		# shellcheck disable=SC2086 # a list
		for name in $(shuf -e untraced $names); do
			launch "$name"
			measure "results/$rate.$name"
			case $name in
			untraced | biolatency) stop KILL 2>/dev/null ;;
			*) stop INT && audit lost_events >>results/lost ;;
			esac
		done
	done
	kill $loader && exits 143 wait $loader 2>/dev/null
	printf '%-8s %5.1f us untraced   us added   quartiles   per cent   of one CPU\n' "$rate" "$(median "$rate.untraced")"
	for name in $names; do
		paste "results/$rate.$name" "results/$rate.untraced" | awk '{ print $1 - $2 }' >added
		quartiles added | awk -v name="$name" -v untraced="$(median "$rate.untraced")" -v rate="$rate" '{
			printf "  %-27s %8.1f %6.1f %5.1f %+10.0f", name, $2, $1, $3, 100 * $2 / untraced
			print rate + 0 ? sprintf("%12.1f%%", $2 * rate / 1e4) : "" }'
	done
}

cpu() {
	make_file_to_read
	compare 5000 -r 5000
	compare 50000 -r 50000 -q 32
	compare flat_out -q 32
	umount ram/on
	figure "lost events, at most" "$(sort -n results/lost | tail -n 1)" "== 0"
}

# added NAME LOAD: the instructions that the tracer adds to one operation.
added() {
	awk -v name="$1" -v load="$2" '$1 == "instructions:" && $3 == load { n += $4 * (($2 == name) - ($2 == "untraced")) } END { print n }' console
}

instructions() {
	CLOCK=virtual MEMORY=1024 TIMEOUT=1200 BUILD=$(dirname "$BLKSNOOP") "$TESTS_DIR/guest/shell" 6.1 \
		"$TESTS_DIR/bench/instructions.sh" fio biolatency mkfs.ext4 perf >console || fault "the guest failed: $(tail console)"
	sed -n 's/^instructions: untraced \(.*\) \(.*\)/a \1 takes \2 instructions untraced/p' console
	while read -r name load limit; do
		figure "thousands of instructions that $name adds to a $load" "$(added "$name" "$load") / 1000" "${limit:+<= $limit}"
	done <<-END
		biolatency read
		biolatency fsync
		ioburst read 2.4
		ioburst-floor read
		ioburst fsync
		ioburst-floor fsync
		report read 6
		report-floor read
		report fsync 65
		report-floor fsync
		report switch 0.7
		watch read 3.5
		watch fsync 35
		watch switch 0.2
	END
}

# under NAME COMMAND...: its CPU time and rows, for half a million reads of the bare device.
under() {
	name=$1
	shift
	stopwatch "results/$name" "$@" >ram/output 2>err &
	timer=$!
	sleep 1.5
	run_fio --name=t --rw=randread --iodepth=32 --io_size=$((requests * 4096)) >load
	sleep 0.3
	kill "$timer" && wait "$timer"
	rows ram/output >>"results/$name.rows"
}

# cpu_share SECONDS: of one CPU, in percent, that the running tracer takes in the time to come.
cpu_share() {
	before=$(cut -d' ' -f1 "/proc/$tracer/schedstat")
	sleep "$1"
	echo "($(cut -d' ' -f1 "/proc/$tracer/schedstat") - $before) / $1 / 1e7"
}

snoop() {
	need iosnoop-perf
	requests=500000
	for _ in $(seq "$rounds"); do
		under iosnoop blksnoop iosnoop -ts -d "$disk"
		under perf-tools iosnoop-perf -ts -d "$number"
		stopwatch -1 results/start blksnoop iosnoop -d "$disk"
	done
	figure "requests kept by iosnoop-perf, %" "100 * $(median perf-tools.rows) / $requests"
	figure "requests kept by blksnoop iosnoop in its worst run, %" "100 * $(sort -n results/iosnoop.rows | head -n 1) / $requests" ">= 100"
	ours="$(median iosnoop 2) / $(median iosnoop.rows)" theirs="$(median perf-tools 2) / $(median perf-tools.rows)"
	figure "CPU for each row of iosnoop-perf, us" "1e6 * $theirs"
	figure "CPU for each row of blksnoop iosnoop, us" "1e6 * $ours"
	figure "  times less than iosnoop-perf" "$theirs / ($ours)" ">= 80"
	figure "resident memory of blksnoop iosnoop, MiB" "$(median iosnoop 3) / 1024" "< 12"
	figure "from launch until tracing is on, ms" "1000 * $(median start)" "< 50"
	launch iosnoop
	figure "an idle iosnoop's share of a CPU, %" "$(cpu_share 5)" "< 0.1"
	stop INT
}

peak_mib() {
	awk '/VmHWM/ { print $2 / 1024 }' "/proc/$tracer/status"
}

# read_for SECONDS [FIO_OPTION...]
read_for() {
	seconds=$1
	shift
	fio --name=t --bs=4k --minimal --time_based --runtime="$seconds" --filename=ram/on/read --direct=1 --ioengine=libaio \
		--iodepth=32 --rw=randread --norandommap "$@" >load || fault "fio failed"
}

watching() {
	make_file_to_read
	launch watch
	figure "an idle watch's share of a CPU, %" "$(cpu_share 30)" "< 0.1"
	read_for 7 --rate_iops=5000 &
	loader=$!
	sleep 1
	figure "watch's share of a CPU at 5,000 requests a second, %" "$(cpu_share 5)" "< 1"
	wait $loader
	read_for 15
	figure "watch's resident memory at full rate, MiB" "$(peak_mib)" "< 64"
	stop INT
	figure "  lost events" "$(audit lost_events)" "== 0"
	umount ram/on
}

crowded() {
	usual_node=$node usual_disk=$disk usual_number=$number
	make_loop ram/large 2G
	make_ext4 -b 1024 -N 1100000
	"$BLKSNOOP" watch -d "$disk" >/dev/null 2>&1 &
	watcher=$!
	start report --json -d "$disk"
	crowd ram/on 100000 10 || fault "the files could not be made"
	sync -f ram/on
	figure "a million files of 100,000 processes: report's memory, MiB" "$(peak_mib)" "< 64"
	stop INT
	figure "  its requests, millions" "$(jq .audit.requests out) / 1e6"
	figure "  its lost events" "$(jq .audit.lost_events out)"
	tracer=$watcher
	figure "  watch's memory, MiB" "$(peak_mib)" "< 64"
	stop INT
	umount ram/on
	truncate -s 0 ram/large
	node=$usual_node disk=$usual_disk number=$usual_number
}
