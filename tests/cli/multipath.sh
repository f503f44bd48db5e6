#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# An NVMe multipath head (259,1) hands its bios to a path (259,0), and never reports their ends.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

sed 's/^/db-7 [000] ..... /; s/: /: block_/' >trace <<'END'
1.000000: bio_queue: 259,1 WS 64 + 8 [db]
1.000001: bio_remap: 259,0 WS 64 + 8 <- (259,1) 64
1.000002: getrq: 259,0 WS 64 + 8 [db]
1.000003: bio_queue: 259,1 WS 72 + 8 [db]
1.000004: bio_remap: 259,0 WS 72 + 8 <- (259,1) 72
1.000005: bio_backmerge: 259,0 WS 72 + 8 [db]
1.000006: rq_issue: 259,0 WS 8192 () 64 + 16 [db]
1.020000: bio_complete: 259,0 WS 64 + 8 [0]
1.020001: rq_complete: 259,0 WS () 64 + 16 [0]
2.000000: bio_queue: 259,1 R 4096 + 2056 [db]
2.000001: bio_remap: 259,0 R 4096 + 2048 <- (259,1) 4096
2.000002: bio_queue: 259,0 R 4096 + 2048 [db]
2.000003: getrq: 259,0 R 4096 + 2048 [db]
2.000004: bio_remap: 259,0 R 6144 + 8 <- (259,1) 6144
2.000005: getrq: 259,0 R 6144 + 8 [db]
2.000006: rq_issue: 259,0 R 1048576 () 4096 + 2048 [db]
2.000007: rq_issue: 259,0 R 4096 () 6144 + 8 [db]
2.001000: rq_complete: 259,0 R () 6144 + 8 [-5]
2.030000: rq_complete: 259,0 R () 4096 + 2048 [0]
3.000000: bio_queue: 259,1 FWS 0 + 0 [db]
3.000001: bio_remap: 259,0 FWS 0 + 0 <- (259,1) 0
3.000002: getrq: 259,0 FWS 0 + 0 [db]
3.000003: rq_issue: 259,0 FF 0 () 0 + 0 [db]
3.005000: rq_complete: 259,0 FF () 18446744073709551615 + 0 [0]
3.005001: rq_complete: 259,0 WS () 0 + 0 [0]
END
blksnoop report --json --input trace >report.json
same "merged, split and flush bios all end on the head, a split one with its slowest part" \
	"$(jq -c '.stacks[] | [.dev, .count, .bytes, .max_us, .errors]' report.json)" \
	'["259,1",4,1060864,30000,1]'
