/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/stream.h"

#include <math.h>

#include "diagnose/thresholds.h"

static uint32_t size_class(uint64_t bytes)
{
	return (uint32_t)min_u64(log2_floor(bytes / STREAM_LEAST_BYTES), STREAM_SIZES - 1);
}

static void end_window(struct stream_rate *stream)
{
	struct interval window = { span_length_ns(stream->window), stream->work };

	if (4 * stream->busy_ns < 3 * window.length_ns)
		stream->flat = (struct interval){ 0 };
	else if (stream->flat.length_ns &&
		 fabs(interval_rate(&window, BY_BYTES) / interval_rate(&stream->flat, BY_BYTES) -
		      1) <= FLAT_BAND)
		interval_add(&stream->flat, &window);
	else
		stream->flat = window;
	if (stream->flat.length_ns >= LASTING_NS)
		stream->flat_until_ns = stream->window.end_ns;
	if (stream->flat.length_ns > stream->longest_flat.length_ns)
		stream->longest_flat = stream->flat;
	stream->window.start_ns = stream->window.end_ns;
	stream->work = (struct work){ 0 };
	stream->busy_ns = 0;
}

NOINLINE void stream_rate_add(struct stream_rate *stream, const struct io_request *request,
			      uint64_t service_ns)
{
	uint64_t *quickest_ns = &stream->quickest_ns[size_class(request->bytes)];

	if (!request->error && request->latency_ns &&
	    (!*quickest_ns || request->latency_ns < *quickest_ns))
		*quickest_ns = request->latency_ns;
	if (!stream->window.start_ns)
		stream->window.start_ns = request->issued_ns;
	stream->window.end_ns = request->done_ns;
	stream->busy_ns += service_ns;
	work_add(&stream->work,
		 (struct work){ .amount = { [BY_REQUESTS] = 1, [BY_BYTES] = request->bytes } });
	if (span_length_ns(stream->window) >= 2 * WINDOW_NS &&
	    stream->work.amount[BY_REQUESTS] >= REPEATED)
		end_window(stream);
}

struct ceiling stream_rate_ceiling(const struct stream_rate *stream,
				   const struct throughput *throughput, uint64_t since_ns)
{
	const struct interval *flat = &stream->longest_flat;
	uint64_t requests = flat->work.amount[BY_REQUESTS];
	bool was_quicker = false;

	if (!stream->flat_until_ns || stream->flat_until_ns < since_ns)
		return (struct ceiling){ .kind = CEILING_NONE };
	for (uint32_t i = size_class(flat->work.amount[BY_BYTES] / requests); i < STREAM_SIZES; i++)
		was_quicker |= stream->quickest_ns[i] &&
			       SLOW_FACTOR * stream->quickest_ns[i] <= flat->length_ns / requests;
	if (!was_quicker ||
	    !throughput_fits(throughput, BY_BYTES, (1 + FLAT_BAND) * interval_rate(flat, BY_BYTES)))
		return (struct ceiling){ .kind = CEILING_NONE };
	return (struct ceiling){ .kind = CEILING_EITHER,
				 .doubt = CEILING_ONE_SIZE,
				 .iops = interval_rate(flat, BY_REQUESTS),
				 .bytes_per_s = interval_rate(flat, BY_BYTES),
				 .held_ns = flat->length_ns,
				 .under_stream = true };
}
