/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/judge/judge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "diagnose/judge/candidates.h"
#include "render/units.h"

const struct device_summary *diagnosis_find_disk(const struct diagnosis *diagnosis,
						 struct io_dev dev)
{
	for (uint32_t i = 0; i < diagnosis->disk_count; i++) {
		if (io_dev_equal(diagnosis->disks[i].dev, dev))
			return &diagnosis->disks[i];
	}
	return NULL;
}

static void write_text(struct fault *fault, const struct candidate *candidate,
		       const struct device_table *devices)
{
	struct prose end = { "" };

	if (fault->same_as_pid) {
		prose_add(&fault->text,
			  "%s (pid %" PRIu32 ") waited up to %s, as pid %" PRIu32 " did.",
			  name_words(party_name(&fault->victim)).text, fault->victim.pid,
			  duration_words(span_length_ns(fault->longest)).text, fault->same_as_pid);
		return;
	}
	if (candidate->others)
		prose_add(&end, " Beside pid %" PRIu32 ", %s more of that name lost %s.",
			  fault->victim.pid, count_words(candidate->others).text,
			  duration_words(candidate->others_lost_ns).text);
	if (candidate->repeats)
		prose_add(&end, " Behind %s more %s named %s, %s more was lost.",
			  count_words(candidate->repeats).text,
			  candidate->repeats > 1 ? "processes" : "process",
			  name_words(party_name(&fault->culprit)).text,
			  duration_words(candidate->repeats_lost_ns).text);
	prose_add(&end, "%s", candidate->advice.text);
	fault_write_text(fault, &candidate->episode, devices, candidate->evidence.text, end.text);
}

static void write_faults(struct candidates *all)
{
	const struct sink *sink = &all->ledger->sink;
	struct diagnosis *diagnosis = all->diagnosis;
	uint32_t count = (uint32_t)min_u64(all->count, FAULTS_MAX);

	diagnosis->faults = alloc_zeroed(count + 1, sizeof(*diagnosis->faults), sink->err);
	for (; diagnosis->faults && diagnosis->count < count; diagnosis->count++) {
		const struct candidate *candidate = &all->list[diagnosis->count];
		struct fault *fault = &diagnosis->faults[diagnosis->count];

		*fault = candidate->fault;
		if (io_dev_key(fault->dev) || fault->why == WHY_HUNG)
			device_table_shown_name(&sink->info->devices, fault->dev, fault->device);
		write_text(fault, candidate, &sink->info->devices);
	}
}

void judge(struct ledger *ledger, const struct io_audit *audit, struct diagnosis *diagnosis)
{
	struct candidates all = { .ledger = ledger, .audit = audit, .diagnosis = diagnosis };

	*diagnosis = (struct diagnosis){
		.storm_ns =
			ledger->storm_ns +
			(ledger->storm_since_ns ? ledger->sink.now_ns - ledger->storm_since_ns : 0)
	};
	judge_disks(ledger, audit, diagnosis);
	time_lost_summarize(&ledger->time_lost, &ledger->open_time_lost, &diagnosis->time_lost,
			    ledger->sink.err);
	candidates_add_episodes(&all);
	candidates_merge(&all);
	candidates_add_counted(&all);
	candidates_rank(&all);
	write_faults(&all);
	correct_findings(diagnosis);
	free(all.list);
	ledger_forget_open(ledger);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	for (uint32_t i = 0; i < diagnosis->disk_count; i++)
		device_summary_free(&diagnosis->disks[i]);
	free(diagnosis->disks);
	free(diagnosis->faults);
	free(diagnosis->time_lost.list);
	*diagnosis = (struct diagnosis){ 0 };
}
