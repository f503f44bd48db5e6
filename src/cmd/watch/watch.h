/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that notices incidents, keeps the events around them, and has them told and saved. */
#ifndef BLKSNOOP_CMD_WATCH_WATCH_H
#define BLKSNOOP_CMD_WATCH_WATCH_H

#include "run/run.h"

struct watch_options {
	const char *dir; /* NULL to save nothing */
	uint64_t slow_ns, keep_ns;
	uint64_t max_bytes;
	bool json;
};

struct watch;

/* Returns NULL with run->err set. From now on, no note can block the run. */
struct watch *watch_new(struct run *run, const struct watch_options *options);
/* A list, to which more may be added. */
struct sink *watch_sinks(struct watch *watch);
/* How many incidents have begun. The place is good until watch_end(). */
const uint64_t *watch_incident_count(const struct watch *watch);
/* Gives unfinished saves and output a few seconds, and frees it. Accepts NULL. */
void watch_end(struct watch *watch);

#endif
