/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a comparison comes to, in words. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cmd/compare/comparison.h"

/* The sentence on top tells of this many devices, and of so many processes that changed. */
#define TOLD_DEVICES 3
#define TOLD_PROCESSES 3

static const char *const op_plurals[IO_OP_COUNT] = {
	[IO_READ] = "reads",	   [IO_WRITE] = "writes",	  [IO_FLUSH] = "flushes",
	[IO_DISCARD] = "discards", [IO_OTHER] = "other requests",
};

static const char *const span_phrases[LATENCY_SPANS] = {
	[IN_DEVICE] = "",
	[WITH_QUEUE] = ", with the queue,",
	[IN_ALL] = ", with the waits above the queue,",
};

struct words growth_words(double before, double after)
{
	struct words words = { "" };

	if (before <= 0 || after <= 0)
		return words;
	if (after >= 2 * before)
		snprintf(words.text, sizeof(words.text), "x %.30s",
			 rate_words(after / before).text);
	else
		snprintf(words.text, sizeof(words.text), "%+d%%",
			 (int)fmax(round(100 * (after / before - 1)), -99));
	return words;
}

/* Of the findings that go this way, the first; NULL if there is none. */
static const struct percentile_change *find_finding(const struct op_comparison *op,
						    enum change change, uint32_t *span)
{
	for (*span = 0; *span < op->spans; ++*span) {
		for (enum percentile i = 0; i < PERCENTILES; i++) {
			if (op->of[*span][i].change == change)
				return &op->of[*span][i];
		}
	}
	return NULL;
}

/* Adds a clause for each operation with such a finding. Returns what is to precede the next. */
static const char *add_findings(struct prose *prose, const struct device_comparison *device,
				enum change change, const char *joint)
{
	for (enum io_op op = 0; op < IO_OP_COUNT; op++) {
		uint32_t span;
		const struct percentile_change *found =
			find_finding(&device->ops[op], change, &span);

		if (!found)
			continue;
		prose_add(prose, "%sthe %s of %s%s %s from %s to %s", joint,
			  found->permille == 500 ? "median" : "p99", op_plurals[op],
			  span_phrases[span], change == CHANGE_WORSE ? "rose" : "fell",
			  duration_words(found->before_ns).text,
			  duration_words(found->after_ns).text);
		joint = "; ";
	}
	return joint;
}

static const char *add_trouble(struct prose *prose, const char *what, uint64_t before,
			       uint64_t after, const char *joint)
{
	if (!before == !after)
		return joint;
	prose_add(prose, "%s%s went from %s to %s", joint, what, count_words(before).text,
		  count_words(after).text);
	return "; ";
}

static void add_change(struct prose *prose, const struct device_comparison *device)
{
	const struct device_summary *before = device->before, *after = device->after;
	bool worse = device->change == CHANGE_WORSE;
	const char *joint = ": ";

	prose_add(prose, "%s got %s", after->name, worse ? "worse" : "better");
	joint = add_trouble(prose, "errors", before->errors, after->errors, joint);
	joint = add_trouble(prose, "stuck requests", before->stuck_count + before->stuck_before,
			    after->stuck_count + after->stuck_before, joint);
	add_findings(prose, device, device->change, joint);
	add_findings(prose, device, worse ? CHANGE_BETTER : CHANGE_WORSE, ", but ");
	prose_add(prose, ".");
}

static void add_load(struct prose *prose, const struct device_comparison *device)
{
	const struct op_summary *before = &device->before->ops[device->load_op];
	const struct op_summary *after = &device->after->ops[device->load_op];

	prose_add(prose, " The load itself differed: %s went from ", op_plurals[device->load_op]);
	if (device->load == LOAD_MIX)
		prose_add(prose, "%s to %s of the requests.",
			  share_words(before->count, device->before->requests).text,
			  share_words(after->count, device->after->requests).text);
	else if (device->load == LOAD_SIZE)
		prose_add(prose, "%s to %s each.", size_words(ratio_value(before->mean_bytes)).text,
			  size_words(ratio_value(after->mean_bytes)).text);
	else
		prose_add(prose, "%s to %s a second.", rate_words(before->iops).text,
			  rate_words(after->iops).text);
}

