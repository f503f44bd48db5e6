#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Every dialect of trace text and of logs, what editors and terminals do to them, and bad input.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need iconv gzip
logs=$TESTS_DIR/data/logs

# reads NAME BEFORE_TIME [AFTER_TIME [AFTER_SECTORS]]
reads() {
	printf '%s\n' "cpus=2" \
		"${2}5.000100${3:-: }block_rq_issue: 8,0 WS 4096 () 96 + 8 ${4:-}[a-1 [0] b]" \
		"${2}5.000200${3:-: }sched_wakeup: comm=block_rq_issue pid=1 prio=120" \
		"${2}5.001600${3:-: }block_rq_complete: 8,0 WS () 96 + 8 ${4:-}[0]" >dialect.txt
	same "$1" "$(blksnoop iosnoop -s --input dialect.txt 2>&1 | sed 1d)" \
		"5.000100        a-1 [0] b    321    WS   8,0      96           4096       1.50"
}
reads "tracefs" "       a-1 [0] b-321     [001] d..1.     "
reads "no flags" "a-1 [0] b-321 [001] "
reads "TGID" "a-1 [0] b-321 (  300) [001] .... "
reads "unknown TGID" "<...>-321 (-----) [001] .... "
reads "nanoseconds" "a-321 [001] " "000: "
reads "an instance" "probe:        a-1 [0] b-321   [001]  " ":     "
reads "trace-cmd report -l" "a-321   1d..1.  "
reads "perf script" "  a-1 [0] b   321 [001]  " ":  block:"
reads "perf script with PID and period" " a 300/321 [001] " ":   1 block:"
reads "a name like an event" "1: block_getrq:-321 [001] .... "
reads "priority by name" "a-321 [001] " ": " "be,0,4 "
reads "priority in hex" "a-321 [001] " ": " "0x2,0,4 "

sed 's/^a/                     a/p; s/^   */  io:                a/; s/ aa*-/ a-/' dialect.txt >twice.txt
same "two instances with the same events" "$(blksnoop iosnoop --input twice.txt 2>err | wc -l)" 2

for mark in "CPU:1 [LOST 12 EVENTS]" "CPU:1 [12 EVENTS DROPPED]" "probe: CPU:1 [12 EVENTS DROPPED]" \
	"   a 321 [001] 5.000150: PERF_RECORD_LOST lost 12" "CPU:1 [LOST EVENTS]" "CPU:1 [EVENTS DROPPED]"; do
	awk -v mark="$mark" 'NR == 3 { print mark } 1' dialect.txt >lost.txt
	blksnoop iosnoop --input lost.txt >out 2>err
	case $mark in *12*) lost=12 ;; *) lost=0 ;; esac
	same "$mark" "$(wc -l <out) $(audit lost_events) $(audit in_flight) $(audit unmatched)" "1 $lost 1 1"
done

prints "an iosnoop log" blksnoop iosnoop -ts --input "$logs/iosnoop-ts.log" <<'END'
STARTs          ENDs            COMM         PID    TYPE DEV      BLOCK        BYTES     LATms
7001.500000     7001.508400     jbd2/sdb1-8  311    WS   8,16     1050624      16384      8.40
7001.499000     7001.511000     Web Worker 2 9021   R    8,16     88           4096      12.00
7002.750125     7002.750455     <idle>       0      RA   259,0    2048         131072     0.33
7004.000000     7004.003000     kworker/0:1H 77     FF   8,16     0            0          3.00
7004.500000     7004.620500     a,"b         1234567 WS   8,16     123456789012345 1048576   120.50
END
lacks "with no complaint" "$got$(cat err)" "blksnoop:"
for flag in -s -t; do
	blksnoop iosnoop "$flag" --input "$logs/iosnoop-ts.log" >one.log
	same "a log with only $flag" "$(blksnoop iosnoop -ts --input one.log)" "$(blksnoop iosnoop -ts --input "$logs/iosnoop-ts.log")"
done
prints "a wide COMM" blksnoop iosnoop --input "$logs/iosnoop-wide.log" <<'END'
COMM         PID    TYPE DEV      BLOCK        BYTES     LATms
sixteen-wide 640    W    202,1    4096         8192       1.25
tar          641    RM   202,16   16           4096      10.00
END
prints "a bcc log" blksnoop biosnoop -Q --input "$logs/biosnoop-bcc.log" <<'END'
TIME(s)     COMM           PID     DISK      T SECTOR     BYTES  QUE(ms) LAT(ms)
0.000000    postgres       812     nvme1n1   W 2048       8192      0.25    0.50
0.001500    worker 7       813     nvme1n1   R 4096       1048576   0.00    1.00
0.250000    ?              0       ?         W 64         512       0.01    2.00
END
prints "a libbpf log across midnight" blksnoop biosnoop -d mmcblk1 --input "$logs/biosnoop-libbpf.log" <<'END'
TIME(s)     COMM           PID     DISK      T SECTOR     BYTES  LAT(ms)
0.000000    f2fs_gc        301     mmcblk1   W 1024       4096      0.13
0.200000    logd           455     mmcblk1   R 2048       65536     1.51
END

