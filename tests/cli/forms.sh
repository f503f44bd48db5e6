#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The forms in which Android, perf, trace-cmd and the BPF tools print I/O, and those that are refused.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
forms=$TESTS_DIR/data/forms logs=$TESTS_DIR/data/logs

rows="gallery      3120   R    8,0      700416       4096       0.45
notes        3307   WS   8,0      912384       16384      2.10"

# Prints the rows and any notes for standard input.
read_rows() { blksnoop iosnoop "$@" --input - 2>&1 | grep -v LATms; }

for file in "$forms"/*; do
	case $file in *atrace-z*) built_with zlib || continue ;; esac
	same "${file##*/}" "$(read_rows <"$file")" "$rows"
	case $file in *.bin) continue ;; esac
	same "${file##*/} with CR for line ends" "$(tr '\n' '\r' <"$file" | read_rows)" "$rows"
	same "${file##*/} with tabs" "$(sed 's/   */\t/g' "$file" | read_rows)" "$rows"
	same "${file##*/} with no last line end" "$(head -c -1 "$file" | read_rows)" "$rows"
done
same "Perfetto's device numbers" "$(sed s/dev=8388608/dev=2048/ "$forms/perfetto.txt" | read_rows)" "$rows"
has "an error by name" "$(read_rows --json <"$forms/trace-cmd-raw-ts-diff.txt")" '"error":-5'
same "the latency format's marks and flags" "$(sed 's/us :/us+:/; s/0d..2/0dNh2/' "$forms/latency-format.txt" | read_rows)" "$rows"
has "its count of overwritten events" \
	"$({ echo "# tracer: nop" && echo "# latency: 0 us, #4/9, CPU#0 | (M:desktop)" && cat "$forms/latency-format.txt"; } | read_rows)" "lost_events=5 "
has "a thread with no ID" "$(sed 's,3300/3307,-1/-1,' "$forms/perf-script-fields.txt" | read_rows)" "notes        0      WS"
same "a remark after the name" "$(sed 's/$/ <- [1]/' "$forms/latency-format.txt" | read_rows)" "$rows"
has "a bracket in the name" "$(sed 's/notes/a] b/g; s/$/ x/' "$forms/latency-format.txt" | read_rows)" "a] b         3307"

{
	printf '<!DOCTYPE html>\n<script>\n'
	seq 20000 | sed 's/.*/test("a-1 [000] 1.0000&: block_rq_issue: 8,0 R 0 () 8 + 8 [a]");/'
	head -c 3000000 /dev/zero | tr '\0' x
	printf '\n</script>\n  <script class="trace-data" type="application/text">\n'
	cat "$forms/perfetto.txt"
	printf '  </script>\n  <script class="trace-data" type="application/text">\n{"traceEvents": "'
	head -c 2000000 /dev/zero | tr '\0' 1
	printf '"}  </script>\n</html>\n'
} >page.html
same "systrace, behind its viewer" "$(read_rows <page.html)" "$rows"

has "a line that is commented out is counted" "$(sed '3s/^/# /' "$forms/latency-format.txt" | read_rows)" "input:3: cannot read"
for mark in '**&**' '<b>&</b>'; do
	has "and one of blkparse's that is stressed as $mark" "$(sed "2s|.*|$mark|" "$forms/blkparse.txt" | read_rows)" \
		"input:2: cannot read this line; skipped 1 unreadable line"
done
has "so are two run together" "$(sed '3{N;s/\n//}' "$forms/latency-format.txt" | read_rows)" "input:3: cannot read"
has "and one before the first good one" "$(sed '1s/.*us ://' "$forms/latency-format.txt" | read_rows)" "input:1: cannot read"
fold -s -w 60 "$forms/latency-format.txt" >mail.txt
refuses "wrapped lines" 1 "mail.txt:1: this line was wrapped, as by a mailer" blksnoop iosnoop --input mail.txt
has "some wrapped lines" "$(sed '3s/ + /\n+ /' "$forms/latency-format.txt" | read_rows)" "input:3: this line was wrapped"
for file in blkparse.txt latency-format.txt; do
	same "$file quoted in a mail" "$(sed 's/^/> > /' "$forms/$file" | read_rows)" "$rows"
	sed 's/ /\xc2\xa0/g' "$forms/$file" >web.txt
	refuses "$file from a web page" 1 "web.txt:1: this line has no-break spaces" blksnoop iosnoop --input web.txt
