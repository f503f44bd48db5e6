#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# fio replays an exported capture on a loop device, and the kernel counts the same I/O again.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

# Reads, their sectors, writes and their sectors, since the counters in this file.
since() { cat "$1" "/sys/block/$disk/stat" | xargs | awk '{ n = NF / 2; print $(n + 1) - $1, $(n + 3) - $3, $(n + 5) - $5, $(n + 7) - $7 }'; }

blksnoop record -d "$node" -o run.blk -- fio --name=load --filename="$node" --direct=1 --rw=randrw \
	--bsrange=4k-48k --number_ios=500 --output=load.txt 2>err
blksnoop export --input run.blk -o run.bin
cat "/sys/block/$disk/stat" >before
exits 0 fio --name=replay --direct=1 --read_iolog=run.bin --replay_redirect="$node" --output-format=json --output=replay.json
expected=$(blksnoop report --json --input run.blk | jq -r '[.devices[0].ops | .read, .write | .count, .bytes / 512] | join(" ")')
same "fio's replay" "$(jq -r '[.jobs[0] | .read, .write | .total_ios, .io_bytes / 512] | join(" ")' replay.json)" "$expected"
same "the writes that the kernel counted" "$(since before | cut -d' ' -f3-)" "$(echo "$expected" | cut -d' ' -f3-)"
