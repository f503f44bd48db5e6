/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source for any text: finds out which kind it is, and accounts for unreadable lines. */
#ifndef BLKSNOOP_IMPORT_TEXT_H
#define BLKSNOOP_IMPORT_TEXT_H

#include "base/stream.h"
#include "model/source.h"

/* Takes over the stream, even if it fails. */
struct source *text_open(struct stream *stream, struct error *err);

#endif
