#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The diagnosis that opens a report: whom it names, and what it must not say.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

# trace PROGRAM: writes trace.txt. request() and send() take milliseconds, and calm() makes 100 quick reads.
trace() {
	awk 'function event(ms, task, name, rest) {
		if (!(task in pids)) pids[task] = 100 + tasks++
		printf "%.6f %s-%d [000] ..... %.6f: %s: %s\n", 10 + ms / 1000, task, task == "<idle>" ? 0 : pids[task], 10 + ms / 1000, name, rest
	}
	function request(task, at, queued, served, error,   place) {
		place = (sector += 64) " + 8"
		event(at, task, "block_getrq", disk " R " place " [" task "]")
		event(at + queued + 0.001, task, "block_rq_issue", disk " R 4096 () " place " [" task "]")
		event(at + queued + served, "<idle>", "block_rq_complete", disk " R () " place " [" (error + 0) "]")
	}
	function send(task, at, served, type, sectors,   place) {
		place = (sectors ? sector += sectors : 0) " + " sectors
		event(at, task, "block_getrq", disk " " type " " place " [" task "]")
		event(at + 0.001, task, "block_rq_issue", disk " " type " " sectors * 512 " () " place " [" task "]")
		event(at + served, "<idle>", "block_rq_complete", disk " " type " () " place " [0]")
	}
	function calm(   i) { for (i = 0; i < 100; i++) request("app", i * 5, 0, 1) }
	BEGIN { disk = "8,0"; '"$1"' }' | sort -n | cut -d' ' -f2- >trace.txt
}

faults() {
	blksnoop report --json --input "$1" 2>err |
		jq -r '.diagnosis | map("\(.where) \(.why) \(.device) \(.victim) \(.wait_us / 1000 | round) \(.culprit)") | "[\(join("; "))]"'
}

screen() { blksnoop report --all --input "$1" 2>err | tr -s ' \n' ' '; }

# finds NAME PROGRAM FAULTS
finds() {
	trace "$2"
	same "$1" "$(faults trace.txt)" "[$3]"
}

finds "nothing was slow" 'calm()' ""
has "healthy says what it did not see" "$(screen trace.txt)" "Not measured in this input: admission, stacks,"
same "and so does JSON" "$(blksnoop report --json --fail-on-finding --input trace.txt | jq -c '[.not_measured[0], .host.name]')" \
	'["admission",null]'
finds "one hiccup is no diagnosis" 'calm(); request("app", 600, 0, 60)' ""
has "but it is a finding" "$(exits 3 blksnoop report --fail-on-finding --input trace.txt)" "stalled once"
finds "short waits that last are one" 'calm(); for (i = 0; i < 30; i++) request("app", 600 + i * 50, 0, 40)' \
	"device slowed 8,0 app 40 null"

finds "the queue before a slow disk is not blamed too" \
	'calm(); for (i = 0; i < 8; i++) request("app", 600, i * 200, 200)' "device slowed 8,0 app 1600 null"
has "and the verdict agrees" "$(screen trace.txt)" "88% of it queued for the slow device"
finds "the queue before a quick disk is" \
	'calm(); for (i = 0; i < 200; i++) request("app", 600, i, 1)' "scheduler own_load 8,0 app 200 null"
has "and the victim is not its own culprit" "$(screen trace.txt)" "behind its own load"
finds "two faults, the greater loss first" \
	'calm(); request("app", 600, 0, 300); disk = "8,16"; calm(); request("other", 600, 700, 1)' \
	"scheduler unknown 8,16 other 701 null; device slowed 8,0 app 300 null"
same "it opens the screen" "$(blksnoop report --input trace.txt | head -n 1 | cut -c -19)" "other waited 701 ms"
has "and the page" "$(blksnoop report --html - --input trace.txt | grep -m 1 '<p')" "other waited 701 ms"

finds "whoever floods a disk is the culprit, though it waits longest" \
	'calm(); for (i = 0; i < 400; i++) request("hog", 600, 0, i + 1); request("app", 601, 0, 250.5)' \
	"device neighbour 8,0 app 251 hog; device own_load 8,0 hog 400 null"
flooded_by() { echo "calm(); for (i = 0; i < 400; i++) request(\"$1\", 600, 0, i + 1); request(\"app\", 601, 0, 250.5)"; }
for task in mmcqd/0 irq/42-ufshcd f2fs_ckpt-254:6 kjournald; do
	finds "$task is the kernel's own work, and no victim" "$(flooded_by "$task")" "device neighbour 8,0 app 251 $task"
	same "  which no limit would hold back" \
		"$(blksnoop report --json --input trace.txt 2>err | jq -r '.diagnosis[0] | .action, (.text | test("io.max|ionice"))' | xargs)" "null false"
done
trace "$(flooded_by '?')"
same "a task without a name is no culprit" \
	"$(blksnoop report --json --input trace.txt 2>err | jq -c '.diagnosis | map([.victim, .culprit, .action])')" '[["app",null,null]]'
finds "a task without a name is no victim" 'calm(); request("?", 600, 0, 300)' "device slowed 8,0 null 300 null"
has "nor an owner" "$(screen trace.txt)" "unnamed tasks"
finds "a disk that froze has no culprit" \
	'calm(); for (i = 0; i < 400; i++) request("hog", 601, 0, 500 + i / 100); request("app", 600, 0, 510)' \
	"device slowed 8,0 app 510 null; device slowed 8,0 hog 504 null"
