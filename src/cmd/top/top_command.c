/* SPDX-License-Identifier: GPL-2.0-or-later */
/* top: the devices, and who is loading them, for each interval. */
#include <getopt.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text/number.h"
#include "cmd/top/screen.h"
#include "cmd/top/top.h"
#include "run/options.h"

#define TEXT_ROWS 20
#define TEXT_WIDTH 132
#define LEAST_INTERVAL_NS (10 * NS_PER_MS)

enum {
	OPT_BY = LONG_ONLY,
	OPT_SORT,
	OPT_ROWS,
	OPT_JSON,
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device; may be repeated" },
	{ OPT_BY, "by", "WHAT", "group by process, cgroup, file, device or waiter" },
	{ OPT_SORT, "sort", "ORDER", "sort by load, iops, read, write or p99" },
	{ 'b', "batch", NULL, "print plain tables, even on a terminal" },
	{ OPT_JSON, "json", NULL, "print one JSON object for each interval" },
	{ OPT_ROWS, "rows", "N", "print at most this many rows, with the remainder" },
	{ 0 },
};

struct job {
	struct top top;
	struct top_view view;
	bool batch, json;
	uint32_t most_rows;
	struct screen *screen;
};

static void print_frame(struct top *top, struct top_frame *frame)
{
	struct job *job = container_of(top, struct job, top);
	struct outbuf *out = &top->run->out;

	job->view.frame = frame;
	if (job->json) {
		tables_write_json(&job->view, job->most_rows, out, top->ledger.sink.err);
	} else {
		tables_write_title(&job->view, out);
		tables_write_diagnosis(&job->view, UINT32_MAX, out);
		if (frame->line_count)
			tables_write_devices(&job->view, frame->line_count, out);
		if (job->view.grouping == TOP_BY_WAITER ? frame->diagnosis.time_lost.count :
							  frame->total.count)
			tables_write_rows(&job->view, job->most_rows, out, top->ledger.sink.err);
		outbuf_puts(out, "\n");
	}
	top->ledger.sink.done = out->error;
}

static void run_plain(struct run *run, struct job *job)
{
	const char *caveat = top_view_caveat(&job->view);
	struct winsize size;

	job->view.width =
		!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : TEXT_WIDTH;
	if (!job->most_rows)
		job->most_rows = job->json ? UINT32_MAX : TEXT_ROWS;
	job->top.groups_by[job->view.grouping] = true;
	job->top.show = print_frame;
	if (!run->input)
		note("tracing block I/O%s", job->top.intervals.limit ? "" : "; Ctrl-C to end");
	if (caveat)
		note("%s", caveat);
	run_sink(run, &job->top.ledger.sink, &run->out);
}

#ifdef HAVE_NCURSES

static void show_on_screen(struct top *top, struct top_frame *frame)
{
	screen_show(container_of(top, struct job, top)->screen, frame);
	top->ledger.sink.done = stop_requested;
}

static bool run_full_screen(struct run *run, struct job *job)
{
	job->screen = screen_open(run, &job->view);
	if (!job->screen)
		return false;
	/* A key can ask for any grouping at any time. */
	for (uint32_t by = 0; by < TOP_GROUPINGS; by++)
		job->top.groups_by[by] = true;
	job->top.show = show_on_screen;
	run_sink(run, &job->top.ledger.sink, &run->out);
	screen_close(job->screen);
	return true;
}

#else

static bool run_full_screen(struct run *run, struct job *job)
{
	(void)run;
	(void)job;
	note("this program was built without ncurses, so these are plain tables");
	return false;
}

#endif

static uint32_t option_choice(const char *what, const char *choices, const char *const *names,
			      uint32_t count, struct error *err)
{
	for (uint32_t i = 0; i < count; i++) {
		if (!strcmp(optarg, names[i]))
			return i;
	}
	error_usage(err, "%s takes %s, not '%s'", what, choices, optarg);
	return 0;
}

static void take_options(struct run *run, struct job *job, int argc, char **argv)
{
	static const char *const needs[TOP_GROUPINGS] = { [TOP_BY_CGROUP] = "cgroups",
							  [TOP_BY_FILE] = "files",
							  [TOP_BY_WAITER] = "blocked time" };
	struct intervals *intervals = &job->top.intervals;
	struct error *err = &run->err;
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case OPT_BY:
			job->view.grouping =
				option_choice("--by", "process, cgroup, file, device or waiter",
					      top_grouping_names, TOP_GROUPINGS, err);
			break;
		case OPT_SORT:
			job->view.order = option_choice("--sort", "load, iops, read, write or p99",
							top_order_names, TOP_ORDERS, err);
			break;
		case 'b':
			job->batch = true;
			break;
		case OPT_JSON:
			job->json = true;
			break;
		case OPT_ROWS:
			job->most_rows =
				(uint32_t)option_integer("--rows", optarg, 1, UINT32_MAX, err);
			break;
		default:
			options_unhandled(run, key);
		}
	}
	if (optind < argc && !parse_duration(argv[optind], NS_PER_S, &(int64_t){ 0 }) &&
	    !access(argv[optind], R_OK))
		error_usage(err, "to read a file, give --input %s", argv[optind]);
	intervals->length_ns = option_seconds("the interval", optind < argc ? argv[optind++] : "1",
					      LEAST_INTERVAL_NS, err);
	if (optind < argc)
		intervals->limit = option_integer("the count", argv[optind++], 0, UINT32_MAX, err);
	options_expect_end(run, argc, argv);
	if (run->light && job->view.grouping != TOP_BY_PROCESS &&
	    job->view.grouping != TOP_BY_DEVICE)
		error_usage(err, "--light traces no %s, so it cannot go with --by %s",
			    needs[job->view.grouping], top_grouping_names[job->view.grouping]);
}

static void top_main(struct run *run, int argc, char **argv)
{
	struct job job = { .top.run = run };
	bool wants_screen;

	take_options(run, &job, argc, argv);
	wants_screen = !job.batch && !job.json && isatty(STDOUT_FILENO);
	top_init(&job.top);
	run->describes_devices = true;
	if (!run_open(run, &job.top.ledger.sink, STDOUT_FILENO)) {
		job.view.info = &run->source->info;
		if (!wants_screen || !run_full_screen(run, &job))
			run_plain(run, &job);
	}
	top_free(&job.top);
}

const struct command command_top = {
	.name = "top",
	.summary = "Show the devices and who is loading them, as it happens",
	.usage = "[interval [count]]",
	.options = options,
	.examples =
		"  blksnoop top                             full screen; h for help, q to quit\n"
		"  blksnoop top -b --by file 5 12           a minute of plain tables\n"
		"  blksnoop top --input run.blk 0.1         step through a capture\n",
	.shared_options = SHARED_TRACING | SHARED_LIGHT,
	.main = top_main,
};
