#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# An input that lacks a class of events says so, and yields no finding because of it.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq perl

# blkparse's text of two sound disks for 30 s. The sectors repeat, and each event has any of 4 CPUs.
awk 'BEGIN {
	for (i = 0; i < 3000; i++) for (j = 1; j <= 5; j++) {
		seed = (seed * 75 + 74) % 65537
		action = substr("QGIDC", j, 1)
		if (j == 1 || j >= 4) cpu = int(seed / 7) % 4
		printf "8,%d %d %d %.9f 512 %s %s %d + 8 [%s]\n", i % 2 * 16, cpu, ++n,
			i * 0.01 + j * 0.0001, action, i % 3 ? "W" : "R", 4096 + i % 301 * 64, j < 5 ? "db" : 0
	} }' >whole

# judge FILE: prints the stuck requests, the stalls and the faults. The notes are left in "err".
judge() {
	blksnoop report --json --input "$1" 2>err |
		jq -c '[([.devices[].stuck_count] | add // 0), ([.devices[].stall_count] | add // 0), (.diagnosis | length)]'
}

same "the whole trace is sound" "$(judge whole) $(wc -c <err)" "[0,0,0] 0"
while IFS='|' read -r name dropped told; do
	awk "{ dev = \$1; cpu = \$2; action = \$6; type = \$7 } !($dropped)" whole >part
	same "$name: no finding" "$(judge part)" "[0,0,0]"
	has "$name: told" "$(cat err)" "$told"
	rm -f part.blk && blksnoop record --input part -o part.blk 2>err
	same "$name: nor in a capture of it" "$(judge part.blk)" "[0,0,0]"
done <<'END'
only Q|action != "Q"|has no completions
no C|action == "C"|has no completions
no D|action == "D"|was block_rq_issue traced?
no C on one disk|action == "C" && dev == "8,16"|no completions for some requests (read on 8,16; write on 8,16)
no C of writes|action == "C" && type == "W"|no completions for some requests (write on 8,0; write on 8,16)
no D on one disk|action == "D" && dev == "8,16"|no issues for some requests (read on 8,16; write on 8,16)
no D or C of reads|action ~ /[DC]/ && type == "R"|no issues for some requests (read on 8,0; read on 8,16)
no events of one CPU|cpu == 1|as when a CPU's events are missing
only those of one CPU|cpu != 1|as when a CPU's events are missing
no C of one CPU|action == "C" && cpu == 1|go without a completion
no D of one CPU|action == "D" && cpu == 1|keep coming without an issue
END
for actions in I G GI QGI; do
	awk -v dropped="$actions" '!index(dropped, $6)' whole >part
	same "no $actions: no finding" "$(judge part)" "[0,0,0]"
done

stuck_in() { blksnoop report --json --input - 2>err | jq '[.devices[].stuck_count] | add'; }
same "one request that hangs among sound ones is still stuck" \
	"$(sed '5000s/ C / P /; 5000s/+ 8/+ 16/; 4996,4999s/+ 8/+ 16/' whole | stuck_in)" 1
same "so are those of a disk that stops" \
	"$(awk '$1 == "8,0" || $4 < 10 || ($4 < 10.2 && $6 != "C")' whole | stuck_in)" 10
same "or that hangs from the start" "$(awk '$1 == "8,0" || ($4 < 0.2 && $6 != "C")' whole | stuck_in)" 10

# records PERL: runs it, with record(MILLISECONDS, COMPLETES, SECTOR) to print one.
records() {
	perl -e 'sub record { print pack "VVQ<Q<V5vv", 0x65617407, 0, $_[0] * 1e6, $_[2], 4096,
		$_[1] ? 0x1810008 : 0x1410007, 1, 8 << 20, 0, 0, 0 }' -e "$1"
}
records "record(1, 0, 8); record(1000 * \$_, 0, 64), record(1000 * \$_ + 1, 1, 64) for 1 .. 3;" >sda.blktrace.0
: >sda.blktrace.2
same "where a CPU's file is missing, one lone issue is not stuck" "$(judge sda.blktrace.0)" "[0,0,0]"
has "and the CPU is named" "$(cat err)" "has no file for CPU 1"
: >sda.blktrace.1
same "as it is in the whole set" "$(judge sda.blktrace.0 | jq '.[0]')" 1

cat >preflush <<'END'
8,0 0 1 0.000000000 211 G FWFS 4000064 + 8 [jbd2]
8,0 0 2 0.000005000 211 I FWFS 4000064 + 8 [jbd2]
8,0 0 3 0.140000000 0 D WS 4000064 + 8 [swapper/0]
8,0 0 4 0.140500000 0 C WS 4000064 + 8 [0]
8,0 0 5 0.150000000 0 C WS 4000064 [0]
END
blksnoop iosnoop --input preflush >out 2>err
has "flushes without events" "$(cat err)" "no events of the cache flushes"
