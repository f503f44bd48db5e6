/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison for people: the verdict, then the figures of processes and devices side by side. */
#include <stdio.h>
#include <string.h>

#include "base/text/escape.h"
#include "cmd/compare/comparison.h"
#include "cmd/compare/turnover.h"
#include "render/paragraph.h"

#define LABEL_COLUMNS 9
#define SHOWN_PROCESSES 5

static const char *const change_words[] = {
	[CHANGE_SAME] = "same",
	[CHANGE_TOO_LITTLE_DATA] = "cannot tell",
	[CHANGE_BETTER] = "better",
	[CHANGE_WORSE] = "worse",
};

static void write_row(struct outbuf *out, const char *label, const char *figure, const char *before,
		      const char *after, const char *growth, const char *remark)
{
	outbuf_printf(out, "%-*s%-15s %12s %12s", LABEL_COLUMNS, label, figure, before, after);
	if (*growth || *remark)
		outbuf_printf(out, " %9s", growth);
	outbuf_printf(out, "%s%s\n", *remark ? "  " : "", remark);
}

static void write_amounts(struct outbuf *out, const char *figure, double before, double after,
			  struct words (*in_words)(double))
{
	if (before > 0 || after > 0)
		write_row(out, "", figure, in_words(before).text, in_words(after).text,
			  growth_words(before, after).text, "");
}

static void write_times(struct outbuf *out, const char *figure, uint64_t before_ns,
			uint64_t after_ns, const char *remark)
{
	write_row(out, "", figure, duration_words(before_ns).text, duration_words(after_ns).text,
		  growth_words((double)before_ns, (double)after_ns).text, remark);
}

static void write_judged(struct outbuf *out, const char *figure, const struct percentile_change *at)
{
	write_times(out, figure, at->before_ns, at->after_ns, change_words[at->change]);
}

static void write_op(struct outbuf *out, const struct device_comparison *device, enum io_op op,
		     bool has_times)
{
	const struct op_summary *before = &device->before->ops[op],
				*after = &device->after->ops[op];
	const struct op_comparison *judged = &device->ops[op];

	if (!before->count && !after->count)
		return;
	write_row(out, io_op_name(op), "count", count_words(before->count).text,
		  count_words(after->count).text, "", "");
	if (has_times)
		write_amounts(out, "per s", before->iops, after->iops, rate_words);
	if (has_times)
		write_amounts(out, "bytes/s", before->bytes_per_s, after->bytes_per_s, size_words);
	write_amounts(out, "avg size", ratio_value(before->mean_bytes),
		      ratio_value(after->mean_bytes), size_words);
	if (!judged->spans)
		return;
	write_judged(out, "p50", &judged->of[IN_DEVICE][PERCENTILE_MEDIAN]);
	write_judged(out, "p99", &judged->of[IN_DEVICE][PERCENTILE_TAIL]);
	write_times(out, "p99.9", before->p999_ns, after->p999_ns, "");
	write_times(out, "max", before->max_ns, after->max_ns, "");
	if (judged->spans <= WITH_QUEUE)
		return;
	write_judged(out, "p50 with queue", &judged->of[WITH_QUEUE][PERCENTILE_MEDIAN]);
	write_judged(out, "p99 with queue", &judged->of[WITH_QUEUE][PERCENTILE_TAIL]);
	if (judged->spans <= IN_ALL)
		return;
	write_judged(out, "p50 in all", &judged->of[IN_ALL][PERCENTILE_MEDIAN]);
	write_judged(out, "p99 in all", &judged->of[IN_ALL][PERCENTILE_TAIL]);
}

static struct prose stalls_prose(const struct device_summary *device)
{
	const struct stalls_summary *stalls = &device->stalls;
	struct prose prose = { "" };

	if (stalls->listed)
		prose_add(&prose, "%s, for %s in all; the worst request took %s.",
			  count_words(stalls->count).text, duration_words(stalls->total_ns).text,
			  duration_words(stalls->list[stalls->worst].worst_ns).text);
	return prose;
}

static struct prose ceilings_prose(const struct device_summary *device)
{
	struct prose prose = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(device->ceilings); i++) {
		const struct ceiling *ceiling = &device->ceilings[i];

		if (ceiling->kind != CEILING_NONE)
			prose_add(&prose, "%sheld at %s IOPS and %s/s for %s", i ? "; " : "",
				  rate_words(ceiling->iops).text,
				  size_words(ceiling->bytes_per_s).text,
				  duration_words(ceiling->held_ns).text);
	}
	if (*prose.text)
		prose_add(&prose, ".");
	return prose;
}

static struct prose any_errors_prose(const struct device_summary *device)
{
	return device->errors ? errors_prose(device) : (struct prose){ "" };
}

/* For something that either run may lack; "describe" is then to say nothing. */
static void write_both(struct outbuf *out, const char *label,
		       const struct device_comparison *device,
		       struct prose (*describe)(const struct device_summary *))
{
	const struct device_summary *sides[] = { device->before, device->after };

	if (!*describe(device->before).text && !*describe(device->after).text)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		struct prose said = describe(sides[i]), line = { "" };

