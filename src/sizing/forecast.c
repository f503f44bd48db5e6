/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sizing/forecast.h"

#include <string.h>

#include "sizing/replay.h"

/* Limits are sought among the numbers of two significant digits. This step is 100 million. */
#define TOP_STEP 640

/* Steps of IOPS, and of MiB a second. 0 is no limit. */
struct steps {
	uint32_t iops, bandwidth;
};

/* What the stretches that have been replayed add up to. */
struct outcome {
	struct histogram traced, predicted;
	struct replay_state at_limits, at_needed;
	struct steps needed;
	uint64_t overlapped, throttled; /* requests */
	bool has_serial_writers;
};

struct forecast_device {
	struct io_dev dev;
	struct stretch stretch;
	struct outcome outcome;
};

struct search {
	const struct forecast *forecast;
	const struct stretch *stretch;
	struct replay_state start;
	uint64_t allowed; /* slow requests, by the end of this stretch */
	struct error *err;
};

static uint64_t step_value(uint32_t step)
{
	uint64_t scale = 1;

	for (; step >= 100; step -= 90)
		scale *= 10;
	return step * scale;
}

static struct sizing_limits limits_at(const struct forecast *forecast, struct steps steps)
{
	return (struct sizing_limits){ .iops = step_value(steps.iops),
				       .bytes_per_s = step_value(steps.bandwidth) * MIB,
				       .operation_bytes = forecast->limits.operation_bytes };
}

static struct replay_state try_steps(const struct search *search, struct steps steps)
{
	struct replay replay = { .limits = limits_at(search->forecast, steps),
				 .target_ns = search->forecast->target_ns,
				 .state = search->start };

	replay_run(&replay, search->stretch, search->err);
	return replay.state;
}

static struct steps raised(struct steps steps, uint32_t by)
{
	return (struct steps){
		.iops = steps.iops ? (uint32_t)min_u64(steps.iops + by, TOP_STEP) : 0,
		.bandwidth =
			steps.bandwidth ? (uint32_t)min_u64(steps.bandwidth + by, TOP_STEP) : 0,
	};
}

/* Raises the limits that are set, together, by as little as meets the target. */
static struct steps raise_to_target(const struct search *search, struct steps steps)
{
	uint32_t low = 0, high = TOP_STEP;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (try_steps(search, raised(steps, middle)).slow > search->allowed)
			low = middle + 1;
		else
			high = middle;
	}
	return raised(steps, low);
}

static void find_needed(const struct forecast *forecast, const struct stretch *stretch,
			struct outcome *outcome, struct error *err)
{
	struct search search = { forecast, stretch, outcome->at_needed, 0, err };
	struct steps steps = { (uint32_t)max_u64(outcome->needed.iops, 1),
			       (uint32_t)max_u64(outcome->needed.bandwidth, 1) };
	struct replay_state state = try_steps(&search, steps);

	search.allowed = outcome->traced.count / 100;
	/* No limit can help those that were slow in the trace. */
	if (state.slow > search.allowed)
		search.allowed =
			max_u64(search.allowed, try_steps(&search, (struct steps){ 0 }).slow);
	if (state.slow > search.allowed) {
		steps.iops = raise_to_target(&search, (struct steps){ .iops = steps.iops }).iops;
		steps.bandwidth =
			raise_to_target(&search, (struct steps){ .bandwidth = steps.bandwidth })
				.bandwidth;
		steps = raise_to_target(&search, steps);
		state = try_steps(&search, steps);
	}
	outcome->needed = steps;
	outcome->at_needed = state;
}

static void replay_stretch(const struct forecast *forecast, struct stretch *stretch,
			   struct outcome *outcome, struct error *err)
{
	struct replay replay = { .limits = forecast->limits,
				 .waits = &outcome->predicted,
				 .state = outcome->at_limits };

	if (!stretch->count || stretch_link(stretch, err))
		return;
	outcome->overlapped += stretch->overlapped;
	outcome->has_serial_writers |= stretch->has_serial_writers;
	if (sizing_has_limits(&forecast->limits))
		replay_run(&replay, stretch, err);
	outcome->at_limits = replay.state;
	if (forecast->target_ns)
		find_needed(forecast, stretch, outcome, err);
}

static void make_room(struct forecast *forecast)
{
	struct forecast_device *fullest = forecast->states.blocks[0];

	for (uint32_t i = 1; i < forecast->states.count; i++) {
		struct forecast_device *device = forecast->states.blocks[i];

		if (device->stretch.count > fullest->stretch.count)
			fullest = device;
	}
	replay_stretch(forecast, &fullest->stretch, &fullest->outcome, forecast->sink.err);
	forecast->kept -= fullest->stretch.count;
	stretch_free(&fullest->stretch);
}

