/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/syncers.h"

#include <stdlib.h>
#include <string.h>

/* Finds the row, or adds it if there are fewer than "most". Else, or with err set, NULL. */
static struct syncer *row_for(struct syncers *syncers, const char comm[IO_COMM_SIZE], uint32_t pid,
			      uint32_t most, struct error *err)
{
	uint64_t key = hash_bytes(hash_bytes(0, &pid, sizeof(pid)), comm, IO_COMM_SIZE);
	uint32_t at = map_get(&syncers->index, key);
	struct syncer *rows;

	if (at != MAP_MISSING)
		return &syncers->rows[at];
	if (syncers->count >= most)
		return NULL;
	rows = alloc_grow(syncers->rows, syncers->count, sizeof(*rows), err);
	if (!rows)
		return NULL;
	syncers->rows = rows;
	if (map_put(&syncers->index, key, syncers->count, err))
		return NULL;
	rows[syncers->count] = (struct syncer){ .figures.pid = pid };
	memcpy(rows[syncers->count].figures.comm, comm, IO_COMM_SIZE);
	return &rows[syncers->count++];
}

static struct syncer *row_of_task(struct syncers *syncers, const struct io_task *task,
				  struct error *err)
{
	static const char others[IO_COMM_SIZE] = "(others)", nameless[IO_COMM_SIZE] = "<...>";
	const char *comm = task->comm[0] ? task->comm : nameless;
	struct syncer *row = row_for(syncers, comm, task->pid, SYNCERS_BY_PID, err);

	if (!row)
		row = row_for(syncers, comm, 0, SYNCERS_BY_PID + SYNCERS_BY_NAME, err);
	return row ? row : row_for(syncers, others, 0, UINT32_MAX, err);
}

void syncers_add(struct syncers *syncers, const struct io_sync *sync, struct error *err)
{
	struct syncer *row;

	if (sync->state == SYNC_UNTIMED) {
		syncers->untimed++;
		return;
	}
	row = row_of_task(syncers, &sync->task, err);
	if (!row)
		return;
	histogram_add(&row->lengths, io_sync_length_ns(sync), 1);
	row->figures.running += sync->state == SYNC_RUNNING;
	row->figures.split_count += sync->has_parts;
	row->figures.total_ns += io_sync_length_ns(sync);
	for (enum sync_part part = 0; part < SYNC_PARTS; part++)
		row->figures.part_ns[part] += sync->part_ns[part];
}

static int by_total_time(const void *left, const void *right)
{
	const struct syncer_summary *a = left, *b = right;

	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return strcmp(a->comm, b->comm);
}

void syncers_summarize(const struct syncers *syncers, struct syncers_summary *summary,
		       struct error *err)
{
	*summary = (struct syncers_summary){ .untimed = syncers->untimed };
	summary->list = alloc_zeroed(syncers->count, sizeof(*summary->list), err);
	if (!summary->list)
		return;
	for (; summary->count < syncers->count; summary->count++) {
		const struct syncer *row = &syncers->rows[summary->count];
		struct syncer_summary *figures = &summary->list[summary->count];

		if (row->lengths.out_of_memory)
			error_no_memory(err);
		*figures = row->figures;
		figures->count = row->lengths.count;
		figures->p50_ns = histogram_permille(&row->lengths, 500);
		figures->p99_ns = histogram_permille(&row->lengths, 990);
		figures->max_ns = row->lengths.max;
	}
	qsort(summary->list, summary->count, sizeof(*summary->list), by_total_time);
}

void syncers_free(struct syncers *syncers)
{
	for (uint32_t i = 0; i < syncers->count; i++)
		histogram_free(&syncers->rows[i].lengths);
	free(syncers->rows);
	map_free(&syncers->index);
	*syncers = (struct syncers){ 0 };
}
