#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# fsync in captures of programs that timed themselves.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

need jq
three=$TESTS_DIR/data/syncs/three-file-systems.blk

# Each appended and synced ten times. These are its own longest waits, in microseconds.
for each in kv-a:77482 kv-b:73929 kv-c:71319; do
	name=${each%:*} longest=${each#*:}
	row=$(blksnoop report --json --input "$three" | jq ".syncs[] | select(.comm == \"$name\")")
	same "$name: every call is counted" "$(echo "$row" | jq .count)" 10
	between "$name: the longest is the program's own" "$(echo "$row" | jq .max_us)" \
		$((longest - 500)) "$longest"
	same "$name: each part has some of the time" \
		"$(echo "$row" | jq '[.data_s, .journal_s, .flush_s, .other_s] | min > 0')" true
done
same "-d leaves out the calls on other disks" \
	"$(blksnoop report --json -d vdb --input "$three" | jq -c '[.syncs[].comm]')" '["kv-b"]'
blksnoop record -d vdb --input "$three" -o one.blk
same "so does a capture of one disk" "$(blksnoop report --json --input one.blk | jq -c '[.syncs[].comm]')" '["kv-b"]'
has "the text has the parts" "$(blksnoop report --all --input "$three")" "own data  journal"
blksnoop report --html page.html --input "$three" >/dev/null 2>&1
has "so has the page" "$(cat page.html)" "own data"

text=$TESTS_DIR/data/bios/admission.txt
blksnoop record --input "$text" -o converted.blk 2>err
for input in "$text" converted.blk; do
	same "${input##*/}: what it shows counts as measured, and no more" \
		"$(blksnoop report --json --input "$input" | jq -c '.not_measured | [any(. == "admission"), any(. == "fsync")]')" \
		'[false,true]'
done
