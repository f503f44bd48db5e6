#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The file and the process behind each byte, on ext4, XFS and btrfs. The truth is what the load
# asked for, in a size of its own for each file, and where FIEMAP says that the file lies.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

need mkfs.ext4 mkfs.xfs mkfs.btrfs filefrag
mkdir mnt bin
mnt=$(pwd -P)/mnt
odd=$(printf 'a<b>\033[31m"\nc')

# as NAME PROGRAM ARGUMENT...: runs the program under another name.
as() {
	name=$1
	ln -sf "$(command -v "$2")" "bin/$name"
	shift 2
	"bin/$name" "$@" >load 2>&1 || fault "$name failed: $(cat load)"
}

# put NAME FILE KIB [OPERAND...]
put() {
	name=$1 file=$2 count=$(($3 / 64))
	shift 3
	as "$name" dd if=/dev/urandom of="mnt/$file" bs=64k count="$count" iflag=fullblock "$@"
}

# engine NAME ENGINE DIRECTION KIB [OPTION...]: fio on the file of that name.
engine() {
	name=$1 options="--ioengine=$2 --rw=$3 --size=${4}k"
	shift 4
	# shellcheck disable=SC2086 # a list of options
	as "$name" fio --name=job --filename="mnt/$name" --invalidate=0 --bs=16k $options "$@"
}

prepare() {
	"mkfs.$1" -q "$node" >/dev/null 2>&1 || fault "mkfs.$1 failed"
	mount "$node" mnt || skip "$1 cannot be mounted"
	put old buffered_read 3072
	put old direct_read 2560
	put old mmap_read 1536
	put old uring_read 1280
	put old mmap_write 1664
	put old overwritten 896
	umount mnt
	# The kernel would zero ext4's tables of inodes meanwhile, and no event tells of that.
	mount -o "$([ "$1" = ext4 ] && echo noinit_itable || echo rw)" "$node" mnt
	cat mnt/overwritten >/dev/null
}

# The kernel may write the file at any time, so this fails if it wrote anything before the trace began.
start_while_dirty() {
	rm -f mnt/dirty_before && sync -f mnt
	before=$(counters "$disk")
	put early dirty_before 1024
	start report --json -d "$node"
	if ! is_idle "$disk" || [ "$(counted "$disk" "$before" | cut -d' ' -f3)" -ne 0 ]; then
		stop INT
		return 1
	fi
}

# A buffered writer has long exited when its pages are written.
load() {
	as buffered_read dd if=mnt/buffered_read of=/dev/null bs=64k
	engine direct_read libaio randread 2560 --direct=1
	engine mmap_read mmap read 1536
	engine uring_read "$uring" randread 1280 --direct=1 --iodepth=8
	put buffered_write buffered_write 4096
	put direct_write direct_write 3584 oflag=direct
	put fsynced fsynced 2048 conv=fsync
	put overwritten overwritten 896 conv=notrunc
	put odd "$odd" 4608
	engine mmap_write mmap write 1664
	engine uring_write "$uring" write 1152 --direct=1 --iodepth=8 --fallocate=none
	sync -f mnt
}

expected='"a<b>\u001b[31m\"\nc" 0 4608 odd
buffered_write 0 4096 buffered_write
direct_write 0 3584 direct_write
mmap_write 1664 1664 mmap_write
buffered_read 3072 0 buffered_read
direct_read 2560 0 direct_read
fsynced 0 2048 fsynced
mmap_read 1536 0 mmap_read
uring_read 1280 0 uring_read
uring_write 0 1152 uring_write
overwritten 0 896 overwritten'

