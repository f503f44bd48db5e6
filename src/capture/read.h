/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source that replays a capture, stepping over any damage. */
#ifndef BLKSNOOP_CAPTURE_READ_H
#define BLKSNOOP_CAPTURE_READ_H

#include "base/stream.h"
#include "model/source.h"

/* Takes over the stream, even if it fails. */
struct source *capture_open(struct stream *stream, struct error *err);

#endif
