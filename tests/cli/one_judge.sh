#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Each saved fault gets its right answer, and the same one from report, top, watch, the digest and the metrics.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

faults=$TESTS_DIR/data/faults
story='def story: "\(.where // "-") \(.why) \(.device // "-")";'

# The stories of the series of time lost that are above 0.
counted() {
	awk 'function label(name) {
		return match($1, name "=\"[^\"]+") ? substr($1, RSTART + length(name) + 2, RLENGTH - length(name) - 2) : "-"
	}
	/^blksnoop_time_lost_seconds_total/ && $NF > 0 { print label("where"), label("why"), label("device") }' m.prom
}

# agree NAME CAPTURE: the others tell what the first entry in report.json does.
agree() {
	told=$(jq -r "$story"'.diagnosis[0] | story' report.json)
	slow=$(jq '[.diagnosis[0].wait_us * 0.9, 500000] | min | floor' report.json)us
	same "$1: top agrees over the same seconds" \
		"$(blksnoop top --json --input "$2" 600 2>err | jq -r "$story"'.diagnosis[0] | story')" "$told"
	has "$1: and while it lasts" "$(blksnoop top --json --input "$2" 2>err | jq -r "$story"'.diagnosis[0] // empty | story')" "$told"
	rm -rf saved
	same "$1: watch tells it, once" "$(blksnoop watch --json --slow "$slow" --dir saved --prometheus m.prom --input "$2" |
		jq -r "$story story")" "$told"
	same "$1: so does the digest" "$(blksnoop watch --json --digest saved | jq -r "$story"'.groups[] | "\(story) \(.count)"')" "$told 1"
	has "$1: the metrics count it" "$(counted)" "$told"
}

while read -r name answer; do
	case $name in '#'*) continue ;; esac
	blksnoop report --json --input "$faults/$name.blk" >report.json
	same "$name" "$(jq -r '.diagnosis[0] | [.where, .why, .action, .device, .victim, .culprit] | map(. // "-") | join(" ")' report.json)" \
		"$(echo "$answer" | xargs)"
	agree "$name" "$faults/$name.blk"
done <"$faults/answers"

same "a process that waits behind its own discards blames no file system" \
	"$(blksnoop report --json --input "$faults/volume_discard.blk" | jq -c '[.diagnosis[] | select(.victim == "blkdiscard").why] | unique')" \
	'["own_load"]'

same "a limit whose waits are told is not called unmeasured" \
	"$(blksnoop report --json --input "$faults/late_v1_limit.blk" | jq -c '.not_measured, (.devices[0].verdict | test("does not show"))' | xargs)" \
	"[] false"

for name in swap cpu_max; do
	same "$name: many short waits make an incident too" \
		"$(blksnoop watch --json --input "$faults/$name.blk" | jq -r .why)" "$(awk -v name=$name '$1 == name { print $3 }' "$faults/answers")"
done

# These were taken without sleeps and conditions. diagnosis.sh has their answers.
for capture in "$TESTS_DIR"/data/drills/*.blk; do
	name=$(basename "$capture" .blk)
	[ "$name" != database ] || continue
	blksnoop report --json --input "$capture" >report.json
	agree "$name" "$capture"
done

for capture in "$faults/harmless_fstrim.blk" "$TESTS_DIR/data/drills/database.blk"; do
	same "${capture##*/}: none of them finds a fault" \
		"$(blksnoop report --json --input "$capture" | jq '.diagnosis | length')
$(blksnoop top --json --input "$capture" 2>err | jq -s 'map(.diagnosis[]) | length')
$(blksnoop watch --prometheus m.prom --input "$capture" | wc -l) $(counted | wc -l)" "0
0
0 0"
done
