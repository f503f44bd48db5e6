/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bio tracker's handling of stacked devices: remaps, flushes, and the ends of their bios. */
#include "track/bio/bios_internal.h"

static bool is_beneath(const struct open_bio *entry)
{
	return entry->children || entry->awaits_flush;
}

/* Call before "children" or "awaits_flush" changes. */
static void count_time_beneath(struct open_bio *entry, uint64_t now_ns)
{
	if (!entry->went_beneath) {
		entry->went_beneath = true;
		entry->beneath_ns = entry->beneath_since_ns = entry->child_ended_ns = 0;
		entry->path = (struct io_bio_path){ 0 };
	} else if (is_beneath(entry)) {
		entry->beneath_ns += sub_or_zero(now_ns, entry->beneath_since_ns);
	}
	entry->beneath_since_ns = max_u64(entry->beneath_since_ns, now_ns);
}

void layers_forget(struct open_bio *entry)
{
	entry->awaits_flush = false;
	if (!entry->flush_link)
		return;
	*entry->flush_link = entry->next_flush;
	if (entry->next_flush)
		entry->next_flush->flush_link = entry->flush_link;
	entry->flush_link = NULL;
}

void layers_await_flush(struct open_bio *entry, uint64_t now_ns)
{
	count_time_beneath(entry, now_ns);
	layers_forget(entry);
	entry->awaits_flush = true;
}

void layers_add_flush(struct open_bio *entry)
{
	struct bio_layer *layer = entry->layer;

	entry->next_flush = layer->unflushed;
	if (entry->next_flush)
		entry->next_flush->flush_link = &entry->next_flush;
	entry->flush_link = &layer->unflushed;
	layer->unflushed = entry;
}

static bool lies_on(const struct bio_layer *layer, struct io_dev dev)
{
	for (uint32_t i = 0; i < layer->beneath_count; i++) {
		if (io_dev_equal(layer->beneath[i], dev))
			return true;
	}
	return false;
}

void layers_child_begins(struct bio_tracker *tracker, struct open_bio *parent,
			 const struct open_bio *child)
{
	struct bio_layer *layer = parent->layer;

	tracker->has_stacks = true;
	if (layer->beneath_count < BIO_BENEATH_MAX && !lies_on(layer, child->bio.dev))
		layer->beneath[layer->beneath_count++] = child->bio.dev;
	count_time_beneath(parent, child->bio.submitted_ns);
	layers_forget(parent);
	parent->children++;
}

void layers_child_ends(struct open_bio *parent, uint64_t now_ns, const struct io_bio_path *path)
{
	/* When a child that was given up on ended is not known, so the rest counts as beneath. */
	if (!path)
		return;
	count_time_beneath(parent, now_ns);
	parent->children--;
	parent->child_ended_ns = now_ns;
	parent->path = *path;
	if (parent->bio.type.preflush)
		parent->layer->flushed_ns = now_ns;
}

/* A worker takes bios in their order. But where events may be missing, the older may be gone. */
static bool goes_first(const struct bio_tracker *tracker, const struct open_bio *a,
		       const struct open_bio *b)
{
	return (a->serial < b->serial) != tracker->has_unmarked_gaps;
}

static bool is_likelier_parent(const struct bio_tracker *tracker, const struct open_bio *a,
			       const struct open_bio *b, uint32_t tid)
{
	if (a->passed_on != b->passed_on)
		return b->passed_on;
	if (a->passed_on || (a->tid == tid && b->tid == tid))
		return a->serial > b->serial;
	if (a->tid == tid || b->tid == tid)
		return a->tid == tid;
	return goes_first(tracker, a, b);
}

struct open_bio *layers_find_parent(const struct bio_tracker *tracker, struct bio_query query,
				    uint32_t tid)
{
	struct open_bio *matches[BIO_MATCHES], *best = NULL;
	uint32_t count = bio_table_find(&tracker->table, query, matches);

	for (uint32_t i = 0; i < count; i++) {
		if (!best || is_likelier_parent(tracker, matches[i], best, tid))
			best = matches[i];
	}
	return best;
}

