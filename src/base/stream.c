/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef HAVE_ZLIB
#include <zlib.h>
#endif

#include "base/file.h"
#include "base/stop.h"

#define CHUNK_SIZE ((size_t)128 * 1024)
/* A chunk of UTF-16 grows by at most a half. */
#define WINDOW_SIZE (STREAM_LINE_MAX + 2 * CHUNK_SIZE)

struct utf16 {
	bool big_endian;
	size_t held; /* bytes of an unfinished character */
	uint8_t raw[CHUNK_SIZE + 4];
};

/* After Ctrl-C, the writer of a pipe gets a second to hand over the rest. */
static bool must_stop(const struct stream *stream)
{
	return stop_requested > (stream->regular ? 0 : 1);
}

static ssize_t read_file(struct stream *stream, void *to, size_t size, struct error *err)
{
	while (!must_stop(stream)) {
		ssize_t got = read(stream->fd, to, size);

		if (got >= 0) {
			stream->bytes_read += (uint64_t)got;
			return got;
		}
		if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = stream->fd, .events = POLLIN }, 1, -1);
		else if (errno != EINTR)
			return error_set(err, "cannot read %s: %s", stream->name, strerror(errno));
	}
	return 0;
}

#ifdef HAVE_ZLIB
struct gunzip {
	z_stream z;
	bool between_members;
	uint8_t raw[CHUNK_SIZE];
};

static int begin_gunzip(struct stream *stream, struct error *err)
{
	struct gunzip *gunzip = alloc_zeroed(1, sizeof(*gunzip), err);

	if (!gunzip || inflateInit2(&gunzip->z, 16 + MAX_WBITS) != Z_OK) {
		free(gunzip);
		return error_no_memory(err);
	}
	stream->gunzip = gunzip;
	gunzip->z.next_in = memcpy(gunzip->raw, stream->data, stream->end);
	gunzip->z.avail_in = (uInt)stream->end;
	stream->end = 0;
	stream->ended = false;
	return 0;
}

static ssize_t read_bytes(struct stream *stream, void *to, size_t size, struct error *err)
{
	struct gunzip *gunzip = stream->gunzip;

	if (!gunzip)
		return read_file(stream, to, size, err);
	gunzip->z.next_out = to;
	gunzip->z.avail_out = (uInt)size;
	for (;;) {
		int status = inflate(&gunzip->z, Z_NO_FLUSH);
		ssize_t got;

		if (status == Z_STREAM_END)
			inflateReset(&gunzip->z);
		else if (status != Z_OK && status != Z_BUF_ERROR)
			return error_set(err, "%s: the gzip data is damaged (%s)", stream->name,
					 gunzip->z.msg ? gunzip->z.msg : "no reason given");
		if (status != Z_BUF_ERROR)
			gunzip->between_members = status == Z_STREAM_END;
		if (gunzip->z.avail_out < size)
			return (ssize_t)(size - gunzip->z.avail_out);
		if (gunzip->z.avail_in)
			continue;
		got = read_file(stream, gunzip->raw, sizeof(gunzip->raw), err);
		if (!got && !gunzip->between_members && !must_stop(stream)) {
			note("%s: the gzip data is cut short; reading what there is", stream->name);
			stream->gzip_cut = true;
		}
		if (got <= 0)
			return got;
		gunzip->z.next_in = gunzip->raw;
		gunzip->z.avail_in = (uInt)got;
	}
}

static void end_gunzip(struct stream *stream)
{
	if (stream->gunzip)
		inflateEnd(&stream->gunzip->z);
	free(stream->gunzip);
}
#else
static int begin_gunzip(struct stream *stream, struct error *err)
{
	return error_set(err, "%s is gzipped, and this build has no zlib; pipe it in through zcat",
			 stream->name);
}

static ssize_t read_bytes(struct stream *stream, void *to, size_t size, struct error *err)
{
	return read_file(stream, to, size, err);
}

static void end_gunzip(struct stream *stream)
{
	stream->gunzip = NULL;
}
#endif

