#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Requests that move no data pass for neither bandwidth, nor reads, nor a failing disk.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

facts() { blksnoop report --volume gp3 --json --input "$1" 2>err | jq -c "$2"; }

# large TYPE: 32 MiB twenty times a second.
large() {
	awk -v type="$1" 'BEGIN { for (i = 1; i <= 40; i++) print 1 + i / 20, 1.001 + i / 20, "mkfs", 7, type, "8,0", i * 65536, 65536 }' |
		trace_of >large.txt
}
load='.devices[0] | [.ops.write.count, .ops.other.count, .sizing[-1].peak_bytes_per_s, .owners[0].bytes]'
burst_bytes() { blksnoop ioburst --json --bandwidth 10 --input large.txt 2>err | jq -s '[.. | .burst_bytes? | numbers] | add'; }
large WS
same "writes are bandwidth" "$(facts large.txt "$load") $(burst_bytes)" "[40,0,671088640,1342177280] 1342177280"
for type in WZ WZS N NS; do
	large "$type"
	same "$type is not" "$(facts large.txt "$load") $(burst_bytes)" "[0,40,0,0] 0"
done

cat >bcc.log <<'END'
TIME(s)     COMM           PID    DISK    T SECTOR     BYTES  LAT(ms)
0.000000    ledger         512    sdb     W 4096       4096      0.20
0.019000    ?              0              R 0          0        18.00
0.039000    kworker/0:1H   90     sdb     R 0          0        18.00
0.050000    ledger         512    sdb     R 0          4096      0.20
END
same "bcc's rows of no bytes are no reads" \
	"$(facts bcc.log '[.devices[].ops] | [map(.read.count), map(.write.count), map(.other.count) | add]')" "[1,1,2]"
