/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device that takes far longer over the same work than before, or than its fellows. */
#include "diagnose/disk/members.h"
#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"
#include "render/units.h"

bool explain_slow_member(struct inquiry *inquiry)
{
	if (!inquiry->disk || inquiry->disk->slow_member.factor <= 0 ||
	    !where_is_at_disk(inquiry->episode->main.root))
		return false;
	inquiry_blame_device(inquiry, inquiry->disk->dev);
	prose_add(&inquiry->evidence, " In ");
	prose_add_slow_member(&inquiry->evidence, inquiry->disk);
	inquiry_advise_checking_disk(inquiry);
	return true;
}

/* Requests that queue in a disk at a flat rate may be waiting for a throttle's next tokens. */
static bool queues_at_flat_rate(const struct inquiry *inquiry)
{
	const struct load_summary_of_span *load = &inquiry->episode->load;

	return inquiry->disk && inquiry->disk->ceilings[0].kind != CEILING_NONE &&
	       load->in_disk_ns >= 2 * load->busy_ns;
}

/* Whether one request, far slower than its like, took most of the wait. */
static bool was_one_slow_request(const struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	uint64_t length_ns = span_length_ns(episode->load.longest.span);

	return inquiry->sees_all_io && inquiry_depends_on_disk(inquiry) &&
	       !episode->load_explains && 2 * length_ns >= episode->main.ns &&
	       length_ns >= SLOWED_FACTOR * episode->load.longest.usual_ns;
}

/* Flash takes a while over some writes however busy it is, but not for a second. */
bool explain_spin_up(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct service *first = &episode->load.longest;

	if (!was_one_slow_request(inquiry) || first->idle_ns < STUCK_NS ||
	    span_length_ns(first->span) < (first->op == IO_READ ? NOTABLE_WAIT_NS : STUCK_NS))
		return false;
	inquiry_blame_device(inquiry, episode->disk);
	prose_add(
		&inquiry->evidence,
		" That was the disk's first request after %s or more of idling; others take %s. It likely had to spin up, or to leave a state of low power.",
		duration_words(first->idle_ns).text, duration_words(first->usual_ns).text);
	prose_add(
		&inquiry->advice,
		" To be sure, see its power management, as with \"hdparm -B\" and \"hdparm -C\".");
	return true;
}

bool explain_slowdown(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *slowed = ledger_find_condition(inquiry->ledger, CONDITION_SLOWED,
							       episode->disk, episode->span);
	bool queues_inside = episode->load.in_disk_ns >= 2 * episode->load.busy_ns;

	if (!slowed || !inquiry->sees_all_io || !inquiry_depends_on_disk(inquiry) ||
	    2 * episode->load.busy_ns < episode->main.ns ||
	    (episode->load_explains && queues_inside && inquiry_top_load(inquiry) &&
	     !slowed->follows_burst) ||
	    (slowed->op == IO_WRITE &&
	     span_length_ns(slowed->span) < (slowed->follows_burst ? STUCK_NS : LASTING_NS)))
		return false;
	/* They still come out about as fast as it ever served one, or in steps. */
	if (queues_at_flat_rate(inquiry) &&
	    (episode->load.busy_ns < 2 * episode->load.usual_ns || was_one_slow_request(inquiry)))
		return false;
	inquiry_blame_device(inquiry, episode->disk);
	prose_add(
		&inquiry->evidence,
		" For %s, the disk's %ss took up to %s where the same work had taken %s, under no more load.",
		duration_words(span_length_ns(slowed->span)).text, io_op_name(slowed->op),
		duration_words(slowed->amount).text, duration_words(slowed->before).text);
	if (!slowed->follows_burst) {
		inquiry_advise_checking_disk(inquiry);
		return true;
	}
	inquiry->fault->action = ACTION_NONE;
	prose_add(
		&inquiry->evidence,
		" That followed a burst of writes, so likely its cache was full, as on shingled disks and cheap flash, or its burst credits were spent.");
	prose_add(&inquiry->advice, " To be sure, see whether it recovers after a rest.");
	return true;
}

/* Reads have no cache to fill and nothing to erase. But one alone is too little to act on. */
bool explain_slow_reads(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct service *read = &episode->load.longest;

	if (!was_one_slow_request(inquiry) || read->op != IO_READ || queues_at_flat_rate(inquiry))
		return false;
	inquiry_blame_device(inquiry, episode->disk);
	prose_add(&inquiry->evidence,
		  " The disk completed nothing for %s, though such a read usually takes %s.",
		  duration_words(span_length_ns(read->span)).text,
		  duration_words(read->usual_ns).text);
	if (episode->count >= REPEATED &&
	    span_length_ns(episode->extent) >= 2 * span_length_ns(episode->span)) {
		inquiry_advise_checking_disk(inquiry);
	} else {
		inquiry->fault->action = ACTION_NONE;
		prose_add(&inquiry->advice,
			  " Leave \"blksnoop watch\" running, to see whether it recurs.");
	}
	return true;
}
