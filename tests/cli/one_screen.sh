#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The report fits 80 by 40 and repeats nothing, and the page opens with the diagnosis.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# one_screen NAME ARGUMENT...: leaves the report in "out". The fortieth line is for the prompt.
one_screen() {
	name=$1
	shift
	blksnoop report "$@" >out 2>err
	fits "$name is no wider than 80" "$(cat out)" 80
	between "  and no longer than 39" "$(wc -l <out)" 3 39
}
words() { tr -s '\n ' ' ' <out; }

for capture in "$TESTS_DIR"/data/*/*.blk; do
	one_screen "${capture#"$TESTS_DIR"/data/}" --input "$capture"
done

# Forty disks. On each, a process with a long name is held up, and on every third a read fails.
awk 'BEGIN { for (disk = 0; disk < 40; disk++) {
	for (i = 0; i < 60; i++) print 1 + i / 100, 1.001 + i / 100, "long-name-" 10000 + disk, 100 + disk, "R", "259," 1000 + disk, i * 64, 8
	print 2, 2.5 + disk / 10, "long-name-" 10000 + disk, 100 + disk, "R", "259," 1000 + disk, disk % 3 ? 9000 : 9999, 8 } }' |
	trace_of | sed -e 's/\( 9999 + 8 \)\[0\]$/\1[-5]/' -e '900i CPU:0 [LOST 50 EVENTS]' -e '1000i rubbish' >many.txt
one_screen "a report of forty faults" --input many.txt
same "JSON has them all" "$(blksnoop report --json --input many.txt 2>err | jq -c '[.diagnosis, .devices | length]')" "[40,40]"
same "the screen counts the faults that it leaves out" \
	"$(($(grep -c '^$' out) + $(words | sed -n 's/.*The diagnosis has \([0-9]*\) more.*/\1/p')))" 40
same "and the disks" "$(($(grep -c '^  *259,.* ms ' out) + $(sed -n 's/^  *and \([0-9]*\) more$/\1/p' out)))" 40
has "and keeps its doubts" "$(words)" "Events were lost (50)"
one_screen "the same with sizing" --input many.txt --volume gp3 --target 10ms
same "--all has every disk" "$(blksnoop report --all --input many.txt 2>err | grep -c '^Device ')" 40

blksnoop report --input "$TESTS_DIR/data/wear/"*.blk >out
has "without a fault, the busiest files of each disk are shown" "$(words)" "Files on vdb read written mostly by /"

iocost=$TESTS_DIR/data/drills/iocost.blk
blksnoop report --input "$iocost" >out
same "the workers of one program share a paragraph" "$(grep -c waited out)" 1
has "which counts them" "$(words)" "31 more of that name lost 245 s."
same "in top too" "$(blksnoop top --input "$iocost" 600 2>err | grep -c '^\* ')" 1

# Four programs read, and the disk stops for 600 ms.
awk 'BEGIN { for (i = 0; i < 100; i++) print 1 + i / 100, 1.001 + i / 100, "app" i % 4, 100 + i % 4, "R", "8,0", i * 64, 8
	for (i = 0; i < 4; i++) print 2 + i / 100, 2.6 + i / 1e4, "app" i, 100 + i, "R", "8,0", 9000 + i * 64, 8 }' | trace_of >four.txt
blksnoop report --input four.txt >out 2>err
same "the victims of one cause share a paragraph" "$(grep -c waited out)" 1
has "which counts them" "$(words)" "The same held up app1 (pid 101) and 2 more, for up to 590 ms."
same "in top too" "$(blksnoop top --input four.txt 600 2>err | grep -c '^\* ')" 1
same "but not in JSON" "$(blksnoop report --json --input four.txt 2>err | jq -r '.diagnosis[].victim' | xargs)" "app0 app1 app2 app3"

# Two workers read. One's request takes 1.6 s, and the other's has not ended when the trace does.
awk 'BEGIN { for (i = 0; i < 100; i++) print 1 + i / 100, 1.001 + i / 100, "app", 100 + i % 2, "R", "8,0", i * 64, 8
	print 2, 3.6, "app", 100, "R", "8,0", 9000, 8
	print 2.1, 99, "app", 101, "R", "8,0", 9064, 8
	print 6, 6.001, "other", 102, "R", "8,16", 0, 8 }' | trace_of | sed '$d' >two.txt
one_screen "a report of two workers" --input two.txt
has "a worker that the entry does not count is named" "$(words)" "The same held up app (pid 100), for up to 1.6 s."

blksnoop report --all --input "$TESTS_DIR/data/faults/freeze.blk" >out
has "a verdict gives no advice beside the diagnosis's" "$(words)" "too little I/O to judge: 18 requests in 5.47 s. Device nullb0"
blksnoop report --all --input "$TESTS_DIR/data/pairing/stuck-in-scheduler.txt" >out
has "nor for a request that never reached the disk" "$(words)" ", from db. "

blksnoop report --html - --input "$TESTS_DIR/data/faults/same_name.blk" >page.html
same "the ticks of a rate are round" "$(grep -oE '>[0-9.]+ [KM]iB</text' page.html | head -n 4 | tr -dc '0-9.KM')" 1M2M3M4M

blksnoop report --html - --input "$TESTS_DIR/data/faults/fstrim.blk" >page.html
same "the page opens with the diagnosis, the victim's waits and the load" \
	"$(grep -oE 'class="verdict">web waited|The longest wait of web|each second, by cause|<h2>' page.html | head -n 4)" \
	'class="verdict">web waited
The longest wait of web
each second, by cause
<h2>'
