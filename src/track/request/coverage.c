/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/request/coverage.h"

#include "base/macros.h"
#include "model/sink.h"

/* As many requests as a SATA disk takes at once. */
#define QUEUE_DEPTH 32
/* Fewer requests than this that lack an event are taken for accidents, not for a pattern. */
#define PATTERN_REQUESTS 8
/* How many of the oldest requests in flight are searched for those that were overtaken. */
#define OVERTAKEN_SEARCH 1024

void coverage_init(struct coverage *coverage, const struct trace_info *info)
{
	*coverage =
		(struct coverage){ .info = info, .devices.size = sizeof(struct device_coverage) };
}

void coverage_free(struct coverage *coverage)
{
	device_states_free(&coverage->devices);
}

static void tally_add(struct event_tally *tally, uint64_t time_ns)
{
	if (!tally->count++)
		tally->first_ns = time_ns;
	tally->last_ns = time_ns;
}

static bool tally_lasts(const struct event_tally *tally)
{
	return tally->last_ns > tally->first_ns + STUCK_NS;
}

NOINLINE void coverage_event(struct coverage *coverage, const struct io_event *event,
			     struct error *err)
{
	struct device_coverage *device;
	struct op_coverage *op;

	if (!coverage->started)
		coverage->start_ns = event->time_ns;
	coverage->started = event->kind != IO_EVENT_LOST;
	if (!io_event_is(event->kind, EVENT_OF_REQUEST))
		return;
	device = device_states_get(&coverage->devices, event->dev, err);
	if (!device)
		return;
	op = &device->ops[event->type.op];
	if (event->kind == IO_EVENT_CREATE) {
		tally_add(&op->creations, event->time_ns);
		device->asked_for_flush |= event->type.preflush;
	} else if (event->kind == IO_EVENT_INSERT) {
		tally_add(&op->inserts, event->time_ns);
	} else if (event->kind == IO_EVENT_ISSUE) {
		/* Before Linux 4.11 commands show as reads and writes, of no length. */
		if (event->sectors || event->type.op > IO_WRITE)
			tally_add(&op->issues, event->time_ns);
		if (event->type.op == IO_FLUSH)
			op->ends_unseen = event->type.text[1] != 'F';
		else if (event->type.op == IO_OTHER)
			op->ends_unseen = coverage->info->features & TRACE_HIDES_ERRORS;
	} else if (event->kind == IO_EVENT_COMPLETE) {
		coverage->has_completions = true;
		op->completions += event->sectors || event->type.op != IO_WRITE;
		device->ended_flush |=
			device->asked_for_flush && !event->sectors && event->type.op == IO_WRITE;
	}
}

NOINLINE void coverage_matched(struct coverage *coverage, const struct io_request *request,
			       struct error *err)
{
	struct device_coverage *device = device_states_get(&coverage->devices, request->dev, err);

	if (device && request->issued_ns > device->ops[request->type.op].answered_ns)
		device->ops[request->type.op].answered_ns = request->issued_ns;
}

COLD void coverage_unmatched(struct coverage *coverage, const struct io_event *completion,
			     struct error *err)
{
	const struct device_coverage *device =
		device_states_get(&coverage->devices, completion->dev, err);
	/* A request from before the trace would have been overtaken by this much. */
	uint64_t lead_ns = coverage->info->features & TRACE_MAY_LACK_CPUS ? 0 : STUCK_NS;

	/* A request can fail unissued. */
	if (device && !completion->error &&
	    device->ops[completion->type.op].answered_ns > coverage->start_ns + lead_ns)
		tally_add(&coverage->late_unmatched, completion->time_ns);
}

void coverage_matched_late(struct coverage *coverage, const struct io_event *completion)
{
	struct event_tally *unmatched = &coverage->late_unmatched;

	unmatched->count -= unmatched->count && completion->time_ns >= unmatched->first_ns;
}

static const struct op_coverage *find_op(const struct coverage *coverage, struct io_dev dev,
					 enum io_op op)
{
	uint32_t index = map_get(&coverage->devices.index, io_dev_key(dev));
	const struct device_coverage *device =
		index == MAP_MISSING ? NULL : coverage->devices.blocks[index];

	return device ? &device->ops[op] : NULL;
}

/* Those who wait for a device that hangs soon stop asking. A filter on a trace stops nobody. */
static bool goes_on(const struct event_tally *unanswered)
{
	return unanswered->count > QUEUE_DEPTH || tally_lasts(unanswered);
}

bool coverage_lacks_completions(const struct coverage *coverage, struct io_dev dev, enum io_op op)
{
	const struct op_coverage *seen = find_op(coverage, dev, op);

	return seen && seen->issues.count && !seen->completions && !seen->ends_unseen &&
	       (!coverage->has_completions || goes_on(&seen->issues));
}

bool coverage_lacks_issues(const struct coverage *coverage, struct io_dev dev, enum io_op op)
{
	const struct op_coverage *seen = find_op(coverage, dev, op);

	/* An empty flush is never issued itself, and a command may show as a read. */
	return seen && op != IO_FLUSH && op != IO_OTHER && !seen->issues.count &&
	       (seen->completions > QUEUE_DEPTH || goes_on(&seen->creations) ||
		goes_on(&seen->inserts));
}

bool coverage_lacks_flushes(const struct device_coverage *device)
{
	return device->ended_flush && !device->ops[IO_FLUSH].issues.count &&
	       !device->ops[IO_FLUSH].completions;
}

bool coverage_lacks_some_issues(const struct coverage *coverage)
{
	const struct event_tally *unmatched = &coverage->late_unmatched;

	if (coverage->info->features & TRACE_MAY_LACK_CPUS)
		return unmatched->count;
	return unmatched->count >= PATTERN_REQUESTS && tally_lasts(unmatched);
}

COLD bool coverage_lacks_some_completions(const struct coverage *coverage,
					  const struct pending_list *issued)
{
	const struct pending *at = pending_oldest(issued);
	struct event_tally overtaken = { 0 };

	if (coverage->gave_up)
		return true;
	for (uint32_t i = 0; at && i < OVERTAKEN_SEARCH; at = pending_newer(issued, at), i++) {
		const struct op_coverage *seen = find_op(coverage, at->key.dev, at->key.op);

		if (seen && !at->suspect && seen->answered_ns > at->request.issued_ns + STALE_NS)
			tally_add(&overtaken, at->request.issued_ns);
	}
	if ((coverage->info->features & TRACE_MAY_LACK_CPUS) ||
	    coverage_lacks_some_issues(coverage))
		return overtaken.count;
	return overtaken.count >= PATTERN_REQUESTS && goes_on(&overtaken);
}
