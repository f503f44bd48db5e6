/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source for blktrace's binary output: turns its records into events, in time order. */
#ifndef BLKSNOOP_IMPORT_BLKTRACE_H
#define BLKSNOOP_IMPORT_BLKTRACE_H

#include "import/blktrace_file.h"
#include "model/source.h"

/* Takes over the stream, even if it fails. */
struct source *blktrace_open(struct stream *stream, struct error *err);

#endif
