/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/outfile.h"
#include "base/text/number.h"
#include "render/paragraph.h"

/*
 * Lists the files that watch wrote, oldest first, as lines of "SIZE MTIME NAME". No other file is
 * ever removed, nor one that has been changed since.
 */
#define CATALOGUE ".blksnoop-ledger"
/* On a full file system. Another writer may take all the room that is made. */
#define SAVE_ATTEMPTS 4

struct entry {
	uint64_t size, mtime_s;
	uint64_t taken; /* of the file system's space */
	char name[INCIDENT_NAME_SIZE];
};

struct catalogue {
	struct entry *entries;
	size_t count;
	uint64_t bytes;
};

enum {
	DRAFT_CAPTURE,
	DRAFT_REPORT,
	DRAFT_CATALOGUE,
	DRAFTS
};

struct folder {
	const struct saving *saving;
	int fd;
	struct error *err;
	struct catalogue catalogue;
	struct outfile drafts[DRAFTS];
	uid_t owner;	  /* of the files that we make in it */
	uint64_t written; /* of the capture, before the latest attempt failed */
};

int folder_prepare(const char *dir, struct error *err)
{
	int fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 && (errno != ENOENT || (mkdir(dir, 0700) && errno != EEXIST)))
		return error_set(err, "cannot use %s as a folder: %s", dir, strerror(errno));
	close_fd(&fd);
	if (access(dir, W_OK | X_OK))
		return error_set(err, "cannot write to %s: %s", dir, strerror(errno));
	return 0;
}

static int fail(const struct folder *folder)
{
	return error_set(folder->err, "cannot write to %s: %s", folder->saving->dir,
			 strerror(errno));
}

static void add_entry(struct folder *folder, const struct entry *entry)
{
	struct catalogue *catalogue = &folder->catalogue;
	struct entry *entries =
		alloc_grow(catalogue->entries, catalogue->count, sizeof(*entry), folder->err);

	if (!entries)
		return;
	catalogue->entries = entries;
	entries[catalogue->count++] = *entry;
	catalogue->bytes += entry->size;
}

static bool parse_entry(char *line, struct entry *entry)
{
	const char *at = scan_u64(line, &entry->size);

	line[strcspn(line, "\n")] = '\0';
	at = at && *at == ' ' ? scan_u64(at + 1, &entry->mtime_s) : NULL;
	if (!at || *at != ' ' || strchr(at, '/'))
		return false;
	snprintf(entry->name, sizeof(entry->name), "%s", at + 1);
	return true;
}

static bool is_as_written(const struct folder *folder, struct entry *entry)
{
	struct stat st;

	if (fstatat(folder->fd, entry->name, &st, AT_SYMLINK_NOFOLLOW))
		return false;
	entry->taken = max_u64((uint64_t)st.st_blocks * SECTOR_BYTES, entry->size);
	return S_ISREG(st.st_mode) && (uint64_t)st.st_size == entry->size &&
	       (uint64_t)st.st_mtime == entry->mtime_s;
}

/* In a folder that others can write to, one of them may have made it. */
static bool is_own_file(const struct folder *folder, const char *name)
{
	struct stat st;

	return !fstatat(folder->fd, name, &st, AT_SYMLINK_NOFOLLOW) && S_ISREG(st.st_mode) &&
	       st.st_uid == folder->owner;
}

static void read_catalogue(struct folder *folder)
{
	FILE *file =
		is_own_file(folder, CATALOGUE) ? file_open_stream(folder->fd, CATALOGUE) : NULL;
	char line[INCIDENT_NAME_SIZE + 64];
	struct entry entry;

	folder->catalogue.count = 0;
	folder->catalogue.bytes = 0;
	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		if (parse_entry(line, &entry) && is_as_written(folder, &entry))
			add_entry(folder, &entry);
	}
	fclose(file);
}

