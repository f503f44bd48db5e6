#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# ftrace's blk tracer, and the rarer forms of other tools' text.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
data=$TESTS_DIR/data/more_forms

rows() { blksnoop iosnoop --stats --input - 2>err | awk 'NR > 1 { printf "%s %s %s %s, ", $1, $2, $5, $7 }'; }
expected="gallery 3120 700416 0.45, notes 3307 912384 2.10, gallery 3120 700424 6.30, "
same "the blk tracer" "$(rows <"$data/blk-tracer.txt")" "$expected"
same "from trace_pipe" "$(grep -v '^#' "$data/blk-tracer.txt" | rows)" "$expected"
same "under blk_classic" "$(awk '/^#/ { print; next } { sub(/.*-/, "", $1); sub(/:/, "000", $4)
	$1 = $5 " 1 " $4 " " $1; $2 = $3 = $4 = $5 = ""; print }' "$data/blk-tracer.txt" | rows)" "$expected"
same "beside the tracepoints" "$(awk '{ print } $6 == "D" {
	print $1, $2, $3, $4, "block_rq_issue: 8,0 R 4096 ()", $8, "+ 8 [x]" }' "$data/blk-tracer.txt" | rows)" "$expected"
sed '9a CPU:1 [LOST 7 EVENTS]' "$data/blk-tracer.txt" | rows >out
same "its losses" "$(audit lost_events)" 7

if built_with zlib; then
	same "atrace -z at another level" "$(rows <"$data/atrace-z-level.bin")" \
		"camera 4410 1318912 5.25, launcher 2207 655360 0.60, "
fi

sed '2a Lost 12 samples' "$TESTS_DIR/data/logs/biosnoop-bcc.log" | rows >out
same "the losses of an old bcc" "$(audit lost_events)" 12

sed '/ C /s/\[0\]/[swapper]/' "$TESTS_DIR/data/forms/blkparse.txt" >custom
refuses "a custom format of blkparse" 1 "run blkparse without -f" blksnoop iosnoop --input custom
