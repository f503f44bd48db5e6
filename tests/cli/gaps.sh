#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Nothing pairs across a gap, and every doubt about an input is told, after conversion too.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq gzip

issue() { echo "db-5 [000] ..... $1: block_rq_issue: 8,0 W 4096 () ${2:-64} + 8 [db]"; }
completion() { echo "<idle>-0 [000] ..s.. $1: block_rq_complete: 8,0 W () ${2:-64} + 8 [0]"; }
request() { issue "$1"000 && completion "$1"200; }

# tells NAME FILE LATENCIES DOUBTS SENTENCE: for the file, its capture, and a capture of that.
tells() {
	blksnoop record --force -o once.blk --input "$2" 2>err
	blksnoop record --force -o twice.blk --input once.blk 2>err
	for input in "$2" once.blk twice.blk; do
		same "$1, $input: latencies" "$(blksnoop iosnoop --input "$input" 2>err | awk 'NR > 1 { print $NF }' | xargs)" "$3"
		same "$1, $input: JSON" "$(blksnoop report --json --input "$input" 2>err |
			jq -c '[.joins, .unreadable_lines, .cut_short, .interrupted, .audit.loss_uncounted]')" "$4"
		has "$1, $input: screen" "$(blksnoop report --html page.html --input "$input" 2>err | tr -s ' \n' ' ')" "$5"
		has "$1, $input: page" "$(cat page.html)" "$5"
	done
}

{ echo "# tracer: nop" && issue 100.000000 && echo "# tracer: nop" && request 700.000 && request 710.000; } >later.txt
tells "a later trace" later.txt "0.20 0.20" "[1,0,false,false,false]" "2 traces joined"
{ echo "cpus=2" && issue 100.000000 && echo "cpus=2" && request 100.010; } >soon.txt
tells "one that follows at once" soon.txt "0.20" "[1,0,false,false,false]" "2 traces joined"
{ issue 100.000000 && echo "# tracer: nop" && request 50.000 && request 100.010; } >earlier.txt
tells "an earlier trace" earlier.txt "0.20 0.20" "[1,0,false,false,false]" "2 traces joined"
{ issue 100.000000 && issue 50.000000 8 && completion 100.050000 && request 100.060; } >restart.txt
tells "time that restarts" restart.txt "0.20" "[1,0,false,false,false]" "2 traces joined"
blksnoop iosnoop --input later.txt >out 2>err
has "other commands note a join" "$(cat err)" "the input is 2 traces joined"

for columns in 24 31 34 38 49 58 67; do
	{ issue 1.000000 && completion 1.000200 | cut -c"1-$((columns - 4))" && request 1.010 && request 1.020; } >line.txt
	tells "a line cut at column $columns" line.txt "0.20 0.20" "[0,1,false,false,false]" "1 line could not be read"
done
blksnoop iosnoop --input twice.blk >out 2>err
has "a capture names the line of its text" "$(cat err)" "from line 2 of its input"

{ issue 1.000000 8 && request 5.000 && completion 6.000000 | head -c 60; } >end.txt
tells "a cut last line" end.txt "0.20" "[0,1,true,true,false]" "The input is cut short"
{ issue 1.000000 8 && request 5.000 && echo "# tracer: nop"; } >section.txt
for input in end.txt once.blk section.txt; do
	same "$input: a gap that nothing follows hides no stuck request" \
		"$(blksnoop report --json --input "$input" 2>err | jq -c '[.joins, .devices[0].finding]')" '[0,"stuck"]'
done

if built_with zlib; then
	request 1.000 | gzip | head -c -4 >cut.gz
	tells "cut gzip data" cut.gz "0.20" "[0,0,true,true,false]" "The input is cut short"
fi

# Blocks of a capture end where they will, so gaps fall at every place in a batch and in a block.
awk 'BEGIN { for (i = 0; i < 9000; i++) print 1 + i / 100, 1.0002 + i / 100, "db", 5, "W", "8,0", 64, 8 }' | trace_of >long.txt
awk 'NR % 202 == 0 { $0 = substr($0, 1, 60) } 1' long.txt >holes.txt
blksnoop record -o holes.blk --input holes.txt 2>err
blksnoop record -o long.blk --input long.txt 2>err
head -c 30000 long.blk >cut.blk
{ head -c 20000 long.blk && tail -c +20010 long.blk; } >damaged.blk
facts() {
	blksnoop report --json --input "$1" 2>err |
		jq -c '[.devices[0].ops.write.max_us, .unreadable_lines, .interrupted, .audit.lost_events > 0]'
}
same "a whole capture" "$(facts long.blk)" "[200,0,false,false]"
same "many cut lines" "$(facts holes.txt) $(facts holes.blk)" "[200,89,false,false] [200,89,false,false]"
blksnoop record -o cut2.blk --input cut.blk 2>err
same "a cut capture" "$(facts cut.blk) $(facts cut2.blk)" "[200,0,true,false] [200,0,true,false]"
blksnoop record -o damaged2.blk --input damaged.blk 2>err
same "a damaged capture" "$(facts damaged.blk) $(facts damaged2.blk)" "[200,0,false,true] [200,0,false,true]"

