/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/device_summary.h"

#include <stdlib.h>
#include <string.h>

static double per_second(uint64_t amount, uint64_t duration_ns)
{
	return duration_ns ? (double)amount * 1e9 / (double)duration_ns : 0;
}

static struct op_summary summarize_op(const struct op_profile *op, enum io_op kind,
				      uint64_t duration_ns)
{
	return (struct op_summary){
		.op = kind,
		.count = op->device.count,
		.bytes = op->bytes,
		.p25_ns = histogram_permille(&op->device, 250),
		.p50_ns = histogram_permille(&op->device, 500),
		.p75_ns = histogram_permille(&op->device, 750),
		.p99_ns = histogram_permille(&op->device, 990),
		.p999_ns = histogram_permille(&op->device, 999),
		.max_ns = op->device.max,
		.iops = per_second(op->device.count, duration_ns),
		.bytes_per_s = kind == IO_OTHER ? 0 : per_second(op->bytes, duration_ns),
		.mean_depth = per_second(op->device_ns, duration_ns) / 1e9,
		.mean_bytes = { op->bytes, op->device.count },
		.sequential = { op->sequential, op->issues },
		.device_ns = op->device_ns,
		.queue_ns = op->queue_ns,
		.queue_count = op->queue.count,
		.queue_p50_ns = histogram_permille(&op->queue, 500),
		.queue_p99_ns = histogram_permille(&op->queue, 990),
		.total_count = op->total.count,
		.total_p50_ns = histogram_permille(&op->total, 500),
		.total_p99_ns = histogram_permille(&op->total, 990),
		.total_max_ns = op->total.max,
		.admission_ns = op->admission_ns,
	};
}

static void summarize_ops(const struct profile *profile, uint64_t duration_ns,
			  struct device_summary *summary, struct error *err)
{
	struct histogram all = { 0 };

	for (enum io_op op = IO_READ; op < IO_OP_COUNT; op++) {
		summary->ops[op] = summarize_op(&profile->ops[op], op, duration_ns);
		histogram_merge(&all, &profile->ops[op].device);
		if (all.out_of_memory || profile->ops[op].queue.out_of_memory ||
		    profile->ops[op].total.out_of_memory)
			error_no_memory(err);
	}
	summary->p50_ns = histogram_permille(&all, 500);
	summary->p99_ns = histogram_permille(&all, 990);
	summary->max_ns = all.max;
	histogram_free(&all);
}

static void summarize_timeline(const struct profile *profile, uint64_t duration_ns,
			       struct device_summary *summary)
{
	struct timeline timeline = profile->timeline;

	timeline_extend(&timeline, duration_ns);
	for (uint32_t i = 0; i < SLOWEST_PARTS; i++)
		summary->slowest_ns[i] =
			timeline_worst_ns(&timeline, duration_ns, i, SLOWEST_PARTS);
	for (uint32_t i = 0; i < REQUEST_PARTS; i++)
		summary->requests_by_part[i] = timeline_requests(&timeline, i, REQUEST_PARTS);
}

static void summarize_stuck(const struct profile *profile, struct device_summary *summary,
			    struct error *err)
{
	uint32_t listed = (uint32_t)min_u64(profile->stuck_count, PROFILE_STUCK);

	summary->stuck_before = profile->stuck_before;
	summary->stuck = listed ? alloc_zeroed(listed, sizeof(*summary->stuck), err) : NULL;
	if (!summary->stuck)
		return;
	memcpy(summary->stuck, profile->stuck, listed * sizeof(*summary->stuck));
	summary->stuck_listed = listed;
	summary->stuck_count = profile->stuck_count;
}

void profile_summarize(const struct profile *profile, const struct sizing_limits *limits,
		       uint64_t duration_ns, struct device_summary *summary, struct error *err)
{
	summary->dev = profile->dev;
	summary->requests = profile->requests;
	summary->creations_seen = profile->creations_seen;
	summary->strays = profile->strays;
	summary->max_depth = profile->max_depth;
	summary->errors = profile->errors;
	summary->refused_commands = profile->refused_commands;
	memcpy(summary->errnos, profile->errnos, sizeof(summary->errnos));
	summary->baseline_assumed = baseline_is_assumed(&profile->baseline);

	summarize_ops(profile, duration_ns, summary, err);
	summarize_timeline(profile, duration_ns, summary);
	summarize_stuck(profile, summary, err);
	sizing_summarize(&profile->sizing, limits, duration_ns, &summary->sizing, err);
	summary->stalls.count = profile->stalls.count + profile->stalls.left_out;
	if (profile->baseline.out_of_memory || profile->backlog.out_of_memory)
		error_no_memory(err);
}

void profile_summarize_lists(const struct profile *profile, uint64_t start_ns, uint64_t duration_ns,
			     struct device_summary *summary, struct error *err)
{
	loads_summarize(&profile->causes, LOADS_LISTED, duration_ns, &summary->causes, err);
	owners_summarize(&profile->owners, &summary->owners, err);
	stalls_summarize(&profile->stalls, start_ns, &summary->stalls, err);
}

void device_summary_free(struct device_summary *summary)
{
	free(summary->setup);
	files_summary_free(&summary->files);
	free(summary->stuck);
	free(summary->stalls.list);
	free(summary->owners.list);
	loads_summary_free(&summary->causes);
}
