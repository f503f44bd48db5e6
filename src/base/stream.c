/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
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

/* Without the modules that a static program cannot load, glibc has only UTF-16's 16-bit subset. */
#ifdef STATIC_BINARY
#define UTF16_NAME "UCS-2"
#else
#define UTF16_NAME "UTF-16"
#endif

struct utf16 {
	iconv_t converter;
	size_t held; /* bytes of an unfinished character */
	char raw[CHUNK_SIZE + 4];
};

/* After Ctrl-C, the writer of a pipe gets a second to hand over the rest. */
static bool must_stop(const struct stream *stream)
{
	return stop_requested > (stream->regular ? 0 : 1);
}

static size_t read_memory(struct stream *stream, void *to, size_t size)
{
	if (!stream->part_count)
		return 0;
	size = (size_t)min_u64(size, stream->parts->iov_len - stream->part_offset);
	memcpy(to, (const char *)stream->parts->iov_base + stream->part_offset, size);
	stream->part_offset += size;
	if (stream->part_offset == stream->parts->iov_len) {
		stream->parts++;
		stream->part_count--;
		stream->part_offset = 0;
	}
	return size;
}

static ssize_t read_file(struct stream *stream, void *to, size_t size, struct error *err)
{
	if (stream->parts)
		return (ssize_t)read_memory(stream, to, size);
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
	uint8_t raw[CHUNK_SIZE + STREAM_MAGIC_MAX];
};

int stream_begin_inflating(struct stream *stream, struct error *err)
{
	struct gunzip *gunzip;

	if (stream->gunzip || stream->utf16)
		return error_set(err,
				 "%s has compressed data inside gzip or UTF-16; undo that first",
				 stream->name);
	gunzip = alloc_zeroed(1, sizeof(*gunzip), err);
	/* 32 has zlib take either header. */
	if (!gunzip || inflateInit2(&gunzip->z, 32 + MAX_WBITS) != Z_OK) {
		free(gunzip);
		return error_no_memory(err);
	}
	stream->gunzip = gunzip;
	gunzip->z.next_in =
		memcpy(gunzip->raw, stream->data + stream->start, stream_available(stream));
	gunzip->z.avail_in = (uInt)stream_available(stream);
	stream->start = stream->end = 0;
	stream->ended = false;
	return 0;
}

/* Tapes, tar and dd fill the last block with zeros. */
static void skip_padding(struct gunzip *gunzip)
{
	while (gunzip->between_members && gunzip->z.avail_in && !*gunzip->z.next_in) {
		gunzip->z.next_in++;
		gunzip->z.avail_in--;
	}
}

