#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# watch --digest groups a folder's incidents by their diagnosis.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

groups() { blksnoop watch --json --digest "$1" | jq -c ".groups[] | [$2]" | tr -d '"' | xargs; }

# Three stalls of 8,0, and one of 8,16 whose capture also holds a worse one of 8,0.
{
	awk 'BEGIN { for (i = 0; i < 4000; i++) printf "%.6f %.6f db 7 R 8,%d %d 8\n", 1 + i / 10, 1.0002 + i / 10, i % 2 * 16, i * 7919 % 1000003 * 8 }'
	printf '%s WS %s 9000000 8\n' "51 52 a 101" 8,0 "151 154 b 102" 8,0 "171 171.7 c 103" 8,16 "301 303 d 104" 8,0
} | trace_of >trace
blksnoop watch --input trace --dir saved >out
expected="[device,8,0,3,b,3000000,saved/000150s-8_0.blk] [device,8,16,1,c,700000,saved/000170s-8_16.blk]"
fields='.where, .device, .count, .victim, .wait_us, .worst'
same "each incident counts once, and the most frequent comes first" "$(groups saved "$fields")" "$expected"
same "what is not known is null" "$(groups saved/ '.first, .last, has("why"), has("culprit")')" \
	"[null,null,true,true] [null,null,true,true]"
blksnoop watch --digest saved >out
same "a line for each group" "$(cut -d: -f1 out | xargs)" "3 times 1 time"
has "with its worst wait and capture" "$(head -n 1 out)" "; b waited up to 3 s; saved/000150s-8_0.blk"

head -c 3000 saved/000300s-8_0.blk >saved/000060s-cut.blk
echo rubbish >saved/000070s-rubbish.blk
: >saved/000080s-empty.blk
mkfifo saved/000090s-pipe.blk
same "damaged incidents do not stop the rest" "$(groups saved "$fields" 2>err)" "$expected"
same "and each is named" "$(sed -n 's/.*skipping saved.[0-9]*s-\([a-z]*\).blk: .*/\1/p' err | xargs)" "cut rubbish empty pipe"
same "and counted" "$(blksnoop watch --json --digest saved 2>err | jq -r '.incidents, .skipped' | xargs)" "4 4"

mkdir dated
cp "$TESTS_DIR/data/bios/6.1-delay.blk" dated/
day=$(blksnoop report --json --input dated/*.blk | jq -r '.start_time[:10]')
same "a capture's wall clock says when" "$(groups dated '.first[:10], .first == .last')" "[$day,true]"
has "in the line too" "$(blksnoop watch --digest dated)" "1 time, $day "

mkdir none
same "an empty folder has no groups" "$(blksnoop watch --json --digest none 2>err | jq -c .groups)" "[]"
has "and says so" "$(cat err)" "none holds no incidents"
echo rubbish >none/a.blk
exits 1 blksnoop watch --digest none 2>err
has "one with nothing readable is an error" "$(cat err)" "none of the incidents in none could be read"
refuses "so is a missing one" 1 "cannot read the folder missing" blksnoop watch --digest missing
refuses "options for tracing are refused" 2 "only with --json" blksnoop watch --digest saved -d 8,0
