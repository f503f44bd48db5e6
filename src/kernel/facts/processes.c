/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/processes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/subprocess.h"
#include "base/text/number.h"
#include "kernel/machine/mounts.h"
#include "kernel/machine/query_thread.h"
#include "kernel/machine/task_cgroups.h"
#include "kernel/machine/tasks.h"
#include "kernel/machine/titles.h"
#include "kernel/tracefs/tracer.h"
#include "model/cgroup.h"

/* CLONE_INTO_CGROUP, which older headers lack. No move is traced for such a child. */
#define BORN_IN_OTHER_CGROUP (UINT64_C(1) << 33)
#define KTHREADD_PID 2
#define KERNEL_COMM_SIZE 16
#define CGROUPS_KEPT 1024
#define LAST_TITLES_NS (20 * NS_PER_MS)

/* Under cgroups of version 1, a task has one cgroup for its I/O and another for its unit. */
enum hierarchy {
	HIERARCHY_UNIFIED, /* version 2, whose ID is 0 */
	HIERARCHY_SYSTEMD,
	HIERARCHY_BLKIO,
	HIERARCHIES,
};

#define NO_HIERARCHY UINT64_MAX

struct known_task {
	uint32_t tid;
	uint32_t losses;  /* it is out of date unless this is 1 more than those of the facts */
	uint32_t told_at; /* 1 more than the checkpoints when it was told; 0 if it has changed */
	bool is_kernel_thread;
	bool has_cgroups;		  /* else /proc has yet to be asked */
	char comm[KERNEL_COMM_SIZE];	  /* empty if not known */
	const char *cgroups[HIERARCHIES]; /* held; NULL if not known */
};

struct processes {
	const struct facts *facts;
	int proc;		 /* -1 if its IDs are not the kernel's */
	bool proc_has_our_paths; /* in a cgroup namespace, it has them from another root */
	bool sees_moves;	 /* else a parent may have left the cgroup that it had */
	uint64_t hierarchy_ids[HIERARCHIES];
	struct intern_table cgroups;
	struct query_thread titles;
	struct known_task tasks[PROCESS_SLOTS]; /* by thread ID */
};

static bool read_proc(const struct processes *all, uint32_t tid, const char *name, char *text,
		      size_t size)
{
	char path[32];

	snprintf(path, sizeof(path), "%" PRIu32 "/%s", tid, name);
	return all->proc >= 0 && file_read(all->proc, path, text, size);
}

static void set_comm(struct known_task *task, const char *comm)
{
	memset(task->comm, 0, sizeof(task->comm));
	memcpy(task->comm, comm, strnlen(comm, sizeof(task->comm) - 1));
	task->told_at = 0;
}

static void set_cgroup(struct processes *all, struct known_task *task, uint64_t hierarchy_id,
		       const char *path)
{
	char terminated[CGROUP_PATH_SIZE];

	for (enum hierarchy i = 0; i < HIERARCHIES; i++) {
		if (all->hierarchy_ids[i] != hierarchy_id)
			continue;
		snprintf(terminated, sizeof(terminated), "%s", path);
		intern_release(task->cgroups[i]);
		task->cgroups[i] =
			intern_get(&all->cgroups, terminated, (uint32_t)strlen(terminated) + 1,
				   &(struct error){ 0 });
		task->told_at = 0;
	}
}

static void read_cgroups(struct processes *all, struct known_task *task)
{
	char text[8192], *rest = text;
	struct task_cgroup cgroup;

	task->has_cgroups = true;
	if (!all->proc_has_our_paths || !read_proc(all, task->tid, "cgroup", text, sizeof(text)))
		return;
	while (task_cgroup_next(&rest, &cgroup))
		set_cgroup(all, task, cgroup.hierarchy_id, cgroup.path);
}

static struct known_task *slot_of(struct processes *all, uint32_t tid)
{
	return &all->tasks[tid % PROCESS_SLOTS];
}

static void release_cgroups(const struct known_task *task)
{
	for (enum hierarchy i = 0; i < HIERARCHIES; i++)
		intern_release(task->cgroups[i]);
}

static struct known_task *enter_task(struct processes *all, uint32_t tid)
{
	struct known_task *task = slot_of(all, tid);

	release_cgroups(task);
	*task = (struct known_task){ .tid = tid, .losses = (uint32_t)all->facts->losses + 1 };
	return task;
}

