/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/input.h"

#include <string.h>

#include "capture/format.h"
#include "capture/read.h"
#include "import/blktrace.h"
#include "import/foreign.h"
#include "import/text.h"
#include "import/trace_dat.h"

static struct source *open_stream(struct stream *stream, struct error *err)
{
	const char *foreign = foreign_binary(stream);

	if (!memcmp(stream->data, CAPTURE_MAGIC, STREAM_MAGIC_MAX))
		return capture_open(stream, err);
	if (!memcmp(stream->data, TRACE_DAT_MAGIC, STREAM_MAGIC_MAX))
		return trace_dat_open(stream, err);
	if (blktrace_file_recognises(stream))
		return blktrace_open(stream, err);
	if (!foreign)
		return text_open(stream, err);
	error_set(err, "%s is %s", stream->name, foreign);
	stream_close(stream);
	return NULL;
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
		source->info.bytes_total = max_u64(source->info.bytes_total, stream.bytes_total);
	}
	return source;
}
