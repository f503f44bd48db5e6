/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison as one line of JSON. */
#include "cmd/compare/comparison.h"
#include "report/section.h"

#define JSON_VERSION 1

static void write_input(struct json *json, const char *key, const struct side *side)
{
	json_open(json, key, '{');
	json_string(json, "input", side->input);
	if (side_has_times(side))
		json_ns_as_seconds(json, "duration_s", side->report.summary.duration_ns);
	else
		json_null(json, "duration_s");
	json_audit(json, &side->report.summary.audit);
	json_close(json, '}');
}

static void write_timeless_ops(struct json *json, const struct device_summary *device)
{
	struct device_summary known = *device;

	for (uint32_t op = 0; op < IO_OP_COUNT; op++)
		known.ops[op].iops = known.ops[op].bytes_per_s = known.ops[op].mean_depth = 0;
	json_open(json, "ops", '{');
	section_ops_write_json(json, &known);
	json_close(json, '}');
}

static void write_side(struct json *json, const char *key, const struct side *side,
		       const struct device_summary *device)
{
	if (!device) {
		json_null(json, key);
		return;
	}
	json_open(json, key, '{');
	json_string(json, "dev", device->number);
	json_string(json, "name", device->name);
	if (side_has_times(side))
		sections_device_json(json, &side->report.summary, device);
	else
		write_timeless_ops(json, device);
	json_close(json, '}');
}

static void write_findings(struct json *json, enum io_op op, const struct op_comparison *judged)
{
	static const char *const span_names[LATENCY_SPANS] = {
		[IN_DEVICE] = "device",
		[WITH_QUEUE] = "with_queue",
		[IN_ALL] = "in_all",
	};

	for (uint32_t span = 0; span < judged->spans; span++) {
		for (enum percentile i = 0; i < PERCENTILES; i++) {
			const struct percentile_change *found = &judged->of[span][i];

			json_open(json, NULL, '{');
			json_string(json, "op", io_op_name(op));
			json_u64(json, "percentile", found->permille / 10);
			json_string(json, "span", span_names[span]);
			json_ns_as_us(json, "before_us", found->before_ns);
			json_ns_as_us(json, "after_us", found->after_ns);
			json_string(json, "change", change_name(found->change));
			json_close(json, '}');
		}
	}
}

static void write_device(struct json *json, const struct comparison *comparison,
			 const struct device_comparison *device)
{
	json_open(json, NULL, '{');
	json_string(json, "name", comparison_name(device));
	json_string(json, "change", change_name(device->change));
	json_bool(json, "load_differs", device->load != LOAD_SAME);
	json_string(json, "verdict", comparison_device_prose(comparison, device).text);
	json_open(json, "latencies", '[');
	for (enum io_op op = 0; op < IO_OP_COUNT; op++)
		write_findings(json, op, &device->ops[op]);
	json_close(json, ']');
	write_side(json, "before", &comparison->before, device->before);
	write_side(json, "after", &comparison->after, device->after);
	json_close(json, '}');
}

void comparison_write_json(const struct comparison *comparison, struct outbuf *out)
{
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_u64(&json, "version", JSON_VERSION);
	json_string(&json, "verdict", comparison_prose(comparison).text);
	write_input(&json, "before", &comparison->before);
	write_input(&json, "after", &comparison->after);
	json_open(&json, "devices", '[');
	for (uint32_t i = 0; i < comparison->device_count; i++)
		write_device(&json, comparison, &comparison->devices[i]);
	json_close(&json, ']');
	json_close(&json, '}');
}
