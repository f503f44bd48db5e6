#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Traces that lack one of the events of a request: what they still give, and what is said if nothing.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

cat >inserts.txt <<'END'
uploader-812 [001] d..1 77.500000: block_rq_insert: 179,0 W 131072 () 40960 + 256 [uploader]
 indexer-955 [001] d..1 77.510000: block_rq_insert: 179,0 RA 4096 () 8192 + 8 [indexer]
  <idle>-0   [001] d..1 77.511200: block_rq_complete: 179,0 RA () 8192 + 64 [0]
  <idle>-0   [001] d..1 77.520000: block_rq_complete: 179,0 W () 40960 + 56 [0]
  <idle>-0   [001] d..1 77.531500: block_rq_complete: 179,0 W () 41016 + 200 [0]
END
prints "inserts without issues, one that grew and one that ends in parts" blksnoop iosnoop -Q --input inserts.txt <<'END'
COMM         PID    TYPE DEV      BLOCK        BYTES     LATms
indexer      955    RA   179,0    8192         32768      1.20
uploader     812    W    179,0    40960        131072    31.50
END
same "without -Q they give no rows" "$(blksnoop iosnoop --input inserts.txt 2>err | wc -l)" 1
has "and the way out" "$(cat err)" "iosnoop and iolatency can do with -Q"

echo "1.0 1.1 dd 7 R 8,0 0 8" | trace_of >whole.txt
same "one issue ends that" "$(cat whole.txt inserts.txt | blksnoop iosnoop -Q --input - | awk '{ print $1 }' | xargs)" "COMM dd"
has "issues alone" "$(grep issue whole.txt | blksnoop iosnoop --input - 2>&1)" "was block_rq_complete traced?"
has "inserts alone" "$(grep insert inserts.txt | blksnoop iosnoop --input - 2>&1)" "the input has no completions"
