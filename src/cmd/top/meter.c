/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/top/meter.h"

#include <string.h>

/* Call it before the depth changes. */
static void integrate_depth(struct meter *meter, uint64_t now_ns)
{
	meter->in_flight_ns += meter->depth * sub_or_zero(now_ns, meter->depth_until_ns);
	meter->depth_until_ns = max_u64(meter->depth_until_ns, now_ns);
}

void meter_issue(struct meter *meter, uint64_t now_ns)
{
	integrate_depth(meter, now_ns);
	meter->depth++;
}

void meter_withdraw(struct meter *meter, uint64_t now_ns)
{
	integrate_depth(meter, now_ns);
	meter->depth = sub_or_zero(meter->depth, 1);
}

void meter_complete(struct meter *meter, const struct io_request *request, uint64_t now_ns)
{
	struct top_load *load = &meter->load;

	meter_withdraw(meter, now_ns);
	load->count++;
	*(request->type.op == IO_READ ? &load->read_bytes : &load->write_bytes) +=
		io_request_data_bytes(request);
	histogram_add(&meter->latencies, request->latency_ns, 1);
	meter->slowest_ns = max_u64(meter->slowest_ns, io_request_total_ns(request));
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

static void take_finding(const struct meter *meter, const struct device_summary *disk,
			 struct top_line *line)
{
	static const enum top_state states[] = {
		[FINDING_STUCK] = TOP_STUCK,	  [FINDING_ERRORS] = TOP_ERRORS,
		[FINDING_SLOW_MEMBER] = TOP_SLOW, [FINDING_CEILING] = TOP_CEILING,
		[FINDING_STALLS] = TOP_STALL,	  [FINDING_TOO_LITTLE] = TOP_FINE,
		[FINDING_SLOW] = TOP_SLOW,	  [FINDING_HEALTHY] = TOP_FINE,
	};

	line->state = states[disk->finding];
	line->stall_ns = disk->stalls.count ? meter->slowest_ns : 0;
	line->ceiling = disk->ceilings[0];
	line->errors = disk->errors;
	line->stuck = disk->stuck_count;
	line->stuck_ns = disk->stuck_count ? disk->stuck->age_ns : 0;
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
	meter->slowest_ns = meter->in_flight_ns = 0;
	meter->hung_before = 0;
}

bool meter_read(struct meter *meter, const struct top_frame *frame, struct top_line *line,
		struct error *err)
{
	const struct device_summary *disk = diagnosis_find_disk(&frame->diagnosis, meter->dev);

	integrate_depth(meter, frame->end_ns);
	*line = (struct top_line){
		.dev = meter->dev,
		.load = meter->load,
		.p50_ns = histogram_permille(&meter->latencies, 500),
		.max_ns = meter->latencies.max,
		.depth = (double)meter->in_flight_ns / (double)max_u64(frame->length_ns, 1),
	};
	line->load.p99_ns = histogram_permille(&meter->latencies, 990);
	if (disk)
		take_finding(meter, disk, line);
	include_hung_before(meter, line);
	top_load_finish(&line->load, frame->length_ns);
	extend_history(meter, frame, line);
	if (meter->latencies.out_of_memory)
		error_no_memory(err);
	if (meter->is_chosen || line->load.count || meter->depth || line->state != TOP_FINE)
		meter->frames_to_show = TOP_HISTORY;
	else if (meter->frames_to_show)
		meter->frames_to_show--;
	begin_interval(meter);
	return meter->frames_to_show;
}

void meter_free(struct meter *meter)
{
	histogram_free(&meter->latencies);
}