# The conversion cannot finish before the signal, since its output is more than a pipe holds.
awk 'BEGIN { for (i = 0; i < 99999; i++) print 1 + i / 100, 1.0002 + i / 100, "db", 5, "W", "8,0", 64, 8 }' | trace_of >huge.txt
mkfifo pipe
"$BLKSNOOP" record -o - --input huge.txt >pipe 2>err &
{ dd bs=1 count=1 2>dd.err && kill -TERM $! && cat; } <pipe >stopped.blk
exits 0 wait $!
same "an interrupted conversion" "$(facts stopped.blk)" "[200,0,true,false]"

cat "$TESTS_DIR/data/logs/biosnoop-bcc.log" >joined.log
echo "9.000000    postgres       812     nvme1n1   W 2048       8192      0.25    0.50" >>joined.log
cat "$TESTS_DIR/data/logs/biosnoop-bcc.log" >>joined.log
same "joined logs" "$(blksnoop report --json --input joined.log 2>err | jq -c '[.joins, .audit.requests]')" "[1,7]"

# ticks MILLISECONDS: reads of 0.3 ms one after another, as a clock with such ticks times them.
ticks() {
	awk -v tick="$1" 'function seen(ms) { return 1 + int(ms / tick) * tick / 1000 }
		BEGIN { for (i = 0; i < 4000; i++) printf "%.6f %.6f db 5 R 8,0 %d 8\n", seen(i * 0.35), seen(i * 0.35 + 0.3), i * 8 }' | trace_of
}
ticks 4 >coarse.txt
blksnoop record -o coarse.blk --input coarse.txt 2>err
blksnoop iosnoop -ts --input coarse.txt >coarse.log 2>err
for input in coarse.txt coarse.blk coarse.log; do
	same "$input: the tick" "$(blksnoop report --json --input "$input" 2>err | jq -c '[.clock_tick_us, .devices[0].finding]')" '[4000,"healthy"]'
done
has "on the screen" "$(blksnoop report --html page.html --input coarse.txt 2>err | tr -s ' \n' ' ')" "The clock is too coarse"
has "on the page" "$(cat page.html)" "The clock moves in ticks of 4"
for command in iosnoop biosnoop iolatency ioburst; do
	blksnoop "$command" --input coarse.txt >out 2>err
	has "in a note of $command" "$(cat err)" "clock moves in ticks of 4"
done
ticks 0.001 >fine.txt
awk 'BEGIN { for (i = 0; i < 99; i++) printf "%.6f %.6f db 5 R 8,0 0 8\n", 1 + i / 100, 1 + i / 100 + i % 3 / 1e6 }' | trace_of >memory.txt
for input in fine.txt long.txt memory.txt; do
	same "$input has a fine clock" "$(blksnoop report --json --input "$input" 2>err | jq .clock_tick_us)" 0
done

# Reads of 3 ms, and later of 12 ms at depth 4, which ticks of 10 ms turn into 0, 10 and 20 ms.
awk 'function seen(ms) { return 1 + int(ms / 10) / 100 }
	function read(at, took) { printf "%.6f %.6f db 5 R 8,0 %d 8\n", seen(at), seen(at + took), 8 * n++ }
	BEGIN { for (t = 0; t < 2000; t += 7) read(t, 3); for (t = 2100; t < 12000; t += 3) read(t, 12) }' | trace_of >jiffies.txt
findings='[.clock_tick_us, (.devices[0] | .stall_count, .ceiling.kind)]'
same "no stall or ceiling rests on ticks" "$(blksnoop report --json --input jiffies.txt 2>err | jq -c "$findings")" '[10000,0,"none"]'
echo "14 14.5 db 5 R 8,0 0 8" | trace_of >>jiffies.txt
same "a stall of many ticks is found" "$(blksnoop report --json --input jiffies.txt 2>err | jq -c "$findings")" '[10000,1,"none"]'
gzip -dc "$TESTS_DIR/data/recordings/3.10.108-coarse-clock/trace.txt.gz" >real.txt
same "a real kernel at HZ=250" "$(blksnoop report --json --input real.txt 2>err | jq -c "$findings")" '[4000,0,"none"]'
