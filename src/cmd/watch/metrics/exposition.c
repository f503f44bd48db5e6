/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/metrics/exposition.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text/escape.h"

struct page;

struct family {
	const char *name, *type, *help;
	/* One of these writes its samples. */
	void (*of_device)(struct page *page, const struct device_counters *device);
	void (*of_run)(struct page *page);
};

struct page {
	struct outbuf *out;
	const struct exposition *from;
	const struct sink *sink;
	const struct family *family;
	bool has_heading;
};

/* A sample has those that are not NULL. Each is UTF-8 without controls. */
struct labels {
	const char *device, *cgroup, *op, *where, *why, *le;
};

/* Writes up to the value. */
static void begin_sample(struct page *page, const char *suffix, struct labels labels)
{
	const struct family *family = page->family;
	const char *const pairs[][2] = {
		{ "device", labels.device }, { "cgroup", labels.cgroup }, { "op", labels.op },
		{ "where", labels.where },   { "why", labels.why },	  { "le", labels.le },
	};
	bool has_labels = false;

	if (!page->has_heading)
		outbuf_printf(page->out, "# HELP blksnoop_%s %s\n# TYPE blksnoop_%s %s\n",
			      family->name, family->help, family->name, family->type);
	page->has_heading = true;
	outbuf_printf(page->out, "blksnoop_%s%s", family->name, suffix);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (!pairs[i][1])
			continue;
		outbuf_printf(page->out, "%c%s=\"", has_labels ? ',' : '{', pairs[i][0]);
		/* Without controls, that leaves quotes and backslashes, as Prometheus asks. */
		escape_write(page->out, pairs[i][1], ESCAPE_JSON);
		outbuf_puts(page->out, "\"");
		has_labels = true;
	}
	outbuf_puts(page->out, has_labels ? "} " : " ");
}

static void put_count(struct page *page, const char *suffix, struct labels labels, uint64_t count)
{
	begin_sample(page, suffix, labels);
	outbuf_printf(page->out, "%" PRIu64 "\n", count);
}

static void put_time(struct page *page, const char *suffix, struct labels labels, uint64_t time_ns)
{
	begin_sample(page, suffix, labels);
	outbuf_printf(page->out, "%" PRIu64 ".%09" PRIu64 "\n", time_ns / NS_PER_S,
		      time_ns % NS_PER_S);
}

static void put_histogram(struct page *page, struct labels labels,
			  const struct durations *durations)
{
	struct labels bucket = labels;
	uint64_t count = 0;
	char bound[32];

	bucket.le = bound;
	for (uint32_t i = 0; i < DURATION_BOUNDS; i++) {
		count += durations->counts[i];
		snprintf(bound, sizeof(bound), "%g", (double)duration_bounds_us[i] / US_PER_S);
		/* A coarse clock cannot tell what is below its tick. */
		if (duration_bounds_us[i] * NS_PER_US >= page->sink->tick_ns)
			put_count(page, "_bucket", bucket, count);
	}
	bucket.le = "+Inf";
	put_count(page, "_bucket", bucket, durations->count);
	put_time(page, "_sum", labels, durations->sum_ns);
	put_count(page, "_count", labels, durations->count);
}

static void put_device_count(struct page *page, const struct device_counters *device,
			     uint64_t count)
{
	put_count(page, "", (struct labels){ .device = device->name }, count);
}

static bool is_traced(const struct page *page, uint32_t features)
{
	return page->sink->info->features & features;
}

static bool is_judged(const struct device_counters *device)
{
	return device->is_disk && !device->is_overflow;
}

static void write_durations(struct page *page, const struct device_counters *device)
{
	for (enum io_op op = 0; device->is_disk && op < IO_OP_COUNT; op++) {
		if (op < DATA_OPS || device->durations[op].count)
			put_histogram(
				page,
				(struct labels){ .device = device->name, .op = io_op_name(op) },
				&device->durations[op]);
	}
}

static void write_waits(struct page *page, const struct device_counters *device)
{
	/* What makes a zero on a disk a measurement. Other tools' files do not say what was on. */
	static const uint32_t features[WHERE_COUNT] = {
		[WHERE_SCHEDULER] = TRACE_INSERTS | TRACE_CREATIONS,
		[WHERE_ADMISSION] = TRACE_BIOS,
		[WHERE_CGROUP] = TRACE_LIMITS,
		[WHERE_DIRTY_PAGES] = TRACE_DIRTY_PAUSES,
		[WHERE_FILESYSTEM] = TRACE_SYNCS,
	};

	for (enum where where = 0; where < WHERE_COUNT; where++) {
		struct labels labels = { .device = device->name, .where = where_name(where) };
		bool is_measured = where == WHERE_DEVICE || (page->sink->info->replays_live &&
							     is_traced(page, features[where]));

		if (device->wait_ns[where] || (device->is_disk && is_measured))
			put_time(page, "", labels, device->wait_ns[where]);
	}
}

static void put_bytes(struct page *page, const struct device_counters *device, const char *cgroup,
		      const uint64_t bytes[DATA_OPS])
{
	for (enum io_op op = 0; device->is_disk && op < DATA_OPS; op++) {
		struct labels labels = { .device = device->name,
					 .cgroup = cgroup,
					 .op = io_op_name(op) };

		put_count(page, "", labels, bytes[op]);
	}
}

static void write_bytes(struct page *page, const struct device_counters *device)
{
	if (!page->sink->info->omits_sectors)
		put_bytes(page, device, NULL, device->bytes);
}

