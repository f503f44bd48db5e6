/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/pressure.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <string.h>

#include "base/file.h"
#include "base/text/number.h"
#include "kernel/machine/mounts.h"
#include "kernel/machine/task_cgroups.h"
#include "kernel/machine/tasks.h"
#include "model/cgroup.h"

/* A cgroup that reclaims hovers just under its limit. */
#define FULL_PER_CENT 90

/* One cgroup of a thread's, on the way up to the root. */
struct cgroup_walk {
	const char *mount;
	bool version_1;
	char path[CGROUP_PATH_SIZE];
};

void cgroup_mounts_find(struct cgroup_mounts *mounts, const struct machine *machine)
{
	FILE *table = mounts_open(machine);
	const struct mntent *entry;

	while (table && (entry = getmntent(table))) {
		bool version_1 = !strcmp(entry->mnt_type, "cgroup");

		if (!strcmp(entry->mnt_type, "cgroup2") && !*mounts->unified)
			snprintf(mounts->unified, sizeof(mounts->unified), "%s", entry->mnt_dir);
		if (version_1 && hasmntopt(entry, "memory") && !*mounts->memory)
			snprintf(mounts->memory, sizeof(mounts->memory), "%s", entry->mnt_dir);
		if (version_1 && hasmntopt(entry, "cpu") && !*mounts->cpu)
			snprintf(mounts->cpu, sizeof(mounts->cpu), "%s", entry->mnt_dir);
	}
	mounts_close(table);
}

static bool read_in(const char *folder, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return file_read(AT_FDCWD, path, text, size);
}

static bool walk_begin(struct cgroup_walk *walk, const struct cgroup_mounts *mounts,
		       const char *task, const char *controller)
{
	const char *own_mount = strcmp(controller, "cpu") ? mounts->memory : mounts->cpu;
	const char *path;
	char text[4096];

	walk->version_1 = *own_mount;
	walk->mount = walk->version_1 ? own_mount : mounts->unified;
	if (!*walk->mount || !read_in(task, "cgroup", text, sizeof(text)))
		return false;
	path = task_cgroup_find_path(text, walk->version_1 ? controller : CGROUP_V2_CONTROLLER);
	if (!path)
		return false;
	snprintf(walk->path, sizeof(walk->path), "%s", path);
	return strcmp(path, "/") != 0;
}

static bool walk_up(struct cgroup_walk *walk)
{
	char *slash = strrchr(walk->path, '/');

	if (slash)
		*slash = '\0';
	return slash && *walk->path;
}

static bool walk_read(const struct cgroup_walk *walk, const char *name, char *text, size_t size)
{
	char folder[sizeof(walk->path) + 128];

	snprintf(folder, sizeof(folder), "%s%s", walk->mount, walk->path);
	return read_in(folder, name, text, size);
}

/* UINT64_MAX for "max", -1 or no such file. */
static uint64_t walk_read_number(const struct cgroup_walk *walk, const char *name)
{
	uint64_t value;
	char text[64];

	return walk_read(walk, name, text, sizeof(text)) && scan_u64(text, &value) ? value :
										     UINT64_MAX;
}

/* Before Linux 5.9 only files had them. */
static bool find_refaults(const char *text, uint64_t *pages)
{
	return scan_after(text, "\nworkingset_refault_file ", pages) ||
	       scan_after(text, "\nworkingset_refault ", pages);
}

bool pressure_read_refaults(const struct cgroup_mounts *mounts, const char *proc, const char *task,
			    uint64_t *pages)
{
	struct cgroup_walk walk;
	char text[4096];

	for (bool more = walk_begin(&walk, mounts, task, "memory"); more; more = walk_up(&walk)) {
		if (walk_read(&walk, "memory.stat", text, sizeof(text)) &&
		    find_refaults(text, pages))
			return true;
	}
	return read_in(proc, "vmstat", text, sizeof(text)) && find_refaults(text, pages);
}

bool pressure_sees_memory_limits(const struct cgroup_mounts *mounts, const char *proc,
				 const char *task, char cgroup[CGROUP_PATH_SIZE])
{
	const char *mount = mounts->unified, *path = "";
	char text[4096] = "", *rest = text;
	struct task_cgroup each;

	/* A kernel without cgroups has no such file. */
	if (!read_in(task, "cgroup", text, sizeof(text)) && !file_exists(AT_FDCWD, task))
		return false;
	while (mount != mounts->memory && task_cgroup_next(&rest, &each)) {
		if (task_cgroup_has(&each, "memory"))
			mount = mounts->memory;
		if (mount == mounts->memory || task_cgroup_has(&each, CGROUP_V2_CONTROLLER))
			path = each.path;
	}
	snprintf(cgroup, CGROUP_PATH_SIZE, "%s", path);
	return in_initial_cgroup_namespace(proc) && (*mount || !*path || !strcmp(path, "/"));
}

