/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hands each event to its handler, and follows bios up to their admission to a request. */
#include "track/bio/bios.h"

#include <string.h>

#include "track/bio/bio_scope.h"
#include "track/bio/bios_internal.h"

void bios_init(struct bio_tracker *tracker, const struct bio_tracker_ops *ops,
	       const struct trace_info *info, struct error *err)
{
	const uint32_t admissions = TRACE_BIOS | TRACE_CREATIONS | TRACE_FRONT_MERGES;

	*tracker = (struct bio_tracker){
		.ops = ops,
		.info = info,
		.err = err,
		.has_volumes = scope_has_volumes(&info->devices),
		.layers.size = sizeof(struct bio_layer),
		.sees_admissions = info->replays_live && !info->tasks_filtered &&
				   (info->features & admissions) == admissions,
	};
	bio_table_init(&tracker->table);
}

static struct open_bio *add_entry(struct bio_tracker *tracker, struct bio_layer *layer,
				  const struct io_bio *bio, bool foreign)
{
	struct open_bio *entry = bio_table_add(&tracker->table, bio, tracker->err);

	if (!entry)
		return NULL;
	entry->layer = layer;
	entry->foreign = foreign;
	layer->open++;
	layer->open_own += !foreign;
	return entry;
}

void bios_end(struct bio_tracker *tracker, struct open_bio *entry, uint64_t now_ns,
	      const struct io_bio_path *path)
{
	struct open_bio *parent = bio_ref_get(entry->parent);

	if (parent && entry->state != BIO_ANNOUNCED)
		layers_child_ends(parent, now_ns, path);
	if (unlikely(entry->flush_link))
		layers_forget(entry);
	entry->layer->open--;
	entry->layer->open_own -= !entry->foreign;
	bio_table_remove(&tracker->table, entry);
	if (parent && unlikely(parent->handed_on) && path && !parent->children)
		layers_end_handed_on(tracker, parent, now_ns);
}

/* Where no parent is known, a layer above that does not announce its children may be one. */
NOINLINE static bool is_foreign(const struct bio_tracker *tracker, const struct io_event *event,
				const struct open_bio *parent)
{
	if (scope_has_sector(&tracker->info->devices, event))
		return false;
	if (parent)
		return parent->foreign;
	for (uint32_t i = 0; i < tracker->layers.count; i++) {
		const struct bio_layer *layer = tracker->layers.blocks[i];

		if (layer->open_own && !layer->makes_requests && !layer->remaps[event->type.op] &&
		    !layer->offset.target && !io_dev_equal(layer->dev, event->dev))
			return false;
	}
	return true;
}

struct open_bio *bios_begin(struct bio_tracker *tracker, struct bio_layer *layer,
			    const struct io_event *event, struct open_bio *parent)
{
	struct open_bio *entry;
	struct io_bio bio;

	/* An initialiser would first clear it all, with an instruction that is slow to start. */
	bio.next = NULL;
	bio.submitted_ns = event->time_ns;
	bio.admitted_ns = 0;
	bio.sector = bio_query_of(event, 0).sector;
	bio.sectors = event->sectors;
	bio.dev = event->dev;
	bio.type = event->type;
	bio.from_above = parent;
	if (parent) {
		bio.origin = parent->bio.origin;
	} else {
		bio.origin = (struct io_bio_origin){ .submitted_ns = event->time_ns,
						     .sector = bio.sector,
						     .dev = event->dev };
		bio.origin.submitter = tracker->ops->label(tracker, event, &bio.origin);
	}
	entry = add_entry(tracker, layer, &bio,
			  unlikely(tracker->has_volumes) && is_foreign(tracker, event, parent));
	if (!entry)
		return NULL;
	entry->state = BIO_ANNOUNCED;
	entry->tid = event->task.tid;
	if (parent) {
		entry->parent = bio_ref_to(parent);
		parent->passed_on = true;
		bio_table_unwatch(&tracker->table, parent);
	}
	return entry;
}

