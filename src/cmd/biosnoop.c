/* SPDX-License-Identifier: GPL-2.0-or-later */
/* biosnoop: one row for each request, with its owner, in bcc's columns. */
#include <getopt.h>
#include <stdlib.h>

#include "base/text/digits.h"
#include "base/text/escape.h"
#include "model/file.h"
#include "model/share.h"
#include "model/task_table.h"
#include "render/json.h"
#include "render/times.h"
#include "run/options.h"
#include "run/run.h"

/* A file's name is looked up after its first I/O, so with --files rows wait a little for it. */
#define NAME_WAIT_NS (500 * NS_PER_MS)
#define WAITING_ROWS_MAX 8192
#define CAUSE_COLUMNS 22

/* What both forms of a row say, beyond the request itself. */
struct row {
	const char *disk;
	int64_t time_us; /* from the first row */
	uint64_t queue_us, latency_us;
	bool sequential;
	const struct io_cause *cause; /* with --files: those of its first bio */
	const struct io_file *file;
};

struct waiting_row {
	struct io_request request;
	struct row row;
};

struct biosnoop_view {
	struct sink sink;
	struct outbuf *out;
	bool show_queue, show_pattern, wall_clock, json, show_files;
	uint64_t min_latency_ns;

	struct device_states disks;
	bool has_first;
	int64_t first_us;
	struct waiting_row *waiting; /* a ring */
	uint32_t first_waiting, waiting_count;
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
	if (view->show_files && !sink->info->live && !(sink->info->features & TRACE_CAUSES)) {
		error_set(sink->err,
			  "--files needs causes and files, which %s lacks; make a capture "
			  "with blksnoop record, without --light",
			  sink->info->kind);
		return;
	}
	if (view->json)
		return;
	outbuf_printf(view->out, "%s COMM           PID     DISK      T SECTOR     BYTES  %s%s%s\n",
		      view->wall_clock ? "TIMESTAMP      " : "TIME(s)    ",
		      view->show_pattern ? "P " : "", view->show_queue ? "QUE(ms) " : "",
		      view->show_files ? "LAT(ms) CAUSE                  FILE" : "LAT(ms)");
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
	if (view->show_files) {
		char title[FILE_TITLE_SIZE];

		*p++ = ' ';
		p += escape_column(p, io_cause_name(row->cause), CAUSE_COLUMNS);
		*p++ = ' ';
		outbuf_commit(view->out, p);
		escape_write(view->out, request->bytes ? io_file_title(row->file, title) : "-",
			     ESCAPE_TEXT);
		p = outbuf_reserve(view->out);
	}
	*p++ = '\n';
	outbuf_commit(view->out, p);
}

static void write_cause_and_file(struct json *json, const struct row *row)
{
	enum file_kind kind = io_file_kind(row->file);

	json_string(json, "cause", io_cause_name(row->cause));
	json_u64(json, "cause_pid", row->cause->pid);
	json_string_or_null(json, "cgroup", row->cause->cgroup);
	json_string(json, "file_kind", file_kind_name(kind));
	json_string_or_null(json, "path", kind == FILE_UNKNOWN ? NULL : row->file->path);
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
	if (view->show_files)
		write_cause_and_file(&json, row);
	json_close(&json, '}');
}

static void write_row(const struct biosnoop_view *view, const struct io_request *request,
		      const struct row *row)
{
	if (view->json)
		write_object(view, request, row);
	else
		write_columns(view, request, row);
}

static void drop_oldest_row(struct biosnoop_view *view)
{
	const struct waiting_row *oldest = &view->waiting[view->first_waiting];

	io_request_release_tasks(&oldest->request);
	io_cause_release(oldest->row.cause);
	intern_release(oldest->row.file);
	view->first_waiting = (view->first_waiting + 1) % WAITING_ROWS_MAX;
	view->waiting_count--;
}

static bool lacks_name(const struct io_file *file)
{
	return io_file_kind(file) == FILE_REGULAR && !file->path && !file->deleted;
}

/* Writes the waiting rows in order, up to one whose name may still come. */
static void write_ready_rows(struct sink *sink, uint64_t now_ns)
{
	struct biosnoop_view *view = container_of(sink, struct biosnoop_view, sink);

	sink->wake_ns = UINT64_MAX;
	for (; view->waiting_count; drop_oldest_row(view)) {
		const struct waiting_row *oldest = &view->waiting[view->first_waiting];
		uint64_t due_ns = oldest->request.done_ns + NAME_WAIT_NS;

		if (lacks_name(oldest->row.file) && now_ns < due_ns &&
		    view->waiting_count < WAITING_ROWS_MAX) {
			sink->wake_ns = due_ns;
			return;
		}
		write_row(view, &oldest->request, &oldest->row);
	}
}

static void add_waiting_row(struct biosnoop_view *view, const struct io_request *request,
			    struct row row)
{
	struct io_share share = { 0 };

	io_share_next(&share, request);
	row.cause = share.cause;
	row.file = share.file;
	io_request_hold_tasks(request);
	io_cause_hold(row.cause);
	if (row.file)
		intern_hold(row.file);
	view->waiting[(view->first_waiting + view->waiting_count++) % WAITING_ROWS_MAX] =
		(struct waiting_row){ *request, row };
	write_ready_rows(&view->sink, request->done_ns);
}

static void biosnoop_finish(struct sink *sink, const struct io_audit *audit)
{
	(void)audit;
	write_ready_rows(sink, UINT64_MAX);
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
	struct row row = { 0 };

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
	if (view->show_files)
		add_waiting_row(view, request, row);
	else
		write_row(view, request, &row);
}

static void biosnoop_view_init(struct biosnoop_view *view, struct outbuf *out)
{
	static const struct sink_ops ops = {
		.start = biosnoop_start,
		.advance = write_ready_rows,
		.request = biosnoop_request,
		.finish = biosnoop_finish,
	};

	view->out = out;
	view->disks.size = sizeof(struct disk);
	view->sink.ops = &ops;
	view->sink.needs = TRACE_TIMES | (view->show_queue ? TRACE_CREATIONS : 0U);
	view->sink.wants = TRACE_CREATIONS | (view->show_files ? TRACE_CAUSES : 0U);
}

enum {
	OPT_FILES = LONG_ONLY,
	OPT_JSON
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
	{ OPT_FILES, "files", NULL, "add the process whose work it is, and the file" },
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
		case OPT_FILES:
			view.show_files = true;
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
	run->describes_devices = view.show_files;
	if (view.show_files)
		view.waiting = alloc_zeroed(WAITING_ROWS_MAX, sizeof(*view.waiting), &run->err);
	run_sink(run, &view.sink, &run->out);
	while (view.waiting_count)
		drop_oldest_row(&view);
	free(view.waiting);
	device_states_free(&view.disks);
}

const struct command command_biosnoop = {
	.name = "biosnoop",
	.aliases = (const char *const[]){ "biosnoop", "biosnoop-bpfcc", NULL },
	.summary = "Print one row for each request, with the process that asked",
	.usage = "[duration]",
	.options = options,
	.examples =
		"  blksnoop biosnoop                        every request, until Ctrl-C\n"
		"  blksnoop biosnoop -Q -d sdb 10           sdb for ten seconds, with queue time\n"
		"  blksnoop biosnoop --files                who wrote which file\n"
		"  blksnoop biosnoop -t -m 20               20 ms or slower, by the wall clock\n",
	.shared_options = SHARED_TRACING & ~SHARED_CGROUP, /* it has its own, with a letter */
	.main = biosnoop_main,
};
