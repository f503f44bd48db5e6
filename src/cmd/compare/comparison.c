/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/compare/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAIN_SHARE 0.1 /* of the requests, from which an operation is a main one */
/* The time in all is judged only if the waits above the queue make the p99 so much longer. */
#define WAITS_ABOVE_FACTOR 2
/* The load differs if a main operation's size, rate and depth, or share moved by this much. */
#define LOAD_FACTOR 1.25
#define MIX_DIFFERENCE 0.1
#define LOAD_LEAST_REQUESTS 100

static double share_of(const struct device_summary *device, enum io_op op)
{
	return ratio_value((struct ratio){ device->ops[op].count, device->requests });
}

static bool is_main_op(const struct device_comparison *device, enum io_op op)
{
	return fmax(share_of(device->before, op), share_of(device->after, op)) >= MAIN_SHARE;
}

static double time_share_of(const struct device_summary *device, enum io_op op)
{
	struct ratio share = { device->ops[op].device_ns + device->ops[op].queue_ns, 0 };

	for (enum io_op each = 0; each < IO_OP_COUNT; each++)
		share.whole += device->ops[each].device_ns + device->ops[each].queue_ns;
	return ratio_value(share);
}

static bool takes_time(const struct device_comparison *device, enum io_op op)
{
	return fmax(time_share_of(device->before, op), time_share_of(device->after, op)) >=
	       MAIN_SHARE;
}

static bool knows_most(const struct batches spans[LATENCY_SPANS], enum latency_span span)
{
	return 2 * spans[span].all.count > spans[IN_DEVICE].all.count;
}

static bool waits_above_queue(const struct batches spans[LATENCY_SPANS])
{
	return histogram_permille(&spans[IN_ALL].all, 990) >=
	       WAITS_ABOVE_FACTOR * histogram_permille(&spans[WITH_QUEUE].all, 990);
}

/* Each further span is one more chance to be in doubt, so the last must have something to add. */
static uint32_t count_spans_to_judge(const struct batches before[LATENCY_SPANS],
				     const struct batches after[LATENCY_SPANS])
{
	if (!knows_most(before, WITH_QUEUE) || !knows_most(after, WITH_QUEUE))
		return IN_DEVICE + 1;
	if (!knows_most(before, IN_ALL) || !knows_most(after, IN_ALL) ||
	    (!waits_above_queue(before) && !waits_above_queue(after)))
		return WITH_QUEUE + 1;
	return IN_ALL + 1;
}

static struct op_comparison judge_op(const struct batches before[LATENCY_SPANS],
				     const struct batches after[LATENCY_SPANS],
				     uint64_t resolution_ns)
{
	struct op_comparison op = { .findings.firm.change = CHANGE_TOO_LITTLE_DATA };

	if (!before[IN_DEVICE].all.count || !after[IN_DEVICE].all.count)
		return op;
	op.spans = count_spans_to_judge(before, after);
	for (uint32_t span = 0; span < op.spans; span++) {
		struct findings found = { 0 };

		for (enum percentile i = 0; i < PERCENTILES; i++) {
			op.of[span][i] =
				change_judge(&before[span], &after[span], i, resolution_ns);
			findings_add(&found, &op.of[span][i]);
		}
		/* Applications feel the longest span, so that has the last word. */
		if (span == IN_DEVICE || findings_verdict(&found) >= CHANGE_BETTER)
			op.findings = found;
		else
			findings_merge(&op.findings, &found);
	}
	return op;
}

static bool differs(double a, double b)
{
	return a > b * LOAD_FACTOR || b > a * LOAD_FACTOR;
}

/* The mean number of requests that were queued or in the device. */
static double outstanding(const struct op_summary *op)
{
	return op->iops * (double)(op->device_ns + op->queue_ns) / (double)op->count;
}

static enum load_change judge_load(const struct device_comparison *device, enum io_op op,
				   bool has_times)
{
	const struct op_summary *before = &device->before->ops[op],
				*after = &device->after->ops[op];

	if (!is_main_op(device, op) || max_u64(before->count, after->count) < LOAD_LEAST_REQUESTS)
		return LOAD_SAME;
	if (fabs(share_of(device->before, op) - share_of(device->after, op)) >= MIX_DIFFERENCE)
		return LOAD_MIX;
	if (differs(ratio_value(before->mean_bytes), ratio_value(after->mean_bytes)))
		return LOAD_SIZE;
	/* An application that waits for I/O changes its rate with the disk, but not its depth. */
	if (has_times && differs(before->iops, after->iops) &&
	    differs(outstanding(before), outstanding(after)))
		return LOAD_RATE;
	return LOAD_SAME;
}

