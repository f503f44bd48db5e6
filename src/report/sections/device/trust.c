/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far the figures of a device can be relied on. */
#include "report/section.h"

static void add_doubts(struct prose *prose, const struct report_summary *summary)
{
	const struct trace_info *info = &summary->info;

	if (summary->audit.doubtful)
		prose_add(
			prose,
			" %s pairing%s in doubt, among equal requests at one sector; their times and owners may be wrong.",
			count_words(summary->audit.doubtful).text,
			summary->audit.doubtful == 1 ? " is" : "s are");
	if (summary->audit.shed_ns)
		prose_add(prose,
			  " For %s, I/O was too fast for watch's budget. All requests are counted,"
			  " but those of that time lack queue times, causes and files.",
			  duration_words(summary->audit.shed_ns).text);
	if (summary->audit.possible_discards)
		prose_add(
			prose,
			" Before Linux 4.8 discards show as writes; up to %s of the writes may be "
			"discards, which move no data.",
			count_words(summary->audit.possible_discards).text);
	if (summary->audit.untimed_flushes)
		prose_add(prose, " This kernel does not show when a flush ends; left out: %s.",
			  count_words(summary->audit.untimed_flushes).text);
	if (summary->audit.lacks & (IO_LACKS_COMPLETIONS | IO_LACKS_ISSUES))
		prose_add(prose, " The input lacks the %s of some operations.",
			  summary->audit.lacks & IO_LACKS_ISSUES ? "issues" : "completions");
	if (summary->audit.lacks & (IO_LACKS_SOME_COMPLETIONS | IO_LACKS_SOME_ISSUES))
		prose_add(prose,
			  " The input lacks events here and there, as when a CPU's are missing.");
	if (info->unreadable_lines)
		prose_add(prose, " %s line%s could not be read.",
			  count_words(info->unreadable_lines).text, plural(info->unreadable_lines));
	if (info->cut_short)
		prose_add(prose, " The input is cut short.");
	if (info->interrupted)
		prose_add(prose, " Reading was interrupted.");
	if (summary->joins)
		prose_add(prose,
			  " The input is %s traces joined; any time between them counts as idle.",
			  count_words(summary->joins + 1).text);
	if (summary->tick_ns)
		prose_add(
			prose,
			" The clock moves in ticks of %s, so each latency can be off by that much.",
			duration_words(summary->tick_ns).text);
}

struct prose trust_prose(const struct report_summary *summary, const struct device_summary *device)
{
	static const char *const agreements[] = {
		[COUNTERS_UNKNOWN] = "",
		[COUNTERS_OFF] = " The kernel's counters for it are off.",
		[COUNTERS_AGREE] = " Totals agree with the kernel's counters.",
		[COUNTERS_DIFFER] = " Totals DO NOT agree with the kernel's counters.",
	};
	const struct io_audit *audit = &summary->audit;
	const struct trace_info *info = &summary->info;
	struct prose prose = { "" };

	prose_add(&prose,
		  "%s%s request%s, %s%s lost events, %s unmatched, %s in flight, %s requeue%s, "
		  "%s error%s.",
		  summary->device_count > 1 ? "All devices: " : "",
		  count_words(audit->requests).text, plural(audit->requests),
		  audit->loss_uncounted ? "over " : "", count_words(audit->lost_events).text,
		  count_words(audit->unmatched).text, count_words(audit->in_flight).text,
		  count_words(audit->requeues).text, plural(audit->requeues),
		  count_words(audit->errors).text, plural(audit->errors));
	add_doubts(&prose, summary);
	if (info->rows)
		prose_add(&prose, " A log shows no errors and no stuck requests.");
	if (!device)
		return prose;
	prose_add(&prose, "%s", agreements[device->agreement]);
	if (device->requests && !device->creations_seen)
		prose_add(&prose, " The input lacks queue times, and owners may be wrong.");
	return prose;
}

static void trust_page(struct page *page, const struct report_summary *summary,
		       const struct device_summary *device)
{
	page->ops->paragraph(page, "Trust", trust_prose(summary, device).text);
}

/* Only what is amiss. */
static void trust_brief_page(struct page *page, const struct report_summary *summary)
{
	const struct io_audit *audit = &summary->audit;
	struct prose prose = { "" };

	if (audit->lost_events || audit->loss_uncounted)
		prose_add(
			&prose, " Events were lost (%s%s), so this covers only a part of the I/O.",
			audit->loss_uncounted ? "over " : "", count_words(audit->lost_events).text);
	add_doubts(&prose, summary);
	for (uint32_t i = 0; i < summary->device_count; i++) {
		if (summary->devices[i].agreement != COUNTERS_DIFFER)
			continue;
		prose_add(&prose, " The totals of %s DO NOT agree with the kernel's counters.",
			  summary->devices[i].name);
		break;
	}
	page->ops->paragraph(page, "Trust", prose.text + !!*prose.text);
}

static void trust_json(struct json *json, const struct report_summary *summary,
		       const struct device_summary *device)
{
	static const char *const agreements[] = {
		[COUNTERS_UNKNOWN] = "unknown",
		[COUNTERS_OFF] = "off",
		[COUNTERS_AGREE] = "agree",
		[COUNTERS_DIFFER] = "differ",
	};

	(void)summary;
	json_string(json, "kernel_counters", agreements[device->agreement]);
}

const struct section section_trust = {
	.brief_page = trust_brief_page,
	.device_page = trust_page,
	.device_json = trust_json,
};
