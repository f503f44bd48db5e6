/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records of one of blktrace's binary files, in either byte order, and the files of its set. */
#ifndef BLKSNOOP_IMPORT_BLKTRACE_FILE_H
#define BLKSNOOP_IMPORT_BLKTRACE_FILE_H

#include <linux/blktrace_api.h>

#include "base/stream.h"

#define BLKTRACE_FILES_MAX 4096

struct blktrace_record {
	struct blk_io_trace header; /* in this machine's byte order */
	/* As much of what follows as is ever needed, without the cgroup, and as it was written. */
	union {
		char comm[16];
		struct blk_io_trace_remap remap;
	};
};

struct blktrace_file {
	struct stream stream;
	char *path;	  /* owned, or NULL */
	uint64_t offset;  /* of the next record */
	uint64_t last_ns; /* of the last event */
	bool swapped;	  /* the last record was in the other byte order */
};

struct blktrace_set {
	struct blktrace_file *files;
	uint32_t count;
};

/* Also true of an empty file that is named as one of a set: an idle CPU leaves such a file. */
bool blktrace_file_recognises(const struct stream *stream);

/* Takes over the stream, even if it fails. NAME.blktrace.CPU brings in the other CPUs' files. */
int blktrace_set_open(struct blktrace_set *set, struct stream *stream, struct error *err);
/* Whether the numbers of its files skip a CPU; if so, gives the first. */
bool blktrace_set_lacks_cpu(const struct blktrace_set *set, uint32_t *cpu);
void blktrace_set_close(struct blktrace_set *set);

/* Takes a record out of the window. Returns 1, or 0 if that holds no whole one, or -1. */
int blktrace_file_take(struct blktrace_file *file, struct blktrace_record *record,
		       struct error *err);

#endif
