/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/sync_io.h"

static void end_on_disk(struct syncs *syncs, const struct io_request *request, struct ended_io io,
			uint64_t submitted_ns, uint64_t admitted_ns)
{
	io.times.span = (struct span){ submitted_ns, submitted_ns };
	staged_io_extend(&io.times, SYNC_IN_ADMISSION, request->dev, admitted_ns);
	staged_io_extend(&io.times, SYNC_IN_SCHEDULER, request->dev, request->issued_ns);
	staged_io_extend(&io.times, SYNC_IN_DEVICE, request->dev, request->done_ns);
	syncs_io_ended(syncs, &io);
}

NOINLINE void syncs_request_ended(struct syncs *syncs, const struct io_request *request)
{
	bool is_flush = request->type.op == IO_FLUSH;
	struct ended_io io = { .place = { request->dev, request->sector, is_flush },
			       .type = &request->type };

	if (is_flush || !request->bios) {
		io.tid = !is_flush && request->creation_seen ? request->owner->tid : 0;
		end_on_disk(syncs, request, io, io_request_submitted_ns(request),
			    request->created_ns);
		return;
	}
	for (const struct io_bio *bio = request->bios; bio; bio = bio->next) {
		/* What a stack has passed down is counted when its own bio ends. */
		if (bio->from_above)
			continue;
		io.type = &bio->type;
		io.tid = bio->origin.submitter->tid;
		end_on_disk(syncs, request, io, bio->submitted_ns, bio->admitted_ns);
	}
}

void syncs_stacked_bio_ended(struct syncs *syncs, const struct io_stacked_bio *stacked)
{
	const struct io_bio *bio = stacked->bio;
	const struct io_bio_path *path = &stacked->path;
	/* The path gives only lengths, so the time on the disk is put at the end. */
	uint64_t issued_ns = sub_or_zero(stacked->done_ns, path->device_ns);
	uint64_t admitted_ns = sub_or_zero(issued_ns, path->scheduler_ns);
	struct ended_io io = { .place = { bio->dev, bio->sector, !bio->sectors },
			       .type = &bio->type,
			       .tid = bio->origin.submitter->tid,
			       .times.span = { bio->submitted_ns, bio->submitted_ns } };

	if (bio->from_above)
		return;
	if (stacked->inside_known) {
		staged_io_extend(&io.times, SYNC_IN_STACK, path->layer_ns ? path->layer : bio->dev,
				 sub_or_zero(admitted_ns, path->admission_ns));
		staged_io_extend(&io.times, SYNC_IN_ADMISSION, path->disk, admitted_ns);
		staged_io_extend(&io.times, SYNC_IN_SCHEDULER, path->disk, issued_ns);
		staged_io_extend(&io.times, SYNC_IN_DEVICE, path->disk, stacked->done_ns);
	}
	io.times.span.end_ns = stacked->done_ns;
	syncs_io_ended(syncs, &io);
}
