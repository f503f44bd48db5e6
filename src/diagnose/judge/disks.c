/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each disk's own figures show, over the whole trace or the present interval. */
#include "diagnose/disk/members.h"

#include "diagnose/judge/candidates.h"
#include "diagnose/thresholds.h"
#include <string.h>

static bool is_chosen(const struct device_table *table, struct io_dev disk)
{
	struct chosen_extents walk = { .table = table };
	const struct io_extent *extent = chosen_extents_next(&walk);
	bool any = extent;

	while (extent && !io_dev_equal(extent->disk, disk))
		extent = chosen_extents_next(&walk);
	return extent || !any;
}

/* One that hung before the trace, or a loss, has no request to show. It must not pass for idle. */
static void add_hung_disks(struct ledger *ledger)
{
	const struct sink *sink = &ledger->sink;
	const struct device_table *table = &sink->info->devices;

	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *device = table->devices[i];
		struct ledger_disk *disk;

		if (sink_hung_ns(sink, device) < STUCK_NS || !device_is_own_disk(device) ||
		    !is_chosen(table, device->dev))
			continue;
		disk = ledger_get_disk(ledger, device->dev);
		if (disk && (device->hung_since_ns > sink->start_ns ?
				     !disk->profile.stuck_count :
				     !disk->profile.requests && !disk->profile.strays))
			disk->profile.stuck_before = device->hung;
	}
}

/* Where requests of much the same age are completing, the queue is only long. */
static bool is_stuck(const struct ledger_disk *disk, const struct device_summary *summary,
		     uint64_t now_ns)
{
	struct load_summary_of_span lately;

	if (!summary->stuck_count)
		return summary->stuck_before;
	disk_load_sum(&disk->load, (struct span){ sub_or_zero(now_ns, STUCK_NS), now_ns }, NULL,
		      &lately);
	return lately.requests < REPEATED ||
	       2 * (lately.in_disk_ns + lately.admission_ns) / lately.requests <
		       summary->stuck->age_ns / 2;
}

static void keep_to_interval(const struct ledger *ledger, struct ledger_disk *disk,
			     struct device_summary *summary)
{
	const struct stall_finder *stalls = &disk->profile.stalls;

	summary->errors -= disk->errors_before;
	summary->stalls.count =
		stalls->count && stalls->stalls[stalls->count - 1].end_ns >= ledger->interval_ns;
	summary->ceilings[0] =
		present_ceiling_find(&disk->present, &disk->profile.backlog, ledger->sink.now_ns,
				     ledger->interval_ns, !ledger->has_gap);
	summary->requests -= disk->requests_before;
}

static enum finding most_urgent_finding(const struct ledger *ledger, const struct ledger_disk *disk,
					const struct device_summary *summary)
{
	if (is_stuck(disk, summary, ledger->sink.now_ns))
		return FINDING_STUCK;
	if (summary->errors)
		return FINDING_ERRORS;
	if (summary->slow_member.factor > 0 && summary->requests)
		return FINDING_SLOW_MEMBER;
	if (summary->ceilings[0].kind != CEILING_NONE)
		return FINDING_CEILING;
	if (summary->stalls.count)
		return FINDING_STALLS;
	if (summary->requests < ENOUGH_REQUESTS)
		return FINDING_TOO_LITTLE;
	return summary->p50_ns >= SLOW_MEDIAN_NS && !ledger->interval_ns ? FINDING_SLOW :
									   FINDING_HEALTHY;
}

void judge_disks(struct ledger *ledger, const struct io_audit *audit, struct diagnosis *diagnosis)
{
	const struct sink *sink = &ledger->sink;
	const struct device_table *table = &sink->info->devices;

	add_hung_disks(ledger);
	diagnosis->disks =
		alloc_zeroed(ledger->disks.count + 1, sizeof(*diagnosis->disks), sink->err);
	if (!diagnosis->disks)
		return;
	diagnosis->disk_count = ledger->disks.count;
	for (uint32_t i = 0; i < diagnosis->disk_count; i++) {
		const struct ledger_disk *disk = ledger->disks.blocks[i];
		struct device_summary *summary = &diagnosis->disks[i];

		profile_summarize(&disk->profile, &ledger->limits, sink->now_ns - sink->start_ns,
				  summary, sink->err);
		device_table_shown_name(table, summary->dev, summary->name);
		device_table_number(table, summary->dev, summary->number);
	}
	members_compare(table, &ledger->disks.index, diagnosis->disks);
	for (uint32_t i = 0; i < diagnosis->disk_count; i++) {
		struct ledger_disk *disk = ledger->disks.blocks[i];
		struct device_summary *summary = &diagnosis->disks[i];

		if (ledger->interval_ns)
			keep_to_interval(ledger, disk, summary);
		else
			ceiling_find(&disk->profile.backlog, summary->ceilings);
		if (summary->ceilings[0].kind == CEILING_NONE && !sink->tick_ns)
			summary->ceilings[0] = stream_rate_ceiling(
				&disk->stream, &disk->profile.backlog.throughput,
				ledger->interval_ns);
		summary->finding = most_urgent_finding(ledger, disk, summary);
		/* The slow requests may be just those that the file lacks. */
		if (summary->finding == FINDING_HEALTHY &&
		    (audit->lacks & ~(uint32_t)IO_LACKS_FLUSHES))
			summary->finding = FINDING_TOO_LITTLE;
	}
}

static bool explains_flat_rate(const struct fault *fault)
{
	return why_is_hardware(fault->why) || fault->action == ACTION_RESCHEDULE;
}

static bool is_held(const struct diagnosis *diagnosis, struct io_dev disk)
{
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		if (diagnosis->faults[i].action == ACTION_PROVISION_MORE &&
		    io_dev_equal(diagnosis->faults[i].disk, disk))
			return true;
	}
	return false;
}

static void drop_ceilings(struct device_summary *disk)
{
	memset(disk->ceilings, 0, sizeof(disk->ceilings));
	if (disk->finding == FINDING_CEILING)
		disk->finding = disk->stalls.count ? FINDING_STALLS : FINDING_SLOW;
}

/* A disk whose waits are told is not healthy, whatever its own figures are. */
void correct_findings(struct diagnosis *diagnosis)
{
	for (struct device_summary *disk = diagnosis->disks;
	     disk < diagnosis->disks + diagnosis->disk_count; disk++) {
		for (uint32_t i = 0; i < diagnosis->count; i++) {
			const struct fault *fault = &diagnosis->faults[i];

			if (io_dev_equal(fault->disk, disk->dev) && explains_flat_rate(fault) &&
			    !is_held(diagnosis, disk->dev))
				drop_ceilings(disk);
			if (disk->finding == FINDING_HEALTHY && where_is_at_disk(fault->where) &&
			    io_dev_equal(fault->dev, disk->dev))
				disk->finding = FINDING_SLOW;
		}
	}
}
