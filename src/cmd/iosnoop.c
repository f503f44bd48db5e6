/* SPDX-License-Identifier: GPL-2.0-or-later */
/* iosnoop: one row for each request, in perf-tools' columns or as JSON. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text/digits.h"
#include "base/text/escape.h"
#include "cmd/perf_tools.h"
#include "render/json.h"
#include "render/times.h"
#include "run/options.h"
#include "run/run.h"

#define USUAL_MIDDLE_SIZE 48
#define BYTES_CELL_SIZE 24

struct iosnoop_view {
	struct sink sink;
	struct outbuf *out;
	bool show_start, show_end, json;
	enum io_origin origin;
	const char *banner; /* for live runs */

	/* Most cells equal those of the row before, so their text is kept. */
	struct seconds_cache seconds;
	uint64_t bytes;
	size_t bytes_length;
	char bytes_text[BYTES_CELL_SIZE + DIGITS_SLACK];
	struct io_task task;
	struct io_type type;
	struct io_dev dev;
	size_t task_length, middle_length;
	char middle[256]; /* the cells from COMM to DEV */
};

static void iosnoop_start(struct sink *sink)
{
	const struct iosnoop_view *view = container_of(sink, struct iosnoop_view, sink);

	if (view->origin == IO_FROM_QUEUE && !(sink->info->features & TRACE_INSERTS))
		note("-Q changes nothing in %s, which has one start for each request",
		     sink->info->kind);
	if (view->json)
		return;
	if (sink->info->live)
		outbuf_printf(view->out, "%s\n", view->banner);
	outbuf_printf(view->out, "%s%s%s\n", view->show_start ? "STARTs          " : "",
		      view->show_end ? "ENDs            " : "",
		      "COMM         PID    TYPE DEV      BLOCK        BYTES     LATms");
}

static void format_middle(struct iosnoop_view *view, const struct io_request *request,
			  const struct io_task *task)
{
	char *column, *p = view->middle;
	char name[DEVICE_NAME_SIZE];

	if (!view->task_length || memcmp(task, &view->task, sizeof(*task)) != 0) {
		p += escape_column(p, task->comm, 12);
		*p++ = ' ';
		view->task_length = (size_t)(put_u64_column(p, task->tid, 6) - view->middle);
		view->task = *task;
	}
	column = view->middle + view->task_length;
	column = end_column(column, put_text(column, request->type.text), 4);
	if (request->dev.major == IO_MAJOR_UNKNOWN)
		p = put_text(column,
			     device_table_name(&view->sink.info->devices, request->dev, name));
	else
		p = put_u64(put_text(put_u64(column, request->dev.major), ","), request->dev.minor);
	view->middle_length = (size_t)(end_column(column, p, 8) - view->middle);
	view->type = request->type;
	view->dev = request->dev;
}

static void write_row(struct sink *sink, const struct io_request *request)
{
	struct iosnoop_view *view = container_of(sink, struct iosnoop_view, sink);
	const struct io_task *task = io_request_task(request, view->origin);
	int64_t start_us = stamp_us(sink->info, io_request_start_ns(request, view->origin));
	char *p = outbuf_reserve(view->out);

	if (view->show_start)
		p = end_column(p, put_seconds_cached(p, start_us, &view->seconds), 15);
	if (view->show_end)
		p = end_column(p,
			       put_seconds_cached(p, stamp_us(sink->info, request->done_ns),
						  &view->seconds),
			       15);
	if (memcmp(task, &view->task, sizeof(*task)) != 0 ||
	    !io_dev_equal(request->dev, view->dev) ||
	    memcmp(&request->type, &view->type, sizeof(view->type)) != 0 || !view->middle_length)
		format_middle(view, request, task);
	/* A copy of constant size is inlined, and nearly always enough. */
	memcpy(p, view->middle, USUAL_MIDDLE_SIZE);
	if (unlikely(view->middle_length > USUAL_MIDDLE_SIZE))
		memcpy(p, view->middle, view->middle_length);
	p = put_u64_column(p + view->middle_length, request->sector, 12);
	if (request->bytes != view->bytes || !view->bytes_length) {
		view->bytes = request->bytes;
		view->bytes_length = (size_t)(put_u64_column(view->bytes_text, view->bytes, 6) -
					      view->bytes_text);
	}
	memcpy(p, view->bytes_text, BYTES_CELL_SIZE);
	p += view->bytes_length;
	p = put_ms_right(p, shown_latency_us(sink->info, request, view->origin), 8);
	*p++ = '\n';
	outbuf_commit(view->out, p);
}