static enum change judge_presence(uint64_t before, uint64_t after)
{
	if (!before == !after)
		return CHANGE_SAME;
	return after ? CHANGE_WORSE : CHANGE_BETTER;
}

static enum change judge_troubles(const struct device_summary *before,
				  const struct device_summary *after)
{
	return change_of_both(judge_presence(before->errors, after->errors),
			      judge_presence(before->stuck_count + before->stuck_before,
					     after->stuck_count + after->stuck_before));
}

static void judge_device(struct comparison *comparison, struct device_comparison *device)
{
	uint64_t resolution_ns = max_u64(side_resolution_ns(&comparison->before),
					 side_resolution_ns(&comparison->after));
	const struct device_latencies *before =
		side_latencies(&comparison->before, device->before->dev);
	const struct device_latencies *after =
		side_latencies(&comparison->after, device->after->dev);
	struct findings findings = { 0 };

	if (!before || !after)
		return;
	findings.firm.change = judge_troubles(device->before, device->after);
	if (!device->before->requests || !device->after->requests)
		findings.firm.change = change_of_both(findings.firm.change, CHANGE_TOO_LITTLE_DATA);
	for (enum io_op op = 0; op < IO_OP_COUNT; op++) {
		enum load_change load = judge_load(device, op, comparison_has_times(comparison));

		device->ops[op] = judge_op(before->of[op], after->of[op], resolution_ns);
		if (findings_verdict(&device->ops[op].findings) != CHANGE_TOO_LITTLE_DATA ||
		    (is_main_op(device, op) && takes_time(device, op)))
			findings_merge(&findings, &device->ops[op].findings);
		if (load > device->load) {
			device->load = load;
			device->load_op = op;
		}
	}
	device->change = findings_verdict(&findings);
}

static bool have_same_name(const struct device_summary *a, const struct device_summary *b)
{
	return !strcmp(a->name, b->name);
}

static bool have_same_number(const struct device_summary *a, const struct device_summary *b)
{
	return !strcmp(a->number, b->number);
}

/* Gives each entry that still lacks one an equal among the later devices that are not yet taken. */
static void match_devices(struct comparison *comparison, bool *taken,
			  bool (*equal)(const struct device_summary *,
					const struct device_summary *))
{
	const struct report_summary *after = &comparison->after.report.summary;

	for (uint32_t i = 0; i < comparison->device_count; i++) {
		struct device_comparison *device = &comparison->devices[i];

		for (uint32_t j = 0; j < after->device_count && !device->after; j++) {
			if (taken[j] || !equal(device->before, &after->devices[j]))
				continue;
			device->after = &after->devices[j];
			taken[j] = true;
		}
	}
}

static int by_interest(const void *first, const void *second)
{
	const struct device_comparison *a = first, *b = second;
	enum change news_a = a->change >= CHANGE_BETTER ? a->change : CHANGE_SAME;
	enum change news_b = b->change >= CHANGE_BETTER ? b->change : CHANGE_SAME;

	if (news_a != news_b)
		return news_a > news_b ? -1 : 1;
	if (comparison_requests(a) != comparison_requests(b))
		return comparison_requests(a) > comparison_requests(b) ? -1 : 1;
	return strcmp(comparison_name(a), comparison_name(b));
}

int comparison_judge(struct comparison *comparison, struct error *err)
{
	const struct report_summary *before = &comparison->before.report.summary;
	const struct report_summary *after = &comparison->after.report.summary;
	bool *taken = alloc_zeroed(after->device_count + 1, sizeof(*taken), err);
	struct device_comparison *devices =
		alloc_zeroed(before->device_count + after->device_count + 1, sizeof(*devices), err);

	comparison->devices = devices;
	if (!taken || !devices) {
		free(taken);
		return -1;
	}
	for (uint32_t i = 0; i < before->device_count; i++)
		devices[comparison->device_count++].before = &before->devices[i];
	if (before->device_count == 1 && after->device_count == 1) {
		devices->after = after->devices;
		*taken = true;
	}
	match_devices(comparison, taken, have_same_name);
	match_devices(comparison, taken, have_same_number);
	for (uint32_t i = 0; i < after->device_count; i++) {
		if (!taken[i])
			devices[comparison->device_count++].after = &after->devices[i];
	}
	free(taken);
	for (uint32_t i = 0; i < comparison->device_count; i++) {
		devices[i].change = CHANGE_TOO_LITTLE_DATA;
		if (devices[i].before && devices[i].after)
			judge_device(comparison, &devices[i]);
	}
	qsort(devices, comparison->device_count, sizeof(*devices), by_interest);
	process_changes_judge(&comparison->processes, &comparison->before, &comparison->after);
	return err->failed ? -1 : 0;
}
