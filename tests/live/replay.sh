#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Each filter gives live what it gives on a capture of the same load.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

# Each line is the number of rows, and a filter. Direct reads are R or RS, as the kernel has it.
cat >filters <<END
20 -i *WS
30 -i !*WS
20 -i W*
30 -i !W*
20 -i *W*
20 -i WS
20 -i W*S
20 -i W?
30 -i [RD]*
50 -i *
20 -n ^wri
END

start record -d "$disk" -o all.blk
runs='' run=0
while read -r _ option value; do
	run=$((run + 1))
	"$BLKSNOOP" iosnoop -ts --buffer-size 64 -d "$disk" "$option" "$value" >"live$run" &
	runs="$runs $!"
	await test -s "live$run"
done <filters
ioload -N reader -n 30 read "$node" >load
ioload -N writer -n 20 write "$node" >load
for pid in $runs; do
	kill "$pid"
	exits 0 wait "$pid"
done
stop INT

# Each instance stamps an event itself, so times differ.
requests() {
	awk '$NF ~ /^[0-9]+\.[0-9][0-9]$/ { print $3, $4, $5, $6, $7, $8 }' "$1"
}

run=0
while read -r count option value; do
	run=$((run + 1))
	blksnoop iosnoop -ts --input all.blk -d "$disk" "$option" "$value" >saved
	same "$option $value" "$(rows "live$run") $(requests "live$run")" "$count $(requests saved)"
done <filters
