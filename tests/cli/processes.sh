#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Choosing processes in biosnoop and iolatency, and rows as JSON.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# A worker issues the write that thread 8 of db created.
cat >t.txt <<'END'
db-8 (7) [000] ..... 1.000000: block_getrq: 8,0 W 64 + 8 [db]
kworker/0:1H-30 (30) [000] ..... 1.002000: block_rq_issue: 8,0 W 4096 () 64 + 8 [kworker/0:1H]
<idle>-0 (0) [000] ..s.. 1.005000: block_rq_complete: 8,0 W () 64 + 8 [0]
web-9 (9) [000] ..... 1.100000: block_rq_issue: 8,0 R 4096 () 72 + 8 [web]
<idle>-0 (0) [000] ..s.. 1.120000: block_rq_complete: 8,0 R () 72 + 8 [-5]
END

prints "biosnoop --json" blksnoop biosnoop --json --input t.txt <<'END'
{"time_s":0.000000,"comm":"db","pid":7,"disk":"8,0","op":"write","sector":64,"bytes":4096,"sequential":false,"queue_us":2000,"latency_us":3000,"error":0}
{"time_s":0.115000,"comm":"web","pid":9,"disk":"8,0","op":"read","sector":72,"bytes":4096,"sequential":true,"queue_us":null,"latency_us":20000,"error":-5}
END
owners() { blksnoop biosnoop --json --input t.txt "$@" | jq -r .comm | xargs; }
same "biosnoop -p takes the owner's process, not the issuer" "$(owners -p 7,30)" db
same "biosnoop -p takes a list" "$(owners -p "7 9")" "db web"
same "biosnoop -v is accepted" "$(owners -v)" "db web"
refuses "biosnoop -p without a process" 2 "no process ID" blksnoop biosnoop -p "" --input t.txt
ln -s "$BLKSNOOP" biosnoop-bpfcc
same "the name biosnoop-bpfcc" "$(exits 0 ./biosnoop-bpfcc --json --input t.txt | jq .sector | xargs)" "64 72"

filled() { blksnoop iolatency --input t.txt "$@" | awk '$2 == "->" && $5 { print $1, $3, $5 }'; }
same "iolatency -p" "$(filled -p 7)" "2 4 1"
same "iolatency -p of another" "$(filled -p 9)" "16 32 1"

capture=$TESTS_DIR/data/captures/v2.blk
first=$(awk 'NR == 2 { print $1 }' "${capture%.blk}.expected")
for command in iosnoop biosnoop; do
	has "$command gives the time of day" "$(blksnoop "$command" --json --input "$capture" | jq -rs '.[0].time')" "T$first+00:00"
	has "$command gives its zone" "$(TZ=XYZ-5:30 blksnoop "$command" --json --input "$capture" | jq -rs '.[0].time')" "+05:30"
done

# causes.sh says what this load was.
capture=$TESTS_DIR/data/causes/three-file-systems.blk
same "--files gives buffered writes to the process that made them" \
	"$(blksnoop biosnoop --files -d vda --input "$capture" | awk '$NF == "/m1/copy" { sum[$(NF - 1)] += $(NF - 3) }
		END { for (cause in sum) print cause, sum[cause] / 1048576 }')" "cat 7"
same "--files in JSON" "$(blksnoop biosnoop --files --json --input "$capture" |
	jq -sc 'map(select(.path == "/m2/big")) | [(map([.cause, .cgroup, .file_kind]) | unique[]), (map(.bytes) | add / 1048576)]')" \
	'[["dd","/backup.service","file"],11]'
same "--files keeps every row, in order" "$(blksnoop biosnoop --files --input "$capture" | cut -c1-50)" \
	"$(blksnoop biosnoop --input "$capture" | cut -c1-50)"
refuses "--files on an input without them" 1 "without --light" blksnoop biosnoop --files --input t.txt
