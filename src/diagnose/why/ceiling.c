/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device that is held to a rate, as a cloud volume is. */
#include <math.h>

#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"
#include "render/units.h"

/* Requests that pass the queue by hide that the disk had the victim's all along. */
static uint64_t occupied_ns(const struct episode *episode)
{
	return max_u64(episode->load.busy_ns, min_u64(episode->in_disk_ns, episode->main.ns));
}

/*
 * Whether the disk went at about that rate, in one measure or the other, while it was busy. A
 * throttle may give out a second's worth at once, so a shorter wait cannot show otherwise.
 */
static bool was_at(const struct episode *episode, const struct ceiling *ceiling)
{
	const struct load_summary_of_span *load = &episode->load;
	double seconds = (double)occupied_ns(episode) / (double)NS_PER_S;
	bool is_one_step = (double)occupied_ns(episode) <= (1 + FLAT_BAND) * (double)STUCK_NS &&
			   (load->requests < REPEATED ||
			    2 * span_length_ns(load->longest.span) > load->busy_ns);

	return is_one_step ||
	       fabs(log((double)load->requests / seconds / ceiling->iops)) < log(2) ||
	       fabs(log((double)load->bytes / seconds / ceiling->bytes_per_s)) < log(2);
}

/*
 * Any disk has a flat rate under a steady flood. It is a limit if the requests queue in the device
 * itself, and either come out far slower than the device can serve one, or the load changed and
 * the rate did not. Writes that slow down under the same load may as well have filled a cache.
 */
static bool is_limit(const struct episode *episode, const struct ceiling *ceiling,
		     bool has_neighbour)
{
	const struct load_summary_of_span *load = &episode->load;
	bool queues_inside = load->in_disk_ns >= 2 * load->busy_ns;
	bool is_paced = occupied_ns(episode) >= 2 * load->usual_ns &&
			(episode->load_explains || !ceiling->before_iops);
	bool load_changed = ceiling->kind != CEILING_EITHER || ceiling->depth_changed;

	if (ceiling->under_stream)
		return true;
	if (!queues_inside ||
	    (ceiling->before_iops > 0 && 2 * load->write_ns > load->busy_ns && !load_changed))
		return false;
	return is_paced || (load_changed && episode->main.root == WHERE_DEVICE &&
			    (2 * load->busy_ns <= load->usual_ns ||
			     (!has_neighbour && load->in_disk_ns >= SLOW_FACTOR * load->usual_ns)));
}

bool explain_ceiling(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct load_share *top = 2 * episode->load.top.busy_ns >= episode->main.ns ?
					       inquiry_top_load(inquiry) :
					       NULL;
	const struct ceiling *ceiling = NULL;

	if (!inquiry->disk || !inquiry_depends_on_disk(inquiry) ||
	    episode->main.where == WHERE_MEMORY || !episode->count ||
	    2 * occupied_ns(episode) < episode->main.ns ||
	    (episode->main.root == WHERE_STACK && !episode->load_explains) ||
	    ledger_find_condition(inquiry->ledger, CONDITION_LOOP, episode->disk, episode->span))
		return false;
	for (size_t i = ARRAY_SIZE(inquiry->disk->ceilings); i--;) {
		const struct ceiling *each = &inquiry->disk->ceilings[i];

		if (each->kind != CEILING_NONE && was_at(episode, each) &&
		    is_limit(episode, each, top))
			ceiling = each;
	}
	if (!ceiling)
		return false;
	if (episode->main.where != WHERE_DIRTY_PAGES)
		inquiry_blame_device(inquiry, episode->disk);
	prose_add(&inquiry->evidence, " %s was held at ", inquiry->disk->name);
	prose_add_rate(&inquiry->evidence, ceiling);
	prose_add(&inquiry->evidence, " for %s.", duration_words(ceiling->held_ns).text);
	prose_add_step_down(&inquiry->evidence, ceiling);
	if (top)
		inquiry_blame_load(inquiry, top);
	prose_add(&inquiry->advice, " Get a volume with a higher limit, or ask less of this one.");
	return true;
}
