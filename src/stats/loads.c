/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/loads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/file.h"
#include "model/share.h"
#include "stats/owners.h"

#define FIRST_COLUMN_SHIFT 22 /* about 4 ms */

/*
 * Rows move and are forgotten without notice, so they cannot own a struct histogram. Theirs has 16
 * buckets to each power of two, from a microsecond to nine minutes.
 */
#define LATENCY_BITS 4
#define LATENCY_UNIT_SHIFT 6
#define LATENCY_TOP_BIT 32
#define LATENCY_BUCKETS ((LATENCY_TOP_BIT - LATENCY_BITS + 2) << LATENCY_BITS)
/* A longer title of a file keeps its end. */
#define FILE_TEXT_SIZE 256

struct load_row {
	struct hitter hitter;
	uint64_t requests, read_bytes, write_bytes;
	uint64_t least_ns, most_ns;
	bool is_named; /* for good: no title or path is still to come */
	struct cause_name cause;
	char file[FILE_TEXT_SIZE];
	struct load_columns columns;
	uint32_t latencies[LATENCY_BUCKETS];
};

static void count_latency(struct load_row *row, uint64_t latency_ns)
{
	uint64_t units =
		min_u64(latency_ns >> LATENCY_UNIT_SHIFT, (UINT64_C(2) << LATENCY_TOP_BIT) - 1);
	uint32_t shift = log2_floor(units | 1U << LATENCY_BITS) - LATENCY_BITS;

	row->least_ns = row->requests++ ? min_u64(row->least_ns, latency_ns) : latency_ns;
	row->most_ns = max_u64(row->most_ns, latency_ns);
	if (++row->latencies[(shift << LATENCY_BITS) + (uint32_t)(units >> shift)] < UINT32_MAX)
		return;
	for (uint32_t i = 0; i < LATENCY_BUCKETS; i++)
		row->latencies[i] -= row->latencies[i] / 2;
}

/* By nearest rank, and in the middle of its bucket. */
static uint64_t p99_ns(const struct load_row *row)
{
	uint32_t bucket = LATENCY_BUCKETS - 1, shift;
	uint64_t count = 0, above = 0, middle_ns;

	for (uint32_t i = 0; i < LATENCY_BUCKETS; i++)
		count += row->latencies[i];
	if (count < 100)
		return row->most_ns;
	while ((above += row->latencies[bucket]) <= count / 100)
		bucket--;
	shift = (uint32_t)sub_or_zero(bucket >> LATENCY_BITS, 1);
	middle_ns = (2 * (uint64_t)(bucket - (shift << LATENCY_BITS)) + 1)
		    << (shift + LATENCY_UNIT_SHIFT - 1);
	return max_u64(min_u64(middle_ns, row->most_ns), row->least_ns);
}

static void join_columns_in_pairs(struct load_columns *columns)
{
	struct load_columns joined = { { 0 }, { 0 } };

	for (uint32_t i = 0; i < LOAD_COLUMNS; i++) {
		joined.requests[i / 2] += columns->requests[i];
		joined.bytes[i / 2] += columns->bytes[i];
	}
	*columns = joined;
}

static uint64_t column_at(uint64_t time_ns, uint32_t doublings)
{
	return time_ns >> (FIRST_COLUMN_SHIFT + doublings);
}

static COLD void widen_columns(struct loads *loads)
{
	loads->doublings++;
	join_columns_in_pairs(&loads->columns);
	for (uint32_t i = 0; i < loads->rows.count; i++)
		join_columns_in_pairs(&((struct load_row *)hitters_at(&loads->rows, i))->columns);
}

static uint64_t key_of(const struct loads *loads, const struct io_share *share)
{
	const char *cgroup = share->cause->cgroup;

	if (loads->grouping == LOADS_BY_PROCESS)
		return share->cause->key;
	if (loads->grouping == LOADS_BY_FILE)
		return share->file ? intern_serial(share->file) : 0;
	return cgroup ? intern_serial(cgroup) : 0;
}

static void copy_cause(struct cause_name *name, const struct io_cause *cause)
{
	name->key = cause->key;
	name->kind = cause->kind;
	name->pid = cause->pid;
	memcpy(name->comm, cause->comm, sizeof(name->comm));
	memcpy(name->title, cause->title, sizeof(name->title));
	/* Its size is that of the copy. */
	memcpy(name->cgroup, cause->cgroup ? cause->cgroup : "",
	       cause->cgroup ? strlen(cause->cgroup) + 1 : 1);
}

static COLD void name_row(const struct loads *loads, struct load_row *row,
			  const struct io_share *share)
{
	char text[FILE_TITLE_SIZE];
	const char *title;
	size_t length;

	copy_cause(&row->cause, share->cause);
	if (loads->grouping != LOADS_BY_FILE)
		return;
	title = io_file_title(share->file, text);
	length = strlen(title);
	if (length < sizeof(row->file))
		memcpy(row->file, title, length + 1);
	else
		snprintf(row->file, sizeof(row->file), "...%s",
			 title + length - (sizeof(row->file) - 4));
}

/* A title or a path may be learnt after the first request. */
static bool has_full_name(const struct loads *loads, const struct io_share *share)
{
	return loads->grouping == LOADS_BY_FILE ? share->file && share->file->path :
						  share->cause->title[0];
}

void loads_add(struct loads *loads, const struct io_request *request, uint64_t start_ns,
	       struct error *err)
{
	uint64_t time_ns = sub_or_zero(request->done_ns, start_ns), column;
	bool is_read = request->type.op == IO_READ;
	struct io_share share = { 0 };

