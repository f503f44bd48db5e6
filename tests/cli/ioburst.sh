#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Burst totals against counts that are worked out by hand, and ioburst's tables.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# steady DEV COUNT GAP_S SECTORS [TYPE]: each request takes 600 us.
steady() {
	awk -v dev="$1" -v n="$2" -v gap="$3" -v sectors="$4" -v type="${5:-R}" 'BEGIN {
		for (i = 0; i < n; i++) printf "%.6f %.6f db 7 %s %s %d %d\n", 100 + i * gap, 100.0006 + i * gap, type, dev, 4096 * i, sectors }'
}

# Normal and burst requests for each device.
split() {
	blksnoop ioburst --json --input "$@" | jq -r 'select(.type == "summary") | .devices[] | .normal.requests, .burst.requests' | xargs
}

# A window takes issues up to one second after its first: 501 of them here, and then 499.
steady 8,0 1000 0.002 8 | trace_of >iops.txt
same "an IOPS limit" "$(split iops.txt --iops 300)" "600 400"
same "a limit that is met is not exceeded" "$(split iops.txt --iops 501)" "1000 0"
same "the edge of a window" "$(split iops.txt --iops 500)" "999 1"
for interval in 0.01 0.3 7; do
	same "-i $interval changes no verdict" "$(split iops.txt --iops 300 -i "$interval")" "600 400"
done
blksnoop iosnoop -ts --input iops.txt >iops.log
same "the same from a log" "$(split iops.log --iops 300)" "600 400"

cat iops.txt iops.txt >joined.txt
same "runs that were joined follow one another" "$(split joined.txt --iops 502 2>err) $(grep -c backwards err)" "2000 0 1"

steady 8,0 50 0.01 2048 | trace_of >bytes.txt
same "a bandwidth limit" "$(split bytes.txt --bandwidth 20)" "20 30"
steady 8,0 50 0.01 2048 DS | trace_of >discards.txt
same "discards carry no bytes" "$(split discards.txt --bandwidth 1)" "50 0"
same "but count as requests" "$(split discards.txt --iops 45)" "45 5"

{ steady 8,0 100 0.001 8 && steady 8,16 40 0.001 8; } | trace_of >two.txt
same "two devices" "$(split two.txt --iops 50)" "50 50 40 0"
same "a second hides a micro-burst" "$(split two.txt --iops 300 -d 8,0)" "100 0"
same "that --window shows" "$(split two.txt --iops 300 -d 8,0 --window 0.1)" "30 70"

# All five are in the window by the time the first completes.
printf '1.%d 1.9 db 7 R 8,0 %d 8\n' 1 8 2 16 3 24 4 32 5 40 | trace_of >deep.txt
same "the verdict is made at completion" "$(split deep.txt --iops 4)" "0 5"

{ steady 259,1 3 0.1 2048 WS && echo "104.5 104.52 other 8 R 259,1 0 8"; } | trace_of >small.txt
prints "the tables" blksnoop ioburst -d 259,1 --iops 2 -i 2 -v --input small.txt <<'END'
Monitoring devices: 259,1
VERBOSE: Dev=259,1 Comm=db RWBS=WS Size=1048576B Latency=600us BURST

Trace time +2.000 s
Device            IOPS  MB/s  Burst IOPS  Burst MB/s  MaxConcur
-----------------------------------------------------------------
259,1               2    1.5           0         0.5         1

Trace time +4.000 s
Device            IOPS  MB/s  Burst IOPS  Burst MB/s  MaxConcur
-----------------------------------------------------------------
259,1               0    0.0           0         0.0         0

Trace time +6.000 s
Device            IOPS  MB/s  Burst IOPS  Burst MB/s  MaxConcur
-----------------------------------------------------------------
259,1               0    0.0           0         0.0         1

Standard Latency Histogram by Device:

Device: 259,1
                 Latency Range     Count         Avg     Total Time
--------------------------------------------------------------------
     512.00 µs -       1.02 ms         2    600.00 µs        1.20 ms
      16.38 ms -      32.77 ms         1     20.00 ms       20.00 ms

Burst Latency Histogram by Device:

Device: 259,1
                 Latency Range     Count         Avg     Total Time
--------------------------------------------------------------------
     512.00 µs -       1.02 ms         1    600.00 µs      600.00 µs

Max Concurrency Histogram:
          Range     Count
-------------------------
          0 - 0         1
          1 - 1         2

Cumulative Stats by Device:
Device              Normal IOs Normal MB Burst IOs  Burst MB Total IOs  Total MB
--------------------------------------------------------------------------------
259,1                        3       2.0         1       1.0         4       3.0
END
range() { blksnoop ioburst "$1" --input small.txt | grep -m 1 ' - ' | awk '{ print $1, $2, $4, $5 }'; }
same "units" "$(range -n), $(range -u), $(range -m), $(range -s)" \
	"512000.00 ns 1023000.00 ns, 512.00 µs 1023.00 µs, 0.51 ms 1.02 ms, 0.000512 s 0.001023 s"
same "-p and -vv" "$(blksnoop ioburst -p '8, 99' -p 5 -vv --input small.txt | grep VERBOSE)" \
	"VERBOSE: Dev=259,1 Comm=other RWBS=R Size=4096B Latency=20000us NORMAL"
same "-c" "$(blksnoop ioburst -c 2 --input small.txt | grep -c MaxConcur)" 2

steady 8,0 20 0.25 8 | trace_of >four.txt
same "half a request in a window is one in two" "$(split four.txt --iops 5 --window 0.1 2>err)" "20 0"
has "which is said" "$(cat err)" "lengthening it to 200 ms"
same "and still a limit" "$(split four.txt --iops 3 --window 0.1 2>err)" "10 10"
same "likewise for bytes" "$(split four.txt --bandwidth 1 --window 0.0001 2>err)" "20 0"
