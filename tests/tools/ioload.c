/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Causes a known amount of I/O, for guests and first runs, which have no fio.
 *
 *   ioload [-n COUNT] [-s BYTES] [-q DEPTH] [-r IOPS] [-e EXTENT] [-o OFFSET] [-N NAME]
 *          [-m MILLISECONDS] [-a] [-b] [-f] [-t] [-w] [-T] OPERATION FILE
 *
 * OPERATION is read, write, discard, inquiry, load or store. The last two use a private mapping of
 * FILE, which starts out in memory. That of /dev/zero is anonymous.
 *
 * -m starts no request after that long. -a goes in ascending order. -b goes through the page cache,
 * and creates FILE. -f syncs after each request, -t makes each in a new thread, and -w first waits
 * for the end of standard input. It prints how many requests failed. -T adds how many waits it
 * timed; their median, 99th percentile and longest, and the time that it spent in any, all in
 * microseconds; and its PID. A request is one wait, and its sync is another.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <pthread.h>
#include <scsi/sg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define DEPTH_MAX 256

static struct {
	uint64_t count, size, depth, rate, extent, offset, limit_ms;
	bool ascending, buffered, sync, threads, wait, timed;
	char op;
	int fd;
	void *buffer;
	volatile char *mapping;
	uint64_t places, next, failed;
	uint64_t *waits_us;
	size_t wait_count;
	uint64_t waited_us, last_end_us;
} load = { .count = 100, .size = 4096, .depth = 1 };

static struct timespec start;

static uint64_t elapsed_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)((int64_t)(now.tv_sec - start.tv_sec) * 1000000 +
			  (now.tv_nsec - start.tv_nsec) / 1000);
}

/* The clock may cost a system call, so a load that is not timed leaves it alone. */
static uint64_t begin_wait(void)
{
	return load.timed ? elapsed_us() : 0;
}

static void end_wait(uint64_t began_us)
{
	uint64_t now_us;

	if (!load.timed)
		return;
	now_us = elapsed_us();
	load.waits_us[load.wait_count++] = now_us - began_us;
	load.waited_us += now_us - (began_us > load.last_end_us ? began_us : load.last_end_us);
	load.last_end_us = now_us;
}

