/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Another tool's file does not say what was traced, so that is learnt from its events. */
#ifndef BLKSNOOP_IMPORT_SEEN_H
#define BLKSNOOP_IMPORT_SEEN_H

#include "model/source.h"

static inline void learn_features(struct trace_info *info, enum io_event_kind kind)
{
	/* Merges and remaps alone give no time. */
	if (kind == IO_EVENT_BIO_QUEUE || kind == IO_EVENT_BIO_COMPLETE)
		info->features |= event_table[kind].feature;
}

#endif
