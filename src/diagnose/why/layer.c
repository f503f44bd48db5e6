/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A volume or a file system that holds I/O back by itself: suspended, full, or copying. */
#include <errno.h>
#include <string.h>

#include "diagnose/why/explanation.h"
#include "render/units.h"

/* The thread of a loop device then sleeps for as long as the victim's request takes. */
static bool is_on_frozen_filesystem(const struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct conditions *conditions = &inquiry->ledger->conditions;

	for (uint32_t i = 0; inquiry_condition(inquiry, CONDITION_LOOP) && i < conditions->count;
	     i++) {
		if (conditions->list[i].kind == CONDITION_FROZEN_WORKER &&
		    2 * span_overlap_ns(conditions->list[i].span, episode->span) > episode->main.ns)
			return true;
	}
	return false;
}

/* A call that takes a path shows no device. Only the mounts of our own namespace are known. */
static const struct device *sole_writable_filesystem(const struct device_table *table)
{
	static const char *const read_only[] = { "", "squashfs", "erofs", "iso9660" };
	const struct device *found = NULL;

	for (uint32_t i = 0; i < table->count; i++) {
		bool is_writable = true;

		for (size_t j = 0; j < ARRAY_SIZE(read_only); j++)
			is_writable &= strcmp(table->devices[i]->fs_type, read_only[j]) != 0;
		if (is_writable && found)
			return NULL;
		found = is_writable ? table->devices[i] : found;
	}
	return found;
}

/* Its mount point is what fsfreeze takes. */
static void add_frozen_filesystem(struct inquiry *inquiry, bool is_beneath_loop)
{
	const struct device_table *table = &inquiry->ledger->sink.info->devices;
	const struct condition *loop = inquiry_condition(inquiry, CONDITION_LOOP);
	struct fault *fault = inquiry->fault;
	const struct device *frozen = NULL;

	if (is_beneath_loop) {
		prose_add(&inquiry->evidence,
			  " That is a loop device, whose file is on another file system.");
		frozen = device_table_find(table, io_dev_from_kernel(loop->amount));
	} else if (!io_dev_key(fault->dev) && (frozen = sole_writable_filesystem(table))) {
		fault->dev = fault->disk = device_table_disk_of(table, frozen->dev);
	}
	prose_add(&inquiry->evidence, " %s file system", is_beneath_loop ? "That" : "The");
	if (frozen && *frozen->mount_point)
		prose_add(&inquiry->evidence, ", %son %s,", is_beneath_loop ? "" : "likely that ",
			  name_words(frozen->mount_point).text);
	prose_add(&inquiry->evidence, " %s frozen.", inquiry->episode->is_open ? "is" : "was");
}

bool explain_suspended(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *suspended = inquiry_layer_condition(inquiry, CONDITION_SUSPENDED);
	bool is_frozen = episode->main.reason == SLEEP_FROZEN;

	/* Volumes share their disks, so another one counts only if the I/O was inside a stack. */
	if (!suspended && inquiry_is_inside_stack(inquiry))
		suspended = inquiry_condition(inquiry, CONDITION_SUSPENDED);
	is_frozen |= !suspended && is_on_frozen_filesystem(inquiry);
	if (suspended) {
		inquiry->fault->where = WHERE_STACK;
		inquiry->fault->dev = suspended->dev;
		prose_add(&inquiry->evidence, " %s %s suspended.",
			  inquiry_device_words(inquiry, suspended->dev).text,
			  episode->is_open ? "is" : "was");
		prose_add(
			&inquiry->advice,
			episode->is_open ?
				" Resume it with \"dmsetup resume\", once whatever suspended it is done." :
				" Look for what suspends it, such as LVM for a resize or a snapshot.");
	} else if (is_frozen) {
		inquiry->fault->where = WHERE_FILESYSTEM;
		add_frozen_filesystem(inquiry, episode->main.reason != SLEEP_FROZEN);
		prose_add(
			&inquiry->advice,
			episode->is_open ?
				" Thaw it with \"fsfreeze -u\", once whatever froze it is done." :
				" Look for what freezes it, such as a backup or a guest agent, and have that thaw it sooner.");
	}
	return suspended || is_frozen;
}

bool explain_no_space(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *full = inquiry_layer_condition(inquiry, CONDITION_NO_SPACE);

	if (!full && inquiry_is_inside_stack(inquiry))
		full = inquiry_condition(inquiry, CONDITION_NO_SPACE);
	if (!full && episode->error != -ENOSPC)
		return false;
	if (full) {
		inquiry->fault->where = WHERE_STACK;
		inquiry->fault->dev = full->dev;
		prose_add(&inquiry->evidence, " The thin pool of %s is out of data space.",
			  inquiry_device_words(inquiry, full->dev).text);
	} else {
		prose_add(
			&inquiry->evidence,
			" %s failed it with ENOSPC: the thinly provisioned storage behind it is full.",
			inquiry_device_words(inquiry, episode->main.dev).text);
	}
	prose_add(&inquiry->advice, " Extend the pool, or free space in it.");
	return true;
}

bool explain_snapshot(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *target = inquiry_layer_condition(inquiry, CONDITION_TARGET);

	if (!target || strncmp(target->text, "snapshot", strlen("snapshot")) != 0 ||
	    episode->main.root != WHERE_STACK ||
	    (episode->kind == WAIT_IO && episode->op == IO_READ))
		return false;
	inquiry->fault->where = WHERE_STACK;
	prose_add(
		&inquiry->evidence,
		" That is a %s target, where the first write to each chunk waits until the old data has been copied.",
		name_words(target->text).text);
	prose_add(
		&inquiry->advice,
		" Remove the snapshot once it has served, or take it at a quiet time; thin snapshots copy less.");
	return true;
}
