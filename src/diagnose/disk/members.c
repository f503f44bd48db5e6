/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/members.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text/number.h"
#include "diagnose/thresholds.h"

/* How alike the work of two disks must be, for their latencies to be compared. */
#define SAME_AMOUNT 1.25
#define SAME_SEQUENTIAL_SHARE 0.25
#define SAME_PEAK 2
#define SAME_TIME_SHARE 0.75
/* A smaller difference of the medians harms nobody, whatever the factor. */
#define SLOW_BY_NS NS_PER_MS

struct members {
	const struct device_table *table;
	const struct map *index;
	struct device_summary *summaries;
};

static bool is_not_much_more(uint64_t amount, uint64_t other)
{
	return (double)amount <= SAME_AMOUNT * (double)other;
}

static bool is_about(uint64_t a, uint64_t b)
{
	return is_not_much_more(a, b) && is_not_much_more(b, a);
}

/* A slow disk has time to merge more, so it may get the same bytes in fewer requests. */
static bool is_same_work(const struct op_summary *a, const struct op_summary *b)
{
	return min_u64(a->count, b->count) >= ENOUGH_REQUESTS &&
	       is_not_much_more(b->count / 2, a->count) && is_about(a->bytes, b->bytes) &&
	       fabs(ratio_value(a->sequential) - ratio_value(b->sequential)) <=
		       SAME_SEQUENTIAL_SHARE;
}

/* Other work, or the same work in bursts, would explain why a disk takes longer. */
static bool is_no_busier(const struct device_summary *disk, const struct device_summary *peer,
			 enum io_op same)
{
	for (enum io_op op = IO_READ; op < IO_OP_COUNT; op++) {
		const struct op_summary *own = &disk->ops[op], *peers = &peer->ops[op];

		/* A trifle beside the common work does not count. */
		if (!is_not_much_more(sub_or_zero(own->count, disk->ops[same].count / 16),
				      peers->count) ||
		    !is_not_much_more(sub_or_zero(own->bytes, disk->ops[same].bytes / 16),
				      peers->bytes))
			return false;
	}
	return disk->sizing.windows[0].peak_iops <= SAME_PEAK * peer->sizing.windows[0].peak_iops;
}

/* Whether most of the disk's requests have a match at the peer, in the same part of the run. */
static bool is_at_same_times(const struct device_summary *disk, const struct device_summary *peer)
{
	uint64_t matched = 0;

	for (uint32_t part = 0; part < REQUEST_PARTS; part++)
		matched += min_u64(disk->requests_by_part[part], peer->requests_by_part[part]);
	return (double)matched >= SAME_TIME_SHARE * (double)disk->requests;
}

/* The ratio of the medians, or 0 where the difference is small or could be noise. */
static double times_slower(const struct op_summary *disk, const struct op_summary *peer)
{
	uint64_t median_ns = disk->p50_ns;
	uint64_t peer_ns = peer->p50_ns;

	/* A median of zero comes from a coarse clock, and is no measurement. */
	if (!peer_ns ||
	    median_ns < mul_div(SLOW_FACTOR * peer_ns, max_u64(peer->count, disk->count),
				disk->count) ||
	    median_ns < peer_ns + SLOW_BY_NS || disk->p25_ns <= peer->p75_ns)
		return 0;
	return (double)median_ns / (double)peer_ns;
}

static void compare_pair(const struct device_table *table, const struct device *stack,
			 struct device_summary *disk, const struct device_summary *peer)
{
	/* A disk that fails its requests may do so very fast. */
	if (peer->errors)
		return;
	for (enum io_op op = IO_READ; op <= IO_WRITE; op++) {
		char name[DEVICE_NAME_SIZE];
		double factor;

		if (!is_same_work(&disk->ops[op], &peer->ops[op]) ||
		    !is_no_busier(disk, peer, op) || !is_at_same_times(disk, peer))
			continue;
		factor = times_slower(&disk->ops[op], &peer->ops[op]);
		if (factor <= disk->slow_member.factor)
			continue;
		disk->slow_member.factor = factor;
		disk->slow_member.op = op;
		snprintf(disk->slow_member.stack, DEVICE_NAME_SIZE, "%s",
			 device_table_name(table, stack->dev, name));
		snprintf(disk->slow_member.peer, DEVICE_NAME_SIZE, "%s",
			 device_table_name(table, peer->dev, name));
	}
}

static struct device_summary *member_at(const struct device *stack, uint32_t extent,
					const struct members *members)
{
	uint32_t index = map_get(members->index, io_dev_key(stack->extents[extent].disk));

	return index == MAP_MISSING ? NULL : &members->summaries[index];
}

static void compare_stack(const struct device *stack, const struct members *members)
{
	for (uint32_t i = 0; i < stack->extent_count; i++) {
		struct device_summary *disk = member_at(stack, i, members);

		for (uint32_t j = 0; disk && j < stack->extent_count; j++) {
			const struct device_summary *peer = member_at(stack, j, members);

			if (peer && peer != disk)
				compare_pair(members->table, stack, disk, peer);
		}
	}
}

static void compare_stacks(const struct members *members, bool chosen)
{
	const struct device_table *table = members->table;
	const struct device *previous = NULL;

	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *stack = table->devices[i];

		/* There may be thousands of volumes on one array. */
		if (stack->chosen != chosen || stack->extent_count < 2 ||
		    (previous && devices_have_same_extents(stack, previous)))
			continue;
		compare_stack(stack, members);
		previous = stack;
	}
}

void members_compare(const struct device_table *table, const struct map *index,
		     struct device_summary *summaries)
{
	const struct members members = { table, index, summaries };

	/* Of several stacks on the same disks the first is named, so the chosen ones go first. */
	compare_stacks(&members, true);
	compare_stacks(&members, false);
}

void prose_add_slow_member(struct prose *prose, const struct device_summary *device)
{
	const struct slow_member *slow = &device->slow_member;

	prose_add(prose, "%s: %s took %.0f times as long as %s for the same %ss.", slow->stack,
		  device->name, slow->factor, slow->peer, io_op_name(slow->op));
}
