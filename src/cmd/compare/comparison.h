/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two inputs, matched up and judged; and the forms in which that is written. */
#ifndef BLKSNOOP_CMD_COMPARE_COMPARISON_H
#define BLKSNOOP_CMD_COMPARE_COMPARISON_H

#include "cmd/compare/process_change.h"
#include "report/verdict.h"

/* The most telling of the ways in which the load differed. */
enum load_change {
	LOAD_SAME,
	LOAD_RATE,
	LOAD_SIZE,
	LOAD_MIX,
};

struct op_comparison {
	struct findings findings;
	uint32_t spans; /* how many were judged; 0 unless both runs have the op */
	struct percentile_change of[LATENCY_SPANS][PERCENTILES];
};

struct device_comparison {
	const struct device_summary *before, *after; /* one may be NULL */
	enum change change;
	enum load_change load;
	enum io_op load_op; /* where that shows */
	struct op_comparison ops[IO_OP_COUNT];
};

struct comparison {
	struct side before, after;
	struct device_comparison *devices; /* the worse first */
	uint32_t device_count;
	struct process_changes processes;
};

/* Call it when both sides have been fed. The caller frees "devices". */
int comparison_judge(struct comparison *comparison, struct error *err);

/* What changed on one device, in a sentence or a few. */
struct prose comparison_device_prose(const struct comparison *comparison,
				     const struct device_comparison *device);
struct prose comparison_process_prose(const struct process_change *process);
/* The same for all, with what casts doubt on it. */
struct prose comparison_prose(const struct comparison *comparison);
/* "+25%", or "x 3.5" from a doubling on. */
struct words growth_words(double before, double after);

void comparison_write_text(const struct comparison *comparison, struct outbuf *out);
void comparison_write_json(const struct comparison *comparison, struct outbuf *out);

static inline const char *comparison_name(const struct device_comparison *device)
{
	return (device->after ? device->after : device->before)->name;
}

static inline uint64_t comparison_requests(const struct device_comparison *device)
{
	return (device->before ? device->before->requests : 0) +
	       (device->after ? device->after->requests : 0);
}

static inline bool comparison_has_times(const struct comparison *comparison)
{
	return side_has_times(&comparison->before) && side_has_times(&comparison->after);
}

#endif