/* Empty flushes have no sector to go by. dm sends one to each of its devices in turn. */
static struct open_bio *take_flush(const struct bio_tracker *tracker, struct bio_layer *layer,
				   const struct io_event *event)
{
	struct open_bio *last = bio_ref_get(layer->last_flush), *best = NULL;
	uint32_t searched = 0;

	for (struct open_bio *at = layer->unflushed; at && searched++ < BIO_MATCHES;
	     at = at->next_flush) {
		if (!best || is_likelier_parent(tracker, at, best, event->task.tid))
			best = at;
	}
	if (!best || (last && best->tid != event->task.tid &&
		      !io_dev_equal(layer->last_flush_target, event->dev)))
		best = last;
	if (best)
		layer->last_flush = bio_ref_to(best);
	layer->last_flush_target = event->dev;
	return best;
}

/* md flushes its members without a remap, once for all the bios that have waited for their turn. */
struct open_bio *layers_find_flush_parent(struct bio_tracker *tracker, const struct io_event *event)
{
	for (uint32_t i = 0; i < tracker->layers.count; i++) {
		struct bio_layer *layer = tracker->layers.blocks[i];
		struct open_bio *last = bio_ref_get(layer->last_flush), *parent;

		if (layer->remaps[IO_FLUSH] || !lies_on(layer, event->dev) ||
		    !(layer->unflushed || (last && is_beneath(last))))
			continue;
		parent = take_flush(tracker, layer, event);
		while (layer->unflushed) {
			struct open_bio *at = layer->unflushed;

			/* If it came during an earlier flush, it has waited for the disks too. */
			layers_await_flush(at, at->bio.submitted_ns < layer->flushed_ns ?
						       at->bio.submitted_ns :
						       event->time_ns);
		}
		return parent;
	}
	return NULL;
}

/* A bio for a partition is announced with the partition's sector, and again with the disk's. */
static bool follow_partition(struct bio_tracker *tracker, struct bio_layer *to,
			     const struct io_event *event, struct bio_query from)
{
	struct open_bio *entry;

	from.states = BIO_ANNOUNCED;
	entry = bios_find_exact(tracker, from, event->sectors);
	/* From Linux 4.14 on, the first of the two gives the disk's number already. */
	from.dev = event->dev;
	if (!entry)
		entry = bios_find_exact(tracker, from, event->sectors);
	if (!entry)
		return false;
	entry->layer->open--;
	entry->layer->open_own -= !entry->foreign;
	entry->layer = to;
	to->open++;
	to->open_own += !entry->foreign;
	bio_table_move(&tracker->table, entry, event->dev, bio_query_of(event, 0).sector,
		       event->sectors);
	return true;
}

void layers_on_remap(struct bio_tracker *tracker, const struct io_event *event)
{
	struct bio_query from = bio_query_of(event, BIO_QUEUED);
	struct bio_layer *above, *layer;
	struct open_bio *parent;

	from.dev = io_dev_from_kernel(event->remap.from_dev);
	from.sector = event->type.op == IO_FLUSH ? 0 : event->remap.from_sector;
	above = bios_layer(tracker, from.dev);
	if (!above || (!above->takes_bios && !tracker->has_stacks))
		return;
	layer = bios_layer(tracker, event->dev);
	if (!layer || (!above->takes_bios && follow_partition(tracker, layer, event, from)))
		return;
	above->remaps[event->type.op] = true;
	parent = event->type.op == IO_FLUSH ? take_flush(tracker, above, event) :
					      layers_find_parent(tracker, from, event->task.tid);
	/* md says that the parity of RAID 4, 5 and 6 comes from sector 0. */
	above->writes_parity |= !parent && above->takes_bios && event->type.op == IO_WRITE &&
				!from.sector && above->open;
	if (parent && parent->layer != layer && bios_begin(tracker, layer, event, parent))
		tracker->has_stacks = true;
}

/* How far a bio has got: 3 if all its children have ended, 2 if it has some, else 1 or 0. */
static uint32_t progress(const struct open_bio *entry, uint32_t tid)
{
	if (entry->went_beneath)
		return entry->children || !entry->child_ended_ns ? 2 : 3;
	return entry->tid == tid;
}

static bool is_likelier_to_end(const struct bio_tracker *tracker, const struct open_bio *a,
			       const struct open_bio *b, uint32_t tid)
{
	uint32_t progress_a = progress(a, tid), progress_b = progress(b, tid);

	if (progress_a != progress_b)
		return progress_a > progress_b;
	if (progress_a == 3 && a->child_ended_ns != b->child_ended_ns)
		return a->child_ended_ns > b->child_ended_ns;
	return progress_a >= 2 ? goes_first(tracker, a, b) : a->serial > b->serial;
}

