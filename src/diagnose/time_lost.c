/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/time_lost.h"

#include <stdlib.h>
#include <string.h>

#include "base/containers/map.h"

#define FIRST_COLUMN_SHIFT 22 /* about 4 ms */

static bool is_write(const struct io_wait *wait)
{
	return wait->kind != WAIT_IO || wait->op == IO_WRITE;
}

struct time_lost_row *time_lost_row_of(struct time_lost *table, const struct io_wait *wait,
				       struct error *err)
{
	struct time_lost_row *row = (struct time_lost_row *)table->rows.last;
	uint64_t weight = sub_or_zero(span_length_ns(wait->span), wait->counted_ns);

	if (row && wait->process && row->named_by == wait->process &&
	    row->party.pid == wait->task->pid && wait->process->kind == CAUSE_PROCESS) {
		row->hitter.weight += weight;
		return row;
	}
	if (!table->rows.capacity)
		table->rows = HITTERS_OF(struct time_lost_row, TIME_LOST_KEPT);
	row = hitters_add(&table->rows, party_key(wait->process, wait->task, is_write(wait)),
			  weight, err);
	if (row && (row->named_by != wait->process || !row->party.comm[0]))
		party_set(&row->party, wait->process, wait->task, is_write(wait));
	if (row)
		row->named_by = wait->process;
	return row;
}

static void join_columns_in_pairs(struct time_lost_row *row)
{
	for (size_t i = 0; i < TIME_LOST_COLUMNS; i++)
		row->longest_us[i] = 2 * i < TIME_LOST_COLUMNS ?
					     (uint32_t)max_u64(row->longest_us[2 * i],
							       row->longest_us[2 * i + 1]) :
					     0;
}

static void add_to_columns(struct time_lost *table, struct time_lost_row *row, struct span span)
{
	uint32_t length_us = (uint32_t)min_u64(span_length_ns(span) / NS_PER_US, UINT32_MAX);

	for (; span.end_ns >> (FIRST_COLUMN_SHIFT + table->doublings) >= TIME_LOST_COLUMNS;
	     table->doublings++) {
		for (uint32_t i = 0; i < table->rows.count; i++)
			join_columns_in_pairs(hitters_at(&table->rows, i));
	}
	for (uint64_t i = span.start_ns >> (FIRST_COLUMN_SHIFT + table->doublings);
	     i <= span.end_ns >> (FIRST_COLUMN_SHIFT + table->doublings); i++)
		row->longest_us[i] = (uint32_t)max_u64(row->longest_us[i], length_us);
}

void time_lost_add(struct time_lost *table, struct time_lost_row *row, const struct io_wait *wait,
		   uint64_t start_ns)
{
	row->blocked_ns += io_wait_add_lost(wait, row->where_ns);
	row->max_ns = max_u64(row->max_ns, span_length_ns(wait->span));
	add_to_columns(table, row,
		       (struct span){ sub_or_zero(wait->span.start_ns, start_ns),
				      sub_or_zero(wait->span.end_ns, start_ns) });
}

static int by_blocked_time(const void *first, const void *second)
{
	const struct time_lost_row *a = first, *b = second;

	if (a->blocked_ns != b->blocked_ns)
		return a->blocked_ns > b->blocked_ns ? -1 : 1;
	return (a->party.pid > b->party.pid) - (a->party.pid < b->party.pid);
}

static void add_row(struct time_lost_summary *summary, struct time_lost_row row, uint32_t doublings)
{
	struct time_lost_row *sum = summary->list, *end = sum + summary->count;

	if (!row.blocked_ns || !party_is_application(&row.party) || row.party.is_tracer)
		return;
	while (doublings--)
		join_columns_in_pairs(&row);
	while (sum < end && sum->party.key != row.party.key)
		sum++;
	if (sum == end)
		summary->list[summary->count++].party = row.party;
	sum->blocked_ns += row.blocked_ns;
	sum->max_ns = max_u64(sum->max_ns, row.max_ns);
	for (enum where where = 0; where < WHERE_COUNT; where++)
		sum->where_ns[where] += row.where_ns[where];
	for (uint32_t i = 0; i < TIME_LOST_COLUMNS; i++)
		sum->longest_us[i] = (uint32_t)max_u64(sum->longest_us[i], row.longest_us[i]);
}

void time_lost_summarize(const struct time_lost *ended, const struct time_lost *open,
			 struct time_lost_summary *summary, struct error *err)
{
	const struct time_lost *tables[] = { ended, open };
	uint32_t doublings = (uint32_t)max_u64(ended->doublings, open->doublings);

	*summary = (struct time_lost_summary){ .column_ns = UINT64_C(1)
							    << (FIRST_COLUMN_SHIFT + doublings) };
	summary->list =
		alloc_zeroed(ended->rows.count + open->rows.count + 1, sizeof(*summary->list), err);
	if (!summary->list)
		return;
	for (size_t t = 0; t < ARRAY_SIZE(tables); t++) {
		for (uint32_t i = 0; i < tables[t]->rows.count; i++)
			add_row(summary, *(struct time_lost_row *)hitters_at(&tables[t]->rows, i),
				doublings - tables[t]->doublings);
	}
	qsort(summary->list, summary->count, sizeof(*summary->list), by_blocked_time);
}

void time_lost_begin_interval(struct time_lost *table)
{
	for (uint32_t i = 0; i < table->rows.count; i++) {
		struct time_lost_row *row = hitters_at(&table->rows, i);

		/* So that those who waited long ago give way. */
		row->hitter.weight /= 2;
		row->blocked_ns = row->max_ns = 0;
		memset(row->where_ns, 0, sizeof(row->where_ns));
	}
}

void time_lost_free(struct time_lost *table)
{
	hitters_free(&table->rows);
	table->doublings = 0;
}
