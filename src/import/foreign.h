/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the kinds of file that are not read, each with the way out. All return NULL for others. */
#ifndef BLKSNOOP_IMPORT_FOREIGN_H
#define BLKSNOOP_IMPORT_FOREIGN_H

#include "base/stream.h"

/* The results complete the sentence "FILE is ...". */
const char *foreign_binary(const struct stream *stream);
const char *foreign_text(const char *line);
/* This one completes "this line ...", for one that cannot be read. */
const char *foreign_characters(const char *line);

#endif
