/* SPDX-License-Identifier: GPL-2.0-or-later */
/* biosnoop: one row for each request, with its owner, in bcc's columns. */
#include <getopt.h>

#include "base/digits.h"
#include "base/escape.h"
#include "render/times.h"
#include "run/options.h"
#include "run/run.h"

struct biosnoop_view {
	struct sink sink;
	struct outbuf *out;
	bool show_queue, show_pattern, wall_clock;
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

static void biosnoop_start(struct sink *sink)
{
	const struct biosnoop_view *view = container_of(sink, struct biosnoop_view, sink);

	if (view->wall_clock && !sink->info->has_wall_clock) {
		error_set(sink->err, "-t needs wall-clock time, which %s lacks; leave -t out",
			  sink->info->kind);
		return;
	}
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

static char *put_time(struct biosnoop_view *view, char *p, const struct io_request *request)
{
	const struct trace_info *info = view->sink.info;
	char text[TIME_TEXT_SIZE];

	if (view->wall_clock)
		return put_text(put_text(p, wall_time_text(text, info, request->done_ns, "%T", 6)),
				" ");
	if (!view->has_first)
		view->first_us = stamp_us(info, request->done_ns);
	view->has_first = true;
	return end_column(p, put_seconds(p, stamp_us(info, request->done_ns) - view->first_us), 11);
}

static void biosnoop_request(struct sink *sink, const struct io_request *request)
{
	struct biosnoop_view *view = container_of(sink, struct biosnoop_view, sink);
	struct disk *disk = device_states_get(&view->disks, request->dev, sink->err);
	uint64_t latency_us = shown_latency_us(sink->info, request, IO_FROM_ISSUE);
	bool sequential = false;
	char *p;

	if (!disk)
		return;
	if (!disk->name[0])
		device_table_name(&sink->info->devices, request->dev, disk->name);
	if (request->type.op != IO_FLUSH && request->type.op != IO_OTHER) {
		sequential = disk->has_next && disk->next_sector == request->sector;
		disk->next_sector = request->sector + request->bytes / SECTOR_BYTES;
		disk->has_next = true;
	}
	if (request->latency_ns < view->min_latency_ns)
		return;

	p = put_time(view, outbuf_reserve(view->out), request);
	p += escape_column(p, request->owner->comm, 14);
	*p++ = ' ';
	p = put_u64_column(p, request->owner->pid, 7);
	p = end_column(p, put_text(p, disk->name), 9);
	*p++ = op_letters[request->type.op];
	*p++ = ' ';
	p = put_u64_column(p, request->sector, 10);
	p = put_u64_column(p, request->bytes, 7);
	p--; /* back over the space that ends a column */
	if (view->show_pattern)
		p = put_separated(p, sequential ? "S " : "R ", 2);
	if (view->show_queue) {
		p = put_ms_column(
			p, sub_or_zero(shown_latency_us(sink->info, request, IO_FROM_CREATION),
				       latency_us));
		*p++ = ' ';
	}
	p = put_ms_column(p, latency_us);
	*p++ = '\n';
	outbuf_commit(view->out, p);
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

static const struct option_spec options[] = {
	{ 'd', "disk", "DISK", "only this device: sdb, 8,16, a partition, a mount" },
	{ 'm', "min", "MS", "hide faster requests" },
	{ 'P', "pattern", NULL, "mark each request sequential (S) or random (R)" },
	{ 'Q', "queue", NULL, "add the time from creation to issue" },
	{ 'Q', "queued", NULL, NULL },
	{ 't', "timestamp", NULL, "print wall-clock time" },
	{ 0 },
};

static void biosnoop_main(struct run *run, int argc, char **argv)
{
	struct biosnoop_view view = { 0 };
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case 'm':
			view.min_latency_ns = option_milliseconds("-m", optarg, &run->err);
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
		default:
			options_unhandled(run, key);
		}
	}
	options_take_duration(run, argc, argv);
	biosnoop_view_init(&view, &run->out);
	run_sink(run, &view.sink, &run->out);
	device_states_free(&view.disks);
}

const struct command command_biosnoop = {
	.name = "biosnoop",
	.aliases = (const char *const[]){ "biosnoop", NULL },
	.summary = "Print one row for each request, with the process that asked",
	.usage = "[-Q] [-P] [-d DISK] [-m MS] [-t] [duration]",
	.options = options,
	.examples =
		"  blksnoop biosnoop                        every request, until Ctrl-C\n"
		"  blksnoop biosnoop -Q -d sdb 10           sdb for ten seconds, with queue time\n"
		"  blksnoop biosnoop -t -m 20               20 ms or slower, by the wall clock\n",
	.shared_options = SHARED_TRACING,
	.main = biosnoop_main,
};
