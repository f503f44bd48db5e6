/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Has each incident diagnosed and saved by a helper, and prints its line. While a save hangs, a
 * second helper diagnoses the later incidents, which are then not saved.
 */
#ifndef BLKSNOOP_CMD_WATCH_TELLER_H
#define BLKSNOOP_CMD_WATCH_TELLER_H

#include "cmd/watch/incidents.h"
#include "cmd/watch/recorder.h"
#include "cmd/watch/watch.h"

struct teller;

/*
 * "sink" gives the trace and its time. In a live run, notes go through the teller until its end.
 * Returns NULL with run->err set.
 */
struct teller *teller_new(struct run *run, const struct watch_options *options,
			  const struct sink *sink, struct recorder *recorder);
/* Whether the next incident had better wait, since the last is likely to be done soon. */
bool teller_is_busy(const struct teller *teller);
/* Waits for that, but not for long. */
void teller_wait(struct teller *teller);
void teller_tell(struct teller *teller, const struct incident *incident);
/* Whether it began during a save, on a disk that holds the folder. */
bool teller_may_have_caused(const struct teller *teller, const struct symptom *symptom);
/* Accepts NULL. */
void teller_end(struct teller *teller);

#endif
