/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/report/verdict.h"
#include "render/json.h"
#include "render/times.h"

#define JSON_VERSION 1
#define OWNERS_LISTED 256

static void write_us(struct json *json, const char *key, uint64_t time_ns)
{
	json_u64(json, key, div_round(time_ns, NS_PER_US));
}

static void write_s(struct json *json, const char *key, uint64_t time_ns)
{
	json_seconds(json, key, (int64_t)div_round(time_ns, NS_PER_US));
}

static void write_wall_time(struct json *json, const struct report *report, uint64_t time_ns)
{
	const struct trace_info *info = report->sink.info;
	struct prose prose = { "" };
	char text[TIME_TEXT_SIZE];

	if (!info->has_wall_clock) {
		json_null(json, "start_time");
		return;
	}
	prose_add(&prose, "%s", wall_time_text(text, info, time_ns, "%FT%T", 3));
	prose_add(&prose, "%s", wall_time_text(text, info, time_ns, "%z", 0));
	json_string(json, "start_time", prose.text);
}

static void write_op(struct json *json, const struct report *report, const struct profile *profile,
		     enum io_op kind)
{
	const struct op_profile *op = &profile->ops[kind];

	json_u64(json, "count", op->device.count);
	json_u64(json, "bytes", op->bytes);
	write_us(json, "p50_us", histogram_permille(&op->device, 500));
	write_us(json, "p99_us", histogram_permille(&op->device, 990));
	write_us(json, "p999_us", histogram_permille(&op->device, 999));
	write_us(json, "max_us", op->device.max);
	json_real(json, "iops", report_per_second(report, op->device.count), 2);
	json_real(json, "bytes_per_s", kind == IO_OTHER ? 0 : report_per_second(report, op->bytes),
		  0);
	json_u64(json, "mean_bytes", div_round(op->bytes, max_u64(op->device.count, 1)));
	json_real(json, "sequential_share", (double)op->sequential / (double)max_u64(op->issues, 1),
		  4);
	json_real(json, "mean_depth", report_per_second(report, op->device_ns) / 1e9, 3);
	write_s(json, "device_s", op->device_ns);
	json_u64(json, "queue_count", op->queue.count);
	write_s(json, "queue_s", op->queue_ns);
	write_us(json, "queue_p50_us", histogram_permille(&op->queue, 500));
	write_us(json, "queue_p99_us", histogram_permille(&op->queue, 990));
}

