#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Requests of mixed sizes on a small region merge and share sectors all the time. fio times each
# from before the kernel makes it until after it ends, so none can be slower than fio's slowest.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

merges() {
	awk '{ print $2 + $6 }' "/sys/block/$disk/stat"
}

schedulers=$(tr -d '[]' <"/sys/block/$disk/queue/scheduler")
for name in $schedulers; do
	scheduler "$name"
	before=$(merges)
	# The buffers hold the whole load, however little CPU the reader gets.
	start report --json -d "$disk" --buffer-size 65536
	fio --name=hot --filename="$node" --direct=1 --ioengine=libaio --rw=randrw --norandommap \
		--bsrange=4k-64k --size=4m --numjobs=4 --iodepth=64 --iodepth_batch_submit=16 \
		--iodepth_batch_complete_max=16 --io_size=768m --group_reporting \
		--output-format=json >load || fault "fio failed"
	stop INT
	between "$name: requests merged" $(($(merges) - before)) 1 1e9
	between "$name: no request is slower than fio's slowest" "$(jq '.devices[0].slowest_us | max' out)" \
		1 "$(jq '.jobs[0] | [.read, .write | .lat_ns.max] | max / 1000 | ceil' load)"
	same "$name: all are fio's, and none is stuck" \
		"$(jq -r '.audit.lost_events, (.devices[0] | .stuck_count, ([.owners[].comm] | unique[]))' out | xargs)" "0 0 fio"
done
