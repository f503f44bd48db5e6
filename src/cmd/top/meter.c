/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/top/meter.h"

#include <string.h>

/* Call it before the depth changes. */
static void integrate_depth(struct meter *meter, uint64_t now_ns)
{
	meter->in_flight_ns += meter->profile.depth * sub_or_zero(now_ns, meter->depth_until_ns);
	meter->depth_until_ns = max_u64(meter->depth_until_ns, now_ns);
}

void meter_issue(struct meter *meter, const struct io_request *request, bool again,
		 const struct sink *sink)
{
	static const struct sizing_limits no_limits;

	integrate_depth(meter, sink->now_ns);
	profile_issue(&meter->profile, request, again, &no_limits, sink->start_ns);
}

void meter_withdraw(struct meter *meter, const struct sink *sink)
{
	integrate_depth(meter, sink->now_ns);
	profile_withdraw(&meter->profile);
}

void meter_complete(struct meter *meter, const struct io_request *request, const struct sink *sink)
{
	struct top_load *load = &meter->load;

	integrate_depth(meter, sink->now_ns);
	meter->profile.tick_ns = sink->tick_ns;
	profile_complete(&meter->profile, request, sink->start_ns, sink->err);
	load->count++;
	*(request->type.op == IO_READ ? &load->read_bytes : &load->write_bytes) +=
		io_request_data_bytes(request);
	histogram_add(&meter->latencies, request->latency_ns, 1);
	meter->slowest_ns = max_u64(meter->slowest_ns, io_request_total_ns(request));
}

void meter_stuck(struct meter *meter, uint64_t age_ns)
{
	meter->stuck++;
	meter->stuck_ns = max_u64(meter->stuck_ns, age_ns);
}

static uint64_t present_stall_ns(const struct meter *meter, const struct top_frame *frame)
{
	const struct stall_finder *finder = &meter->profile.stalls;
	const struct stall *last = finder->count ? &finder->stalls[finder->count - 1] : NULL;

	if (!last || last->end_ns < frame->end_ns - frame->length_ns)
		return 0;
	return min_u64(last->worst_ns, meter->slowest_ns);
}

/* Some of them may have been traced too, so they are not added to the others. */
static void include_hung_before(const struct meter *meter, struct top_line *line)
{
	if (line->depth < (double)meter->hung_before)
		line->depth = (double)meter->hung_before;
	if (!meter->hung_before || meter->hung_ns < STUCK_NS)
		return;
	line->stuck = max_u64(line->stuck, meter->hung_before);
	line->stuck_ns = max_u64(line->stuck_ns, meter->hung_ns);
	line->stuck_before_start = true;
}

static enum top_state state_of(const struct top_line *line)
{
	/* Where requests of much the same age are completing, the queue is only long. */
	if (line->stuck && (line->stuck_ns > 2 * line->max_ns || !line->stall_ns))
		return TOP_STUCK;
	if (line->errors)
		return TOP_ERRORS;
	if (line->ceiling.kind != CEILING_NONE)
		return TOP_CEILING;
	return line->stall_ns ? TOP_STALL : TOP_FINE;
}

static void extend_history(struct meter *meter, const struct top_frame *frame,
			   struct top_line *line)
{
	uint64_t *history_ns = meter->history_ns;
	uint64_t latest_ns =
		max_u64(max_u64(line->load.p99_ns, line->load.count > 0), line->stuck_ns);

	memmove(history_ns, history_ns + 1, (TOP_HISTORY - 1) * sizeof(*history_ns));
	history_ns[TOP_HISTORY - 1] = frame->is_complete ? latest_ns : TOP_UNKNOWN_NS;
	memcpy(line->history_ns, history_ns, sizeof(line->history_ns));
}

static void begin_interval(struct meter *meter)
{
	histogram_free(&meter->latencies);
	meter->load = (struct top_load){ 0 };
	meter->slowest_ns = meter->in_flight_ns = meter->stuck = meter->stuck_ns = 0;
	meter->hung_before = 0;
	meter->errors_before = meter->profile.errors;
}

bool meter_read(struct meter *meter, const struct top_frame *frame, struct top_line *line,
		struct error *err)
{
	const struct profile *profile = &meter->profile;

	integrate_depth(meter, frame->end_ns);
	*line = (struct top_line){
		.dev = profile->dev,
		.load = meter->load,
		.p50_ns = histogram_permille(&meter->latencies, 500),
		.max_ns = meter->latencies.max,
		.depth = (double)meter->in_flight_ns / (double)max_u64(frame->length_ns, 1),
		.stall_ns = present_stall_ns(meter, frame),
		.ceiling = present_ceiling_find(&meter->present, &meter->profile.backlog,
						frame->end_ns, frame->end_ns - frame->length_ns,
						frame->is_complete),
		.errors = profile->errors - meter->errors_before,
		.stuck = meter->stuck,
		.stuck_ns = meter->stuck_ns,
	};
	line->load.p99_ns = histogram_permille(&meter->latencies, 990);
	include_hung_before(meter, line);
	line->state = state_of(line);
	top_load_finish(&line->load, frame->length_ns);
	extend_history(meter, frame, line);
	if (meter->latencies.out_of_memory || profile->baseline.out_of_memory ||
	    profile->backlog.out_of_memory)
		error_no_memory(err);
	if (meter->is_chosen || line->load.count || profile->depth || line->state != TOP_FINE)
		meter->frames_to_show = TOP_HISTORY;
	else if (meter->frames_to_show)
		meter->frames_to_show--;
	begin_interval(meter);
	return meter->frames_to_show;
}

void meter_free(struct meter *meter)
{
	histogram_free(&meter->latencies);
	profile_free(&meter->profile);
}
