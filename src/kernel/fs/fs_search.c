/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/fs_search.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/fs/fs_roots.h"

/* 1,000 entries a second, and 50,000 at once. Opening a directory counts as 10. */
#define ENTRY_NS NS_PER_MS
#define CREDIT_NS (50000 * ENTRY_NS)
#define DIRECTORY_NS (10 * ENTRY_NS)
/* Files that are in use are mostly near others, so these directories are tried first. */
#define RECENT_MAX 8
/* The directories that one search has yet to read, as paths that follow one another. */
#define QUEUE_SIZE (256 * KIB)

struct search {
	int root;
	uint64_t inode;
	uint64_t limit_ns;
	size_t queued;
};

static char recent[RECENT_MAX][NAME_MAX + 1], queue[QUEUE_SIZE];
static uint32_t next_recent;
static uint64_t paid_until_ns;

/* One name at a time, so that no link is followed that has taken a directory's place. */
static DIR *open_directory(int root, const char *path)
{
	char names[PATH_MAX], *rest = names;
	int fd = openat(root, ".", FS_DIRECTORY_FLAGS);
	DIR *list;

	snprintf(names, sizeof(names), "%.*s", PATH_MAX - 1, path);
	while (rest && fd >= 0) {
		int parent = fd;

		fd = openat(parent, strsep(&rest, "/"), FS_DIRECTORY_FLAGS);
		close_fd(&parent);
	}
	list = fd < 0 ? NULL : fdopendir(fd);
	if (!list)
		close_fd(&fd);
	return list;
}

static void enqueue(struct search *search, const char *parent, const char *name)
{
	size_t size = strlen(parent) + strlen(name) + 2;
	char *path = queue + search->queued;

	if (size > PATH_MAX || search->queued + size > QUEUE_SIZE)
		return;
	stpcpy(stpcpy(stpcpy(path, parent), "/"), name);
	search->queued += size;
}

static int read_directory(struct search *search, const char *path, bool descends)
{
	DIR *list = paid_until_ns < search->limit_ns ? open_directory(search->root, path) : NULL;
	const struct dirent *entry;
	int fd = -1;

	paid_until_ns += list ? DIRECTORY_NS : 0;
	while (list && fd < 0 && paid_until_ns < search->limit_ns && (entry = readdir(list))) {
		paid_until_ns += ENTRY_NS;
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (entry->d_ino == search->inode)
			fd = openat(dirfd(list), entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		else if (descends && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN))
			enqueue(search, path, entry->d_name);
	}
	file_list_close(list);
	return fd;
}

int fs_search(int root, uint64_t inode)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct search search = { root, inode, now_ns + CREDIT_NS, sizeof(".") };
	int fd = -1;

	paid_until_ns = max_u64(paid_until_ns, now_ns);
	for (uint32_t i = 1; i <= RECENT_MAX && i <= next_recent && fd < 0; i++)
		fd = read_directory(&search, recent[(next_recent - i) % RECENT_MAX], false);
	/* A file that has been deleted is never found, so one search gets half of what is left. */
	search.limit_ns -= sub_or_zero(search.limit_ns, paid_until_ns) / 2;
	memcpy(queue, ".", sizeof("."));
	for (const char *path = queue; fd < 0 && path < queue + search.queued;
	     path += strlen(path) + 1) {
		fd = read_directory(&search, path, true);
		if (fd >= 0 && strlen(path) <= NAME_MAX)
			memcpy(recent[next_recent++ % RECENT_MAX], path, strlen(path) + 1);
	}
	return fd;
}
