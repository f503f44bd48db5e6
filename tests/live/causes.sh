#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What only the running machine can tell of a cause: its title, its cgroup, and that it syncs alone.
# shellcheck source=tests/live/setup
. "$TESTS_DIR/live/setup"

need mkfs.ext4 bash
make_loop ram/disk 64M
mkdir ram/on
mkfs.ext4 -q -b 4096 -E lazy_itable_init=0 "$node" >/dev/null 2>&1 || fault "mkfs.ext4 failed"
mount "$node" ram/on || fault "ext4 cannot be mounted"

# It writes once its title is known, since a page that goes out before then has none.
cat >server <<'END'
exec -a "server: log writer --password=hunter2" bash -c 'exec 3>ram/on/log; read -r; echo text >&3'
END
start record -d "$node" -o load.blk
await grep -qs 'log writer' load.blk | bash server
sync -f ram/on
stop INT
same "a process is known by its title" \
	"$(blksnoop report --json --input load.blk | jq -c '[.devices[0].causes[] | select(.title) | [.title, .write_bytes]]')" \
	'[["server: log writer",4096]]'
same "a capture holds the title and no argument" "$(grep -ac 'log writer' load.blk) $(grep -ac hunter2 load.blk)" "1 0"

appends="dd if=/dev/zero of=ram/on/kv bs=4k count=1 oflag=append conv=notrunc,fsync status=none"
# shellcheck disable=SC2086 # the words of a command
blksnoop report --json -d "$node" --cgroup / -- $appends >report.json 2>err
same "a commit that one fsync asked for belongs to its process" \
	"$(jq -c '[.devices[0].causes[] | select(.comm == "dd") | .write_bytes > 8192]' report.json)" "[true]"
umount ram/on
