/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text/escape.h"
#include "cmd/ioburst/ioburst.h"
#include "render/times.h"

#define CELL_SIZE 128

/* Right-aligned, and never touching the cell before it. */
PRINTF_LIKE(3, 4) static void write_cell(struct outbuf *out, size_t width, const char *format, ...)
{
	char text[CELL_SIZE];
	size_t padding;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	padding = (size_t)sub_or_zero(width, text_columns(text));
	if (!padding && *text != ' ')
		padding = 1;
	outbuf_repeat(out, ' ', padding);
	outbuf_puts(out, text);
}

static void write_rule(struct outbuf *out, size_t width)
{
	outbuf_repeat(out, '-', width);
	outbuf_puts(out, "\n");
}

/* A fixed unit must still tell the ranges of a fast device apart. */
static int decimals_for(double time_us, enum time_unit unit)
{
	if (unit == UNIT_S)
		return 6;
	return unit == UNIT_MS && time_us < 100 ? 3 : 2;
}

static enum time_unit natural_unit(double time_us)
{
	if (time_us >= 1e6)
		return UNIT_S;
	return time_us >= 1e3 ? UNIT_MS : UNIT_US;
}

static const char *time_text(char text[40], double time_us, enum time_unit unit)
{
	static const struct {
		const char *name;
		double us;
	} units[] = {
		[UNIT_NS] = { "ns", 1e-3 },
		[UNIT_US] = { "µs", 1 },
		[UNIT_MS] = { "ms", 1e3 },
		[UNIT_S] = { "s ", 1e6 },
	};
	int decimals = decimals_for(time_us, unit);

	if (unit == UNIT_HUMAN)
		unit = natural_unit(time_us);
	snprintf(text, 40, "%10.*f %s", decimals, time_us / units[unit].us, units[unit].name);
	return text;
}

static void text_start(const struct ioburst_view *view)
{
	char label[DEVICE_LABEL_SIZE];

	for (uint32_t i = 0; i < view->devices.count; i++) {
		const struct burst_device *device = view->devices.blocks[i];

		outbuf_printf(view->out, "%s%s%s", i ? ", " : "Monitoring devices: ",
			      ioburst_label(view, device->dev, label),
			      i + 1 == view->devices.count ? "\n" : "");
	}
}

static void text_interval(const struct ioburst_view *view, uint64_t end_ns, uint64_t length_ns)
{
	const struct trace_info *info = view->sink.info;
	double per_s = (double)NS_PER_S / (double)length_ns;
	char text[DEVICE_LABEL_SIZE];

	if (info->has_wall_clock)
		outbuf_printf(view->out, "\n%s\n", wall_time_text(text, info, end_ns, "%F %T", 0));
	else
		outbuf_printf(view->out, "\nTrace time +%.3f s\n",
			      (double)(end_ns - view->sink.start_ns) / (double)NS_PER_S);
	outbuf_puts(view->out, "Device            IOPS  MB/s  Burst IOPS  Burst MB/s  MaxConcur\n");
	write_rule(view->out, 65);
	for (uint32_t i = 0; i < view->devices.count; i++) {
		const struct burst_device *device = view->devices.blocks[i];
		struct io_amount normal = device->normal.interval, burst = device->burst.interval;

		outbuf_printf(view->out, "%-15s %5.0f %6.1f %11.0f %11.1f %9" PRIu64 "\n",
			      ioburst_label(view, device->dev, text),
			      (double)(normal.requests + burst.requests) * per_s,
			      (double)(normal.bytes + burst.bytes) * per_s / (double)MIB,
			      (double)burst.requests * per_s,
			      (double)burst.bytes * per_s / (double)MIB, device->max_depth);
	}
}

static void text_request(const struct ioburst_view *view, const struct io_request *request,
			 bool is_burst)
{
	char dev[DEVICE_NAME_SIZE], comm[IO_COMM_SIZE * ESCAPE_GROWTH];

	escape_into(comm, sizeof(comm), request->owner->comm, ESCAPE_TEXT);
	outbuf_printf(view->out,
		      "VERBOSE: Dev=%s Comm=%s RWBS=%s Size=%" PRIu64 "B Latency=%" PRIu64
		      "us %s\n",
		      device_table_number(&view->sink.info->devices, request->dev, dev), comm,
		      request->type.text, request->bytes, request->latency_ns / NS_PER_US,
		      is_burst ? "BURST" : "NORMAL");
}

