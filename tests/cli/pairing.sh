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
