/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device that times commands out, fails them or sends them back. */
#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"
#include "render/units.h"

/* Trouble at the same time is no reason for a wait that the load accounts for. */
static const struct condition *find_trouble(const struct inquiry *inquiry, enum condition_kind kind)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *found =
		inquiry_depends_on_disk(inquiry) ? inquiry_condition(inquiry, kind) : NULL;

	if (!found || episode->error || !episode->count)
		return found;
	/* Requests that fail slowly keep a disk as busy as any. */
	if (episode->load_explains &&
	    episode->load.busy_ns < SLOWED_FACTOR * episode->load.usual_ns)
		return NULL;
	return span_length_ns(episode->span) >= SLOW_WAIT_NS ? found : NULL;
}

bool explain_timeout(struct inquiry *inquiry)
{
	const struct condition *timeout = find_trouble(inquiry, CONDITION_TIMEOUT);
	const struct condition *reset = find_trouble(inquiry, CONDITION_RESET);
	const struct condition *late = find_trouble(inquiry, CONDITION_LATE_REQUEUE);
	const struct condition *any = late ? late : timeout ? timeout : reset;
	struct prose *prose = &inquiry->evidence;

	/* Where no wait ties a timeout to the failures, those are what there is to tell. */
	if (!inquiry->episode->count)
		return false;
	/* A drive that takes long over a bad sector is also retried late. */
	if (!any || (!timeout && !reset && find_trouble(inquiry, CONDITION_COMMAND_ERROR)))
		return false;
	inquiry_blame_device(inquiry, any->dev);
	if (late)
		prose_add(prose, " The driver %s %s command%s after up to %s, and tried again.",
			  timeout ? "timed out" : "took back", count_words(late->count).text,
			  plural(late->count), duration_words(late->amount).text);
	else if (timeout)
		prose_add(prose, " The driver reported %s timeout%s.",
			  count_words(timeout->count).text, plural(timeout->count));
	if (reset)
		prose_add(prose, " %s reset the device or its link.",
			  late || timeout ? "It" : "The driver");
	inquiry_advise_checking_disk(inquiry);
	return true;
}

static void add_failures(struct inquiry *inquiry, const struct condition *failure, uint64_t count)
{
	prose_add(&inquiry->evidence, " %s failed %s request%s, with %s.",
		  inquiry_device_words(inquiry, failure->dev).text, count_words(count).text,
		  plural(count), errno_words(-(int32_t)failure->amount).text);
}

bool explain_errors(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *failure = find_trouble(inquiry, CONDITION_FAILURE);
	const struct condition *retried =
		episode->load.longest.was_retried ||
				(!episode->load_explains &&
				 inquiry_condition(inquiry, CONDITION_REFUSALS)) ?
			find_trouble(inquiry, CONDITION_COMMAND_ERROR) :
			NULL;
	const struct condition *of_stack =
		episode->error || !episode->count ?
			inquiry_condition(inquiry, CONDITION_STACK_FAILURE) :
			NULL;

	if (failure) {
		inquiry_blame_device(inquiry, failure->dev);
		add_failures(inquiry, failure,
			     inquiry->disk && io_dev_equal(inquiry->disk->dev, failure->dev) ?
				     max_u64(inquiry->disk->errors, failure->count) :
				     failure->count);
	} else if (retried) {
		inquiry_blame_device(inquiry, retried->dev);
		prose_add(&inquiry->evidence,
			  " %s answered with errors, and the commands passed only on a retry.",
			  inquiry_device_words(inquiry, retried->dev).text);
	} else if (of_stack) {
		inquiry->fault->where = WHERE_STACK;
		inquiry->fault->dev = of_stack->dev;
		inquiry->fault->action = ACTION_NONE;
		add_failures(inquiry, of_stack, of_stack->count);
		prose_add(&inquiry->evidence, " No disk beneath it was seen to fail any.");
		prose_add(
			&inquiry->advice,
			" See what it is made of, with \"dmsetup status\" or in /proc/mdstat, and read the kernel's log.");
		return true;
	} else {
		return false;
	}
	inquiry_advise_checking_disk(inquiry);
	return true;
}

/* A full queue also sends requests back, but then others complete meanwhile. */
bool explain_busy(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *refusals = find_trouble(inquiry, CONDITION_REFUSALS);
	bool none_passes = episode->is_open && !episode->load.requests && refusals &&
			   refusals->span.end_ns + WINDOW_NS >= episode->span.end_ns;

	if (!refusals || refusals->count < REPEATED ||
	    !(episode->load.longest.was_retried || none_passes))
		return false;
	inquiry_blame_device(inquiry, refusals->dev);
	prose_add(&inquiry->evidence,
		  " %s sent commands back %s times in %s, and the kernel had to requeue them.",
		  inquiry_device_words(inquiry, refusals->dev).text,
		  count_words(refusals->count).text,
		  duration_words(span_length_ns(refusals->span)).text);
	prose_add(
		&inquiry->advice,
		" Check the kernel's log, and the adapter and the target: they may be overloaded or failing over.");
	return true;
}
