/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The faults of a whole run, each told once: who waited, for how long, where, and behind whom. */
#ifndef BLKSNOOP_DIAGNOSE_DIAGNOSIS_H
#define BLKSNOOP_DIAGNOSE_DIAGNOSIS_H

#include "diagnose/device_summary.h"
#include "diagnose/limits.h"
#include "diagnose/waits.h"

struct fault {
	enum where where;
	struct device device; /* a copy, without extents */
	struct device via;    /* the same for that of the wait */
	struct wait wait;     /* of no length if no event shows it, as at some cgroups' limits */
	struct cgroup_limit limit;	   /* WHERE_CGROUP; it owns its path */
	const struct device_summary *disk; /* NULL for a stacked device */
	struct io_dev first_disk;	   /* beneath the device, or that itself */
	bool disks_are_fine;		   /* all beneath it were judged healthy */
};

/* The sums of all waits on one device, by where they were spent. */
struct time_spent {
	char name[DEVICE_NAME_SIZE];
	uint64_t ns[WHERE_COUNT], total_ns;
};

/* A zeroed struct is empty. */
struct diagnosis {
	struct fault *faults; /* the longest wait first */
	uint32_t count;
	struct time_spent *spent; /* the largest first */
	uint32_t spent_count;
	struct device named_stack; /* the one device that was chosen, if that is stacked */
};

struct evidence {
	const struct waits *waits;
	const struct cgroup_limits *limits;
	const struct device_table *table;
	struct device_summary *disks; /* the faults will point to these */
	uint32_t disk_count;
	uint64_t duration_ns;
};

/* It must be freed even if err is set. A disk that is at fault loses the finding "healthy". */
void diagnosis_make(const struct evidence *evidence, struct diagnosis *diagnosis,
		    struct error *err);
void diagnosis_free(struct diagnosis *diagnosis);

const char *where_name(enum where where);

#endif
