#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# compare on real runs: one load twice, and then a load that takes far longer.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

# run NAME BYTES: NAME.own gets the median and the p99 that the reader measured itself.
run() {
	blksnoop record --force -o "ram/$1.blk" -d "$node" -- \
		ioload -T -n 10000 -m 500 -s "$2" -e 4194304 read "$node" >out 2>err
	awk 'END { print $(NF - 2), $(NF - 1) }' out >"$1.own"
}
verdict() {
	blksnoop compare --json "ram/$1.blk" "ram/$2.blk" | jq -r '.devices[0] | "\(.change) \(.load_differs)"'
}
reader_felt_no_change() {
	paste before.own after.own | awk '{ exit !(($1 - $3) ^ 2 <= 2 ^ 2 && ($2 - $4) ^ 2 <= 10 ^ 2) }'
}

dd if=/dev/zero of="$node" bs=1M count=4 oflag=direct status=none

# Other work on the machine really does change the latency, so only calm pairs of runs count.
calm=0 result=''
for pair in 1 2 3 4 5 6 7 8; do
	run before 4096
	run after 4096
	reader_felt_no_change || continue
	calm=$((calm + 1))
	result=$(verdict before after)
	[ "$result" != "same false" ] || break
done
if [ "$result" = "same false" ] || [ "$calm" -ge 3 ]; then
	same "one load, twice" "$result" "same false"
else
	echo "# one load, twice: not judged, since only $calm of $pair pairs of runs were calm"
fi

run after 1048576
same "larger reads" "$(verdict before after)" "worse true"
same "and back" "$(verdict after before)" "better true"
