/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the bio tracker's source files share. */
#ifndef BLKSNOOP_TRACK_BIO_BIOS_INTERNAL_H
#define BLKSNOOP_TRACK_BIO_BIOS_INTERNAL_H

#include "base/macros.h"
#include "track/bio/bios.h"

static inline struct open_bio *bio_entry_of(const struct io_bio *bio)
{
	/* Only the sinks see it as read-only. */
	union {
		const struct io_bio *lent;
		struct io_bio *own;
	} address = { bio };

	return container_of(address.own, struct open_bio, bio);
}

/* An empty flush may print any sector. */
static inline struct bio_query bio_query_of(const struct io_event *event, uint8_t states)
{
	return (struct bio_query){ .dev = event->dev,
				   .sector = event->type.op == IO_FLUSH ? 0 : event->sector,
				   .op = event->type.op,
				   .states = states };
}

/* NULL only with the error set. */
static inline struct bio_layer *bios_layer(struct bio_tracker *tracker, struct io_dev dev)
{
	return device_states_get(&tracker->layers, dev, tracker->err);
}

/* bios.c */

/* Adds the bio that the event names, as a child of "parent" unless that is NULL. */
struct open_bio *bios_begin(struct bio_tracker *tracker, struct bio_layer *layer,
			    const struct io_event *event, struct open_bio *parent);
/* Makes an announced bio a queued one. */
void bios_submit(struct bio_tracker *tracker, struct open_bio *entry, const struct io_event *event);
/* Cuts a bio after so many sectors. Returns the first part, or NULL; the entry keeps the rest. */
struct open_bio *bios_cut(struct bio_tracker *tracker, struct open_bio *entry, uint32_t sectors);
/* Removes a bio. If "path" is not NULL it has ended properly, and its parent learns how. */
void bios_end(struct bio_tracker *tracker, struct open_bio *entry, uint64_t now_ns,
	      const struct io_bio_path *path);
/* Of the bios that start at the query's sector and have this length, the newest; or NULL. */
struct open_bio *bios_find_exact(const struct bio_tracker *tracker, struct bio_query query,
				 uint32_t sectors);

/* bio_layers.c */

void layers_on_remap(struct bio_tracker *tracker, const struct io_event *event);
void layers_on_complete(struct bio_tracker *tracker, const struct io_event *event);
/* The bio that a child at the query's sector is made from, in this thread; or NULL. */
struct open_bio *layers_find_parent(const struct bio_tracker *tracker, struct bio_query query,
				    uint32_t tid);
/* The same for an empty flush that no remap has announced. */
struct open_bio *layers_find_flush_parent(struct bio_tracker *tracker,
					  const struct io_event *event);
/* Call these when a bio with a flush is submitted, and when any bio ends. */
void layers_add_flush(struct open_bio *entry);
void layers_forget(struct open_bio *entry);
void layers_child_begins(struct bio_tracker *tracker, struct open_bio *parent,
			 const struct open_bio *child);
void layers_child_ends(struct open_bio *parent, uint64_t now_ns, const struct io_bio_path *path);
void layers_end_handed_on(struct bio_tracker *tracker, struct open_bio *entry, uint64_t now_ns);
/* The bio is beneath from now until it ends, or sends its data down. */
void layers_await_flush(struct open_bio *entry, uint64_t now_ns);

/* bio_offsets.c */

/* The bio that a child which no remap has announced is made from, or NULL. */
struct open_bio *offsets_find_parent(struct bio_tracker *tracker, struct bio_layer *layer,
				     const struct io_event *queue, const struct open_bio *previous);
void offsets_on_complete(struct bio_tracker *tracker, struct bio_layer *layer,
			 const struct io_event *event);

static inline void offsets_note_end(struct bio_tracker *tracker, struct bio_layer *layer,
				    uint64_t sector, uint32_t sectors)
{
	tracker->last_ended.layer = layer;
	tracker->last_ended.sector = sector;
	tracker->last_ended.sectors = sectors;
}

#endif