/* A few slow requests move no percentile, but may be all that the user is after. */
static void add_stalls(struct prose *prose, const struct device_comparison *device)
{
	const struct stalls_summary *before = &device->before->stalls,
				    *after = &device->after->stalls;

	if (!before->count == !after->count)
		return;
	prose_add(prose, " Only the %s run stalled, for %s.", after->count ? "second" : "first",
		  duration_words(before->total_ns + after->total_ns).text);
}

static bool has_fault(const struct side *side, const struct device_summary *disk, enum where where)
{
	const struct diagnosis *diagnosis = &side->report.summary.diagnosis;

	for (uint32_t i = 0; i < diagnosis->count; i++) {
		if (diagnosis->faults[i].where == where &&
		    io_dev_equal(diagnosis->faults[i].disk, disk->dev))
			return true;
	}
	return false;
}

/* These may be in no request's time. */
static void add_faults_above(struct prose *prose, const struct comparison *comparison,
			     const struct device_comparison *device)
{
	static const struct {
		enum where where;
		enum trace_feature feature;
		const char *phrase;
	} places[] = {
		{ WHERE_ADMISSION, TRACE_BIOS, "for admission to the queue" },
		{ WHERE_STACK, TRACE_STACKS, "in a layer above the disk" },
		{ WHERE_CGROUP, TRACE_LIMITS, "at a cgroup's limit" },
		{ WHERE_DIRTY_PAGES, TRACE_DIRTY_PAUSES, "for dirty memory" },
		{ WHERE_FILESYSTEM, TRACE_SYNCS, "in the file system" },
		{ WHERE_LOCK, TRACE_SLEEPS, "behind a lock" },
		{ WHERE_MEMORY, TRACE_SLEEPS, "for memory" },
	};
	uint32_t in_both = comparison->before.report.summary.measured &
			   comparison->after.report.summary.measured;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		bool before = has_fault(&comparison->before, device->before, places[i].where);
		bool after = has_fault(&comparison->after, device->after, places[i].where);

		if (before != after)
			prose_add(prose, " %s %s run had long waits %s; see its report.",
				  in_both & places[i].feature ? "Only the" : "The",
				  after ? "second" : "first", places[i].phrase);
	}
}

static bool medians_are_same(const struct device_comparison *device)
{
	for (enum io_op op = 0; op < IO_OP_COUNT; op++) {
		const struct op_comparison *judged = &device->ops[op];

		if (!judged->spans &&
		    (device->before->ops[op].count || device->after->ops[op].count))
			return false;
		for (uint32_t span = 0; span < judged->spans; span++) {
			if (judged->of[span][PERCENTILE_MEDIAN].change != CHANGE_SAME)
				return false;
		}
	}
	return device->before->requests;
}

struct prose comparison_device_prose(const struct comparison *comparison,
				     const struct device_comparison *device)
{
	const char *name = comparison_name(device);
	struct prose prose = { "" };

	if (!device->before || !device->after) {
		prose_add(&prose, "%s had I/O only in the %s run.", name,
			  device->after ? "second" : "first");
		return prose;
	}
	if (device->change == CHANGE_SAME)
		prose_add(&prose, "On %s, latency did not change beyond the runs' own variation.",
			  name);
	else if (device->change == CHANGE_TOO_LITTLE_DATA && medians_are_same(device))
		prose_add(
			&prose,
			"On %s, the median did not change, but the runs are too short or too uneven to judge the p99.",
			name);
	else if (device->change == CHANGE_TOO_LITTLE_DATA)
		prose_add(&prose,
			  "On %s, the runs are too short, too uneven or too unlike to tell "
			  "whether latency changed.",
			  name);
	else
		add_change(&prose, device);
	if (comparison_has_times(comparison))
		add_stalls(&prose, device);
	add_faults_above(&prose, comparison, device);
	if (device->load != LOAD_SAME)
		add_load(&prose, device);
	return prose;
}

