/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/throttle_waits.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/number.h"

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
	struct throttle_wait wait;
};

struct throttle_waits_tables {
	struct attempt attempts[THROTTLE_THREADS];
	struct mapping mappings[THROTTLE_MAPPINGS];
};

static struct mapping *mapping_at(struct throttle_waits_tables *tables, struct io_dev dev,
				  uint64_t sector)
{
	return &tables->mappings[hash_u64(sector ^ io_dev_key(dev)) % THROTTLE_MAPPINGS];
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

static void note_mapping(struct throttle_waits_tables *tables, const struct device_table *devices,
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
		.wait = { .since_ns = event->time_ns, .task = event->task },
	};
}

void throttle_waits_event(struct throttle_waits *waits, const struct device_table *devices,
			  const struct io_event *event, struct error *err)
{
	struct attempt *attempt;

	if (event->kind == IO_EVENT_LOST) {
		throttle_waits_free(waits);
		waits->gap_until_ns = max_u64(waits->gap_until_ns, event->loss.until_ns);
	}
	/* The bio of a mapping from inside a gap goes unseen, so the mapping would wait for
	 * another. */
	if (event->time_ns < waits->gap_until_ns)
		return;
	if (event->kind == IO_EVENT_IOMAP_STEP && !waits->tables)
		waits->tables = alloc_zeroed(1, sizeof(*waits->tables), err);
	if (!waits->tables || !io_event_has_task(event->kind))
		return;
	attempt = &waits->tables->attempts[event->task.tid % THROTTLE_THREADS];
	if (event->kind == IO_EVENT_IOMAP_STEP) {
		note_attempt(attempt, event);
	} else if (event->kind == IO_EVENT_IOMAP && attempt->tid == event->task.tid) {
		if (attempt->inode == event->iomap.inode)
			note_mapping(waits->tables, devices, attempt, event);
		attempt->tid = 0;
	}
}

bool throttle_waits_take(struct throttle_waits *waits, const struct io_event *queued,
			 struct throttle_wait *wait)
{
	struct mapping *mapping = mapping_at(waits->tables, queued->dev, queued->sector);

	if (!mapping->waits || mapping->sector != queued->sector ||
	    !io_dev_equal(mapping->dev, queued->dev))
		return false;
	mapping->waits = false;
	*wait = mapping->wait;
	return mapping->op == queued->type.op && wait->task.tid != queued->task.tid &&
	       wait->since_ns <= queued->time_ns && is_throttle_worker(&queued->task);
}

void throttle_waits_free(struct throttle_waits *waits)
{
	free(waits->tables);
	waits->tables = NULL;
}
