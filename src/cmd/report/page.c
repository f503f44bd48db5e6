/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/report/page.h"

#include <inttypes.h>
#include <stdio.h>

#include "render/times.h"

#define ADD_ROW(table, ...) add_row(table, (const char *const[TABLE_COLUMNS]){ __VA_ARGS__ })

static void add_row(struct table *table, const char *const cells[TABLE_COLUMNS])
{
	for (size_t i = 0; table->alignment[i]; i++)
		snprintf(table->cells[table->rows][i], sizeof(table->cells[0][0]), "%s", cells[i]);
	table->rows++;
}

static struct table *begin_table(struct page *page, const char *alignment)
{
	page->table.alignment = alignment;
	page->table.rows = 0;
	return &page->table;
}

static struct words permille_words(const struct histogram *histogram, uint32_t permille)
{
	if (!histogram->count)
		return (struct words){ "-" };
	return duration_words(histogram_permille(histogram, permille));
}

static struct words number_words(uint64_t number)
{
	struct words words;

	snprintf(words.text, sizeof(words.text), "%" PRIu64, number);
	return words;
}

static void write_operations(struct page *page, const struct report *report,
			     const struct profile *profile)
{
	struct table *table = begin_table(page, "lrrrrrr");

	ADD_ROW(table, "", "count", "per s", "bytes/s", "avg size", "sequential", "depth");
	for (enum io_op i = IO_READ; i < IO_OP_COUNT; i++) {
		const struct op_profile *op = &profile->ops[i];
		uint64_t count = op->device.count;

		if (count)
			ADD_ROW(table, io_op_name(i), count_words(count).text,
				rate_words(report_per_second(report, count)).text,
				op->bytes && i != IO_OTHER ?
					size_words(report_per_second(report, op->bytes)).text :
					"-",
				op->bytes ? size_words((double)op->bytes / (double)count).text :
					    "-",
				op->bytes ? share_words(op->sequential, op->issues).text : "-",
				rate_words(report_per_second(report, op->device_ns) / 1e9).text);
	}
	page->ops->table(page, "Load", table);

	table = begin_table(page, "lrrrrrr");
	ADD_ROW(table, "", "p50", "p99", "p99.9", "max", "queue p50", "queue p99");
	for (enum io_op i = IO_READ; i < IO_OP_COUNT; i++) {
		const struct op_profile *op = &profile->ops[i];

		if (op->device.count)
			ADD_ROW(table, io_op_name(i), permille_words(&op->device, 500).text,
				permille_words(&op->device, 990).text,
				permille_words(&op->device, 999).text,
				permille_words(&op->device, 1000).text,
				permille_words(&op->queue, 500).text,
				permille_words(&op->queue, 990).text);
	}
	page->ops->table(page, "Latency", table);
}

static void write_time_spent(struct page *page, const struct profile *profile)
{
	uint64_t queue_ns = 0, device_ns = 0;
	struct prose prose = { "" };

	for (uint32_t i = 0; i < IO_OP_COUNT; i++) {
		queue_ns += profile->ops[i].queue_ns;
		device_ns += profile->ops[i].device_ns;
	}
	if (profile->creations_seen)
		prose_add(&prose, "%s in the device, %s in the kernel's queue; ",
			  share_words(device_ns, device_ns + queue_ns).text,
			  share_words(queue_ns, device_ns + queue_ns).text);
	prose_add(&prose, "%s depth %s", profile->creations_seen ? "peak" : "Peak",
		  count_words(profile->max_depth).text);
	page->ops->paragraph(page, profile->creations_seen ? "Time" : "Depth", prose.text);
}

static bool is_among_worst(const struct stall_finder *finder, uint32_t index, uint32_t how_many)
{
	uint32_t worse = 0;

	for (uint32_t i = 0; i < finder->count; i++)
		worse += finder->stalls[i].worst_ns + (i < index) > finder->stalls[index].worst_ns;
	return worse < how_many;
}

static void write_more(struct page *page, uint64_t all, const char *what)
{
	struct prose prose = { "" };

	prose_add(&prose, "and %s %s", count_words(all - page->list_rows).text, what);
	if (all > page->list_rows)
		page->ops->paragraph(page, "", prose.text);
}

static void write_stalls(struct page *page, const struct report *report,
			 const struct profile *profile)
{
	const struct stall_finder *finder = &profile->stalls;
	struct table *table = begin_table(page, "rrrlrr");

	if (!finder->count) {
		page->ops->paragraph(page, "Stalls", "None.");
		return;
	}
	ADD_ROW(table, "start", "length", "worst", "top owner", "requests", "bytes");
	for (uint32_t i = 0; i < finder->count; i++) {
		const struct stall *stall = &finder->stalls[i];
		const struct owner *top = &stall->top;

		if (is_among_worst(finder, i, page->list_rows))
			ADD_ROW(table, moment_words(report, stall->start_ns).text,
				duration_words(stall->end_ns - stall->start_ns).text,
				duration_words(stall->worst_ns).text, owner_name(top).text,
				share_words(top->requests, stall->requests).text,
				share_words(top->bytes, stall->bytes).text);
	}
	page->ops->table(page, "Stalls", table);
	write_more(page, finder->count + finder->left_out, "milder");
}

