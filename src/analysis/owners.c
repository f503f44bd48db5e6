/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/owners.h"

#include <stdlib.h>
#include <string.h>

/* Beyond this many, new processes are counted by name; beyond twice this, all together. */
#define OWNERS_BY_PID 2048

/* Dirty pages are written by unbound workers, or before Linux 3.10 by threads of their own. */
static bool is_writeback(const struct io_request *request)
{
	const char *comm = request->owner.comm;

	return request->type.op == IO_WRITE &&
	       (!strncmp(comm, "kworker/u", 9) ||
		(!strncmp(comm, "flush-", 6) && (strchr(comm, ':') || strstr(comm, "btrfs"))));
}

static uint64_t name_key(const struct owner *owner)
{
	return hash_bytes(owner->is_writeback, owner->comm, sizeof(owner->comm));
}

static uint64_t task_key(const struct owner *owner)
{
	return hash_bytes(name_key(owner), &owner->pid, sizeof(owner->pid));
}

static uint32_t append(struct owners *owners, struct owner owner, struct error *err)
{
	struct owner *all = alloc_grow(owners->all, owners->count, sizeof(owner), err);

	if (!all)
		return MAP_MISSING;
	owners->all = all;
	owner.namesake = map_get(&owners->by_name, name_key(&owner));
	if (owner.namesake == MAP_MISSING)
		owner.namesake = owners->count;
	if (map_put(&owners->by_name, name_key(&owner), owner.namesake, err) ||
	    map_put(&owners->by_task, task_key(&owner), owners->count, err))
		return MAP_MISSING;
	all[owners->count] = owner;
	return owners->count++;
}

static uint32_t find_or_add(struct owners *owners, const struct io_request *request,
			    struct error *err)
{
	struct owner owner = { .pid = request->owner.pid };
	uint32_t index;

	memcpy(owner.comm, request->owner.comm, sizeof(owner.comm));
	if (is_writeback(request))
		owner = (struct owner){ .comm = "writeback", .is_writeback = true };
	index = map_get(&owners->by_task, task_key(&owner));
	if (index == MAP_MISSING && owners->count >= OWNERS_BY_PID) {
		owner.pid = 0;
		index = map_get(&owners->by_task, task_key(&owner));
	}
	if (index == MAP_MISSING && owners->count >= 2 * OWNERS_BY_PID) {
		owner = (struct owner){ .comm = "(others)" };
		index = map_get(&owners->by_task, task_key(&owner));
	}
	return index == MAP_MISSING ? append(owners, owner, err) : index;
}

const struct owner *owners_add(struct owners *owners, const struct io_request *request,
			       struct error *err)
{
	bool is_write = request->type.op == IO_WRITE;
	struct owner *owner;

	if (!owners->has_last || owners->last_was_write != is_write ||
	    memcmp(&owners->last_task, &request->owner, sizeof(owners->last_task)) != 0) {
		owners->last = find_or_add(owners, request, err);
		owners->has_last = owners->last != MAP_MISSING;
		owners->last_task = request->owner;
		owners->last_was_write = is_write;
		if (!owners->has_last)
			return NULL;
	}
	owner = &owners->all[owners->last];
	owner->requests++;
	owner->bytes += io_request_data_bytes(request);
	return owner;
}

uint32_t owners_rank(const struct owners *owners, const struct owner **top, uint32_t most)
{
	uint64_t requests = 0, bytes = 0;
	uint32_t count = 0;

	for (uint32_t i = 0; i < owners->count; i++) {
		requests += owners->all[i].requests;
		bytes += owners->all[i].bytes;
	}
	for (uint32_t i = 0; i < owners->count; i++) {
		const struct owner *owner = &owners->all[i];
		double score = load_score(owner->requests, requests, owner->bytes, bytes);
		uint32_t at = count;

		for (; at && load_score(top[at - 1]->requests, requests, top[at - 1]->bytes,
					bytes) < score;
		     at--) {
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
	free(owners->all);
	map_free(&owners->by_task);
	map_free(&owners->by_name);
}
