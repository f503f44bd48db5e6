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

fio_options() {
	case $1 in
	direct) echo --filename=ram/on/read --direct=1 --ioengine=libaio --iodepth=32 --rw=randread --norandommap ;;
	fsync) echo --filename=ram/on/written --size=256m --fallocate=none --rw=write --fsync=1 ;;
	buffered) echo --filename=ram/on/written --size=64m --fallocate=none --rw=write --end_fsync=1 ;;
	esac
}

# launch NAME: starts that tracer in the background, and gives it time to begin.
launch() {
	case $1 in
	untraced) set -- sleep 1000 ;;
	biolatency) set -- biolatency ;;
	iosnoop) set -- "$BLKSNOOP" iosnoop -ts --stats ;;
	record) set -- "$BLKSNOOP" record -o ram/capture --stats ;;
	light) set -- "$BLKSNOOP" report --light --stats ;;
	top) set -- "$BLKSNOOP" top -b --stats ;;
	*) set -- "$BLKSNOOP" "$1" --stats ;;
	esac
	[ "$1" = sleep ] || set -- "$@" -d "$disk"
	rm -f ram/capture
	"$@" >ram/output 2>err &
	tracer=$!
	sleep 0.7
}

# profile LOAD NAME: adds a line to results/LOAD.NAME, with tracing's share of the busy CPU, the part
# of that which the kernel spends in the load's own path, microseconds for each of fio's requests,
# fio's rate, and lost events.
profile() {
	rm -f ram/on/written
	sync -f ram/on
	launch "$2"
	# shellcheck disable=SC2046 # a list of options
	perf record -q -a -g -N -B -e cpu-clock -c 500000 -o ram/perf.data -- \
		fio --name=t --bs=4k --minimal --time_based --runtime=2 $(fio_options "$1") >load || fault "fio failed"
	tracers="$tracer $(cat "/proc/$tracer/task/$tracer/children" 2>/dev/null)"
	case $2 in
	untraced | biolatency) stop KILL 2>/dev/null && lost=0 ;;
	*) stop INT && lost=$(audit lost_events) ;;
	esac
	perf script -i ram/perf.data -F comm,pid,ip,sym 2>/dev/null | mawk -v tracers="$tracers" -f "$TESTS_DIR/bench/shares.awk" >samples
	[ -n "$lost" ] || fault "$2 gave no audit: $(cat err)"
	echo "$(cat samples) $(cut -d';' -f6,47,8,49 load | tr ';' ' ') $lost" | awk '{
		print 100 * ($2 + $3) / $1, 100 * $2 / $1, 500 * ($2 + $3) / (($4 + $6) / 4), $5 + $7, $8 }' >>"results/$1.$2"
}

# The worst is told, not the median.
lost_events() {
	awk '$5 > most { most = $5 } END { print most + 0 }' "results/$1"
}

# compare LOAD NAME...: profiles the load untraced and under each, and prints a table.
compare() {
	load=$1
	shift
	for _ in $(seq "$rounds"); do
		for name in untraced "$@"; do profile "$load" "$name"; done
	done
	printf '%-16s %9s %12s %14s %12s %12s\n' "$load" "share, %" "kernel, %" "us a request" "fio's rate" "lost events"
	for name in untraced "$@"; do
		echo "$name $(for field in 1 2 3 4; do median "$load.$name" $field; done | xargs) $(lost_events "$load.$name")" |
			awk -v untraced="$(median "$load.untraced" 4)" '{
				printf "  %-14s %9.1f %12.1f %14.2f %12.2f %12d\n", $1, $2, $3, $4, $5 / untraced, $6 }'
	done
	figure "fio's rate untraced, thousands a second" "$(median "$load.untraced" 4) / 1000"
}

make_file_to_read() {
	make_ext4
	dd if=/dev/zero of=ram/on/read bs=1M count=512 oflag=direct status=none
}

direct() {
	make_file_to_read
	compare direct biolatency ioburst iolatency iosnoop biosnoop light record report top watch
	umount ram/on
	for name in ioburst iolatency; do
		figure "$name's share, against biolatency's" "$(median direct.$name) / $(median direct.biolatency)" "<= 1"
	done
	figure "the share of report --light, %" "$(median direct.light)" "<= 8"
	for name in report top watch; do
		figure "$name's share, %" "$(median direct.$name)" "<= 16"
		figure "  lost events" "$(lost_events direct.$name)" "== 0"
	done
}

writers() {
	make_ext4
	for kind in fsync buffered; do
		compare $kind report
		figure "report's share, less what counts untraced too, %" "$(median $kind.report) - $(median $kind.untraced)" "< 3"
	done
	umount ram/on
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
	# shellcheck disable=SC2046 # a list of options
	fio --name=t --bs=4k --minimal --time_based --runtime="$seconds" $(fio_options direct) "$@" >load || fault "fio failed"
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
