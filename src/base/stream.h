/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of a file or pipe, in a sliding window, with gzip and UTF-16 undone. */
#ifndef BLKSNOOP_BASE_STREAM_H
#define BLKSNOOP_BASE_STREAM_H

#include <sys/uio.h>

#include "base/error.h"

#define STREAM_LINE_MAX MIB
/* This many readable bytes lie on each side of the window, so that parsers can load whole words. */
#define STREAM_SLACK 64
/* Opening reads at least this many, where the input has them. */
#define STREAM_MAGIC_MAX 4

struct stream {
	const char *name; /* for messages */
	int fd;
	bool regular; /* a file, which never blocks */
	bool compressed;
	bool gzip_cut; /* the compressed data lacks its end */
	uint64_t bytes_read, bytes_total;

	char *memory, *data;
	size_t start, end;    /* the window */
	bool ended;	      /* nothing follows the window */
	uint64_t line_number; /* of the line last taken */
	bool line_cut;	      /* the input ended in the middle of it */
	char line_end;
	bool clips_lines; /* a line over the limit loses its middle, and is no error */

	/* What is left of an input that is in memory. */
	const struct iovec *parts;
	size_t part_count, part_offset;

	struct gunzip *gunzip;
	struct utf16 *utf16;
};

/* "-" is standard input. On failure too, stream_close() must follow. */
int stream_open(struct stream *stream, const char *path, struct error *err);
/* The same for parts of memory, which must outlast it. None may be empty. */
int stream_open_memory(struct stream *stream, const char *name, const struct iovec *parts,
		       size_t count, struct error *err);
void stream_close(struct stream *stream);

/* Reads once. The window may move. */
int stream_fill(struct stream *stream, struct error *err);
/* Reads until the window has this many bytes, or the input has ended. */
int stream_need(struct stream *stream, size_t length, struct error *err);
/* Looks at the window only. */
bool stream_starts_with(const struct stream *stream, const char *bytes);
/* What is in the window, and all that follows, is compressed by gzip or zlib. */
int stream_begin_inflating(struct stream *stream, struct error *err);

/* At the start of text: skips a byte-order mark, and converts UTF-16 if the mark says so. */
int stream_begin_text(struct stream *stream, struct error *err);
/* Takes a line out of the window, without trailing white space. NULL if it holds no whole one. */
char *stream_line(struct stream *stream, size_t *length);

static inline size_t stream_available(const struct stream *stream)
{
	return stream->end - stream->start;
}

#endif
