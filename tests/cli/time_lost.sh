#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# How long each process was blocked: in report, in top, and as watch's incidents.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

faults=$TESTS_DIR/data/faults
lost() { blksnoop report --json --input "$faults/$1.blk" | jq -c ".time_lost | $2"; }
waiters() { blksnoop top --by waiter --json --input "$faults/$1.blk" 2>err | jq -cs "$2"; }

# Each figure is rounded to a microsecond.
adds_up='length > 0 and all((.where | add) - .blocked_s | fabs < 1e-5)'
for capture in "$faults"/*.blk; do
	name=$(basename "$capture" .blk)
	same "$name: the parts add up, in report and in top" "$(lost "$name" "$adds_up") $(waiters "$name" "map(.rows[]) | $adds_up")" "true true"
	whole=$(lost "$name" '.[0]')
	between "$name: and top's intervals add up to the report" \
		"$(waiters "$name" "$whole as \$whole | map(.rows[] | select(.pid == \$whole.pid and .comm == \$whole.comm).blocked_s) | add / \$whole.blocked_s")" 0.98 1.02
done

same "a freeze is time in the file system" "$(lost freeze '.[0] | [.comm, (.blocked_s, .max_us / 1e6, .where.filesystem | round)]')" '["logger",3,3,3]'
same "processes of one name stay apart" "$(lost same_name 'map([.comm, .pid])')" '[["postgres",905],["postgres",907]]'
same "a row has its cgroup" "$(lost cpu_max '.[0] | [.comm, .cgroup]')" '["api","/pod"]'
has "the short report has the table" "$(blksnoop report --input "$faults/freeze.blk" | tr -s ' ')" "logger 749 3.03 s 3.02 s >99% file system"

same "top counts a wait while it lasts" "$(waiters freeze '.[3] | [.by, (.rows[] | .comm, .blocked_s, .where)]')" '["waiter","logger",1,{"filesystem":1}]'
same "--rows" "$(blksnoop top --by waiter --rows 1 --json --input "$faults/same_name.blk" 600 | jq -c '.rows | map(.pid)')" "[905]"
same "and in plain tables" "$(blksnoop top --by waiter --input "$faults/freeze.blk" 600 | grep -A 1 '^process' | tr -s ' ')" \
	"process PID blocked longest mostly
logger 749 3.03 s 3.02 s >99% file system"
refuses "--light has no waiters" 2 "--light traces no blocked time" blksnoop top --light --by waiter

incidents() {
	name=$1
	shift
	blksnoop watch --json --input "$faults/$name.blk" "$@" | jq -c '[.reason, .why, .victim, .ongoing, (.wait_us / 1e5 | floor)]'
}
same "a wait that makes no request is an incident" "$(incidents freeze)" '["slow","suspended","logger",true,30]'
same "also if it has not ended" "$(incidents freeze --until 4)" '["stuck","suspended","logger",true,27]'
same "a long direct read is over when it ends" "$(incidents scsi_timeout | cut -d, -f1,2)" '["slow","timeout"'
same "a wait for a CPU is an incident" "$(incidents cpu_max --slow 400ms)" '["slow","limit","api",true,4]'
same "and one for swap" "$(incidents swap --slow 15ms)" '["slow","swap","cache",true,0]'
same "but not one under --slow" "$(incidents freeze --slow 3s | wc -l) $(incidents freeze --slow 3100ms | wc -l)" "1 0"
same "and short ones only if they add up to twice that" \
	"$(incidents cpu_max --slow 2s | wc -l) $(incidents cpu_max --slow 3s | wc -l)" "1 0"
blksnoop watch --input "$faults/freeze.blk" --dir saved >out
same "its text is the short report" "$(cat saved/*.txt)" "$(blksnoop report --input saved/*.blk)"

for version in 1 2; do
	capture=$TESTS_DIR/data/captures/v$version.blk
	same "format $version has no time lost, which is not none" \
		"$(blksnoop report --json --input "$capture" | jq -c '[.time_lost, (.not_measured | index("blocked time") != null), .audit.requests > 0]')" "[null,true,true]"
	has "  the screen says so" "$(blksnoop report --input "$capture" | tr -s '\n ' ' ')" "blocked time, reasons for blocking"
	same "  and so does top" "$(blksnoop top --by waiter --json --input "$capture" 600 2>err | jq -c '[.caveat, .rows]')" \
		'["blocked time is not in this trace",[]]'
done
