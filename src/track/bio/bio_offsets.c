/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The bio tracker's handling of layers that pass bios on without a remap event, as dm-crypt and
 * dm-delay do before Linux 5.18. These shift every sector by one offset, which is learnt from bios
 * of equal length that start, or end, directly after one another on the two devices.
 */
#include "track/bio/bios_internal.h"

/* So many in a row must agree. */
#define VOTES_NEEDED 3

static bool may_lie_on(const struct bio_tracker *tracker, const struct bio_layer *above,
		       const struct bio_layer *layer)
{
	const struct device *upper = device_table_find(&tracker->info->devices, above->dev);
	const struct device *lower = device_table_find(&tracker->info->devices, layer->dev);

	return above != layer && layer->offset.target != above && upper && lower &&
	       upper->stacked && devices_share_a_disk(upper, lower);
}

static void vote(struct bio_tracker *tracker, struct bio_layer *above, struct bio_offset offset)
{
	if (offset.target != above->proposed.target || offset.sectors != above->proposed.sectors)
		above->votes = 0;
	above->proposed = offset;
	if (++above->votes < VOTES_NEEDED)
		return;
	if (!above->offset.target) {
		if (tracker->offset_count == BIO_OFFSETS_MAX)
			return;
		tracker->with_offset[tracker->offset_count++] = above;
	}
	above->offset = offset;
}

/* dm-crypt passes a read on at once, in the thread that submitted it. */
static void vote_by_thread(struct bio_tracker *tracker, struct bio_layer *layer,
			   const struct io_event *queue, const struct open_bio *previous)
{
	struct bio_layer *above = previous->layer;

	if (previous->state != BIO_QUEUED || previous->passed_on || above->remaps[IO_READ] ||
	    previous->bio.type.op != IO_READ || queue->type.op != IO_READ ||
	    previous->bio.sectors != queue->sectors || !may_lie_on(tracker, above, layer))
		return;
	above->reads_inline = true;
	vote(tracker, above, (struct bio_offset){ layer, queue->sector - previous->bio.sector });
}

struct open_bio *offsets_find_parent(struct bio_tracker *tracker, struct bio_layer *layer,
				     const struct io_event *queue, const struct open_bio *previous)
{
	if (previous)
		vote_by_thread(tracker, layer, queue, previous);
	for (uint32_t i = 0; i < tracker->offset_count; i++) {
		const struct bio_layer *above = tracker->with_offset[i];
		struct bio_query query = { above->dev, queue->sector - above->offset.sectors,
					   queue->type.op, BIO_QUEUED };
		struct open_bio *parent;

		if (above->offset.target != layer || !above->open || above->remaps[queue->type.op])
			continue;
		parent = layers_find_parent(tracker, query, queue->task.tid);
		if (parent)
			return parent;
	}
	return NULL;
}

void offsets_on_complete(struct bio_tracker *tracker, struct bio_layer *layer,
			 const struct io_event *event)
{
	struct bio_layer *lower = tracker->last_ended.layer;

	/* A read that is decrypted first ends long after its child. */
	if (!lower || !event->sectors || tracker->last_ended.sectors != event->sectors ||
	    (layer->reads_inline && event->type.op == IO_READ) ||
	    !may_lie_on(tracker, layer, lower))
		return;
	vote(tracker, layer,
	     (struct bio_offset){ lower, tracker->last_ended.sector - event->sector });
}