/* "stat" would say it all, but waits for an exec, which may be waiting for a disk. */
static COLD struct known_task *read_task(struct processes *all, uint32_t tid)
{
	struct known_task *task = enter_task(all, tid);
	uint64_t parent = 0;
	char text[2048];

	if (read_proc(all, tid, "comm", text, sizeof(text)) && *text) {
		text[strlen(text) - 1] = '\0';
		set_comm(task, text);
	}
	if (read_proc(all, tid, "status", text, sizeof(text)))
		text_field_u64(text, "PPid:", &parent);
	task->is_kernel_thread = !tid || tid == KTHREADD_PID ||
				 (parent == KTHREADD_PID && !strstr(text, "\nVmSize:"));
	return task;
}

static struct known_task *find_task(struct processes *all, uint32_t tid)
{
	struct known_task *task = slot_of(all, tid);

	if (unlikely(task->tid != tid || task->losses != (uint32_t)all->facts->losses + 1))
		return read_task(all, tid);
	return task;
}

static void follow_fork(struct processes *all, const struct io_event *event)
{
	struct known_task *child, *forker = find_task(all, event->task.tid), parent;
	bool inherits = !(event->new_task.clone_flags & BORN_IN_OTHER_CGROUP) && all->sees_moves;
	char comm[KERNEL_COMM_SIZE];

	memcpy(comm, forker->comm, sizeof(comm));
	/* A move is traced only for the first thread of a process. */
	forker = find_task(all, event->task.pid);
	if (inherits && !forker->has_cgroups)
		read_cgroups(all, forker);
	parent = *forker;
	for (enum hierarchy i = 0; inherits && i < HIERARCHIES; i++) {
		if (parent.cgroups[i])
			intern_hold(parent.cgroups[i]);
	}
	child = enter_task(all, (uint32_t)event->new_task.child);
	set_comm(child, comm);
	child->is_kernel_thread = parent.tid == KTHREADD_PID;
	child->has_cgroups = inherits;
	if (inherits)
		memcpy(child->cgroups, parent.cgroups, sizeof(child->cgroups));
}

static void follow_move(struct processes *all, const struct io_event *event)
{
	struct known_task *task = find_task(all, (uint32_t)event->cgroup_move.tid);

	if (!task->has_cgroups)
		read_cgroups(all, task);
	set_cgroup(all, task, event->cgroup_move.hierarchy, event->text);
}

/*
 * systemd gives a unit a cgroup under blkio only if it is asked to. And where only an old container
 * has mounted "name=systemd", the host's processes are all at the root of that.
 */
static const char *most_telling_cgroup(const struct known_task *task)
{
	const char *unit = task->cgroups[HIERARCHY_SYSTEMD],
		   *blkio = task->cgroups[HIERARCHY_BLKIO];

	if (task->cgroups[HIERARCHY_UNIFIED] && (!unit || !strcmp(unit, "/")))
		unit = task->cgroups[HIERARCHY_UNIFIED];
	return !blkio || cgroup_is_within(unit, blkio) ? unit : blkio;
}

bool process_is_tracer(const struct io_task *task, uint64_t time_ns)
{
	/* In a PID namespace, our IDs are not those of the events, and only the name is left. */
	if (!strncmp(task->comm, SUBPROCESS_PREFIX, strlen(SUBPROCESS_PREFIX)) &&
	    !in_initial_pid_namespace())
		return true;
	return ((pid_t)task->pid == getpid() || subprocess_had_pid((pid_t)task->pid, time_ns)) &&
	       in_initial_pid_namespace();
}

static COLD void tell_process(struct processes *all, struct facts *facts,
			      struct known_task *process)
{
	struct io_event *fact;

	if (!process->has_cgroups)
		read_cgroups(all, process);
	fact = facts_add(facts, IO_EVENT_PROCESS, most_telling_cgroup(process));
	io_task_set(&fact->task, process->tid, process->tid, process->comm, sizeof(process->comm));
	fact->process.is_kernel_thread = process->is_kernel_thread;
	fact->process.is_tracer =
		process_is_tracer(&fact->task, facts->now_ns - facts->clock_offset_ns);
	process->told_at = (uint32_t)facts->checkpoints + 1;
	if (!process->is_kernel_thread && all->proc >= 0)
		query_thread_ask(&all->titles, &(struct title_query){ .proc = facts->machine->proc,
								      .pid = process->tid });
}

static void introduce_task(void *state, struct facts *facts, struct io_task *task)
{
	struct processes *all = state;
	struct known_task *known = find_task(all, task->tid);

	if (!task->comm[0])
		memcpy(task->comm, known->comm, sizeof(known->comm));
	else if (unlikely(memcmp(task->comm, known->comm, sizeof(known->comm) - 1) != 0))
		set_comm(known, task->comm);
	if (task->pid != task->tid)
		known = find_task(all, task->pid);
	if (unlikely(known->told_at != (uint32_t)facts->checkpoints + 1))
		tell_process(all, facts, known);
}

