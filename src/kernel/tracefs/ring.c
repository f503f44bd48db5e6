/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text/number.h"
#include "kernel/tracefs/mount.h"

/* In a page's commit word. */
#define MISSED_EVENTS (UINT32_C(1) << 31)
#define MISSED_COUNT_STORED (UINT32_C(1) << 30)
#define COMMIT_LENGTH ((UINT32_C(1) << 27) - 1)

#define STATS_SIZE 512

static int open_cpu_file(int dir, uint32_t cpu, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "per_cpu/cpu%" PRIu32 "/%s", cpu, name);
	return openat(dir, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int ring_open(struct ring *ring, int dir, uint32_t cpu, const struct page_layout *layout,
	      struct error *err)
{
	*ring = (struct ring){ .cpu = cpu, .layout = *layout };
	ring->stats_fd = open_cpu_file(dir, cpu, "stats");
	/* libtracefs would open it without close-on-exec, and keep the descriptor from poll(). */
	ring->fd = open_cpu_file(dir, cpu, "trace_pipe_raw");
	if (ring->fd < 0)
		return tracing_refused(err, "open a CPU's trace buffer", errno);
	ring->reader = tracefs_cpu_alloc_fd(ring->fd, (int)layout->size, true);
	ring->page = malloc(layout->size);
	return ring->reader && ring->page ? 0 : error_no_memory(err);
}

void ring_close(struct ring *ring)
{
	if (ring->reader)
		tracefs_cpu_free_fd(ring->reader);
	free(ring->page);
	close_fd(&ring->fd);
	close_fd(&ring->stats_fd);
}

static bool read_stats(int fd, char text[STATS_SIZE])
{
	ssize_t length = pread(fd, text, STATS_SIZE - 1, 0);

	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

bool ring_has_events(int dir, uint32_t cpu)
{
	int fd = open_cpu_file(dir, cpu, "stats");
	char stats[STATS_SIZE];
	uint64_t entries = 0;

	if (read_stats(fd, stats))
		text_field_u64(stats, "entries:", &entries);
	close_fd(&fd);
	return entries;
}

/* Returns the part of a running total that is not yet reported, and counts it as reported. */
static uint64_t take_increase(uint64_t total, uint64_t *reported)
{
	uint64_t increase = sub_or_zero(total, *reported);

	*reported += increase;
	return increase;
}

static uint64_t read_kernel_long(const struct ring *ring, uint32_t offset)
{
	uint64_t wide;
	uint32_t narrow;

	if (ring->layout.commit_size == 8) {
		memcpy(&wide, ring->page + offset, sizeof(wide));
		return wide;
	}
	memcpy(&narrow, ring->page + offset, sizeof(narrow));
	return narrow;
}

COLD static void count_marked_loss(struct ring *ring, uint32_t commit)
{
	uint32_t count_offset = ring->layout.data_offset + (commit & COMMIT_LENGTH);
	uint64_t total = ring->overruns_reported;
	char stats[STATS_SIZE];
	bool counted =
		read_stats(ring->stats_fd, stats) && text_field_u64(stats, "overrun:", &total);

	/* The page has the count only where it fits, so the statistics are the better source. */
	if (!counted && (commit & MISSED_COUNT_STORED) &&
	    count_offset + ring->layout.commit_size <= ring->layout.size) {
		total += read_kernel_long(ring, count_offset);
		counted = true;
	}
	ring->lost = true;
	ring->loss = (struct io_loss){
		.events = take_increase(total, &ring->overruns_reported),
		.until_ns = ring->record ? ring->time_ns : 0,
		.uncounted = !counted,
	};
}

NOINLINE int ring_fill(struct ring *ring, struct error *err)
{
	while (!ring->record && !ring->lost) {
		int size = tracefs_cpu_read(ring->reader, ring->page, true);
		uint32_t commit;

		/* A CPU that is only now coming online has no buffer yet. */
		if (!size || (size < 0 && (errno == EAGAIN || errno == EINTR || errno == ENODEV)))
			return 0;
		if (size < 0)
			return error_set(err, "cannot read the trace buffer of CPU %" PRIu32 ": %s",
					 ring->cpu, strerror(errno));
		commit = (uint32_t)read_kernel_long(ring, ring->layout.commit_offset);
		if (ring->layout.data_offset + (commit & COMMIT_LENGTH) > (uint32_t)size)
			return error_set(err,
					 "the trace buffer of CPU %" PRIu32 " gave a damaged page",
					 ring->cpu);
		ring->active = true;
		page_walk_begin(&ring->walk, ring->page, ring->layout.data_offset,
				commit & COMMIT_LENGTH);
		ring_step(ring);
		if (unlikely(commit & MISSED_EVENTS))
			count_marked_loss(ring, commit);
	}
	return 0;
}

uint64_t ring_unmarked_loss(struct ring *ring, bool drained)
{
	uint64_t overruns = 0, nested = 0, dropped = 0;
	char stats[STATS_SIZE];

	ring->active = false;
	if (!read_stats(ring->stats_fd, stats))
		return 0;
	if (drained)
		text_field_u64(stats, "overrun:", &overruns);
	text_field_u64(stats, "commit overrun:", &nested);
	text_field_u64(stats, "dropped events:", &dropped);
	return take_increase(overruns, &ring->overruns_reported) +
	       take_increase(nested + dropped, &ring->drops_reported);
}

bool ring_clock(const struct ring *ring, uint64_t *now_ns)
{
	char stats[STATS_SIZE];
	const char *p = read_stats(ring->stats_fd, stats) ? strstr(stats, "now ts:") : NULL;
	uint32_t decimals;

	if (!p)
		return false;
	p += strlen("now ts:");
	return scan_scaled(p + strspn(p, " "), 9, now_ns, &decimals) && decimals;
}