static void write_above(struct page *page, const struct report *report, const struct sizing *sizing,
			bool bandwidth)
{
	struct prose prose = { "" };

	if (bandwidth)
		prose_add(&prose,
			  "Above %s/s:", size_words((double)report->limits.bytes_per_s).text);
	else
		prose_add(&prose, "Above %s IOPS:", count_words(report->limits.iops).text);
	for (uint32_t i = 0; i < SIZING_WINDOWS && sizing->windows[i].bytes.count; i++) {
		const struct sizing_window *window = &sizing->windows[i];
		uint64_t above_ns = bandwidth ? window->above_bandwidth_ns : window->above_iops_ns;

		prose_add(&prose, "%s %s by %s%s", i ? "," : "",
			  above_ns ? duration_words(above_ns).text : "never",
			  duration_words(sizing_window_steps[i] * SIZING_STEP_NS).text,
			  i ? "" : " windows");
	}
	page->ops->paragraph(page, "", prose.text);
}

static void write_sizing(struct page *page, const struct report *report,
			 const struct profile *profile)
{
	struct table *table = begin_table(page, "rrrrr");
	struct prose prose = { "" };

	ADD_ROW(table, "window", "peak IOPS", "p99 IOPS", "peak bytes/s", "p99 bytes/s");
	for (uint32_t i = 0; i < SIZING_WINDOWS && profile->sizing.windows[i].bytes.count; i++) {
		const struct sizing_window *window = &profile->sizing.windows[i];

		ADD_ROW(table, duration_words(sizing_window_steps[i] * SIZING_STEP_NS).text,
			count_words(sizing_rate(i, window->operations.max)).text,
			count_words(sizing_rate(i, histogram_permille(&window->operations, 990)))
				.text,
			size_words((double)sizing_rate(i, window->bytes.max)).text,
			size_words((double)sizing_rate(i, histogram_permille(&window->bytes, 990)))
				.text);
	}
	page->ops->table(page, "Sizing", table);
	if (report->limits.iops)
		write_above(page, report, &profile->sizing, false);
	if (report->limits.bytes_per_s)
		write_above(page, report, &profile->sizing, true);
	prose_add(&prose,
		  "One operation for each %s begun; an upper bound, since the volume may merge "
		  "sequential requests.",
		  size_words((double)report->limits.operation_bytes).text);
	if (report->limits.operation_bytes)
		page->ops->paragraph(page, "", prose.text);
}

static void write_owners(struct page *page, const struct profile *profile)
{
	struct table *table = begin_table(page, "lrrrrr");
	const struct owner *top[TABLE_ROWS];
	uint32_t count = owners_rank(&profile->owners, top, page->list_rows);

	ADD_ROW(table, "", "PID", "requests", "", "bytes", "");
	for (uint32_t i = 0; i < count; i++)
		ADD_ROW(table, owner_name(top[i]).text,
			top[i]->pid ? number_words(top[i]->pid).text : "-",
			count_words(top[i]->requests).text,
			share_words(top[i]->requests, profile->requests).text,
			size_words((double)top[i]->bytes).text,
			share_words(top[i]->bytes, profile->owners.bytes).text);
	page->ops->table(page, "Owners", table);
	write_more(page, profile->owners.count, "smaller");
}

static void write_stuck(struct page *page, const struct profile *profile)
{
	struct table *table = begin_table(page, "lrrrlr");

	ADD_ROW(table, "", "age", "sector", "size", "owner", "PID");
	for (uint32_t i = 0; i < profile->stuck_count && i < page->list_rows; i++) {
		const struct io_request *request = &profile->stuck[i].request;

		ADD_ROW(table, io_op_name(request->type.op),
			duration_words(profile->stuck[i].age_ns).text,
			number_words(request->sector).text, size_words((double)request->bytes).text,
			task_name(request->owner->comm).text,
			number_words(request->owner->pid).text);
	}
	page->ops->table(page, "Stuck", table);
	write_more(page, profile->stuck_count, "more");
}

void page_write_device(struct page *page, const struct report *report,
		       const struct report_device *device)
{
	const struct profile *profile = &device->profile;

	if (profile->stuck_count)
		write_stuck(page, profile);
	if (profile->errors)
		page->ops->paragraph(page, "Errors", errors_prose(profile).text);
	if (profile->requests) {
		page->ops->timeline(page, report, device);
		write_operations(page, report, profile);
		write_time_spent(page, profile);
		write_stalls(page, report, profile);
		page->ops->paragraph(page, "Ceiling", ceiling_prose(profile).text);
		write_sizing(page, report, profile);
		write_owners(page, profile);
	}
	page->ops->paragraph(page, "Trust", trust_prose(report, profile).text);
}

struct prose page_heading(const struct report *report, const struct profile *profile)
{
	const struct trace_info *info = report->sink.info;
	char name[DEVICE_NAME_SIZE], text[DEVICE_NAME_SIZE];
	struct prose prose = { "" };

	prose_add(&prose, "%s", report_device_name(report, profile, name));
	if (strcmp(device_table_number(&info->devices, profile->dev, text), name) != 0)
		prose_add(&prose, " (%s%s)",
			  io_dev_equal(device_table_shown_as(&info->devices, profile->dev),
				       profile->dev) ?
				  "" :
				  "on ",
			  text);
	prose_add(&prose, ": %s", duration_words(report->duration_ns).text);
	if (info->has_wall_clock)
		prose_add(&prose, " from %s",
			  wall_time_text(text, info, report->sink.start_ns, "%F %T", 0));
	else
		prose_add(&prose, " of %s", info->kind);
	return prose;
}

struct prose page_no_devices(const struct report *report)
{
	struct prose prose = { "" };

	prose_add(&prose,
		  "There was no block I/O in %s, which is too little to judge. Trace for "
		  "longer, or while the disk is slow.",
		  report->duration_ns ? duration_words(report->duration_ns).text : "the input");
	return prose;
}
