/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Load and locks: another's, or the victim's own. And what is said where nothing explains a wait.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"
#include "model/cgroup.h"
#include "render/units.h"

static void advise_limiting(struct inquiry *inquiry, const char *means)
{
	const struct party *culprit = &inquiry->fault->culprit, *victim = &inquiry->fault->victim;

	if (party_is_application(culprit)) {
		/* A limit on that one would hold the victim back too. The root cannot have any. */
		bool shares_cgroup = strlen(culprit->cgroup) > 1 &&
				     cgroup_is_within(victim->cgroup, culprit->cgroup);

		prose_add(&inquiry->advice, " Limit %s", name_words(party_name(culprit)).text);
		if (!strcmp(party_name(culprit), party_name(victim)))
			prose_add(&inquiry->advice, " (pid %" PRIu32 ")", culprit->pid);
		prose_add(&inquiry->advice, "%s with %s.",
			  shares_cgroup ? ", in a cgroup of its own," : "", means);
		return;
	}
	/* No cgroup and no priority holds a kernel thread back. */
	inquiry->fault->action = ACTION_NONE;
	prose_add(&inquiry->advice,
		  " To see whose work that is, run \"blksnoop top\" from before it starts.");
}

/* The time in a layer or a file system above a busy disk is the disk's. */
static void move_to_disk(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;

	if (episode->main.where != WHERE_DIRTY_PAGES &&
	    (!where_is_at_disk(episode->main.where) ||
	     !io_dev_equal(episode->main.dev, episode->disk)))
		inquiry_blame_device(inquiry, episode->disk);
}

static void blame_holder(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct load_share *top = &episode->load.top;

	inquiry->fault->culprit = episode->holder;
	memcpy(inquiry->fault->cgroup, episode->holder.cgroup, sizeof(episode->holder.cgroup));
	if (episode->main.where == WHERE_CPU) {
		prose_add(&inquiry->evidence, " %s had the CPU meanwhile.",
			  party_words(&episode->holder).text);
		advise_limiting(inquiry, "cpu.max, or lower its priority");
		return;
	}
	inquiry_add_holder(inquiry);
	if (top->party.key == episode->holder.key && top->file && top->file->path)
		snprintf(inquiry->fault->path, sizeof(inquiry->fault->path), "%s", top->file->path);
	if (episode->main.root == WHERE_CPU || episode->main.root == WHERE_UNKNOWN) {
		inquiry->fault->action = ACTION_NONE;
		prose_add(
			&inquiry->advice,
			" See what keeps %s from letting go; a limit on it would make that worse.",
			name_words(party_name(&episode->holder)).text);
		return;
	}
	/* A throttle would only make it hold the lock for longer. */
	prose_add(&inquiry->advice,
		  " Have %s do less at a time, or move it to another file, file system or time.",
		  name_words(party_name(&episode->holder)).text);
}

bool explain_neighbour(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct load_summary_of_span *load = &episode->load;
	const struct load_share *top = episode->load_explains ? inquiry_top_load(inquiry) : NULL;
	bool has_holder =
		episode->holder.kind == CAUSE_PROCESS && episode->holder.key != episode->victim.key;
	/* Any holder is then only waiting behind the victim's own flood. */
	bool is_flooding = episode->load_explains && episode->main.root <= WHERE_STACK &&
			   2 * load->own_ns > load->busy_ns;
	bool can_be_load = episode->main.root <= WHERE_STACK ||
			   episode->main.root == WHERE_DIRTY_PAGES || !has_holder;

	if (is_flooding || episode->main.where == WHERE_MEMORY ||
	    episode->main.root == WHERE_CGROUP || (episode->main.where == WHERE_CPU && !has_holder))
		return false;
	/* A holder that waits behind somebody's flood is a fellow victim. */
	if (has_holder && (!top || !can_be_load || top->party.key == episode->holder.key)) {
		blame_holder(inquiry);
	} else if (top && !top->party.is_tracer) {
		move_to_disk(inquiry);
		inquiry_blame_load(inquiry, top);
		advise_limiting(inquiry, "io.max, or move it to another disk or time");
	} else if (episode->load_explains && 2 * (load->own_ns + load->shared_ns) < load->busy_ns) {
		move_to_disk(inquiry);
		inquiry->fault->action = ACTION_NONE;
		prose_add(&inquiry->evidence,
			  " In those %s, %s did %s requests for others, of whom none stands out.",
			  inquiry_wait_words(inquiry).text,
			  inquiry_device_words(inquiry, episode->disk).text,
			  count_words(sub_or_zero(load->requests, load->own_requests)).text);
		prose_add(&inquiry->advice, " \"blksnoop top --by cgroup\" shows how they add up.");
	} else {
		return false;
	}
	return true;
}

