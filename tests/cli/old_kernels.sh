#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What the block events of kernels before Linux 4.12 hide is made up for, or said.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq gzip

for folder in "$TESTS_DIR"/data/recordings/[34].*; do
	gzip -dc "$folder/trace.txt.gz" >"${folder##*/}"
done

one_line() { tr -s ' \n' ' '; }
# facts FILE FILTER
facts() { blksnoop report --json --input "$1" 2>err | jq -c "$2"; }
hidden='[.not_measured[] | select(. == "most errors" or . == "discards" or . == "flushes")]'
troubles="[(.devices[] | .dev, .finding), (.audit | .errors, .unmatched, .in_flight), $hidden]"

same "failed reads on 3.10" "$(facts 3.10.108-errors "$troubles")" '["8,48","errors",2,0,0,["most errors","discards","flushes"]]'
same "on 4.9" "$(facts 4.9.63-errors "$troubles")" '["8,48","errors",2,0,0,["most errors"]]'
same "4.19 hides nothing" "$(facts 4.19.48-errors "$troubles") $(cat err)" '["8,48","errors",2,0,0,[]] '
blksnoop record -o old.blk --input 3.10.108-errors 2>err
same "a capture keeps what is hidden" "$(facts old.blk "$troubles")" '["8,48","errors",2,0,0,["most errors","discards","flushes"]]'
blksnoop top -b --input 4.9.63-errors >out 2>err
same "top has no row for device 0,0 either" "$(grep -c '^8,48 ' out) $(grep -c '^0,0 ' out)" "1 0"

blksnoop iosnoop --stats --input 3.10.108-errors >out 2>err
same "commands are no reads" "$(grep -c ' R ' out) $(grep -c ' N .* 36 ' out)" "42 4"
has "the audit's count of errors is qualified" "$(cat err)" "hides most I/O errors"
has "and so is a healthy verdict" "$(blksnoop report --input 3.10.0-1160.el7-fsync 2>err | one_line)" \
	"is healthy: no stall or ceiling, though this kernel hides most errors."

blksnoop ioburst --input 3.10.0-1160.el7-discard >out 2>err
has "bandwidth that may be discards" "$(cat err)" "discards show as writes of type W"
has "a report counts those writes" "$(blksnoop report --input 3.10.0-1160.el7-discard 2>err | one_line)" \
	"up to 3 of the writes may be discards"
blksnoop ioburst --input 4.9.63-discard >out 2>err
same "a kernel that names discards gets no warning" "$(grep -c discards err) $(facts 4.9.63-discard '.devices[0].ops.discard.count')" "0 3"

flushes=$(grep -c 'block_rq_issue: 8,0 FWS' 3.10.108-fsync)
blksnoop iosnoop --stats --input 3.10.108-fsync >out 2>err
same "flushes that end unseen are not in flight" "$(audit in_flight)" 0
has "they are owned up to" "$(cat err)" "does not show when a flush ends"
has "and counted" "$(blksnoop report --input 3.10.108-fsync 2>err | one_line)" "left out: $flushes."
same "RHEL 7 shows their ends" "$(facts 3.10.0-1160.el7-fsync '.not_measured | index("flushes")')" null

cat >polled.txt <<'END'
 dd-1 [000] 1.000000: block_rq_issue: 8,0 R 0 () 8 + 8 [dd]
 dd-1 [000] 1.001000: block_rq_complete: 8,0 R () 8 + 8 [0]
 smartd-2 [000] 2.000000: block_rq_issue: 8,0 N 0 (00 ..) 0 + 0 [smartd]
 smartd-2 [000] 4.000000: block_rq_issue: 8,0 R 36 (12 00 00 00 24 00) 0 + 0 [smartd]
 smartd-2 [000] 4.001000: block_rq_complete: 8,0 R (12 00 00 00 24 00) 18446744073709551615 + 0 [0]
 smartd-2 [000] 5.000000: block_rq_issue: 8,0 N 0 (00 ..) 0 + 0 [smartd]
 dd-1 [000] 9.000000: block_rq_issue: 8,0 WS 0 () 16 + 8 [dd]
 dd-1 [000] 9.001000: block_rq_complete: 8,0 WS () 16 + 0 [0]
 dd-1 [000] 9.002000: block_rq_complete: 8,0 WS () 16 + 8 [0]
END
same "a poll that ends unseen is not stuck, nor the end of a flush sequence an error" \
	"$(facts polled.txt '[.devices[0].finding, (.audit | .requests, .errors, .in_flight)]')" '["too_little_data",3,0,0]'

# In Linux 4.4, reads at a depth of 16 got 166 IOPS through a limit of 200.
has "a limit that may have held I/O is told of" "$(blksnoop report --input "$TESTS_DIR/data/old_kernels/near-limit.blk" 2>err | one_line)" \
	"The cgroup /slow used up to 8"
same "and is not measured" "$(facts "$TESTS_DIR/data/old_kernels/near-limit.blk" '.not_measured | any(. == "cgroup waits")')" true
