/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's own work on a disk: checks, rebuilds, initialisation, collection and discards. */
#include <fnmatch.h>
#include <string.h>

#include "diagnose/why/explanation.h"

#define MD_ADVICE \
	"Lower sync_speed_max in its md folder in sysfs, and sync_speed_min with it, or run that at a quiet time."
#define BTRFS_ADVICE "Pause it, or run it at a quiet time."
#define F2FS_ADVICE \
	"Keep more space free, or have it collect while idle, through gc_urgent in /sys/fs/f2fs."

static const struct work_of_thread {
	const char *comm; /* a pattern */
	const char *work, *advice;
} threads[] = {
	{ "mdX_res*", "a check, rebuild or reshape of an LVM RAID",
	  "Slow it with \"lvchange --maxrecoveryrate\" and --minrecoveryrate, or run it at a quiet time." },
	{ "md*_resync", "a RAID check, resync or rebuild", MD_ADVICE },
	{ "md*_reshape", "a RAID reshape", MD_ADVICE },
	{ "ext4lazyinit", "ext4's initialisation of a new file system",
	  "It ends by itself. Next time, give mkfs.ext4 \"-E lazy_itable_init=0\"." },
	{ "f2fs_gc*", "f2fs's garbage collection", F2FS_ADVICE },
	{ "btrfs-cleaner", "btrfs's removal of deleted snapshots",
	  "Delete snapshots at a quiet time, and fewer at once." },
};

static const struct work_of_thread *find_work(const struct party *party)
{
	for (size_t i = 0; party->is_kernel_thread && i < ARRAY_SIZE(threads); i++) {
		if (!fnmatch(threads[i].comm, party->comm, 0))
			return &threads[i];
	}
	return NULL;
}

/* By what sysfs or the log said. Its I/O may be anybody's but an application's. */
static bool explain_stated(struct inquiry *inquiry, const struct condition *stated,
			   const struct load_share *top)
{
	const struct episode *episode = inquiry->episode;
	bool is_md = stated->task.comm[0];
	bool is_its_load = !top || top->party.is_kernel_thread || !strcmp(top->party.comm, "btrfs");
	bool is_own_load = 2 * episode->load.own_ns > episode->load.busy_ns;
	bool is_its_lock =
		episode->main.where == WHERE_LOCK && !strcmp(episode->holder.comm, "btrfs");

	if (!is_its_lock && (!is_its_load || is_own_load ||
			     !(episode->load_explains || episode->main.root == WHERE_STACK)))
		return false;
	prose_add(&inquiry->evidence, " %s was in a %s%s.",
		  inquiry_device_words(inquiry, stated->dev).text, is_md ? "RAID " : "btrfs ",
		  strcmp(stated->text, "recover") ? name_words(stated->text).text : "rebuild");
	if (top && top->party.kind == CAUSE_PROCESS)
		inquiry_blame_load(inquiry, top);
	if (is_md)
		party_set(&inquiry->fault->culprit, NULL, &stated->task, false);
	else if (is_its_lock)
		inquiry->fault->culprit = episode->holder;
	prose_add(&inquiry->advice, " %s", is_md ? MD_ADVICE : BTRFS_ADVICE);
	return true;
}

bool explain_maintenance(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *stated = inquiry_condition(inquiry, CONDITION_MAINTENANCE);
	const struct load_share *top = inquiry_top_load(inquiry);
	const struct work_of_thread *work = top ? find_work(&top->party) : NULL;

	if (!inquiry_depends_on_disk(inquiry))
		return false;
	if (stated && explain_stated(inquiry, stated, top))
		return true;
	if (work && (episode->load_explains || episode->main.root == WHERE_STACK)) {
		inquiry_blame_load(inquiry, top);
		prose_add(&inquiry->evidence, " That is %s.", work->work);
		prose_add(&inquiry->advice, " %s", work->advice);
		return true;
	}
	if (episode->main.reason != SLEEP_GARBAGE_COLLECTION)
		return false;
	prose_add(&inquiry->evidence, " f2fs had to collect garbage first.");
	prose_add(&inquiry->advice, " %s", F2FS_ADVICE);
	return true;
}

bool explain_discard(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct load_share *top = inquiry_top_load(inquiry);
	/* A file system may send its discards from within a sync, in the caller's name. */
	bool is_own =
		(episode->kind == WAIT_IO && episode->op == IO_DISCARD) ||
		(episode->kind != WAIT_SYNC && 2 * episode->load.own_ns > episode->load.busy_ns);

	if (!episode->load_explains || 2 * episode->load.discard_ns < episode->load.busy_ns ||
	    (is_own && party_is_application(&episode->victim)))
		return false;
	if (top && top->op == IO_DISCARD && party_is_application(&top->party)) {
		inquiry_blame_load(inquiry, top);
		prose_add(&inquiry->advice, " Run %s at a quiet time.",
			  name_words(top->party.comm).text);
		return true;
	}
	if (top && top->op == IO_DISCARD && top->party.kind == CAUSE_PROCESS)
		inquiry->fault->culprit = top->party;
	prose_add(&inquiry->evidence,
		  " %s spent most of that time on discards that the file system sent by itself.",
		  inquiry_device_words(inquiry, episode->disk).text);
	prose_add(&inquiry->advice,
		  " Mount it without the discard option, and run fstrim at a quiet time.");
	return true;
}
