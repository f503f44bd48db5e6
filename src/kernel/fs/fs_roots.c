/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/fs_roots.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text/number.h"
#include "kernel/fs/btrfs.h"

#define ROOTS_MAX 4096
/* For one question. A host of containers may have thousands of mounts of one file system. */
#define VISITS_MAX 64
/* How long a list of mounts is trusted. Listing those of other namespaces reads all of /proc. */
#define OWN_LIST_NS NS_PER_S
#define OTHER_LIST_NS (5 * NS_PER_S)

/* Older headers lack these, and newer ones clash with the C library's. */
#ifndef SYS_open_tree
#define SYS_open_tree 428
#endif
#ifndef SYS_mount_setattr
#define SYS_mount_setattr 442
#endif
#define TREE_CLONE 1
#define ATTR_READ_ONLY 1

struct root_list {
	struct fs_mount roots[ROOTS_MAX];
	uint32_t count;
	uint64_t listed_ns;
};

static struct root_list own, others, threads;

bool fs_move_path(char path[IO_TEXT_SIZE], const char *from, const char *to)
{
	size_t old = from[1] ? strlen(from) : 0, new = to[1] ? strlen(to) : 0;
	size_t length = strlen(path);

	if (strncmp(path, from, old) != 0 || (path[old] && path[old] != '/') ||
	    length - old + new >= IO_TEXT_SIZE)
		return false;
	memmove(path + new, path + old, length - old + 1);
	memcpy(path, to, new);
	return true;
}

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
	struct fs_mount root = { .pid = pid, .is_btrfs = strstr(line, " - btrfs "), .clone = -1 };
	char *fields[5];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	if (!line || !scan_u32(fields[0], &root.id) || !io_dev_scan(fields[2], &root.dev) ||
	    (!root.dev.major && !root.is_btrfs))
		return;
	fs_unescape(fields[3]);
	fs_unescape(fields[4]);
	root.root = strdup(fields[3]);
	root.point = root.root ? strdup(fields[4]) : NULL;
	if (root.point)
		list->roots[list->count++] = root;
	else
		free(root.root);
}

static void empty_list(struct root_list *list)
{
	while (list->count) {
		struct fs_mount *root = &list->roots[--list->count];

		close_fd(&root->clone);
		free(root->root);
		free(root->point);
	}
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
static void refresh(struct root_list *list, const struct fs_question *question)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (list->listed_ns && question->topic != FS_LAYOUT &&
	    now_ns - list->listed_ns < (list == &own ? OWN_LIST_NS : OTHER_LIST_NS))
		return;
	empty_list(list);
	list->listed_ns = now_ns;
	if (list == &own)
		add_namespace(list, 0, "self");
	else
		add_other_namespaces(list);
}

static int clone_mount(int fd)
{
	uint64_t attributes[4] = { ATTR_READ_ONLY };
	int clone = (int)syscall(SYS_open_tree, fd, "", TREE_CLONE | O_CLOEXEC | AT_EMPTY_PATH);

	if (clone >= 0)
		syscall(SYS_mount_setattr, clone, "", AT_EMPTY_PATH, attributes,
			sizeof(attributes));
	return clone;
}

/* Only a member of a namespace may clone its mounts. Changing namespace also changes the root. */
static int clone_mount_of(uint32_t pid, int fd)
{
	int home = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	int root = open("/", O_PATH | O_CLOEXEC), away, clone = -1;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/ns/mnt", pid);
	away = open(path, O_RDONLY | O_CLOEXEC);
	if (home >= 0 && root >= 0 && away >= 0 && !setns(away, CLONE_NEWNS)) {
		clone = clone_mount(fd);
		if (setns(home, CLONE_NEWNS) || fchdir(root) || chroot("."))
			_exit(EXIT_FAILURE);
	}
	close_fd(&away);
	close_fd(&root);
	close_fd(&home);
	return clone;
}

