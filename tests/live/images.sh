#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The file and the process behind the reads of squashfs and EROFS. The data cannot be compressed.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

need mksquashfs mkfs.erofs
mkdir -p mnt tree/usr/lib
head -c 1048576 /dev/urandom >tree/usr/lib/large
head -c 524288 /dev/urandom >tree/usr/small
mksquashfs tree ram/squashfs -quiet -no-progress >load || fault "mksquashfs failed"
mkfs.erofs -zlz4 ram/erofs tree >load || fault "mkfs.erofs failed"

for type in squashfs erofs; do
	make_loop "ram/$type" 4M
	mount -t $type -o ro "$node" mnt || skip "$type cannot be mounted"
	start report --json -d "$node"
	suspend_run
	cat mnt/usr/lib/large mnt/usr/small >/dev/null
	kill -CONT "$tracer"
	stop_once_named usr/lib/large usr/small
	exits 0 umount mnt
	# A few sectors of metadata may go with a file.
	same "$type: files that were closed before their events were read" \
		"$(jq -r --arg mnt "$(pwd -P)/mnt/" '.devices[0].files[:2][] |
			"\(.path | ltrimstr($mnt)) \(.read_bytes / 32768 | round * 32) \(.comm)"' out | xargs)" \
		"usr/lib/large 1024 cat usr/small 512 cat"
done