	if (unlikely(!loads->rows.capacity))
		loads->rows = HITTERS_OF(struct load_row, LOADS_KEPT);
	while (unlikely((column = column_at(time_ns, loads->doublings)) >= LOAD_COLUMNS))
		widen_columns(loads);
	while (io_share_next(&share, request)) {
		uint64_t weight = request_weight(share.bytes);
		struct load_row *row =
			hitters_add(&loads->rows, key_of(loads, &share), weight, err);

		if (!row)
			return;
		if (unlikely(row->hitter.weight == weight ||
			     (!row->is_named && has_full_name(loads, &share)))) {
			name_row(loads, row, &share);
			row->is_named = has_full_name(loads, &share);
		}
		*(is_read ? &row->read_bytes : &row->write_bytes) += share.bytes;
		row->columns.bytes[column] += (double)share.bytes;
		if (share.is_first) {
			row->columns.requests[column]++;
			count_latency(row, io_request_total_ns(request));
		}
	}
	loads->requests++;
	*(is_read ? &loads->read_bytes : &loads->write_bytes) += io_request_data_bytes(request);
	loads->columns.requests[column]++;
	loads->columns.bytes[column] += (double)io_request_data_bytes(request);
}

struct ranked_row {
	double score;
	uint32_t index;
};

/* Among equals, the one that came first stays ahead. */
static int by_score(const void *first, const void *second)
{
	const struct ranked_row *a = first, *b = second;

	if (a->score > b->score)
		return -1;
	return a->score < b->score || a->index > b->index ? 1 : -1;
}

static struct ranked_row *rank_rows(const struct loads *loads, struct error *err)
{
	struct ranked_row *ranks = alloc_zeroed(loads->rows.count, sizeof(*ranks), err);

	if (!ranks)
		return NULL;
	for (uint32_t i = 0; i < loads->rows.count; i++) {
		const struct load_row *row = hitters_at(&loads->rows, i);

		ranks[i].index = i;
		ranks[i].score = load_score(row->requests, loads->requests,
					    row->read_bytes + row->write_bytes,
					    loads->read_bytes + loads->write_bytes);
	}
	qsort(ranks, loads->rows.count, sizeof(*ranks), by_score);
	return ranks;
}

static void move_from_remainder(struct load_summary *line, struct load_summary *rest,
				const struct load_row *row)
{
	*line = (struct load_summary){
		.cause = row->cause,
		.requests = { row->requests, rest->requests.whole },
		.bytes = { row->read_bytes + row->write_bytes, rest->bytes.whole },
		.read_bytes = row->read_bytes,
		.write_bytes = row->write_bytes,
		.p99_ns = p99_ns(row),
		.columns = row->columns,
	};
	rest->requests.part -= line->requests.part;
	rest->bytes.part -= line->bytes.part;
	rest->read_bytes -= line->read_bytes;
	rest->write_bytes -= line->write_bytes;
	for (uint32_t i = 0; i < LOAD_COLUMNS; i++) {
		rest->columns.requests[i] -= row->columns.requests[i];
		rest->columns.bytes[i] -= row->columns.bytes[i];
	}
}

void loads_summarize(const struct loads *loads, uint32_t most, uint64_t duration_ns,
		     struct loads_summary *summary, struct error *err)
{
	uint32_t listed = (uint32_t)min_u64(most, loads->rows.count), doublings = loads->doublings;
	uint64_t bytes = loads->read_bytes + loads->write_bytes;
	struct ranked_row *ranks = listed ? rank_rows(loads, err) : NULL;
	struct load_summary rest = {
		.cause.comm = "(others)",
		.is_remainder = true,
		.requests = { loads->requests, loads->requests },
		.bytes = { bytes, bytes },
		.read_bytes = loads->read_bytes,
		.write_bytes = loads->write_bytes,
		.columns = loads->columns,
	};

	*summary = (struct loads_summary){ 0 };
	summary->list = ranks ? alloc_zeroed(listed + 1, sizeof(*summary->list), err) : NULL;
	for (; summary->list && summary->count < listed; summary->count++) {
		const struct load_row *row = hitters_at(&loads->rows, ranks[summary->count].index);
		struct load_summary *line = &summary->list[summary->count];

		move_from_remainder(line, &rest, row);
		line->file = loads->grouping == LOADS_BY_FILE ? strdup(row->file) : NULL;
		if (loads->grouping == LOADS_BY_FILE && !line->file)
			error_no_memory(err);
	}
	free(ranks);
	if (summary->list && (rest.requests.part || rest.bytes.part))
		summary->list[summary->count++] = rest;
	for (; column_at(duration_ns, doublings) >= LOAD_COLUMNS; doublings++) {
		for (uint32_t i = 0; summary->list && i < summary->count; i++)
			join_columns_in_pairs(&summary->list[i].columns);
	}
	summary->column_ns = UINT64_C(1) << (FIRST_COLUMN_SHIFT + doublings);
}

void loads_summary_free(struct loads_summary *summary)
{
	for (uint32_t i = 0; i < summary->count; i++)
		free(summary->list[i].file);
	free(summary->list);
	*summary = (struct loads_summary){ 0 };
}

void loads_clear(struct loads *loads)
{
	hitters_clear(&loads->rows);
	*loads = (struct loads){ .grouping = loads->grouping, .rows = loads->rows };
}

void loads_free(struct loads *loads)
{
	hitters_free(&loads->rows);
	loads_clear(loads);
}