/* Reclaim can free most of a small cgroup's page cache at a stroke, so that it is seldom seen full.
 */
static bool has_hit_limit(const struct cgroup_walk *walk)
{
	uint64_t high = 0, max = 0;
	char text[256];

	if (walk->version_1)
		return walk_read(walk, "memory.failcnt", text, sizeof(text)) &&
		       scan_u64(text, &max) && max;
	if (!walk_read(walk, "memory.events", text, sizeof(text)))
		return false;
	scan_after(text, "\nhigh ", &high);
	scan_after(text, "\nmax ", &max);
	return high || max;
}

void pressure_find_memory_limit(const struct cgroup_mounts *mounts, const char *task,
				struct pressure_limit *limit)
{
	struct cgroup_walk walk;

	for (bool more = walk_begin(&walk, mounts, task, "memory"); more; more = walk_up(&walk)) {
		uint64_t used = walk_read_number(&walk, walk.version_1 ? "memory.usage_in_bytes" :
									 "memory.current");
		uint64_t most = walk.version_1 ? walk_read_number(&walk, "memory.limit_in_bytes") :
						 min_u64(walk_read_number(&walk, "memory.max"),
							 walk_read_number(&walk, "memory.high"));

		if (used != UINT64_MAX && (used >= most / 100 * FULL_PER_CENT ||
					   (used >= most / 4 && has_hit_limit(&walk)))) {
			memcpy(limit->cgroup, walk.path, sizeof(walk.path));
			limit->amount = most;
			return;
		}
	}
}

/* 0 if there is no quota. */
static uint64_t read_cpu_per_cent(const struct cgroup_walk *walk)
{
	uint64_t quota_us =
		walk_read_number(walk, walk->version_1 ? "cpu.cfs_quota_us" : "cpu.max");
	uint64_t period_us = walk->version_1 ? walk_read_number(walk, "cpu.cfs_period_us") : 0;
	char text[64];

	if (!walk->version_1 && walk_read(walk, "cpu.max", text, sizeof(text)))
		scan_after(text, " ", &period_us);
	return quota_us == UINT64_MAX || !period_us ? 0 :
						      max_u64(mul_div(quota_us, 100, period_us), 1);
}

void pressure_find_cpu_limit(const struct cgroup_mounts *mounts, const char *task,
			     struct pressure_limit *limit)
{
	struct cgroup_walk walk;

	for (bool more = walk_begin(&walk, mounts, task, "cpu"); more; more = walk_up(&walk)) {
		uint64_t per_cent = read_cpu_per_cent(&walk), throttled;
		char text[1024];

		if (per_cent && walk_read(&walk, "cpu.stat", text, sizeof(text)) &&
		    text_field_u64(text, "nr_throttled", &throttled) &&
		    throttled >= limit->throttled) {
			memcpy(limit->cgroup, walk.path, sizeof(walk.path));
			limit->amount = per_cent;
			limit->throttled = throttled;
		}
	}
}

/* Before Linux 4.5 the resident pages of files cannot be told from the rest. */
static uint64_t read_own_bytes(const char *process)
{
	uint64_t resident_kb = 0, files_kb = 0, swap_kb = 0;
	char text[2048];

	if (!read_in(process, "status", text, sizeof(text)))
		return 0;
	text_field_u64(text, "VmRSS:", &resident_kb);
	text_field_u64(text, "RssFile:", &files_kb);
	text_field_u64(text, "VmSwap:", &swap_kb);
	return (sub_or_zero(resident_kb, files_kb) + swap_kb) * KIB;
}

struct memory_hog pressure_find_hog(const struct cgroup_mounts *mounts, const char *proc,
				    const struct pressure_limit *limit)
{
	uint64_t all_bytes = limit->amount, all_kb;
	struct memory_hog hog = { 0 };
	struct cgroup_walk walk;
	char text[256], process[256];
	DIR *processes;

	if (!*limit->cgroup && read_in(proc, "meminfo", text, sizeof(text)) &&
	    text_field_u64(text, "MemTotal:", &all_kb))
		all_bytes = all_kb * KIB;
	processes = all_bytes ? file_list(AT_FDCWD, proc) : NULL;
	for (const char *name; (name = file_list_next(processes));) {
		uint64_t bytes;
		uint32_t pid;

		if (!scan_u32(name, &pid))
			continue;
		snprintf(process, sizeof(process), "%s/%.16s", proc, name);
		bytes = read_own_bytes(process);
		if (bytes >= all_bytes / 2 && bytes > hog.bytes &&
		    (!*limit->cgroup || (walk_begin(&walk, mounts, process, "memory") &&
					 cgroup_is_within(walk.path, limit->cgroup))))
			hog = (struct memory_hog){ pid, bytes };
	}
	file_list_close(processes);
	return hog;
}
