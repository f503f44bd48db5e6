/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies an event's time, task and size into the request that it was matched with. */
#ifndef BLKSNOOP_TRACK_REQUEST_REQUEST_FIELDS_H
#define BLKSNOOP_TRACK_REQUEST_REQUEST_FIELDS_H

#include "base/macros.h"
#include "track/request/pairer.h"

static inline void request_set_task(struct pairer *pairer, const struct io_task **holder,
				    const struct io_task *task)
{
	io_task_assign(holder, task_table_get(&pairer->tasks, task, pairer->err));
}

static inline void request_set_start(struct pairer *pairer, struct pending *entry,
				     const struct io_event *event)
{
	entry->request.created_ns = event->time_ns;
	entry->request.dev = event->dev;
	entry->request.type = event->type;
	request_set_task(pairer, &entry->request.owner, &event->task);
	entry->request.error = 0;
	entry->request.retry_ns = entry->request.requeued_ns = 0;
	entry->request.creation_seen = entry->key.state == PENDING_CREATED;
	entry->request.insert_seen = entry->request.awaited_flush = false;
	entry->request.is_command = false;
	entry->first_seen_ns = event->time_ns;
	entry->emulated_fua = false;
}

/* The issuer is set already. */
static inline void request_set_first_issue(struct pairer *pairer, struct pending *entry,
					   const struct io_event *event)
{
	struct io_request *request = &entry->request;

	/* The kernel strips FUA for a device that lacks it, and flushes afterwards instead. */
	entry->emulated_fua = request->creation_seen && request->type.fua && !event->type.fua;
	request->awaited_flush = request->type.preflush && !event->type.preflush;
	if (!request->insert_seen) {
		request->queued_ns = event->time_ns;
		io_task_assign(&request->inserter, request->issuer);
	}
	if (entry->key.op == IO_FLUSH) {
		const struct io_task *waiter = flushes_issue(&pairer->flushes, request);

		if (waiter)
			request_set_task(pairer, &request->owner, waiter);
	}
}

/* No time may follow the issue, whatever another request or another CPU's clock made of it. */
static inline void request_order_times(struct io_request *request)
{
	request->queued_ns = min_u64(request->queued_ns, request->issued_ns);
	request->created_ns = min_u64(request->created_ns, request->queued_ns);
}

/* Before Linux 4.11 commands show as reads and writes. */
static inline void request_set_command_type(struct io_request *request)
{
	if (request->type.text[0] == 'R' || request->type.text[0] == 'W')
		request->type.text[0] = 'N';
}

static inline void request_set_issue(struct pairer *pairer, struct pending *entry,
				     const struct io_event *event, bool again)
{
	struct io_request *request = &entry->request;

	request_set_task(pairer, &request->issuer, &event->task);
	if (!again)
		request_set_first_issue(pairer, entry, event);
	else
		request->retry_ns += sub_or_zero(event->time_ns, request->issued_ns);
	request->issued_ns = event->time_ns;
	request_order_times(request);
	request->type = event->type;
	request->type.op = entry->key.op;
	request->sector = entry->key.sector;
	request->bytes = (uint64_t)entry->key.sectors * SECTOR_BYTES;
	entry->issued_as = event->type.text[0];
	request->is_command = unlikely(!entry->key.sectors) && entry->key.op == IO_OTHER;
	if (request->is_command) {
		request->bytes = event->command_bytes;
		request_set_command_type(request);
	}
}

#endif
