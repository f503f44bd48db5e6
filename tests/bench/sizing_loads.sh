# shellcheck shell=sh disable=SC2154 # the caller sets "loads", "postgres" and "timers"
# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's half of tests/bench/sizing: records each load on each disk. A load is a fixed amount of work.
set -e

trace() { blksnoop record -d "$disk" -o "/out/$load-$disk.blk" -- "$@" >/tmp/log 2>&1 || { cat /tmp/log && false; }; }
trace_fio() { trace fio --filename=/mnt/data --direct=1 --bs=4k --thread "$@"; }

trace_pgbench() {
	su bench -c "$postgres/postgres -D /mnt/pg" 2>/tmp/server &
	until pg_isready -q -h /tmp -U bench; do
		kill -0 $! || { cat /tmp/server && false; }
		sleep 1
	done
	trace pgbench -h /tmp -U bench -n -M prepared "$@" postgres
	kill -INT "$(head -n 1 /mnt/pg/postmaster.pid)"
	wait
}

run_load() {
	case $load in
	reader) trace_fio --name=a --rw=randread --thinktime=2ms --number_ios=500 ;;
	threads) trace_fio --name=a --rw=randrw --thinktime=5ms --numjobs=4 --number_ios=150 ;;
	aio) trace_fio --name=a --rw=randread --ioengine=libaio --iodepth=8 --number_ios=600 ;;
	aio_batch) trace_fio --name=a --rw=randrw --rwmixread=70 --ioengine=libaio --iodepth=16 --iodepth_batch=16 --number_ios=600 ;;
	mixed)
		trace_fio --name=a --rw=randread --thinktime=10ms --number_ios=200 \
			--name=b --rw=randwrite --bs=64k --numjobs=3 --number_ios=100
		;;
	buffered) trace_fio --name=a --rw=randwrite --direct=0 --fsync=20 --number_ios=500 ;;
	sqlite) trace sqlite3 /mnt/db "$(seq 60 | sed 's/.*/insert into t (value) values (randomblob(500));/')" ;;
	pgbench_1) trace_pgbench -c 1 -t 150 ;;
	pgbench_4) trace_pgbench -c 4 -t 40 ;;
	*) echo "there is no load $load" && false ;;
	esac
}

options=noatime
if [ "$timers" = off ]; then
	options=noatime,commit=3600
	echo 0 >/proc/sys/vm/dirty_writeback_centisecs
fi
chmod 1777 /tmp
for disk in vda vdb vdc vdd vde; do
	for load in $loads; do
		echo "$load on $disk"
		mount -t ext4 -o "$options" "/dev/$disk" /mnt
		run_load
		umount /mnt
	done
done
