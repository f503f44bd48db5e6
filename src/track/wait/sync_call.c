/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/sync_call.h"

static void add_io_time(struct io_time *time, const struct io_stages *io)
{
	struct interval_gains gains;

	interval_union_add(&time->covered, io->span, &gains);
	for (uint32_t i = 0; i < gains.count; i++)
		io_stages_add_to(io, gains.spans[i], &time->segments);
}

static void end_data(struct sync_call *call, uint64_t time_ns)
{
	call->data_end_ns = time_ns;
	call->flush = (struct interval_union){ .floor_ns = time_ns };
	call->journal_or_flush = call->later_io.covered = call->flush;
	wait_segments_clear(&call->later_io.segments);
}

void sync_call_start(struct sync_call *call, uint64_t time_ns)
{
	call->start_ns = time_ns;
	call->data_io.covered = (struct interval_union){ .floor_ns = time_ns };
	wait_segments_clear(&call->data_io.segments);
	end_data(call, time_ns);
}

void sync_call_add_io(struct sync_call *call, enum sync_part part, const struct io_stages *io)
{
	if (part == SYNC_DATA) {
		add_io_time(&call->data_io, io);
		end_data(call, max_u64(call->data_end_ns, io->span.end_ns));
		return;
	}
	add_io_time(&call->later_io, io);
	if (part == SYNC_FLUSH)
		interval_union_add(&call->flush, io->span, NULL);
	if (part != SYNC_OTHER)
		interval_union_add(&call->journal_or_flush, io->span, NULL);
}

void sync_call_add_commit(struct sync_call *call, struct span commit)
{
	interval_union_add(&call->journal_or_flush, commit, NULL);
}

void sync_call_split(const struct sync_call *call, uint64_t writing_ns, struct io_sync *result)
{
	const uint64_t measured_ns[SYNC_OTHER] = {
		[SYNC_DATA] = call->data_end_ns - call->start_ns,
		[SYNC_JOURNAL] = sub_or_zero(call->journal_or_flush.total_ns, call->flush.total_ns),
		[SYNC_FLUSH] = call->flush.total_ns,
	};
	uint64_t length_ns = io_sync_length_ns(result), rest_ns = length_ns;

	for (enum sync_part part = 0; part < SYNC_OTHER; part++) {
		result->part_ns[part] = min_u64(measured_ns[part], rest_ns);
		rest_ns -= result->part_ns[part];
	}
	result->part_ns[SYNC_OTHER] = rest_ns;

	result->io = call->data_io.segments;
	wait_segments_add_share(&result->io, &call->later_io.segments, 1, 1);
	result->beside_writes_ns = sub_or_zero(min_u64(writing_ns, length_ns), result->io.total_ns);
}
