/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/blktrace_writer.h"

#include <linux/blktrace_api.h>
#include <stdlib.h>

#include "base/macros.h"
#include "model/task_table.h"

/* A request comes when it ends, so this many are kept back for the start of a slower one. */
#define REQUESTS_MAX 262144
/* Reserved for local use. It stands in where a log gives only a disk's name. */
#define MAJOR_OF_NAMED_DISKS 240
#define KERNEL_COMM_SIZE 16

enum step {
	QUEUE,
	CREATE,
	INSERT,
	ISSUE,
	COMPLETE,
	STEPS
};

struct unwritten_request {
	uint64_t times_ns[STEPS];
	const struct io_task *tasks[COMPLETE]; /* held; NULL for a step that it skips */
	uint64_t sector;
	uint32_t bytes, device, categories;
	int32_t error;
	enum step next;
};

static struct blktrace_writer *writer_of(struct sink *sink)
{
	return container_of(sink, struct blktrace_writer, sink);
}

static void put_record(struct blktrace_writer *writer, struct blk_io_trace record,
		       const void *payload)
{
	record.magic = BLK_IO_TRACE_MAGIC | BLK_IO_TRACE_VERSION;
	record.time = writer->last_ns - writer->zero_ns;
	outbuf_write(writer->out, &record, sizeof(record));
	if (payload)
		outbuf_write(writer->out, payload, record.pdu_len);
}

/* The tools expect time to start near zero. */
static void put_start(struct blktrace_writer *writer, uint64_t time_ns, uint32_t device)
{
	const struct trace_info *info = writer->sink.info;
	uint64_t wall_ns = time_ns + info->wall_offset_ns;
	uint32_t words[2] = { (uint32_t)(wall_ns / NS_PER_S), (uint32_t)(wall_ns % NS_PER_S) };

	writer->zero_ns = time_ns - 1;
	writer->last_ns = time_ns;
	if (info->has_wall_clock)
		put_record(writer,
			   (struct blk_io_trace){ .action = BLK_TN_TIMESTAMP,
						  .device = device,
						  .pdu_len = sizeof(words) },
			   words);
}

static void put_name(struct blktrace_writer *writer, const struct io_task *task, uint32_t device)
{
	struct io_task *named = &writer->named[task->tid % BLKTRACE_NAMES];
	char comm[KERNEL_COMM_SIZE] = "";

	if (!memcmp(named, task, sizeof(*task)))
		return;
	*named = *task;
	memcpy(comm, task->comm, sizeof(comm) - 1);
	put_record(writer,
		   (struct blk_io_trace){ .action = BLK_TN_PROCESS,
					  .pid = task->tid,
					  .device = device,
					  .pdu_len = sizeof(comm) },
		   comm);
}

static void put_step(struct blktrace_writer *writer, const struct unwritten_request *request)
{
	static const uint32_t actions[STEPS] = { BLK_TA_QUEUE, BLK_TA_GETRQ, BLK_TA_INSERT,
						 BLK_TA_ISSUE, BLK_TA_COMPLETE };
	enum step step = request->next;
	const struct io_task *task = step == COMPLETE ? NULL : request->tasks[step];

	if (!writer->sequence)
		put_start(writer, request->times_ns[step], request->device);
	writer->last_ns = max_u64(writer->last_ns, request->times_ns[step]);
	if (task)
		put_name(writer, task, request->device);
	put_record(writer,
		   (struct blk_io_trace){
			   .sequence = ++writer->sequence,
			   .sector = request->sector,
			   .bytes = request->bytes,
			   .action = actions[step] | BLK_TC_ACT(request->categories),
			   .pid = task ? task->tid : 0,
			   .device = request->device,
			   .error = task ? 0 : (uint16_t)request->error,
		   },
		   NULL);
}

static void skip_absent_steps(struct unwritten_request *request)
{
	while (request->next < COMPLETE && !request->tasks[request->next])
		request->next++;
}

static void release_tasks(const struct unwritten_request *request)
{
	for (enum step step = QUEUE; step < COMPLETE; step++)
		intern_release(request->tasks[step]);
}

