/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bio tracker's handling of finished requests: it finds the bios that each was made of. */
#include "track/bio/bios_internal.h"
#include "track/request/rivals.h"

static uint32_t sectors_of(const struct io_request *request)
{
	return (uint32_t)(request->bytes / SECTOR_BYTES);
}

/* A file may lack the events of admission. Then a bio counts as admitted when it was submitted. */
static uint64_t admitted_ns(const struct open_bio *entry)
{
	return entry->state == BIO_ADMITTED ? entry->bio.admitted_ns : entry->bio.submitted_ns;
}

/* Lists the bios at this sector that can be part of the request, with the likeliest first. */
static inline uint32_t find_parts(const struct bio_tracker *tracker,
				  const struct io_request *request, uint64_t sector,
				  struct open_bio *parts[BIO_MATCHES])
{
	struct bio_query query = { request->dev, sector, request->type.op,
				   BIO_ADMITTED | (tracker->sees_admissions ? 0 : BIO_QUEUED) };
	uint64_t room = request->sector + sectors_of(request) - sector;
	uint32_t found = bio_table_find(&tracker->table, query, parts), count = 0;

	for (uint32_t i = 0; i < found; i++) {
		struct open_bio *at = parts[i];
		bool was_created = sector == request->sector && request->creation_seen;

		if (at->bio.sector != sector || admitted_ns(at) > request->issued_ns)
			continue;
		if (at->state == BIO_ADMITTED ? at->bio.sectors > room : was_created)
			continue;
		parts[count++] = at;
		if (admitted_ns(at) > admitted_ns(parts[0])) {
			parts[count - 1] = parts[0];
			parts[0] = at;
		}
	}
	return count;
}

/* Which of these is in which request is not known, so all are timed from the latest: rivals.h. */
COLD static void settle_rivals(struct bio_tracker *tracker, struct open_bio **parts, uint32_t count,
			       uint64_t now_ns)
{
	struct io_bio *newest = &parts[0]->bio;
	uint32_t kept = 1;

	for (uint32_t i = 1; i < count; i++) {
		if (admitted_ns(parts[i]) + LEFTOVER_NS < admitted_ns(parts[0])) {
			bios_end(tracker, parts[i], now_ns, NULL);
			continue;
		}
		newest->submitted_ns = max_u64(newest->submitted_ns, parts[i]->bio.submitted_ns);
		parts[kept++] = parts[i];
	}
	for (uint32_t i = 1; i < kept; i++) {
		parts[i]->bio.submitted_ns = newest->submitted_ns;
		parts[i]->bio.admitted_ns = admitted_ns(parts[0]);
	}
}

/*
 * A bio that is older than its request either came with another request that was absorbed, or was
 * left over when rivals of different lengths were taken for each other. The latter also leaves some
 * request short of a bio, and after that the older one lends no time.
 */
COLD static void doubt_older_bio(struct open_bio *entry, const struct io_request *request)
{
	struct io_bio *bio = &entry->bio;

	if (entry->state != BIO_ADMITTED || bio->admitted_ns > entry->layer->untiled_ns)
		return;
	bio->origin.submitted_ns = bio->submitted_ns = bio->admitted_ns = request->created_ns;
	bio->origin.held_ns = 0;
}

COLD static void note_missing_bio(struct bio_tracker *tracker, const struct io_request *request)
{
	struct bio_layer *layer = bios_layer(tracker, request->dev);

	if (layer)
		layer->untiled_ns = request->done_ns;
}

static inline void list_data_bios(struct bio_tracker *tracker, struct io_request *request)
{
	uint64_t sector = request->sector, end = sector + sectors_of(request);
	const struct io_bio **link = &request->bios;
	struct open_bio *parts[BIO_MATCHES];

	do {
		uint32_t count = find_parts(tracker, request, sector, parts);
		struct open_bio *entry;

		if (!count) {
			note_missing_bio(tracker, request);
			break;
		}
		if (unlikely(count > 1))
			settle_rivals(tracker, parts, count, request->done_ns);
		entry = parts[0];
		if (unlikely(entry->bio.sectors > end - sector))
			entry = bios_cut(tracker, entry, (uint32_t)(end - sector));
		if (!entry)
			break;
		entry->bio.admitted_ns = admitted_ns(entry);
		if (unlikely(entry->bio.admitted_ns < request->created_ns))
			doubt_older_bio(entry, request);
		*link = &entry->bio;
		link = &entry->bio.next;
		sector = entry->bio.sectors ? sector + entry->bio.sectors : end;
	} while (sector < end);
	*link = NULL;
}

