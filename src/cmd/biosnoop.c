/* SPDX-License-Identifier: GPL-2.0-or-later */
/* biosnoop: one row for each request, with its owner, in bcc's columns. */
#include <getopt.h>

#include "base/digits.h"
#include "base/escape.h"
#include "render/json.h"
#include "render/times.h"
#include "run/options.h"
#include "run/run.h"

struct biosnoop_view {
	struct sink sink;
	struct outbuf *out;
	bool show_queue, show_pattern, wall_clock, json;
	uint64_t min_latency_ns;

	struct device_states disks;
	bool has_first;
	int64_t first_us;
};

static const char op_letters[] = {
	[IO_READ] = 'R', [IO_WRITE] = 'W', [IO_FLUSH] = 'F', [IO_DISCARD] = 'D', [IO_OTHER] = 'N'
};

struct disk {
	struct io_dev dev;
	char name[DEVICE_NAME_SIZE];
	bool has_next;
	uint64_t next_sector;
};

/* What both forms of a row say, beyond the request itself. */
struct row {
	const char *disk;
	int64_t time_us; /* from the first row */
	uint64_t queue_us, latency_us;
	bool sequential;
};

static void biosnoop_start(struct sink *sink)
{
	const struct biosnoop_view *view = container_of(sink, struct biosnoop_view, sink);

	if (view->wall_clock && !sink->info->has_wall_clock) {
		error_set(sink->err, "-t needs wall-clock time, which %s lacks; leave -t out",
			  sink->info->kind);
		return;
	}
	if (view->json)
		return;
	outbuf_printf(view->out, "%s COMM           PID     DISK      T SECTOR     BYTES  %s%s%s\n",
		      view->wall_clock ? "TIMESTAMP      " : "TIME(s)    ",
		      view->show_pattern ? "P " : "", view->show_queue ? "QUE(ms) " : "",
		      "LAT(ms)");
}

/* bcc puts no space after BYTES, so a value that fills its column needs one added. */
static char *put_separated(char *p, const char *text, size_t length)
{
	if (p[-1] != ' ' && *text != ' ')
		*p++ = ' ';
	return mempcpy(p, text, length);
}

static char *put_ms_column(char *p, uint64_t time_us)
{
	char text[64];

	return put_separated(p, text, (size_t)(put_ms_right(text, time_us, 7) - text));
}

static void write_columns(const struct biosnoop_view *view, const struct io_request *request,
			  const struct row *row)
{
	char *p = outbuf_reserve(view->out);
	char text[TIME_TEXT_SIZE];

	if (view->wall_clock)
		p = put_text(put_text(p, wall_time_text(text, view->sink.info, request->done_ns,
							"%T", 6)),
			     " ");
	else
		p = end_column(p, put_seconds(p, row->time_us), 11);
	p += escape_column(p, request->owner->comm, 14);
	*p++ = ' ';
	p = put_u64_column(p, request->owner->pid, 7);
	p = end_column(p, put_text(p, row->disk), 9);
	*p++ = op_letters[request->type.op];
	*p++ = ' ';
	p = put_u64_column(p, request->sector, 10);
	p = put_u64_column(p, request->bytes, 7);
	p--; /* back over the space that ends a column */
	if (view->show_pattern)
		p = put_separated(p, row->sequential ? "S " : "R ", 2);
	if (view->show_queue) {
		p = put_ms_column(p, row->queue_us);
		*p++ = ' ';
	}
	p = put_ms_column(p, row->latency_us);
	*p++ = '\n';
	outbuf_commit(view->out, p);
}

static void write_object(const struct biosnoop_view *view, const struct io_request *request,
			 const struct row *row)
{
	const struct trace_info *info = view->sink.info;
	struct json json = { .out = view->out };
	char time[TIME_TEXT_SIZE];

	json_open(&json, NULL, '{');
	json_seconds(&json, "time_s", row->time_us);
	if (info->has_wall_clock)
		json_string(&json, "time", iso_time_text(time, info, request->done_ns, 6));
	json_string(&json, "comm", request->owner->comm);
	json_u64(&json, "pid", request->owner->pid);
	json_string(&json, "disk", row->disk);
	json_string(&json, "op", io_op_name(request->type.op));
	json_u64(&json, "sector", request->sector);
	json_u64(&json, "bytes", request->bytes);
	json_bool(&json, "sequential", row->sequential);
	if (request->creation_seen || request->insert_seen)
		json_u64(&json, "queue_us", row->queue_us);
	else
		json_null(&json, "queue_us");
	json_u64(&json, "latency_us", row->latency_us);
	json_i64(&json, "error", request->error);
	json_close(&json, '}');
}

