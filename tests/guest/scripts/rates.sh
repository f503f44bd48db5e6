#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Checks that rest on a load's rate or latency, which other work on a real machine would change.
# programs: jq
# clock: virtual
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

clean_up() { rmmod scsi_debug null_blk; }

# bursts IOPS: the standard and the burst requests of two seconds at that rate.
bursts() {
	start ioburst --json -d nullb0
	ioload -n $((2 * $1)) -r "$1" read /dev/nullb0 >load
	stop INT
	jq -r 'select(.type == "summary") | .devices[0] | "\(.normal.requests) \(.burst.requests)"' out
}

modprobe null_blk irqmode=0
same "2,000 IOPS give no bursts" "$(bursts 2000)" "4000 0"
bursts 6000 >counts
read -r normal burst <counts
between "6,000 IOPS give half" "$burst" 5900 6000
same "and the rest are standard" $((normal + burst)) 12000

# record NAME BYTES
record() { blksnoop record -o "$1.blk" -d sda -- ioload -n 250 -r 500 -s "$2" read /dev/sda >out 2>err; }
verdict() { blksnoop compare --json "$1.blk" "$2.blk" | jq -r '.devices[0] | "\(.change) \(.load_differs)"'; }

# This disk copies its data, so a larger read takes longer.
modprobe sd_mod && modprobe scsi_debug delay=0
await test -b /dev/sda
record before 4096
record after 262144
same "larger reads" "$(verdict before after)" "worse true"
same "and back" "$(verdict after before)" "better true"