static int compare_waits(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static void print_waits(void)
{
	static const size_t percentiles[] = { 50, 99, 100 };

	qsort(load.waits_us, load.wait_count, sizeof(*load.waits_us), compare_waits);
	printf(" %zu", load.wait_count);
	for (size_t i = 0; i < 3 && load.wait_count; i++)
		printf(" %" PRIu64, load.waits_us[(load.wait_count * percentiles[i] - 1) / 100]);
	printf(" %" PRIu64 " %d", load.waited_us, getpid());
}

static bool more_to_start(void)
{
	return load.next < load.count && (!load.limit_ms || elapsed_us() < load.limit_ms * 1000);
}

/* Without -a, a large odd stride, so that no two requests in a row can merge. */
static uint64_t next_offset(void)
{
	return load.offset + load.next++ * (load.ascending ? 1 : 7919) % load.places * load.size;
}

static void keep_pace(void)
{
	uint64_t due_ns = (uint64_t)start.tv_nsec;
	struct timespec due;

	if (!load.rate)
		return;
	due_ns += load.next * 1000000000 / load.rate;
	due.tv_sec = start.tv_sec + (time_t)(due_ns / 1000000000);
	due.tv_nsec = (long)(due_ns % 1000000000);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

static bool send_inquiry(void)
{
	unsigned char command[6] = { 0x12, 0, 0, 0, 36, 0 };
	struct sg_io_hdr io = {
		.interface_id = 'S',
		.dxfer_direction = SG_DXFER_FROM_DEV,
		.cmd_len = sizeof(command),
		.cmdp = command,
		.dxfer_len = command[4],
		.dxferp = load.buffer,
	};

	return !ioctl(load.fd, SG_IO, &io) && !io.status;
}

static void *do_one(void *unused)
{
	uint64_t range[2] = { next_offset(), load.size };
	size_t size = (size_t)load.size;
	uint64_t began_us = begin_wait();
	bool done = true;

	if (load.mapping && load.op == 'l')
		(void)load.mapping[range[0]];
	else if (load.mapping)
		load.mapping[range[0]]++;
	else if (load.op == 'r')
		done = pread(load.fd, load.buffer, size, (off_t)range[0]) == (ssize_t)size;
	else if (load.op == 'w')
		done = pwrite(load.fd, load.buffer, size, (off_t)range[0]) == (ssize_t)size;
	else
		done = load.op == 'd' ? !ioctl(load.fd, BLKDISCARD, range) : send_inquiry();
	end_wait(began_us);
	if (done && load.sync) {
		began_us = begin_wait();
		done = !fsync(load.fd);
		end_wait(began_us);
	}
	load.failed += !done;
	return unused;
}

static void run_one_by_one(void)
{
	while (more_to_start()) {
		pthread_t thread;

		keep_pace();
		if (!load.threads)
			do_one(NULL);
		else if (pthread_create(&thread, NULL, do_one, NULL) || pthread_join(thread, NULL))
			errx(1, "cannot start a thread");
	}
}

static void run_at_depth(void)
{
	struct io_event events[DEPTH_MAX];
	aio_context_t context = 0;
	uint64_t done = 0;

	if (syscall(SYS_io_setup, DEPTH_MAX, &context))
		err(1, "io_setup");
	while (done < load.next || more_to_start()) {
		long count;

		while (more_to_start() && load.next - done < load.depth) {
			struct iocb request = {
				.aio_lio_opcode = load.op == 'r' ? IOCB_CMD_PREAD : IOCB_CMD_PWRITE,
				.aio_fildes = (uint32_t)load.fd,
				.aio_buf = (uintptr_t)load.buffer,
				.aio_nbytes = load.size,
			};
			struct iocb *list = &request;

			keep_pace();
			request.aio_offset = (int64_t)next_offset();
			request.aio_data = begin_wait();
			if (syscall(SYS_io_submit, context, 1L, &list) != 1)
				err(1, "io_submit");
		}
		if (done == load.next)
			break;
		count = syscall(SYS_io_getevents, context, 1L, (long)DEPTH_MAX, events, NULL);
		for (long i = 0; i < count; i++, done++) {
			load.failed += events[i].res != (int64_t)load.size;
			end_wait(events[i].data);
		}
	}
}

/*
 * The program's other pages are locked, since it could not time a wait for those. With no
 * readahead, each page that has gone is one request.
 */
static void map_file(void)
{
	size_t length = (size_t)(load.offset + load.extent);
	void *mapping;

	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	mapping = mmap(NULL, length, PROT_READ | (load.op == 's' ? PROT_WRITE : 0),
		       MAP_PRIVATE | MAP_POPULATE, load.fd, 0);
	if (mapping == MAP_FAILED || madvise(mapping, length, MADV_RANDOM))
		err(1, "mmap");
	/* Since Linux 6.12, a page of zeroes is swapped without I/O. */
	if (load.op == 's')
		memset(mapping, 'x', length);
	load.mapping = mapping;
}

static void parse_options(int argc, char **argv)
{
	static const char letters[] = "nsqreom";
	uint64_t *const numbers[] = { &load.count,  &load.size,	  &load.depth,	 &load.rate,
				      &load.extent, &load.offset, &load.limit_ms };
	int key;

	while ((key = getopt(argc, argv, "n:s:q:r:e:o:m:N:abftwT")) != -1) {
		if (key == '?')
			exit(2);
		if (strchr(letters, key))
			*numbers[strchr(letters, key) - letters] = strtoull(optarg, NULL, 10);
		if (key == 'N')
			prctl(PR_SET_NAME, optarg);
		load.ascending |= key == 'a';
		load.buffered |= key == 'b';
		load.timed |= key == 'T';
		load.sync |= key == 'f';
		load.threads |= key == 't';
		load.wait |= key == 'w';
	}
	if (optind + 2 != argc || !load.size || load.depth > DEPTH_MAX)
		errx(2, "give options, then an operation and a file");
	load.op = argv[optind][0];
}

int main(int argc, char **argv)
{
	parse_options(argc, argv);
	load.fd = open(argv[argc - 1],
		       (load.buffered ? O_CREAT : O_DIRECT) |
			       (strchr("rils", load.op) ? O_RDONLY : O_WRONLY),
		       0600);
	load.buffer = aligned_alloc(4096, (size_t)(load.size + 4095) / 4096 * 4096);
	if (load.fd < 0 || !load.buffer)
		err(1, "%s", argv[argc - 1]);
	memset(load.buffer, 'x', (size_t)load.size);
	if (!load.extent)
		load.extent = (uint64_t)lseek(load.fd, 0, SEEK_END);
	load.places = load.extent / load.size;
	if (!load.places)
		errx(1, "%s is too small", argv[argc - 1]);
	if (load.timed) {
		load.waits_us = calloc((size_t)load.count, 2 * sizeof(*load.waits_us));
		if (!load.waits_us)
			err(1, "-T");
	}
	if (strchr("ls", load.op))
		map_file();
	while (load.wait && getchar() != EOF)
		;
	clock_gettime(CLOCK_MONOTONIC, &start);
	if (load.depth > 1)
		run_at_depth();
	else
		run_one_by_one();
	printf("%" PRIu64, load.failed);
	if (load.timed)
		print_waits();
	putchar('\n');
	return 0;
}