for file in "$logs/iosnoop-ts.log" "$logs/biosnoop-bcc.log" "$TESTS_DIR/data/cases/ioprio-column.txt"; do
	blksnoop iosnoop -ts --input "$file" >plain
	while read -r filter; do
		case $filter in *gzip*) built_with zlib || continue ;; esac
		same "${file##*/} through $filter" "$(sh -c "$filter" <"$file" | blksnoop iosnoop -ts --input - 2>&1)" "$(cat plain)"
	done <<'END'
sed 's/$/\r/'
printf '\357\273\277'; cat
iconv -f UTF-8 -t UTF-16
printf '\376\377'; iconv -f UTF-8 -t UTF-16BE
sed 's/   */\t/g'
sed G
echo 'me@host:~$ sudo tool 10'; cat
head -c -1
gzip
gzip; head -c 200000 /dev/zero
iconv -f UTF-8 -t UTF-16 | gzip
END
done

{ sed -n '3,4p' "$logs/iosnoop-ts.log" && echo "7001.6 7001.7 dd 5 R 8,0 + 0 1.00" && printf '7002.0 7002.1 dd 5 R 8,0 8 512 100.0'; } >bad.log
same "bad lines, one of them cut, are skipped" "$(blksnoop iosnoop --input bad.log 2>err | wc -l)" 2
has "and counted" "$(cat err)" "bad.log:3: cannot read this line; skipped 2"
blksnoop iosnoop -t --input "$logs/iosnoop-ts.log" >one.log
{ tail -n 3 one.log && cat one.log; } >headless.log
has "rows before the first header" "$(blksnoop iosnoop --input headless.log 2>&1)" "headless.log:1: cannot read this line; skipped 3"
head -c -3 dialect.txt >cut.txt
has "a cut line of trace text" "$(blksnoop iosnoop --input cut.txt 2>&1)" "cut.txt:4: cannot read this line"

echo "dd-1 [000] .... 123456789: block_rq_issue: 8,0 R 512 () 1 + 1 [dd]" >ticks.txt
refuses "unknown units" 1 "ticks.txt:1: the timestamps are in unknown units" blksnoop iosnoop --input ticks.txt
refuses "an unknown kind" 1 "expected a blksnoop capture, a trace.dat, trace text" blksnoop iosnoop --input "$TESTS_DIR/lib.sh"
for order in LE BE; do
	iconv -f UTF-8 -t "UTF-16$order" dialect.txt >unmarked.txt
	refuses "UTF-16$order with no mark" 1 "without a byte-order mark; pipe it in through iconv -f UTF-16$order" \
		blksnoop iosnoop --input unmarked.txt
done
printf '\377\376a\0\0\334a\0' >broken.txt
refuses "half a surrogate pair" 1 "has a character that is not valid" blksnoop iosnoop --input broken.txt
refuses "an empty file" 1 "is empty" blksnoop iosnoop --input /dev/null
refuses "endless zeros" 1 "no known kind" blksnoop iosnoop --input /dev/zero
refuses "a missing file" 1 "cannot open nope: No such file" blksnoop iosnoop --input nope
refuses "a directory" 1 "Is a directory" blksnoop iosnoop --input .
{ echo "# tracer: nop" && head -c 2000000 /dev/zero | tr '\0' x; } >long.txt
refuses "a long line" 1 "long.txt:2: the line is over 1 MiB" blksnoop iosnoop --input long.txt
refuses "bursts from a log with no times" 1 "without start or end times" blksnoop ioburst --input "$logs/iosnoop-wide.log"
refuses "a name that the file lacks" 1 "give its number as MAJOR,MINOR" blksnoop iosnoop -d sda --input dialect.txt
awk 'BEGIN { for (i = 0; i < 5000; i++) print 1 + i / 1000, 9, "dd", 1, "R", "8," i, 0, 8 }' | trace_of >many.txt
refuses "too many devices" 1 "more than 4096 devices" blksnoop ioburst -i 100 --input many.txt
