/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One entry of a diagnosis: who waited, where, why, because of whom, and what to try. */
#ifndef BLKSNOOP_DIAGNOSE_FAULT_H
#define BLKSNOOP_DIAGNOSE_FAULT_H

#include "diagnose/disk/load.h"
#include "diagnose/party.h"
#include "model/devices.h"
#include "model/wait/wait.h"
#include "render/prose.h"

/* The enum, and the name in JSON and in the metrics. */
/* clang-format off */
#define WHYS(WHY) \
	WHY(UNKNOWN, "unknown") WHY(NEIGHBOUR, "neighbour") WHY(OWN_LOAD, "own_load") \
	WHY(LIMIT, "limit") WHY(DISCARD, "discard") WHY(MAINTENANCE, "maintenance") \
	WHY(SNAPSHOT, "snapshot") WHY(SUSPENDED, "suspended") WHY(NO_SPACE, "no_space") \
	WHY(SWAP, "swap") WHY(REFAULT, "refault") \
	WHY(SLOWED, "slowed") WHY(BUSY, "busy") WHY(ERRORS, "errors") WHY(TIMEOUT, "timeout") \
	WHY(HUNG, "hung")
/* clang-format on */

#define WHY_ENUM(id, name) WHY_##id,
#define WHY_NAME(id, name) name,

enum why {
	WHYS(WHY_ENUM) WHY_COUNT
};

enum action {
	ACTION_NONE,
	ACTION_LIMIT_CULPRIT,
	ACTION_RAISE_LIMIT,
	ACTION_PROVISION_MORE,
	ACTION_CHECK_HARDWARE,
	ACTION_RESCHEDULE,
	ACTION_RESUME,
	ACTION_FREE_SPACE,
	ACTION_ADD_MEMORY,
};

/* It holds no pointers, so it can be kept, or handed to another process. A zeroed one says nothing.
 */
struct fault {
	enum where where;
	enum where root; /* behind a lock, where its holder waited; else where the victim did */
	enum why why;
	enum action action;
	struct io_dev dev, via,
		disk; /* the slow one, the one that was used, and a disk at or under it */
	char device[DEVICE_NAME_SIZE]; /* empty if there is none */
	struct party victim, culprit;
	char cgroup[CGROUP_PATH_SIZE], path[LOAD_PATH_SIZE]; /* untrusted; empty if not known */

	struct span longest; /* of no length if no event shows a wait */
	struct span extent;
	uint64_t lost_ns, count;
	uint32_t same_as_pid; /* the worker whose entry counts this one, and tells of it; or 0 */
	bool is_repeat;	      /* the entry for a namesake of its culprit counts this one */
	bool is_open;
	struct prose text;
};

static inline const char *why_name(enum why why)
{
	static const char *const names[] = { WHYS(WHY_NAME) };

	return names[why];
}

/* NULL for none. */
static inline const char *action_name(enum action action)
{
	static const char *const names[] = {
		NULL,	      "limit_culprit", "raise_limit", "provision_more", "check_hardware",
		"reschedule", "resume",	       "free_space",  "add_memory"
	};

	return names[action];
}

/* The device itself is at fault, or may be. */
static inline bool why_is_hardware(enum why why)
{
	return why == WHY_SLOWED || why == WHY_BUSY || why == WHY_ERRORS || why == WHY_TIMEOUT ||
	       why == WHY_HUNG;
}

#endif
