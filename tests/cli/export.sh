#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# export's files, as the programs that they are for read them.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need blkparse btt iowatcher fio jq
data=$TESTS_DIR/data

blksnoop record --input "$data/blktrace/vdb.blktrace.0" -o run.blk
blksnoop export --format blktrace --input run.blk -o run.blktrace.0
rows() { blksnoop biosnoop -Q --input "$1" | cut -c 12-; }
same "it reads back as the same requests" "$(rows run.blktrace.0)" "$(rows run.blk)"
same "with the wall clock" "$(blksnoop biosnoop -t --input run.blktrace.0 | cut -c 1-12)" \
	"$(blksnoop biosnoop -t --input run.blk | cut -c 1-12)"
same "only its owner can read it" "$(stat -c %a run.blktrace.0)" 600

# completions: the count and bytes of each operation, from blkparse's text.
completions() {
	awk '$6 == "C" { op = substr($7, 1, 1); count[op]++; bytes[op] += $9 == "+" ? $10 * 512 : 0 }
		END { for (i = 1; i <= 4; i++) { op = substr("RWFD", i, 1); print count[op] + 0, bytes[op] + 0 } }'
}
counted() { blksnoop report --json --input "$1" | jq -r '.devices[0].ops | .read, .write, .flush, .discard | "\(.count) \(.bytes)"'; }
same "blkparse's counts and bytes" "$(exits 0 blkparse run | completions)" "$(counted run.blk)"
same "btt's D2C, in us" "$(exits 0 btt -i run.blktrace.0 | awk '$1 == "D2C" { printf "%d %.0f", $5, $3 * 1e6; exit }')" \
	"$(blksnoop report --json --input run.blk | jq -r '.devices[0].ops | [.read, .write, .discard] |
		(map(.count) | add) as $count | "\($count) \((map(.device_s) | add) * 1e6 / $count | round)"')"
exits 0 iowatcher -t run.blktrace.0 -o run.svg >out 2>&1
has "iowatcher draws the writes" "$(cat run.svg)" "Writes"

# The first request ends last, and none has an event before its issue.
trace_of >issues.txt <<'END'
1.000 1.009 db 7 W 8,0 64 16
1.001 1.002 db 7 R 8,0 0 8
1.003 1.004 ls 8 R 8,0 800 24
END
blksnoop export --input issues.txt -o issues.bin
same "records are in time order" "$(exits 0 blkparse -q -i - -f '%a%S,' <issues.bin | head -n 1)" \
	"Q64,G64,D64,Q0,G0,D0,C0,Q800,G800,D800,C800,C64,"
truncate -s 1M disk
same "fio replays them" "$(exits 0 fio --name=replay --read_iolog=issues.bin --replay_redirect=disk --output-format=json |
	jq -c '.jobs[0] | [.read, .write | .total_ios, .io_bytes]')" "[2,16384,1,8192]"

for log in iosnoop-ts.log biosnoop-bcc.log; do
	same "from $log" "$(blksnoop export --input "$data/logs/$log" -o - | exits 0 blkparse -i - | grep -c ' C ')" \
		"$(blksnoop report --json --input "$data/logs/$log" | jq .audit.requests)"
done

cp issues.bin kept
refuses "an existing file" 1 "replace it with --force" blksnoop export --input run.blk -o kept
head -n 1 issues.txt >unfinished.txt
exits 1 blksnoop export --force --input unfinished.txt -o kept 2>err
has "nothing to export" "$(cat err)" "no finished request"
same "both leave it as it was" "$(cksum <kept)" "$(cksum <issues.bin)"
blksnoop export --force --input run.blk -o kept
same "--force replaces it" "$(cksum <kept)" "$(cksum <run.blktrace.0)"
refuses "another format" 2 "--format must be blktrace" blksnoop export --format csv --input run.blk -o new
refuses "no input" 2 "with --input" blksnoop export -o new
