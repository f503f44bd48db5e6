/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/repair/unpair.h"

#include <stdlib.h>

#include "model/task_table.h"

int unpair_add(struct unpair *unpair, const struct io_request *request, struct error *err)
{
	uint32_t slot = (unpair->first + unpair->count) % UNPAIR_ROWS;

	if (!unpair->rows) {
		unpair->rows = alloc_zeroed(UNPAIR_ROWS, sizeof(*unpair->rows), err);
		unpair->starts.items = alloc_zeroed(UNPAIR_ROWS, sizeof(struct heap_item), err);
	}
	if (!unpair->rows || !unpair->starts.items)
		return -1;
	/* A slot holds its tasks until it is used again, which is after its row was passed on. */
	io_request_hold_tasks(request);
	io_request_release_tasks(&unpair->rows[slot]);
	unpair->rows[slot] = *request;
	unpair->count++;
	heap_push(&unpair->starts, request->issued_ns, slot);
	return 0;
}

const struct io_request *unpair_next(struct unpair *unpair, bool *is_start)
{
	const struct heap_item *start = unpair->starts.items;
	const struct io_request *row;

	if (!unpair->count)
		return NULL;
	row = &unpair->rows[unpair->first];
	/* At equal times an end goes first, unless that might put it before its own start. */
	*is_start = unpair->starts.count &&
		    (start->time_ns < row->done_ns || start->time_ns <= row->issued_ns);
	if (*is_start) {
		row = &unpair->rows[start->id];
		heap_pop(&unpair->starts);
	} else {
		unpair->first = (unpair->first + 1) % UNPAIR_ROWS;
		unpair->count--;
	}
	return row;
}

void unpair_free(struct unpair *unpair)
{
	for (uint32_t i = 0; unpair->rows && i < UNPAIR_ROWS && unpair->rows[i].owner; i++)
		io_request_release_tasks(&unpair->rows[i]);
	free(unpair->rows);
	free(unpair->starts.items);
	*unpair = (struct unpair){ 0 };
}
