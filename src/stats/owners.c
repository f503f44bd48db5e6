/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/owners.h"

#include <stdlib.h>
#include <string.h>

#include "base/containers/intern.h"

/* Dirty pages are written by unbound workers, or before Linux 3.10 by threads of their own. */
bool is_writeback_thread(const char *comm)
{
	return !strncmp(comm, "kworker/u", 9) ||
	       (!strncmp(comm, "flush-", 6) && (strchr(comm, ':') || strstr(comm, "btrfs")));
}

static struct owner owner_of(const struct io_request *request)
{
	struct owner owner = { .pid = request->owner->pid };

	memcpy(owner.comm, request->owner->comm, sizeof(owner.comm));
	if (request->type.op == IO_WRITE && is_writeback_thread(owner.comm))
		owner = (struct owner){ .comm = "writeback", .is_writeback = true };
	owner.hitter.key = hash_bytes(owner.is_writeback, owner.comm, sizeof(owner.comm));
	return owner;
}

static struct owner *owner_by_name(struct owners *owners, const struct owner *wanted,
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

static NOINLINE struct owner *find_or_add_owner(struct owners *owners,
						const struct io_request *request,
						struct recent_owner *recent, uint64_t recent_key,
						struct error *err)
{
	struct owner wanted = owner_of(request), *first;
	uint64_t task_key = hash_bytes(wanted.hitter.key, &wanted.pid, sizeof(wanted.pid));
	uint32_t index = map_get(&owners->first_by_task, task_key);

	if (index != MAP_MISSING) {
		*recent = (struct recent_owner){ recent_key, index };
		return &owners->first[index];
	}
	if (owners->first_count == OWNERS_BY_PID)
		return owner_by_name(owners, &wanted, err);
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
	uint64_t key = 2 * intern_serial(request->owner) + (request->type.op == IO_WRITE);
	struct recent_owner *recent = &owners->recent[(uint32_t)key % OWNERS_RECENT];
	struct owner *owner = recent->key == key ?
				      &owners->first[recent->index] :
				      find_or_add_owner(owners, request, recent, key, err);

	if (!owner)
		return NULL;
	owner->hitter.weight += request_weight(bytes);
	owner->requests++;
	owner->bytes += bytes;
	owners->requests++;
	owners->bytes += bytes;
	return owner;
}

static uint32_t named_count(const struct owners *owners)
{
	return owners->first_count + owners->later.count;
}

static const struct owner *owner_at(const struct owners *owners, uint32_t index)
{
	if (index < owners->first_count)
		return &owners->first[index];
	return hitters_at(&owners->later, index - owners->first_count);
}

struct owner_summary owner_summarize(const struct owner *owner, uint64_t all_requests,
				     uint64_t all_bytes)
{
	struct owner_summary summary = {
		.pid = owner->pid,
		.is_writeback = owner->is_writeback,
		.requests = { owner->requests, all_requests },
		.bytes = { owner->bytes, all_bytes },
	};

	memcpy(summary.comm, owner->comm, sizeof(summary.comm));
	return summary;
}

static double owner_score(const struct owner_summary *owner)
{
	return load_score(owner->requests.part, owner->requests.whole, owner->bytes.part,
			  owner->bytes.whole);
}

/* Among equals, the one that came first stays ahead. */
static void insert_by_score(struct owners_summary *summary, struct owner_summary owner)
{
	uint32_t at = summary->listed;

	for (; at && owner_score(&summary->list[at - 1]) < owner_score(&owner); at--) {
		if (at < OWNERS_LISTED)
			summary->list[at] = summary->list[at - 1];
	}
	if (at < OWNERS_LISTED)
		summary->list[at] = owner;
	summary->listed += summary->listed < OWNERS_LISTED;
}

void owners_summarize(const struct owners *owners, struct owners_summary *summary,
		      struct error *err)
{
	struct owner others = { .comm = "(others)",
				.requests = owners->requests,
				.bytes = owners->bytes };

	*summary = (struct owners_summary){ .count = named_count(owners) };
	summary->list = alloc_zeroed((size_t)min_u64(summary->count + 1, OWNERS_LISTED),
				     sizeof(*summary->list), err);
	if (!summary->list)
		return;
	for (uint32_t i = 0; i < named_count(owners); i++) {
		const struct owner *owner = owner_at(owners, i);

		insert_by_score(summary, owner_summarize(owner, owners->requests, owners->bytes));
		others.requests -= owner->requests;
		others.bytes -= owner->bytes;
	}
	if (others.requests) {
		insert_by_score(summary, owner_summarize(&others, owners->requests, owners->bytes));
		summary->count = OWNERS_BY_PID + OWNERS_BY_NAME + 1;
	}
}

void owners_free(struct owners *owners)
{
	free(owners->first);
	map_free(&owners->first_by_task);
	hitters_free(&owners->later);
}
