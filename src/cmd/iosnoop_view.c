/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_view.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/digits.h"
#include "base/escape.h"
#include "render/json.h"
#include "render/times.h"

static void iosnoop_start(struct sink *sink)
{
	const struct iosnoop_view *view = container_of(sink, struct iosnoop_view, sink);

	if (view->origin == IO_FROM_QUEUE && !(sink->info->features & TRACE_INSERTS))
		note("-Q changes nothing in %s, which has one start for each request",
		     sink->info->kind);
	if (view->json)
		return;
	if (sink->info->live)
		outbuf_printf(view->out, "%s\n", view->banner);
	outbuf_printf(view->out, "%s%s%s\n", view->show_start ? "STARTs          " : "",
		      view->show_end ? "ENDs            " : "",
		      "COMM         PID    TYPE DEV      BLOCK        BYTES     LATms");
}

static void format_middle(struct iosnoop_view *view, const struct io_request *request,
			  const struct io_task *task)
{
	char *column, *p = view->middle;
	char name[DEVICE_NAME_SIZE];

	if (!view->task_length || memcmp(task, &view->task, sizeof(*task)) != 0) {
		p += escape_column(p, task->comm, 12);
		*p++ = ' ';
		view->task_length = (size_t)(put_u64_column(p, task->tid, 6) - view->middle);
		view->task = *task;
	}
	column = view->middle + view->task_length;
	column = end_column(column, put_text(column, request->type.text), 4);
	if (request->dev.major == IO_MAJOR_UNKNOWN)
		p = put_text(column,
			     device_table_name(&view->sink.info->devices, request->dev, name));
	else
		p = put_u64(put_text(put_u64(column, request->dev.major), ","), request->dev.minor);
	view->middle_length = (size_t)(end_column(column, p, 8) - view->middle);
	view->type = request->type;
	view->dev = request->dev;
}

static void write_row(struct sink *sink, const struct io_request *request)
{
	struct iosnoop_view *view = container_of(sink, struct iosnoop_view, sink);
	const struct io_task *task = io_request_task(request, view->origin);
	int64_t start_us = stamp_us(sink->info, io_request_start_ns(request, view->origin));
	char *p = outbuf_reserve(view->out);

	if (view->show_start)
		p = end_column(p, put_seconds_cached(p, start_us, &view->seconds), 15);
	if (view->show_end)
		p = end_column(p,
			       put_seconds_cached(p, stamp_us(sink->info, request->done_ns),
						  &view->seconds),
			       15);
	if (memcmp(task, &view->task, sizeof(*task)) != 0 ||
	    !io_dev_equal(request->dev, view->dev) ||
	    memcmp(&request->type, &view->type, sizeof(view->type)) != 0 || !view->middle_length)
		format_middle(view, request, task);
	/* A copy of constant size is inlined, and nearly always enough. */
	memcpy(p, view->middle, 48);
	if (unlikely(view->middle_length > 48))
		memcpy(p, view->middle, view->middle_length);
	p = put_u64_column(p + view->middle_length, request->sector, 12);
	if (request->bytes != view->bytes || !view->bytes_length) {
		view->bytes = request->bytes;
		view->bytes_length = (size_t)(put_u64_column(view->bytes_text, view->bytes, 6) -
					      view->bytes_text);
	}
	memcpy(p, view->bytes_text, 24);
	p += view->bytes_length;
	p = put_ms_right(p, shown_latency_us(sink->info, request, view->origin), 8);
	*p++ = '\n';
	outbuf_commit(view->out, p);
}

static void write_object(struct sink *sink, const struct io_request *request)
{
	const struct iosnoop_view *view = container_of(sink, struct iosnoop_view, sink);
	const struct io_task *task = io_request_task(request, view->origin);
	struct json json = { .out = view->out };
	char name[DEVICE_NAME_SIZE];

	json_open(&json, NULL, '{');
	if (sink->info->features & TRACE_TIMES) {
		json_seconds(&json, "start_s",
			     stamp_us(sink->info, io_request_start_ns(request, view->origin)));
		json_seconds(&json, "end_s", stamp_us(sink->info, request->done_ns));
	}
	json_string(&json, "comm", task->comm);
	json_u64(&json, "pid", task->tid);
	json_string(&json, "type", request->type.text);
	json_string(&json, "op", io_op_name(request->type.op));
	json_string(&json, "dev", device_table_number(&sink->info->devices, request->dev, name));
	json_u64(&json, "sector", request->sector);
	json_u64(&json, "bytes", request->bytes);
	json_u64(&json, "latency_us", shown_latency_us(sink->info, request, view->origin));
	json_i64(&json, "error", request->error);
	json_close(&json, '}');
}

static void iosnoop_finish(struct sink *sink, const struct io_audit *audit)
{
	(void)audit;
	if (sink->info->live)
		outbuf_puts(container_of(sink, struct iosnoop_view, sink)->out, PERF_TOOLS_ENDING);
}

void iosnoop_view_init(struct iosnoop_view *view, struct outbuf *out)
{
	static const struct sink_ops rows = {
		.start = iosnoop_start,
		.request = write_row,
		.finish = iosnoop_finish,
	};
	static const struct sink_ops objects = { .start = iosnoop_start, .request = write_object };

	view->out = out;
	view->sink.ops = view->json ? &objects : &rows;
	view->sink.needs = view->show_start || view->show_end ? TRACE_TIMES : 0;
	view->sink.wants = view->origin == IO_FROM_QUEUE ? TRACE_INSERTS : 0;
}
