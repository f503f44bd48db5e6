/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device that has requests and completes none. */
#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"
#include "render/units.h"

static bool has_issued_request(const struct device_summary *disk)
{
	for (uint32_t i = 0; i < disk->stuck_listed; i++) {
		if (disk->stuck[i].issued && disk->stuck[i].op != IO_DISCARD)
			return true;
	}
	return disk->stuck_before;
}

bool explain_stuck(struct inquiry *inquiry)
{
	const struct device_summary *disk = inquiry->disk;

	if (!inquiry->episode->is_open || !disk || disk->finding != FINDING_STUCK ||
	    !has_issued_request(disk) || inquiry->episode->main.root == WHERE_CGROUP)
		return false;
	inquiry_blame_device(inquiry, disk->dev);
	if (disk->stuck_before)
		prose_add(&inquiry->evidence,
			  " %s is hung: it has %s request%s in flight, and completes none.",
			  disk->name, count_words(disk->stuck_before).text,
			  plural(disk->stuck_before));
	else
		prose_add(&inquiry->evidence, " %s has %s request%s stuck, the oldest for %s.",
			  disk->name, count_words(disk->stuck_count).text,
			  plural(disk->stuck_count), duration_words(disk->stuck->age_ns).text);
	inquiry_advise_checking_disk(inquiry);
	return true;
}

/* A hang that is over. A large request on a slow medium, or a flush of much data, is none. */
bool explain_silence(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct service *longest = &episode->load.longest;
	uint64_t length_ns = span_length_ns(longest->span);

	if (!inquiry->sees_all_io || !inquiry_depends_on_disk(inquiry) || length_ns < STUCK_NS ||
	    2 * length_ns < episode->main.ns || length_ns < SLOWED_FACTOR * longest->usual_ns ||
	    longest->op > IO_FLUSH || (longest->op == IO_FLUSH && longest->cached_bytes >= MIB))
		return false;
	inquiry_blame_device(inquiry, episode->disk);
	prose_add(&inquiry->evidence,
		  " %s completed nothing for %s, though such a %s usually takes %s.",
		  inquiry_device_words(inquiry, episode->disk).text, duration_words(length_ns).text,
		  io_op_name(longest->op), duration_words(longest->usual_ns).text);
	inquiry_advise_checking_disk(inquiry);
	return true;
}
