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
load='.devices[0] | [.ops.write.count, .ops.other.count, .ops.other.bytes_per_s, .sizing[-1].peak_bytes_per_s, .owners[0].bytes]'
burst_bytes() { blksnoop ioburst --json --bandwidth 10 --input large.txt 2>err | jq -s '[.. | .burst_bytes? | numbers] | add'; }
large WS
same "writes are bandwidth" "$(facts large.txt "$load") $(burst_bytes)" "[40,0,0,671088640,1342177280] 1342177280"
for type in WZ WZS N NS; do
	large "$type"
	same "$type is not" "$(facts large.txt "$load") $(burst_bytes)" "[0,40,0,0,0] 0"
done
has "nor on the screen" "$(blksnoop report --all --input large.txt | tr -s ' ')" "other 40 20.5 - 32 MiB"

cat >bcc.log <<'END'
TIME(s)     COMM           PID    DISK    T SECTOR     BYTES  LAT(ms)
0.000000    ledger         512    sdb     W 4096       4096      0.20
0.019000    ?              0              R 0          0        18.00
0.039000    kworker/0:1H   90     sdb     R 0          0        18.00
0.050000    ledger         512    sdb     R 0          4096      0.20
END
same "bcc's rows of no bytes are no reads" \
	"$(facts bcc.log '[.devices[].ops] | [map(.read.count), map(.write.count), map(.other.count) | add]')" "[1,1,2]"

# A card reader with no card is polled every two seconds, beside a disk that stalls once.
polls() {
	awk -v type="$1" 'BEGIN { for (i = 1; i <= 3; i++) {
		printf "kworker/0:2-61 [001] d..1 %d.000000: block_rq_issue: 8,48 %s 0 (00 00) 0 + 0 [kworker/0:2]\n", 2 * i, type
		printf "<idle>-0 [001] d..1 %d.000900: block_rq_complete: 8,48 %s (00 00) 18446744073709551615 + 0 [-5]\n", 2 * i, type } }'
	awk 'BEGIN { for (i = 0; i < 60; i++) print 7 + i, 7.0003 + i + (i == 50) / 2, "ledger", 9, "R", "8,0", i * 8, 8 }' | trace_of
}
troubles='[.devices[] | [.dev, .finding, .error_count, .refused_commands]]'
polls N >polls.txt
same "failed polls do not outrank a stall" "$(facts polls.txt "$troubles")" '[["8,0","stalls",0,0],["8,48","too_little_data",3,3]]'
has "but are told" "$(facts polls.txt '.devices[1].verdict')" "It refused 3 commands"
same "and listed" "$(facts polls.txt '.devices[1].errors')" '[{"code":-5,"name":"EIO","count":3}]'
{ cat polls.txt && echo "70 70.001 dd 5 R 8,48 0 8" | trace_of | sed 's/\[0\]$/[-5]/'; } >both.txt
has "a count of errors agrees with its list" "$(facts both.txt '[.devices[].verdict]')" "8,48 returned 4 errors (4 EIO);"
has "and the diagnosis counts only what lost data" "$(facts both.txt '[.diagnosis[].text]')" "8,48 failed 1 request, with EIO."
sed 1d polls.txt >late.txt
same "nor does one whose issue is missing" "$(facts late.txt "$troubles")" '[["8,0","stalls",0,0],["8,48","too_little_data",3,3]]'
for request in "FF 8,0 0 0" "N 8,0 0 2048" "ZR 8,0 524288 0" "R 8,0 0 1"; do
	echo "1 1.001 dd 5 $request" | trace_of | sed 's/\[0\]$/[-5]/' >failed.txt
	same "a failed $request is an error" "$(facts failed.txt "$troubles")" '[["8,0","errors",1,0]]'
done