static int open_original(const char *path, uint32_t pid)
{
	char full[PATH_MAX + 32];

	snprintf(full, sizeof(full), "/proc/%" PRIu32 "/root%s", pid, path);
	return open(pid ? full : path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

static int open_clone(const char *path, uint32_t pid)
{
	int original = open_original(path, pid), clone;

	if (original < 0)
		return -1;
	clone = pid ? clone_mount_of(pid, original) : clone_mount(original);
	close(original);
	return clone;
}

int fs_open_path(const char *path)
{
	int clone = open_clone(path, 0);

	return clone < 0 ? open_original(path, 0) : clone;
}

/* Something else may have been mounted there since, or over it. */
static bool is_of_filesystem(int fd, const struct fs_question *question)
{
	uint8_t fsid[FSID_SIZE];
	struct statfs type;
	struct stat st;

	if (fstat(fd, &st))
		return false;
	if (question->state.fs != &fs_btrfs)
		return st.st_dev == makedev(question->dev.major, question->dev.minor);
	return !major(st.st_dev) && !fstatfs(fd, &type) &&
	       (uint32_t)type.f_type == BTRFS_SUPER_MAGIC && btrfs_find_fsid(fd, fsid) &&
	       !memcmp(fsid, question->state.fsid, FSID_SIZE);
}

static bool visit_root(struct fs_mount *root, const struct fs_question *question,
		       fs_root_visitor *visit, void *context)
{
	int original = -1, fd;
	bool done;

	if (root->clone < 0)
		root->clone = open_clone(root->point, root->pid);
	if (root->clone < 0 && question->topic != FS_NAME)
		original = open_original(root->point, root->pid);
	fd = openat(root->clone < 0 ? original : root->clone, ".", FS_DIRECTORY_FLAGS);
	close_fd(&original);
	done = fd >= 0 && is_of_filesystem(fd, question) && visit(fd, root->point, context);
	close_fd(&fd);
	return done;
}

static bool visit_list(struct root_list *list, bool whole, const struct fs_question *question,
		       fs_root_visitor *visit, void *context)
{
	bool is_btrfs = question->state.fs == &fs_btrfs;
	uint32_t visits = 0;

	for (uint32_t i = 0; i < list->count && visits < VISITS_MAX; i++) {
		struct fs_mount *root = &list->roots[i];

		if (!strcmp(root->root, "/") != whole ||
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
	static uint64_t serial;

	if (question->serial != serial)
		fs_roots_release();
	serial = question->serial;
	refresh(&own, question);
	if (visit_list(&own, true, question, visit, context) ||
	    visit_list(&own, false, question, visit, context))
		return true;
	refresh(&others, question);
	return visit_list(&others, true, question, visit, context) ||
	       visit_list(&others, false, question, visit, context);
}

void fs_roots_release(void)
{
	for (uint32_t i = 0; i < own.count; i++)
		close_fd(&own.roots[i].clone);
	for (uint32_t i = 0; i < others.count; i++)
		close_fd(&others.roots[i].clone);
}

static bool find_id(const struct root_list *list, uint64_t id, struct fs_mount *mount)
{
	for (uint32_t i = 0; i < list->count; i++) {
		*mount = list->roots[i];
		if (mount->id == id)
			return true;
	}
	return false;
}

/* Before Linux 3.15, only a request for a handle tells, which it does even with no room for one. */
static bool read_mount_id(int fd, uint64_t *id)
{
	struct file_handle no_room = { 0 };
	char path[64], text[256];
	int found = -1;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	if (file_read(AT_FDCWD, path, text, sizeof(text)) && text_field_u64(text, "mnt_id:", id))
		return true;
	name_to_handle_at(fd, "", &no_room, &found, AT_EMPTY_PATH);
	*id = (uint64_t)found;
	return found >= 0;
}

bool fs_roots_find_mount(const struct fs_question *question, uint32_t tid, int fd,
			 struct fs_mount *mount)
{
	char path[64], text[256];
	uint64_t id;

	if (!read_mount_id(fd, &id))
		return false;
	refresh(&own, question);
	if (find_id(&own, id, mount))
		return io_dev_equal(mount->dev, question->dev);
	/* The table of a thread that is in a chroot starts elsewhere than its files' paths do. */
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root", tid);
	if (readlink(path, text, sizeof(text)) != 1)
		return false;
	snprintf(path, sizeof(path), "%" PRIu32, tid);
	empty_list(&threads);
	add_namespace(&threads, tid, path);
	return find_id(&threads, id, mount) && io_dev_equal(mount->dev, question->dev);
}

bool fs_roots_make_path_ours(const struct fs_mount *mount, char path[IO_TEXT_SIZE])
{
	if (!mount->pid)
		return true;
	if (!fs_move_path(path, mount->point, mount->root))
		return false;
	for (const struct fs_mount *ours = own.roots; ours < own.roots + own.count; ours++) {
		if (io_dev_equal(ours->dev, mount->dev) &&
		    fs_move_path(path, ours->root, ours->point))
			return true;
	}
	return fs_move_path(path, mount->root, mount->point);
}
