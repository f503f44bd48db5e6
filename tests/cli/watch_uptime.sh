#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A stuck request gets the same diagnosis wherever the trace's clock starts.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

for start in 0.1 7 1000 90000000; do
	awk -v t="$start" 'BEGIN {
		printf "%.6f %.6f db 5 R 8,0 9000 8\n", t, t + 100
		for (i = 1; i <= 50; i++)
			printf "%.6f %.6f web 6 R 8,0 %d 8\n", t + i / 10, t + i / 10 + 0.0002, 8 * i
	}' | trace_of | sed '$d' >trace
	same "from $start s on" "$(blksnoop watch --json --input trace | jq -r '.reason, .where, .victim' | xargs)" \
		"stuck device db"
done
