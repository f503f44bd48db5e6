/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The bio tracker's handling of finished requests: it finds the bios that each was made of.
 *
 * They are laid end to end from the request's first sector. Where several start at one sector the
 * newest is taken, and those that stay get its times, so none is older than the one that it stands
 * in for. But if their lengths differ, the wrong one leads on to sectors at which the request has
 * no bio of its own, and the bios that it does have stay behind. Around such a choice, therefore,
 * only a request's first bio can make it older than its creation.
 */
#include "track/bio/bios_internal.h"
#include "track/request/same_sector.h"

static uint32_t sectors_of(const struct io_request *request)
{
	return (uint32_t)(request->bytes / SECTOR_BYTES);
}

static uint64_t room_at(const struct io_request *request, uint64_t sector)
{
	return request->sector + sectors_of(request) - sector;
}

static bool fits(const struct open_bio *entry, const struct io_request *request)
{
	if (entry->state == BIO_ADMITTED)
		return entry->bio.sectors <= room_at(request, entry->bio.sector);
	return entry->bio.sector != request->sector || !request->creation_seen;
}

/*
 * Lists the bios that start at this sector and came before the request's issue. The first is the
 * newest that fits in it. Returns 0 if none does.
 */
static inline uint32_t find_parts(const struct bio_tracker *tracker,
				  const struct io_request *request, uint64_t sector,
				  struct open_bio *parts[BIO_MATCHES])
{
	struct bio_query query = { request->dev, sector, request->type.op,
				   BIO_ADMITTED | (tracker->sees_admissions ? 0 : BIO_QUEUED) };
	uint32_t found = bio_table_find_starting(&tracker->table, query, parts), count = 0;
	bool has_fit = false;

	/* Those that the search left out are not given the times of the one that is taken. */
	if (unlikely(found == BIO_MATCHES))
		parts[0]->layer->crowded_ns = request->done_ns;
	for (uint32_t i = 0; i < found; i++) {
		struct open_bio *at = parts[i];

		if (at->state_ns > request->issued_ns)
			continue;
		parts[count++] = at;
		if (fits(at, request) && (!has_fit || at->state_ns > parts[0]->state_ns)) {
			parts[count - 1] = parts[0];
			parts[0] = at;
			has_fit = true;
		}
	}
	return has_fit ? count : 0;
}

static void make_no_older(struct io_bio *bio, uint64_t submitted_ns)
{
	if (bio->submitted_ns >= submitted_ns)
		return;
	bio->origin.submitted_ns = bio->submitted_ns = submitted_ns;
	bio->origin.held_ns = 0;
	bio->admitted_ns = max_u64(bio->admitted_ns, submitted_ns);
}

/* Whether the request ends with this bio, or has one that could follow it. */
static bool leads_on(const struct bio_tracker *tracker, const struct open_bio *entry,
		     const struct io_request *request)
{
	struct open_bio *next[BIO_MATCHES];

	return entry->bio.sectors >= room_at(request, entry->bio.sector) ||
	       find_parts(tracker, request, entry->bio.sector + entry->bio.sectors, next);
}

/* Which of these is in which request is not known, so all are timed from the one that is taken. */
COLD static void level_times(struct bio_tracker *tracker, struct open_bio **parts, uint32_t count,
			     const struct io_request *request)
{
	struct open_bio *taken = parts[0];
	uint32_t kept = 1;

	for (uint32_t i = 1; i < count; i++) {
		struct open_bio *at = parts[i];

		if (fits(at, request) && at->state_ns + LEFTOVER_NS < taken->state_ns) {
			bios_end(tracker, at, request->done_ns, NULL);
			continue;
		}
		parts[kept++] = at;
		if (!fits(at, request))
			continue;
		make_no_older(&taken->bio, at->bio.submitted_ns);
		if (at->bio.sectors != taken->bio.sectors && leads_on(tracker, at, request))
			taken->layer->unsure_until_ns = request->done_ns + LEFTOVER_NS;
	}
	for (uint32_t i = 1; i < kept; i++) {
		make_no_older(&parts[i]->bio, taken->bio.submitted_ns);
		parts[i]->bio.admitted_ns =
			max_u64(parts[i]->bio.admitted_ns, taken->bio.admitted_ns);
	}
}

/*
 * A bio that is older than its request and the request's first bio either came with another request
 * that was absorbed, or is not part of this one at all.
 */
static inline void settle_times(struct open_bio *entry, const struct io_request *request)
{
	struct io_bio *bio = &entry->bio;
	bool is_unsure = unlikely(entry->state_ns <= entry->layer->unsure_until_ns) &&
			 entry->state == BIO_ADMITTED;

	/* A first bio that was admitted before the creation stands in for one that is missing. */
	if (unlikely(entry->state_ns <= entry->layer->crowded_ns) ||
	    (is_unsure && !request->bios && bio->admitted_ns < request->created_ns))
		make_no_older(bio, request->created_ns);
	else if (is_unsure && request->bios)
		make_no_older(bio, min_u64(request->created_ns, request->bios->submitted_ns));
	/* A file may lack the events of admission. Then a bio is admitted when it is submitted. */
	bio->admitted_ns = max_u64(bio->admitted_ns, bio->submitted_ns);
	if (unlikely(bio->admitted_ns > request->issued_ns)) {
		bio->admitted_ns = request->issued_ns;
		bio->submitted_ns = min_u64(bio->submitted_ns, request->issued_ns);
		bio->origin.submitted_ns = min_u64(bio->origin.submitted_ns, request->issued_ns);
	}
}

COLD static void note_missing_bio(struct bio_tracker *tracker, const struct io_request *request)
{
	struct bio_layer *layer = bios_layer(tracker, request->dev);

	if (layer)
		layer->unsure_until_ns = max_u64(layer->unsure_until_ns, request->done_ns);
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
			level_times(tracker, parts, count, request);
		entry = parts[0];
		if (unlikely(entry->bio.sectors > end - sector))
			entry = bios_cut(tracker, entry, (uint32_t)(end - sector));
		if (!entry)
			break;
		settle_times(entry, request);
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
	uint32_t count = bio_table_find_starting(&tracker->table, query, waiters);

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
	if (unlikely(request->error))
		parent->child_error = request->error;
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