# listed JSON: the name, KiB read, KiB written and process of each file.
listed() {
	jq -r --arg mnt "$mnt/" '.devices[0].files[] | select(.kind == "file") |
		(.path // "?" | ltrimstr($mnt) | if test("^[\\w?]+$") and length < 20 then . else @json end) +
		" \(.read_bytes / 1024) \(.write_bytes / 1024) \(.comm)"' "$1"
}

# on_disk FILE: the KiB of the requests in "rows" that fall within the file's extents.
on_disk() {
	filefrag -v -b512 "mnt/$1" | tr -d : | sed 's/\.\./ /g' | awk '
		NR == FNR { if ($1 ~ /^[0-9]+$/) { first[$1] = $4; end[$1] = $5 + 1 } next }
		$NF ~ /^[0-9]+\.[0-9][0-9]$/ && $(NF - 4) ~ /^(R|F?W)/ {
			from = $(NF - 2); to = from + $(NF - 1) / 512
			for (i in first) {
				low = from > first[i] ? from : first[i]; high = to < end[i] ? to : end[i]
				if (high > low) sectors += high - low
			}
		}
		END { print sectors / 2 }' - rows
}

uring=io_uring
fio --name=probe --filename="$node" --ioengine=$uring --size=4k >/dev/null 2>&1 || uring=libaio

for type in ext4 xfs btrfs; do
	make_loop "ram/$type" 400M
	prepare $type
	"$BLKSNOOP" record -d "$node" -o $type.blk 2>recording &
	recorder=$!
	await grep -qs 'recording to' recording
	start report --json -d "$node"
	load
	stop_once_named /mnt/uring_write /mnt/buffered_write /mnt/mmap_write
	await grep -q /uring_write $type.blk
	kill -INT $recorder
	exits 0 wait $recorder
	blksnoop report --json --input $type.blk >replayed

	same "$type: each file has its bytes and its process" "$(listed out)" "$expected"
	same "$type: a capture gives the same list" "$(listed replayed)" "$expected"
	same "$type: the files sum to the device's totals" \
		"$(jq -c '.devices[0].files | [(map(.read_bytes) | add), (map(.write_bytes) | add)]' out)" \
		"$(jq -c '.devices[0].ops | [.read.bytes, .write.bytes]' out)"
	kinds=file,journal,metadata
	[ $type != btrfs ] || kinds=file,metadata
	same "$type: all else is labelled" \
		"$(jq -r '.devices[0].files | map(.kind) | unique | join(",")' out)" $kinds
	# On btrfs, FIEMAP gives logical addresses.
	if [ $type != btrfs ]; then
		blksnoop iosnoop --input $type.blk >rows
		same "$type: FIEMAP agrees" "$(listed out | awk '!/^"/ { print $1, $2 + $3 }')" \
			"$(printf '%s\n' "$expected" | awk '!/^"/ { print $1 }' |
				while read -r file; do echo "$file $(on_disk "$file")"; done)"
	fi

	# One thread reads the start of a file, and then the device's node.
	start report --json -d "$node"
	as reader fio --name=job --direct=1 --bs=64k --filename="mnt/direct_read:$node" \
		--filesize=1m --file_service_type=sequential --invalidate=0 --readonly
	sleep 0.1
	stop INT
	same "$type: reads of the node are not the file's" \
		"$(jq '.devices[0].files[] | select(.kind == "unknown").read_bytes / 1024' out)" 1024

	await start_while_dirty
	sync -f mnt
	stop_once_named /mnt/dirty_before
	same "$type: pages that were dirty before are the kernel's" "$(listed out)" \
		"dirty_before 0 1024 kernel writeback"

	# Each file takes the inode and the blocks that the one before has just given up.
	start report --json -d "$node"
	for kib in 64 128 192 256 320 384; do
		put writer "size_$kib" $kib conv=fsync
		[ $kib != 192 ] || sleep 0.5
		[ $kib = 384 ] || rm "mnt/size_$kib"
	done
	await reports size_384
	as raw dd if="$node" of=/dev/null bs=1M count=400 iflag=direct
	sleep 0.3
	exits 0 umount mnt
	stop INT
	keep_last_report
	same "$type: reused inodes are kept apart" "$(listed out | awk '$3 { print $3 }' | xargs)" \
		"384 320 256 192 128 64"
	same "$type: none has another's name" \
		"$(listed out | awk '$3 && ($1 == "?" || $1 == "size_" $3)' | wc -l)" 6
	has "$type: the one that stays is named" "$(listed out | cut -d' ' -f1,3)" "size_384 384"
done

same "a capture with paths is its owner's alone" "$(stat -c %a ext4.blk)" 600
blksnoop report --all --html page.html --input ext4.blk >screen
has "the screen lists files" "$(cat screen)" /mnt/buffered_write
has "a path is escaped in HTML" "$(cat page.html)" 'a&#60;b&#62;'

start report --json -d "$node"
as raw dd if="$node" of=/dev/null bs=64k count=4 iflag=direct
stop INT
same "I/O to a device that is not mounted is labelled so" \
	"$(jq -r '.devices[0].files[] | "\(.kind) \(.path) \(.read_bytes)"' out)" "device $node 262144"

start report --all -d "$node"
as waker dd if="$node" of=/dev/null bs=4k count=1 iflag=direct
stop INT
has "an idle disk lists what touched it" "$(tr -s ' ' <out)" "waker read 4 KiB $node"

start report --json -d "$node"
mkfifo gate
unshare -m sh -c "mount $node mnt && echo && read -r _" <>gate >mounted &
holder=$!
await test -s mounted
read_there() { nsenter -m -t $holder dd if="$mnt/$1" of=/dev/null bs=64k ${2:+"$2"} 2>load; }
is_picked_up() { read_there buffered_read iflag=direct && reports /mnt/buffered_read; }
await is_picked_up
exits 0 read_there direct_read
stop_once_named /mnt/direct_read
echo >gate
exits 0 wait $holder
same "a later mount in another namespace is picked up" "$(listed out | grep -v '^buffered_read ')" "direct_read 2560 0 dd"
