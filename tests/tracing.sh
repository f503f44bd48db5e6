# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What tests of live tracing share, on this machine and in guests. It needs lib.sh.

# await COMMAND...: retries for up to a minute.
await() {
	tries=0
	until "$@"; do
		tries=$((tries + 1))
		[ "$tries" -lt 1200 ] || { fault "waited in vain for: $*" && return 1; }
		sleep 0.05
	done
}

has_begun() {
	[ -s out ] || grep -qE 'tracing block|recording to' err || ! kill -0 "$tracer" 2>/dev/null
}

# start ARGUMENT...: runs blksnoop into "out" and "err", and returns once tracing is on.
start() {
	: >out
	: >err
	"$BLKSNOOP" "$@" >out 2>err &
	tracer=$!
	await has_begun
}

# stop SIGNAL [STATUS]: the run must end with that status, or else 0. It is left in $status.
stop() {
	kill -"$1" "$tracer"
	case $1 in
	KILL) exits 137 wait "$tracer" ;;
	*) exits "${2:-0}" wait "$tracer" ;;
	esac
	tracer=
}

is_stopped() { grep -q '^State:.T' "/proc/$tracer/status"; }

# suspend_run: returns once the run has stopped, which a signal does not do at once.
suspend_run() {
	kill -STOP "$tracer" && await is_stopped
}

# reports TEXT: asks a run of "report --json" for its report so far, and looks for the text in "out".
reports() {
	grep -qF -- "$1" out || { kill -USR1 "$tracer" && false; }
}

# Leaves only the last of those reports.
keep_last_report() {
	tail -n 1 out >out.last && mv out.last out
}

# stop_once_named PATH...: a run that ends waits only briefly for names, so this waits for them first.
stop_once_named() {
	for wanted_path; do await reports "$wanted_path"; done
	stop INT
	keep_last_report
}

# Linux counts flushes from 5.5 on. Before that, the totals below all give 0 for them.
counts_flushes() {
	awk '{ exit NF < 20 }' /proc/diskstats
}

# flushes FILE: how many of iosnoop's rows are flushes, which kernels spell FF, FFS or FWS.
flushes() {
	awk '$NF ~ /^[0-9]+\.[0-9][0-9]$/ && $(NF - 4) ~ /^F/ && $(NF - 1) == 0 { n++ } END { print n + 0 }' "$1"
}

# The kernel's totals for a disk or partition: reads, sectors read, sectors written, flushes.
counters() {
	awk '{ print $1, $3, $7, $16 + 0 }' "/sys/class/block/$1/stat"
}

# counted DEVICE EARLIER_COUNTERS
counted() {
	echo "$2 $(counters "$1")" | awk '{ print $5 - $1, $6 - $2, $7 - $3, $8 - $4 }'
}

is_idle() { awk '{ exit $9 != 0 }' "/sys/class/block/$1/stat"; }

# start_if_quiet DEVICE ARGUMENT...: as start, with the device's counters at that moment in $before.
# It fails if I/O leaves those in doubt, as when ext4 reads its bitmaps, up to 5 s after a mount.
start_if_quiet() {
	quiet_device=$1
	shift
	before=$(counters "$quiet_device")
	start "$@"
	if ! is_idle "$quiet_device" || [ "$(counters "$quiet_device")" != "$before" ]; then
		stop INT
		return 1
	fi
}

# The same totals from iosnoop's rows in a file, for one DEV if that is given.
traced() {
	awk -v dev="${2:-}" -v counted="$(counts_flushes && echo 1)" '$NF ~ /^[0-9]+\.[0-9][0-9]$/ && (dev == "" || $(NF - 3) == dev) {
		type = $(NF - 4)
		if (type ~ /^F/ && $(NF - 1) == 0) flushes += counted
		else if (type ~ /^R/) { reads++; read += $(NF - 1) / 512 }
		else if (type ~ /^F?W/) written += $(NF - 1) / 512
	} END { printf "%d %d %d %d\n", reads, read, written, flushes }' "$1"
}

rows() {
	grep -cE ' [0-9]+\.[0-9][0-9]$' "$1"
}

# overwritten TRACEFS: how many events the kernel says that the running tracer's buffers lost.
overwritten() {
	cat "$1"/instances/blksnoop-"$tracer"-*/per_cpu/cpu*/stats | awk '/^overrun:/ { n += $2 } END { print n }'
}

# The events that the rows in "out" and the audit line account for.
accounted() {
	echo $((2 * $(rows out) + $(audit lost_events) + $(audit unmatched) + $(audit in_flight)))
}

# true_rows PAUSE_MS: of requests that were made one at a time, a false pairing overlaps its
# neighbour or spans the pause. This counts the other rows of iosnoop -ts in "out".
true_rows() {
	awk -v pause="$1" '$NF ~ /^[0-9]+\.[0-9][0-9]$/ { n += $1 >= end && $NF < pause; end = $2 } END { print n + 0 }' out
}

# loses NAME EVENTS OVERWRITTEN PAUSE_MS: the run in "out" and "err" overran, and told the truth.
loses() {
	between "$1: the kernel lost some of the events" "$3" 1 $(($2 - 2))
	same "$1: the loss is the kernel's own count" "$(audit lost_events)" "$3"
	same "$1: every event is in a row or in the audit" "$(accounted)" "$2"
	same "$1: no latency is false" "$(true_rows "$4")" "$(rows out | grep -vx 0)"
}

# agrees NAME DEVICE COMMAND...: iosnoop's rows during the command equal the kernel's counters.
agrees() {
	title=$1 device=$2
	shift 2
	await start_if_quiet "$device" iosnoop -ts --stats -d "$device"
	"$@" >load 2>&1 || fault "the load failed: $(cat load)"
	stop INT
	[ "$(rows out)" -gt 0 ] || fault "there were no rows"
	same "$title" "$(traced out), lost $(audit lost_events), unmatched $(audit unmatched)" \
		"$(counted "$device" "$before"), lost 0, unmatched 0"
}
