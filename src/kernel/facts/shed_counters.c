/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/shed_counters.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text/number.h"
#include "kernel/machine/diskstats.h"
#include "kernel/tracefs/tracer.h"

/* The counters are read at most this often, and for at most this part of the time. */
#define READ_NS (150 * NS_PER_MS)
#define READ_SHARE 200
/* A stall counts as one of shed bios if the device was at work, and detail shed, so recently. */
#define RECENT_NS NS_PER_S
/* Memory is short if threads are stalled for it for this part of the time. */
#define MEMORY_STALL_SHARE 20

struct history {
	uint64_t least_in_flight; /* some kernels lose count, and never come back to 0 */
	uint64_t active_ns;	  /* when its counters last moved */
	bool is_stalled;
};

struct shed_counters {
	uint64_t due_ns, read_ns;
	struct diskstats stats;
	struct history *histories; /* one for each row */
	uint64_t memory_stall_us;
	bool is_reading; /* so that the figures above are of a moment ago */
	bool has_stall;
};

static bool is_suspended(const struct machine *machine, struct io_dev dev)
{
	char path[PATH_MAX], text[4];

	snprintf(path, sizeof(path), "%s/dev/block/%" PRIu32 ":%" PRIu32 "/dm/suspended",
		 machine->sys, dev.major, dev.minor);
	return file_read(AT_FDCWD, path, text, sizeof(text)) && *text == '1';
}

/* 0 on a kernel that does not count it. */
static uint64_t read_memory_stall_us(const struct machine *machine)
{
	char path[PATH_MAX], text[256];
	uint64_t total_us = 0;

	snprintf(path, sizeof(path), "%s/pressure/memory", machine->proc);
	if (file_read(AT_FDCWD, path, text, sizeof(text)))
		scan_after(text, "total=", &total_us);
	return total_us;
}

static bool was_shed_recently(const struct facts *facts, uint64_t now_ns)
{
	const struct budget *budget = &facts->tracer->merge.budget;

	return facts->sheddings && sub_or_zero(now_ns, budget->detail_since_ns) < RECENT_NS;
}

/* For a device whose counters stand still. What a suspended one defers is not in flight. */
static void review_stall(struct facts *facts, const struct diskstats_row *row,
			 struct history *history, uint64_t now_ns)
{
	const struct device *device = device_table_find(&facts->info->devices, row->dev);

	history->is_stalled = (history->is_stalled ||
			       (facts->tracer->merge.budget.detail_since_ns > history->active_ns &&
				now_ns < history->active_ns + RECENT_NS)) &&
			      device && device->stacked &&
			      (row->in_flight > history->least_in_flight ||
			       is_suspended(facts->machine, row->dev));
	if (!history->is_stalled)
		return;
	facts_add_condition(facts, CONDITION_STALLED, NULL,
			    (struct span){ history->active_ns, now_ns })
		->dev = row->dev;
	facts_suspect_stack(facts, row->dev);
}

/* Returns whether its I/O is slow. */
static bool review_device(struct facts *facts, const struct diskstats_row *before,
			  const struct diskstats_row *row, struct history *history, uint64_t now_ns)
{
	uint64_t completed = row->completed - before->completed;
	uint32_t spent_ms = row->spent_ms - before->spent_ms;

	if (!completed && (history->is_stalled || row->in_flight == before->in_flight ||
			   before->in_flight > history->least_in_flight)) {
		review_stall(facts, row, history, now_ns);
		return history->is_stalled;
	}
	history->active_ns = now_ns;
	history->is_stalled = false;
	return completed && spent_ms * NS_PER_MS / completed >= RISEN_LATENCY_NS;
}

static bool is_traced(const struct device_table *table, struct io_dev dev)
{
	const struct device *device = device_table_find(table, dev);

	return !device || device_may_be_traced(table, device);
}

/* Returns whether the I/O of any is slow. */
static bool read_devices(struct shed_counters *counters, struct facts *facts, uint64_t now_ns)
{
	struct diskstats stats = { 0 };
	struct history *histories;
	char path[PATH_MAX];
	bool is_slow = false;

	snprintf(path, sizeof(path), "%s/diskstats", facts->machine->proc);
	diskstats_read_file(&stats, path);
	histories = calloc(stats.count + 1, sizeof(*histories));
	if (!histories) {
		diskstats_free(&stats);
		return false;
	}
	counters->has_stall = false;
	for (uint32_t i = 0; i < stats.count; i++) {
		const struct diskstats_row *row = &stats.rows[i];
		const struct diskstats_row *before = diskstats_find(&counters->stats, row->dev, i);
		struct history *history = &histories[i];

		if (before)
			*history = counters->histories[before - counters->stats.rows];
		/* One that is new since the run began has had little time to lose count. */
		else if (!counters->read_ns)
			history->least_in_flight = row->in_flight;
		history->least_in_flight = min_u64(history->least_in_flight, row->in_flight);
		if (!before || !counters->is_reading)
			history->active_ns = row->in_flight ? now_ns : 0;
		else if (is_traced(&facts->info->devices, row->dev))
			is_slow |= review_device(facts, before, row, history, now_ns);
		counters->has_stall |= history->is_stalled;
	}
	diskstats_free(&counters->stats);
	free(counters->histories);
	counters->stats = stats;
	counters->histories = histories;
	return is_slow;
}

static void read_counters(struct shed_counters *counters, struct facts *facts, uint64_t now_ns)
{
	uint64_t stall_us = read_memory_stall_us(facts->machine);
	uint64_t stalled_ns = sub_or_zero(stall_us, counters->memory_stall_us) * NS_PER_US;

	if (read_devices(counters, facts, now_ns) ||
	    (counters->is_reading && stalled_ns * MEMORY_STALL_SHARE > now_ns - counters->read_ns))
		budget_keep_detail(&facts->tracer->merge.budget, now_ns);
	counters->memory_stall_us = stall_us;
	counters->read_ns = now_ns;
}

static bool counters_open(void *state, struct facts *facts)
{
	if (facts->tracer->merge.budget.events_per_s)
		read_counters(state, facts, facts_present_ns(facts));
	return true;
}

static void counters_collect(void *state, struct facts *facts, bool last)
{
	struct shed_counters *counters = state;
	uint64_t now_ns = facts_present_ns(facts), cpu_ns;

	if (last || now_ns < counters->due_ns)
		return;
	if (!counters->has_stall && !was_shed_recently(facts, now_ns)) {
		counters->is_reading = false;
		return;
	}
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	read_counters(counters, facts, now_ns);
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	counters->due_ns = now_ns + max_u64(READ_NS, READ_SHARE * cpu_ns);
	counters->is_reading = true;
}

static void counters_close(void *state)
{
	struct shed_counters *counters = state;

	diskstats_free(&counters->stats);
	free(counters->histories);
}

const struct fact_finder shed_counters_finder = {
	.feature = TRACE_BIOS,
	.size = sizeof(struct shed_counters),
	.open = counters_open,
	.collect = counters_collect,
	.close = counters_close,
};
