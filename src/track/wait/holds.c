/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/holds.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"

/* From linux/iomap.h. They have been the same for as long as the events exist. */
#define IOMAP_WRITE (1U << 0)
#define IOMAP_DIRECT (1U << 4)
#define IOMAP_MAPPED 2
#define IOMAP_UNWRITTEN 3

/* The direct I/O for which a thread is about to get a mapping. */
struct attempt {
	uint32_t tid; /* 0 if there is none */
	enum io_op op;
	uint64_t inode, position;
};

struct mapping {
	bool waits;
	enum io_op op;
	struct io_dev dev;
	uint64_t sector;
	struct hold hold;
};

struct holds_tables {
	struct attempt attempts[HOLDS_THREADS];
	struct mapping mappings[HOLDS_MAPPINGS];
};

static struct mapping *mapping_at(struct holds_tables *tables, struct io_dev dev, uint64_t sector)
{
	return &tables->mappings[hash_u64(sector ^ io_dev_key(dev)) % HOLDS_MAPPINGS];
}

static void note_attempt(struct attempt *attempt, const struct io_event *event)
{
	*attempt = (struct attempt){
		.tid = event->iomap_step.flags & IOMAP_DIRECT ? event->task.tid : 0,
		.op = event->iomap_step.flags & IOMAP_WRITE ? IO_WRITE : IO_READ,
		.inode = event->iomap_step.inode,
		.position = event->iomap_step.position,
	};
}

static void note_mapping(struct holds_tables *tables, const struct device_table *devices,
			 const struct attempt *attempt, const struct io_event *event)
{
	const struct device *device = device_table_find(devices, event->dev);
	uint64_t into = sub_or_zero(attempt->position, event->iomap.offset);
	uint64_t sector = (event->iomap.address + into) / SECTOR_BYTES;
	struct io_dev dev = event->dev;

	/* A hole, or a read of what was never written, makes no bio. */
	if (event->iomap.type != IOMAP_MAPPED &&
	    (event->iomap.type != IOMAP_UNWRITTEN || attempt->op != IO_WRITE))
		return;
	/* A partition's bios are queued in the name of its disk. */
	if (device && !device->stacked && device->extent_count == 1) {
		dev = device->extents[0].disk;
		sector += device->extents[0].first;
	}
	*mapping_at(tables, dev, sector) = (struct mapping){
		.waits = true,
		.op = attempt->op,
		.dev = dev,
		.sector = sector,
		.hold = { .since_ns = event->time_ns, .task = event->task },
	};
}

void holds_event(struct holds *holds, const struct device_table *devices,
		 const struct io_event *event, struct error *err)
{
	struct attempt *attempt;

	if (event->kind == IO_EVENT_LOST) {
		holds_free(holds);
		holds->gap_until_ns = max_u64(holds->gap_until_ns, event->loss.until_ns);
	}
	/* The bio of a mapping from inside a gap goes unseen, so the mapping would wait for
	 * another. */
	if (event->time_ns < holds->gap_until_ns)
		return;
	if (event->kind == IO_EVENT_IOMAP_STEP && !holds->tables)
		holds->tables = alloc_zeroed(1, sizeof(*holds->tables), err);
	if (!holds->tables || !io_event_has_task(event->kind))
		return;
	attempt = &holds->tables->attempts[event->task.tid % HOLDS_THREADS];
	if (event->kind == IO_EVENT_IOMAP_STEP) {
		note_attempt(attempt, event);
	} else if (event->kind == IO_EVENT_IOMAP && attempt->tid == event->task.tid) {
		if (attempt->inode == event->iomap.inode)
			note_mapping(holds->tables, devices, attempt, event);
		attempt->tid = 0;
	}
}

/* The throttle's workers are bound to a CPU, unlike those of writeback: "kworker/0:2". */
static bool is_bound_worker(const struct io_task *task)
{
	static const char prefix[] = "kworker/";

	return !strncmp(task->comm, prefix, strlen(prefix)) && is_digit(task->comm[strlen(prefix)]);
}

bool holds_take(struct holds *holds, const struct io_event *queued, struct hold *hold)
{
	struct mapping *mapping = mapping_at(holds->tables, queued->dev, queued->sector);

	if (!mapping->waits || mapping->sector != queued->sector ||
	    !io_dev_equal(mapping->dev, queued->dev))
		return false;
	mapping->waits = false;
	*hold = mapping->hold;
	return mapping->op == queued->type.op && hold->task.tid != queued->task.tid &&
	       hold->since_ns <= queued->time_ns && is_bound_worker(&queued->task);
}

void holds_free(struct holds *holds)
{
	free(holds->tables);
	holds->tables = NULL;
}
