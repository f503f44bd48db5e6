#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# One run of blktrace, in every form that it is passed on in.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need gzip jq perl
data=$TESTS_DIR/data/blktrace

prints "a set, against blkparse's D and C lines" blksnoop iosnoop --stats --input "$data/vdb.blktrace.1" <<'END'
COMM         PID    TYPE DEV      BLOCK        BYTES     LATms
kworker/0:1H 55     RS   254,16   0            4096       0.49
kworker/0:1H 55     RS   254,16   63352        4096       0.25
kworker/0:1H 55     RS   254,16   61168        4096       0.18
kworker/1:1H 43     WS   254,16   2048         65536      0.52
kworker/1:1H 43     WS   254,16   2176         65536      0.63
kworker/1:1H 43     WS   254,16   14080        65536      0.28
kworker/1:1H 43     WS   254,16   14208        65536      0.28
kworker/0:1H 55     WS   254,16   4096         4096       0.64
kworker/0:1H 55     FF   254,16   0            0          0.22
kworker/0:1H 55     WS   254,16   18296        4096       0.25
kworker/0:1H 55     FF   254,16   0            0          0.16
kworker/1:1H 43     R    254,16   4096         4096       0.39
kworker/1:1H 43     R    254,16   65264        4096       0.31
kworker/1:1H 43     R    254,16   63080        4096       1.18
kworker/0:1H 55     DS   254,16   8192         4096       0.33
END
has "with nothing left over" "$(cat err)" "unmatched=0 in_flight=0"

# Without the first column, which rounds differently where blkparse has counted from zero.
rows() { blksnoop biosnoop -Q --input "$1" 2>&1 | sed 's/^[0-9.]* / /'; }
whole=$(rows "$data/vdb.blktrace.0")
same "the owners" "$(echo "$whole" | awk 'NR > 1 { print $1 }' | uniq | xargs)" "reader writer syncer merger trimmer"
for file in vdb.txt sorted.bin big-endian.bin; do
	same "$file" "$(rows "$data/$file")" "$whole"
done
same "the files one after another, in a pipe" "$(cat "$data"/vdb.blktrace.? | rows -)" "$whole"
cp "$data"/vdb.blktrace.? . && seq -f vdb.blktrace.%g 2 10 | xargs touch && cp "$data/commands.bin" vdb1.blktrace.2
same "named by an idle CPU's empty file, beside another set" "$(rows vdb.blktrace.10)" "$whole"
if built_with zlib; then
	gzip -k vdb.blktrace.*
	same "a gzipped set" "$(rows vdb.blktrace.1.gz)" "$whole"
fi
same "the time of day" "$(blksnoop biosnoop -t --input vdb.blktrace.0 | awk 'NR == 2 { print substr($1, 1, 5) }')" "13:21"
has "blkparse's text twice" "$(cat "$data/vdb.txt" "$data/vdb.txt" | rows -)" "2 traces joined"
has "a broken line of it" "$(sed '5s/ + .*//' "$data/vdb.txt" | rows -)" "input:5: cannot read this line"
has "an error in it" "$(sed '5s/\[0]/[65531]/' "$data/vdb.txt" | blksnoop iosnoop --json --input -)" '"error":-5'

for file in commands.bin commands.txt; do
	prints "SCSI $file" blksnoop iosnoop --input "$data/$file" <<'END'
COMM         PID    TYPE DEV      BLOCK        BYTES     LATms
ioload       155    N    8,0      0            36         0.35
ioload       155    N    8,0      0            36         0.20
END
done

# Split records are not read: a bio is cut where a request, a merge or a remap takes a part of it.
# Each part waits from the whole bio's Q to its own G or M, and ends at its own C.
waits() {
	blksnoop report --json --input "$1" | jq -r '
		(.devices[] | "\(.dev) \(.ops.write | "\(.count) \(.admission_s) \(.total_max_us)")"),
		(.stacks[] | "\(.dev) \(.count) \(.inside_s) \(.max_us)"),
		(.diagnosis[] | "\(.where) \(.device) \(.victim) \(.wait_us)")'
}
for file in vdb.txt vdb.blktrace.0; do
	same "the waits of split writes in $file" "$(waits "$data/$file")" "254,16 6 0.002714 6212"