/* A flush serves the empty bios that wait when it is issued. Its first waiter gave it its time. */
COLD static void list_flush_bios(struct bio_tracker *tracker, struct io_request *request)
{
	struct bio_query query = { request->dev, 0, IO_FLUSH, BIO_ADMITTED };
	struct open_bio *waiters[BIO_MATCHES];
	uint32_t count = bio_table_find(&tracker->table, query, waiters);

	for (uint32_t i = 0; i < count; i++) {
		struct io_bio *bio = &waiters[i]->bio;

		if (bio->admitted_ns < request->created_ns) {
			bios_end(tracker, waiters[i], request->done_ns, NULL);
		} else if (bio->admitted_ns <= request->issued_ns) {
			bio->next = request->bios;
			request->bios = bio;
		}
	}
}

void bios_attach(struct bio_tracker *tracker, struct io_request *request)
{
	const struct io_bio *oldest = NULL;

	request->bios = NULL;
	if (unlikely(request->type.op == IO_FLUSH))
		list_flush_bios(tracker, request);
	else
		list_data_bios(tracker, request);
	for (const struct io_bio *bio = request->bios; bio; bio = bio->next) {
		if (!oldest || bio->submitted_ns < oldest->submitted_ns)
			oldest = bio;
	}
	if (!oldest)
		return;
	request->oldest_bio = oldest;
	request->before_creation_ns = sub_or_zero(request->created_ns, oldest->submitted_ns);
	request->admission_ns =
		min_u64(oldest->admitted_ns - oldest->submitted_ns, request->before_creation_ns);
}

static void end_with_parent(struct bio_tracker *tracker, struct open_bio *entry,
			    struct open_bio *parent, const struct io_request *request)
{
	const struct io_bio *bio = &entry->bio;
	struct io_bio_path path = {
		.reached_disk = true,
		.disk = request->dev,
		.admission_ns = bio->admitted_ns - bio->submitted_ns,
		.scheduler_ns = sub_or_zero(request->issued_ns, bio->admitted_ns),
		.device_ns = request->latency_ns,
	};

	/*
	 * A disk that lacks FUA is flushed before the bio ends, as may be for a flush that it
	 * missed.
	 */
	if (bio->type.op == IO_FLUSH || (bio->type.fua && !request->type.fua))
		layers_await_flush(parent, request->done_ns);
	bios_end(tracker, entry, request->done_ns, &path);
}

void bios_detach(struct bio_tracker *tracker, const struct io_request *request)
{
	const struct io_bio *next = request->bios;

	if (next) {
		bio_entry_of(next)->layer->makes_requests = true;
		offsets_note_end(tracker, bio_entry_of(next)->layer, next->sector, next->sectors);
	}
	while (next) {
		struct open_bio *entry = bio_entry_of(next);
		struct open_bio *parent = bio_ref_get(entry->parent);

		next = next->next;
		if (parent)
			end_with_parent(tracker, entry, parent, request);
		else
			bios_end(tracker, entry, request->done_ns, NULL);
	}
}

const struct io_bio *bios_first(const struct bio_tracker *tracker, const struct io_request *request)
{
	struct open_bio *parts[BIO_MATCHES];

	return request->bytes && find_parts(tracker, request, request->sector, parts) ?
		       &parts[0]->bio :
		       NULL;
}

NOINLINE bool bios_is_foreign(const struct bio_tracker *tracker, const struct io_request *request)
{
	struct open_bio *parts[BIO_MATCHES];

	/* A flush serves every volume on its disk. */
	return request->bytes && find_parts(tracker, request, request->sector, parts) &&
	       parts[0]->foreign;
}

void bios_stray(struct bio_tracker *tracker, const struct io_event *completion)
{
	struct io_request request = {
		.issued_ns = completion->time_ns,
		.done_ns = completion->time_ns,
		.sector = completion->sector,
		.bytes = (uint64_t)completion->sectors * SECTOR_BYTES,
		.dev = completion->dev,
		.type = completion->type,
	};

	/* Otherwise it ends a request from before the trace, and these bios are a later one's. */
	if (!completion->sectors || !completion->error)
		return;
	list_data_bios(tracker, &request);
	for (const struct io_bio *next = request.bios; next;) {
		struct open_bio *entry = bio_entry_of(next);

		next = next->next;
		bios_end(tracker, entry, completion->time_ns, NULL);
	}
}
