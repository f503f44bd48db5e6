/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/compare/side.h"

#include "base/text/number.h"

/* Of milliseconds, in iosnoop's and biosnoop's columns. */
#define LOG_DECIMALS 2

/* From before a cgroup's limit, any stacked devices and admission. */
static uint64_t in_all_ns(const struct io_request *request)
{
	const struct io_bio_origin *origin = &request->oldest_bio->origin;

	return sub_or_zero(request->done_ns, origin->submitted_ns) + origin->held_ns;
}

static void side_request(struct sink *sink, const struct io_request *request)
{
	struct side *side = container_of(sink, struct side, sink);
	struct device_latencies *device =
		device_states_get(&side->latencies, request->dev, sink->err);

	if (!device)
		return;
	batches_add(&device->of[request->type.op][IN_DEVICE], request->latency_ns);
	if (request->creation_seen || request->insert_seen)
		batches_add(&device->of[request->type.op][WITH_QUEUE],
			    io_request_latency_ns(request, IO_FROM_CREATION));
	if (request->oldest_bio)
		batches_add(&device->of[request->type.op][IN_ALL], in_all_ns(request));
}

static void side_finish(struct sink *sink, const struct io_audit *audit)
{
	const struct side *side = container_of(sink, struct side, sink);

	(void)audit;
	for (uint32_t i = 0; i < side->latencies.count; i++) {
		const struct device_latencies *device = side->latencies.blocks[i];

		for (uint32_t op = 0; op < IO_OP_COUNT; op++) {
			for (enum latency_span span = 0; span < LATENCY_SPANS; span++) {
				if (batches_lack_memory(&device->of[op][span]))
					error_no_memory(sink->err);
			}
		}
	}
}

void side_init(struct side *side, const char *input)
{
	/* It declares what the report does, so that both see the same requests. */
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_IN_FLIGHT,
		.request = side_request,
		.finish = side_finish,
	};

	side->input = input;
	side->latencies.size = sizeof(struct device_latencies);
	side->sink.ops = &ops;
	report_init(&side->report);
	process_waits_init(&side->waits);
	side->sink.wants = side->waits.sink.wants = side->report.ledger.sink.wants;
	side->report.ledger.sink.needs &= ~(uint32_t)TRACE_TIMES;
	sink_append(&side->report.ledger.sink, &side->sink);
	sink_append(&side->sink, &side->waits.sink);
}

const struct device_latencies *side_latencies(struct side *side, struct io_dev dev)
{
	return device_states_get(&side->latencies, dev, side->sink.err);
}

uint64_t side_resolution_ns(const struct side *side)
{
	const struct report_summary *summary = &side->report.summary;
	const struct trace_info *info = &summary->info;
	uint64_t step_ns = info->replays_live ? 1 : NS_PER_US;

	/* Two times give a finer latency than its column does. */
	if (info->rows && (info->omits_start || info->omits_end || info->names_only))
		step_ns = NS_PER_MS /
			  powers_of_ten[max_u64(min_u64(info->latency_decimals, 6), LOG_DECIMALS)];
	return max_u64(step_ns, summary->tick_ns);
}

void side_free(struct side *side)
{
	for (uint32_t i = 0; i < side->latencies.count; i++) {
		struct device_latencies *device = side->latencies.blocks[i];

		for (uint32_t op = 0; op < IO_OP_COUNT; op++) {
			for (enum latency_span span = 0; span < LATENCY_SPANS; span++)
				batches_free(&device->of[op][span]);
		}
	}
	device_states_free(&side->latencies);
	process_waits_free(&side->waits);
	report_free(&side->report);
}
