/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The shared copies of tasks that requests point to. base/containers/intern.h says how long they
 * live. */
#ifndef BLKSNOOP_MODEL_TASK_TABLE_H
#define BLKSNOOP_MODEL_TASK_TABLE_H

#include <string.h>

#include "base/containers/intern.h"
#include "model/request.h"

/* Beyond this many, a new task takes the place of one that no request holds. */
#define TASK_TABLE_LIMIT 4096
#define TASK_TABLE_RECENT 256

/* A zeroed struct is empty. */
struct task_table {
	struct intern_table copies;
	const struct io_task *recent[TASK_TABLE_RECENT]; /* held; by thread ID, to save hashing */
};

/* For task_table_get() alone. */
const struct io_task *task_table_get_uncached(struct task_table *table, const struct io_task *task,
					      struct error *err);
void task_table_free(struct task_table *table);

/* The shared copy, valid until the next call unless it is held. If memory ran out, a blank one. */
static inline const struct io_task *task_table_get(struct task_table *table,
						   const struct io_task *task, struct error *err)
{
	const struct io_task *recent = table->recent[task->tid % TASK_TABLE_RECENT];

	if (unlikely(!recent || memcmp(recent, task, sizeof(*task)) != 0))
		return task_table_get_uncached(table, task, err);
	return recent;
}

/* Makes *holder hold this shared copy in place of the one that it held, if any. */
static inline void io_task_assign(const struct io_task **holder, const struct io_task *copy)
{
	if (*holder == copy)
		return;
	intern_hold(copy);
	intern_release(*holder);
	*holder = copy;
}

/* For whoever keeps a copy of a request after the call that delivered it. */
static inline void io_request_hold_tasks(const struct io_request *request)
{
	intern_hold(request->owner);
	intern_hold(request->inserter);
	intern_hold(request->issuer);
}

static inline void io_request_release_tasks(const struct io_request *request)
{
	intern_release(request->owner);
	intern_release(request->inserter);
	intern_release(request->issuer);
}

#endif
