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
#include "base/number.h"
#include "render/paragraph.h"

/*
 * Lists the files that watch wrote, oldest first, as lines of "SIZE MTIME NAME". No other file is
 * ever removed, nor one that has been changed since.
 */
#define LEDGER ".blksnoop-ledger"

struct entry {
	uint64_t size, mtime_s;
	char name[INCIDENT_NAME_SIZE];
};

struct ledger {
	struct entry *entries;
	size_t count;
	uint64_t bytes;
};

/* A file that is being written. */
struct draft {
	struct outbuf out;
	const char *hidden_name; /* that it has meanwhile, if any */
};

enum {
	DRAFT_CAPTURE,
	DRAFT_REPORT,
	DRAFT_LEDGER,
	DRAFTS
};

struct folder {
	const struct saving *saving;
	int fd;
	struct error *err;
	struct ledger ledger;
	struct draft drafts[DRAFTS];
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
	struct ledger *ledger = &folder->ledger;
	struct entry *entries =
		alloc_grow(ledger->entries, ledger->count, sizeof(*entry), folder->err);

	if (!entries)
		return;
	ledger->entries = entries;
	entries[ledger->count++] = *entry;
	ledger->bytes += entry->size;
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

static bool is_as_written(const struct folder *folder, const struct entry *entry)
{
	struct stat st;

	return !fstatat(folder->fd, entry->name, &st, AT_SYMLINK_NOFOLLOW) && S_ISREG(st.st_mode) &&
	       (uint64_t)st.st_size == entry->size && (uint64_t)st.st_mtime == entry->mtime_s;
}

/* In a folder that others can write to, one of them may have made it. */
static bool is_own_file(const struct folder *folder, const char *name)
{
	struct stat st, own;

	return !fstatat(folder->fd, name, &st, AT_SYMLINK_NOFOLLOW) && S_ISREG(st.st_mode) &&
	       !fstat(folder->drafts[DRAFT_CAPTURE].out.fd, &own) && st.st_uid == own.st_uid;
}

static void read_ledger(struct folder *folder)
{
	FILE *file = is_own_file(folder, LEDGER) ? file_open_stream(folder->fd, LEDGER) : NULL;
	char line[INCIDENT_NAME_SIZE + 64];
	struct entry entry;

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		if (parse_entry(line, &entry) && is_as_written(folder, &entry))
			add_entry(folder, &entry);
	}
	fclose(file);
}

/*
 * A file with no name vanishes with a killed process. Where there are none such, as on NFS and FAT,
 * what a killed save left under the hidden name is replaced by the next.
 */
static int open_draft(struct folder *folder, uint32_t index)
{
	static const char *const hidden_names[DRAFTS] = { ".blksnoop-draft-1", ".blksnoop-draft-2",
							  ".blksnoop-draft-3" };
	struct draft *draft = &folder->drafts[index];
	int fd = -1;

	/* The ledger replaces an earlier one, which only rename() can do. */
	if (index != DRAFT_LEDGER)
		fd = openat(folder->fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0) {
		draft->hidden_name = hidden_names[index];
		unlinkat(folder->fd, draft->hidden_name, 0);
		fd = openat(folder->fd, draft->hidden_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
			    0600);
	}
	outbuf_init(&draft->out, fd, folder->saving->dir);
	return fd < 0 ? fail(folder) : 0;
}

/* The machine may be about to be reset; and no write is left to be mistaken for another's. */
static int finish_draft(struct folder *folder, struct draft *draft)
{
	if (outbuf_finish(&draft->out, folder->err))
		return -1;
	return fsync(draft->out.fd) ? fail(folder) : 0;
}

static int publish_draft(struct folder *folder, struct draft *draft, const char *name)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", draft->out.fd);
	if (draft->hidden_name ? renameat(folder->fd, draft->hidden_name, folder->fd, name) :
				 linkat(AT_FDCWD, self, folder->fd, name, AT_SYMLINK_FOLLOW))
		return fail(folder);
	draft->hidden_name = NULL;
	return 0;
}

