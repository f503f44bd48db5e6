/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens saved data of any kind, which is told from its content. */
#ifndef BLKSNOOP_RUN_INPUT_H
#define BLKSNOOP_RUN_INPUT_H

#include "model/source.h"

/* "-" is standard input. The path must outlive the source. */
struct source *input_open(const char *path, struct error *err);

#endif
