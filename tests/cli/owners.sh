#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Whom report blames: the owners of a device and of a stall, and the slow member of a mirror.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# report_on PROGRAM: writes report.json for the trace that these awk statements make. reads() makes
# requests one after another; begin() and end() are the halves of one.
report_on() {
	awk 'function begin(name, pid, sector) {
		printf "%s-%d [000] ..... %.6f: block_rq_issue: 8,0 R 4096 () %d + 8 [%s]\n",
			name, pid, now += 0.000001, sector, name
	}
	function end(sector) {
		printf "<idle>-0 [000] ..s.. %.6f: block_rq_complete: 8,0 R () %d + 8 [0]\n", now += 0.00004, sector
	}
	function reads(count, name, pid) {
		for (; count > 0; count--) { begin(name, pid, 64); end(64) }
	}
	BEGIN { now = 1; '"$1"' }' >trace.txt
	blksnoop report --json --input trace.txt >report.json
}

query() {
	jq -r ".devices[0] | $1" report.json | xargs
}

report_on 'for (i = 0; i < 4200; i++) reads(1, "job-" i, 100 + i); reads(5000, "hog", 99)'
same "the heaviest owner comes after 4,200 names" "$(query '.owners[0] | .comm, .count, .bytes')" "hog 5000 20480000"
same "  what was forgotten is still counted" "$(query '.owner_count, (.owners[1] | .comm, .count)')" "4097 (others) 2048"

report_on 'for (i = 0; i < 12000; i++) { reads(1, "job-" i, 100 + i); if (i >= 6000) reads(2, "hog", 99) }'
same "the heaviest owner comes among new names" "$(query '.owners[0] | .comm, .count')" "hog 12000"

report_on 'for (i = 0; i < 3000; i++) reads(1, "cc1", 100 + i)'
same "late processes are counted by name" "$(query '.owner_count, (.owners[0] | .comm, .pid, .count)')" "2049 cc1 0 952"

report_on 'reads(20000, "earlier", 6); begin("app", 7, 0); reads(8000, "hog", 8); reads(1100, "bystander", 9); end(0)
	reads(20000, "later", 10)'
same "a stall's owner comes from all of it, and from nothing else" "$(query '.stall_count, .stalls[0].top_comm')" "1 hog"
between "  with 8,000 of its 9,101 requests" "$(query '.stalls[0].top_request_share')" 0.87 0.88

report_on 'reads(100, "app", 7); begin("app", 7, 0); reads(3000, "hog", 8)
	begin("app", 7, 8); reads(2000, "bystander", 9); end(8); end(0)'
same "a stall grows backwards" "$(query '.stall_count, (.stalls[0] | .slow_requests, .top_comm)')" "1 2 hog"

report_on 'reads(100, "app", 7); begin("app", 7, 0)
	for (i = 0; i < 5000; i++) { reads(1, "job-" i, 100 + i); if (i < 3000 && i % 3 == 0) reads(1, "hog", 8) }
	end(0)'
same "a stall's owner among thousands of names" "$(query '.stalls[0].top_comm')" hog

blksnoop report --json --input "$TESTS_DIR/data/stacks/mirror-slow-leg.blk" >report.json
same "a mirror's slow leg comes first" "$(jq -r '.devices[] | .name, .finding' report.json | xargs)" "vdd slow vda healthy"
same "  with the comparison" "$(query .verdict)" "md0: vdd took 135 times as long as vda for the same writes."
