/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/tasks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text/number.h"

/* PROC_PID_INIT_INO, fixed since Linux 3.8. */
#define INITIAL_PID_NAMESPACE 0xeffffffcU
/* PROC_CGROUP_INIT_INO, fixed since Linux 4.6. */
#define INITIAL_CGROUP_NAMESPACE 0xeffffffbU
#define FOLLOW_PASSES 8

bool in_initial_pid_namespace(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) || st.st_ino == INITIAL_PID_NAMESPACE;
}

bool in_initial_cgroup_namespace(const char *proc)
{
	char path[PATH_MAX];
	struct stat st;

	snprintf(path, sizeof(path), "%s/self/ns/cgroup", proc);
	return stat(path, &st) || st.st_ino == INITIAL_CGROUP_NAMESPACE;
}

uint32_t task_read_pid(uint32_t tid)
{
	char path[32], text[512];
	uint64_t pid = 0;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/status", tid);
	/* The name comes first, but the kernel escapes any newline in it. */
	if (file_read(AT_FDCWD, path, text, sizeof(text)))
		text_field_u64(text, "Tgid:", &pid);
	return (uint32_t)pid;
}

static uint32_t remember(struct task_cache *cache, uint32_t tid, uint32_t pid)
{
	cache->slots[tid % TASK_CACHE_SIZE].tid = tid;
	cache->slots[tid % TASK_CACHE_SIZE].pid = pid;
	return pid;
}

uint32_t task_cache_miss(struct task_cache *cache, uint32_t tid)
{
	uint32_t pid = cache->use_proc && tid ? task_read_pid(tid) : 0;

	return remember(cache, tid, pid ? pid : tid);
}

void task_cache_add(struct task_cache *cache, const struct io_event *new_task)
{
	uint32_t child = (uint32_t)new_task->new_task.child;
	bool is_thread = new_task->new_task.clone_flags & CLONE_THREAD;

	remember(cache, child, is_thread ? task_cache_pid(cache, new_task->task.tid) : child);
}

/* Each write to set_event_pid waits for all CPUs, so the threads go in as few as possible. */
static bool send_threads(struct tracefs_instance *instance, char *list)
{
	bool sent =
		!instance || !list[0] ||
		tracefs_instance_file_append(instance, "set_event_pid", list) == (int)strlen(list);

	list[0] = '\0';
	return sent;
}

bool task_cache_follow(struct task_cache *cache, uint32_t pid, struct tracefs_instance *instance)
{
	char path[32], list[1024] = "";
	bool accepted = true, found_new = true;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", pid);
	/* A thread that is not yet listed can start another unseen, so repeat until none is new. */
	for (uint32_t pass = 0; accepted && found_new && pass < FOLLOW_PASSES; pass++) {
		DIR *threads = file_list(AT_FDCWD, path);
		const char *name;
		uint32_t tid;

		found_new = false;
		while (accepted && (name = file_list_next(threads)) && scan_u32(name, &tid)) {
			size_t used = strlen(list);

			if (cache->slots[tid % TASK_CACHE_SIZE].tid == tid)
				continue;
			found_new = true;
			remember(cache, tid, pid);
			snprintf(list + used, sizeof(list) - used, "%" PRIu32 " ", tid);
			if (used > sizeof(list) - 32)
				accepted = send_threads(instance, list);
		}
		file_list_close(threads);
		accepted = accepted && send_threads(instance, list);
	}
	return accepted;
}
