/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/number.h"
#include "diagnose/thresholds.h"

#define NEAR_SHARE 0.5

static struct cgroup_limit *append_limit(struct cgroup_limits *limits, uint64_t key,
					 const struct io_event *fact, struct error *err)
{
	struct cgroup_limit *all = alloc_grow(limits->limits, limits->count, sizeof(*all), err);
	size_t size = strlen(fact->text) + 1;
	char *path = all ? alloc_zeroed(size, 1, err) : NULL;

	if (all)
		limits->limits = all;
	if (!path || map_put(&limits->index, key, limits->count, err)) {
		free(path);
		return NULL;
	}
	all[limits->count] = (struct cgroup_limit){
		.path = memcpy(path, fact->text, size),
		.dev = fact->dev,
		.kind = (enum limit_kind)fact->limit.kind,
		.per_second = fact->limit.per_second,
		.version_1 = fact->limit.version == 1,
	};
	return &all[limits->count++];
}

/* A limit whose value is changed counts as another. */
static struct cgroup_limit *limit_of(struct cgroup_limits *limits, const struct io_event *fact,
				     struct error *err)
{
	const uint64_t numbers[] = { io_dev_key(fact->dev), fact->limit.kind,
				     fact->limit.per_second };
	uint64_t key =
		hash_bytes(hash_bytes(0, numbers, sizeof(numbers)), fact->text, strlen(fact->text));
	uint32_t index = map_get(&limits->index, key);

	if (index != MAP_MISSING)
		return &limits->limits[index];
	return limits->count < CGROUP_LIMITS_MAX ? append_limit(limits, key, fact, err) : NULL;
}

/* A process that is the busiest in most samples wins this vote. */
static void vote_for_victim(struct cgroup_limit *limit, const struct io_task *task)
{
	if (!limit->victim_votes)
		limit->victim = *task;
	if (limit->victim.pid == task->pid)
		limit->victim_votes++;
	else
		limit->victim_votes--;
}

static double window_share(const struct cgroup_limit *limit)
{
	return (double)limit->window_used * (double)NS_PER_S /
	       ((double)limit->per_second * (double)limit->window_ns);
}

void cgroup_limits_add(struct cgroup_limits *limits, const struct io_event *fact, struct error *err)
{
	uint64_t interval_ns = min_u64(fact->limit.interval_ns, SCALED_MAX);
	uint64_t since_last_ns;
	struct cgroup_limit *limit;

	if (fact->limit.kind >= LIMIT_KINDS || !fact->limit.per_second)
		return;
	limit = limit_of(limits, fact, err);
	if (!limit || !interval_ns)
		return;
	/* Idle intervals are not told. A short one is in the window; a long one ends it. */
	since_last_ns = sub_or_zero(fact->time_ns, limit->sampled_ns);
	if (since_last_ns > interval_ns + LASTING_NS)
		limit->window_ns = limit->window_used = 0;
	else if (since_last_ns > interval_ns + interval_ns / 2)
		interval_ns = since_last_ns;
	limit->sampled_ns = fact->time_ns;
	limit->window_ns += interval_ns;
	limit->window_used += fact->limit.used;
	if (fact->task.comm[0])
		vote_for_victim(limit, &fact->task);
	if (limit->window_ns < LASTING_NS)
		return;
	if (window_share(limit) > limit->peak_share)
		limit->peak_share = window_share(limit);
	if (window_share(limit) >= 1 - FLAT_BAND) {
		if (!limit->held_ns)
			limit->first_held_ns = sub_or_zero(fact->time_ns, limit->window_ns);
		limit->held_ns += limit->window_ns;
		limit->last_held_ns = fact->time_ns;
	}
	limit->window_ns = limit->window_used = 0;
}

double cgroup_limit_use(const struct cgroup_limit *limit)
{
	return fmax(limit->peak_share, limit->window_ns ? window_share(limit) : 0);
}

bool cgroup_limit_was_reached(const struct cgroup_limit *limit)
{
	return limit->held_ns;
}

const struct cgroup_limit *cgroup_limits_nearest(const struct cgroup_limits *limits)
{
	const struct cgroup_limit *nearest = NULL;

	for (uint32_t i = 0; i < limits->count; i++) {
		const struct cgroup_limit *limit = &limits->limits[i];

		if (!cgroup_limit_was_reached(limit) &&
		    limit->peak_share > (nearest ? nearest->peak_share : NEAR_SHARE))
			nearest = limit;
	}
	return nearest;
}

void cgroup_limits_free(struct cgroup_limits *limits)
{
	for (uint32_t i = 0; i < limits->count; i++)
		free(limits->limits[i].path);
	free(limits->limits);
	map_free(&limits->index);
	*limits = (struct cgroup_limits){ 0 };
}
