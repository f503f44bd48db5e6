#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# compare on real runs: a load, and one that takes far longer. Other work on this machine really does
# change the latency, so equal runs are compared in the drills, on a clock of their own.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

# run NAME BYTES
run() {
	blksnoop record -o "ram/$1.blk" -d "$node" -- ioload -n 10000 -m 500 -s "$2" -e 4194304 read "$node" >out 2>err
}
verdict() {
	blksnoop compare --json "ram/$1.blk" "ram/$2.blk" | jq -r '.devices[0] | "\(.change) \(.load_differs)"'
}

dd if=/dev/zero of="$node" bs=1M count=4 oflag=direct status=none

run before 4096
run after 1048576
same "larger reads" "$(verdict before after)" "worse true"
same "and back" "$(verdict after before)" "better true"
