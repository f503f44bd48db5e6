/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/file_totals.h"

#include <stdlib.h>
#include <string.h>

#include "model/bio.h"

#define CAUSES_PER_FILE 3
#define TOUCH_NS (2 * NS_PER_S)
/* A device is almost idle with at most so many requests, and so many more each second. */
#define IDLE_REQUESTS 30
#define IDLE_REQUESTS_PER_S 3
/* Touches are noted until a device is this far beyond that. */
#define BURST_REQUESTS 10000

struct file_cause {
	char comm[IO_COMM_SIZE];
	uint64_t bytes;	 /* since it took this place */
	uint64_t missed; /* the most that it can have had before */
};

struct file_total {
	struct hitter hitter;
	const struct io_file *file; /* held */
	uint64_t read_bytes, write_bytes;
	struct file_cause causes[CAUSES_PER_FILE];
};

static void release_file(void *entry)
{
	intern_release(((struct file_total *)entry)->file);
}

/* A newcomer replaces the one that can have had least, so a cause with a third of the bytes stays.
 */
static void add_cause(struct file_total *total, const char comm[IO_COMM_SIZE], uint64_t bytes)
{
	struct file_cause *least = total->causes;

	for (struct file_cause *at = total->causes; at < total->causes + CAUSES_PER_FILE; at++) {
		if (!memcmp(at->comm, comm, IO_COMM_SIZE)) {
			at->bytes += bytes;
			return;
		}
		if (at->bytes + at->missed < least->bytes + least->missed)
			least = at;
	}
	memcpy(least->comm, comm, IO_COMM_SIZE);
	least->missed += least->bytes;
	least->bytes = bytes;
}

static void add_bytes(struct file_totals *totals, const struct io_bio_origin *origin, enum io_op op,
		      uint64_t bytes, struct error *err)
{
	const struct io_file *file = origin->file;
	struct file_total *total =
		hitters_add(&totals->files, file ? intern_serial(file) : 0, bytes, err);

	if (!total)
		return;
	if (file && !total->file)
		intern_hold(total->file = file);
	*(op == IO_READ ? &total->read_bytes : &total->write_bytes) += bytes;
	if (origin->cause && origin->cause->kind != CAUSE_UNKNOWN)
		add_cause(total, origin->cause->comm, bytes);
}

static NOINLINE void add_touch(struct file_totals *totals, const struct io_request *request,
			       const struct io_bio_origin *origin, uint64_t bytes,
			       struct error *err)
{
	const struct io_cause *cause = origin->cause;
	const struct io_task *task = origin->submitter ? origin->submitter : request->owner;
	struct touch touch = { .time_ns = request->created_ns,
			       .bytes = bytes,
			       .file = origin->file,
			       .pid = cause ? cause->pid : task->pid,
			       .op = request->type.op };
	const char *name = cause ? io_cause_name(cause) : task->comm;
	struct touch *slot;

	for (uint64_t i = 0; i < min_u64(totals->touch_count, TOUCHES_KEPT); i++) {
		slot = &totals->touches[i];
		if (slot->file == touch.file && slot->op == touch.op && slot->pid == touch.pid &&
		    touch.time_ns < slot->time_ns + TOUCH_NS &&
		    !strncmp(slot->name, name, sizeof(touch.name) - 1)) {
			slot->bytes += bytes;
			return;
		}
	}
	memcpy(touch.name, name, strnlen(name, sizeof(touch.name) - 1));
	if (!totals->touches)
		totals->touches = alloc_zeroed(TOUCHES_KEPT, sizeof(touch), err);
	if (!totals->touches)
		return;
	slot = &totals->touches[totals->touch_count++ % TOUCHES_KEPT];
	if (touch.file)
		intern_hold(touch.file);
	intern_release(slot->file);
	*slot = touch;
}

static uint64_t idle_requests(uint64_t elapsed_ns)
{
	return IDLE_REQUESTS + elapsed_ns / (NS_PER_S / IDLE_REQUESTS_PER_S);
}

static void add_part(struct file_totals *totals, const struct io_request *request,
		     const struct io_bio_origin *origin, uint64_t bytes, struct error *err)
{
	if (bytes)
		add_bytes(totals, origin, request->type.op, bytes, err);
	if (!totals->was_busy)
		add_touch(totals, request, origin, bytes, err);
}

void file_totals_add(struct file_totals *totals, const struct io_request *request,
		     uint64_t elapsed_ns, struct error *err)
{
	static const struct io_bio_origin unknown;
	uint64_t left = io_request_data_bytes(request);

	if (!totals->requests++) {
		totals->files = HITTERS_OF(struct file_total, FILES_COUNTED);
		totals->files.forget = release_file;
	}
	if (!totals->was_busy)
		totals->was_busy = totals->requests > idle_requests(elapsed_ns) + BURST_REQUESTS;
	*(request->type.op == IO_READ ? &totals->read_bytes : &totals->write_bytes) += left;
	for (const struct io_bio *bio = request->bios; bio; bio = bio->next) {
		uint64_t bytes = min_u64((uint64_t)bio->sectors * SECTOR_BYTES, left);

		add_part(totals, request, &bio->origin, bytes, err);
		left -= bytes;
	}
	if (left || !request->bios)
		add_part(totals, request, &unknown, left, err);
}

void file_totals_free(struct file_totals *totals)
{
	hitters_free(&totals->files);
	for (uint64_t i = 0; i < min_u64(totals->touch_count, TOUCHES_KEPT); i++)
		intern_release(totals->touches[i].file);
	free(totals->touches);
	*totals = (struct file_totals){ 0 };
}

