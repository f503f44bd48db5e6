#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What the report says of disks whose throttles are known.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

mixed=$TESTS_DIR/data/ceilings/bandwidth-limit-mixed-sizes.blk
blksnoop report --json --input "$mixed" | jq '.devices[0].ceiling' >mixed.json
same "a limit on bytes, although the requests were as steady" \
	"$(jq -c '[.kind, .before_iops, .before_bytes_per_s]' mixed.json)" '["bandwidth",null,null]'
between "it is 20 MiB/s" "$(jq '.bytes_per_s / 1048576' mixed.json)" 19 21

credits=$TESTS_DIR/data/ceilings/burst-credits.blk
blksnoop report --json --input "$credits" | jq '.devices[0].ceiling' >credits.json
between "100 IOPS once the credits are spent" "$(jq .iops credits.json)" 99 101
between "and up to 600 before" "$(jq .before_iops credits.json)" 500 600
same "of 4 KiB each" "$(jq '.before_bytes_per_s / .before_iops' credits.json)" 4096
text=$(blksnoop report --all --input "$credits" | tr -s '\n ' ' ')
has "the verdict tells of the step" "$text" "a step down from 540 IOPS and 2.11 MiB/s"
has "and why the kind is open" "$text" "the device went faster at other times"
blksnoop report --html credits.html --input "$credits" >out
has "so does the page" "$(cat credits.html)" "a step down from 540 IOPS"
has "and its chart" "$(cat credits.html)" "against the ceiling of 99.8 IOPS, down from 540 IOPS"

# Sixteen at a time, of three sizes, through 300 IOPS. Only the first request ever runs alone.
awk 'BEGIN { split("8 128 1024", sizes); for (i = 1; i <= 3000; i++) { seed = (seed * 75 + 74) % 65537
	printf "%.6f %.6f app 7 R 8,0 %d %d\n", 1 + (i > 16 ? (i - 16) / 300 : 0) + 0.00001, 1 + i / 300, 2048 * i, sizes[i <= 8 ? 1 : 1 + seed % 3] } }' |
	trace_of >sizes.txt
blksnoop report --json --input sizes.txt | jq '.devices[0].ceiling' >sizes.json
same "large requests wait with the small" "$(jq -c '[.kind, (.iops | round)]' sizes.json)" '["iops",300]'
between "for all ten seconds" "$(jq .held_s sizes.json)" 9 10