has "and its victims share a paragraph" "$(screen trace.txt)" "The same held up hog (pid 102), for up to 504 ms."
# flood MIB MS: that much is written from then on, and app waits behind a flush at 3 s.
flood() {
	echo "calm(); for (i = 0; i < $1; i++) send(\"hog\", $2 + i, 0.9, \"W\", 2048)
		send(\"hog\", 3000, 200, \"FF\", 0); request(\"app\", 3001, 0, 199.5)"
}
finds "a long flush is due to whoever filled the cache" "$(flood 150 2800)" \
	"device neighbour 8,0 app 200 hog; device unknown 8,0 hog 200 null"
unexplained="device unknown 8,0 hog 200 null; device unknown 8,0 app 200 null"
finds "but not to a little data" "$(flood 5 2800)" "$unexplained"
has "which leaves the disk to blame" "$(screen trace.txt)" "Most of the wait was a flush of the disk's cache."
finds "nor to data from long before" "$(flood 150 600)" "$unexplained"
finds "nor to data that was flushed already" "$(flood 150 2800); send(\"hog\", 2990, 1, \"FF\", 0)" \
	"$unexplained"
finds "a trickle explains no wait" \
	'calm(); for (i = 0; i < 200; i++) request("light", 600 + i * 5, 0, 0.2); request("app", 601, 900, 1)' \
	"scheduler unknown 8,0 app 901 null"
finds "nor does a steady load that itself went through quickly" \
	'calm(); for (i = 0; i < 1000; i++) request("steady", 600 + i, 0, 0.9); request("app", 601, 0, 900)' \
	"device unknown 8,0 app 900 null"
finds "nor the load on a disk that is always slow" \
	'request("app", 0, 0, 300); for (i = 0; i < 100; i++) request("hog", 400 + i * 10, 0, 300); request("app", 900, 0, 310)' \
	"device unknown 8,0 hog 300 null; device unknown 8,0 app 310 null"
same "a request that is never issued is not the disk's fault" \
	"$(faults "$TESTS_DIR/data/pairing/stuck-in-scheduler.txt" | cut -c -27)" "[scheduler unknown 8,0 db 1"
trace 'calm(); for (i = 0; i < 8; i++) request("kworker/u4:1", 600, i * 200, 200)'
has "a short spell of slow writeback is a finding" \
	"$(sed 's/ R / W /' trace.txt | exits 3 blksnoop report --fail-on-finding --input - | tr '\n' ' ')" "The slowest request took 1.6 s"
trace 'calm(); for (i = 0; i < 16; i++) request("kworker/u4:1", 600, i * 200, 200)'
sed 's/ R / W /' trace.txt >writeback.txt
same "writeback is no victim" "$(faults writeback.txt)" "[device slowed 8,0 null 3200 null]"
has "but its wait is told" "$(screen writeback.txt)" "A background write took up to 3.2 s"
has "for what it is" "$(screen writeback.txt)" "No application was seen to wait long for that disk."
finds "errors" 'calm(); request("app", 600, 0, 2, -5)' "device errors 8,0 app 2 null"
has "come first in their sentence" "$(screen trace.txt | cut -c -40)" "8,0 failed 1 request, with EIO."

# Each wait is the longest that the application timed itself, in milliseconds.
# Where there are several entries for one layer of one device, the first speaks for them.
drills=$TESTS_DIR/data/drills
while read -r drill expected; do
	same "$drill" "$(blksnoop report --json --input "$drills/$drill.blk" | jq -r '.diagnosis |
		reduce .[] as $f ([]; if any(.[]; .where == $f.where and .device == $f.device) then . else . + [$f] end) |
		map("\(.where) \(.device) \(.victim) \(.wait_us / 1000 | round) \(.culprit)") | "[\(join("; "))]"')" "[$expected]"
done <<'END'
lower_disk      device nullb0 reader 400 null
mirror_leg      device nullb1 writer 400 null
slow_commit     device nullb0 kv 601 null
neighbour       device vdd kv 3758 dd
btrfs_flood     device vdb kv 2397 dd
crypt_on_limit  device vdd writer 1397 null
scheduler       scheduler nullb0 reader 3725 null
no_tags         admission nullb0 reader 5324 null
iocost          admission nullb0 reader 1067 null
lower_layer     stack dm-0 reader 512 null
two_faults      stack dm-0 reader 1223 null; device nullb1 writer 400 null
cgroup_iops     cgroup nullb0 reader 900 null
cgroup_bytes    cgroup nullb0 writer 514 null
stopped_journal filesystem nullb0 kv 1502 null
database
END
same "a culprit has its cgroup and its file" \
	"$(blksnoop report --json --input "$drills/neighbour.blk" | jq -r '.diagnosis[0] | .cgroup, .path' | xargs)" "/backup /data/dump"
has "a limit is named with its cgroup" "$(screen "$drills/cgroup_iops.blk")" "io.max of cgroup /svc allows 2 read IOPS on nullb0"
has "a slow leg with its peer" "$(screen "$drills/mirror_leg.blk" | cut -c -170)" "nullb1 took 395 times as long as nullb0"
has "the verdict is of the device that was named" \
	"$(blksnoop report --json --input "$drills/lower_layer.blk" | jq -r '.devices[0].verdict')" "top (dm-1) was slow"
has "a sound disk does not hide a finding" \
	"$(exits 3 blksnoop report --all --fail-on-finding --input "$drills/cgroup_bytes.blk")" "nullb0 is healthy"
has "a healthy disk is called so" "$(screen "$drills/lower_layer.blk")" "Beneath it, nullb0 is healthy"
lacks "but not one that did too little to judge" "$(screen "$TESTS_DIR/data/bios/5.10-crypt.blk")" "healthy"
page=$(TZ=UTC blksnoop report --html - --input "$drills/stopped_journal.blk")
for part in ", Linux 6.1" "times are in UTC (+0000)" "Scheduler none; /data (ext4 on nullb0)" "file system: 1.5"; do
	has "the page has: $part" "$page" "$part"
done