static bool processes_observe(void *state, struct facts *facts, struct io_event *event)
{
	struct processes *all = state;

	switch (event->kind) {
	case IO_EVENT_NEW_TASK:
		follow_fork(all, event);
		return false;
	case IO_EVENT_RENAME:
		set_comm(find_task(all, event->rename.tid ? (uint32_t)event->rename.tid :
							    event->task.tid),
			 event->text);
		return false;
	case IO_EVENT_CGROUP_MOVE:
		follow_move(all, event);
		return false;
	default:
		if (io_event_has_task(event->kind))
			introduce_task(all, facts, &event->task);
		return true;
	}
}

static void processes_collect(void *state, struct facts *facts, bool last)
{
	uint64_t until_ns = last ? clock_ns(CLOCK_MONOTONIC) + LAST_TITLES_NS : 0;
	struct processes *all = state;
	struct title_query answer;

	while (query_thread_next(
		&all->titles, &answer,
		(int)(sub_or_zero(until_ns, clock_ns(CLOCK_MONOTONIC)) / NS_PER_MS))) {
		if (answer.title[0])
			facts_add(facts, IO_EVENT_TITLE, answer.title)->title.pid = answer.pid;
	}
}

static void find_hierarchies(struct processes *all, const char *proc)
{
	char file[256], text[8192] = "", *rest = text;
	struct task_cgroup cgroup;

	all->proc_has_our_paths = in_initial_cgroup_namespace(proc);
	all->hierarchy_ids[HIERARCHY_SYSTEMD] = NO_HIERARCHY;
	all->hierarchy_ids[HIERARCHY_BLKIO] = NO_HIERARCHY;
	snprintf(file, sizeof(file), "%s/self/cgroup", proc);
	file_read(AT_FDCWD, file, text, sizeof(text));
	while (task_cgroup_next(&rest, &cgroup)) {
		if (task_cgroup_has(&cgroup, "blkio"))
			all->hierarchy_ids[HIERARCHY_BLKIO] = cgroup.hierarchy_id;
		if (task_cgroup_has(&cgroup, "name=systemd"))
			all->hierarchy_ids[HIERARCHY_SYSTEMD] = cgroup.hierarchy_id;
	}
}

static bool processes_open(void *state, struct facts *facts)
{
	const char *proc = facts->machine->proc;
	const struct decoder *decoder = &facts->tracer->merge.decoder;
	struct processes *all = state;

	all->facts = facts;
	for (uint32_t i = 0; i < decoder->layout_count; i++)
		all->sees_moves |= decoder->layouts[i].kind == IO_EVENT_CGROUP_MOVE;
	all->cgroups.limit = CGROUPS_KEPT;
	all->proc = in_initial_pid_namespace() ? file_open_dir(AT_FDCWD, proc) : -1;
	find_hierarchies(all, proc);
	all->titles =
		(struct query_thread){ .answer = title_answer, .size = sizeof(struct title_query) };
	return true;
}

static void processes_close(void *state)
{
	struct processes *all = state;

	query_thread_stop(&all->titles);
	close_fd(&all->proc);
	for (uint32_t i = 0; i < PROCESS_SLOTS; i++)
		release_cgroups(&all->tasks[i]);
	intern_table_free(&all->cgroups);
}

const struct fact_finder process_finder = {
	.feature = TRACE_CAUSES,
	.hears = TRACE_CREATIONS | (TRACE_BEYOND_REQUESTS & ~TRACE_SLEEPS),
	.size = sizeof(struct processes),
	.open = processes_open,
	.observe = processes_observe,
	.introduce = introduce_task,
	.collect = processes_collect,
	.close = processes_close,
};

bool cgroup_exists(const struct machine *machine, const char *path)
{
	FILE *mounts = mounts_open(machine);
	const struct mntent *entry;
	bool exists = false;

	while (mounts && !exists && (entry = getmntent(mounts))) {
		char folder[PATH_MAX + CGROUP_PATH_SIZE];

		snprintf(folder, sizeof(folder), "%s%s", entry->mnt_dir, path);
		exists = !strncmp(entry->mnt_type, "cgroup", strlen("cgroup")) &&
			 file_exists(AT_FDCWD, folder);
	}
	mounts_close(mounts);
	return exists;
}
