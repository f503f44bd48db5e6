/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/foreign.h"

#include "import/scan.h"

#define FIO_ADVICE "trace while fio runs: blksnoop record -o run.blk -- fio ..."

static const struct {
	const char *magic;
	const char *advice;
} magics[] = {
	{ "PERF", "a perf.data file; pipe in the output of 'perf script'" },
	{ "\3757zX", "compressed with xz; pipe it in through xzcat" },
	{ "\050\265\057\375", "compressed with zstd; pipe it in through zstdcat" },
	{ "BZh9", "compressed with bzip2; pipe it in through bzcat" },
	{ "PK\3\4", "a zip archive; unpack it, and name the trace inside" },
};

/* Each packet starts with the byte of a newline, and soon has others that no text has. */
static bool is_perfetto(const struct stream *stream)
{
	const uint8_t *p = (const uint8_t *)stream->data;

	for (size_t i = 1; p[0] == '\n' && i < min_u64(stream->end, 256); i++) {
		if ((p[i] && p[i] < '\a') || (p[i] >= 0x10 && p[i] <= 0x1a))
			return true;
	}
	return false;
}

const char *foreign_binary(const struct stream *stream)
{
	const char *p = stream->data;

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		if (stream_starts_with(stream, magics[i].magic) && memchr(p, 0, stream->end))
			return magics[i].advice;
	}
	if (stream->end >= 4 && p[0] && !p[1] && p[2] && !p[3])
		return "perhaps UTF-16 without a byte-order mark; "
		       "pipe it in through iconv -f UTF-16LE -t UTF-8";
	if (stream->end >= 4 && !p[0] && p[1] && !p[2] && p[3])
		return "perhaps UTF-16 without a byte-order mark; "
		       "pipe it in through iconv -f UTF-16BE -t UTF-8";
	if (is_perfetto(stream))
		return "a binary trace of Perfetto; convert it with 'traceconv systrace'";
	return NULL;
}

/* TIME, VALUE, DIRECTION, SIZE and perhaps more. */
static bool is_fio_log(const char *line)
{
	uint64_t values[4];

	for (size_t i = 0; line && i < ARRAY_SIZE(values); i++) {
		line = i ? skip_text(line, ", ") : line;
		line = line ? scan_u64(line, &values[i]) : NULL;
	}
	return line && (!*line || *line == ',') && values[2] <= 2;
}

/* MILLISECONDS [TASK/TID] block:EVENT, or a system call with its duration. */
static bool is_perf_trace(const char *line)
{
	uint64_t time;
	uint32_t decimals;
	const char *p = scan_scaled(skip_blanks(line), 3, &time, &decimals);

	return p && decimals == 3 && is_blank(*p) &&
	       (strstr(p, "block:block_") || strstr(p, " ms): "));
}

const char *foreign_text(const char *line)
{
	if (is_perf_trace(line))
		return "the text of 'perf trace'; use \"perf record -a -e 'block:*'\", "
		       "and pipe in the output of 'perf script'";
	if (is_fio_log(line) || (skip_text(line, "fio version ") && strstr(line, " iolog")))
		return "a log of fio, which has no block events; " FIO_ADVICE;
	return NULL;
}

const char *foreign_characters(const char *line)
{
	if (strstr(line, "\xc2\xa0"))
		return "has no-break spaces, as from a web page; "
		       "pipe the file in through sed 's/\\xc2\\xa0/ /g'";
	if (strstr(line, "\033["))
		return "has a terminal's colour codes; "
		       "pipe the file in through sed 's/\\x1b\\[[0-9;]*[mK]//g'";
	return NULL;
}
