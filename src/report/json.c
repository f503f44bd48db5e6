/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one line of JSON. */
#include "report/section.h"

#define JSON_VERSION 1

static void write_device(struct json *json, const struct report_summary *summary,
			 const struct device_summary *device)
{
	json_open(json, NULL, '{');
	json_string(json, "dev", device->number);
	json_string(json, "name", device->name);
	json_string(json, "finding", finding_name(device->finding));
	json_string(json, "verdict", verdict_prose(summary, device).text);
	sections_device_json(json, summary, device);
	json_close(json, '}');
}

void report_write_json(const struct report_summary *summary, struct outbuf *out)
{
	const struct trace_info *info = &summary->info;
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_u64(&json, "version", JSON_VERSION);
	section_diagnosis_write_json(&json, &summary->diagnosis);
	json_ns_as_seconds(&json, "duration_s", summary->duration_ns);
	if (info->has_wall_clock)
		json_string(&json, "start_time", iso_time_words(summary, summary->start_ns).text);
	else
		json_null(&json, "start_time");
	json_audit(&json, &summary->audit);
	json_u64(&json, "unreadable_lines", info->unreadable_lines);
	json_bool(&json, "interrupted", info->interrupted || info->cut_short);
	json_bool(&json, "cut_short", info->cut_short);
	json_u64(&json, "joins", summary->joins);
	json_ns_as_us(&json, "clock_tick_us", summary->tick_ns);
	json_open(&json, "limits", '{');
	json_u64(&json, "iops", summary->limits.iops);
	json_u64(&json, "bytes_per_s", summary->limits.bytes_per_s);
	json_u64(&json, "operation_bytes", summary->limits.operation_bytes);
	json_close(&json, '}');
	json_open(&json, "devices", '[');
	for (uint32_t i = 0; i < summary->device_count; i++)
		write_device(&json, summary, &summary->devices[i]);
	json_close(&json, ']');
	sections_run_json(&json, summary);
	json_close(&json, '}');
}
