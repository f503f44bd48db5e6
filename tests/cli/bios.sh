#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Waits above the request: for admission, and inside stacked devices.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

bios=$TESTS_DIR/data/bios

report_on() {
	input=$1
	shift
	blksnoop report --json --input "$bios/$input" "$@" >report.json
}

query() { jq -r "$1" report.json | xargs; }

# matches_application CAPTURE QUERY: within a tenth of its longest wait.
matches_application() {
	felt=$(awk -v name="$1" '$1 == name { print $2 }' "$bios/waits")
	between "  the longest wait is the application's" "$(query "$2 | floor")" $((felt * 9 / 10)) "$felt"
}

report_on admission.txt
same "a wait for a request is a stall" "$(query '.devices[0].finding')" stalls
same "  which the disk had no part in" "$(query '.devices[0].ops.write | .max_us, .total_max_us, .admission_s')" "295 2000300 2.000236"
has "  and is on the screen" "$(blksnoop report --all --input "$bios/admission.txt")" "In all"

lacks "but not where it adds nothing" "$(head -n 13 "$bios/admission.txt" | blksnoop report --all --input -)" "In all"

grep -v block_bio_queue "$bios/admission.txt" >requests.txt
blksnoop report --json --input requests.txt >report.json
same "without bios the whole wait is not known" "$(query '.devices[0].ops.write | .count, .total_max_us, .admission_s')" "60 null null"

report_on 6.1-volume.blk
same "a volume counts only its own I/O" "$(query '.devices[0].ops | .read.count, .write.count, .flush.count')" "0 40 40"
same "  and so does its stack" "$(query '.stacks[] | .label, .count')" "lv 80"
same "  but its disk counts the neighbour's too" \
	"$(blksnoop report --json --input "$bios/6.1-volume.blk" -d vdc | jq '.devices[0].ops.read.count')" 25

report_on 6.1-partition.blk
same "a partition counts only its own I/O" "$(query '.devices[] | .name, .ops.read.total_max_us > 0, .ops.read.count')" "vdc2 true 40"

report_on 6.1-delay.blk
same "each layer knows what is beneath it" "$(query '.stacks[] | .label, .beneath[], .count')" "lv vdc 40 slow dm-0 40"
between "  40 delays of 50 ms are inside the upper" "$(query '.stacks[1].inside_s * 1000 | floor')" 2000 3500
between "  and not in the lower" "$(query '.stacks[0].inside_s * 1000 | floor')" 0 20

for capture in 5.10-crypt 6.12-crypt; do
	report_on $capture.blk
	same "$capture is followed through its workers" "$(query '.stacks[] | .beneath[], .count, .inside_share > 0.8')" "vdd 24 true"
	matches_application $capture '.stacks[0].max_us'
done

report_on 6.1-mirror.blk
same "a mirror's slow leg and flushes are beneath it" "$(query '.stacks[] | .name, .beneath[], .count, .inside_share < 0.05')" "md0 vda vdb 40 true"
matches_application 6.1-mirror '.stacks[0].max_us'

report_on 6.1-mirror.blk -d vda
same "a mirror is not judged by one leg" "$(query '(.stacks | length), .devices[].name')" "0 vda"

report_on 6.1-zram.blk -d zram0
same "zram spends all its time inside" "$(query '.stacks[] | .name, .count, .inside_share == 1')" "zram0 40 true"
has "  and has a verdict of its own" "$(blksnoop report -d zram0 --input "$bios/6.1-zram.blk" | head -n 1)" \
	"zram0 is healthy: no long wait or error. Of its 40 bios,"
has "  in JSON too" "$(query '.stacks[0].verdict')" "zram0 is healthy"
matches_application 6.1-zram '.stacks[0].max_us'

report_on 6.1-tags.blk
same "eight readers share two tags" "$(query '.devices[0].ops.read | .count, .max_us < 100000')" "64 true"
matches_application 6.1-tags '.devices[0].ops.read.total_max_us'