static int open_draft(struct folder *folder, uint32_t index)
{
	static const char *const temporaries[DRAFTS] = { ".blksnoop-draft-1", ".blksnoop-draft-2",
							 ".blksnoop-draft-3" };
	struct outfile *draft = &folder->drafts[index];
	struct stat st;

	if (outfile_open_in(draft, folder->fd, temporaries[index], folder->saving->dir,
			    folder->err))
		return -1;
	/* NFS and FAT may give it another owner than us. */
	if (!fstat(draft->out.fd, &st))
		folder->owner = st.st_uid;
	return 0;
}

static int publish_draft(struct folder *folder, uint32_t index, const char *name)
{
	struct outfile *draft = &folder->drafts[index];

	snprintf(draft->name, sizeof(draft->name), "%s", name);
	return outfile_publish(draft, folder->err);
}

static int write_incident(struct folder *folder)
{
	const struct recording *recording = folder->saving->recording;
	struct outfile *capture = &folder->drafts[DRAFT_CAPTURE];
	struct outfile *report = &folder->drafts[DRAFT_REPORT];

	if (open_draft(folder, DRAFT_CAPTURE) || open_draft(folder, DRAFT_REPORT))
		return -1;
	for (uint32_t i = 0; i < recording->count; i++)
		outbuf_write(&capture->out, recording->parts[i].iov_base,
			     recording->parts[i].iov_len);
	if (*folder->saving->preface) {
		paragraph_write(&report->out, "", 0, folder->saving->preface);
		outbuf_puts(&report->out, "\nThe whole capture:\n\n");
	}
	report_write_brief(folder->saving->summary, &report->out, folder->err);
	/* The machine may be about to be reset; and no write is left to be mistaken for another's.
	 */
	return outfile_sync(capture, folder->err) || outfile_sync(report, folder->err) ? -1 : 0;
}

/* Returns whether no file has that name yet. */
static bool try_name(const struct folder *folder, struct entry *entry, uint32_t attempt,
		     const char *extension)
{
	char counter[16] = "";
	struct stat st;

	if (attempt > 1)
		snprintf(counter, sizeof(counter), "_%" PRIu32, attempt);
	snprintf(entry->name, sizeof(entry->name), "%s%s-%s.%s", folder->saving->time, counter,
		 folder->saving->device, extension);
	/* As in cciss/c0d0; and FAT refuses most punctuation. */
	for (char *at = entry->name; (at = strpbrk(at, "/,:?*\"<>|\\"));)
		*at = '_';
	return fstatat(folder->fd, entry->name, &st, AT_SYMLINK_NOFOLLOW);
}

static int enter_incident(struct folder *folder, struct entry pair[2])
{
	uint32_t attempt = 1;
	struct stat st;

	while (!try_name(folder, &pair[DRAFT_CAPTURE], attempt, "blk") ||
	       !try_name(folder, &pair[DRAFT_REPORT], attempt, "txt"))
		attempt++;
	for (uint32_t i = DRAFT_CAPTURE; i <= DRAFT_REPORT; i++) {
		if (fstat(folder->drafts[i].out.fd, &st))
			return fail(folder);
		pair[i].size = (uint64_t)st.st_size;
		pair[i].mtime_s = (uint64_t)st.st_mtime;
		add_entry(folder, &pair[i]);
	}
	return folder->err->failed ? -1 : 0;
}

/* Whether it is the report of the capture before it. */
static bool continues_incident(const struct catalogue *catalogue, size_t index)
{
	const struct entry *entry = &catalogue->entries[index];

	return index && !strncmp(entry[-1].name, entry->name, strlen(entry->name) - 3);
}

/* The catalogue counts too, at the longest that a line can be. The last two entries are the new. */
static size_t remove_oldest(struct folder *folder)
{
	struct catalogue *catalogue = &folder->catalogue;
	size_t removed = 0;

	for (; removed + 2 < catalogue->count; removed++) {
		const struct entry *entry = &catalogue->entries[removed];
		uint64_t total = catalogue->bytes + (catalogue->count - removed) * sizeof(*entry);

		if (total <= folder->saving->max_bytes && !continues_incident(catalogue, removed))
			break;
		unlinkat(folder->fd, entry->name, 0);
		catalogue->bytes -= entry->size;
	}
	return removed;
}

