/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which bios a run with chosen devices is about.
 *
 * A "volume" is a chosen dm device. It shares its disks with others, and sysfs does not say which
 * sectors are whose. A bio that reached those disks through no chosen device is "foreign".
 */
#ifndef BLKSNOOP_TRACK_BIO_BIO_SCOPE_H
#define BLKSNOOP_TRACK_BIO_BIO_SCOPE_H

#include "track/selection.h"

bool scope_has_volumes(const struct device_table *table);
/* Whether the event is of a volume, or lies on some other chosen device. */
bool scope_has_sector(const struct device_table *table, const struct io_event *event);

/* Whether all that lies beneath a stacked device is selected, so that its time can be told. */
bool scope_covers(const struct selection *selection, const struct device *stack);

#endif
