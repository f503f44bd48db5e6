/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/ioburst/ioburst.h"
#include "render/json.h"
#include "render/times.h"

static struct json open_record(const struct ioburst_view *view, const char *type)
{
	struct json json = { .out = view->out };

	json_open(&json, NULL, '{');
	json_string(&json, "type", type);
	return json;
}

static void open_device(const struct ioburst_view *view, struct json *json, struct io_dev dev)
{
	char text[DEVICE_LABEL_SIZE];

	json_open(json, NULL, '{');
	json_string(json, "dev", device_table_number(&view->sink.info->devices, dev, text));
	json_string(json, "name", ioburst_label(view, dev, text));
}

static void write_start(const struct ioburst_view *view)
{
	struct json json = open_record(view, "start");

	json_seconds(&json, "window_s", (int64_t)(view->limits.window_ns / NS_PER_US));
	json_u64(&json, "window_requests", view->limits.requests);
	json_u64(&json, "window_bytes", view->limits.bytes);
	json_close(&json, '}');
}

static void write_interval(const struct ioburst_view *view, uint64_t end_ns, uint64_t length_ns)
{
	struct json json = open_record(view, "interval");
	double per_s = (double)NS_PER_S / (double)length_ns;
	char text[TIME_TEXT_SIZE];

	if (view->sink.info->has_wall_clock)
		json_string(&json, "time", iso_time_text(text, view->sink.info, end_ns, 0));
	json_seconds(&json, "end_s", (int64_t)((end_ns - view->sink.start_ns) / NS_PER_US));
	json_seconds(&json, "length_s", (int64_t)(length_ns / NS_PER_US));
	json_open(&json, "devices", '[');
	for (uint32_t i = 0; i < view->devices.count; i++) {
		const struct burst_device *device = view->devices.blocks[i];
		struct io_amount all = device->normal.interval, burst = device->burst.interval;

		all.requests += burst.requests;
		all.bytes += burst.bytes;
		open_device(view, &json, device->dev);
		json_u64(&json, "requests", all.requests);
		json_u64(&json, "bytes", all.bytes);
		json_u64(&json, "burst_requests", burst.requests);
		json_u64(&json, "burst_bytes", burst.bytes);
		json_real(&json, "iops", (double)all.requests * per_s, 1);
		json_real(&json, "bytes_per_s", (double)all.bytes * per_s, 0);
		json_real(&json, "burst_iops", (double)burst.requests * per_s, 1);
		json_real(&json, "burst_bytes_per_s", (double)burst.bytes * per_s, 0);
		json_u64(&json, "max_concurrency", device->max_depth);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

static void write_request(const struct ioburst_view *view, const struct io_request *request,
			  bool is_burst)
{
	struct json json = open_record(view, "request");
	char dev[DEVICE_NAME_SIZE];

	json_string(&json, "dev",
		    device_table_number(&view->sink.info->devices, request->dev, dev));
	json_string(&json, "comm", request->owner->comm);
	json_u64(&json, "pid", request->owner->pid);
	json_string(&json, "rwbs", request->type.text);
	json_u64(&json, "bytes", request->bytes);
	json_u64(&json, "latency_us", request->latency_ns / NS_PER_US);
	json_bool(&json, "burst", is_burst);
	json_close(&json, '}');
}

static void write_class(struct json *json, const char *key, const struct burst_class *class)
{
	json_open(json, key, '{');
	json_u64(json, "requests", class->total.requests);
	json_u64(json, "bytes", class->total.bytes);
	json_open(json, "latency", '[');
	for (uint32_t i = 0; i < LOG2_BUCKETS; i++) {
		if (!class->counts[i])
			continue;
		json_open(json, NULL, '{');
		json_u64(json, "low_us", latency_bucket_low_us(i));
		json_u64(json, "high_us", latency_bucket_high_us(i));
		json_u64(json, "count", class->counts[i]);
		json_u64(json, "total_us", div_round(class->sums_ns[i], NS_PER_US));
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_summary(const struct ioburst_view *view, const struct io_audit *audit)
{
	struct json json = open_record(view, "summary");

	json_open(&json, "devices", '[');
	for (uint32_t i = 0; i < view->devices.count; i++) {
		const struct burst_device *device = view->devices.blocks[i];

		open_device(view, &json, device->dev);
		write_class(&json, "normal", &device->normal);
		write_class(&json, "burst", &device->burst);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_open(&json, "max_concurrency", '[');
	for (uint32_t i = 0; i < DEPTH_BUCKETS; i++) {
		if (!view->depths[i])
			continue;
		json_open(&json, NULL, '{');
		json_u64(&json, "low", depth_bucket_low(i));
		json_u64(&json, "high", depth_bucket_high(i));
		json_u64(&json, "count", view->depths[i]);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_audit(&json, audit);
	json_close(&json, '}');
}

const struct ioburst_format ioburst_json = { write_start, write_interval, write_request,
					     write_summary };
