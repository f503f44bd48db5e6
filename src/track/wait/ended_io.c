/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/ended_io.h"

#include "model/failure.h"
#include "model/file.h"

/* Adds a stage, unless it would be empty. */
static void extend(struct io_stages *stages, enum where where, struct io_dev dev, uint64_t end_ns)
{
	if (end_ns <= stages->span.end_ns)
		return;
	stages->list[stages->count].where = where;
	stages->list[stages->count].dev = dev;
	stages->list[stages->count++].end_ns = stages->span.end_ns = end_ns;
}

static void begin(struct ended_io *io, const struct io_bio *bio, uint64_t submitted_ns)
{
	uint64_t held_ns = bio ? min_u64(bio->origin.held_ns, submitted_ns) : 0;

	io->stages.span = (struct span){ submitted_ns - held_ns, submitted_ns - held_ns };
	io->stages.count = 0;
	io->is_swap = bio && io_file_kind(bio->origin.file) == FILE_SWAP;
	if (!bio)
		return;
	io->type = &bio->type;
	io->submitter = bio->origin.submitter;
	io->cause = bio->origin.cause;
	io->is_own = true;
	extend(&io->stages, WHERE_CGROUP, bio->dev, submitted_ns);
}

void ended_io_of_request(struct ended_io *restrict io, const struct io_request *request,
			 const struct io_bio *bio)
{
	uint64_t entered_ns = io_request_entered_ns(request);

	io->position =
		(struct io_position){ request->dev, request->sector, request->type.op == IO_FLUSH };
	io->type = &request->type;
	io->submitter = request->owner;
	io->cause = request->cause;
	io->is_own = request->type.op != IO_FLUSH && request->creation_seen;
	io->error = io_request_failed(request) ? request->error : 0;
	begin(io, bio, bio ? bio->submitted_ns : io_request_submitted_ns(request));
	extend(&io->stages, WHERE_ADMISSION, request->dev,
	       bio && bio->admitted_ns ? bio->admitted_ns : request->created_ns);
	extend(&io->stages, WHERE_SCHEDULER, request->dev, entered_ns);
	extend(&io->stages, WHERE_DEVICE, request->dev, request->issued_ns + request->latency_ns);
	io->stages.in_disk_ns = request->issued_ns - entered_ns + request->latency_ns;
	io->stages.may_repeat = false;
	io->stages.is_flush =
		request->type.op == IO_FLUSH ||
		(request->awaited_flush && io->stages.in_disk_ns > 2 * request->latency_ns);
}

/* The path gives only lengths, and only for the part that ended last. So those go at the end. */
void ended_io_of_stacked_bio(struct ended_io *io, const struct io_stacked_bio *stacked)
{
	const struct io_bio *bio = stacked->bio;
	const struct io_bio_path *path = &stacked->path;
	uint64_t issued_ns = sub_or_zero(stacked->done_ns, path->device_ns);
	uint64_t admitted_ns = sub_or_zero(issued_ns, path->scheduler_ns);
	uint64_t left_ns = sub_or_zero(admitted_ns, path->admission_ns);
	struct io_dev layer = path->layer_ns ? path->layer : bio->dev;
	uint64_t inside_ns =
		path->layer_ns + (io_dev_equal(layer, bio->dev) ? 0 : stacked->inside_ns);

	io->position = (struct io_position){ bio->dev, bio->sector, !bio->sectors };
	io->error = io_stacked_bio_failed(stacked) ? stacked->error : 0;
	begin(io, bio, bio->submitted_ns);
	if (stacked->inside_known && stacked->beneath_count)
		extend(&io->stages, WHERE_DEVICE,
		       path->reached_disk ? path->disk : stacked->beneath[0],
		       sub_or_zero(left_ns, inside_ns));
	extend(&io->stages, WHERE_STACK, layer, left_ns);
	extend(&io->stages, WHERE_ADMISSION, path->disk, admitted_ns);
	extend(&io->stages, WHERE_SCHEDULER, path->disk, issued_ns);
	extend(&io->stages, WHERE_DEVICE, path->disk, stacked->done_ns);
	io->stages.in_disk_ns = path->device_ns;
	io->stages.is_flush = bio->type.op == IO_FLUSH;
	io->stages.may_repeat = true;
}

void io_stages_to_segments(const struct io_stages *stages, struct wait_segments *segments)
{
	uint64_t start_ns = stages->span.start_ns;

	if (unlikely(stages->may_repeat)) {
		wait_segments_clear(segments);
		io_stages_add_to(stages, stages->span, segments);
		return;
	}
	for (uint32_t i = 0; i < stages->count; start_ns = stages->list[i++].end_ns)
		segments->list[i] = wait_segment_in(stages->list[i].where, stages->list[i].dev,
						    stages->list[i].end_ns - start_ns);
	segments->count = stages->count;
	segments->total_ns = start_ns - stages->span.start_ns;
	segments->in_disk_ns = stages->in_disk_ns;
	segments->has_flush = stages->is_flush && stages->in_disk_ns;
	segments->has_holder = false;
}

void io_stages_add_to(const struct io_stages *stages, struct span within,
		      struct wait_segments *segments)
{
	struct span stage = { .end_ns = stages->span.start_ns };

	for (uint32_t i = 0; i < stages->count; i++) {
		stage = (struct span){ stage.end_ns, stages->list[i].end_ns };
		wait_segments_add(segments,
				  wait_segment_in(stages->list[i].where, stages->list[i].dev,
						  span_overlap_ns(stage, within)));
	}
	if (stages->in_disk_ns > segments->in_disk_ns) {
		segments->in_disk_ns = stages->in_disk_ns;
		segments->has_flush = stages->is_flush;
	}
}
