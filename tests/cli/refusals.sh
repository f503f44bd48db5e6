#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What a sound device refuses is no failure: not in report, in watch, or in its metrics.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# trace DEV TYPE BYTES SECTOR SECTORS END_SECTOR ERROR: a good read, and then that request.
trace() {
	echo "1.0 1.0004 gallery 3120 R 8,16 4096 8" | trace_of
	echo "tool-901 [000] .... 2.000000: block_rq_issue: $1 $2 $3 () $4 + $5 [tool]"
	echo "<idle>-0 [000] .... 2.000800: block_rq_complete: $1 $2 () $6 + $(($3 / 512)) [$7]"
}

unset_sector=18446744073709551615
while read -r failures type bytes sector sectors end error name; do
	trace 8,16 "$type" "$bytes" "$sector" "$sectors" "$end" "$error" >input.txt
	same "$name: report" "$(blksnoop report --json --input input.txt |
		jq -r '.devices[0] | .error_count - .refused_commands')" "$failures"
	blksnoop watch --prometheus m.prom --input input.txt >incidents 2>err
	same "$name: errors and incidents" \
		"$(awk '/^blksnoop_(errors|incidents)_total/ { printf "%s ", $2 }' m.prom)" "$failures $failures "
done <<EOF
0 N 512 0 0 $unset_sector -5 a refused SMART command
0 N 4096 0 0 $unset_sector -95 a refused Identify command
0 D 4096 2048 8 2048 -95 an unsupported discard
0 D 4096 2048 8 2048 -121 a discard that SCSI calls illegal
0 N 4096 2048 8 2048 -95 unsupported write-zeroes
0 R 4096 2048 8 2048 -11 a read that would have had to wait
1 D 4096 2048 8 2048 -5 a failed discard
1 N 4096 2048 8 2048 -5 failed write-zeroes
1 W 4096 2048 8 2048 -95 an unsupported write
1 RA 4096 2048 8 2048 -5 failed read-ahead
1 FF 0 0 0 $unset_sector -121 a failed flush
EOF

trace 0,0 N 4096 0 0 $unset_sector -5 >input.txt
blksnoop watch --prometheus m.prom --input input.txt >incidents 2>err
lacks "a queue without a disk has no metrics" "$(cat m.prom)" '"0,0"'
{
	sed '$d' input.txt
	echo "9.0 9.0004 gallery 3120 R 8,16 4096 8" | trace_of
} >hung
blksnoop watch --prometheus m.prom --input hung >incidents 2>err
has "unless a command hangs there" "$(cat m.prom)" 'blksnoop_stuck_requests{device="0,0"} 1'
