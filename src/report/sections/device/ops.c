/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The load and the latency of each kind of operation, and where the time went. */
#include "report/section.h"

enum {
	LOAD = 1,
	LATENCY,
	WHOLE_WAIT
};

static const char *op_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return io_op_name(((const struct op_summary *)row)->op);
}

static bool has_no_bytes(const void *row, const void *context)
{
	(void)context;
	return !((const struct op_summary *)row)->bytes;
}

static bool has_no_bandwidth(const void *row, const void *context)
{
	const struct op_summary *op = row;

	(void)context;
	return !op->bytes || op->op == IO_OTHER;
}

static bool has_no_queue_times(const void *row, const void *context)
{
	(void)context;
	return !((const struct op_summary *)row)->queue_count;
}

static bool has_no_bios(const void *row, const void *context)
{
	(void)context;
	return !((const struct op_summary *)row)->total_count;
}

#define FIELD(member, kind) COLUMN_FIELD(struct op_summary, member, kind)

static const struct column columns[] = {
	{ "", NULL, .text = op_text },
	{ "count", "count", FIELD(count, COUNT), .part = LOAD },
	{ NULL, "bytes", FIELD(bytes, BYTES) },
	{ "p50", "p50_us", FIELD(p50_ns, LATENCY), .part = LATENCY },
	{ "p99", "p99_us", FIELD(p99_ns, LATENCY), .part = LATENCY },
	{ "p99.9", "p999_us", FIELD(p999_ns, LATENCY), .part = LATENCY },
	{ "max", "max_us", FIELD(max_ns, LATENCY), .part = LATENCY },
	{ "per s", "iops", FIELD(iops, REAL), .decimals = 2, .part = LOAD },
	{ "bytes/s", "bytes_per_s", FIELD(bytes_per_s, BYTE_RATE), .part = LOAD,
	  .is_absent = has_no_bandwidth, .never_null = true },
	{ "avg size", "mean_bytes", FIELD(mean_bytes, MEAN_BYTES), .part = LOAD,
	  .is_absent = has_no_bytes, .never_null = true },
	{ "sequential", "sequential_share", FIELD(sequential, SHARE), .part = LOAD,
	  .is_absent = has_no_bytes, .never_null = true },
	{ "depth", "mean_depth", FIELD(mean_depth, REAL), .decimals = 3, .part = LOAD },
	{ NULL, "device_s", FIELD(device_ns, SECONDS) },
	{ NULL, "queue_count", FIELD(queue_count, COUNT) },
	{ NULL, "queue_s", FIELD(queue_ns, SECONDS) },
	{ "queue p50", "queue_p50_us", FIELD(queue_p50_ns, LATENCY), .part = LATENCY,
	  .is_absent = has_no_queue_times, .never_null = true },
	{ "queue p99", "queue_p99_us", FIELD(queue_p99_ns, LATENCY), .part = LATENCY,
	  .is_absent = has_no_queue_times, .never_null = true },
	{ "p50", "total_p50_us", FIELD(total_p50_ns, LATENCY), .part = WHOLE_WAIT,
	  .is_absent = has_no_bios },
	{ "p99", "total_p99_us", FIELD(total_p99_ns, LATENCY), .part = WHOLE_WAIT,
	  .is_absent = has_no_bios },
	{ "max", "total_max_us", FIELD(total_max_ns, LATENCY), .part = WHOLE_WAIT,
	  .is_absent = has_no_bios },
	{ NULL, "admission_s", FIELD(admission_ns, SECONDS), .is_absent = has_no_bios },
};

static void write_time_spent(struct page *page, const struct device_summary *device)
{
	uint64_t admission_ns = 0, queue_ns = 0, device_ns = 0, all_ns;
	struct prose prose = { "" };

	for (uint32_t i = 0; i < IO_OP_COUNT; i++) {
		admission_ns += device->ops[i].admission_ns;
		queue_ns += device->ops[i].queue_ns;
		device_ns += device->ops[i].device_ns;
	}
	all_ns = admission_ns + queue_ns + device_ns;
	if (device->creations_seen) {
		prose_add(&prose, "%s in the device, %s in the kernel's queue",
			  share_words(device_ns, all_ns).text, share_words(queue_ns, all_ns).text);
		if (admission_ns)
			prose_add(&prose, ", %s waiting to become a request",
				  share_words(admission_ns, all_ns).text);
		prose_add(&prose, "; ");
	}
	prose_add(&prose, "%s depth %s", device->creations_seen ? "peak" : "Peak",
		  count_words(device->max_depth).text);
	page->ops->paragraph(page, device->creations_seen ? "Time" : "Depth", prose.text);
}

static bool is_notably_longer(uint64_t total_ns, uint64_t device_ns)
{
	return total_ns >= device_ns + max_u64(device_ns / 4, NS_PER_MS);
}

/* Whether the whole wait says something that the time in the device does not. */
static bool waited_outside(const struct op_summary *op)
{
	return op->total_count && (is_notably_longer(op->total_p50_ns, op->p50_ns) ||
				   is_notably_longer(op->total_p99_ns, op->p99_ns) ||
				   is_notably_longer(op->total_max_ns, op->max_ns));
}

static void ops_page(struct page *page, const struct report_summary *summary,
		     const struct device_summary *device)
{
	struct op_summary used[IO_OP_COUNT];
	struct table table = TABLE_OF(columns, used, 0);
	bool shows_whole_wait = false;

	(void)summary;
	for (uint32_t i = 0; i < IO_OP_COUNT; i++) {
		shows_whole_wait |= waited_outside(&device->ops[i]);
		if (device->ops[i].count)
			used[table.row_count++] = device->ops[i];
	}
	table.part = LOAD;
	page->ops->table(page, "Load", &table);
	table.part = LATENCY;
	page->ops->table(page, "Latency", &table);
	table.part = WHOLE_WAIT;
	if (shows_whole_wait)
		page->ops->table(page, "In all", &table);
	write_time_spent(page, device);
}

void section_ops_write_json(struct json *json, const struct device_summary *device)
{
	struct table table = TABLE_OF(columns, device->ops, IO_OP_COUNT);

	for (enum io_op op = IO_READ; op < IO_OP_COUNT; op++)
		table_write_json_row(&table, op, json, io_op_name(op));
}

static void ops_json(struct json *json, const struct report_summary *summary,
		     const struct device_summary *device)
{
	(void)summary;
	json_open(json, "ops", '{');
	section_ops_write_json(json, device);
	json_close(json, '}');
	json_u64(json, "max_depth", device->max_depth);
}

const struct section section_ops = {
	.device_page = ops_page,
	.device_json = ops_json,
	.needs_requests = true,
};
