#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A device that comes and goes between two checkpoints is still named.
# clock: virtual
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

clean_up() { rmmod null_blk; }
modprobe dm-mod && modprobe null_blk nr_devices=1
start report
dmsetup create --noudevsync brief --table "0 8192 delay /dev/nullb0 0 600" && dmsetup mknodes
exits 0 ioload -n 4 read /dev/mapper/brief >load
dmsetup remove --noudevsync brief
stop INT
has "a device that lasted 3 s has its name" "$(xargs <out)" "inside brief (dm-0)"
