/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/owners.h"

#include <stdlib.h>
#include <string.h>

/* Dirty pages are written by unbound workers, or before Linux 3.10 by threads of their own. */
static bool is_writeback(const struct io_request *request)
{
	const char *comm = request->owner->comm;

	return request->type.op == IO_WRITE &&
	       (!strncmp(comm, "kworker/u", 9) ||
		(!strncmp(comm, "flush-", 6) && (strchr(comm, ':') || strstr(comm, "btrfs"))));
}

static struct owner owner_of(const struct io_request *request)
{
	struct owner owner = { .pid = request->owner->pid };

	memcpy(owner.comm, request->owner->comm, sizeof(owner.comm));
	if (is_writeback(request))
		owner = (struct owner){ .comm = "writeback", .is_writeback = true };
	owner.hitter.key = hash_bytes(owner.is_writeback, owner.comm, sizeof(owner.comm));
	return owner;
}

static struct owner *find_by_name(struct owners *owners, const struct owner *wanted,
				  struct error *err)
{
	struct owner *owner;

	if (!owners->later.capacity)
		owners->later = HITTERS_OF(struct owner, OWNERS_BY_NAME);
	owner = hitters_add(&owners->later, wanted->hitter.key, 0, err);
	if (owner) {
		memcpy(owner->comm, wanted->comm, sizeof(owner->comm));
		owner->is_writeback = wanted->is_writeback;
	}
	return owner;
}

static struct owner *find_or_add(struct owners *owners, const struct io_request *request,
				 struct error *err)
{
	struct owner wanted = owner_of(request), *first;
	uint64_t task_key = hash_bytes(wanted.hitter.key, &wanted.pid, sizeof(wanted.pid));
	uint32_t index = map_get(&owners->first_by_task, task_key);

	if (index != MAP_MISSING)
		return &owners->first[index];
	if (owners->first_count == OWNERS_BY_PID)
		return find_by_name(owners, &wanted, err);
	first = alloc_grow(owners->first, owners->first_count, sizeof(*first), err);
	if (!first)
		return NULL;
	owners->first = first;
	if (map_put(&owners->first_by_task, task_key, owners->first_count, err))
		return NULL;
	first[owners->first_count] = wanted;
	return &first[owners->first_count++];
}

const struct owner *owners_add(struct owners *owners, const struct io_request *request,
			       struct error *err)
{
	uint64_t bytes = io_request_data_bytes(request);
	bool is_write = request->type.op == IO_WRITE;

	if (!owners->last || owners->last_was_write != is_write ||
	    memcmp(&owners->last_task, request->owner, sizeof(owners->last_task)) != 0) {
		owners->last = find_or_add(owners, request, err);
		owners->last_task = *request->owner;
		owners->last_was_write = is_write;
		if (!owners->last)
			return NULL;
	}
	owners->last->hitter.weight += request_weight(bytes);
	owners->last->requests++;
	owners->last->bytes += bytes;
	owners->requests++;
	owners->bytes += bytes;
	return owners->last;
}

static uint32_t named_count(const struct owners *owners)
{
	return owners->first_count + owners->later.count;
}

/* After the last that has a name comes "(others)". */
static const struct owner *owner_at(const struct owners *owners, uint32_t index)
{
	if (index < owners->first_count)
		return &owners->first[index];
	if (index < named_count(owners))
		return hitters_at(&owners->later, index - owners->first_count);
	return &owners->others;
}

void owners_conclude(struct owners *owners)
{
	owners->others = (struct owner){ .comm = "(others)",
					 .requests = owners->requests,
					 .bytes = owners->bytes };
	for (uint32_t i = 0; i < named_count(owners); i++) {
		owners->others.requests -= owner_at(owners, i)->requests;
		owners->others.bytes -= owner_at(owners, i)->bytes;
	}
	owners->count =
		owners->others.requests ? OWNERS_BY_PID + OWNERS_BY_NAME + 1 : named_count(owners);
}

static double score(const struct owners *owners, const struct owner *owner)
{
	return load_score(owner->requests, owners->requests, owner->bytes, owners->bytes);
}

uint32_t owners_rank(const struct owners *owners, const struct owner **top, uint32_t most)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < named_count(owners) + (owners->others.requests > 0); i++) {
		const struct owner *owner = owner_at(owners, i);
		uint32_t at = count;

		for (; at && score(owners, top[at - 1]) < score(owners, owner); at--) {
			if (at < most)
				top[at] = top[at - 1];
		}
		if (at < most)
			top[at] = owner;
		count += count < most;
	}
	return count;
}

void owners_free(struct owners *owners)
{
	free(owners->first);
	map_free(&owners->first_by_task);
	hitters_free(&owners->later);
}
