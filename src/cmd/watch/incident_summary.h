/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is said of an incident: its diagnosis, from a replay of the recording, and its line. */
#ifndef BLKSNOOP_CMD_WATCH_INCIDENT_SUMMARY_H
#define BLKSNOOP_CMD_WATCH_INCIDENT_SUMMARY_H

#include "cmd/watch/incidents.h"
#include "cmd/watch/recorder.h"
#include "report/verdict.h"

/* All that the symptoms say by themselves. */
void incident_summarize(struct fault *summary, const struct incident *incident,
			const struct device_table *devices);
/* Improves on that where it can. "report" gets the report of the whole recording. */
int incident_diagnose(struct fault *summary, const struct incident *incident,
		      const struct device_table *devices, const struct recording *recording,
		      struct report_summary *report, struct error *err);

/* What to say ahead of that report, if it would open with something else, or else nothing. */
struct prose incident_preface(const struct fault *summary, const struct incident *incident,
			      const struct report_summary *report);

struct incident_line {
	const struct incident *incident;
	const struct fault *summary;
	const struct trace_info *info;
	uint64_t start_ns; /* of the trace */
	const char *file;  /* NULL if it has not been saved */
};

void incident_write_line(const struct incident_line *line, struct outbuf *out);
void incident_write_json(const struct incident_line *line, struct outbuf *out);

#endif