static char *copy_text(const char *text, struct error *err)
{
	char *copy = text ? strdup(text) : NULL;

	if (text && !copy)
		error_no_memory(err);
	return copy;
}

static int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* A file that has had several IDs is known again by its inode and its path. */
static int by_identity(const void *first, const void *second)
{
	const struct io_file *a = ((const struct file_total *)first)->file;
	const struct io_file *b = ((const struct file_total *)second)->file;
	int order;

	if (!a || !b)
		return !b - !a;
	if ((order = compare_u64(a->kind, b->kind)) ||
	    (order = compare_u64(io_dev_key(a->dev), io_dev_key(b->dev))) ||
	    (order = compare_u64(a->subvolume, b->subvolume)) ||
	    (order = compare_u64(a->inode, b->inode)) || (order = a->deleted - b->deleted) ||
	    (order = !b->path - !a->path))
		return order;
	return a->path ? strcmp(a->path, b->path) : compare_u64(a->id, b->id);
}

static int by_bytes(const void *first, const void *second)
{
	const struct file_total *a = first, *b = second;
	int order = compare_u64(b->read_bytes + b->write_bytes, a->read_bytes + a->write_bytes);

	return order ? order : by_identity(a, b);
}

/* Returns how many are left. */
static uint32_t combine_equals(struct file_total *all, uint32_t count)
{
	uint32_t kept = 0;

	qsort(all, count, sizeof(*all), by_identity);
	for (uint32_t i = 0; i < count; i++) {
		if (!kept || by_identity(&all[kept - 1], &all[i])) {
			all[kept++] = all[i];
			continue;
		}
		all[kept - 1].read_bytes += all[i].read_bytes;
		all[kept - 1].write_bytes += all[i].write_bytes;
		for (size_t j = 0; j < CAUSES_PER_FILE && all[i].causes[j].bytes; j++)
			add_cause(&all[kept - 1], all[i].causes[j].comm, all[i].causes[j].bytes);
	}
	return kept;
}

static struct file_summary summarize_file(const struct file_total *total, struct error *err)
{
	const struct io_file *file = total->file;
	char title[FILE_TITLE_SIZE];
	struct file_summary summary = { .kind = io_file_kind(file),
					.title = copy_text(io_file_title(file, title), err),
					.read_bytes = total->read_bytes,
					.write_bytes = total->write_bytes };
	size_t most = 0;

	for (size_t i = 1; i < CAUSES_PER_FILE; i++) {
		if (total->causes[i].bytes > total->causes[most].bytes)
			most = i;
	}
	memcpy(summary.comm, total->causes[most].comm, IO_COMM_SIZE);
	if (file) {
		summary.dev = file->dev;
		summary.inode = file->inode;
		summary.subvolume = file->subvolume;
		summary.deleted = file->deleted;
		summary.path = copy_text(file->path, err);
	}
	return summary;
}

static void summarize_files(const struct file_totals *totals, struct files_summary *summary,
			    struct error *err)
{
	struct file_summary rest = { .is_rest = true,
				     .read_bytes = totals->read_bytes,
				     .write_bytes = totals->write_bytes };
	uint32_t count = totals->files.count;
	struct file_total *all = alloc_zeroed(count, sizeof(*all), err);

	summary->list = alloc_zeroed((size_t)min_u64(count, FILES_LISTED) + 1, sizeof(rest), err);
	if (all && summary->list) {
		count = combine_equals(memcpy(all, totals->files.entries, count * sizeof(*all)),
				       count);
		qsort(all, count, sizeof(*all), by_bytes);
		for (uint32_t i = 0; i < min_u64(count, FILES_LISTED); i++) {
			summary->list[summary->listed++] = summarize_file(&all[i], err);
			rest.read_bytes -= all[i].read_bytes;
			rest.write_bytes -= all[i].write_bytes;
		}
		if (rest.read_bytes || rest.write_bytes)
			summary->list[summary->listed++] = rest;
	}
	free(all);
}

static void summarize_touches(const struct file_totals *totals, struct files_summary *summary,
			      struct error *err)
{
	uint64_t count = min_u64(totals->touch_count, TOUCHES_KEPT);
	char title[FILE_TITLE_SIZE];

	summary->touches = alloc_zeroed((size_t)count, sizeof(*summary->touches), err);
	summary->touch_count = totals->touch_count;
	for (uint64_t i = totals->touch_count - count; summary->touches && i < totals->touch_count;
	     i++) {
		struct touch *touch = &summary->touches[summary->touches_listed++];

		*touch = totals->touches[i % TOUCHES_KEPT];
		touch->title =
			copy_text(touch->bytes ? io_file_title(touch->file, title) : "", err);
		touch->file = NULL;
	}
}

void file_totals_summarize(const struct file_totals *totals, uint64_t duration_ns,
			   struct files_summary *summary, struct error *err)
{
	if (totals->files.count)
		summarize_files(totals, summary, err);
	if (totals->touch_count && !totals->was_busy &&
	    totals->requests <= idle_requests(duration_ns))
		summarize_touches(totals, summary, err);
}

void files_summary_free(struct files_summary *summary)
{
	for (uint32_t i = 0; i < summary->listed; i++) {
		free(summary->list[i].path);
		free(summary->list[i].title);
	}
	for (uint32_t i = 0; i < summary->touches_listed; i++)
		free(summary->touches[i].title);
	free(summary->list);
	free(summary->touches);
	*summary = (struct files_summary){ 0 };
}
