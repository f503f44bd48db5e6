/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/thread_query.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text/number.h"
#include "kernel/machine/mountinfo.h"

_Static_assert(sizeof(struct thread_query) <= PIPE_BUF, "a query is written whole");

/* An argument from here up is an address, or AT_FDCWD. */
#define DESCRIPTORS_MAX (1 << 20)

static bool is_in_state_d(int dir, const char *path, uint32_t *sleeps)
{
	uint64_t switches = 0;
	char text[8192];

	if (!file_read(dir, path, text, sizeof(text)) || !strstr(text, "\nState:\tD"))
		return false;
	text_field_u64(text, "voluntary_ctxt_switches:", &switches);
	*sleeps = (uint32_t)switches;
	return true;
}

/* Anything outside /dev might lie on a disk that hangs. */
static struct io_dev find_block_device(int task, uint64_t fd)
{
	char name[32], target[sizeof("/dev/") - 1];
	struct stat st;

	snprintf(name, sizeof(name), "fd/%" PRIu64, fd);
	if (readlinkat(task, name, target, sizeof(target)) != sizeof(target) ||
	    memcmp(target, "/dev/", sizeof(target)) != 0 || fstatat(task, name, &st, 0) ||
	    !S_ISBLK(st.st_mode))
		return (struct io_dev){ 0 };
	return (struct io_dev){ major(st.st_rdev), minor(st.st_rdev) };
}

/* Before Linux 3.15, fdinfo names no mount. In a chroot, paths start elsewhere than mounts do. */
static struct io_dev find_device_by_path(int task, const char *folder, uint64_t fd)
{
	char name[32], path[PATH_MAX] = "";

	snprintf(name, sizeof(name), "fd/%" PRIu64, fd);
	if (readlinkat(task, "root", path, sizeof(path) - 1) != 1 ||
	    readlinkat(task, name, path, sizeof(path) - 1) <= 0)
		return (struct io_dev){ 0 };
	return mountinfo_device_of_path(folder, path);
}

/* "syscall" starts with the call's number and its first argument, which is often a descriptor. */
static struct io_dev find_file_device(int task, const char *folder)
{
	char text[256], name[32];
	const char *argument;
	uint64_t fd, mount_id;
	struct io_dev dev;

	if (!file_read(task, "syscall", text, sizeof(text)) || !is_digit(*text) ||
	    !(argument = strchr(text, ' ')))
		return (struct io_dev){ 0 };
	fd = strtoull(argument, NULL, 16);
	snprintf(name, sizeof(name), "fdinfo/%" PRIu64, fd);
	if (fd >= DESCRIPTORS_MAX || !file_read(task, name, text, sizeof(text)))
		return (struct io_dev){ 0 };
	dev = text_field_u64(text, "mnt_id:", &mount_id) ?
		      mountinfo_device_of_id(folder, mount_id) :
		      find_device_by_path(task, folder, fd);
	return dev.major ? dev : find_block_device(task, fd);
}

