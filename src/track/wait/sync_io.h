/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the calls of fsync that are in progress of each request and stacked bio that ends. */
#ifndef BLKSNOOP_TRACK_SYNC_IO_H
#define BLKSNOOP_TRACK_SYNC_IO_H

#include "model/bio.h"
#include "track/wait/syncs.h"

/* These matter only while syncs->count is not 0. */
void syncs_request_ended(struct syncs *syncs, const struct io_request *request);
void syncs_stacked_bio_ended(struct syncs *syncs, const struct io_stacked_bio *stacked);

#endif