done
perl -ne '
	my ($major, $minor, $seconds, $nanoseconds, $pid, $letter, $sector, $number, $rest) =
		/(\d+),(\d+) +\d+ +\d+ +(\d+)\.(\d+) +(\d+) +(.) +WS (\d+) . (\d+) (.*)/ or die;
	my $record = sub {
		print pack("VVQ<Q<V5vv", 0x65617407, $., $seconds * 1e9 + $nanoseconds, $sector,
			$number * 512, $_[0], $pid, $major << 20 | $minor, 0, 0, length $_[1]), $_[1];
	};
	my $categories = $letter =~ /[DC]/ && $major == 8 ? 0x10a : 0xa;
	my $payload = $letter eq "X" ? pack("Q>", $number) : "";
	$payload = pack "NNQ>", $1 << 20 | $2, $major << 20 | $minor, $3 if $rest =~ /(\d+),(\d+)\) (\d+)/;
	$record->(0x4000000, pack "Z16", $1) if $rest =~ /\[([a-z]+)]/;
	$record->($categories << 16 | index("-QMFGSRDCPUTIXBA", $letter), $payload);
' "$data/splits.txt" >splits.bin
for file in "$data/splits.txt" splits.bin; do
	same "the waits of ${file##*/}" "$(waits "$file")" "8,0 3 0.251 202000
8,16 3 0.351 302000
8,32 2 0.401 402000
8,48 2 0.002 3000
253,0 1 0.501 507000
stack 253,0 stacked 507000
admission 8,32 merger 402000
admission 8,16 requeuer 302000
admission 8,0 today 202000"
done

# CPU 1 issues and completes one request, 12 s apart. Meanwhile CPU 0 makes 600,000 records.
# records PERL: runs it, with record(MICROSECONDS, COMPLETES, SECTOR) to print one.
records() {
	perl -e 'sub record { print pack "VVQ<Q<V5vv", 0x65617407, 0, $_[0] * 1000, $_[2], 4096,
		$_[1] ? 0x1810008 : 0x1410007, 1, 8 << 20, 0, 0, 0 }' -e "$1"
}
records "record(20 * \$_ + 10, \$_ % 2, 8) for 0 .. 599999;" >busy.blktrace.0
records "record(1, 0, 800); record(12000001, 1, 800);" >busy.blktrace.1
same "an idle CPU beside a busy one" "$(blksnoop iosnoop --input busy.blktrace.0 | awk 'END { print NR - 1, $NF }')" "300001 12000.00"
cat busy.blktrace.? >joined.bin
refuses "too much to sort" 1 "too far out of time order; name a file of the set" blksnoop iolatency --input joined.bin
records "record(20 * \$_ + 10, 0, 8 * \$_) for 0 .. 999;" >part.blktrace.0
records "record(20 * \$_ + 15, 1, 8 * \$_) for 0 .. 499;" >part.blktrace.1
has "a set that lacks a CPU's file" "$(rows part.blktrace.0)" "without the files of all CPUs"
records "record(20 * \$_ + 15, 1, 8 * \$_) for 500 .. 999;" >part.blktrace.2
lacks "and the whole set" "$(rows part.blktrace.0)" "without the files of all CPUs"

has "a file that is cut short" "$(head -c -10 "$data/sorted.bin" | rows -)" "is cut short in a record"
{ cat "$data/commands.bin" && seq 100; } >damaged.bin
refuses "damage" 1 "damaged.bin is damaged at byte $(wc -c <"$data/commands.bin");" blksnoop iosnoop --input damaged.bin
{ printf '\10' && tail -c +2 "$data/sorted.bin"; } >newer.bin
refuses "another version" 1 "version 8 of blktrace's format; pipe in the output of blkparse" blksnoop iosnoop --input newer.bin
: >idle.blktrace.0
has "a set with no events" "$(rows idle.blktrace.0)" "holds no block events"
perl -e 'print pack "VVQ<Q<V5vv", 0x65617407, 0, 1000, 0, 0, 0x100009, 1, 8 << 20, 0, 0, 0' >plug.bin
has "or with a plug alone" "$(rows plug.bin)" "plug.bin holds no block events"