void bios_submit(struct bio_tracker *tracker, struct open_bio *entry, const struct io_event *event)
{
	struct open_bio *parent = bio_ref_get(entry->parent);

	entry->state = BIO_QUEUED;
	entry->tid = event->task.tid;
	entry->state_ns = entry->bio.submitted_ns = event->time_ns;
	entry->bio.type = event->type;
	entry->layer->takes_bios = true;
	if (unlikely(event->type.preflush) && !entry->layer->makes_requests)
		layers_add_flush(entry);
	if (!parent)
		return;
	/* Until now, a partition may have hidden where it goes. */
	if (unlikely(entry->foreign) && scope_has_sector(&tracker->info->devices, event)) {
		entry->foreign = false;
		entry->layer->open_own++;
	}
	layers_child_begins(tracker, parent, entry);
}

struct open_bio *bios_cut(struct bio_tracker *tracker, struct open_bio *entry, uint32_t sectors)
{
	struct open_bio *parent = bio_ref_get(entry->parent);
	struct io_bio bio = entry->bio;
	struct open_bio *first;

	bio.sectors = sectors;
	first = add_entry(tracker, entry->layer, &bio, entry->foreign);
	if (!first)
		return NULL;
	first->state = entry->state;
	first->state_ns = entry->state_ns;
	first->tid = entry->tid;
	first->parent = entry->parent;
	if (parent)
		parent->children++;
	bio_table_move(&tracker->table, entry, bio.dev, bio.sector + sectors,
		       entry->bio.sectors - sectors);
	return first;
}

struct open_bio *bios_find_exact(const struct bio_tracker *tracker, struct bio_query query,
				 uint32_t sectors)
{
	struct open_bio *matches[BIO_MATCHES], *best = NULL;
	uint32_t count = bio_table_find_starting(&tracker->table, query, matches);

	for (uint32_t i = 0; i < count; i++) {
		struct open_bio *at = matches[i];

		/* An announcement that has outlived its parent came to nothing. */
		if (at->bio.sectors != sectors ||
		    (at->state == BIO_ANNOUNCED && !bio_ref_get(at->parent)))
			continue;
		if (!best || at->serial > best->serial)
			best = at;
	}
	return best;
}

/* Before Linux 4.12, what is left of a bio after a split is queued once more. */
static bool is_rest_of(const struct open_bio *previous, const struct io_event *event)
{
	const struct io_bio *bio = &previous->bio;

	return previous->state == BIO_QUEUED && event->sector >= bio->sector &&
	       event->sector + event->sectors == bio->sector + bio->sectors && event->sectors &&
	       event->sectors < bio->sectors && !previous->layer->completes &&
	       io_dev_equal(bio->dev, event->dev) && bio->type.op == event->type.op;
}

static void on_queue(struct bio_tracker *tracker, const struct io_event *event)
{
	struct bio_thread *thread = &tracker->threads[event->task.tid % BIO_THREADS];
	struct open_bio *previous =
		thread->tid == event->task.tid ? bio_ref_get(thread->bio) : NULL;
	struct bio_layer *layer = bios_layer(tracker, event->dev);
	struct open_bio *entry = NULL, *parent = NULL;

	if (!layer || (previous && unlikely(is_rest_of(previous, event))))
		return;
	if (tracker->has_stacks) {
		entry = bios_find_exact(tracker, bio_query_of(event, BIO_ANNOUNCED),
					event->sectors);
		if (!entry && event->type.op == IO_FLUSH)
			parent = layers_find_flush_parent(tracker, event);
	}
	if (!entry && event->sectors &&
	    (tracker->offset_count || (previous && previous->layer != layer)))
		parent = offsets_find_parent(tracker, layer, event, previous);
	if (!entry)
		entry = bios_begin(tracker, layer, event, parent);
	if (!entry)
		return;
	bios_submit(tracker, entry, event);
	*thread = (struct bio_thread){ event->task.tid, event->time_ns, bio_ref_to(entry) };
}