static void write_cgroup_bytes(struct page *page, const struct device_counters *device)
{
	if (!is_traced(page, TRACE_CAUSES))
		return;
	for (uint32_t i = 0; i < CGROUPS_NAMED; i++) {
		const struct named_cgroup *named = &device->cgroups.named[i];

		if (named->label)
			put_bytes(page, device, named->label, named->bytes);
	}
	put_bytes(page, device, "other", device->cgroups.other);
}

static void write_bursts(struct page *page, const struct device_counters *device)
{
	if (page->from->has_bursts && is_judged(device))
		put_device_count(page, device, device->bursts.burst.total.requests);
}

static void write_stalls(struct page *page, const struct device_counters *device)
{
	if (is_judged(device))
		put_device_count(page, device, device->stalls);
}

/* Logs have only requests that finished, and do not say how. */
static void write_errors(struct page *page, const struct device_counters *device)
{
	if (!page->sink->info->rows)
		put_device_count(page, device, device->errors);
}

static void write_stuck(struct page *page, const struct device_counters *device)
{
	if (!page->sink->info->rows)
		put_device_count(page, device, device->stuck);
}

static void write_ceiling_iops(struct page *page, const struct device_counters *device)
{
	if (is_judged(device) && page->from->counters->is_complete)
		put_device_count(page, device, (uint64_t)(device->ceiling_iops + 0.5));
}

static void write_ceiling_bytes(struct page *page, const struct device_counters *device)
{
	if (is_judged(device) && page->from->counters->is_complete)
		put_device_count(page, device, (uint64_t)(device->ceiling_bytes_per_s + 0.5));
}

static void write_time_lost(struct page *page)
{
	const struct counters *counters = page->from->counters;

	for (const struct lost_counter *lost = counters->lost;
	     lost && lost < counters->lost + counters->lost_count; lost++)
		put_time(page, "",
			 (struct labels){ .device = lost->device,
					  .cgroup = lost->cgroup.text,
					  .where = where_name(lost->where),
					  .why = why_name(lost->why) },
			 lost->ns);
}

static void write_syncs(struct page *page)
{
	if (is_traced(page, TRACE_SYNCS) || page->from->counters->syncs.count)
		put_histogram(page, (struct labels){ 0 }, &page->from->counters->syncs);
}

static void write_lost_events(struct page *page)
{
	put_count(page, "", (struct labels){ 0 }, page->from->counters->lost_events);
}

static void write_shed_time(struct page *page)
{
	if (page->sink->info->live || page->from->counters->shed_ns)
		put_time(page, "", (struct labels){ 0 }, page->from->counters->shed_ns);
}

static void write_incidents(struct page *page)
{
	put_count(page, "", (struct labels){ 0 }, page->from->incidents);
}

static void write_timestamp(struct page *page)
{
	if (page->from->wall_ns)
		put_time(page, "", (struct labels){ 0 }, page->from->wall_ns);
}

static const struct family families[] = {
	{ "request_duration_seconds", "histogram", "Time from a request's issue to its completion.",
	  .of_device = write_durations },
	{ "wait_seconds_total", "counter", "The sum of all waits, by where they were spent.",
	  .of_device = write_waits },
	{ "time_lost_seconds_total", "counter",
	  "The slow waits that the diagnosis tells of, by where and why.",
	  .of_run = write_time_lost },
	{ "bytes_total", "counter", "Bytes read and written.", .of_device = write_bytes },
	{ "cgroup_bytes_total", "counter", "Bytes read and written for the busiest cgroups.",
	  .of_device = write_cgroup_bytes },
	{ "sync_duration_seconds", "histogram", "Time in calls of fsync and fdatasync.",
	  .of_run = write_syncs },
	{ "burst_requests_total", "counter", "Requests beyond --iops or --bandwidth.",
	  .of_device = write_bursts },
	{ "stalls_total", "counter", "Spells in which requests took far longer than usual.",
	  .of_device = write_stalls },
	{ "errors_total", "counter", "I/O that failed.", .of_device = write_errors },
	{ "stuck_requests", "gauge", "Requests that are unfinished and overdue.",
	  .of_device = write_stuck },
	{ "ceiling_iops", "gauge", "The rate of requests at which the device is held, or 0.",
	  .of_device = write_ceiling_iops },
	{ "ceiling_bytes_per_second", "gauge",
	  "The rate of bytes at which the device is held, or 0.",
	  .of_device = write_ceiling_bytes },
	{ "lost_events_total", "counter", "Trace events that the kernel's buffers lost.",
	  .of_run = write_lost_events },
	{ "detail_shed_seconds_total", "counter",
	  "Time in which I/O was too fast for its queues, causes and files to be traced.",
	  .of_run = write_shed_time },
	{ "incidents_total", "counter", "Incidents that have begun.", .of_run = write_incidents },
	{ "last_update_timestamp_seconds", "gauge", "When these figures were taken.",
	  .of_run = write_timestamp },
};

void exposition_write(struct outbuf *out, const struct exposition *exposition)
{
	const struct counters *counters = exposition->counters;

	for (const struct family *family = families; family < families + ARRAY_SIZE(families);
	     family++) {
		struct page page = {
			.out = out, .from = exposition, .sink = counters->sink, .family = family
		};

		if (family->of_run)
			family->of_run(&page);
		for (uint32_t i = 0; family->of_device && i < counters->device_count; i++)
			family->of_device(&page, counters->devices[i]);
	}
}
