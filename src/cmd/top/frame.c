/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/top/frame.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stats/owners.h"

const char *const top_grouping_names[] = { "process", "cgroup", "file", "device", "waiter" };
const char *const top_order_names[] = { "load", "iops", "read", "write", "p99" };

void top_load_finish(struct top_load *load, uint64_t length_ns)
{
	double per_s = length_ns ? (double)NS_PER_S / (double)length_ns : 0;

	load->bytes = load->read_bytes + load->write_bytes;
	load->iops = (double)load->count * per_s;
	load->bytes_per_s = (double)load->bytes * per_s;
	load->read_bytes_per_s = (double)load->read_bytes * per_s;
	load->write_bytes_per_s = (double)load->write_bytes * per_s;
}

void top_load_add(struct top_load *sum, const struct top_load *load)
{
	sum->count += load->count;
	sum->read_bytes += load->read_bytes;
	sum->write_bytes += load->write_bytes;
}

static bool allocate_rows(struct top_rows *rows, uint32_t named, struct error *err)
{
	rows->list = alloc_zeroed(named + 1, sizeof(*rows->list), err);
	if (!rows->list)
		return false;
	rows->count = named + 1;
	rows->list[named] = (struct top_row){ .name = "(others)", .is_remainder = true };
	return true;
}

static void name_row(struct top_row *row, const struct load_summary *from,
		     enum load_grouping grouping)
{
	const struct cause_name *cause = &from->cause;
	const char *name = cause_name_text(cause);

	if (grouping == LOADS_BY_FILE)
		name = from->file;
	else if (grouping == LOADS_BY_CGROUP)
		name = cause->cgroup[0] ? cause->cgroup : "unknown";
	snprintf(row->name, sizeof(row->name), "%s", name);
	if (grouping != LOADS_BY_PROCESS)
		return;
	row->pid = cause->pid;
	memcpy(row->cgroup, cause->cgroup, sizeof(row->cgroup));
}

void frame_take_loads(struct top_frame *frame, const struct loads *loads, struct error *err)
{
	struct top_rows *rows = &frame->rows[loads->grouping];
	struct loads_summary summary;

	loads_summarize(loads, LOADS_KEPT, frame->length_ns, &summary, err);
	if (!err->failed && allocate_rows(rows, loads->rows.count, err)) {
		for (uint32_t i = 0; i < summary.count; i++) {
			const struct load_summary *from = &summary.list[i];

			if (!from->is_remainder)
				name_row(&rows->list[i], from, loads->grouping);
			rows->list[i].load = (struct top_load){ .count = from->requests.part,
								.read_bytes = from->read_bytes,
								.write_bytes = from->write_bytes,
								.p99_ns = from->p99_ns };
		}
	}
	loads_summary_free(&summary);
}

void frame_take_devices(struct top_frame *frame, struct error *err)
{
	struct top_rows *rows = &frame->rows[TOP_BY_DEVICE];

	if (!allocate_rows(rows, frame->line_count, err))
		return;
	for (uint32_t i = 0; i < frame->line_count; i++) {
		memcpy(rows->list[i].name, frame->lines[i].name, DEVICE_NAME_SIZE);
		rows->list[i].load = frame->lines[i].load;
	}
}

static double rank_of(const struct top_load *load, const struct top_load *total,
		      enum top_order order)
{
	switch (order) {
	case TOP_SORT_IOPS:
		return (double)load->count;
	case TOP_SORT_READ:
		return (double)load->read_bytes;
	case TOP_SORT_WRITE:
		return (double)load->write_bytes;
	case TOP_SORT_P99:
		return (double)load->p99_ns;
	default:
		return load_score(load->count, total->count, load->read_bytes + load->write_bytes,
				  total->bytes);
	}
}

/* Equals go by name, so that they keep their places from one interval to the next. */
static int by_rank(const void *first, const void *second)
{
	const struct top_row *a = first, *b = second;
	int by_name = strcmp(a->name, b->name);

	if (a->rank > b->rank)
		return -1;
	if (a->rank < b->rank)
		return 1;
	return by_name ? by_name : (a->pid > b->pid) - (a->pid < b->pid);
}

struct top_rows frame_pick_rows(const struct top_frame *frame, enum top_grouping grouping,
				enum top_order order, uint32_t most, struct error *err)
{
	const struct top_rows *all = &frame->rows[grouping];
	struct top_rows rows = { 0 };
	struct top_row rest;

	if (!all->count || !most || !allocate_rows(&rows, all->count - 1, err))
		return rows;
	rest = all->list[--rows.count];
	for (uint32_t i = 0; i < rows.count; i++) {
		rows.list[i] = all->list[i];
		rows.list[i].rank = rank_of(&rows.list[i].load, &frame->total, order);
	}
	qsort(rows.list, rows.count, sizeof(*rows.list), by_rank);
	if (rows.count > most || rest.load.count || rest.load.read_bytes || rest.load.write_bytes) {
		while (rows.count >= most)
			top_load_add(&rest.load, &rows.list[--rows.count].load);
		rows.list[rows.count++] = rest;
	}
	for (uint32_t i = 0; i < rows.count; i++) {
		top_load_finish(&rows.list[i].load, frame->length_ns);
		rows.list[i].share = (struct ratio){ rows.list[i].load.count, frame->total.count };
	}
	return rows;
}

static int by_urgency(const void *first, const void *second)
{
	const struct top_line *a = first, *b = second;

	if (a->state != b->state)
		return a->state > b->state ? -1 : 1;
	if (a->load.count != b->load.count)
		return a->load.count > b->load.count ? -1 : 1;
	return strcmp(a->name, b->name);
}

void frame_sort_by_urgency(struct top_frame *frame)
{
	qsort(frame->lines, frame->line_count, sizeof(*frame->lines), by_urgency);
}

void frame_free(struct top_frame *frame)
{
	for (uint32_t i = 0; i < TOP_GROUPINGS; i++)
		free(frame->rows[i].list);
	diagnosis_free(&frame->diagnosis);
	free(frame->lines);
	*frame = (struct top_frame){ 0 };
}
