/* SPDX-License-Identifier: GPL-2.0-or-later */
/* iolatency: a power-of-two histogram of latency for each interval. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "cmd/perf_tools.h"
#include "render/times.h"
#include "run/options.h"
#include "run/run.h"
#include "stats/intervals.h"

#define BAR_WIDTH 38

struct iolatency_view {
	struct sink sink;
	struct outbuf *out;
	struct intervals intervals;
	enum io_origin origin;
	bool show_time, microseconds;
	const char *banner; /* for live runs */

	/* Bucket 0 is below 1, and bucket n from 2^(n-1) to below 2^n. */
	uint64_t counts[65];
};

/* Also finds the last bucket that is not empty. */
static uint64_t largest_count(const struct iolatency_view *view, uint32_t *last)
{
	uint64_t largest = 0;

	*last = 0;
	for (uint32_t i = 0; i < ARRAY_SIZE(view->counts); i++) {
		largest = max_u64(largest, view->counts[i]);
		if (view->counts[i])
			*last = i;
	}
	return largest;
}

static void write_time(const struct iolatency_view *view, uint64_t end_ns)
{
	uint64_t elapsed_s = (end_ns - view->sink.start_ns) / NS_PER_S;
	char text[TIME_TEXT_SIZE];

	if (view->sink.info->has_wall_clock)
		outbuf_printf(view->out, "%s:\n",
			      wall_time_text(text, view->sink.info, end_ns, "%H:%M:%S", 0));
	else
		outbuf_printf(view->out, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ":\n",
			      elapsed_s / 3600, elapsed_s / 60 % 60, elapsed_s % 60);
}

static void write_histogram(struct iolatency_view *view, uint64_t end_ns)
{
	struct outbuf *out = view->out;
	uint32_t last;
	uint64_t largest = largest_count(view, &last);

	outbuf_puts(out, "\n");
	if (view->show_time)
		write_time(view, end_ns);
	outbuf_printf(out, "%8s .. %-8s: %-8s |%-*s|\n", view->microseconds ? ">=(us)" : ">=(ms)",
		      view->microseconds ? "<(us)" : "<(ms)", "I/O", BAR_WIDTH, "Distribution");
	for (uint32_t i = 0; i <= last; i++) {
		size_t bar =
			largest ? (size_t)((view->counts[i] * BAR_WIDTH + largest - 1) / largest) :
				  0;

		outbuf_printf(out, "%8" PRIu64 " -> %-8" PRIu64 ": %-8" PRIu64 " |",
			      (UINT64_C(1) << i) / 2, UINT64_C(1) << i, view->counts[i]);
		outbuf_repeat(out, '#', bar);
		outbuf_repeat(out, ' ', BAR_WIDTH - bar);
		outbuf_puts(out, "|\n");
		view->counts[i] = 0;
	}
}

static void iolatency_start(struct sink *sink)
{
	const struct iolatency_view *view = container_of(sink, struct iolatency_view, sink);

	if (sink->info->live)
		outbuf_printf(view->out, "%s\n", view->banner);
}

static void iolatency_advance(struct sink *sink, uint64_t now_ns)
{
	struct iolatency_view *view = container_of(sink, struct iolatency_view, sink);

	while (intervals_step(&view->intervals, now_ns) && !view->out->error) {
		write_histogram(view, intervals_start_ns(&view->intervals));
		intervals_skip_gap(&view->intervals, now_ns, sink->info->replays_live);
	}
	sink->wake_ns = view->intervals.end_ns;
	sink->done = intervals_are_over(&view->intervals);
}

static void iolatency_request(struct sink *sink, const struct io_request *request)
{
	struct iolatency_view *view = container_of(sink, struct iolatency_view, sink);
	uint64_t latency = io_request_latency_ns(request, view->origin) / NS_PER_US;

	if (!view->microseconds)
		latency /= 1000;
	view->counts[latency ? log2_floor(latency) + 1 : 0]++;
}

static void iolatency_finish(struct sink *sink, const struct io_audit *audit)
{
	struct iolatency_view *view = container_of(sink, struct iolatency_view, sink);
	uint32_t last;

	(void)audit;
	if (largest_count(view, &last))
		write_histogram(view, sink->now_ns);
	if (sink->info->live)
		outbuf_puts(view->out, PERF_TOOLS_ENDING);
}

static void iolatency_view_init(struct iolatency_view *view, struct outbuf *out)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME,
		.start = iolatency_start,
		.advance = iolatency_advance,
		.request = iolatency_request,
		.finish = iolatency_finish,
	};

	view->out = out;
	view->sink.ops = &ops;
	view->sink.needs = TRACE_TIMES;
	view->sink.wants = view->origin == IO_FROM_QUEUE ? TRACE_INSERTS : 0;
}

enum {
	OPT_MICROSECONDS = LONG_ONLY
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device: 8,16, sdb, a partition, a mount" },
	{ 'i', "iotype", "GLOB", "only these types, such as '*R*' for reads" },
	{ 'p', "pid", "PIDS", "only these processes, with all their threads" },
	{ 'Q', "queue", NULL, "start at the insert, so that queue time counts" },
	{ 'T', "timestamp", NULL, "print the time above each histogram" },
	{ OPT_MICROSECONDS, "microseconds", NULL, "count in microseconds, not milliseconds" },
	{ 0 },
};

static void iolatency_main(struct run *run, int argc, char **argv)
{
	struct iolatency_view view = { 0 };
	const char *interval;
	char banner[128], seconds[OPTION_SECONDS_SIZE];
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case 'i':
			run->selection.type_glob = option_type_glob(optarg, &run->err);
			break;
		case 'p':
			options_take_pids(run, optarg);
			break;
		case 'Q':
			view.origin = IO_FROM_QUEUE;
			break;
		case 'T':
			view.show_time = true;
			break;
		case OPT_MICROSECONDS:
			view.microseconds = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	interval = optind < argc ? argv[optind++] : "1";
	view.intervals.length_ns = option_seconds("the interval", interval, NS_PER_MS, &run->err);
	if (optind < argc)
		view.intervals.limit =
			option_integer("the count", argv[optind++], 0, UINT32_MAX, &run->err);
	options_expect_end(run, argc, argv);
	snprintf(banner, sizeof(banner), "Tracing block I/O. Output every %.32s seconds.%s",
		 option_in_seconds(interval, seconds),
		 view.intervals.limit ? "" : " Ctrl-C to end.");
	view.banner = banner;
	iolatency_view_init(&view, &run->out);
	run->selection.origin = run->selection.pid_count ? IO_FROM_CREATION : view.origin;
	if (run->selection.pid_count)
		view.sink.wants |= TRACE_CREATIONS;
	run_sink(run, &view.sink, &run->out);
}

const struct command command_iolatency = {
	.name = "iolatency",
	.aliases = (const char *const[]){ "iolatency", "iolatency-perf", NULL },
	.summary = "Print a histogram of latency for each interval",
	.usage = "[interval [count]]",
	.options = options,
	.examples =
		"  blksnoop iolatency                       one histogram a second\n"
		"  blksnoop iolatency -QT 5 2               two of five seconds, with queue time\n"
		"  blksnoop iolatency --microseconds -d nvme0n1\n",
	.shared_options = SHARED_TRACING,
	.main = iolatency_main,
};
