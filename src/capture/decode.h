/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decodes the events in a capture's block. */
#ifndef BLKSNOOP_CAPTURE_DECODE_H
#define BLKSNOOP_CAPTURE_DECODE_H

#include "capture/cursor.h"
#include "capture/format.h"
#include "model/source.h"

/*
 * Decodes events up to the next record, or until the batch is full. Returns how many it passed,
 * including those of kinds that are not known.
 */
uint32_t capture_decode_events(struct capture_state *state, struct cursor *payload,
			       struct batch *batch);

#endif