/*
 * The thread that submits a bio also finds it a request, unless a zone's worker takes over. A front
 * merge comes without its thread.
 */
static struct open_bio *find_to_admit(const struct bio_tracker *tracker,
				      const struct io_event *event)
{
	struct bio_query query = bio_query_of(event, BIO_ANNOUNCED | BIO_QUEUED);
	struct open_bio *matches[BIO_MATCHES], *own = NULL, *any = NULL;
	uint32_t count = bio_table_find_starting(&tracker->table, query, matches);

	for (uint32_t i = 0; i < count; i++) {
		struct open_bio *at = matches[i];

		if (at->bio.sectors < event->sectors)
			continue;
		if (at->tid == event->task.tid && (!own || at->serial > own->serial))
			own = at;
		if (!any || at->serial > any->serial)
			any = at;
	}
	if (event->kind == IO_EVENT_FRONT_MERGE)
		return any;
	return own || strncmp(event->task.comm, "kworker/", 8) != 0 ? own : any;
}

static void on_admission(struct bio_tracker *tracker, const struct io_event *event)
{
	struct open_bio *entry = bio_ref_get(tracker->threads[event->task.tid % BIO_THREADS].bio);

	/* Nearly always it is the bio that this thread has just submitted. */
	if (!entry || entry->state != BIO_QUEUED || entry->tid != event->task.tid ||
	    event->kind == IO_EVENT_FRONT_MERGE || entry->bio.sector != event->sector ||
	    entry->bio.sectors != event->sectors || entry->bio.type.op != event->type.op ||
	    !io_dev_equal(entry->bio.dev, event->dev))
		entry = find_to_admit(tracker, event);
	if (!entry)
		return;
	/* A layer that hands on the very bio that it got, as NVMe multipath does, queues none. */
	if (unlikely(entry->state == BIO_ANNOUNCED)) {
		struct open_bio *parent = bio_ref_get(entry->parent);
		struct io_event remap = *event;

		remap.time_ns = entry->bio.submitted_ns;
		bios_submit(tracker, entry, &remap);
		if (parent)
			parent->handed_on = true;
	}
	if (unlikely(entry->flush_link))
		layers_forget(entry);
	if (event->sectors && event->sectors < entry->bio.sectors)
		entry = bios_cut(tracker, entry, event->sectors);
	if (!entry)
		return;
	entry->layer->makes_requests = true;
	entry->layer->served_ns[entry->bio.type.op] = entry->bio.submitted_ns;
	entry->state = BIO_ADMITTED;
	entry->state_ns = entry->bio.admitted_ns = max_u64(event->time_ns, entry->bio.submitted_ns);
	bio_table_unwatch(&tracker->table, entry);
}

COLD static void on_gap(struct bio_tracker *tracker, const struct io_event *event)
{
	tracker->has_unmarked_gaps |= event->loss.cause == IO_GAP_LOSS && !event->loss.until_ns;
	tracker->gap_until_ns = max_u64(tracker->gap_until_ns, event->loss.until_ns);
	while (tracker->table.count)
		bios_end(tracker, bio_table_oldest(&tracker->table), 0, NULL);
	tracker->last_ended.layer = NULL;
}

NOINLINE FLATTEN void bios_event(struct bio_tracker *tracker, const struct io_event *event)
{
	if (unlikely(event->kind == IO_EVENT_LOST)) {
		on_gap(tracker, event);
		return;
	}
	/* What starts while another CPU's events are missing may also end unseen. */
	if (unlikely(event->time_ns < tracker->gap_until_ns))
		return;
	/* No event adds more than one. */
	if (unlikely(tracker->table.count >= BIO_LIMIT))
		bios_end(tracker, bio_table_oldest(&tracker->table), event->time_ns, NULL);
	switch (event->kind) {
	case IO_EVENT_BIO_QUEUE:
		on_queue(tracker, event);
		break;
	case IO_EVENT_CREATE:
	case IO_EVENT_BACK_MERGE:
	case IO_EVENT_FRONT_MERGE:
		on_admission(tracker, event);
		break;
	case IO_EVENT_BIO_REMAP:
		layers_on_remap(tracker, event);
		break;
	case IO_EVENT_BIO_COMPLETE:
		layers_on_complete(tracker, event);
		break;
	default:
		break;
	}
}

