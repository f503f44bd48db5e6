/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/members.h"

#include <math.h>
#include <string.h>

/* blksnoop-report(8) states these. */
#define ENOUGH_REQUESTS 30
#define SAME_AMOUNT 1.25
#define SAME_SEQUENTIAL_SHARE 0.25
#define SAME_PEAK 2
#define SAME_TIME_PARTS 16
#define SAME_TIME_SHARE 0.75
#define SLOW_FACTOR 4
#define SLOW_BY_NS NS_PER_MS

static bool is_not_much_more(uint64_t amount, uint64_t other)
{
	return (double)amount <= SAME_AMOUNT * (double)other;
}

static bool is_about(uint64_t a, uint64_t b)
{
	return is_not_much_more(a, b) && is_not_much_more(b, a);
}

static double sequential_share(const struct op_profile *op)
{
	return (double)op->sequential / (double)max_u64(op->issues, 1);
}

static bool is_same_work(const struct op_profile *a, const struct op_profile *b)
{
	return min_u64(a->device.count, b->device.count) >= ENOUGH_REQUESTS &&
	       is_about(a->device.count, b->device.count) && is_about(a->bytes, b->bytes) &&
	       fabs(sequential_share(a) - sequential_share(b)) <= SAME_SEQUENTIAL_SHARE;
}

/* The most requests that were issued in one step of the sizing. */
static uint64_t peak_requests(const struct profile *profile)
{
	return profile->sizing.windows[0].operations.max;
}

/* Other work, or the same work in bursts, would explain why a disk takes longer. */
static bool is_no_busier(const struct profile *disk, const struct profile *peer, enum io_op same)
{
	for (enum io_op op = IO_READ; op < IO_OP_COUNT; op++) {
		const struct op_profile *own = &disk->ops[op], *peers = &peer->ops[op];

		/* A trifle beside the common work does not count. */
		if (!is_not_much_more(
			    sub_or_zero(own->device.count, disk->ops[same].device.count / 16),
			    peers->device.count) ||
		    !is_not_much_more(sub_or_zero(own->bytes, disk->ops[same].bytes / 16),
				      peers->bytes))
			return false;
	}
	return peak_requests(disk) <= SAME_PEAK * peak_requests(peer);
}

/* Whether the peer completed, in the same parts of the run, a match for most of the disk's
 * requests. */
static bool is_at_same_times(const struct profile *disk, const struct profile *peer)
{
	uint64_t matched = 0;

	for (uint32_t part = 0; part < SAME_TIME_PARTS; part++)
		matched += min_u64(timeline_requests(&disk->timeline, part, SAME_TIME_PARTS),
				   timeline_requests(&peer->timeline, part, SAME_TIME_PARTS));
	return (double)matched >= SAME_TIME_SHARE * (double)disk->requests;
}

/* The ratio of the medians, or 0 where the difference is small or could be noise. */
static double times_slower(const struct histogram *disk, const struct histogram *peer)
{
	uint64_t median_ns = histogram_permille(disk, 500);
	uint64_t peer_ns = histogram_permille(peer, 500);

	/* A median of zero comes from a coarse clock, and is no measurement. */
	if (!peer_ns || median_ns < SLOW_FACTOR * peer_ns || median_ns < peer_ns + SLOW_BY_NS ||
	    histogram_permille(disk, 250) <= histogram_permille(peer, 750))
		return 0;
	return (double)median_ns / (double)peer_ns;
}

static void compare_pair(const struct device *stack, struct profile *disk,
			 const struct profile *peer)
{
	/* A disk that fails its requests may do so very fast. */
	if (peer->errors)
		return;
	for (enum io_op op = IO_READ; op <= IO_WRITE; op++) {
		double factor;

		if (!is_same_work(&disk->ops[op], &peer->ops[op]) ||
		    !is_no_busier(disk, peer, op) || !is_at_same_times(disk, peer))
			continue;
		factor = times_slower(&disk->ops[op].device, &peer->ops[op].device);
		if (factor <= disk->slow_member.factor)
			continue;
		disk->slow_member = (struct slow_member){ factor, stack->dev, peer->dev, op };
		if (disk->finding > FINDING_SLOW_MEMBER)
			disk->finding = FINDING_SLOW_MEMBER;
	}
}

static struct profile *member_at(const struct device *stack, uint32_t extent,
				 const struct device_states *profiles)
{
	uint32_t index = map_get(&profiles->index, io_dev_key(stack->extents[extent].disk));

	return index == MAP_MISSING ? NULL : profiles->blocks[index];
}

static void compare_stack(const struct device *stack, const struct device_states *profiles)
{
	for (uint32_t i = 0; i < stack->extent_count; i++) {
		struct profile *disk = member_at(stack, i, profiles);

		for (uint32_t j = 0; disk && j < stack->extent_count; j++) {
			const struct profile *peer = member_at(stack, j, profiles);

			if (peer && peer != disk)
				compare_pair(stack, disk, peer);
		}
	}
}

static bool is_on_same_disks(const struct device *a, const struct device *b)
{
	return a->extent_count == b->extent_count &&
	       !memcmp(a->extents, b->extents, a->extent_count * sizeof(*a->extents));
}

static void compare_stacks(const struct device_table *table, bool chosen,
			   const struct device_states *profiles)
{
	const struct device *previous = NULL;

	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *stack = table->devices[i];

		/* There may be thousands of volumes on one array. */
		if (stack->chosen != chosen || stack->extent_count < 2 ||
		    (previous && is_on_same_disks(stack, previous)))
			continue;
		compare_stack(stack, profiles);
		previous = stack;
	}
}

void members_compare(const struct device_table *table, const struct device_states *profiles)
{
	/* Of several stacks on the same disks the first is named, so the chosen ones go first. */
	compare_stacks(table, true, profiles);
	compare_stacks(table, false, profiles);
}
