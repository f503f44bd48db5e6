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

static void write_percentile(struct json *json, const struct percentile_change *found)
{
	json_u64(json, "percentile", found->permille / 10);
	json_ns_as_us(json, "before_us", found->before_ns);
	json_ns_as_us(json, "after_us", found->after_ns);
	json_string(json, "change", change_name(found->change));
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
			json_open(json, NULL, '{');
			json_string(json, "op", io_op_name(op));
			json_string(json, "span", span_names[span]);
			write_percentile(json, &judged->of[span][i]);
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

static void write_waits(struct json *json, const char *key, const struct named_waits *named)
{
	if (!named) {
		json_null(json, key);
		return;
	}
	json_open(json, key, '{');
	json_u64(json, "count", named_waits_count(named));
	json_ns_as_seconds(json, "waited_s", named_waits_total_ns(named));
	json_ns_as_us(json, "max_us", named_waits_max_ns(named));
	json_close(json, '}');
}

static void write_process(struct json *json, const struct process_change *process)
{
	json_open(json, NULL, '{');
	json_string(json, "comm", process->name->comm);
	json_string_or_null(json, "title", *process->name->title ? process->name->title : NULL);
	json_string(json, "change", change_name(process->change));
	json_string(json, "verdict", comparison_process_prose(process).text);
	json_open(json, "waits", '[');
	for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++) {
		for (enum percentile i = 0; process->is_judged[what] && i < PERCENTILES; i++) {
			json_open(json, NULL, '{');
			json_string(json, "for", waited_for_name(what));
			write_percentile(json, &process->of[what][i]);
			json_close(json, '}');
		}
	}
	json_close(json, ']');
	write_waits(json, "before", process->before);
	write_waits(json, "after", process->after);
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
	json_open(&json, "processes", '[');
	for (uint32_t i = 0; i < comparison->processes.count; i++)
		write_process(&json, &comparison->processes.list[i]);
	json_close(&json, ']');
	json_close(&json, '}');
}
