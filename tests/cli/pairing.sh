#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Traces in which events are missing or out of order must give no false wait, and no false "stuck".
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq gzip
data=$TESTS_DIR/data/pairing

# reports NAME TRACE FILTER EXPECTED: of the first device, from the text and from its capture.
reports() {
	blksnoop record --force -o converted.blk --input "$2" 2>err
	for input in "$2" converted.blk; do
		same "$1 (${input##*.})" \
			"$(blksnoop report --json --input "$input" 2>err | jq -r ".devices[0] | $3" | xargs)" "$4"
	done
}

same "a back merge leaves nothing for a later request" \
	"$(blksnoop biosnoop -Q --input "$data/back-merge-leftover.txt" | awk 'END { print $2, $3, $8 }')" "app 12 0.00"
reports "and nothing stuck" "$data/back-merge-leftover.txt" '.stuck_count, .ops.read.count' "0 3"
reports "a creation that is never issued" "$data/creation-never-issued.txt" \
	'.finding, .stall_count, (.slowest_us | max)' "healthy 0 202"

reports "a reissue is one request" "$data/reissue.txt" '.finding, .stuck_count, .ops.read.count' "healthy 0 40"
same "which starts at its last issue" \
	"$(blksnoop iosnoop --input "$data/reissue.txt" 2>err | awk 'NR > 1 { print $NF }' | uniq)" 0.30
trace_of >together.txt <<EOF
1.000 1.004 first 11 R 8,0 64 8
1.001 1.600 second 12 R 8,0 64 8
5.000 5.001 third 13 R 8,0 128 8
EOF
same "equal requests in flight together are two" \
	"$(blksnoop iosnoop --input together.txt 2>err | awk 'NR > 1 { print $1, $NF }' | xargs)" \
	"first 4.00 second 599.00 third 1.00"

waiting=$data/stuck-in-scheduler.txt
reports "a request that stays in the scheduler is stuck" "$waiting" \
	'.finding, (.stuck[] | .comm, .op, .sector, .bytes, (.age_s | floor))' "stuck db write 9000 4096 14"
head -n 122 "$waiting" >short.txt
reports "but not after 7 seconds" short.txt .finding healthy
sed 2d "$waiting" >created.txt
reports "nor if it was only created, and may have been merged" created.txt .finding healthy
sed '2a <idle>-0 [000] ..s.. 1.000300: block_rq_complete: 8,0 W () 8992 + 16 [0]' "$waiting" >ended.txt
reports "nor if its sectors completed" ended.txt .finding healthy
{
	echo 'kworker-9 [000] ..... 1.000000: block_rq_issue: 8,0 W 4096 () 9000 + 8 [kworker]'
	sed '2s/1.000001/1.000000/; 2a <idle>-0 [000] ..s.. 1.000000: block_rq_complete: 8,0 W () 9000 + 8 [0]' "$waiting"
} >tied.txt
reports "nor if a coarse clock put its issue first" tied.txt '.finding, .ops.write.count' "healthy 1"

same "a request that failed over to another path is not stuck" \
	"$(blksnoop report --json --input "$data/nvme-failover-not-stuck.txt" 2>err |
		jq -c '[.devices[] | [.dev, .stuck_count, .ops.read.count]] | sort')" '[["259,0",0,1],["259,1",0,2]]'
reports "a zone append shown as N completes" "$data/zone-append-as-n.txt" '.stuck_count, .ops.other.count' "0 3"

gzip -dc "$data/coarse-clock.txt.gz" >coarse.txt
reports "completions that sort before their issues" coarse.txt \
	'.ops.read.count, .ceiling.kind, (.slowest_us | max) <= 8000' "300 none true"

# events: from lines of "TIME EVENT COMM TYPE [SECTOR [SECTORS]]", in any order.
events() {
	sort -s -n -k1,1 | awk '{ place = (NF > 4 ? $5 : 64) " + " (NF > 5 ? $6 : 8)
		printf "%s-%d [000] ..... %.6f: ", $3, length($3), $1
		if ($2 == "getrq") print "block_getrq: 8,0", $4, place, "[" $3 "]"
		else if ($2 == "complete") print "block_rq_complete: 8,0", $4, "()", place, "[0]"
		else print "block_rq_" $2 ": 8,0", $4, "4096 ()", place, "[" $3 "]" }'
}
queued() { printf '%s\n' "$1 getrq $2 $3" "$1 insert $2 $3"; }
# served TIME COMM TYPE [SECTOR]: in 0.2 ms.
served() { printf '%s\n' "$1 issue $2 $3 ${4:-64}" "$(echo "$1" | awk '{ printf "%.6f", $1 + 0.0002 }') complete idle $3 ${4:-64}"; }
latencies() { blksnoop iosnoop "$@" 2>err | awk 'NR > 1 { print $1, $NF }' | xargs; }
audit() { blksnoop report --json --input "$1" 2>err | jq -c '.audit | [.requests, .in_flight, .doubtful]'; }