/* As add_findings(), for each kind of wait. */
static void add_wait_findings(struct prose *prose, const struct process_change *process,
			      enum change change, const char *joint)
{
	for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++) {
		const struct percentile_change *found = process->of[what];

		if (found->change != change)
			found = &process->of[what][PERCENTILE_TAIL];
		if (found->change != change)
			continue;
		prose_add(prose, "%sthe %s of its %s%s %s from %s to %s", joint,
			  found->permille == 500 ? "median" : "p99", waited_for_name(what),
			  what == WAITED_FOR_OTHER ? " waits" : "s",
			  change == CHANGE_WORSE ? "rose" : "fell",
			  duration_words(found->before_ns).text,
			  duration_words(found->after_ns).text);
		joint = "; ";
	}
}

static void add_process_change(struct prose *prose, const struct process_change *process)
{
	const struct named_waits *before = process->before, *after = process->after;
	bool worse = process->change == CHANGE_WORSE;

	prose_add(prose, " got %s", worse ? "worse" : "better");
	if (process->ground == GROUND_PERCENTILES)
		add_wait_findings(prose, process, process->change, ": ");
	else if (process->ground == GROUND_LONGEST)
		prose_add(prose, ": its longest wait went from %s to %s",
			  duration_words(named_waits_max_ns(before)).text,
			  duration_words(named_waits_max_ns(after)).text);
	else
		prose_add(prose,
			  ": its waits for locks, memory and the like went from %s to %s in all",
			  duration_words(before->total_ns[WAITED_FOR_OTHER]).text,
			  duration_words(after->total_ns[WAITED_FOR_OTHER]).text);
	add_wait_findings(prose, process, worse ? CHANGE_BETTER : CHANGE_WORSE, ", but ");
	prose_add(prose, ".");
}

struct prose comparison_process_prose(const struct process_change *process)
{
	struct prose prose = { "" };

	prose_add(&prose, "%s", name_words(process_change_name(process)).text);
	if (!process->before || !process->after)
		prose_add(&prose, " was seen to wait only in the %s run.",
			  process->after ? "second" : "first");
	else if (process->change == CHANGE_SAME)
		prose_add(&prose, " waited as it did before.");
	else if (process->change == CHANGE_TOO_LITTLE_DATA)
		prose_add(
			&prose,
			" had too few, too uneven or too unlike waits to tell whether they changed.");
	else
		add_process_change(&prose, process);
	return prose;
}

static void add_processes(struct prose *prose, const struct process_changes *processes)
{
	uint32_t changed = 0;

	for (; changed < processes->count && processes->list[changed].change >= CHANGE_BETTER;
	     changed++) {
		if (changed < TOLD_PROCESSES)
			prose_add(prose, " %s",
				  comparison_process_prose(&processes->list[changed]).text);
	}
	if (changed > TOLD_PROCESSES)
		prose_add(prose, " The waits of %" PRIu32 " more changed.",
			  changed - TOLD_PROCESSES);
}

static void add_doubts(struct prose *prose, const struct side *side, const char *which)
{
	const struct report_summary *summary = &side->report.summary;

	if (summary->audit.lost_events || summary->audit.loss_uncounted ||
	    summary->info.unreadable_lines)
		prose_add(prose,
			  " The %s run lacks events, so slow requests may be missing from it.",
			  which);
}

struct prose comparison_prose(const struct comparison *comparison)
{
	uint32_t told = 0, changed = 0;
	struct prose prose = { "" };

	if (!comparison->device_count)
		prose_add(&prose, "Neither run has any I/O.");
	for (uint32_t i = 0; i < comparison->device_count; i++) {
		const struct device_comparison *device = &comparison->devices[i];

		if (told == TOLD_DEVICES) {
			changed += device->change >= CHANGE_BETTER;
			continue;
		}
		prose_add(&prose, "%s%s", told++ ? " " : "",
			  comparison_device_prose(comparison, device).text);
	}
	if (changed)
		prose_add(&prose, " Latency changed on %" PRIu32 " more, as shown below.", changed);
	add_processes(&prose, &comparison->processes);
	add_doubts(&prose, &comparison->before, "first");
	add_doubts(&prose, &comparison->after, "second");
	return prose;
}
