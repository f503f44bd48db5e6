/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/bursts.h"

#include "base/macros.h"
#include "base/text/number.h"

struct burst_limits burst_limits_scaled(uint64_t iops, uint64_t bytes_per_s, uint64_t window_ns)
{
	return (struct burst_limits){
		.window_ns = window_ns,
		.requests = mul_div(iops, window_ns, NS_PER_S),
		.bytes = mul_div(bytes_per_s, window_ns, NS_PER_S),
	};
}

static void add_amount(struct io_amount *amount, const struct io_request *request)
{
	amount->requests++;
	amount->bytes += io_request_data_bytes(request);
}

void burst_issue(struct burst_device *device, const struct burst_limits *limits,
		 const struct io_request *request, bool again)
{
	device->max_depth = max_u64(device->max_depth, ++device->depth);
	if (again)
		return;
	if (!device->window_open || request->issued_ns > device->window_ns + limits->window_ns) {
		device->window_open = true;
		device->window_ns = request->issued_ns;
		device->window = (struct io_amount){ 0 };
	}
	add_amount(&device->window, request);
}

void burst_withdraw(struct burst_device *device)
{
	device->depth = sub_or_zero(device->depth, 1);
}

bool burst_complete(struct burst_device *device, const struct burst_limits *limits,
		    const struct io_request *request)
{
	bool is_burst =
		device->window.requests > limits->requests || device->window.bytes > limits->bytes;
	struct burst_class *class = is_burst ? &device->burst : &device->normal;
	uint32_t bucket = log2_floor(request->latency_ns / NS_PER_US);

	burst_withdraw(device);
	add_amount(&class->interval, request);
	add_amount(&class->total, request);
	class->counts[bucket]++;
	class->sums_ns[bucket] += request->latency_ns;
	return is_burst;
}

void burst_begin_interval(struct burst_device *device)
{
	device->normal.interval = device->burst.interval = (struct io_amount){ 0 };
	device->max_depth = device->depth;
}
