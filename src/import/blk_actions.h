/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What blktrace's records mean as events, whether they come as binary or as blkparse's text. */
#ifndef BLKSNOOP_IMPORT_BLK_ACTIONS_H
#define BLKSNOOP_IMPORT_BLK_ACTIONS_H

#include "model/event_table.h"

#define BLK_FEATURES (TRACE_TIMES | TRACE_INSERTS | TRACE_CREATIONS)

/* Takes the letter by which blkparse shows an action. False for those that are not followed. */
bool blk_action_kind(char letter, enum io_event_kind *kind);
/* Takes blkparse's flags, for an event whose length is set. */
void blk_action_set_type(struct io_event *event, const char *flags, size_t length);
/* Gives a passthrough command the form that its tracepoints have. */
void blk_action_set_command(struct io_event *event, uint32_t bytes);

#endif