static ssize_t read_bytes(struct stream *stream, void *to, size_t size, struct error *err)
{
	struct gunzip *gunzip = stream->gunzip;

	if (!gunzip)
		return read_file(stream, to, size, err);
	gunzip->z.next_out = to;
	gunzip->z.avail_out = (uInt)size;
	for (;;) {
		int status;
		ssize_t got;

		skip_padding(gunzip);
		status = inflate(&gunzip->z, Z_NO_FLUSH);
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
int stream_begin_inflating(struct stream *stream, struct error *err)
{
	return error_set(err, "%s is compressed, and this build has no zlib; %s", stream->name,
			 stream->compressed ? "pipe it in through zcat" : "run atrace without -z");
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

/* Appends what it holds, with "added" new bytes, to the window. */
static int convert_utf16(struct stream *stream, size_t added, struct error *err)
{
	struct utf16 *utf16 = stream->utf16;
	char *from = utf16->raw, *to = stream->data + stream->end;
	size_t room = WINDOW_SIZE - stream->end;

	utf16->held += added;
	if (iconv(utf16->converter, &from, &utf16->held, &to, &room) == (size_t)-1 &&
	    errno != EINVAL)
		return error_set(err,
				 "%s has a character that is not valid " UTF16_NAME
				 "; pipe it in through iconv -c -f UTF-16 -t UTF-8",
				 stream->name);
	memmove(utf16->raw, from, utf16->held);
	stream->end = (size_t)(to - stream->data);
	return 0;
}

int stream_fill(struct stream *stream, struct error *err)
{
	struct utf16 *utf16 = stream->utf16;
	ssize_t got;

	stream->end -= stream->start;
	memmove(stream->data, stream->data + stream->start, stream->end);
	stream->start = 0;
	if (stream->end > STREAM_LINE_MAX && stream->clips_lines)
		stream->end = STREAM_LINE_MAX / 2;
	if (stream->end > STREAM_LINE_MAX)
		return error_set(err, "%s:%" PRIu64 ": the line is over 1 MiB, which is the limit",
				 stream->name, stream->line_number + 1);
	if (utf16)
		got = read_bytes(stream, utf16->raw + utf16->held, CHUNK_SIZE, err);
	else
		got = read_bytes(stream, stream->data + stream->end, CHUNK_SIZE, err);
	if (got < 0 || (utf16 && convert_utf16(stream, (size_t)got, err)))
		return -1;
	if (!utf16)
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
	while (stream->end < STREAM_MAGIC_MAX && !stream->ended) {
		ssize_t got = read_bytes(stream, stream->data + stream->end, 4096, err);

		if (got < 0)
			return -1;
		stream->end += (size_t)got;
		stream->ended = !got;
	}
	return 0;
}

bool stream_starts_with(const struct stream *stream, const char *bytes)
{
	return stream_available(stream) >= strlen(bytes) &&
	       !memcmp(stream->data + stream->start, bytes, strlen(bytes));
}

static int begin_reading(struct stream *stream, struct error *err)
{
	stream->memory = alloc_zeroed(WINDOW_SIZE + 2 * STREAM_SLACK, 1, err);
	if (!stream->memory)
		return -1;
	stream->data = stream->memory + STREAM_SLACK;
	if (peek_start(stream, err))
		return -1;
	stream->compressed = stream_starts_with(stream, "\x1f\x8b");
	if (stream->compressed && (stream_begin_inflating(stream, err) || peek_start(stream, err)))
		return -1;
	return 0;
}

int stream_open(struct stream *stream, const char *path, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat st;

	*stream = (struct stream){ .name = is_stdin ? "standard input" : path, .line_end = '\n' };
	if (is_stdin)
		stream->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	else
		stream->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (stream->fd < 0 || fstat(stream->fd, &st))
		return error_set(err, "cannot open %s: %s", stream->name, strerror(errno));
	stream->regular = S_ISREG(st.st_mode) && st.st_size;
	stream->bytes_total = stream->regular ? (uint64_t)st.st_size : 0;
	return begin_reading(stream, err);
}

int stream_open_memory(struct stream *stream, const char *name, const struct iovec *parts,
		       size_t count, struct error *err)
{
	*stream = (struct stream){
		.name = name,
		.fd = -1,
		.regular = true,
		.parts = parts,
		.part_count = count,
	};
	return begin_reading(stream, err);
}

void stream_close(struct stream *stream)
{
	end_gunzip(stream);
	if (stream->utf16)
		iconv_close(stream->utf16->converter);
	free(stream->utf16);
	free(stream->memory);
	close_fd(&stream->fd);
}

/* The window holds at most one chunk, which is converted again. */
static int begin_utf16(struct stream *stream, const char *encoding, struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	size_t length = stream->end;

	if ((intptr_t)converter == -1)
		return error_set(err, "%s: cannot convert from %s: %s", stream->name, encoding,
				 strerror(errno));
	stream->utf16 = alloc_zeroed(1, sizeof(*stream->utf16), err);
	if (!stream->utf16) {
		iconv_close(converter);
		return -1;
	}
	stream->utf16->converter = converter;
	memcpy(stream->utf16->raw, stream->data, length);
	stream->end = 0;
	return convert_utf16(stream, length, err);
}

int stream_begin_text(struct stream *stream, struct error *err)
{
	if (stream_starts_with(stream, "\xff\xfe") && begin_utf16(stream, UTF16_NAME "LE", err))
		return -1;
	if (stream_starts_with(stream, "\xfe\xff") && begin_utf16(stream, UTF16_NAME "BE", err))
		return -1;
	if (stream_starts_with(stream, "\xef\xbb\xbf"))
		stream->start = 3;
	return 0;
}

char *stream_line(struct stream *stream, size_t *length)
{
	char *line = stream->data + stream->start;
	char *end = memchr(line, stream->line_end, stream_available(stream));

	/* Where no line feed comes at all, carriage returns end the lines. */
	if (unlikely(!end) && !stream->line_number &&
	    (stream->ended || stream_available(stream) > CHUNK_SIZE / 2)) {
		end = memchr(line, '\r', stream_available(stream));
		stream->line_end = end ? '\r' : '\n';
	}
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
