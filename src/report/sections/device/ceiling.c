/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rate at which a device was held while requests waited. */
#include "report/section.h"

static struct prose ceiling_prose(const struct device_summary *device)
{
	const struct ceiling *ceiling = &device->ceilings[0];
	struct prose prose = { "" };

	if (ceiling->kind == CEILING_NONE) {
		prose_add(&prose, "None: the rate was never flat for long while requests waited.");
		return prose;
	}
	prose_add_rate(&prose, ceiling);
	if (device->ceilings[1].kind != CEILING_NONE) {
		prose_add(&prose, " and, at other times, ");
		prose_add_rate(&prose, &device->ceilings[1]);
		prose_add(&prose, ".");
	} else if (ceiling->kind == CEILING_EITHER && ceiling->doubt == CEILING_EXCEEDED)
		prose_add(
			&prose,
			"; the device went faster at other times, so the trace cannot tell which.");
	else if (ceiling->kind == CEILING_EITHER && ceiling->doubt == CEILING_ONE_MIX)
		prose_add(&prose,
			  "; the mix of sizes never changed, so the trace cannot tell which.");
	else if (ceiling->kind == CEILING_EITHER)
		prose_add(&prose,
			  "; the held requests were all about %s, so the trace cannot tell which.",
			  size_words(ceiling->bytes_per_s / ceiling->iops).text);
	else
		prose_add(&prose, ", a limit on %s.",
			  ceiling->kind == CEILING_IOPS ? "requests, not bytes" :
							  "bytes, not requests");
	prose_add(&prose,
		  " True demand was at least this. A trace cannot tell a provider's throttle "
		  "from a saturated device.");
	if (device->baseline_assumed)
		prose_add(&prose,
			  " No request ever ran alone, so the waiting is inferred; trace across "
			  "a quiet moment to be sure.");
	return prose;
}

static void ceiling_page(struct page *page, const struct report_summary *summary,
			 const struct device_summary *device)
{
	(void)summary;
	page->ops->paragraph(page, "Ceiling", ceiling_prose(device).text);
}

static void write_ceiling(struct json *json, const char *key, const struct ceiling *ceiling)
{
	json_open(json, key, '{');
	json_string(json, "kind", ceiling_kind_name(ceiling->kind));
	json_real(json, "iops", ceiling->iops, 1);
	json_real(json, "bytes_per_s", ceiling->bytes_per_s, 0);
	json_ns_as_seconds(json, "held_s", ceiling->held_ns);
	if (ceiling->before_iops > 0) {
		json_real(json, "before_iops", ceiling->before_iops, 1);
		json_real(json, "before_bytes_per_s", ceiling->before_bytes_per_s, 0);
	} else {
		json_null(json, "before_iops");
		json_null(json, "before_bytes_per_s");
	}
	json_close(json, '}');
}

static void ceiling_json(struct json *json, const struct report_summary *summary,
			 const struct device_summary *device)
{
	(void)summary;
	write_ceiling(json, "ceiling", &device->ceilings[0]);
	write_ceiling(json, "second_ceiling", &device->ceilings[1]);
	json_bool(json, "baseline_assumed", device->baseline_assumed);
}

const struct section section_ceiling = {
	.device_page = ceiling_page,
	.device_json = ceiling_json,
	.needs_requests = true,
};
