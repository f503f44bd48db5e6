# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What the tests of watch's metrics share. The metrics are in the file "m.prom".

# metric SERIES: its value, or "absent". The name is given without "blksnoop_".
metric() {
	SERIES=blksnoop_$1 awk 'index($0, ENVIRON["SERIES"] " ") == 1 { print $NF; found = 1 }
		END { if (!found) print "absent" }' m.prom
}

# The totals of one disk, as "counters" in tracing.sh gives the kernel's.
metric_counters() {
	flush_count=$(metric "request_duration_seconds_count{device=\"$1\",op=\"flush\"}")
	counts_flushes && [ "$flush_count" != absent ] || flush_count=0
	echo "$(metric "request_duration_seconds_count{device=\"$1\",op=\"read\"}")" \
		$(($(metric "bytes_total{device=\"$1\",op=\"read\"}") / 512)) \
		$(($(metric "bytes_total{device=\"$1\",op=\"write\"}") / 512)) "$flush_count"
}

# two_speeds COUNT: trace text of ten reads a second. One in 50 takes 40 ms, and the rest 0.4 ms.
two_speeds() {
	seq "$1" | awk '{ printf "%.6f %.6f app 7 R 8,0 %d 8\n", $1 / 10, $1 / 10 + ($1 % 50 ? 0.0004 : 0.04), 16 * $1 }' | trace_of
}