static void write_object(struct sink *sink, const struct io_request *request)
{
	const struct iosnoop_view *view = container_of(sink, struct iosnoop_view, sink);
	const struct io_task *task = io_request_task(request, view->origin);
	struct json json = { .out = view->out };
	char name[DEVICE_NAME_SIZE], time[TIME_TEXT_SIZE];

	json_open(&json, NULL, '{');
	if (sink->info->features & TRACE_TIMES) {
		json_seconds(&json, "start_s",
			     stamp_us(sink->info, io_request_start_ns(request, view->origin)));
		json_seconds(&json, "end_s", stamp_us(sink->info, request->done_ns));
	}
	if (sink->info->has_wall_clock)
		json_string(&json, "time", iso_time_text(time, sink->info, request->done_ns, 6));
	json_string(&json, "comm", task->comm);
	json_u64(&json, "pid", task->tid);
	json_string(&json, "type", request->type.text);
	json_string(&json, "op", io_op_name(request->type.op));
	json_string(&json, "dev", device_table_number(&sink->info->devices, request->dev, name));
	json_u64(&json, "sector", request->sector);
	json_u64(&json, "bytes", request->bytes);
	json_u64(&json, "latency_us", shown_latency_us(sink->info, request, view->origin));
	json_i64(&json, "error", request->error);
	json_close(&json, '}');
}

static void iosnoop_finish(struct sink *sink, const struct io_audit *audit)
{
	(void)audit;
	if (sink->info->live)
		outbuf_puts(container_of(sink, struct iosnoop_view, sink)->out, PERF_TOOLS_ENDING);
}

static void iosnoop_view_init(struct iosnoop_view *view, struct outbuf *out)
{
	static const struct sink_ops rows = {
		.start = iosnoop_start,
		.request = write_row,
		.finish = iosnoop_finish,
	};
	static const struct sink_ops objects = { .start = iosnoop_start, .request = write_object };

	view->out = out;
	view->sink.ops = view->json ? &objects : &rows;
	view->sink.needs = view->show_start || view->show_end ? TRACE_TIMES : 0;
	view->sink.wants = view->origin == IO_FROM_QUEUE ? TRACE_INSERTS : 0;
}

enum {
	OPT_MIN_LATENCY = LONG_ONLY,
	OPT_JSON
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device: 8,16, sdb, a partition, a mount" },
	{ 'i', "iotype", "GLOB", "only these types, such as '*R*' for reads" },
	{ 'n', "name", "REGEX", "only tasks whose name matches" },
	{ 'p', "pid", "PID", "only this thread" },
	{ 'Q', "queue", NULL, "start at the insert, so that queue time counts" },
	{ 's', "start", NULL, "add the start time" },
	{ 't', "end", NULL, "add the completion time" },
	{ OPT_MIN_LATENCY, "min-latency", "MS", "hide faster requests" },
	{ OPT_JSON, "json", NULL, "print one JSON object for each request" },
	{ 0 },
};

static void make_banner(char *banner, size_t size, const char *pid, const char *name,
			const char *duration)
{
	char who[512] = "", seconds[OPTION_SECONDS_SIZE];

	if (pid)
		snprintf(who, sizeof(who), " issued by PID %.32s", pid);
	else if (name)
		snprintf(who, sizeof(who), " issued by process name \"%.400s\"", name);
	if (duration)
		snprintf(banner, size, "Tracing block I/O%s for %.32s seconds (buffered)...", who,
			 option_in_seconds(duration, seconds));
	else
		snprintf(banner, size, "Tracing block I/O%s. Ctrl-C to end.", who);
}

static void iosnoop_main(struct run *run, int argc, char **argv)
{
	struct selection *selection = &run->selection;
	struct iosnoop_view view = { 0 };
	const char *pid = NULL, *name = NULL;
	char banner[1024];
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case 'i':
			selection->type_glob = option_type_glob(optarg, &run->err);
			break;
		case 'n':
			name = optarg;
			selection_set_name(selection, name, &run->err);
			break;
		case 'p':
			pid = optarg;
			selection->has_tid = true;
			selection->tid =
				(uint32_t)option_integer("-p", pid, 0, INT32_MAX, &run->err);
			break;
		case 'Q':
			view.origin = selection->origin = IO_FROM_QUEUE;
			break;
		case 's':
			view.show_start = true;
			break;
		case 't':
			view.show_end = true;
			break;
		case OPT_MIN_LATENCY:
			selection->min_latency_ns =
				option_milliseconds("--min-latency", optarg, &run->err);
			break;
		case OPT_JSON:
			view.json = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	if (pid && name)
		error_usage(&run->err, "give either -p or -n, not both");
	make_banner(banner, sizeof(banner), pid, name, optind < argc ? argv[optind] : NULL);
	options_take_duration(run, argc, argv);
	view.banner = banner;
	iosnoop_view_init(&view, &run->out);
	run_sink(run, &view.sink, &run->out);
}

const struct command command_iosnoop = {
	.name = "iosnoop",
	.aliases = (const char *const[]){ "iosnoop", "iosnoop-perf", NULL },
	.summary = "Print one row for each request, with its latency",
	.usage = "[duration]",
	.options = options,
	.examples = "  blksnoop iosnoop -ts 10                  ten seconds, with times\n"
		    "  blksnoop iosnoop -Q -d sdb -i '*W*'      writes to sdb, with queue time\n"
		    "  blksnoop iosnoop --min-latency 50        only the slow ones\n"
		    "  blksnoop iosnoop -ts --input run.blk     from a capture\n",
	.shared_options = SHARED_TRACING,
	.main = iosnoop_main,
};
