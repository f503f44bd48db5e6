#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# watch's incidents, and their folder, from saved input.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# load SECONDS RATE [START:LENGTH[:DEV]]...: quick reads of 8,0 from time 1 on, and some slow writes.
load() {
	awk 'BEGIN {
		for (i = 0; i < ARGV[1] * ARGV[2]; i++)
			printf "%.6f %.6f db 7 R 8,0 %d 8\n", 1 + i / ARGV[2], 1.0002 + i / ARGV[2], i * 7919 % 1000003 * 8
		for (i = 3; i < ARGC; i++) {
			parts = split(ARGV[i], slow, ":")
			printf "%.6f %.6f w%d %d WS %s %d 8\n", 1 + slow[1], 1 + slow[1] + slow[2], i - 2, 100 + i,
				(parts > 2 ? slow[3] : "8,0"), 9000000 + i * 8
		}
	}' "$@" | trace_of >load.txt
}
incidents() {
	fields=$1
	shift
	blksnoop watch --json --input load.txt "$@" | jq -c "[$fields]" | tr -d '"' | xargs
}
series() { seq "$1" "$2" "$3" | sed "s/\$/:$4/"; }

load 200 10 20:0.4 100:2 130:0.6 131:0.7 170:0.5
same "waits of --slow are incidents, those together are one, and each has its own diagnosis" \
	"$(incidents '.time_s, .duration_s, .reason, .where, .victim, .wait_us, .ongoing')" \
	"[100,2,slow,device,w2,2000000,false] [130,1.7,slow,device,w4,700000,false] [170,0.5,slow,device,w5,500000,false]"
same "--slow takes a unit" "$(incidents .victim --slow 1s)" "[w2]"
same "or milliseconds" "$(incidents .victim --slow 300)" "[w1] [w2] [w4] [w5]"

blksnoop watch --input load.txt --dir saved --keep 20 >out
same "each is a capture and a report, for their owner alone" "$(stat -c '%a %n' saved saved/* | xargs)" \
	"700 saved$(for time in 100 130 170; do printf ' 600 saved/000%ss-8_0.%s' "$time" blk "$time" txt; done)"
has "the line has the time and the diagnosis" "$(head -n 1 out)" "+100.000s w2 waited 2 s for a write"
has "and the file" "$(head -n 1 out)" "Saved as saved/000100s-8_0.blk"
same "the report is that of the capture" "$(cat saved/000100s-8_0.txt)" "$(blksnoop report --input saved/000100s-8_0.blk)"
blksnoop iosnoop -ts --stats --input saved/000100s-8_0.blk >rows 2>err
between "which starts --keep before" "$(awk '/ R / { print $1; exit }' rows)" 71 81
between "and ends shortly after" "$(awk '/ R / { last = $1 } END { print last }' rows)" 105 107
same "with nothing lost or cut short" "$(wc -l <err) $(audit lost_events)" "1 0"

blksnoop watch --input load.txt --dir longer >out
has "a report that holds an earlier, worse stall opens with its own" "$(head -n 1 longer/000130s-8_0.txt)" \
	"w4 waited 700 ms"

blksnoop watch --input load.txt --dir saved --slow 1s >out
has "no file is overwritten" "$(cat out)" "saved/000100s_2-8_0.blk"

# shellcheck disable=SC2046 # a word for each wait
load 8000 1 $(series 10 2 7900 0.6) 500:0.6:8,16 1000:1.5
same "a fault of hours is told hourly, and hides neither another disk nor a worse wait" \
	"$(incidents '(.time_s | floor), .device, .ongoing, .untold > 0')" \
	"[10,8,0,true,false] [500,8,16,false,true] [1000,8,0,true,true] [4662,8,0,true,true]"
# shellcheck disable=SC2046
load 2000 1 $(series 10 10 1900 0.6)
same "one that keeps returning gets ten, then one each ten minutes" "$(incidents .time_s)" \
	"$({ seq 10 10 100 && seq 620 600 1820; } | sed 's/.*/[&]/' | xargs)"

# shellcheck disable=SC2046
load 200 1 10:0.55 $(series 16 10 146 0.55) $(series 11 2 151 0.45) 170:0.55
same "one whose waits hover about --slow is told once, and again after a pause" \
	"$(incidents '.time_s, .ongoing')" "[10,true] [170,false]"
same "a request and its thread's wait go untold as one" "$(incidents .untold)" "[0] [8]"
# shellcheck disable=SC2046
load 40 1 10:0.55 20:0.55 30:0.55 $(series 11 2 19 0.2) $(series 21 2 29 0.45:8,16)
same "neither short waits nor another disk's make one of two" "$(incidents '.time_s, .duration_s')" \
	"[10,0.55] [20,0.55] [30,0.55]"
# shellcheck disable=SC2046
load 200 1 10:30 100:20 $(series 1 2 151 0.45)
same "nor do waits that are far shorter than a hang hide the next" "$(incidents '.time_s, .duration_s')" "[10,30] [100,20]"

echo "1 1.001 dd 5 R 8,0 0 8" | trace_of | sed 's/\[0\]$/[-5]/' >load.txt
same "an error is an incident" "$(incidents '.reason, .errors, .victim, .wait_us')" "[error,1,dd,1000]"
has "in words" "$(blksnoop watch --input load.txt)" "+0.000s 8,0 failed 1 request, with EIO. dd waited 1 ms for a read"
{ echo "1 1.001 udisks 5 N 8,48 0 0" | trace_of | sed 's/\[0\]$/[-5]/' && echo "9 10 dd 5 R 8,0 0 8" | trace_of; } >load.txt
same "a card reader's poll is none" "$(incidents .reason)" "[slow]"
load 5 10 1:100
sed -i '$d' load.txt
same "a request that never ends is one" "$(incidents '.reason, .victim, .ongoing')" "[stuck,w1,true]"

# shellcheck disable=SC2046
load 80 2000 $(series 9 10 79 0.6)
mkdir small
cp saved/000100s-8_0.blk small/000001s-8_0.blk
head -c 2000000 /dev/zero >small/notes
blksnoop watch --input load.txt --dir small --max-size 1 --until 15 >out
echo "my notes" >>small/000009s-8_0.txt
blksnoop watch --input load.txt --dir small --max-size 1 >out
same "--max-size removes the oldest, and nothing that others wrote or changed" "$(cd small && echo *)" \
	"000001s-8_0.blk 000009s-8_0.txt 000069s-8_0.blk 000069s-8_0.txt 000079s-8_0.blk 000079s-8_0.txt notes"
between "the rest are within it" "$(cat small/0000[67]* small/.blksnoop* | wc -c)" 600000 1048576
same "a capture that the limit shortened has its stall" \
	"$(blksnoop report --json --input small/000069s-8_0.blk | jq -r '.diagnosis[0].wait_us')" 600000

same "a cgroup's limit is named, though its events name no task" \
	"$(blksnoop watch --json --input "$TESTS_DIR/data/drills/cgroup_iops.blk" | jq -r '.where, .victim, .cgroup' | xargs)" \
	"cgroup reader /svc"

refuses "a folder that cannot be made fails at once" 1 "cannot use no/such as a folder" \
	blksnoop watch --input load.txt --dir no/such
refuses "a log cannot be saved" 1 "lacks the events" \
	blksnoop watch --input "$TESTS_DIR/data/logs/iosnoop-ts.log" --dir saved
refuses "--slow 0" 2 "--slow must be more than 0" blksnoop watch --slow 0