bool explain_own_load(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct load_summary_of_span *load = &episode->load;
	const char *path = load->own_file ? load->own_file->path : NULL;

	if (episode->main.where == WHERE_LOCK && episode->holder.key == episode->victim.key) {
		inquiry_add_holder(inquiry);
		return true;
	}
	if (!episode->load_explains || episode->main.where == WHERE_MEMORY ||
	    episode->main.root == WHERE_CGROUP || episode->main.where == WHERE_CPU ||
	    load->own_ns < load->top.busy_ns || SLOW_FACTOR * load->own_ns < load->busy_ns)
		return false;
	move_to_disk(inquiry);
	snprintf(inquiry->fault->path, sizeof(inquiry->fault->path), "%s", path ? path : "");
	if (load->requests <= 1)
		prose_add(&inquiry->evidence, " The disk had nothing else to do meanwhile.");
	else
		prose_add(
			&inquiry->evidence,
			" It was behind its own load%s%s: in those %s, %s did %s requests and %s.",
			path ? " on " : "", name_words(path ? path : "").text,
			inquiry_wait_words(inquiry).text,
			inquiry_device_words(inquiry, episode->disk).text,
			count_words(load->requests).text, size_words((double)load->bytes).text);
	return true;
}

static void add_what_disk_did(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct service *longest = &episode->load.longest;
	uint64_t length_ns = span_length_ns(longest->span);

	if (episode->is_open && !episode->was_issued) {
		prose_add(&inquiry->evidence, " It has never been issued.");
		prose_add(&inquiry->advice,
			  " See whether the queue is stopped, and read the kernel's log.");
	} else if (!inquiry->sees_all_io) {
		prose_add(&inquiry->evidence, " Not all of that disk's I/O was traced.");
		prose_add(&inquiry->advice, " Trace the whole disk, to see what else used it.");
	} else if (2 * episode->load.busy_ns < episode->main.ns &&
		   episode->main.root != WHERE_DEVICE) {
		prose_add(&inquiry->evidence, " The disk was mostly idle meanwhile.");
		prose_add(
			&inquiry->advice,
			episode->main.root == WHERE_ADMISSION ?
				" See whether wbt or iocost holds it back: wbt_lat_usec, and the cgroups' io.cost.qos." :
				" See whether the scheduler holds it back, for its priority or by idling.");
	} else if (episode->has_flush ||
		   (longest->op == IO_FLUSH && 2 * length_ns >= episode->main.ns)) {
		prose_add(&inquiry->evidence, " Most of the wait was a flush of the disk's cache.");
		prose_add(&inquiry->advice, " Compare that with a trace from when all was well.");
	} else if (episode->load.requests &&
		   episode->in_disk_ns < SLOW_FACTOR * longest->usual_ns) {
		prose_add(&inquiry->evidence,
			  " The trace shows no time at which that disk was much quicker.");
		prose_add(
			&inquiry->advice,
			" Compare that with what it is rated for, or with a trace from when all was well.");
	} else {
		prose_add(
			&inquiry->evidence,
			" Neither the load nor the driver gave a reason; flash and shingled disks do pause at times.");
		prose_add(&inquiry->advice,
			  " Leave \"blksnoop watch\" running, to see whether it gets worse.");
	}
}

bool explain_unknown(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *target = inquiry_layer_condition(inquiry, CONDITION_TARGET);
	enum where where = episode->main.where;

	if (where == WHERE_UNKNOWN && inquiry_is_inside_stack(inquiry) &&
	    2 * episode->load.busy_ns < episode->main.ns)
		where = inquiry->fault->where = WHERE_STACK;
	/* That was inferred from a worker's I/O, and no limit has borne it out. */
	if (where == WHERE_CGROUP && episode->kind != WAIT_IO)
		inquiry->fault->where = WHERE_UNKNOWN;
	if (where_is_at_disk(where)) {
		add_what_disk_did(inquiry);
	} else if (where == WHERE_STACK) {
		if (target)
			prose_add(&inquiry->evidence, " That is a %s target.",
				  name_words(target->text).text);
		prose_add(&inquiry->advice,
			  " See what that layer does, with \"dmsetup status\" or in /proc/mdstat.");
	} else if (where == WHERE_MEMORY || where == WHERE_CPU) {
		prose_add(&inquiry->advice, " See /proc/pressure/%s, and what else runs.",
			  where_name(where));
	} else if (where == WHERE_DIRTY_PAGES) {
		prose_add(&inquiry->advice,
			  " Compare Dirty in /proc/meminfo with vm.dirty_bytes or vm.dirty_ratio.");
	} else {
		if (inquiry->hides_flushes)
			prose_add(
				&inquiry->evidence,
				" It may have been a flush: this kernel does not show how long those take.");
		prose_add(&inquiry->advice,
			  " While it lasts, /proc/PID/stack shows where it waits.");
	}
	return true;
}
