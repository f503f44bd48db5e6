/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An output file that appears under its name only when it is complete. Outputs name files and
 * processes, so each is for its owner alone, whatever the umask and whatever file it replaces.
 */
#ifndef BLKSNOOP_BASE_OUTFILE_H
#define BLKSNOOP_BASE_OUTFILE_H

#include <limits.h>

#include "base/outbuf.h"

struct outfile {
	struct outbuf out; /* its "error" has the errno of any failure to create or write */
	bool open;
	bool pending;	    /* it is not in place yet; never so for a stream or a device */
	bool has_temporary; /* else it has no name at all meanwhile */
	int folder;	    /* open while it is pending */
	char name[NAME_MAX + 1], temporary[48];
};

/* Refuses a block device, and "input", which is the path of the file being read, if any. */
int outfile_check(const char *path, const char *input, struct error *err);
/* Checks as above. "-" is standard output. A symbolic link is followed, if the kernel allows it. */
int outfile_open(struct outfile *file, const char *path, const char *input, struct error *err);
/* The same for a file that all may read. It takes the mode and the owner of one that it replaces.
 */
int outfile_open_public(struct outfile *file, const char *path, const char *input,
			struct error *err);
/* Fails where outfile_open() would. Only a stream or a device is left open. */
int outfile_probe(struct outfile *file, const char *path, const char *input, struct error *err);
/*
 * For a caller that has the folder locked, and sets "name" later. What a killed run left as
 * "temporary" is replaced. Messages call the file "shown".
 */
int outfile_open_in(struct outfile *file, int folder, const char *temporary, const char *shown,
		    struct error *err);

/* Writes all that it has so far to the disk. */
int outfile_sync(struct outfile *file, struct error *err);
/* Puts the file in place before it is complete, unless err holds a failure. It stays open. */
int outfile_publish(struct outfile *file, struct error *err);
/* Puts the file in place, unless err holds a failure. Accepts a file that was never opened. */
int outfile_close(struct outfile *file, struct error *err);

#endif
