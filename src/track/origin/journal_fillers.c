/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/origin/journal_fillers.h"

#include "base/containers/map.h"

/* Fewer changes than this are no more than a sync makes by itself. */
#define FILLING_CHANGES 16
/* Where commits have no event, one begins with a write to the log after such a pause. */
#define COMMIT_GAP_NS (20 * NS_PER_MS)

static struct journal *journal_of(struct journal_fillers *fillers, struct io_dev dev)
{
	struct journal *journal = &fillers->journals[hash_u64(io_dev_key(dev)) % JOURNALS];

	if (!io_dev_equal(journal->dev, dev))
		*journal = (struct journal){ .dev = dev };
	return journal;
}

void journal_fillers_add_change(struct journal_fillers *fillers, const struct io_event *event)
{
	struct journal *journal = journal_of(fillers, event->dev);

	if (!journal->lead)
		journal->pid = event->task.pid;
	if (journal->pid == event->task.pid)
		journal->lead++;
	else
		journal->lead--;
}

static void commit(struct journal *journal)
{
	journal->filler_pid = journal->lead >= FILLING_CHANGES ? journal->pid : 0;
	journal->lead = 0;
}

void journal_fillers_begin_commit(struct journal_fillers *fillers, struct io_dev dev)
{
	struct journal *journal = journal_of(fillers, dev);

	journal->shows_commits = true;
	commit(journal);
}

uint32_t journal_fillers_find(struct journal_fillers *fillers, struct io_dev dev, uint64_t time_ns)
{
	struct journal *journal = journal_of(fillers, dev);

	if (!journal->shows_commits &&
	    (journal->lead >= FILLING_CHANGES || time_ns > journal->written_ns + COMMIT_GAP_NS))
		commit(journal);
	journal->written_ns = time_ns;
	if (journal->filler_pid) {
		journal->latest_pid = journal->filler_pid;
		journal->latest_ns = time_ns;
	}
	return journal->filler_pid;
}

uint32_t journal_fillers_find_lately(struct journal_fillers *fillers, struct io_dev dev,
				     uint64_t time_ns)
{
	struct journal *journal = journal_of(fillers, dev);

	if (time_ns > journal->latest_ns + NS_PER_S)
		return 0;
	return journal->latest_pid;
}
