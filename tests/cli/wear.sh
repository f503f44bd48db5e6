#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# report --wear. In the capture, "one" and "two" sync 60 and 20 writes of 100 bytes at the same time,
# dd writes 1 MiB, and a shell replaces a small file. The disk counted 4,480 written sectors.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

capture=$TESTS_DIR/data/wear/ext4.blk
wear() { jq -r ".devices[0].wear | $1" report.json | xargs; }

exits 0 blksnoop report --wear --json --input "$capture" >report.json
same "the writers add up to the disk's own count" "$(wear '.device_bytes, ([.writers[].device_bytes] | add) + .other_bytes')" "2293760 2293760"
same "the loggers come first" "$(wear '.writers[0, 1] | .comm, .path, .application_bytes, .syncs')" "one /m/a 6000 60 two /m/b 2000 20"
same "the large file is not scaled" "$(wear '.writers[] | select(.comm == "dd") | .application_bytes, .bytes_per_day')" "1048576 null"
same "a day has 86,400 seconds" "$(jq '.devices[0].wear.bytes_per_day * .duration_s / 2293760 | round' report.json)" 86400
same "two seconds are too short" "$(wear .too_short)" true

exits 0 blksnoop report --wear --input "$capture" >report.txt
text=$(tr -s '\n ' ' ' <report.txt)
has "the text names the worst" "$text" "one wrote 5.86 KiB to /m/a, and vdb was sent"
has "  and doubts the run's length" "$text" "too short to scale to a day"
same "  and says once what cannot be seen" "$(grep -c amplification report.txt)" 1

exits 0 blksnoop report --json --input "$capture" >report.json
same "there is none of this unless it is asked for" "$(jq -c '.devices[0] | [.name, has("wear")]' report.json)" '["vdb",false]'

exits 0 blksnoop report --wear --json --input "$TESTS_DIR/data/drills/btrfs_flood.blk" >report.json
same "a capture without --wear lacks the processes' own bytes" "$(wear '[.writers[].application_bytes] | unique | tojson')" "[null]"

exits 2 blksnoop report --wear --light 1 2>err
has "--light is refused" "$(cat err)" "--wear needs the files"
