/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose load, to which file, has completed on a device since some moment; see stats/history.h. */
#ifndef BLKSNOOP_STATS_RECENT_LOAD_H
#define BLKSNOOP_STATS_RECENT_LOAD_H

#include "stats/history.h"
#include "stats/loads.h"

#define RECENT_FILES 128
/* Room for the paths that track/origin/files.h keeps. */
#define LOAD_PATH_SIZE 1032

/* A zeroed struct is ready. */
struct recent_load {
	struct history by_cause;
	struct history by_use;	 /* a "use" is one cause's reads, or its writes, of one file */
	struct recent_use *uses; /* RECENT_FILES of them, by their key */
};

/* A plain copy. A zeroed one says that nothing is known. */
struct load_share {
	/* The one with the largest share of requests plus share of bytes; it may be no process. */
	struct cause_name cause;
	struct ratio requests, bytes; /* its own, out of everyone's */
	enum io_op op;		      /* IO_READ or IO_WRITE: what most of its bytes were */

	/* The file that took over half of its bytes. */
	uint64_t use_key;
	uint64_t file_bytes;	   /* 0 if there is no such file */
	char path[LOAD_PATH_SIZE]; /* untrusted; empty if not known */
};

void recent_load_add(struct recent_load *recent, const struct io_request *request,
		     struct error *err);
/* "loads" has had the same requests, by process, and gives the names. */
void recent_load_since(struct recent_load *recent, const struct loads *loads, uint64_t since_ns,
		       struct load_share *share, struct error *err);
/* Adds a title or a path that has been learnt since the share was taken. */
void recent_load_update_names(const struct recent_load *recent, const struct loads *loads,
			      struct load_share *share);
void recent_load_free(struct recent_load *recent);

#endif