/* Returns whether the request starts where the disk's last one ended. */
static bool follow_position(struct disk *disk, const struct io_request *request)
{
	bool sequential = disk->has_next && disk->next_sector == request->sector;

	if (request->type.op == IO_FLUSH || request->type.op == IO_OTHER)
		return false;
	disk->next_sector = request->sector + request->bytes / SECTOR_BYTES;
	disk->has_next = true;
	return sequential;
}

static void biosnoop_request(struct sink *sink, const struct io_request *request)
{
	struct biosnoop_view *view = container_of(sink, struct biosnoop_view, sink);
	struct disk *disk = device_states_get(&view->disks, request->dev, sink->err);
	struct row row;

	if (!disk)
		return;
	row.sequential = follow_position(disk, request);
	if (request->latency_ns < view->min_latency_ns)
		return;
	if (!disk->name[0])
		device_table_name(&sink->info->devices, request->dev, disk->name);
	if (!view->has_first)
		view->first_us = stamp_us(sink->info, request->done_ns);
	view->has_first = true;
	row.disk = disk->name;
	row.time_us = stamp_us(sink->info, request->done_ns) - view->first_us;
	row.latency_us = shown_latency_us(sink->info, request, IO_FROM_ISSUE);
	row.queue_us = sub_or_zero(shown_latency_us(sink->info, request, IO_FROM_CREATION),
				   row.latency_us);
	if (view->json)
		write_object(view, request, &row);
	else
		write_columns(view, request, &row);
}

static void biosnoop_view_init(struct biosnoop_view *view, struct outbuf *out)
{
	static const struct sink_ops ops = { .start = biosnoop_start, .request = biosnoop_request };

	view->out = out;
	view->disks.size = sizeof(struct disk);
	view->sink.ops = &ops;
	view->sink.needs = TRACE_TIMES | (view->show_queue ? TRACE_CREATIONS : 0U);
	view->sink.wants = TRACE_CREATIONS;
}

enum {
	OPT_JSON = LONG_ONLY
};

static const struct option_spec options[] = {
	{ 'c', "cgroup", "PATH", "only I/O caused by this cgroup and those below it" },
	{ 'd', "disk", "DISK", "only this device: sdb, 8,16, a partition, a mount" },
	{ 'm', "min", "MS", "hide faster requests" },
	{ 'p', "pid", "PIDS", "only these processes, with all their threads" },
	{ 'P', "pattern", NULL, "mark each request sequential (S) or random (R)" },
	{ 'Q', "queue", NULL, "add the time from creation to issue" },
	{ 'Q', "queued", NULL, NULL },
	{ 't', "timestamp", NULL, "print wall-clock time" },
	{ 'v', "verbose", NULL, NULL }, /* for libbpf's messages, of which we have none */
	{ OPT_JSON, "json", NULL, "print one JSON object for each request" },
	{ 0 },
};

static void biosnoop_main(struct run *run, int argc, char **argv)
{
	struct biosnoop_view view = { 0 };
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'c':
			selection_set_cgroup(&run->selection, optarg, &run->err);
			break;
		case 'd':
			run_add_device(run, optarg);
			break;
		case 'm':
			view.min_latency_ns = option_milliseconds("-m", optarg, &run->err);
			break;
		case 'p':
			options_take_pids(run, optarg);
			break;
		case 'P':
			view.show_pattern = true;
			break;
		case 'Q':
			view.show_queue = true;
			break;
		case 't':
			view.wall_clock = true;
			break;
		case 'v':
			break;
		case OPT_JSON:
			view.json = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	options_take_duration(run, argc, argv);
	run->selection.origin = IO_FROM_CREATION;
	biosnoop_view_init(&view, &run->out);
	run_sink(run, &view.sink, &run->out);
	device_states_free(&view.disks);
}

const struct command command_biosnoop = {
	.name = "biosnoop",
	.aliases = (const char *const[]){ "biosnoop", "biosnoop-bpfcc", NULL },
	.summary = "Print one row for each request, with the process that asked",
	.usage = "[-Q] [-P] [-d DISK] [-m MS] [-p PIDS] [-t] [duration]",
	.options = options,
	.examples =
		"  blksnoop biosnoop                        every request, until Ctrl-C\n"
		"  blksnoop biosnoop -Q -d sdb 10           sdb for ten seconds, with queue time\n"
		"  blksnoop biosnoop -t -m 20               20 ms or slower, by the wall clock\n",
	.shared_options = SHARED_TRACING & ~SHARED_CGROUP, /* it has its own, with a letter */
	.main = biosnoop_main,
};
