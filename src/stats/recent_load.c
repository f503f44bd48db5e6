/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/recent_load.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/file.h"
#include "model/share.h"

/* A use keeps its place until others have brought as much weight as it has, up to this. */
#define USE_WEIGHT_MAX (16 * MIB)

struct recent_use {
	uint64_t key, cause_key, weight;
	const struct io_file *file; /* held */
};

/* A history knows only keys. The lowest bit of these tells writes from the rest. */
static uint64_t key_with_op(uint64_t key, enum io_op op)
{
	return key << 1 | (op == IO_WRITE);
}

static struct recent_use *use_at(const struct recent_load *recent, uint64_t key)
{
	return &recent->uses[hash_u64(key) % RECENT_FILES];
}

static void add_use(struct recent_load *recent, const struct io_request *request,
		    const struct io_share *share, struct error *err)
{
	uint64_t weight = request_weight(share->bytes);
	struct owner key = { .hitter.key =
				     key_with_op(share->cause->key + intern_serial(share->file),
						 request->type.op) };
	struct recent_use *use;

	if (unlikely(!recent->uses))
		recent->uses = alloc_zeroed(RECENT_FILES, sizeof(*recent->uses), err);
	if (!recent->uses)
		return;
	history_add(&recent->by_use, request->done_ns, &key, share->bytes, err);
	use = use_at(recent, key.hitter.key);
	if (use->key == key.hitter.key) {
		use->weight = min_u64(use->weight + weight, USE_WEIGHT_MAX);
	} else if (use->weight > weight) {
		use->weight -= weight;
	} else {
		intern_hold(share->file);
		intern_release(use->file);
		*use = (struct recent_use){ key.hitter.key, share->cause->key, weight,
					    share->file };
	}
}

void recent_load_add(struct recent_load *recent, const struct io_request *request,
		     struct error *err)
{
	struct io_share share = { 0 };

	while (io_share_next(&share, request)) {
		struct owner key = { .hitter.key =
					     key_with_op(share.cause->key, request->type.op) };

		history_add(&recent->by_cause, request->done_ns, &key, share.bytes, err);
		if (io_file_kind(share.file) == FILE_REGULAR)
			add_use(recent, request, &share, err);
	}
}

static struct owner tally_of(const struct name_tally *tally, uint64_t key)
{
	uint32_t index = map_get(&tally->names.index, key);

	return index == MAP_MISSING ? (struct owner){ 0 } :
				      *(struct owner *)hitters_at(&tally->names, index);
}

/* Fills in the figures of the top cause, and returns its key. */
static uint64_t find_top_cause(const struct name_tally *tally, struct load_share *share)
{
	uint64_t top_key = CAUSE_UNKNOWN;
	double top_score = 0;

	for (uint32_t i = 0; i < tally->names.count; i++) {
		uint64_t key = ((const struct hitter *)hitters_at(&tally->names, i))->key >> 1;
		struct owner reads = tally_of(tally, key_with_op(key, IO_READ));
		struct owner writes = tally_of(tally, key_with_op(key, IO_WRITE));
		uint64_t requests = reads.requests + writes.requests,
			 bytes = reads.bytes + writes.bytes;
		double score = load_score(requests, tally->requests, bytes, tally->bytes);

		if (score <= top_score)
			continue;
		top_score = score;
		top_key = key;
		share->requests = (struct ratio){ requests, tally->requests };
		share->bytes = (struct ratio){ bytes, tally->bytes };
		share->op = reads.bytes > writes.bytes ? IO_READ : IO_WRITE;
	}
	return top_key;
}

static void find_top_file(const struct recent_load *recent, const struct name_tally *tally,
			  struct load_share *share)
{
	for (uint32_t i = 0; recent->uses && i < tally->names.count; i++) {
		const struct owner *counted = hitters_at(&tally->names, i);
		const struct recent_use *use = use_at(recent, counted->hitter.key);

		if (use->key == counted->hitter.key && use->cause_key == share->cause.key &&
		    counted->bytes > share->bytes.part / 2) {
			share->use_key = use->key;
			share->file_bytes = min_u64(counted->bytes, share->bytes.part);
		}
	}
}

NOINLINE void recent_load_since(struct recent_load *recent, const struct loads *loads,
				uint64_t since_ns, struct load_share *share, struct error *err)
{
	const struct name_tally *tally = history_since(&recent->by_cause, since_ns, err);

	*share = (struct load_share){ 0 };
	if (!tally)
		return;
	share->cause.key = find_top_cause(tally, share);
	tally = history_since(&recent->by_use, since_ns, err);
	if (tally)
		find_top_file(recent, tally, share);
	recent_load_update_names(recent, loads, share);
}

void recent_load_update_names(const struct recent_load *recent, const struct loads *loads,
			      struct load_share *share)
{
	const struct cause_name *cause = loads_find_cause(loads, share->cause.key);
	const struct recent_use *use = share->file_bytes ? use_at(recent, share->use_key) : NULL;

	if (cause)
		share->cause = *cause;
	if (use && use->key == share->use_key && use->file->path)
		snprintf(share->path, sizeof(share->path), "%s", use->file->path);
}

void recent_load_free(struct recent_load *recent)
{
	for (uint32_t i = 0; recent->uses && i < RECENT_FILES; i++)
		intern_release(recent->uses[i].file);
	free(recent->uses);
	history_free(&recent->by_cause);
	history_free(&recent->by_use);
}
