/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An output file that appears under its name only when it is complete. */
#ifndef BLKSNOOP_BASE_OUTFILE_H
#define BLKSNOOP_BASE_OUTFILE_H

#include <limits.h>

#include "base/outbuf.h"

struct outfile {
	struct outbuf out;
	bool open;
	bool pending; /* it is not in place yet; never so for a stream or a device */
	char target[PATH_MAX];
	char temporary[PATH_MAX + 16]; /* empty while the file has no name of its own */
};

/* Refuses a block device, and "input", which is the path of the file being read, if any. */
int outfile_check(const char *path, const char *input, struct error *err);
/* Checks as above. "-" is standard output. */
int outfile_open(struct outfile *file, const char *path, const char *input, struct error *err);
/* Fails where outfile_open() would. Only a stream or a device is left open. */
int outfile_probe(struct outfile *file, const char *path, const char *input, struct error *err);

/* Puts the file in place before it is complete, unless err holds a failure. It stays open. */
int outfile_publish(struct outfile *file, struct error *err);
/* Puts the file in place, unless err holds a failure. Accepts a file that was never opened. */
int outfile_close(struct outfile *file, struct error *err);

#endif
