/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/task_table.h"

NOINLINE const struct io_task *task_table_get_uncached(struct task_table *table,
						       const struct io_task *task,
						       struct error *err)
{
	/* Lets the run reach the place where it checks err. Its first hold is never released. */
	static struct {
		struct intern_header header;
		struct io_task task;
	} blank = { .header.holders = 1 };
	const struct io_task **recent = &table->recent[task->tid % TASK_TABLE_RECENT];
	const struct io_task *copy;

	table->copies.limit = TASK_TABLE_LIMIT;
	copy = intern_get(&table->copies, task, sizeof(*task), err);
	if (!copy)
		return &blank.task;
	intern_release(*recent);
	*recent = copy;
	return copy;
}

void task_table_free(struct task_table *table)
{
	for (uint32_t i = 0; i < TASK_TABLE_RECENT; i++) {
		intern_release(table->recent[i]);
		table->recent[i] = NULL;
	}
	intern_table_free(&table->copies);
}
