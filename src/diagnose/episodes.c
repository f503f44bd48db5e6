/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/episodes.h"

#include <stdlib.h>

static void release_files(const struct episode *episode)
{
	intern_release(episode->load.top.file);
	intern_release(episode->load.own_file);
}

static void hold_files(const struct episode *episode)
{
	if (episode->load.top.file)
		intern_hold(episode->load.top.file);
	if (episode->load.own_file)
		intern_hold(episode->load.own_file);
}

static bool matters_less(const struct episode *a, const struct episode *b)
{
	return a->is_notable != b->is_notable ? b->is_notable : a->lost_ns < b->lost_ns;
}

static void add_wait(struct episode *episode, const struct episode *wait)
{
	struct span extent = span_join(episode->extent, wait->extent);
	uint64_t count = episode->count + 1, lost_ns = episode->lost_ns + wait->lost_ns;
	bool is_notable = episode->is_notable || wait->is_notable;

	if (span_length_ns(wait->span) > span_length_ns(episode->span)) {
		hold_files(wait);
		release_files(episode);
		*episode = *wait;
	}
	/* A title may be learnt late. */
	episode->victim = wait->victim;
	if (wait->load.top.party.title[0] &&
	    wait->load.top.party.key == episode->load.top.party.key)
		episode->load.top.party = wait->load.top.party;
	episode->extent = extent;
	episode->count = count;
	episode->lost_ns = lost_ns;
	episode->is_notable = is_notable;
}

void episodes_add(struct episodes *episodes, const struct episode *wait, struct error *err)
{
	struct episode *least = episodes->list, *list;

	for (uint32_t i = episodes->count; i--;) {
		struct episode *episode = &episodes->list[i];

		if (episode->key == wait->key) {
			add_wait(episode, wait);
			return;
		}
		least = matters_less(episode, least) ? episode : least;
	}
	if (episodes->count == EPISODES_MAX) {
		if (least->is_notable && !wait->is_notable)
			return;
		release_files(least);
	} else {
		list = alloc_grow(episodes->list, episodes->count, sizeof(*list), err);
		if (!list)
			return;
		episodes->list = list;
		least = &list[episodes->count++];
	}
	*least = *wait;
	hold_files(least);
}

void episodes_free(struct episodes *episodes)
{
	for (uint32_t i = 0; i < episodes->count; i++)
		release_files(&episodes->list[i]);
	free(episodes->list);
	*episodes = (struct episodes){ 0 };
}