{ queued 5 db W && queued 64.99 other W && served 65 db W && served 65.01 other W; } | events >starved.txt
same "a long wait outlives a newcomer, if both are issued" "$(latencies -Q --input starved.txt)" "other 10.20 db 59990.20"
same "which is a doubt" "$(audit starved.txt)" "[2,0,1]"
{ queued 5 db W && queued 20 other W && served 20 other W && served 70 app R 8; } | events >leftover.txt
reports "if only one is, the old one was a leftover" leftover.txt '.stuck_count, (.slowest_us | max)' "0 200"
{ served 1 app R 8 && queued 5 db W && queued 5.1 db W && served 70 app R 8; } | events >two.txt
reports "two equals that are never issued are stuck" two.txt '.finding, .stuck_count' "stuck 2"
{ queued 5 db W && queued 5.1 db W && served 5.2 db W && served 70 app R 8; } | events >one.txt
reports "but one may have been a leftover" one.txt .stuck_count 0

for type in R W; do
	for sector in 0 64; do
		printf '%s\n' "5 issue app $type $sector" "5.002 complete idle $type $sector 0" >failed
		{ cat failed && served 30 app R 8; } | events >failover.txt
		reports "$type at $sector fails over" failover.txt .stuck_count 0
		{
			cat failed
			for at in 5.05 15; do echo "$at getrq app $type $sector" && served "$at" app "$type" "$sector"; done
			served 30 app R 8
		} | events >again.txt
		reports "and is repeated" again.txt '.stuck_count, (.slowest_us | max)' "0 200"
	done
done
{ printf '%s\n' "5 issue app W 0" "6 issue db FF 0 0" "6.001 complete idle FF 0 0" "6.001 complete idle WS 0 0" && served 30 app R 8; } |
	events >flushed.txt
reports "the end of an empty flush is no failover" flushed.txt .stuck_count 1

printf '%s\n' "5 13 app 7 R 8,0 64 8" "12.9 14.4 b 8 R 8,0 64 8" "20 20.001 c 9 R 8,0 8 8" | trace_of >slow.txt
same "slow equals in flight together" "$(latencies --input slow.txt)" "app 8000.00 b 1500.00 c 1.00"
awk 'BEGIN { for (i = 0; i < 200; i++) { if (i % 10 == 0) print 1 + i / 100, "issue app W"
	print 1.001 + i / 100, "issue app W"; print 1.0013 + i / 100, "complete idle W" }
	print 5, "issue app R 8" }' | events >hot.txt
reports "reissues on a sector in constant use" hot.txt '.stall_count, .stuck_count, .ops.write.count, (.slowest_us | max)' "0 0 200 1300"
same "are doubts" "$(audit hot.txt)" "[200,1,20]"
awk 'BEGIN { for (i = 0; i < 200; i++) print 1 + i / 100, 1.1003 + i / 100, "app 7 W 8,0 64 8" }' | trace_of >deep.txt
same "a queue of slow writes there is not" "$(blksnoop iosnoop --input deep.txt | awk 'NR > 1 { print $NF }' | uniq -c | xargs)" "200 100.30"

{
	queued 5 hung R && echo "5 issue hung R"
	for at in 6 10 14; do queued "$at" later R && served "$at" later R; done
	served 30 app R 8
} | events >hang.txt
reports "a read hangs while its equals pass" hang.txt '(.stuck[] | .comm, (.age_s | floor)), (.slowest_us | max)' "hung 25 200"
same "each a doubt" "$(audit hang.txt)" "[4,1,3]"
{ echo "101 issue app W" && served 700.5 app W && served 702 app W; } | events >joined.txt
reports "an unmarked join lends no time" joined.txt '.stuck_count, (.slowest_us | max)' "0 200"
same "and is a doubt" "$(audit joined.txt)" "[2,1,1]"
has "which Trust tells" "$(blksnoop report --input joined.txt | tr -s '\n ' ' ')" "1 pairing is in doubt"
