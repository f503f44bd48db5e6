/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source that reads trace-cmd's trace.dat, through libtracecmd. */
#ifndef BLKSNOOP_IMPORT_TRACE_DAT_H
#define BLKSNOOP_IMPORT_TRACE_DAT_H

#include "base/stream.h"
#include "model/source.h"

#define TRACE_DAT_MAGIC "\027\010\104tracing"

/* Takes over the stream, even if it fails. */
struct source *trace_dat_open(struct stream *stream, struct error *err);

#endif
