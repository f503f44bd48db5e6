/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/fs_roots.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "kernel/fs/fs_ioctls.h"

#define ROOTS_MAX 4096
/* For one question. A host of containers may have thousands of mounts of one file system. */
#define VISITS_MAX 64
/* How long a list of mounts is trusted. Listing those of other namespaces reads all of /proc. */
#define OWN_LIST_NS NS_PER_S
#define OTHER_LIST_NS (5 * NS_PER_S)

struct root {
	struct io_dev dev; /* of no use on btrfs */
	bool is_btrfs, is_whole;
	uint32_t pid; /* a process of its namespace, or 0 for ours */
	char *point;
};

struct root_list {
	struct root roots[ROOTS_MAX];
	uint32_t count;
	uint64_t listed_ns;
};

void fs_unescape(char *text)
{
	for (const char *from = text; (*text = *from); text++, from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*text = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 |
				       (from[3] - '0'));
			from += 3;
		}
	}
}

/* "36 35 98:0 /root /point rw,noatime shared:1 - ext4 /dev/sda1 rw" */
static void add_root(struct root_list *list, uint32_t pid, char *line)
{
	struct root root = { .pid = pid, .is_btrfs = strstr(line, " - btrfs ") };
	char *fields[5];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	if (!line || !io_dev_scan(fields[2], &root.dev) || (!root.dev.major && !root.is_btrfs))
		return;
	fs_unescape(fields[4]);
	root.is_whole = !strcmp(fields[3], "/");
	root.point = strdup(fields[4]);
	if (root.point)
		list->roots[list->count++] = root;
}

static void add_namespace(struct root_list *list, uint32_t pid, const char *process)
{
	char path[PATH_MAX], *line = NULL;
	size_t size = 0;
	FILE *table;

	snprintf(path, sizeof(path), "/proc/%s/mountinfo", process);
	table = file_open_stream(AT_FDCWD, path);
	if (!table)
		return;
	while (list->count < ROOTS_MAX && getline(&line, &size, table) > 0)
		add_root(list, pid, line);
	free(line);
	fclose(table);
}

/* Whether this process's mount namespace is met for the first time. */
static bool is_new_namespace(struct map *seen, const char *process)
{
	struct error err = { 0 };
	char path[PATH_MAX];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/%s/ns/mnt", process);
	return !stat(path, &st) && map_get(seen, st.st_ino) == MAP_MISSING &&
	       !map_put(seen, st.st_ino, 0, &err);
}

static void add_other_namespaces(struct root_list *list)
{
	DIR *processes = file_list(AT_FDCWD, "/proc");
	struct map seen = { 0 };
	const char *name;
	uint32_t pid;

	is_new_namespace(&seen, "self");
	while ((name = file_list_next(processes))) {
		if (scan_u32(name, &pid) && is_new_namespace(&seen, name))
			add_namespace(list, pid, name);
	}
	file_list_close(processes);
	map_free(&seen);
}

/* A new file system, which FS_LAYOUT asks about, is in no old list. */
static void refresh(struct root_list *list, bool own, const struct fs_question *question)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (list->listed_ns && now_ns - list->listed_ns < (own ? OWN_LIST_NS : OTHER_LIST_NS) &&
	    question->topic != FS_LAYOUT)
		return;
	while (list->count)
		free(list->roots[--list->count].point);
	list->listed_ns = now_ns;
	if (own)
		add_namespace(list, 0, "self");
	else
		add_other_namespaces(list);
}

/* Something else may have been mounted there since, or over it. */
static bool is_of_filesystem(int fd, const struct fs_question *question)
{
	uint8_t fsid[FSID_SIZE];
	struct stat st;

	if (question->state.use == VOLUME_BTRFS)
		return btrfs_find_fsid(fd, fsid) && !memcmp(fsid, question->state.fsid, FSID_SIZE);
	return !fstat(fd, &st) && st.st_dev == makedev(question->dev.major, question->dev.minor);
}

static bool visit_root(const struct root *root, const struct fs_question *question,
		       fs_root_visitor *visit, void *context)
{
	char path[2 * PATH_MAX];
	bool done;
	int fd;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root%s", root->pid, root->point);
	fd = open(root->pid ? path : root->point, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	done = fd >= 0 && is_of_filesystem(fd, question) && visit(fd, root->point, context);
	close_fd(&fd);
	return done;
}

static bool visit_list(const struct root_list *list, bool whole, const struct fs_question *question,
		       fs_root_visitor *visit, void *context)
{
	bool is_btrfs = question->state.use == VOLUME_BTRFS;
	uint32_t visits = 0;

	for (uint32_t i = 0; i < list->count && visits < VISITS_MAX; i++) {
		const struct root *root = &list->roots[i];

		if (root->is_whole != whole ||
		    (is_btrfs ? !root->is_btrfs : !io_dev_equal(root->dev, question->dev)))
			continue;
		visits++;
		if (visit_root(root, question, visit, context))
			return true;
	}
	return false;
}

bool fs_roots_visit(const struct fs_question *question, fs_root_visitor *visit, void *context)
{
	static struct root_list own, others;

	refresh(&own, true, question);
	if (visit_list(&own, true, question, visit, context) ||
	    visit_list(&own, false, question, visit, context))
		return true;
	refresh(&others, false, question);
	return visit_list(&others, true, question, visit, context) ||
	       visit_list(&others, false, question, visit, context);
}
