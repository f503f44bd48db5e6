#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# PostgreSQL 15 under four pgbench clients, in a Linux 6.1 guest whose disk takes 4 ms a request.
#
#   quiet       nothing else runs
#   seqscan     backend 246 reads a table that is not cached; the clients' backends are 229 to 232
#   basebackup  pg_basebackup, with walsender 280, copies to the same disk; they are 263 to 266
#   memory      for 6 s, memory.max leaves the server 3 MB of page cache; they are 322 to 325
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

ask() { blksnoop report --json --input "$TESTS_DIR/data/postgres/$1.blk" | jq -r "$2"; }

same "undisturbed" "$(ask quiet '.diagnosis | length')" 0
has "a long path in the table of wear keeps its end" "$(blksnoop report --wear --input "$TESTS_DIR/data/postgres/quiet.blk")" \
	"postgres  ...00000001000000000000002D "

# shellcheck disable=SC2016 # jq's variables
for run in seqscan basebackup memory; do
	same "$run: nobody loses more than it was blocked" "$(ask $run '
		(.time_lost | map({ key: "\(.pid)", value: .blocked_s }) | from_entries) as $blocked |
		[.diagnosis[] | select(.lost_s > $blocked["\(.victim_pid)"] + 0.001) | .victim_pid] | @json')" "[]"
done

same "a memory limit is one entry for each process" \
	"$(ask memory '[.diagnosis[].victim_pid] | sort | @json')" "[306,308,322,323,324,325]"
same "with one remedy" "$(ask memory '[.diagnosis[] | "\(.where) \(.action) \(.cgroup)"] | unique[]')" "memory raise_limit /db"

first() { ask "$1" '.diagnosis[0] | "\(.victim_pid) \(.why) \(.culprit_pid) \(.action) \(.wait_us / 1000 | round)"'; }
same "a sequential scan" "$(first seqscan)" "230 neighbour 246 limit_culprit 102"
same "a backup" "$(first basebackup)" "264 neighbour 280 limit_culprit 103"
same "a memory limit" "$(first memory)" "322 refault null raise_limit 274"
has "the other backends are counted" "$(ask seqscan '.diagnosis[0].text')" "3 more of that name lost 1.69 s."
same "and told in a line each" "$(ask seqscan '.diagnosis[1].text')" \
	"postgres: bench postgres (pid 229) waited up to 101 ms, as pid 230 did."
same "after the server's other processes" "$(ask memory '[.diagnosis[:3][].victim_pid] | @json')" "[322,306,308]"

has "advice spares a victim of the same name and cgroup" "$(ask seqscan '.diagnosis[0].text')" \
	"(pid 246), in a cgroup of its own, with io.max"