		prose_add(&line, "%s %s",
			  i ? "After: " : "Before:", *said.text ? said.text : "none.");
		paragraph_write(out, i ? "" : label, LABEL_COLUMNS, line.text);
	}
}

static void write_only_in(struct outbuf *out, const char *label,
			  const struct comparison *comparison, const struct device_summary *these,
			  const struct device_summary *others)
{
	uint32_t in_both = comparison->before.report.summary.measured &
			   comparison->after.report.summary.measured;
	struct prose load = { "" }, files = { "" };

	if (in_both & TRACE_CAUSES)
		load = causes_only_in(these, others);
	/* Without creations, a task's requests may go by another's name. */
	else if (!these->creations_seen == !others->creations_seen)
		load = tasks_only_in(these, others);
	if (in_both & TRACE_FILES)
		files = files_only_in(these, others);
	paragraph_write(out, label, LABEL_COLUMNS, load.text);
	paragraph_write(out, *load.text ? "" : label, LABEL_COLUMNS, files.text);
}

static void write_device(struct outbuf *out, const struct comparison *comparison,
			 const struct device_comparison *device)
{
	const struct device_summary *before = device->before, *after = device->after;
	bool has_times = comparison_has_times(comparison);

	outbuf_printf(out, "\n%-*s", LABEL_COLUMNS, "Device");
	if (!before || !after) {
		outbuf_printf(out, "%s: only %s, with %s request%s\n", comparison_name(device),
			      after ? "after" : "before",
			      count_words(comparison_requests(device)).text,
			      plural(comparison_requests(device)));
		return;
	}
	if (strcmp(before->name, after->name) != 0)
		outbuf_printf(out, "%s before, and then ", before->name);
	outbuf_printf(out, "%s: %s\n", after->name, change_words[device->change]);
	write_row(out, "", "", "before", "after", "change", "");
	for (enum io_op op = 0; op < IO_OP_COUNT; op++)
		write_op(out, device, op, has_times);
	write_both(out, "Errors", device, any_errors_prose);
	if (has_times) {
		write_both(out, "Stalls", device, stalls_prose);
		write_both(out, "Ceiling", device, ceilings_prose);
	}
	write_only_in(out, "Came", comparison, after, before);
	write_only_in(out, "Went", comparison, before, after);
}

static void write_process(struct outbuf *out, const struct process_change *process)
{
	const struct named_waits *before = process->before, *after = process->after;

	outbuf_printf(out, "\n%-*s%s: %s\n", LABEL_COLUMNS, "Process",
		      name_words(process_change_name(process)).text, change_words[process->change]);
	write_row(out, "", "", "before", "after", "change", "");
	for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++) {
		if (!before->total_ns[what] && !after->total_ns[what])
			continue;
		write_row(out, waited_for_name(what), "waits",
			  count_words(before->of[what].all.count).text,
			  count_words(after->of[what].all.count).text, "", "");
		write_times(out, "in all", before->total_ns[what], after->total_ns[what], "");
		if (!process->is_judged[what])
			continue;
		write_judged(out, "p50", &process->of[what][PERCENTILE_MEDIAN]);
		write_judged(out, "p99", &process->of[what][PERCENTILE_TAIL]);
		write_times(out, "max", before->of[what].all.max, after->of[what].all.max, "");
	}
}

/* Those of which nothing can be said are left to JSON. */
static void write_processes(struct outbuf *out, const struct process_changes *processes)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < processes->count; i++) {
		const struct process_change *process = &processes->list[i];
		bool has_answer = process->change != CHANGE_TOO_LITTLE_DATA;

		for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++)
			has_answer |= process->is_judged[what] &&
				      process->of[what][PERCENTILE_MEDIAN].change !=
					      CHANGE_TOO_LITTLE_DATA;
		if (has_answer && count++ < SHOWN_PROCESSES)
			write_process(out, process);
	}
	if (count > SHOWN_PROCESSES)
		outbuf_printf(out, "%-*sand %s more, which --json lists\n", LABEL_COLUMNS, "",
			      count_words(count - SHOWN_PROCESSES).text);
}

static void write_input(struct outbuf *out, const char *label, const struct side *side)
{
	const struct report_summary *summary = &side->report.summary;
	char name[512];

	escape_into(name, sizeof(name), side->input, ESCAPE_TEXT);
	outbuf_printf(out, "%-*s%s: %s request%s", LABEL_COLUMNS, label, name,
		      count_words(summary->audit.requests).text, plural(summary->audit.requests));
	if (side_has_times(side))
		outbuf_printf(out, " in %s", duration_words(summary->duration_ns).text);
	outbuf_puts(out, "\n");
}

void comparison_write_text(const struct comparison *comparison, struct outbuf *out)
{
	paragraph_write(out, "", 0, comparison_prose(comparison).text);
	outbuf_puts(out, "\n");
	write_input(out, "Before", &comparison->before);
	write_input(out, "After", &comparison->after);
	write_processes(out, &comparison->processes);
	for (uint32_t i = 0; i < comparison->device_count; i++)
		write_device(out, comparison, &comparison->devices[i]);
}
