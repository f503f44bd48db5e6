/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user which events another tool's file lacks; see track/request/coverage.h. */
#ifndef BLKSNOOP_RUN_LACKS_H
#define BLKSNOOP_RUN_LACKS_H

#include "track/request/pairer.h"

void note_lacking_events(const struct pairer *pairer, const struct io_audit *audit);

#endif
