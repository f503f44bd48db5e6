/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/sync_call.h"

void staged_io_extend(struct staged_io *io, enum sync_layer layer, struct io_dev dev,
		      uint64_t end_ns)
{
	if (end_ns <= io->span.end_ns || io->stage_count == IO_STAGES_MAX)
		return;
	io->stages[io->stage_count].layer = layer;
	io->stages[io->stage_count].dev = dev;
	io->stages[io->stage_count++].end_ns = io->span.end_ns = end_ns;
}

/* Keeps the largest first. In a full list, the smallest stands for all that do not fit. */
static void add_time(struct sync_io_time *times, uint32_t *count, struct sync_io_time time)
{
	uint32_t at = 0;

	while (at < *count &&
	       (times[at].layer != time.layer || !io_dev_equal(times[at].dev, time.dev)))
		at++;
	if (at == SYNC_IO_TIMES_MAX)
		at--;
	if (at == *count)
		(*count)++;
	else
		time.ns += times[at].ns;
	for (; at && times[at - 1].ns < time.ns; at--)
		times[at] = times[at - 1];
	times[at] = time;
}

static void account_add(struct io_account *account, const struct staged_io *io)
{
	struct span stage = { .end_ns = io->span.start_ns };
	struct cover_gains gains;

	cover_add(&account->cover, io->span, &gains);
	for (uint32_t i = 0; i < io->stage_count; i++) {
		struct sync_io_time time = { io->stages[i].layer, io->stages[i].dev, 0 };

		stage = (struct span){ stage.end_ns, io->stages[i].end_ns };
		for (uint32_t g = 0; g < gains.count; g++)
			time.ns += span_overlap_ns(stage, gains.spans[g]);
		if (time.ns)
			add_time(account->times, &account->count, time);
	}
}

static void end_data(struct sync_call *call, uint64_t time_ns)
{
	call->data_end_ns = time_ns;
	call->flush = (struct cover){ .floor_ns = time_ns };
	call->journal_or_flush = call->later_io.cover = call->flush;
	call->later_io.count = 0;
}

void sync_call_start(struct sync_call *call, uint64_t time_ns)
{
	call->start_ns = time_ns;
	call->data_io.cover = (struct cover){ .floor_ns = time_ns };
	call->data_io.count = 0;
	end_data(call, time_ns);
}

void sync_call_add_io(struct sync_call *call, enum sync_part part, const struct staged_io *io)
{
	if (part == SYNC_DATA) {
		account_add(&call->data_io, io);
		end_data(call, max_u64(call->data_end_ns, io->span.end_ns));
		return;
	}
	account_add(&call->later_io, io);
	if (part == SYNC_FLUSH)
		cover_add(&call->flush, io->span, NULL);
	if (part != SYNC_OTHER)
		cover_add(&call->journal_or_flush, io->span, NULL);
}

void sync_call_add_commit(struct sync_call *call, struct span commit)
{
	cover_add(&call->journal_or_flush, commit, NULL);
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

	for (uint32_t i = 0; i < call->data_io.count; i++)
		add_time(result->io, &result->io_count, call->data_io.times[i]);
	for (uint32_t i = 0; i < call->later_io.count; i++)
		add_time(result->io, &result->io_count, call->later_io.times[i]);
	result->beside_writes_ns = min_u64(writing_ns, length_ns);
	for (uint32_t i = 0; i < result->io_count; i++)
		result->beside_writes_ns = sub_or_zero(result->beside_writes_ns, result->io[i].ns);
}