static void write_latencies(const struct ioburst_view *view, const struct burst_class *class)
{
	struct outbuf *out = view->out;

	if (!class->total.requests) {
		outbuf_puts(out, "No latency data available\n");
		return;
	}
	outbuf_printf(out, "%30s%10s%12s%15s\n", "Latency Range", "Count", "Avg", "Total Time");
	write_rule(out, 68);
	for (uint32_t i = 0; i < LOG2_BUCKETS; i++) {
		double sum_us = (double)class->sums_ns[i] / (double)NS_PER_US;
		char low[40], high[40];

		if (!class->counts[i])
			continue;
		write_cell(out, 30, "%s - %s",
			   time_text(low, (double)latency_bucket_low_us(i), view->unit),
			   time_text(high, (double)latency_bucket_high_us(i), view->unit));
		write_cell(out, 10, "%" PRIu64, class->counts[i]);
		write_cell(out, 12, "%s",
			   time_text(low, sum_us / (double)class->counts[i], view->unit));
		write_cell(out, 15, "%s", time_text(low, sum_us, view->unit));
		outbuf_puts(out, "\n");
	}
}

static void write_histograms(const struct ioburst_view *view, bool bursts)
{
	char label[DEVICE_LABEL_SIZE];

	outbuf_printf(view->out, "\n%s Latency Histogram by Device:\n",
		      bursts ? "Burst" : "Standard");
	for (uint32_t i = 0; i < view->devices.count; i++) {
		const struct burst_device *device = view->devices.blocks[i];

		outbuf_printf(view->out, "\nDevice: %s\n", ioburst_label(view, device->dev, label));
		write_latencies(view, bursts ? &device->burst : &device->normal);
	}
}

static void write_depths(const struct ioburst_view *view)
{
	outbuf_printf(view->out, "\nMax Concurrency Histogram:\n%15s%10s\n", "Range", "Count");
	write_rule(view->out, 25);
	for (uint32_t i = 0; i < DEPTH_BUCKETS; i++) {
		if (!view->depths[i])
			continue;
		write_cell(view->out, 15, "%" PRIu64 " - %" PRIu64, depth_bucket_low(i),
			   depth_bucket_high(i));
		write_cell(view->out, 10, "%" PRIu64, view->depths[i]);
		outbuf_puts(view->out, "\n");
	}
}

static void write_amount(struct outbuf *out, uint64_t requests, uint64_t bytes)
{
	write_cell(out, 10, "%" PRIu64, requests);
	write_cell(out, 10, "%.1f", (double)bytes / (double)MIB);
}

static void text_finish(const struct ioburst_view *view, const struct io_audit *audit)
{
	struct outbuf *out = view->out;
	char label[DEVICE_LABEL_SIZE];

	(void)audit;
	write_histograms(view, false);
	write_histograms(view, true);
	write_depths(view);
	outbuf_printf(out, "\nCumulative Stats by Device:\n%-20s%10s%10s%10s%10s%10s%10s\n",
		      "Device", "Normal IOs", "Normal MB", "Burst IOs", "Burst MB", "Total IOs",
		      "Total MB");
	write_rule(out, 80);
	for (uint32_t i = 0; i < view->devices.count; i++) {
		const struct burst_device *device = view->devices.blocks[i];
		struct io_amount normal = device->normal.total, burst = device->burst.total;

		outbuf_printf(out, "%-20s", ioburst_label(view, device->dev, label));
		write_amount(out, normal.requests, normal.bytes);
		write_amount(out, burst.requests, burst.bytes);
		write_amount(out, normal.requests + burst.requests, normal.bytes + burst.bytes);
		outbuf_puts(out, "\n");
	}
}

const struct ioburst_format ioburst_text = {
	.start = text_start,
	.interval = text_interval,
	.request = text_request,
	.finish = text_finish,
};
