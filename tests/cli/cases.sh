#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Small traces that other tracers get wrong, and recordings of real kernels with known totals.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq gzip

for trace in "$TESTS_DIR"/data/cases/*.txt; do
	case $trace in */Q-*) flags=-tsQ ;; *) flags=-ts ;; esac
	prints "${trace##*/}" blksnoop iosnoop "$flags" --input "$trace" <"${trace%.txt}.expected"
	blksnoop record --force -o case.blk --input "$trace" 2>err
	prints "${trace##*/} as a capture" blksnoop iosnoop "$flags" --input case.blk <"${trace%.txt}.expected"
done

recordings=$TESTS_DIR/data/recordings
for truth in "$recordings"/*/truth.json; do
	folder=${truth%/*}
	name=${folder##*/}
	gzip -dc "$folder/trace.txt.gz" >"$name.txt"
	blksnoop report --json --input "$name.txt" >"$name.json" 2>err
	if [ "$(jq .exact "$truth")" = true ]; then
		same "$name: totals" "$(jq -S '[.devices[] | { (.dev): (.ops | {
			reads: .read.count, read_bytes: .read.bytes, write_bytes: .write.bytes,
			discard_bytes: .discard.bytes, flushes: .flush.count }) }] | add' "$name.json")" "$(jq -S .devices "$truth")"
	fi
	if [ "$(jq 'has("ceiling")' "$truth")" = true ]; then
		same "$name: ceiling" "$(jq -r --slurpfile truth "$truth" '.devices[0].ceiling as $got |
			$truth[0].ceiling | to_entries[] | if .key == "kind" then $got.kind
			else ($got[.key] / .value - 1 | fabs) <= 0.03 end' "$name.json" | uniq | xargs)" \
			"$(jq -r '.ceiling | .kind, (select(length > 1) | true)' "$truth" | xargs)"
	fi
	if [ "$(jq 'has("stall_owners")' "$truth")" = true ]; then
		same "$name: stalls" "$(jq -c '[.devices[0].stalls[].top_comm]' "$name.json")" "$(jq -c .stall_owners "$truth")"
	fi
	if [ -f "$folder/trace.dat" ] && built_with tracecmd; then
		same "$name: trace.dat gives the rows of its text" \
			"$(blksnoop iosnoop -ts --input "$folder/trace.dat" 2>err)" \
			"$(blksnoop iosnoop -ts --input "$name.txt" 2>err)"
	fi
	fits "$name: every section fits 80 columns" "$(blksnoop report --all --volume gp3 --input "$name.txt" 2>err)" 80
done

fact() { jq -c "$2" "$1.json"; }
same "marks in trace_pipe" "$(fact 6.1-lost-pipe .audit.lost_events)" 10089
same "an overwritten buffer" "$(fact 6.1-overwritten .audit.lost_events)" 6894
same "SCSI on 6.1" "$(fact 6.1-scsi '[.audit | .requeues, .unmatched, .in_flight] + [.devices[0] | .ops.other.count, .errors[]]')" \
	'[14,0,0,10,{"code":-61,"name":"ENODATA","count":2},{"code":-5,"name":"EIO","count":52}]'
same "SCSI on 5.10" "$(fact 5.10-scsi '[.audit | .requeues, .errors, .unmatched, .in_flight]')" '[127,2,0,0]'
same "a flat rate with nothing waiting" "$(fact 6.1-ceiling-none '.devices[0] | [.finding, .stalls]')" '["healthy",[]]'
same "bursts of 200 ms" "$(fact 6.1-iops-30s '[.devices[0].stalls[].start_s | floor]')" '[6,9,12,16]'
same "owners, not issuers" \
	"$(blksnoop biosnoop --input 6.1-two-procs.txt | sed 1d | cut -c13-26 | sort | uniq -c | xargs)" "200 log writer 300 reader"
if built_with tracecmd; then
	blksnoop iosnoop --input "$recordings/6.1-dropped/trace.dat" >out 2>err
	same "loss that only the statistics show" "$(audit lost_events)" 6830
	for name in v6 v7 twice; do
		same "events in an instance: $name" "$(blksnoop iosnoop --input "$TESTS_DIR/data/instances/$name.dat" 2>err | grep -c reader)" 12
	done
	refuses "a clock that only counts" 1 "unknown units" blksnoop iosnoop --input "$TESTS_DIR/data/instances/counter-clock.dat"
	head -c 30000 "$recordings/6.12-smoke/trace.dat" >cut.dat
	refuses "a cut trace.dat" 1 "damaged or cut" blksnoop iosnoop --input cut.dat
	# shellcheck disable=SC2016 # for the inner shell
	refuses "a trace.dat from a pipe" 1 "plain file" sh -c 'head -c 100 "$1" | blksnoop iosnoop --input -' sh cut.dat
fi

# Each format version's capture must open, whole, for ever.
for capture in "$TESTS_DIR"/data/captures/*.blk; do
	same "${capture##*/} is whole" "$(blksnoop biosnoop -tQ --input "$capture" 2>&1)" "$(cat "${capture%.blk}.expected")"
done

# Each segment starts as the file does.
second=$(grep -abo BLK "$TESTS_DIR/data/captures/v2.blk" | sed -n '2s/:.*//p')
tail -c +"$second" "$TESTS_DIR/data/captures/v2.blk" >late.blk
same "a capture without its first segment" "$(blksnoop report --json --input late.blk |
	jq -c '[.audit.requests, .audit.lost_events, .interrupted, .devices[0].kernel_counters]')" '[32,0,false,"unknown"]'
