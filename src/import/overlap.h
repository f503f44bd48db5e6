/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps one copy of each event where a file has several trace instances that saw the same. */
#ifndef BLKSNOOP_IMPORT_OVERLAP_H
#define BLKSNOOP_IMPORT_OVERLAP_H

#include "base/containers/map.h"
#include "model/event.h"

/* A zeroed struct is ready. */
struct overlap {
	struct map first_instances;
	bool noted;
};

/* The first instance to report a kind of event for a device is the one that counts. */
bool overlap_is_copy(struct overlap *overlap, const struct io_event *event, uint32_t instance,
		     struct error *err);
/* Tells the user, as the first copy does. */
void overlap_note(void);
void overlap_free(struct overlap *overlap);

#endif