/* Writes records until a request has ended, and returns its index. */
static uint32_t write_until_one_ends(struct blktrace_writer *writer)
{
	for (;;) {
		uint32_t index = writer->order.items[0].id;
		struct unwritten_request *request = &writer->requests[index];

		put_step(writer, request);
		if (request->next++ == COMPLETE) {
			release_tasks(request);
			heap_pop(&writer->order);
			return index;
		}
		skip_absent_steps(request);
		heap_retime_first(&writer->order, request->times_ns[request->next]);
	}
}

static uint32_t categories_of(const struct io_request *request)
{
	/* As in the kernel's own records, write-zeroes counts as a write. */
	static const uint32_t of_op[IO_OP_COUNT] = {
		[IO_READ] = BLK_TC_READ,
		[IO_WRITE] = BLK_TC_WRITE,
		[IO_FLUSH] = BLK_TC_READ | BLK_TC_FLUSH,
		[IO_DISCARD] = BLK_TC_WRITE | BLK_TC_DISCARD,
		[IO_OTHER] = BLK_TC_WRITE,
	};
	const struct io_type *type = &request->type;

	if (request->is_command || (type->op == IO_OTHER && !request->bytes))
		return BLK_TC_PC | BLK_TC_READ;
	return BLK_TC_FS | of_op[type->op] | (type->fua ? BLK_TC_FUA : 0U) |
	       (type->readahead ? BLK_TC_AHEAD : 0U) | (type->sync ? BLK_TC_SYNC : 0U) |
	       (type->meta ? BLK_TC_META : 0U);
}

static void on_request(struct sink *sink, const struct io_request *request)
{
	struct blktrace_writer *writer = writer_of(sink);
	uint32_t index = writer->order.count < REQUESTS_MAX ? writer->order.count :
							      write_until_one_ends(writer);
	struct unwritten_request *kept = &writer->requests[index];
	struct io_dev dev = request->dev;

	if (dev.major == IO_MAJOR_UNKNOWN)
		dev.major = MAJOR_OF_NAMED_DISKS;
	*kept = (struct unwritten_request){
		.times_ns = { io_request_submitted_ns(request), request->created_ns,
			      request->queued_ns, request->issued_ns,
			      request->issued_ns + request->latency_ns },
		.tasks = { io_request_submitter(request), request->owner,
			   request->insert_seen ? request->inserter : NULL, request->issuer },
		.sector = request->sector,
		.bytes = (uint32_t)min_u64(request->bytes, UINT32_MAX - SECTOR_BYTES + 1),
		.device = (uint32_t)io_dev_to_kernel(dev),
		.categories = categories_of(request),
		.error = request->error,
	};
	/* A command has no bio. */
	if (kept->categories & BLK_TC_PC)
		kept->tasks[QUEUE] = kept->tasks[CREATE] = NULL;
	for (enum step step = QUEUE; step < COMPLETE; step++) {
		if (kept->tasks[step])
			intern_hold(kept->tasks[step]);
	}
	skip_absent_steps(kept);
	writer->shortened += kept->times_ns[kept->next] < writer->last_ns;
	heap_push(&writer->order, kept->times_ns[kept->next], index);
}

static void on_finish(struct sink *sink, const struct io_audit *audit)
{
	(void)audit;
	while (writer_of(sink)->order.count)
		write_until_one_ends(writer_of(sink));
}

int blktrace_writer_init(struct blktrace_writer *writer, struct outbuf *out, struct error *err)
{
	static const struct sink_ops ops = { .flags = SINK_STEADY_TIME | SINK_IN_FLIGHT,
					     .request = on_request,
					     .finish = on_finish };

	writer->sink = (struct sink){ .ops = &ops, .needs = TRACE_TIMES };
	writer->out = out;
	writer->requests = alloc_zeroed(REQUESTS_MAX, sizeof(*writer->requests), err);
	writer->order.items = alloc_zeroed(REQUESTS_MAX, sizeof(*writer->order.items), err);
	return err->failed ? -1 : 0;
}

void blktrace_writer_free(struct blktrace_writer *writer)
{
	for (uint32_t i = 0; i < writer->order.count; i++)
		release_tasks(&writer->requests[writer->order.items[i].id]);
	free(writer->requests);
	free(writer->order.items);
}