static int write_incident(struct folder *folder)
{
	const struct recording *recording = folder->saving->recording;
	struct draft *capture = &folder->drafts[DRAFT_CAPTURE];
	struct draft *report = &folder->drafts[DRAFT_REPORT];

	if (open_draft(folder, DRAFT_CAPTURE) || open_draft(folder, DRAFT_REPORT))
		return -1;
	for (uint32_t i = 0; i < recording->count; i++)
		outbuf_write(&capture->out, recording->parts[i].iov_base,
			     recording->parts[i].iov_len);
	if (*folder->saving->preface) {
		paragraph_write(&report->out, "", 0, folder->saving->preface);
		outbuf_puts(&report->out, "\nThe whole capture:\n\n");
	}
	report_write_text(folder->saving->summary, &report->out, false);
	return finish_draft(folder, capture) || finish_draft(folder, report) ? -1 : 0;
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

/* The ledger counts too, at the longest that a line can be. The last two entries are the new. */
static size_t remove_oldest(struct folder *folder)
{
	struct ledger *ledger = &folder->ledger;
	size_t removed = 0;

	for (; removed + 2 < ledger->count; removed++) {
		const struct entry *entry = &ledger->entries[removed];
		uint64_t total = ledger->bytes + (ledger->count - removed) * sizeof(*entry);
		bool lost_its_capture =
			removed && !strncmp(entry[-1].name, entry->name, strlen(entry->name) - 3);

		if (total <= folder->saving->max_bytes && !lost_its_capture)
			break;
		unlinkat(folder->fd, entry->name, 0);
		ledger->bytes -= entry->size;
	}
	return removed;
}

static int write_ledger(struct folder *folder, size_t first)
{
	struct draft *draft = &folder->drafts[DRAFT_LEDGER];

	if (open_draft(folder, DRAFT_LEDGER))
		return -1;
	for (size_t i = first; i < folder->ledger.count; i++) {
		const struct entry *entry = &folder->ledger.entries[i];

		outbuf_printf(&draft->out, "%" PRIu64 " %" PRIu64 " %s\n", entry->size,
			      entry->mtime_s, entry->name);
	}
	return finish_draft(folder, draft) || publish_draft(folder, draft, LEDGER) ? -1 : 0;
}

/* Nothing is removed until the new one is safe, and that is in the ledger before it has a name. */
static void save(struct folder *folder, char name[INCIDENT_NAME_SIZE])
{
	struct entry pair[2];

	/* Another watch may share the folder. */
	flock(folder->fd, LOCK_EX);
	if (write_incident(folder))
		return;
	read_ledger(folder);
	/* What is left is brief, and the run's death must not part a capture from its report. */
	prctl(PR_SET_PDEATHSIG, 0);
	if (enter_incident(folder, pair) || write_ledger(folder, remove_oldest(folder)) ||
	    publish_draft(folder, &folder->drafts[DRAFT_CAPTURE], pair[DRAFT_CAPTURE].name) ||
	    publish_draft(folder, &folder->drafts[DRAFT_REPORT], pair[DRAFT_REPORT].name))
		return;
	fsync(folder->fd);
	memcpy(name, pair[DRAFT_CAPTURE].name, INCIDENT_NAME_SIZE);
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
	for (uint32_t i = 0; i < DRAFTS; i++)
		folder->drafts[i].out.fd = -1;
	folder->fd = open(saving->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0)
		fail(folder);
	else
		save(folder, name);
	for (uint32_t i = 0; i < DRAFTS; i++) {
		if (folder->drafts[i].hidden_name)
			unlinkat(folder->fd, folder->drafts[i].hidden_name, 0);
		close_fd(&folder->drafts[i].out.fd);
	}
	close_fd(&folder->fd);
	free(folder->ledger.entries);
	free(folder);
	return err->failed ? -1 : 0;
}
