/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/profile.h"

#include <stdlib.h>
#include <string.h>

#include "model/failure.h"

void profile_issue(struct profile *profile, const struct io_request *request, bool again,
		   const struct sizing_limits *limits, uint64_t start_ns)
{
	struct op_profile *op = &profile->ops[request->type.op];

	profile->max_depth = max_u64(profile->max_depth, ++profile->depth);
	if (again)
		return;
	op->sequential += op->issues && request->sector && request->sector == op->next_sector;
	op->issues++;
	op->next_sector = request->sector + request->bytes / SECTOR_BYTES;
	sizing_add(&profile->sizing, limits, sub_or_zero(request->issued_ns, start_ns),
		   io_request_data_bytes(request));
}

void profile_withdraw(struct profile *profile)
{
	profile->depth = sub_or_zero(profile->depth, 1);
}

static void count_error(struct profile *profile, int32_t code, bool failed)
{
	if (failed)
		profile->errors++;
	else
		profile->refused_commands++;
	for (uint32_t i = 0; i < PROFILE_ERRNOS; i++) {
		if (profile->errnos[i].count && profile->errnos[i].code != code)
			continue;
		profile->errnos[i].code = code;
		profile->errnos[i].count++;
		return;
	}
}

/* A bio that is too large for one request is split, and each part waits for those before it. */
static uint64_t parts_up_to(const struct io_request *request)
{
	const struct io_bio *bio = request->oldest_bio;

	if (!bio || !bio->sectors || bio->from_above)
		return 1;
	return 1 + sub_or_zero(bio->sector, bio->origin.sector) / bio->sectors;
}

/* What the application felt is the time from submission, so stalls and ceilings go by that. */
static void track_stalls_and_backlog(struct profile *profile, const struct io_request *request,
				     const struct owner *owner, struct error *err)
{
	uint64_t queue_ns = request->issued_ns - io_request_submitted_ns(request);
	uint64_t total_ns = min_u64(queue_ns + request->latency_ns, request->done_ns);
	uint64_t bytes = io_request_data_bytes(request);
	bool hindered = io_request_submitted_ns(request) < profile->last_done_ns;
	/* A coarse clock cannot show that anything is quicker than its tick. */
	uint64_t usual_ns =
		max_u64(profile->tick_ns, baseline_for(&profile->baseline, request->type.op, bytes,
						       total_ns, hindered));
	bool slow = stall_is_slow(total_ns, usual_ns, false);

	/* A lasting slowdown must not become the new normal. */
	if (!hindered && !slow && !request->error)
		baseline_learn(&profile->baseline, request->type.op, bytes, total_ns);
	/* A flush moves no data, and an fsync load would otherwise count twice in IOPS. */
	if (request->type.op != IO_FLUSH)
		backlog_add(&profile->backlog, request->done_ns, total_ns, bytes, usual_ns,
			    hindered);
	history_add(&profile->stalls.history, request->done_ns, owner, bytes, err);
	if (unlikely(slow) && stall_is_slow(total_ns, usual_ns * parts_up_to(request),
					    !hindered && !profile->last_was_slow))
		stalls_add_slow(&profile->stalls, request->done_ns, total_ns, queue_ns,
				request->awaited_flush, err);
	profile->last_usual_ns = usual_ns;
	profile->last_was_slow = slow;
	profile->last_done_ns = max_u64(profile->last_done_ns, request->done_ns);
}

void profile_complete(struct profile *profile, const struct io_request *request, uint64_t start_ns,
		      struct error *err)
{
	const struct owner *owner = owners_add(&profile->owners, request, err);
	struct op_profile *op = &profile->ops[request->type.op];

	profile_withdraw(profile);
	profile->requests++;
	profile->creations_seen += request->creation_seen || request->insert_seen;
	op->bytes += request->bytes;
	op->device_ns += request->latency_ns;
	histogram_add(&op->device, request->latency_ns, 1);
	if (request->creation_seen || request->insert_seen) {
		op->queue_ns += request->issued_ns - request->created_ns;
		histogram_add(&op->queue, request->issued_ns - request->created_ns, 1);
	}
	if (request->bios) {
		op->admission_ns += request->admission_ns;
		histogram_add(&op->total, io_request_total_ns(request), 1);
	}
	if (unlikely(request->error))
		count_error(profile, request->error, io_request_failed(request));
	timeline_add(&profile->timeline, sub_or_zero(request->done_ns, start_ns),
		     io_request_data_bytes(request), io_request_total_ns(request));
	if (owner)
		track_stalls_and_backlog(profile, request, owner, err);
}

void profile_stray(struct profile *profile, const struct io_event *event)
{
	if (event->error)
		count_error(profile, event->error, io_completion_failed(event));
	profile->strays += event->sectors != 0;
	profile->stray_sectors[event->type.op] += event->sectors;
	profile->last_done_ns = max_u64(profile->last_done_ns, event->time_ns);
	/* Its bytes are not counted, so an interval around it would seem too slow. */
	if (event->sectors)
		backlog_break(&profile->backlog);
}

void profile_stuck(struct profile *profile, const struct io_request *request, uint64_t age_ns,
		   uint64_t now_ns, struct error *err)
{
	if (profile->stuck_count < PROFILE_STUCK) {
		struct stuck_request *stuck = alloc_grow(
			profile->stuck, (size_t)profile->stuck_count, sizeof(*stuck), err);

		if (!stuck)
			return;
		profile->stuck = stuck;
		stuck += profile->stuck_count;
		*stuck = (struct stuck_request){ .op = request->type.op,
						 .sector = request->sector,
						 .bytes = request->bytes,
						 .age_ns = age_ns,
						 .issued = request->issued_ns < now_ns,
						 .pid = request->owner->pid };
		memcpy(stuck->comm, request->owner->comm, sizeof(stuck->comm));
	}
	profile->stuck_count++;
}

void profile_free(struct profile *profile)
{
	for (uint32_t op = 0; op < IO_OP_COUNT; op++) {
		histogram_free(&profile->ops[op].device);
		histogram_free(&profile->ops[op].queue);
		histogram_free(&profile->ops[op].total);
	}
	sizing_free(&profile->sizing);
	baseline_free(&profile->baseline);
	backlog_free(&profile->backlog);
	stalls_free(&profile->stalls);
	owners_free(&profile->owners);
	loads_free(&profile->causes);
	free(profile->stuck);
}

static uint64_t sectors_of(const struct profile *profile, enum io_op op)
{
	return profile->ops[op].bytes / SECTOR_BYTES + profile->stray_sectors[op];
}

enum agreement profile_agreement(const struct profile *profile, const struct device *device)
{
	uint64_t read = sectors_of(profile, IO_READ), written = sectors_of(profile, IO_WRITE);
	/* Kernels differ on counting commands, write-zeroes and discards as reads or writes. */
	uint64_t other = sectors_of(profile, IO_OTHER);

	if (!device || !device->counted)
		return COUNTERS_UNKNOWN;
	if (!device->most.read_sectors && !device->most.written_sectors && (read || written))
		return COUNTERS_OFF;
	if (read <= device->most.read_sectors && read + other >= device->least.read_sectors &&
	    written <= device->most.written_sectors &&
	    written + other + sectors_of(profile, IO_DISCARD) >= device->least.written_sectors)
		return COUNTERS_AGREE;
	return COUNTERS_DIFFER;
}
