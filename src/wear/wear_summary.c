/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins the entries of one writer, divides what they share, and ranks them. */
#include <stdlib.h>

#include "wear/wear_internal.h"

/* To save a file with care takes two syncs: its own and its directory's. */
#define SYNCS_OF_ONE_SAVE 2
/* Writing that ends sooner is a burst, however short the run. */
#define BURST_NS (10 * NS_PER_S)

static int by_name(const void *first, const void *second)
{
	const struct wear_writer *a = first, *b = second;
	int order = strcmp(a->comm, b->comm);

	if (!order)
		order = strcmp(a->path ? a->path : "", b->path ? b->path : "");
	return order ? order : memcmp(&a->filesystem, &b->filesystem, sizeof(a->filesystem));
}

static int by_wear(const void *first, const void *second)
{
	const struct wear_writer *a = first, *b = second;

	if (a->bytes_per_day < b->bytes_per_day)
		return 1;
	return a->bytes_per_day > b->bytes_per_day ? -1 : by_name(a, b);
}

static void add_writer(struct wear_writer *into, const struct wear_writer *from)
{
	into->pid = into->pid == from->pid ? into->pid : 0;
	into->hitter.missed |= from->hitter.missed;
	into->application_bytes += from->application_bytes;
	into->device_bytes += from->device_bytes;
	into->syncs += from->syncs;
	into->own_commits += from->own_commits;
	into->changes += from->changes;
	into->first_ns = min_u64(into->first_ns, from->first_ns);
	into->last_ns = max_u64(into->last_ns, from->last_ns);
}

/* Names are learnt late, so one file may have several entries. Files without one go together. */
static void join_writers(struct wear_disk_summary *summary, const struct hitters *entries)
{
	struct wear_writer *writers = summary->writers;

	for (uint32_t i = 0; i < entries->count; i++) {
		writers[i] = *(const struct wear_writer *)hitters_at(entries, i);
		writers[i].path = writers[i].file ? writers[i].file->path : NULL;
	}
	qsort(writers, entries->count, sizeof(*writers), by_name);
	for (uint32_t i = 0; i < entries->count; i++) {
		if (summary->count && !by_name(&writers[summary->count - 1], &writers[i]))
			add_writer(&writers[summary->count - 1], &writers[i]);
		else
			writers[summary->count++] = writers[i];
	}
	for (uint32_t i = 0; i < summary->count; i++)
		writers[i].syncs = max_u64(writers[i].syncs, writers[i].own_commits);
}

static uint64_t commits_of(const struct wear_writer *writer, struct io_dev filesystem)
{
	return io_dev_equal(writer->filesystem, filesystem) ? writer->syncs + writer->changes : 0;
}

static void divide_shared(struct wear_disk_summary *summary, struct shared_bytes shared)
{
	uint64_t commits = 0;

	for (uint32_t i = 0; i < summary->count; i++)
		commits += commits_of(&summary->writers[i], shared.filesystem);
	for (struct wear_writer *writer = summary->writers; commits; writer++) {
		uint64_t own = commits_of(writer, shared.filesystem);
		uint64_t part = (uint64_t)((double)own / (double)commits * (double)shared.bytes);

		writer->shared_bytes += part;
		writer->device_bytes += part;
		shared.bytes -= part;
		commits -= own;
	}
}

static void rate_writer(struct wear_writer *writer, uint64_t duration_ns)
{
	writer->repeats = writer->syncs > SYNCS_OF_ONE_SAVE ||
			  writer->last_ns - writer->first_ns >= max_u64(duration_ns / 2, BURST_NS);
	writer->bytes_per_day = writer->repeats ? wear_per_day(writer->device_bytes, duration_ns) :
						  (double)writer->device_bytes;
	/* It may have been forgotten between its writes and their writeback. */
	if (writer->hitter.missed)
		writer->application_bytes = 0;
}

static void summarize_disk(const struct wear_disk *disk, uint64_t duration_ns,
			   struct wear_disk_summary *summary, struct error *err)
{
	uint32_t kept = 0;

	summary->dev = disk->dev;
	summary->bytes = summary->other_bytes = disk->bytes;
	summary->writers = alloc_zeroed(disk->writers.count + 1, sizeof(*summary->writers), err);
	if (!summary->writers)
		return;
	join_writers(summary, &disk->writers);
	for (uint32_t i = 0; i < disk->shared.count; i++)
		divide_shared(summary, *(const struct shared_bytes *)disk->shared.blocks[i]);
	for (uint32_t i = 0; i < summary->count; i++) {
		struct wear_writer *writer = &summary->writers[i];

		rate_writer(writer, duration_ns);
		summary->once_bytes += writer->repeats ? 0 : writer->device_bytes;
		if (writer->device_bytes || writer->application_bytes)
			summary->writers[kept++] = *writer;
	}
	qsort(summary->writers, kept, sizeof(*summary->writers), by_wear);
	summary->count = (uint32_t)min_u64(kept, WEAR_WRITERS_LISTED);
	for (uint32_t i = 0; i < summary->count; i++)
		summary->other_bytes -= summary->writers[i].device_bytes;
}

void wear_summarize(struct wear *wear)
{
	struct wear_summary *summary = &wear->summary;
	struct error *err = wear->sink.err;

	wear_summary_free(summary);
	summary->duration_ns = wear->sink.now_ns - wear->sink.start_ns;
	summary->disks = alloc_zeroed(wear->disks.count + 1, sizeof(*summary->disks), err);
	for (; summary->disks && summary->count < wear->disks.count; summary->count++)
		summarize_disk(wear->disks.blocks[summary->count], summary->duration_ns,
			       &summary->disks[summary->count], err);
}

void wear_summary_free(struct wear_summary *summary)
{
	for (uint32_t i = 0; i < summary->count; i++)
		free(summary->disks[i].writers);
	free(summary->disks);
	*summary = (struct wear_summary){ 0 };
}
