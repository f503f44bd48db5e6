/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that profiles each device, and what the report's three forms share. */
#ifndef BLKSNOOP_CMD_REPORT_REPORT_H
#define BLKSNOOP_CMD_REPORT_REPORT_H

#include "base/outbuf.h"
#include "diagnose/profile.h"
#include "model/sink.h"
#include "stats/heat.h"

struct report_device {
	struct profile profile; /* first, since it starts with the device number */
	bool has_heat;
	struct heat_grid heat;
	uint64_t warn_ns; /* of stuck requests, not again before this */
};

struct report {
	struct sink sink;
	struct sizing_limits limits;
	bool wants_heat;
	struct device_states states;

	/* Set when the trace ends. */
	struct report_device **devices; /* the most urgent first */
	uint32_t device_count;
	struct io_audit audit;
	uint64_t duration_ns;
};

/* The caller has zeroed it and set the options. */
void report_init(struct report *report);
void report_free(struct report *report);

const char *report_device_name(const struct report *report, const struct profile *profile,
			       char text[DEVICE_NAME_SIZE]);
enum agreement report_agreement(const struct report *report, const struct profile *profile);

static inline double report_per_second(const struct report *report, uint64_t amount)
{
	return report->duration_ns ? (double)amount * 1e9 / (double)report->duration_ns : 0;
}

#define SPARKLINE_PARTS 50

void report_write_text(const struct report *report, struct outbuf *out, bool unicode);
void report_write_json(const struct report *report, struct outbuf *out);
int report_write_html(const struct report *report, struct outbuf *out, struct error *err);

#endif
