/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/hung_disks.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "kernel/machine/diskstats.h"

/* The counters are read only while there are suspects, and after a loss. */
#define REVIEW_NS (100 * NS_PER_MS)
#define SEARCH_NS NS_PER_S

struct suspect {
	struct io_dev dev;
	uint64_t completed, in_flight;
	uint64_t since_ns; /* 0 for the start of the trace */
	bool announced;
};

struct hung_disks {
	struct suspect *suspects;
	uint32_t count;
	uint64_t losses; /* that a search has followed */
	uint64_t review_ns, search_ns;
};

static void read_counters(const struct facts *facts, struct diskstats *stats)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/diskstats", facts->machine->proc);
	diskstats_read_file(stats, path);
}

static bool is_suspect(const struct hung_disks *disks, struct io_dev dev)
{
	for (uint32_t i = 0; i < disks->count; i++) {
		if (io_dev_equal(disks->suspects[i].dev, dev))
			return true;
	}
	return false;
}

static void search(struct hung_disks *disks, const struct facts *facts,
		   const struct diskstats *stats, uint64_t since_ns)
{
	for (uint32_t i = 0; i < stats->count; i++) {
		const struct diskstats_row *row = &stats->rows[i];
		struct suspect *suspects;

		if (!row->in_flight || is_suspect(disks, row->dev) ||
		    !device_is_own_disk(device_table_find(&facts->info->devices, row->dev)))
			continue;
		suspects = alloc_grow(disks->suspects, disks->count, sizeof(*suspects),
				      &(struct error){ 0 });
		if (!suspects)
			return;
		disks->suspects = suspects;
		suspects[disks->count++] = (struct suspect){ .dev = row->dev,
							     .completed = row->completed,
							     .in_flight = row->in_flight,
							     .since_ns = since_ns };
	}
}

static void announce(struct facts *facts, struct suspect *suspect, uint64_t in_flight)
{
	struct io_event *event = facts_add(facts, IO_EVENT_DISK_HUNG, NULL);

	event->dev = suspect->dev;
	event->hang.in_flight = in_flight;
	event->hang.length_ns =
		sub_or_zero(facts->now_ns, max_u64(suspect->since_ns, facts->info->start_ns));
	suspect->announced = true;
}

static void review(struct hung_disks *disks, struct facts *facts, const struct diskstats *stats)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < disks->count; i++) {
		struct suspect *suspect = &disks->suspects[i];
		const struct diskstats_row *row = diskstats_find(stats, suspect->dev, 0);

		if (row && row->in_flight && row->completed == suspect->completed) {
			/* After a loss, the trace's time may be far behind the clock's. */
			if (facts->now_ns >= suspect->since_ns)
				announce(facts, suspect,
					 min_u64(row->in_flight, suspect->in_flight));
			disks->suspects[kept++] = *suspect;
		} else if (suspect->announced) {
			announce(facts, suspect, 0);
		}
	}
	disks->count = kept;
}

static bool hung_disks_open(void *state, struct facts *facts)
{
	struct diskstats stats = { 0 };

	read_counters(facts, &stats);
	search(state, facts, &stats, 0);
	diskstats_free(&stats);
	return true;
}

static void hung_disks_collect(void *state, struct facts *facts, bool last)
{
	struct hung_disks *disks = state;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC) + facts->clock_offset_ns;
	bool searches = disks->losses != facts->losses && now_ns >= disks->search_ns;
	struct diskstats stats = { 0 };

	if (!searches && !(disks->count && (last || now_ns >= disks->review_ns)))
		return;
	disks->review_ns = now_ns + REVIEW_NS;
	read_counters(facts, &stats);
	review(disks, facts, &stats);
	if (searches) {
		disks->losses = facts->losses;
		disks->search_ns = now_ns + SEARCH_NS;
		search(disks, facts, &stats, clock_ns(CLOCK_MONOTONIC) + facts->clock_offset_ns);
	}
	diskstats_free(&stats);
}

static void hung_disks_close(void *state)
{
	free(((struct hung_disks *)state)->suspects);
}

const struct fact_finder hung_disk_finder = {
	.feature = TRACE_TIMES,
	.size = sizeof(struct hung_disks),
	.open = hung_disks_open,
	.collect = hung_disks_collect,
	.close = hung_disks_close,
};
