/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/symptom.h"

struct symptom symptom_of_request(const struct io_request *request, uint64_t end_ns)
{
	return (struct symptom){
		.kind = SYMPTOM_IO,
		.span = { io_request_submitted_ns(request), end_ns },
		.dev = request->dev,
		.task = *io_request_submitter(request),
		.op = request->type.op,
	};
}

struct symptom symptom_of_wait(const struct io_wait *wait, const struct device_table *devices)
{
	return (struct symptom){
		.kind = SYMPTOM_WAIT,
		.span = wait->span,
		.unfinished = wait->state != WAIT_ENDED,
		.dev = device_table_disk_of(devices, wait->via),
		.task = *wait->task,
		.call = wait->kind,
		.op = wait->op,
	};
}

struct symptom symptom_of_hung_disk(const struct io_event *event)
{
	return (struct symptom){
		.kind = SYMPTOM_HUNG,
		.span = { sub_or_zero(event->time_ns, event->hang.length_ns), event->time_ns },
		.unfinished = true,
		.stuck = true,
		.dev = event->dev,
	};
}

struct symptom symptom_of_stall(const struct io_event *condition)
{
	return (struct symptom){
		.kind = SYMPTOM_STALL,
		.span = { condition->condition.since_ns, condition->condition.until_ns },
		.dev = condition->dev,
	};
}

struct symptom symptom_of_failed_request(const struct io_request *request)
{
	struct symptom symptom = symptom_of_request(request, request->done_ns);

	symptom.kind = SYMPTOM_ERROR;
	symptom.error = request->error;
	return symptom;
}

struct symptom symptom_of_failed_bio(const struct io_stacked_bio *stacked)
{
	const struct io_bio *bio = stacked->bio;

	return (struct symptom){
		.kind = SYMPTOM_ERROR,
		.span = { bio->submitted_ns, stacked->done_ns },
		.dev = bio->dev,
		.task = *bio->origin.submitter,
		.op = bio->type.op,
		.error = stacked->error,
	};
}

struct symptom symptom_of_failed_stray(const struct io_event *event)
{
	return (struct symptom){
		.kind = SYMPTOM_ERROR,
		.span = { event->time_ns, event->time_ns },
		.dev = event->dev,
		.op = event->type.op,
		.error = event->error,
	};
}
