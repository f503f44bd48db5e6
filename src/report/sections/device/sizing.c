/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The load that a volume would have to carry, what it would feel there, and which limits it needs.
 */
#include "report/section.h"

#include <math.h>

#define FIELD(member, kind) COLUMN_FIELD(struct window_summary, member, kind)

static const struct column columns[] = {
	{ "window", "window_s", FIELD(length_ns, SECONDS) },
	{ "peak IOPS", "peak_iops", FIELD(peak_iops, COUNT) },
	{ "p99 IOPS", "p99_iops", FIELD(p99_iops, COUNT) },
	{ "peak bytes/s", "peak_bytes_per_s", FIELD(peak_bytes_per_s, BYTES) },
	{ "p99 bytes/s", "p99_bytes_per_s", FIELD(p99_bytes_per_s, BYTES) },
	{ NULL, "above_iops_s", FIELD(above_iops_ns, SECONDS) },
	{ NULL, "above_bandwidth_s", FIELD(above_bandwidth_ns, SECONDS) },
};

/* NULL unless it was asked for and the device completed a request. */
static const struct device_forecast *forecast_of(const struct report_summary *summary,
						 const struct device_summary *device)
{
	for (uint32_t i = 0; i < summary->forecast.count; i++) {
		if (io_dev_equal(summary->forecast.devices[i].dev, device->dev))
			return &summary->forecast.devices[i];
	}
	return NULL;
}

static bool was_at_ceiling(const struct device_summary *device)
{
	return device->ceilings[0].kind != CEILING_NONE;
}

static bool misses_requests(const struct report_summary *summary)
{
	return summary->audit.lost_events || summary->audit.loss_uncounted || summary->audit.lacks;
}

struct need {
	struct sizing_limits limits; /* none if no limits would do */
	bool is_lower_bound;
};

static struct need need_of(const struct report_summary *summary,
			   const struct device_summary *device,
			   const struct device_forecast *forecast)
{
	struct need need = { forecast->needed, true };

	if (forecast->meets_target) {
		need.is_lower_bound = was_at_ceiling(device) || forecast->was_throttled ||
				      misses_requests(summary);
	} else if (was_at_ceiling(device)) {
		/* That rate was not enough. */
		need.limits.iops = (uint64_t)round(device->ceilings[0].iops);
		need.limits.bytes_per_s = (uint64_t)round(device->ceilings[0].bytes_per_s);
	} else if (forecast->traced.p99_ns >= summary->forecast.target_ns) {
		need.limits = (struct sizing_limits){ 0 };
	}
	return need;
}

static void add_limits(struct prose *prose, const struct sizing_limits *limits)
{
	if (limits->iops)
		prose_add(prose, "%s IOPS%s", count_words(limits->iops).text,
			  limits->bytes_per_s ? " and " : "");
	if (limits->bytes_per_s)
		prose_add(prose, "%s/s", size_words((double)limits->bytes_per_s).text);
}

static void add_prediction(struct prose *prose, const struct sizing_limits *limits,
			   const struct device_forecast *forecast)
{
	const struct felt *then = &forecast->predicted, *now = &forecast->traced;

	prose_add(prose, "On ");
	add_limits(prose, limits);
	prose_add(prose, ", p99 would be %s (now %s), and this work would take %s (now %s).",
		  duration_words(then->p99_ns).text, duration_words(now->p99_ns).text,
		  duration_words(then->duration_ns).text, duration_words(now->duration_ns).text);
	prose_add(prose, " The median wait would be %s, and the longest %s.",
		  duration_words(then->p50_ns).text, duration_words(then->max_ns).text);
}

static void add_need(struct prose *prose, struct need need, uint64_t target_ns,
		     const struct device_forecast *forecast)
{
	prose_add(prose, "%sFor a p99 under %s, ", *prose->text ? " " : "",
		  duration_words(target_ns).text);
	if (!sizing_has_limits(&need.limits)) {
		prose_add(
			prose,
			"the trace cannot tell which limits would do: p99 is already %s on this disk. Trace the load on a quicker one.",
			duration_words(forecast->traced.p99_ns).text);
		return;
	}
	prose_add(prose, "provision %s", need.is_lower_bound ? "at least " : "");
	add_limits(prose, &need.limits);
	if (!need.is_lower_bound)
		prose_add(prose, "; the work would then take %s",
			  duration_words(forecast->needed_duration_ns).text);
	prose_add(prose, ".");
}

