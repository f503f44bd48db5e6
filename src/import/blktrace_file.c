/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/blktrace_file.h"

#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text/number.h"

#define SET_INFIX ".blktrace."
#define VERSION_MASK 0xffU
/* __BLK_TA_CGROUP, which older headers lack: the cgroup's ID comes first in the payload. */
#define HAS_CGROUP (1U << 8)
#define CGROUP_ID_SIZE 8

static bool is_magic(uint32_t word)
{
	return (word & ~VERSION_MASK) == BLK_IO_TRACE_MAGIC;
}

/* Where the CPU starts in "NAME.blktrace.CPU" or "NAME.blktrace.CPU.gz", or NULL. */
static const char *find_cpu(const char *path)
{
	for (const char *p = path; (p = strstr(p, SET_INFIX)); p++) {
		uint64_t cpu;
		const char *end = scan_u64(p + strlen(SET_INFIX), &cpu);

		if (end && (!*end || !strcmp(end, ".gz")))
			return p + strlen(SET_INFIX);
	}
	return NULL;
}

bool blktrace_file_recognises(const struct stream *stream)
{
	uint32_t word;

	if (!stream->end)
		return find_cpu(stream->name);
	memcpy(&word, stream->data, sizeof(word));
	/* The other three bytes are letters, so the version tells this from text. */
	word = is_magic(word) ? word : bswap_32(word);
	return is_magic(word) && (word & VERSION_MASK) < '\t';
}

static struct blktrace_file *add_file(struct blktrace_set *set, struct error *err)
{
	struct blktrace_file *files;

	if (set->count == BLKTRACE_FILES_MAX) {
		error_set(err, "%s is one of over %d files, which is the limit",
			  set->files[0].stream.name, BLKTRACE_FILES_MAX);
		return NULL;
	}
	files = alloc_grow(set->files, set->count, sizeof(*files), err);
	if (!files)
		return NULL;
	set->files = files;
	files[set->count] = (struct blktrace_file){ .stream.fd = -1 };
	return &files[set->count++];
}

/* The first "length" bytes of the path are its directory, with the slash. */
static void add_sibling(struct blktrace_set *set, const char *path, int length, const char *name,
			struct error *err)
{
	struct blktrace_file *file = add_file(set, err);

	if (file && asprintf(&file->path, "%.*s%s", length, path, name) < 0) {
		file->path = NULL;
		error_no_memory(err);
	} else if (file) {
		stream_open(&file->stream, file->path, err);
	}
}

static int add_siblings(struct blktrace_set *set, const char *path, const char *cpu,
			struct error *err)
{
	const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path, *name;
	const char *suffix = cpu + strspn(cpu, "0123456789");
	char *directory = slash ? strndup(path, (size_t)(base - path)) : strdup(".");
	DIR *list = directory ? file_list(AT_FDCWD, directory) : NULL;

	if (!list)
		error_set(err, "cannot look for the other CPUs' files beside %s: %s", path,
			  strerror(errno));
	while (!err->failed && (name = file_list_next(list))) {
		const char *other = find_cpu(name);

		if (other && other - name == cpu - base &&
		    !strncmp(name, base, (size_t)(cpu - base)) &&
		    !strcmp(other + strspn(other, "0123456789"), suffix) && strcmp(name, base) != 0)
			add_sibling(set, path, (int)(base - path), name, err);
	}
	file_list_close(list);
	free(directory);
	return err->failed ? -1 : 0;
}

/* Records of equal time then come in the same order, whichever file was named. */
static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct blktrace_file *)a)->stream.name,
		      ((const struct blktrace_file *)b)->stream.name);
}

int blktrace_set_open(struct blktrace_set *set, struct stream *stream, struct error *err)
{
	struct blktrace_file *file = add_file(set, err);
	const char *cpu = find_cpu(stream->name);

	if (!file) {
		stream_close(stream);
		return -1;
	}
	file->stream = *stream;
	if (cpu && add_siblings(set, stream->name, cpu, err))
		return -1;
	qsort(set->files, set->count, sizeof(*set->files), by_name);
	return 0;
}

bool blktrace_set_lacks_cpu(const struct blktrace_set *set, uint32_t *cpu)
{
	bool present[BLKTRACE_FILES_MAX] = { false };

	for (uint32_t i = 0; i < set->count; i++) {
		const char *number = find_cpu(set->files[i].stream.name);

		if (!number)
			return false;
		if (scan_u32(number, cpu) && *cpu < set->count)
			present[*cpu] = true;
	}
	for (*cpu = 0; *cpu < set->count; ++*cpu) {
		if (!present[*cpu])
			return true;
	}
	return false;
}

void blktrace_set_close(struct blktrace_set *set)
{
	for (uint32_t i = 0; i < set->count; i++) {
		stream_close(&set->files[i].stream);
		free(set->files[i].path);
	}
	free(set->files);
}

static void swap_header(struct blk_io_trace *header)
{
	header->magic = bswap_32(header->magic);
	header->time = bswap_64(header->time);
	header->sector = bswap_64(header->sector);
	header->bytes = bswap_32(header->bytes);
	header->action = bswap_32(header->action);
	header->pid = bswap_32(header->pid);
	header->device = bswap_32(header->device);
	header->cpu = bswap_32(header->cpu);
	header->error = bswap_16(header->error);
	header->pdu_len = bswap_16(header->pdu_len);
}

int blktrace_file_take(struct blktrace_file *file, struct blktrace_record *record,
		       struct error *err)
{
	struct stream *stream = &file->stream;
	struct blk_io_trace *header = &record->header;
	const char *start = stream->data + stream->start;
	size_t size, skipped = sizeof(*header);

	if (stream_available(stream) < sizeof(*header))
		return 0;
	memcpy(header, start, sizeof(*header));
	file->swapped = !is_magic(header->magic);
	if (file->swapped)
		swap_header(header);
	if (!is_magic(header->magic))
		return error_set(err,
				 "%s is damaged at byte %" PRIu64
				 "; pipe what comes before in through head -c %" PRIu64,
				 stream->name, file->offset, file->offset);
	if ((header->magic & VERSION_MASK) != BLK_IO_TRACE_VERSION)
		return error_set(
			err,
			"%s has version %u of blktrace's format; pipe in the output of blkparse",
			stream->name, header->magic & VERSION_MASK);
	size = sizeof(*header) + header->pdu_len;
	if (stream_available(stream) < size)
		return 0;
	if (header->action & HAS_CGROUP)
		skipped = (size_t)min_u64(skipped + CGROUP_ID_SIZE, size);
	header->action &= ~HAS_CGROUP;
	memset(record->comm, 0, sizeof(record->comm));
	memcpy(record->comm, start + skipped,
	       (size_t)min_u64(size - skipped, sizeof(record->comm)));
	stream->start += size;
	file->offset += size;
	return 1;
}