/* A bio that was split ends with the sector and length of its last part. */
static struct open_bio *find_ending(const struct bio_tracker *tracker, const struct io_event *event)
{
	struct bio_query query = bio_query_of(event, BIO_QUEUED);
	uint64_t end = query.sector + event->sectors;
	struct open_bio *matches[BIO_MATCHES], *best = NULL;
	uint32_t count;

	/* A driver that has worked through a bio leaves it empty, at its end. */
	query.sector = event->sectors || event->type.op <= IO_WRITE ? end - 1 : end;
	count = bio_table_find(&tracker->table, query, matches);
	for (uint32_t i = 0; i < count; i++) {
		struct open_bio *at = matches[i];

		if (at->bio.sector + at->bio.sectors == end &&
		    (!best || is_likelier_to_end(tracker, at, best, event->task.tid)))
			best = at;
	}
	return best;
}

static bool has_nothing_beneath(const struct bio_tracker *tracker, const struct bio_layer *layer)
{
	const struct device *device = device_table_find(&tracker->info->devices, layer->dev);

	return device && device_stores_bios(device) && !layer->beneath_count;
}

static void deliver(struct bio_tracker *tracker, struct open_bio *entry, uint64_t now_ns,
		    int32_t error)
{
	struct bio_layer *layer = entry->layer;
	struct io_stacked_bio stacked = {
		.bio = &entry->bio,
		.done_ns = now_ns,
		.error = error,
		.beneath = layer->beneath,
		.beneath_count = layer->beneath_count,
	};
	uint64_t total_ns = io_stacked_bio_total_ns(&stacked);

	if (entry->went_beneath) {
		count_time_beneath(entry, now_ns);
		stacked.path = entry->path;
		stacked.inside_known = !layer->writes_parity || entry->bio.type.op != IO_WRITE;
		total_ns = sub_or_zero(total_ns, entry->beneath_ns);
	} else {
		stacked.inside_known = has_nothing_beneath(tracker, layer);
	}
	stacked.inside_ns = stacked.inside_known ? total_ns : 0;
	if (stacked.inside_ns > stacked.path.layer_ns) {
		stacked.path.layer = layer->dev;
		stacked.path.layer_ns = stacked.inside_ns;
	}
	layer->has_ended[entry->bio.type.op] = true;
	layer->served_ns[entry->bio.type.op] = entry->bio.submitted_ns;
	tracker->ops->stacked(tracker, &stacked, entry->foreign);
	bios_end(tracker, entry, now_ns, &stacked.path);
}

/* Only its failure was traced, so neither its time nor its submitter is known. */
static COLD void deliver_shed(struct bio_tracker *tracker, struct bio_layer *layer,
			      const struct io_event *event)
{
	struct io_event queue = *event;
	struct open_bio *entry;

	queue.task = (struct io_task){ 0 };
	entry = bios_begin(tracker, layer, &queue, NULL);
	if (entry)
		deliver(tracker, entry, event->time_ns, event->error);
}

NOINLINE void layers_end_handed_on(struct bio_tracker *tracker, struct open_bio *entry,
				   uint64_t now_ns)
{
	deliver(tracker, entry, max_u64(now_ns, entry->bio.submitted_ns), entry->child_error);
}

void layers_on_complete(struct bio_tracker *tracker, const struct io_event *event)
{
	struct bio_layer *layer = bios_layer(tracker, event->dev);
	const struct device *device;
	struct open_bio *entry;

	/* All kernels tell of the bios that a disk refuses; some, of those that it ends too. */
	if (!layer || (layer->makes_requests && !event->error))
		return;
	entry = find_ending(tracker, event);
	if (unlikely(!layer->completes)) {
		device = device_table_find(&tracker->info->devices, event->dev);
		layer->completes = !layer->makes_requests &&
				   (device ? device->stacked : entry && !event->error);
	}
	if (layer->completes && !layer->remaps[event->type.op])
		offsets_on_complete(tracker, layer, event);
	offsets_note_end(tracker, layer, event->sector, event->sectors);
	if (!entry) {
		if (unlikely(event->error) && tracker->has_shed && layer->completes)
			deliver_shed(tracker, layer, event);
		return;
	}
	/* A volume that fails every bio shows nothing else of itself. */
	if ((layer->completes || (event->error && !layer->makes_requests &&
				  !device_table_find(&tracker->info->devices, event->dev))) &&
	    event->time_ns >= entry->bio.submitted_ns)
		deliver(tracker, entry, event->time_ns, event->error);
	else
		bios_end(tracker, entry, event->time_ns, NULL);
}
