/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A shortage of memory: in the machine, or under a cgroup's limit. */
#include <string.h>

#include "diagnose/why/explanation.h"
#include "render/units.h"

/* The one that was short of it: the victim, or whoever held the victim's lock. */
static const struct party *find_starved(const struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;

	if (episode->main.where == WHERE_LOCK && episode->main.root == WHERE_MEMORY)
		return &episode->holder;
	return episode->main.where == WHERE_MEMORY ? &episode->victim : NULL;
}

static bool add_hog(struct inquiry *inquiry, const struct party *starved)
{
	const struct condition *hog =
		inquiry_cgroup_condition(inquiry, CONDITION_MEMORY_HOG, starved);

	if (!hog)
		return false;
	if (hog->task.pid != inquiry->episode->victim.pid)
		party_set(&inquiry->fault->culprit, NULL, &hog->task, false);
	prose_add(&inquiry->evidence, " %s had %s, counting swap.",
		  inquiry->fault->culprit.pid ? party_words(&inquiry->fault->culprit).text : "It",
		  size_words((double)hog->amount).text);
	return true;
}

static void add_shortage(struct inquiry *inquiry, const struct party *starved)
{
	const struct condition *limit =
		inquiry_cgroup_condition(inquiry, CONDITION_MEMORY_LIMIT, starved);

	if (starved != &inquiry->episode->victim) {
		inquiry_add_holder(inquiry);
		inquiry->fault->culprit = *starved;
	}
	if (limit) {
		inquiry->fault->action = ACTION_RAISE_LIMIT;
		memcpy(inquiry->fault->cgroup, limit->text, sizeof(limit->text));
		prose_add(&inquiry->evidence, " The cgroup %s was at its memory limit of %s.",
			  name_words(limit->text).text, size_words((double)limit->amount).text);
	}
	add_hog(inquiry, starved);
	if (limit) {
		prose_add(&inquiry->advice, " Raise that limit, or run less under it.");
	} else if (inquiry_cgroup_condition(inquiry, CONDITION_MEMORY_UNLIMITED, starved)) {
		prose_add(&inquiry->advice, " Add memory, or run less at once.");
	} else {
		inquiry->fault->action = ACTION_NONE;
		prose_add(&inquiry->evidence, " Its cgroup's limits on memory were not measured.");
	}
}

static bool explain_pages(struct inquiry *inquiry, enum sleep_reason reason, const char *evidence)
{
	const struct party *starved = find_starved(inquiry);

	if (!starved || inquiry->episode->main.reason != reason)
		return false;
	prose_add(&inquiry->evidence, " %s", evidence);
	add_shortage(inquiry, starved);
	return true;
}

bool explain_swap(struct inquiry *inquiry)
{
	return explain_pages(inquiry, SLEEP_SWAP, "Its memory had been swapped out.");
}

bool explain_refault(struct inquiry *inquiry)
{
	return explain_pages(inquiry, SLEEP_REFAULT,
			     "It was reading again what had been evicted from the page cache.");
}

bool explain_memory_limit(struct inquiry *inquiry)
{
	const struct party *starved = find_starved(inquiry);

	if (!starved || !inquiry_cgroup_condition(inquiry, CONDITION_MEMORY_LIMIT, starved))
		return false;
	add_shortage(inquiry, starved);
	return true;
}

bool explain_memory_hog(struct inquiry *inquiry)
{
	const struct party *starved = find_starved(inquiry);
	const struct condition *hog =
		starved ? inquiry_cgroup_condition(inquiry, CONDITION_MEMORY_HOG, starved) : NULL;

	if (!hog || hog->task.pid == inquiry->episode->victim.pid)
		return false;
	add_hog(inquiry, starved);
	prose_add(&inquiry->advice, " Limit %s with memory.high.", name_words(hog->task.comm).text);
	return true;
}