/* Some inputs omit the flag for synchronous writes, so the submitter must agree. */
static bool is_writeback(const struct io_request *request)
{
	const char *comm = io_request_submitter(request)->comm;

	return request->type.op == IO_WRITE && !request->type.sync &&
	       (!strncmp(comm, "kworker/u", 9) || !strncmp(comm, "flush-", 6));
}

static void forecast_request(struct sink *sink, const struct io_request *request)
{
	struct forecast *forecast = container_of(sink, struct forecast, sink);
	struct forecast_device *device =
		device_states_get(&forecast->states, request->dev, sink->err);
	uint64_t submitted_ns = sub_or_zero(io_request_submitted_ns(request), sink->start_ns);
	uint64_t wait_ns = io_request_total_ns(request);

	if (!device)
		return;
	if (forecast->kept == FORECAST_REQUESTS)
		make_room(forecast);
	forecast->kept++;
	device->outcome.throttled += request->oldest_bio && request->oldest_bio->origin.held_ns;
	histogram_add(&device->outcome.traced, wait_ns, 1);
	stretch_add(&device->stretch,
		    &(struct stretch_request){
			    .submitted_ns = submitted_ns,
			    .done_ns = submitted_ns + wait_ns,
			    .bytes = (uint32_t)min_u64(io_request_data_bytes(request), UINT32_MAX),
			    .tid = io_request_submitter(request)->tid,
			    .op = request->type.op,
			    .is_writeback = is_writeback(request),
		    },
		    sink->err);
}

void forecast_init(struct forecast *forecast, const struct sizing_limits *limits)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_IN_FLIGHT | SINK_OWN_IO,
		.request = forecast_request,
	};

	forecast->limits = *limits;
	forecast->states.size = sizeof(struct forecast_device);
	forecast->sink.ops = &ops;
	forecast->sink.needs = TRACE_TIMES;
}

void forecast_free(struct forecast *forecast)
{
	for (uint32_t i = 0; i < forecast->states.count; i++) {
		struct forecast_device *device = forecast->states.blocks[i];

		stretch_free(&device->stretch);
		histogram_free(&device->outcome.traced);
		histogram_free(&device->outcome.predicted);
	}
	device_states_free(&forecast->states);
}

static struct felt felt_of(const struct histogram *waits, uint64_t duration_ns, struct error *err)
{
	if (waits->out_of_memory)
		error_no_memory(err);
	return (struct felt){ .p50_ns = histogram_permille(waits, 500),
			      .p99_ns = histogram_permille(waits, 990),
			      .max_ns = waits->max,
			      .duration_ns = duration_ns };
}

static struct device_forecast summarize_device(const struct forecast *forecast,
					       struct forecast_device *device, uint64_t duration_ns,
					       struct error *err)
{
	struct outcome outcome = device->outcome;
	struct device_forecast result;

	outcome.predicted = (struct histogram){ 0 };
	histogram_merge(&outcome.predicted, &device->outcome.predicted);
	replay_stretch(forecast, &device->stretch, &outcome, err);
	result = (struct device_forecast){
		.dev = device->dev,
		.traced = felt_of(&outcome.traced, duration_ns, err),
		.predicted =
			felt_of(&outcome.predicted, duration_ns + outcome.at_limits.lag_ns, err),
		.was_throttled = outcome.throttled > outcome.traced.count / 100,
		.has_async_threads = outcome.overlapped > outcome.traced.count / 100,
		.has_serial_writers = outcome.has_serial_writers,
		.needed = limits_at(forecast, outcome.needed),
		.needed_duration_ns = duration_ns + outcome.at_needed.lag_ns,
		.meets_target = outcome.at_needed.slow <= outcome.traced.count / 100,
	};
	histogram_free(&outcome.predicted);
	return result;
}

int forecast_summarize(struct forecast *forecast, uint64_t duration_ns,
		       struct forecast_summary *summary, struct error *err)
{
	*summary = (struct forecast_summary){
		.target_ns = forecast->target_ns,
		.devices = alloc_zeroed(forecast->states.count, sizeof(*summary->devices), err),
	};
	for (uint32_t i = 0; summary->devices && i < forecast->states.count; i++)
		summary->devices[summary->count++] =
			summarize_device(forecast, forecast->states.blocks[i], duration_ns, err);
	return err->failed ? -1 : 0;
}
