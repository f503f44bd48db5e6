#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Swap on zram has no block events on Linux 6.1, and must not pass for no I/O.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

exits 0 blksnoop report --json --input "$TESTS_DIR/data/bios/6.1-zram-swap.blk" >report.json
same "swap on zram is said to be not measured" "$(jq -c '.not_measured | map(select(test("zram")))' report.json)" \
	'["I/O on zram0"]'
exits 0 blksnoop report --json --input "$TESTS_DIR/data/bios/6.1-zram.blk" >report.json
same "its bios are measured" "$(jq '.not_measured | index("I/O on zram0")' report.json)" null
