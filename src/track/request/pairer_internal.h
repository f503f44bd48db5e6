/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the pairer's three source files share. */
#ifndef BLKSNOOP_TRACK_REQUEST_PAIRER_INTERNAL_H
#define BLKSNOOP_TRACK_REQUEST_PAIRER_INTERNAL_H

#include "track/request/pairer.h"

/* Starts a request at the first event that is seen of it. NULL on failure, with the error set. */
struct pending *pairer_begin_request(struct pairer *pairer, const struct io_event *event,
				     enum pending_state state);
/* Gives up on a request. If it was issued, the audit counts it. */
void pairer_drop_request(struct pairer *pairer, struct pending *entry);

void pairer_on_complete(struct pairer *pairer, const struct io_event *event);
/* Applies the completions of this request that were read before its issue. It may be freed. */
void pairer_take_early_completions(struct pairer *pairer, struct pending *entry,
				   const struct io_event *issue);
/*
 * A flush, or a command without data, is "silent" on a kernel that does not report its end. Call
 * this when the next flush or command comes.
 */
void pairer_retire_silent(struct pairer *pairer, struct io_dev dev, uint8_t op);
/*
 * Takes a silent request out of the device. It can still pair, if its completion comes after all.
 */
void pairer_withdraw_silent(struct pairer *pairer, struct pending *entry);

void pairer_on_requeue(struct pairer *pairer, const struct io_event *event);

#endif