done
grep --color=always block_rq_issue "$forms/perfetto.txt" >colour.txt
refuses "grep's colours" 1 "colour.txt:1: this line has a terminal's colour codes" blksnoop iosnoop --input colour.txt

echo '     0.000 dd/700 block:block_rq_issue(dev: 8388608, sector: 2048, nr_sector: 8, rwbs: "R")' >perf.txt
refuses "perf trace" 1 "the text of 'perf trace'; use \"perf record" blksnoop iosnoop --input perf.txt
printf '1, 250113, 0, 4096, 0\n2, 190402, 1, 4096, 0\n' >lat.log
refuses "a log of fio" 1 "a log of fio" blksnoop iosnoop --input lat.log
printf '\n\212\200\200\0\030\217\116\120\001' >trace.pb
refuses "Perfetto's own format" 1 "traceconv systrace" blksnoop iosnoop --input trace.pb

same "bcc, where BYTES runs into the latency" "$(read_rows <"$logs/biosnoop-bcc-joined.log" | sed -n 2p)" \
	"backup       900    W    sdb      4096         1048576  2345.67"
same "or into the queue time, with no header" \
	"$(echo "90.000000 dd 9 sdb W 8 1677721612345.67   50.00" | blksnoop biosnoop -Q --input - | awk 'NR == 2 { print $7, $8, $9 }')" \
	"16777216 12345.67 50.00"
same "libbpf's negative size" "$(read_rows <"$logs/biosnoop-libbpf-negative.log" | sed -n 2p)" \
	"fstrim       900    D    nvme0n1  8388608      2147483648   300.00"

prints "bpftrace" blksnoop iosnoop -t --input "$logs/biosnoop-bpftrace.log" <<'END'
ENDs            COMM         PID    TYPE DEV      BLOCK        BYTES     LATms
0.120000        backup       7001   ?    8,16     0            0         12.00
0.135000        backup       7001   ?    8,16     0            0          3.00
END
has "which says what it lacks" "$(cat err)" "has no directions, sectors or sizes"
has "with a disk's name" "$(printf 'TIME(ms) DISK COMM PID LAT(ms)\n5 vda a b 7 3\n' | read_rows)" "a b          7      ?    vda "
has "with no disk" "$(printf 'TIME(ms) COMM PID LAT(ms)\n5 a b 7 3\n' | read_rows)" "a b          7      ?    ? "
has "cut in its last number" "$(head -n 4 "$logs/biosnoop-bpftrace.log" | head -c -2 | exits 1 blksnoop iosnoop --input - 2>&1)" "no line of data"
while read -r log mark; do
	has "$mark" "$({ cat "$logs/biosnoop-$log.log" && echo "$mark"; } | read_rows --stats)" "lost_events=12 "
done <<'END'
bpftrace Lost 12 events
bcc Possibly lost 12 samples
libbpf lost 12 events on CPU #1
END
refuses "a report needs more" 1 "without sectors and sizes" blksnoop report --input "$logs/biosnoop-bpftrace.log"

for log in iosnoop-ts iosnoop-wide biosnoop-bcc biosnoop-libbpf; do
	same "$log without its header" "$(grep -v LAT "$logs/$log.log" | read_rows --json)" "$(read_rows --json <"$logs/$log.log")"
done
blksnoop iosnoop -t --input "$logs/iosnoop-ts.log" | sed 1d >one.log
refuses "but not where a time could be either" 1 "could be starts or ends" blksnoop iosnoop --input one.log
has "a header alone" "$(grep LAT "$logs/biosnoop-bcc.log" | read_rows)" "a header, but no rows"

# joined NAME FIRST SECOND COUNT: that many lines of the second file are unreadable after the first.
joined() {
	got=$(cat "$2" "$3" | read_rows)
	same "$1 adds no rows" "$(echo "$got" | grep -v '^blksnoop:')" "$rows"
	has "but is named" "$got" "input:$(($(wc -l <"$2") + 1)): this line starts another kind of trace or log"
	has "and counted" "$got" "skipped $4 unreadable line"
}
grep block_ "$forms/perfetto.txt" >events.txt
joined "blkparse's text after trace text" events.txt "$forms/blkparse.txt" "$(grep -c '^ *8,0 ' "$forms/blkparse.txt")"
joined "trace text after blkparse's" "$forms/blkparse.txt" events.txt "$(wc -l <events.txt)"
sed -n '/LAT/,$p' "$logs/iosnoop-ts.log" >rows.log
joined "a log after trace text" events.txt rows.log 7
