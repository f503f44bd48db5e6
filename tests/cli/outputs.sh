#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Who may read the files that commands write, what they replace, and the form of times in JSON.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

echo "1 1.001 dd 5 R 8,0 0 8" | trace_of >trace
html() { blksnoop report --input trace --html "$1"; }
csv() { blksnoop iosnoop-cli --data trace csv --output "$1"; }
svg() { blksnoop iosnoop-cli --data trace plot --fig-output "$1"; }
prom() { blksnoop watch --input trace --prometheus "$1"; }

umask 0
mkdir real
for kind in html csv svg; do
	echo old >"real/old.$kind"
	ln -s "real/old.$kind" "link.$kind"
	{ "$kind" "new.$kind" && "$kind" "link.$kind"; } >out 2>err
	same "$kind is its owner's alone, even in place of a file that was not" \
		"$(stat -c %a "new.$kind" "real/old.$kind" | xargs)" "600 600"
	same "and is written through a link" "$(readlink "link.$kind") $(cat "real/old.$kind")" "real/old.$kind $(cat "new.$kind")"
done
same "with no other file left" "$(find real -type f | wc -l) $(grep -Lx old real/* | wc -l)" "3 3"
prom new.prom >out
same "the metrics are for all to read" "$(stat -c %a new.prom)" 644

# A link that the kernel will not follow, as under fs.protected_symlinks: it allows 40 in a path.
echo precious >./0
for link in $(seq 41); do ln -s $((link - 1)) "$link"; done
for kind in html csv prom; do
	refuses "$kind follows no link that the kernel refuses" 1 "cannot create 41: " "$kind" 41
done
same "and leaves it and its target alone" "$(readlink 41) $(cat 0)" "40 precious"

capture=$TESTS_DIR/data/bios/6.1-delay.blk
for command in report iosnoop biosnoop ioburst top "watch --slow 1ms"; do
	# shellcheck disable=SC2086 # with its options
	TZ=NST+3:30 blksnoop $command --json --input "$capture" >out 2>err
	same "$command gives times as RFC 3339 does" \
		"$(grep -oE '"[0-9]{4}-[0-9-]{5}T[^"]*"' out | sed -E 's/.*T[0-9:]{8}(\.[0-9]+)?(.*)"/\2/' | sort -u)" "-03:30"
done
