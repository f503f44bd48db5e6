/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The folder of saved incidents. All of this may block for ever, so only helpers call it. */
#ifndef BLKSNOOP_CMD_WATCH_FOLDER_H
#define BLKSNOOP_CMD_WATCH_FOLDER_H

#include "cmd/watch/recorder.h"
#include "report/summary.h"

#define INCIDENT_NAME_SIZE 160

struct saving {
	const char *dir;
	uint64_t max_bytes;
	const char *time, *device; /* for the files' names */
	const char *preface;	   /* of the report; may be empty */
	const struct recording *recording;
	const struct report_summary *summary;
};

/* Makes it if it is missing, and checks that it may be written to. */
int folder_prepare(const char *dir, struct error *err);
/* Each file appears whole or not at all. "name" gets that of the capture. */
int folder_save(const struct saving *saving, char name[INCIDENT_NAME_SIZE], struct error *err);

#endif
