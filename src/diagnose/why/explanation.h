/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An explanation tests an episode for the evidence that one "why" needs, and words it.
 *
 * To add one, write a function here and in a file of this folder, and give it a row in
 * explanations.c. They are tried in the order of those rows, and the first that holds is told.
 */
#ifndef BLKSNOOP_DIAGNOSE_WHY_EXPLANATION_H
#define BLKSNOOP_DIAGNOSE_WHY_EXPLANATION_H

#include "diagnose/disk/device_summary.h"
#include "diagnose/fault.h"
#include "diagnose/ledger.h"
#include "render/units.h"

struct inquiry {
	const struct ledger *ledger;
	const struct episode *episode;
	const struct device_summary *disk; /* the episode's; may be NULL */
	bool sees_all_io; /* else other partitions' or CPUs' I/O may be missing from the load */
	bool hides_flushes;

	/* An explanation that holds may change all of these, and one that does not, none. */
	struct fault
		*fault; /* it starts out as the episode has it, with the row's why and action */
	struct prose evidence; /* whole sentences */
	struct prose advice;
};

struct explanation {
	enum why why;
	enum action action; /* the usual one */
	bool (*holds)(struct inquiry *inquiry);
	bool is_always_told; /* even if no wait was notable */
};

/* The last always holds. */
extern const struct explanation explanations[];

bool explain_suspended(struct inquiry *inquiry);
bool explain_no_space(struct inquiry *inquiry);
bool explain_snapshot(struct inquiry *inquiry);
bool explain_timeout(struct inquiry *inquiry);
bool explain_errors(struct inquiry *inquiry);
bool explain_busy(struct inquiry *inquiry);
bool explain_stuck(struct inquiry *inquiry);
bool explain_silence(struct inquiry *inquiry);
bool explain_swap(struct inquiry *inquiry);
bool explain_refault(struct inquiry *inquiry);
bool explain_memory_limit(struct inquiry *inquiry);
bool explain_memory_hog(struct inquiry *inquiry);
bool explain_cpu_limit(struct inquiry *inquiry);
bool explain_io_limit(struct inquiry *inquiry);
bool explain_ceiling(struct inquiry *inquiry);
bool explain_maintenance(struct inquiry *inquiry);
bool explain_discard(struct inquiry *inquiry);
bool explain_slow_member(struct inquiry *inquiry);
bool explain_spin_up(struct inquiry *inquiry);
bool explain_slowdown(struct inquiry *inquiry);
bool explain_slow_reads(struct inquiry *inquiry);
bool explain_neighbour(struct inquiry *inquiry);
bool explain_own_load(struct inquiry *inquiry);
bool explain_unknown(struct inquiry *inquiry);

/* What they share. */

/* A condition during the longest wait, of the episode's disk or of a device on the way to it. */
const struct condition *inquiry_condition(const struct inquiry *inquiry, enum condition_kind kind);
/* The same, but of the very device in which the time went. */
const struct condition *inquiry_layer_condition(const struct inquiry *inquiry,
						enum condition_kind kind);
/* The same, of a cgroup that has the party in it. */
const struct condition *inquiry_cgroup_condition(const struct inquiry *inquiry,
						 enum condition_kind kind,
						 const struct party *party);
/* Whether a disk that does not answer could have caused this wait. */
bool inquiry_depends_on_disk(const struct inquiry *inquiry);
bool inquiry_is_inside_stack(const struct inquiry *inquiry);
/* Makes the fault the disk's own, whichever queue or lock the victim happened to wait in. */
void inquiry_blame_device(struct inquiry *inquiry, struct io_dev dev);
/* The process that made most of the load, if that is not the victim; else NULL. */
const struct load_share *inquiry_top_load(const struct inquiry *inquiry);
/* Makes it the culprit, and says what it did. */
void inquiry_blame_load(struct inquiry *inquiry, const struct load_share *top);
/* Says what the holder of the lock was doing, if the wait was for one. */
void inquiry_add_holder(struct inquiry *inquiry);
void inquiry_advise_checking_disk(struct inquiry *inquiry);

/* "slow (dm-0)" */
struct name device_words(const struct device_table *table, struct io_dev dev);
struct name inquiry_device_words(const struct inquiry *inquiry, struct io_dev dev);
/* The length of the longest wait, which alone the figures of the load are for. */
struct words inquiry_wait_words(const struct inquiry *inquiry);
/* "dd (pid 812, backup.service)" */
struct name party_words(const struct party *party);

#endif
