/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/input.h"

#include <string.h>

#include "capture/format.h"
#include "capture/read.h"
#include "import/text.h"
#include "import/trace_dat.h"

/* stream_open() has read this much, and it tells the binary kinds from any text. */
#define MAGIC_PREFIX 4

static const struct {
	const char *magic;
	const char *advice;
} foreign[] = {
	{ "PERF", "a perf.data file; pipe in the output of 'perf script'" },
	{ "\3757zX", "compressed with xz; pipe it in through xzcat" },
	{ "\050\265\057\375", "compressed with zstd; pipe it in through zstdcat" },
	{ "BZh9", "compressed with bzip2; pipe it in through bzcat" },
};

static struct source *open_stream(struct stream *stream, struct error *err)
{
	if (!memcmp(stream->data, CAPTURE_MAGIC, MAGIC_PREFIX))
		return capture_open(stream, err);
	if (!memcmp(stream->data, TRACE_DAT_MAGIC, MAGIC_PREFIX))
		return trace_dat_open(stream, err);
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		if (!memcmp(stream->data, foreign[i].magic, MAGIC_PREFIX) &&
		    memchr(stream->data, 0, stream->end)) {
			error_set(err, "%s is %s", stream->name, foreign[i].advice);
			stream_close(stream);
			return NULL;
		}
	}
	return text_open(stream, err);
}

struct source *input_open(const char *path, struct error *err)
{
	struct stream stream;
	struct source *source;

	if (stream_open(&stream, path, err)) {
		stream_close(&stream);
		return NULL;
	}
	source = open_stream(&stream, err);
	if (source) {
		source->info.streaming = !stream.regular;
		source->info.bytes_total = stream.bytes_total;
	}
	return source;
}