static void write_owners(struct json *json, const struct profile *profile)
{
	const struct owner *top[OWNERS_LISTED];
	uint32_t count = owners_rank(&profile->owners, top, OWNERS_LISTED);

	json_u64(json, "owner_count", profile->owners.count);
	json_open(json, "owners", '[');
	for (uint32_t i = 0; i < count; i++) {
		json_open(json, NULL, '{');
		json_string(json, "comm", top[i]->comm);
		json_u64(json, "pid", top[i]->pid);
		json_u64(json, "count", top[i]->requests);
		json_u64(json, "bytes", top[i]->bytes);
		json_bool(json, "writeback", top[i]->is_writeback);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_stalls(struct json *json, const struct report *report,
			 const struct profile *profile)
{
	json_u64(json, "stall_count", profile->stalls.count + profile->stalls.left_out);
	write_s(json, "stalled_s", stalls_total_ns(&profile->stalls));
	json_open(json, "stalls", '[');
	for (uint32_t i = 0; i < profile->stalls.count; i++) {
		const struct stall *stall = &profile->stalls.stalls[i];
		const struct owner *top = &stall->top;

		json_open(json, NULL, '{');
		write_s(json, "start_s", sub_or_zero(stall->start_ns, report->sink.start_ns));
		write_wall_time(json, report, stall->start_ns);
		write_s(json, "length_s", stall->end_ns - stall->start_ns);
		write_us(json, "worst_us", stall->worst_ns);
		write_us(json, "worst_queue_us", stall->worst_queue_ns);
		json_u64(json, "slow_requests", stall->slow_requests);
		json_string(json, "top_comm", top->comm);
		json_real(json, "top_request_share",
			  (double)top->requests / (double)max_u64(stall->requests, 1), 4);
		json_real(json, "top_byte_share",
			  (double)top->bytes / (double)max_u64(stall->bytes, 1), 4);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_ceiling(struct json *json, const char *key, const struct ceiling *ceiling)
{
	json_open(json, key, '{');
	json_string(json, "kind", ceiling_kind_name(ceiling->kind));
	json_real(json, "iops", ceiling->iops, 1);
	json_real(json, "bytes_per_s", ceiling->bytes_per_s, 0);
	write_s(json, "held_s", ceiling->held_ns);
	if (ceiling->before_iops > 0) {
		json_real(json, "before_iops", ceiling->before_iops, 1);
		json_real(json, "before_bytes_per_s", ceiling->before_bytes_per_s, 0);
	} else {
		json_null(json, "before_iops");
		json_null(json, "before_bytes_per_s");
	}
	json_close(json, '}');
}

static void write_sizing(struct json *json, const struct sizing *sizing)
{
	json_open(json, "sizing", '[');
	for (uint32_t i = 0; i < SIZING_WINDOWS && sizing->windows[i].bytes.count; i++) {
		const struct sizing_window *window = &sizing->windows[i];

		json_open(json, NULL, '{');
		write_s(json, "window_s", sizing_window_steps[i] * SIZING_STEP_NS);
		json_u64(json, "peak_iops", sizing_rate(i, window->operations.max));
		json_u64(json, "p99_iops",
			 sizing_rate(i, histogram_permille(&window->operations, 990)));
		json_u64(json, "peak_bytes_per_s", sizing_rate(i, window->bytes.max));
		json_u64(json, "p99_bytes_per_s",
			 sizing_rate(i, histogram_permille(&window->bytes, 990)));
		write_s(json, "above_iops_s", window->above_iops_ns);
		write_s(json, "above_bandwidth_s", window->above_bandwidth_ns);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_troubles(struct json *json, const struct profile *profile)
{
	json_u64(json, "error_count", profile->errors);
	json_open(json, "errors", '[');
	for (uint32_t i = 0; i < PROFILE_ERRNOS && profile->errnos[i].count; i++) {
		json_open(json, NULL, '{');
		json_i64(json, "code", profile->errnos[i].code);
		json_string(json, "name", errno_words(profile->errnos[i].code).text);
		json_u64(json, "count", profile->errnos[i].count);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_u64(json, "refused_commands", profile->refused_commands);
	json_u64(json, "stuck_before_start", profile->stuck_before);
	json_u64(json, "stuck_count", profile->stuck_count);
	json_open(json, "stuck", '[');
	for (uint32_t i = 0; i < profile->stuck_count && i < PROFILE_STUCK; i++) {
		const struct io_request *request = &profile->stuck[i].request;

		json_open(json, NULL, '{');
		json_string(json, "op", io_op_name(request->type.op));
		json_u64(json, "sector", request->sector);
		json_u64(json, "bytes", request->bytes);
		write_s(json, "age_s", profile->stuck[i].age_ns);
		json_string(json, "comm", request->owner->comm);
		json_u64(json, "pid", request->owner->pid);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_device(struct json *json, const struct report *report,
			 const struct profile *profile)
{
	static const char *const agreements[] = { "unknown", "off", "agree", "differ" };
	char text[DEVICE_NAME_SIZE];

	json_string(json, "dev",
		    device_table_number(&report->sink.info->devices, profile->dev, text));
	json_string(json, "name", report_device_name(report, profile, text));
	json_string(json, "finding", finding_name(profile->finding));
	json_string(json, "verdict", verdict_prose(report, profile).text);
	json_open(json, "ops", '{');
	for (enum io_op op = IO_READ; op < IO_OP_COUNT; op++) {
		json_open(json, io_op_name(op), '{');
		write_op(json, report, profile, op);
		json_close(json, '}');
	}
	json_close(json, '}');
	json_u64(json, "max_depth", profile->max_depth);
	write_owners(json, profile);
	write_ceiling(json, "ceiling", &profile->ceilings[0]);
	write_ceiling(json, "second_ceiling", &profile->ceilings[1]);
	json_bool(json, "baseline_assumed", baseline_is_assumed(&profile->baseline));
	write_stalls(json, report, profile);
	write_sizing(json, &profile->sizing);
	write_troubles(json, profile);
	json_open(json, "slowest_us", '[');
	for (uint32_t i = 0; i < SPARKLINE_PARTS; i++)
		write_us(json, NULL,
			 timeline_worst_ns(&profile->timeline, report->duration_ns, i,
					   SPARKLINE_PARTS));
	json_close(json, ']');
	json_string(json, "kernel_counters", agreements[report_agreement(report, profile)]);
}

void report_write_json(const struct report *report, struct outbuf *out)
{
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_u64(&json, "version", JSON_VERSION);
	write_s(&json, "duration_s", report->duration_ns);
	write_wall_time(&json, report, report->sink.start_ns);
	json_audit(&json, &report->audit);
	json_u64(&json, "unreadable_lines", report->sink.info->unreadable_lines);
	json_bool(&json, "interrupted",
		  report->sink.info->interrupted || report->sink.info->cut_short);
	json_bool(&json, "cut_short", report->sink.info->cut_short);
	json_u64(&json, "joins", report->sink.joins);
	write_us(&json, "clock_tick_us", report->sink.tick_ns);
	json_open(&json, "limits", '{');
	json_u64(&json, "iops", report->limits.iops);
	json_u64(&json, "bytes_per_s", report->limits.bytes_per_s);
	json_u64(&json, "operation_bytes", report->limits.operation_bytes);
	json_close(&json, '}');
	json_open(&json, "devices", '[');
	for (uint32_t i = 0; i < report->device_count; i++) {
		json_open(&json, NULL, '{');
		write_device(&json, report, &report->devices[i]->profile);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}