static int write_catalogue(struct folder *folder, size_t first)
{
	struct outfile *draft = &folder->drafts[DRAFT_CATALOGUE];

	if (open_draft(folder, DRAFT_CATALOGUE))
		return -1;
	for (size_t i = first; i < folder->catalogue.count; i++) {
		const struct entry *entry = &folder->catalogue.entries[i];

		outbuf_printf(&draft->out, "%" PRIu64 " %" PRIu64 " %s\n", entry->size,
			      entry->mtime_s, entry->name);
	}
	return outfile_sync(draft, folder->err) ||
			       publish_draft(folder, DRAFT_CATALOGUE, CATALOGUE) ?
		       -1 :
		       0;
}

/* Returns whether one of them lacked room. */
static bool close_drafts(struct folder *folder)
{
	const struct outfile *capture = &folder->drafts[DRAFT_CAPTURE];
	bool is_full = false;
	struct stat st;

	folder->written = capture->open && !fstat(capture->out.fd, &st) ? (uint64_t)st.st_size : 0;
	for (struct outfile *draft = folder->drafts; draft < folder->drafts + DRAFTS; draft++) {
		is_full |= draft->out.error == ENOSPC || draft->out.error == EDQUOT;
		outfile_close(draft, folder->err);
		draft->out.error = 0;
	}
	return is_full;
}

/* Removes the oldest incidents, for what did not fit; but none if all of them would be too little.
 */
static bool make_room(struct folder *folder)
{
	const struct recording *recording = folder->saving->recording;
	const struct catalogue *catalogue = &folder->catalogue;
	uint64_t bytes = 0, freed = folder->written;
	size_t count = 0;

	for (uint32_t i = 0; i < recording->count; i++)
		bytes += recording->parts[i].iov_len;
	read_catalogue(folder);
	while (count < catalogue->count &&
	       (!count || freed <= bytes || continues_incident(catalogue, count)))
		freed += catalogue->entries[count++].taken;
	if (!count || freed <= bytes)
		return false;
	for (size_t i = 0; i < count; i++)
		unlinkat(folder->fd, catalogue->entries[i].name, 0);
	/* A journalling file system may hand the blocks out only after a commit. */
	fsync(folder->fd);
	return true;
}

/* Nothing is removed here until the new one is safe, and that is in the catalogue before it has a
 * name. */
static void try_to_save(struct folder *folder, char name[INCIDENT_NAME_SIZE])
{
	struct entry pair[2] = { 0 };

	if (write_incident(folder))
		return;
	read_catalogue(folder);
	/* What is left is brief, and the run's death must not part a capture from its report. */
	prctl(PR_SET_PDEATHSIG, 0);
	if (enter_incident(folder, pair) || write_catalogue(folder, remove_oldest(folder)) ||
	    publish_draft(folder, DRAFT_CAPTURE, pair[DRAFT_CAPTURE].name) ||
	    publish_draft(folder, DRAFT_REPORT, pair[DRAFT_REPORT].name))
		return;
	fsync(folder->fd);
	memcpy(name, pair[DRAFT_CAPTURE].name, INCIDENT_NAME_SIZE);
}

static void save(struct folder *folder, char name[INCIDENT_NAME_SIZE])
{
	/* Another watch may share the folder. */
	flock(folder->fd, LOCK_EX);
	for (uint32_t attempt = 1;; attempt++) {
		try_to_save(folder, name);
		if (!close_drafts(folder) || attempt == SAVE_ATTEMPTS || !make_room(folder))
			return;
		*folder->err = (struct error){ 0 };
	}
}

int folder_save(const struct saving *saving, char name[INCIDENT_NAME_SIZE], struct error *err)
{
	struct folder *folder = alloc_zeroed(1, sizeof(*folder), err);

	if (!folder || folder_prepare(saving->dir, err)) {
		free(folder);
		return -1;
	}
	folder->saving = saving;
	folder->err = err;
	folder->owner = geteuid();
	folder->fd = open(saving->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0)
		fail(folder);
	else
		save(folder, name);
	close_fd(&folder->fd);
	free(folder->catalogue.entries);
	free(folder);
	return err->failed ? -1 : 0;
}
