/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Has each incident diagnosed and saved by a helper, and prints its line. While a save hangs, a
 * second helper diagnoses the later incidents, which are then not saved.
 */
#ifndef BLKSNOOP_CMD_WATCH_INCIDENT_WRITER_H
#define BLKSNOOP_CMD_WATCH_INCIDENT_WRITER_H

#include "cmd/watch/incidents.h"
#include "cmd/watch/recorder.h"
#include "cmd/watch/watch.h"

struct incident_writer;

/*
 * "sink" gives the trace and its time. In a live run, notes go through the writer until its end.
 * Returns NULL with run->err set.
 */
struct incident_writer *incident_writer_new(struct run *run, const struct watch_options *options,
					    const struct sink *sink, struct recorder *recorder);
/* Whether the next incident had better wait, since the last is likely to be done soon. */
bool incident_writer_is_busy(const struct incident_writer *writer);
/* Waits for that, but not for long. */
void incident_writer_wait(struct incident_writer *writer);
void incident_writer_write(struct incident_writer *writer, const struct incident *incident);
/* Whether it began during a save, on a disk that holds the folder. */
bool incident_writer_may_have_caused(const struct incident_writer *writer,
				     const struct symptom *symptom);
/* Accepts NULL. */
void incident_writer_end(struct incident_writer *writer);

#endif