static struct prose sizing_answer(const struct report_summary *summary,
				  const struct device_summary *device)
{
	const struct device_forecast *forecast = forecast_of(summary, device);
	struct prose prose = { "" };
	bool is_slowed;

	if (!forecast)
		return prose;
	is_slowed = max_u64(forecast->predicted.duration_ns, forecast->needed_duration_ns) >
		    forecast->traced.duration_ns;
	if (sizing_has_limits(&summary->limits))
		add_prediction(&prose, &summary->limits, forecast);
	if (summary->forecast.target_ns)
		add_need(&prose, need_of(summary, device, forecast), summary->forecast.target_ns,
			 forecast);
	if (was_at_ceiling(device))
		prose_add(&prose,
			  " The trace was itself held at a ceiling, so it gives only a lower "
			  "bound on the demand, and cannot show what higher limits would gain.");
	if (forecast->was_throttled)
		prose_add(&prose,
			  " A cgroup's limit held the load back; without it, it needs more.");
	if (misses_requests(summary))
		prose_add(&prose, " The trace lacks some requests, so the real load was greater.");
	if (is_slowed && forecast->has_async_threads)
		prose_add(
			&prose,
			" The waits are longer if its threads can queue more than they did here.");
	if (is_slowed && forecast->has_serial_writers)
		prose_add(&prose, " The work is done sooner if its writers can share commits.");
	return prose;
}

static void write_time_above(struct page *page, const struct sizing_limits *limits,
			     const struct sizing_summary *sizing, enum measure measure)
{
	struct prose prose = { "" };

	if (measure == BY_BYTES)
		prose_add(&prose, "Above %s/s:", size_words((double)limits->bytes_per_s).text);
	else
		prose_add(&prose, "Above %s IOPS:", count_words(limits->iops).text);
	for (uint32_t i = 0; i < sizing->count; i++) {
		const struct window_summary *window = &sizing->windows[i];
		uint64_t above_ns =
			measure == BY_BYTES ? window->above_bandwidth_ns : window->above_iops_ns;

		prose_add(&prose, "%s %s by %s%s", i ? "," : "",
			  above_ns ? duration_words(above_ns).text : "never",
			  duration_words(window->length_ns).text, i ? "" : " windows");
	}
	page->ops->paragraph(page, "", prose.text);
}

static void sizing_page(struct page *page, const struct report_summary *summary,
			const struct device_summary *device)
{
	const struct sizing_limits *limits = &summary->limits;
	const struct sizing_summary *sizing = &device->sizing;
	struct prose prose = { "" }, answer = sizing_answer(summary, device);

	if (*answer.text)
		page->ops->paragraph(page, "Volume", answer.text);
	page->ops->table(page, "Sizing", &TABLE_OF(columns, sizing->windows, sizing->count));
	if (limits->iops)
		write_time_above(page, limits, sizing, BY_REQUESTS);
	if (limits->bytes_per_s)
		write_time_above(page, limits, sizing, BY_BYTES);
	if (!limits->operation_bytes)
		return;
	prose_add(&prose,
		  "One operation for each %s begun; an upper bound, since the volume may merge "
		  "sequential requests.",
		  size_words((double)limits->operation_bytes).text);
	page->ops->paragraph(page, "", prose.text);
}

static void write_felt(struct json *json, const char *key, const struct felt *felt)
{
	if (!felt) {
		json_null(json, key);
		return;
	}
	json_open(json, key, '{');
	json_ns_as_us(json, "p50_us", felt->p50_ns);
	json_ns_as_us(json, "p99_us", felt->p99_ns);
	json_ns_as_us(json, "max_us", felt->max_ns);
	json_ns_as_seconds(json, "duration_s", felt->duration_ns);
	json_close(json, '}');
}

static void write_need(struct json *json, struct need need, const struct device_forecast *forecast)
{
	if (!sizing_has_limits(&need.limits)) {
		json_null(json, "needed");
		return;
	}
	json_open(json, "needed", '{');
	json_u64(json, "iops", need.limits.iops);
	json_u64(json, "bytes_per_s", need.limits.bytes_per_s);
	json_bool(json, "lower_bound", need.is_lower_bound);
	if (need.is_lower_bound)
		json_null(json, "duration_s");
	else
		json_ns_as_seconds(json, "duration_s", forecast->needed_duration_ns);
	json_close(json, '}');
}

static void sizing_json(struct json *json, const struct report_summary *summary,
			const struct device_summary *device)
{
	const struct device_forecast *forecast = forecast_of(summary, device);
	const struct sizing_summary *sizing = &device->sizing;

	table_write_json(&TABLE_OF(columns, sizing->windows, sizing->count), json, "sizing");
	write_felt(json, "traced", forecast ? &forecast->traced : NULL);
	write_felt(json, "predicted",
		   forecast && sizing_has_limits(&summary->limits) ? &forecast->predicted : NULL);
	if (forecast && summary->forecast.target_ns)
		write_need(json, need_of(summary, device, forecast), forecast);
	else
		json_null(json, "needed");
}

static void sizing_brief_page(struct page *page, const struct report_summary *summary)
{
	for (uint32_t i = 0; i < min_u64(summary->device_count, page->list_rows); i++) {
		struct prose answer = sizing_answer(summary, &summary->devices[i]), prose = { "" };

		if (*answer.text)
			prose_add(&prose, "%s: %s", summary->devices[i].name, answer.text);
		page->ops->paragraph(page, "Sizing", prose.text);
	}
}

const struct section section_sizing = {
	.brief_page = sizing_brief_page,
	.device_page = sizing_page,
	.device_json = sizing_json,
	.needs_requests = true,
};