static void read_counters(struct thread_query *query, int task, const char *folder)
{
	uint64_t pages = 0;
	char text[512];

	query->has_counters = file_read(task, "io", text, sizeof(text)) &&
			      text_field_u64(text, "read_bytes:", &query->read_bytes) &&
			      pressure_read_refaults(&query->mounts, query->proc, folder, &pages);
	query->refault_bytes = pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

static void look_at_sleep(struct thread_query *query, const char *folder)
{
	int task = file_open_dir(AT_FDCWD, folder);
	char stack[4096];

	query->is_asleep = is_in_state_d(task, "status", &query->sleeps);
	if (query->is_asleep && (file_read(task, "stack", stack, sizeof(stack)) ||
				 file_read(task, "wchan", stack, sizeof(stack))))
		query->reason = sleep_reason_of_stack(stack);
	query->ended_ns = clock_ns(CLOCK_MONOTONIC);
	if (query->reason == SLEEP_PAGE_READ)
		read_counters(query, task, folder);
	if (sleep_table[query->reason].where == WHERE_FILESYSTEM ||
	    query->reason == SLEEP_DIRTY_PAGES ||
	    (query->wants_device && query->reason > SLEEP_UNRELATED &&
	     sleep_table[query->reason].where != WHERE_MEMORY))
		query->dev = find_file_device(task, folder);
	close_fd(&task);
}

static void list_if_asleep(struct thread_query *query, int dir, const char *tid)
{
	struct listed_sleeper *next = &query->sleepers[query->sleeper_count];
	char path[32];

	snprintf(path, sizeof(path), "%.16s/status", tid);
	if (query->sleeper_count < SLEEPERS_LISTED && scan_u32(tid, &next->tid) &&
	    is_in_state_d(dir, path, &next->sleeps))
		query->sleeper_count++;
}

/* Returns how many threads it has. "stat" costs less than "status", and most threads are awake. */
static uint32_t list_sleepers_of(struct thread_query *query, int proc, const char *pid)
{
	uint32_t count = 0;
	char path[32], text[128];
	DIR *threads;

	snprintf(path, sizeof(path), "%.16s/task", pid);
	threads = file_list(proc, path);
	for (const char *name; (name = file_list_next(threads)); count++) {
		const char *end_of_name;

		snprintf(path, sizeof(path), "%.16s/stat", name);
		end_of_name = file_read(dirfd(threads), path, text, sizeof(text)) ?
				      strrchr(text, ')') :
				      NULL;
		if (!end_of_name || !strncmp(end_of_name, ") D", 3))
			list_if_asleep(query, dirfd(threads), name);
	}
	file_list_close(threads);
	return count;
}

static bool is_listed_child(const char *children, const char *pid)
{
	char word[32];

	snprintf(word, sizeof(word), " %.16s ", pid);
	return strstr(children, word);
}

/* Kernel threads are kthreadd's children. One that its list lacks only costs more. */
static void list_sleepers(struct thread_query *query)
{
	DIR *processes = file_list(AT_FDCWD, query->proc);
	char kernel_threads[16384] = " ";

	if (!processes)
		return;
	file_read(dirfd(processes), "2/task/2/children", kernel_threads + 1,
		  sizeof(kernel_threads) - 1);
	for (const char *name; (name = file_list_next(processes));) {
		if (!is_digit(*name))
			continue;
		if (!is_listed_child(kernel_threads, name))
			query->thread_count += list_sleepers_of(query, dirfd(processes), name);
		else if (!query->skips_kernel_threads)
			list_if_asleep(query, dirfd(processes), name);
	}
	file_list_close(processes);
}

void thread_answer(void *thread_query)
{
	struct thread_query *query = thread_query;
	char folder[256];

	/* The files of the process itself sum up all its threads, which can take milliseconds. */
	snprintf(folder, sizeof(folder), "%s/%" PRIu32 "/task/%" PRIu32, query->proc, query->tid,
		 query->tid);
	query->began_ns = clock_ns(CLOCK_MONOTONIC);
	switch (query->question) {
	case THREAD_ASK_SLEEP:
		look_at_sleep(query, folder);
		return;
	case THREAD_ASK_CPU_LIMIT:
		pressure_find_cpu_limit(&query->mounts, folder, &query->limit);
		break;
	case THREAD_ASK_MEMORY:
		pressure_find_memory_limit(&query->mounts, folder, &query->limit);
		query->saw_memory_limits = pressure_sees_memory_limits(
			&query->mounts, query->proc, folder, query->memory_cgroup);
		if (query->wants_hog)
			query->hog = pressure_find_hog(&query->mounts, query->proc, &query->limit);
		break;
	case THREAD_ASK_SLEEPERS:
		list_sleepers(query);
		break;
	}
	query->ended_ns = clock_ns(CLOCK_MONOTONIC);
}

bool thread_stacks_have_names(const char *proc)
{
	char path[256], stack[1024];

	/* That of kthreadd, which never execs. */
	snprintf(path, sizeof(path), "%s/2/stack", proc);
	return file_read(AT_FDCWD, path, stack, sizeof(stack)) && strstr(stack, "+0x");
}
