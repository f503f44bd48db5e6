#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# --since and --until: which requests a cut holds, and that a cut capture gives the same answers.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# From 100 s on. Sector 16 crosses +10 s, 32 crosses +20 s, 40 both, and 64 never ends.
{
	trace_of <<'END'
100 100.001 early 1 R 8,0 8 8
107 112 first 2 R 8,0 16 8
115 115.002 inside 3 W 8,0 24 8
119.5 126 last 4 R 8,0 32 8
105 128 both 5 W 8,0 40 8
121 121.001 late 6 R 8,0 48 8
130 130.001 late 6 R 8,0 56 8
116 999 hung 7 R 8,0 64 8
END
	echo "asker-9 [000] .... 106.000000: block_getrq: 8,0 R 16 + 8 [asker]"
} | grep -v ' 999\.' | sort -s -n -k4,4 >t.txt

rows() { blksnoop iosnoop --json "$@" | jq -r '"\(.sector):\(.latency_us / 1000)"' | paste -sd ' '; }
same "both ends" "$(rows --input t.txt --since 10 --until 20)" "16:5000 24:2 32:6500 40:23000"
same "only --since" "$(rows --input t.txt --since 27)" "40:23000 56:1"
same "only --until, with a unit" "$(rows --input t.txt --until 0.1m)" "8:1 40:23000"
same "a duration counts from the cut" "$(rows --input t.txt --since 10000ms 4s)" "16:5000"
blksnoop iosnoop -ts --input t.txt >t.log
same "a log" "$(rows --input t.log --since 10 --until 20)" "16:5000 24:2 32:6500 40:23000"
same "what ends late is in the last interval" \
	"$(blksnoop iolatency --input t.txt --since 10 --until 20 5 | awk '/Distr/ { n++ } /->/ { sum[n] += $5 } END { print n, sum[1], sum[2] }')" "2 1 3"

blksnoop record -o cut.blk --input t.txt --since 10 --until 20
same "a cut capture" "$(rows --input cut.blk)" "16:5000 24:2 32:6500 40:23000"
has "keeps owners and queue times" "$(blksnoop biosnoop -Q --input cut.blk | tr -s ' ')" "asker 9 8,0 R 16 4096 1000.00 5000.00"
same "can be cut again" "$(rows --input cut.blk --since 3 --until 4)" "40:23000"
facts='[.duration_s, .audit.requests, .audit.unmatched, .audit.lost_events, .joins, .devices[0].max_depth, .devices[0].finding]'
same "report" "$(blksnoop report --json --input t.txt --since 10 --until 20 | jq -c "$facts")" '[10,4,0,0,0,3,"stuck"]'
same "report of the capture" "$(blksnoop report --json --input cut.blk | jq -c "$facts")" '[10,4,0,0,0,3,"stuck"]'

sed '2a CPU:0 [LOST 7 EVENTS]' t.txt >lossy.txt
blksnoop iosnoop --stats --input lossy.txt --since 10 >out 2>err
same "an earlier loss is not the cut's" "$(audit lost_events) $(wc -l <err)" "0 1"
blksnoop iosnoop --input lossy.txt --since 2 >out 2>err
same "one that may reach into it is" "$(audit lost_events)" 7

# Real traces, with flushes, requeues and merges in flight at the cuts.
for input in "$TESTS_DIR"/data/recordings/*/trace.txt.gz "$TESTS_DIR"/data/captures/*.blk; do
	case $input in *.gz) built_with zlib || continue ;; esac
	name=${input#"$TESTS_DIR"/data/}
	blksnoop iosnoop --json --input "$input" >all 2>err
	length=$(blksnoop report --json --input "$input" 2>err | jq .duration_s)
	set -- --since "$(jq -n "$length * 0.3")" --until "$(jq -n "$length * 0.7")"
	blksnoop iosnoop --json --input "$input" "$@" >part 2>err
	blksnoop record --force -o part.blk --input "$input" "$@" 2>err
	same "$name: each row of a cut is a true one" "$(grep -cFxf all part)" "$(wc -l <part)"
	same "$name: so says its capture" "$(blksnoop biosnoop --input part.blk 2>err)" "$(blksnoop biosnoop --input "$input" "$@" 2>err)"
done

live=$TESTS_DIR/data/stacks/mirror-slow-leg.blk
whole=$(blksnoop report --json --input "$live")
counters='[.devices[].kernel_counters] | unique | join(" ")'
blksnoop record -o live.blk --input "$live" --since 0.5
same "only a whole run claims the kernel's counters" \
	"$(echo "$whole" | jq -r "$counters") $(blksnoop report --json --input "$live" --since 0.5 | jq -r "$counters") $(blksnoop report --json --input live.blk | jq -r "$counters")" \
	"agree unknown unknown"
same "a cut keeps the names" "$(blksnoop report --json --input live.blk | jq -c '[.devices[].name] | sort')" "$(echo "$whole" | jq -c '[.devices[].name] | sort')"
at=$(date -d "$(echo "$whole" | jq -r .start_time) + 1 second" +%s)
start_at() { blksnoop report --json --input "$live" --since "$1" | jq -r .start_time; }
for format in %T %FT%T '%F %T.000' %FT%TZ; do
	same "--since $format" "$(start_at "$(date -d "@$at" "+$format")")" "$(date -d "@$at" +%FT%T.000+00:00)"
done
same "with a zone" "$(start_at "$(TZ=XXX-11:30 date -d "@$at" +%T%:z)")" "$(date -d "@$at" +%FT%T.000+00:00)"
same "in local time" "$(TZ=XXX+7 && start_at "$(date -d "@$at" +%T)")" "$(TZ=XXX+7 date -d "@$at" +%FT%T.000-07:00)"
same "a time just before the start" "$(start_at "$(date -d "@$((at - 600))" +%R)")" "$(echo "$whole" | jq -r .start_time)"

refuses "after the end" 1 "--since is 31.000 s into the trace, which is only 30.001 s long" blksnoop record -o none.blk --input t.txt --since 31
same "leaves no file" "$(echo none.*)" "none.*"
refuses "before the start" 1 "is before $live starts, at" blksnoop report --input "$live" --until 1999-01-01
refuses "no wall clock" 1 "without wall-clock time" blksnoop report --input t.txt --since 03:15
refuses "backwards" 2 "later than --since" blksnoop report --input t.txt --since 5 --until 5
refuses "live" 2 "need --input" blksnoop report --since 5
for time in -1 25:00 10:00:61 2024-06-31 2024-01-31T 10:00+ 1d '' 9999999h; do
	refuses "--since '$time'" 2 "--since must be" blksnoop report --input t.txt --since "$time"
done
has "two inputs" "$(blksnoop iosnoop --input t.log --input t.txt 2>&1)" "use 'blksnoop compare'"
same "a unit in place of milliseconds" "$(rows --input t.txt --min-latency 6s)" "32:6500 40:23000"
same "iosnoop-cli's units" "$(blksnoop iosnoop-cli --data t.log --columns BLOCK --since 0.35m csv --output - | tr -d '\r' | cut -d, -f2 | paste -sd ' ')" "BLOCK 48 56"