static char *put_utf8(char *to, uint32_t code)
{
	uint32_t more = (uint32_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*to++ = (char)(more ? (0xff80U >> more) | code >> 6 * more : code);
	while (more--)
		*to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return to;
}

static uint32_t utf16_unit(const struct utf16 *utf16, size_t at)
{
	return (uint32_t)utf16->raw[at + !utf16->big_endian] << 8 |
	       utf16->raw[at + utf16->big_endian];
}

/* Appends what it holds, with "added" new bytes, to the window. */
static void convert_utf16(struct stream *stream, size_t added)
{
	struct utf16 *utf16 = stream->utf16;
	size_t length = utf16->held + added, at = 0;
	char *to = stream->data + stream->end;

	for (; at + 2 <= length; at += 2) {
		uint32_t code = utf16_unit(utf16, at);

		if (code >> 10 == 0x36 && at + 4 > length)
			break;
		if (code >> 10 == 0x36 && utf16_unit(utf16, at + 2) >> 10 == 0x37) {
			at += 2;
			code = 0x10000 + ((code & 0x3ff) << 10) + (utf16_unit(utf16, at) & 0x3ff);
		}
		to = put_utf8(to, code);
	}
	utf16->held = length - at;
	memmove(utf16->raw, utf16->raw + at, utf16->held);
	stream->end = (size_t)(to - stream->data);
}

int stream_fill(struct stream *stream, struct error *err)
{
	struct utf16 *utf16 = stream->utf16;
	ssize_t got;

	stream->end -= stream->start;
	memmove(stream->data, stream->data + stream->start, stream->end);
	stream->start = 0;
	if (stream->end > STREAM_LINE_MAX)
		return error_set(err, "%s:%" PRIu64 ": the line is over 1 MiB, which is the limit",
				 stream->name, stream->line_number + 1);
	if (utf16)
		got = read_bytes(stream, utf16->raw + utf16->held, CHUNK_SIZE, err);
	else
		got = read_bytes(stream, stream->data + stream->end, CHUNK_SIZE, err);
	if (got < 0)
		return -1;
	if (utf16)
		convert_utf16(stream, (size_t)got);
	else
		stream->end += (size_t)got;
	stream->ended = !got;
	/* What an interruption cut in two is no fault of the input. */
	if (stream->ended && must_stop(stream))
		stream->end = 0;
	return 0;
}

int stream_need(struct stream *stream, size_t length, struct error *err)
{
	while (stream_available(stream) < length && !stream->ended) {
		if (stream_fill(stream, err))
			return -1;
	}
	return 0;
}

/* Reads no more than it must, so that the window never holds over one chunk. */
static int peek_start(struct stream *stream, struct error *err)
{
	while (stream->end < 4 && !stream->ended) {
		ssize_t got = read_bytes(stream, stream->data + stream->end, 4096, err);

		if (got < 0)
			return -1;
		stream->end += (size_t)got;
		stream->ended = !got;
	}
	return 0;
}

int stream_open(struct stream *stream, const char *path, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat st;

	*stream = (struct stream){ .name = is_stdin ? "standard input" : path };
	if (is_stdin)
		stream->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	else
		stream->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (stream->fd < 0 || fstat(stream->fd, &st))
		return error_set(err, "cannot open %s: %s", stream->name, strerror(errno));
	stream->regular = S_ISREG(st.st_mode) && st.st_size;
	stream->bytes_total = stream->regular ? (uint64_t)st.st_size : 0;
	stream->memory = alloc_zeroed(WINDOW_SIZE + 2 * STREAM_SLACK, 1, err);
	if (!stream->memory)
		return -1;
	stream->data = stream->memory + STREAM_SLACK;
	if (peek_start(stream, err))
		return -1;
	stream->compressed = !memcmp(stream->data, "\x1f\x8b", 2);
	if (stream->compressed && (begin_gunzip(stream, err) || peek_start(stream, err)))
		return -1;
	return 0;
}

void stream_close(struct stream *stream)
{
	end_gunzip(stream);
	free(stream->utf16);
	free(stream->memory);
	close_fd(&stream->fd);
}

int stream_begin_text(struct stream *stream, struct error *err)
{
	const uint8_t *p = (const uint8_t *)stream->data;
	size_t length = stream->end;
	bool little = (p[0] == 0xff && p[1] == 0xfe) || (p[0] && !p[1] && p[2] && !p[3]);
	bool big = (p[0] == 0xfe && p[1] == 0xff) || (!p[0] && p[1] && !p[2] && p[3]);

	if (length >= 4 && length <= CHUNK_SIZE && (little || big)) {
		stream->utf16 = alloc_zeroed(1, sizeof(*stream->utf16), err);
		if (!stream->utf16)
			return -1;
		stream->utf16->big_endian = big;
		memcpy(stream->utf16->raw, p, length);
		stream->end = 0;
		convert_utf16(stream, length);
	}
	if (stream->end >= 3 && !memcmp(p, "\xef\xbb\xbf", 3))
		stream->start = 3;
	return 0;
}

char *stream_line(struct stream *stream, size_t *length)
{
	char *line = stream->data + stream->start;
	char *end = memchr(line, '\n', stream_available(stream));

	if (end) {
		stream->start = (size_t)(end + 1 - stream->data);
	} else if (stream->ended && stream_available(stream)) {
		end = stream->data + stream->end;
		stream->start = stream->end;
		stream->line_cut = true;
	} else {
		return NULL;
	}
	while (end > line && (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
		end--;
	*end = '\0';
	*length = (size_t)(end - line);
	stream->line_number++;
	return line;
}
