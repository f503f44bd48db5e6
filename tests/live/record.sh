#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A capture replays as the live run went, and survives a kill and a full disk.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

scheduler mq-deadline
start biosnoop -d "$disk" --buffer-size 16384
mv out live
beside=$tracer began=$(date +%s)
blksnoop record -o run.blk -d "$disk" --buffer-size 32768 -- fio --name=t --filename="$node" --direct=1 --bs=4k \
	--ioengine=libaio --rw=randrw --iodepth=32 --io_size=100m --output=load 2>err
tracer=$beside over=$(date +%s)
stop INT
blksnoop biosnoop --input run.blk >replayed
columns() { awk 'NR > 1 { print $2, $3, $4, $5, $6, $7 }' "$1" | sort; }
same "replay has the rows of a live run" "$(columns replayed | cksum)" "$(columns live | cksum)"
same "and all of the load" "$(awk '$2 == "fio" { n += $7 } END { print n }' replayed)" $((100 * 1024 * 1024))
same "the capture keeps names and the kernel's counters" \
	"$(blksnoop report --json --input run.blk -d "$disk" | jq -r '.devices[0] | .name, .kernel_counters' | xargs)" \
	"$disk agree"
between "and the wall clock" \
	"$(date +%s -d "$(blksnoop report --json --input run.blk | jq -r .start_time)")" "$began" "$over"

# Without --light, whatever else the machine does would take room too.
blksnoop record --light -o light.blk -d "$disk" -- fio --name=t --filename="$node" --direct=1 --bs=4k \
	--ioengine=libaio --rw=randread --norandommap --iodepth=32 --io_size=100m --output=load 2>err
between "bytes for each request" $(($(wc -c <light.blk) / 25600)) 8 23

refuses "an existing file is kept" 1 "--force" blksnoop record -o run.blk 0.1
same "it streams, and keeps the command's output apart" \
	"$(blksnoop record -o - -d "$disk" -- ioload -n 7 read "$node" 2>err | blksnoop iosnoop --input - | rows -)" 7
has "a command that cannot run" "$(exits 1 blksnoop record -o none.blk -- /nonexistent 2>&1)" \
	"cannot run /nonexistent: No such file or directory"
same "leaves no file" "$(echo none*)" "none*"

start record -o killed.blk -d "$disk"
ioload -n 40 read "$node" >load
has_all_rows() { [ "$("$BLKSNOOP" iosnoop --input killed.blk 2>/dev/null | rows -)" -eq 40 ]; }
await has_all_rows
stop KILL
blksnoop iosnoop --input killed.blk >out 2>err
same "after SIGKILL" "$? $(rows out)" "0 40"
has "with a warning" "$(cat err)" "cut short"

mkdir small
mount -t tmpfs -o size=256k nodev small
start record --light -o small/full.blk -d "$disk" --buffer-size 16384
pid=$tracer
ioload -n 40000 read "$node" >load
wait "$pid"
same "a full disk ends the run" "$? $(instances_of "$pid")" "1 0"
tracer=
blksnoop iosnoop --input small/full.blk >out 2>err
# At 8 to 23 bytes for each request, less a last block that did not fit.
between "and what fitted is readable" "$(rows out)" 10000 32768
same "from the first request on, with no gap" \
	"$(awk 'NR > 1 && $5 == (NR - 2) * 7919 % 262144 * 8' out | wc -l)" "$(rows out)"
umount small
