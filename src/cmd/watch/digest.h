/* SPDX-License-Identifier: GPL-2.0-or-later */
/* watch --digest: groups the incidents in a folder by their diagnosis. */
#ifndef BLKSNOOP_CMD_WATCH_DIGEST_H
#define BLKSNOOP_CMD_WATCH_DIGEST_H

#include "base/outbuf.h"

int digest_write(const char *dir, bool json, struct outbuf *out, struct error *err);

#endif
