/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/metrics/cgroup_bytes.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text/escape.h"
#include "model/share.h"

#define CANDIDATES 32
#define MEAN_INTERVALS 8
/* Each change of places makes a new time series, so a newcomer must be clearly busier. */
#define DISPLACING_FACTOR 2

struct candidate {
	struct hitter hitter;
	uint64_t bytes[DATA_OPS];
	char path[CGROUP_PATH_SIZE];
};

static void add_share(struct cgroup_bytes *cgroups, const char *path, enum io_op op, uint64_t bytes,
		      struct error *err)
{
	uint64_t key = hash_bytes(0, path, strlen(path));
	struct candidate *candidate;

	for (uint32_t i = 0; i < CGROUPS_NAMED; i++) {
		struct named_cgroup *named = &cgroups->named[i];

		if (named->label && named->key == key) {
			named->bytes[op] += bytes;
			named->interval_bytes += bytes;
			return;
		}
	}
	cgroups->other[op] += bytes;
	if (!cgroups->candidates.capacity)
		cgroups->candidates = HITTERS_OF(struct candidate, CANDIDATES);
	candidate = hitters_add(&cgroups->candidates, key, bytes, err);
	if (!candidate)
		return;
	if (!candidate->path[0])
		snprintf(candidate->path, sizeof(candidate->path), "%s", path);
	candidate->bytes[op] += bytes;
}

void cgroup_bytes_add(struct cgroup_bytes *cgroups, const struct io_request *request,
		      struct error *err)
{
	struct io_share share = { 0 };
	enum io_op op = request->type.op;

	while (op < DATA_OPS && io_share_next(&share, request)) {
		if (share.cause->cgroup && share.cause->cgroup[0] == '/')
			add_share(cgroups, share.cause->cgroup, op, share.bytes, err);
		else
			cgroups->other[op] += share.bytes;
	}
}

static uint64_t recent_bytes(const struct named_cgroup *named)
{
	return named->label ? 1 + max_u64(named->interval_bytes, named->mean_bytes) : 0;
}

static struct named_cgroup *idlest_place(struct cgroup_bytes *cgroups)
{
	struct named_cgroup *idlest = cgroups->named;

	for (uint32_t i = 1; i < CGROUPS_NAMED; i++) {
		if (recent_bytes(&cgroups->named[i]) < recent_bytes(idlest))
			idlest = &cgroups->named[i];
	}
	return idlest;
}

static struct candidate *busiest_candidate(const struct cgroup_bytes *cgroups)
{
	struct candidate *busiest = NULL;

	for (uint32_t i = 0; i < cgroups->candidates.count; i++) {
		struct candidate *each = hitters_at(&cgroups->candidates, i);

		if (!busiest || each->hitter.weight > busiest->hitter.weight)
			busiest = each;
	}
	return busiest;
}

static void give_place(struct cgroup_bytes *cgroups, struct named_cgroup *place,
		       const struct candidate *candidate, struct error *err)
{
	char label[ESCAPE_GROWTH * CGROUP_PATH_SIZE];

	escape_into(label, sizeof(label), candidate->path, ESCAPE_TEXT);
	/* Two paths can read the same once escaped, and a series must not appear twice. */
	for (uint32_t i = 0; i < CGROUPS_NAMED; i++) {
		if (cgroups->named[i].label && !strcmp(cgroups->named[i].label, label))
			return;
	}
	free(place->label);
	*place = (struct named_cgroup){ .label = strdup(label),
					.key = candidate->hitter.key,
					.interval_bytes = candidate->hitter.weight,
					.mean_bytes = candidate->hitter.weight };
	if (!place->label)
		error_no_memory(err);
	for (enum io_op op = 0; op < DATA_OPS; op++) {
		place->bytes[op] = candidate->bytes[op];
		cgroups->other[op] -= candidate->bytes[op];
	}
}

void cgroup_bytes_settle(struct cgroup_bytes *cgroups, struct error *err)
{
	struct candidate *candidate;

	while ((candidate = busiest_candidate(cgroups))) {
		struct named_cgroup *place = idlest_place(cgroups);

		if (candidate->hitter.weight <= DISPLACING_FACTOR * recent_bytes(place))
			break;
		give_place(cgroups, place, candidate, err);
		candidate->hitter.weight = 0;
	}
	hitters_clear(&cgroups->candidates);
	for (uint32_t i = 0; i < CGROUPS_NAMED; i++) {
		struct named_cgroup *named = &cgroups->named[i];

		named->mean_bytes =
			((MEAN_INTERVALS - 1) * named->mean_bytes + named->interval_bytes) /
			MEAN_INTERVALS;
		named->interval_bytes = 0;
	}
}

void cgroup_bytes_free(struct cgroup_bytes *cgroups)
{
	for (uint32_t i = 0; i < CGROUPS_NAMED; i++)
		free(cgroups->named[i].label);
	hitters_free(&cgroups->candidates);
}
