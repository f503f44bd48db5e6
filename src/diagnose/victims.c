/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/victims.h"

#include <string.h>

/* blksnoop-report(8) states these. */
#define LASTING_WAITS 10
#define LASTING_SHARE 4

bool is_better_victim(const struct wait *wait, const struct wait *than)
{
	if (!than)
		return true;
	return wait->waiter != than->waiter ? wait->waiter < than->waiter :
					      wait_ns(wait) > wait_ns(than);
}

static bool is_lasting(const struct place *place, uint64_t duration_ns)
{
	return place->count >= LASTING_WAITS &&
	       (place->waiting.total_ns >= duration_ns / LASTING_SHARE ||
		place->waiting.total_ns >= NS_PER_S);
}

static bool is_notable(const struct wait *wait, enum where where)
{
	return where == WHERE_FILESYSTEM || wait->there_ns >= NOTABLE_WAIT_NS;
}

static bool is_culprit_of(const struct wait *suspect, const struct wait *wait)
{
	const struct cause_name *cause = &wait->load.top.cause;

	return wait->load.role == LOAD_OF_OTHER &&
	       (!strcmp(cause->comm, suspect->task.comm) ||
		(cause->pid && cause->pid == suspect->task.pid));
}

static const struct wait *choose_victim(const struct place *place, enum where where,
					uint64_t duration_ns)
{
	const struct wait *longest = NULL, *bystander = NULL;
	bool lasting = is_lasting(place, duration_ns);

	for (uint32_t i = 0; i < place->victim_count; i++) {
		const struct wait *wait = &place->victims[i];

		if ((lasting || is_notable(wait, where)) && is_better_victim(wait, longest))
			longest = wait;
	}
	if (!longest || longest->load.role == LOAD_OF_OTHER)
		return longest;
	/* Whoever floods a disk often waits longest, but it is the others who are wronged. */
	for (uint32_t i = 0; i < place->victim_count; i++) {
		const struct wait *wait = &place->victims[i];

		if (wait->waiter == WAITER_APPLICATION && (lasting || is_notable(wait, where)) &&
		    is_culprit_of(longest, wait) && is_better_victim(wait, bystander))
			bystander = wait;
	}
	return bystander ? bystander : longest;
}

/* Leaves one of the disk and its two queues, where their waits were at the same time. */
static void join_queues(const struct device_waits *device, const struct wait *told[WHERE_COUNT])
{
	for (enum where upper = WHERE_ADMISSION; upper > WHERE_DEVICE; upper--) {
		/* The queues are meant to hold writeback. */
		if (told[upper] && told[upper]->waiter == WAITER_WRITEBACK)
			told[upper] = NULL;
	}
	for (enum where upper = WHERE_ADMISSION; upper > WHERE_DEVICE; upper--) {
		for (enum where lower = WHERE_DEVICE; told[upper] && lower < upper; lower++) {
			if (!told[lower] || !span_overlap_ns(device->places[upper]->first_to_last,
							     device->places[lower]->first_to_last))
				continue;
			if (!is_better_victim(told[upper], told[lower]))
				told[upper] = NULL;
			else if (lower != WHERE_DEVICE)
				told[lower] = NULL;
		}
	}
}

void victims_choose(const struct device_waits *device, uint64_t duration_ns,
		    const struct wait *told[WHERE_COUNT])
{
	for (enum where where = 0; where < WHERE_COUNT; where++)
		told[where] = device->places[where] ?
				      choose_victim(device->places[where], where, duration_ns) :
				      NULL;
	join_queues(device, told);
}