/* Whether its admission or its end would have been seen, had it come. */
static bool surely_waits(const struct bio_tracker *tracker, const struct open_bio *entry)
{
	const struct bio_thread *thread = &tracker->threads[entry->tid % BIO_THREADS];
	const struct bio_layer *layer = entry->layer;
	const struct device *device = device_table_find(&tracker->info->devices, layer->dev);
	bool is_disk = layer->makes_requests || (device && device->scheduler[0]);

	if (entry->state != BIO_QUEUED || tracker->has_unmarked_gaps)
		return false;
	/* Another tool's file may lack the ends of one operation, or those on one CPU. */
	if (!is_disk && !tracker->info->replays_live)
		return layer->has_ended[entry->bio.type.op] &&
		       layer->served_ns[entry->bio.type.op] <= entry->bio.submitted_ns + NS_PER_S;
	if (!is_disk)
		return layer->completes || (tracker->sees_admissions && device && device->label[0]);
	/* A discard can join another's request without an event. */
	if (entry->bio.type.op == IO_DISCARD)
		return false;
	/* If far younger ones get requests, then more likely its own event is missing. */
	if (layer->served_ns[entry->bio.type.op] > entry->bio.submitted_ns + NS_PER_S)
		return false;
	/* A thread that waits for a request submits nothing else meanwhile. */
	if (thread->tid == entry->tid && thread->time_ns > entry->bio.submitted_ns + NS_PER_S)
		return false;
	return tracker->sees_admissions;
}

struct open_bio *bios_next_stuck(struct bio_tracker *tracker, const struct open_bio *previous,
				 uint64_t now_ns, uint64_t least_ns, struct io_request *request)
{
	struct open_bio *at = bio_table_next_watched(&tracker->table, previous);

	while (at && sub_or_zero(now_ns, at->bio.submitted_ns) > least_ns) {
		const struct io_bio *bio = &at->bio;
		struct open_bio *next = bio_table_next_watched(&tracker->table, at);

		if (surely_waits(tracker, at)) {
			*request = (struct io_request){
				.created_ns = now_ns,
				.queued_ns = now_ns,
				.issued_ns = now_ns,
				.sector = bio->sector,
				.bytes = (uint64_t)bio->sectors * SECTOR_BYTES,
				.dev = bio->dev,
				.type = bio->type,
				.owner = bio->origin.submitter,
				.inserter = bio->origin.submitter,
				.issuer = bio->origin.submitter,
				.bios = bio,
				.oldest_bio = bio,
				.before_creation_ns = now_ns - bio->submitted_ns,
				.admission_ns = now_ns - bio->submitted_ns,
			};
			return at;
		}
		bio_table_unwatch(&tracker->table, at);
		at = next;
	}
	return NULL;
}

bool bios_device_completes(const struct bio_tracker *tracker, struct io_dev dev)
{
	uint32_t index = map_get(&tracker->layers.index, io_dev_key(dev));
	const struct bio_layer *layer = index == MAP_MISSING ? NULL : tracker->layers.blocks[index];

	/* Before its first, only an old kernel gives cause for doubt. */
	return (layer && layer->completes) || !(tracker->info->features & TRACE_OLD_BLOCK_LAYER);
}

void bios_free(struct bio_tracker *tracker)
{
	bio_table_free(&tracker->table);
	device_states_free(&tracker->layers);
}
