/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iolatency_view.h"

#include <inttypes.h>

#include "cmd/iosnoop_view.h"
#include "render/times.h"

#define BAR_WIDTH 38

static uint64_t largest_count(const struct iolatency_view *view, uint32_t *last)
{
	uint64_t largest = 0;

	*last = 0;
	for (uint32_t i = 0; i < ARRAY_SIZE(view->counts); i++) {
		largest = max_u64(largest, view->counts[i]);
		*last = view->counts[i] ? i : *last;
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

void iolatency_view_init(struct iolatency_view *view, struct outbuf *out)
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
