/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one judge. It reads the ledger, and says what is wrong with each disk and who waited why.
 * report, top, watch, compare and the metrics print its result, and decide nothing themselves.
 */
#ifndef BLKSNOOP_DIAGNOSE_JUDGE_JUDGE_H
#define BLKSNOOP_DIAGNOSE_JUDGE_JUDGE_H

#include "diagnose/disk/device_summary.h"
#include "diagnose/fault.h"
#include "diagnose/ledger.h"

/* Beyond these, the last in order are left out. */
#define FAULTS_MAX 64

/* It shares no memory with the ledger. A zeroed struct is empty. */
struct diagnosis {
	struct device_summary *disks; /* in the order of the ledger's */
	uint32_t disk_count;
	/*
	 * A device's own trouble comes first, then whoever lost most time. One that waits behind
	 * its own load, or is another's culprit, comes after those; kernel threads come last.
	 */
	struct fault *faults;
	uint32_t count;
	struct time_lost_summary time_lost;
	uint64_t storm_ns; /* for so long, short sleeps were not measured */
};

/*
 * The sink must just have been told what is stuck and open, as by run_take_stock(). "audit" is what
 * that returned. Free the result even after a failure, which is recorded in the sink's err.
 */
void judge(struct ledger *ledger, const struct io_audit *audit, struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

const struct device_summary *diagnosis_find_disk(const struct diagnosis *diagnosis,
						 struct io_dev dev);

#endif
