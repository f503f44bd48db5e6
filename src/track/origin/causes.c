/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/origin/causes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/file.h"

/* Beyond these, a new copy takes the place of one that nothing holds. */
#define COPIES_KEPT 1024

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Kernel threads that only pass on others' I/O. Not so nfsd or kswapd, whose I/O is their own. */
static bool is_worker(const struct io_cause *process)
{
	static const char *const prefixes[] = { "kworker/",  "jbd2/",	   "flush-",
						"btrfs-",    "xfs",	   "dmcrypt",
						"io_wq",     "ksoftirqd/", "md",
						"bcache",    "kthrotld",   "<idle>",
						"f2fs_ckpt", "f2fs_flush", "erofs_worker" };

	for (size_t i = 0; process->is_kernel_thread && i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(process->comm, prefixes[i]))
			return true;
	}
	return false;
}

const struct io_cause *causes_find_process(const struct causes *causes, uint32_t pid)
{
	const struct io_cause *process =
		causes->processes ? causes->processes[pid % PROCESS_SLOTS] : NULL;

	return process && process->pid == pid ? process : NULL;
}

/* The copy's cgroup is held already, or NULL. */
static void store_process(struct causes *causes, const struct io_cause *process)
{
	const struct io_cause **slot = &causes->processes[process->pid % PROCESS_SLOTS];
	const struct io_cause *copy;

	causes->copies.limit = COPIES_KEPT;
	copy = intern_get(&causes->copies, process, sizeof(*process), causes->err);
	if (!copy)
		intern_release(process->cgroup);
	causes->process_count += (uint32_t)(copy != NULL) - (uint32_t)(*slot != NULL);
	io_cause_release(*slot);
	*slot = copy;
}

/*
 * No event shows a process's end. But after a checkpoint, each is told of again before it matters,
 * so one that was silent since the last, and that nothing else holds, can go.
 */
static COLD void forget_silent_processes(struct causes *causes)
{
	for (uint32_t i = 0; causes->process_count > COPIES_KEPT && i < PROCESS_SLOTS; i++) {
		const struct io_cause *process = causes->processes[i];

		if (!process || causes->was_told[i] || intern_header_of(process)->holders > 1)
			continue;
		io_cause_release(process);
		causes->processes[i] = NULL;
		causes->process_count--;
	}
	if (causes->processes)
		memset(causes->was_told, 0, sizeof(causes->was_told));
}

static const char *hold_cgroup(struct causes *causes, const char *path)
{
	char cut[CGROUP_PATH_SIZE];

	if (*path != '/')
		return NULL;
	snprintf(cut, sizeof(cut), "%s", path);
	causes->cgroups.limit = COPIES_KEPT;
	return intern_get(&causes->cgroups, cut, (uint32_t)strlen(cut) + 1, causes->err);
}

static void learn_process(struct causes *causes, const struct io_event *fact)
{
	const struct io_cause *before = causes_find_process(causes, fact->task.pid);
	struct io_cause process;

	if (!causes->processes)
		causes->processes =
			alloc_zeroed(PROCESS_SLOTS, sizeof(struct io_cause *), causes->err);
	if (!causes->processes)
		return;
	causes->was_told[fact->task.pid % PROCESS_SLOTS] = true;
	/* Copies are compared with their padding. */
	memset(&process, 0, sizeof(process));
	process.kind = CAUSE_PROCESS;
	process.pid = fact->task.pid;
	process.is_kernel_thread = fact->process.is_kernel_thread;
	process.is_tracer = fact->process.is_tracer;
	memcpy(process.comm, fact->task.comm, sizeof(process.comm));
	process.key = hash_bytes(hash_bytes(process.pid, process.comm, sizeof(process.comm)),
				 fact->text, strlen(fact->text)) >>
		      1;
	if (before && before->key == process.key)
		return;
	/* A process that has no name had gone before anything could be learnt of it. */
	if (is_worker(&process) || !process.comm[0])
		process.kind = CAUSE_UNKNOWN;
	process.cgroup = hold_cgroup(causes, fact->text);
	store_process(causes, &process);
}

static void learn_title(struct causes *causes, const struct io_event *fact)
{
	const struct io_cause *before = causes_find_process(causes, (uint32_t)fact->title.pid);
	struct io_cause process;

	if (!before)
		return;
	memcpy(&process, before, sizeof(process));
	memset(process.title, 0, sizeof(process.title));
	snprintf(process.title, sizeof(process.title), "%s", fact->text);
	if (process.cgroup)
		intern_hold(process.cgroup);
	store_process(causes, &process);
}

/* NULL for a worker of the kernel's, and for a process that nothing has told of. */
static const struct io_cause *acting_process(const struct causes *causes,
					     const struct io_task *task)
{
	const struct io_cause *process = causes_find_process(causes, task->pid);

	return process && process->kind == CAUSE_PROCESS ? process : NULL;
}

static const struct io_cause *or_kind(const struct io_cause *cause, enum cause_kind kind)
{
	return cause ? cause : io_cause_of_kind(kind);
}

const struct io_cause *causes_of_task(const struct causes *causes, const struct io_task *task)
{
	return or_kind(acting_process(causes, task), CAUSE_UNKNOWN);
}

/* Returns 0 for a bdi of no block device, as NFS and FUSE have. */
static uint32_t bdi_from_name(const char *name)
{
	struct io_dev dev;

	if (starts_with(name, "btrfs"))
		return BDI_OF_BTRFS;
	return io_dev_scan(name, &dev) && dev.major ? (uint32_t)io_dev_to_kernel(dev) : 0;
}

/* The kernel names a partition after its whole device: md0p1, nvme0n1p1. */
static struct io_dev find_whole_device(const struct device_table *table,
				       const struct device *device)
{
	size_t length = strlen(device->name);
	char name[DEVICE_NAME_SIZE];
	const struct device *whole;

	while (length && isdigit((unsigned char)device->name[length - 1]))
		length--;
	if (length > 1 && device->name[length - 1] == 'p' &&
	    isdigit((unsigned char)device->name[length - 2]))
		length--;
	snprintf(name, sizeof(name), "%.*s", (int)length, device->name);
	whole = length ? device_table_find_name(table, name) : NULL;
	return whole ? whole->dev : device->dev;
}

static NOINLINE uint32_t find_bdi(const struct device_table *table, struct io_dev dev)
{
	const struct device *device = device_table_find(table, dev);

	/* btrfs has a device number of its own making. */
	if (!dev.major || (device && !strcmp(device->fs_type, "btrfs")))
		return BDI_OF_BTRFS;
	if (device && device->stacked)
		dev = find_whole_device(table, device);
	else if (device && device->extent_count == 1)
		dev = device->extents[0].disk;
	return (uint32_t)io_dev_to_kernel(dev);
}

static uint32_t bdi_of_filesystem(struct causes *causes, struct io_dev dev)
{
	const struct device_table *table = &causes->info->devices;
	struct known_bdi *known = &causes->bdis[dev.minor % KNOWN_BDIS];

	if (!known->bdi || !io_dev_equal(known->filesystem, dev) ||
	    known->revision != table->revision)
		*known = (struct known_bdi){ dev, table->revision, find_bdi(table, dev) };
	return known->bdi;
}

static uint32_t place_of(uint64_t subvolume, uint32_t dev)
{
	return subvolume ? hash_u64(subvolume << 32 ^ dev) | 1 : dev;
}

static void note_dirty_page(struct causes *causes, const struct io_event *event)
{
	const struct io_cause *process = acting_process(causes, &event->task);
	struct dirty_file file = { .inode = event->dirty.inode, .bdi = bdi_from_name(event->text) };

	if (event->dirty.subvolume)
		file.place = place_of(event->dirty.subvolume, (uint32_t)event->dirty.filesystem);
	if (process && file.bdi)
		dirtiers_page_dirtied(&causes->dirtiers, file, process, event->time_ns,
				      causes->err);
}

static void note_dirty_inode(struct causes *causes, const struct io_event *event)
{
	struct dirty_file file = { .inode = event->dirty.inode,
				   .bdi = bdi_of_filesystem(causes, event->dev),
				   .place = (uint32_t)io_dev_to_kernel(event->dev) };

	/* Writeback itself dirties inodes, as it gives their pages blocks. */
	if (acting_process(causes, &event->task))
		dirtiers_inode_dirtied(&causes->dirtiers, file, event->task.pid, event->time_ns,
				       causes->err);
}

void causes_event(struct causes *causes, const struct io_event *event)
{
	bool is_in_gap = event->time_ns < causes->gap_until_ns;

	if (event->kind != IO_EVENT_LOST)
		causes->now_ns = event->time_ns;
	switch (event->kind) {
	case IO_EVENT_PROCESS:
		learn_process(causes, event);
		break;
	case IO_EVENT_CHECKPOINT:
		forget_silent_processes(causes);
		break;
	case IO_EVENT_TITLE:
		learn_title(causes, event);
		break;
	case IO_EVENT_PAGES_DIRTIED:
	case IO_EVENT_PAGE_DIRTIED:
		if (!is_in_gap && io_event_dirtied_page(event))
			note_dirty_page(causes, event);
		break;
	case IO_EVENT_INODE_DIRTIED:
		if (!is_in_gap)
			note_dirty_inode(causes, event);
		break;
	case IO_EVENT_EXT4_CREATE:
	case IO_EVENT_EXT4_UNLINK:
	case IO_EVENT_XFS_CREATE:
	case IO_EVENT_XFS_UNLINK:
		journal_fillers_add_change(&causes->fillers, event);
		break;
	case IO_EVENT_COMMIT_START:
		journal_fillers_begin_commit(&causes->fillers, event->dev);
		break;
	case IO_EVENT_LOST:
		dirtiers_forget(&causes->dirtiers);
		causes->gap_until_ns = max_u64(causes->gap_until_ns, event->loss.until_ns);
		causes->doubt_until_ns =
			max_u64(causes->now_ns, causes->gap_until_ns) + CLEAN_AFTER_S * NS_PER_S;
		break;
	default:
		break;
	}
}

static bool is_flusher(const struct io_task *task)
{
	return starts_with(task->comm, "kworker/u") || starts_with(task->comm, "flush-");
}

static struct dirty_file dirty_file_of(struct causes *causes, const struct io_file *file)
{
	uint32_t dev = (uint32_t)io_dev_to_kernel(file->dev);

	return (struct dirty_file){
		/* A device's own pages belong to an inode that has the device's number. */
		.inode = file->kind == FILE_DEVICE ? dev : file->inode,
		.bdi = file->subvolume ? BDI_OF_BTRFS : bdi_of_filesystem(causes, file->dev),
		.place = place_of(file->subvolume, dev),
	};
}

static const struct io_cause *cause_of_data_write(struct causes *causes,
						  const struct io_event *queue,
						  const struct io_bio_origin *origin,
						  const struct io_cause *submitter)
{
	const struct io_cause *cause, *latest;

	if (submitter && origin->file->kind == FILE_DEVICE)
		return submitter;
	cause = dirtiers_cause_of_write(&causes->dirtiers, dirty_file_of(causes, origin->file),
					submitter, queue->time_ns);
	if (!cause)
		return io_cause_of_kind(is_flusher(origin->submitter) &&
							queue->time_ns >= causes->doubt_until_ns ?
						CAUSE_WRITEBACK :
						CAUSE_UNKNOWN);
	/* Its title may have been learnt since it dirtied the file. */
	latest = cause == submitter ? cause : causes_find_process(causes, cause->pid);
	return latest && latest->key == cause->key ? latest : cause;
}

static bool is_journal(const struct io_bio_origin *origin)
{
	enum file_kind kind = io_file_kind(origin->file);

	return kind == FILE_JOURNAL ||
	       (kind != FILE_REGULAR && starts_with(origin->submitter->comm, "jbd2/"));
}

bool causes_may_serve_sync(const struct io_event *queue, const struct io_bio_origin *origin)
{
	return queue->type.op != IO_READ && (queue->type.preflush || is_journal(origin) ||
					     io_file_kind(origin->file) == FILE_METADATA);
}

static const struct io_cause *cause_of_commit(struct causes *causes, const struct io_event *queue,
					      const struct io_file *journal,
					      const struct io_cause *syncing)
{
	uint32_t pid = journal_fillers_find(&causes->fillers, journal ? journal->dev : queue->dev,
					    queue->time_ns);
	const struct io_cause *filler =
		pid ? acting_process(causes, &(struct io_task){ .pid = pid }) : NULL;

	return or_kind(filler ? filler : syncing, CAUSE_JOURNAL);
}

static const struct io_cause *cause_of_checkpoint(struct causes *causes,
						  const struct io_event *queue,
						  const struct io_file *metadata)
{
	uint32_t pid = journal_fillers_find_lately(&causes->fillers, metadata->dev, queue->time_ns);

	return or_kind(pid ? acting_process(causes, &(struct io_task){ .pid = pid }) : NULL,
		       CAUSE_METADATA);
}

static const struct io_cause *find_cause(struct causes *causes, const struct io_event *queue,
					 const struct io_bio_origin *origin,
					 const struct io_task *syncer)
{
	const struct io_cause *submitter = acting_process(causes, origin->submitter);
	const struct io_cause *syncing = syncer ? acting_process(causes, syncer) : NULL;
	enum file_kind kind = io_file_kind(origin->file);

	if (queue->type.op == IO_FLUSH)
		return submitter ?
			       submitter :
			       or_kind(syncing, is_journal(origin) ? CAUSE_JOURNAL : CAUSE_FLUSH);
	if (queue->type.op == IO_WRITE &&
	    (kind == FILE_REGULAR || kind == FILE_JOURNAL || kind == FILE_METADATA))
		dirtiers_filesystem_written(&causes->dirtiers, dirty_file_of(causes, origin->file),
					    queue->time_ns, causes->err);
	if (queue->type.op == IO_WRITE && is_journal(origin))
		return cause_of_commit(causes, queue, origin->file, syncing);
	if (queue->type.op == IO_WRITE && (kind == FILE_REGULAR || kind == FILE_DEVICE))
		return cause_of_data_write(causes, queue, origin, submitter);
	/* Whoever finds the journal full, for example, writes out everybody's. */
	if (queue->type.op == IO_WRITE && kind == FILE_METADATA && submitter != syncing)
		return cause_of_checkpoint(causes, queue, origin->file);
	return or_kind(submitter, kind == FILE_METADATA ? CAUSE_METADATA : CAUSE_UNKNOWN);
}

const struct io_cause *causes_of_bio(struct causes *causes, const struct io_event *queue,
				     const struct io_bio_origin *origin,
				     const struct io_task *syncer)
{
	const struct io_cause *cause = find_cause(causes, queue, origin, syncer);
	uint32_t tid = queue->task.tid;

	if (cause->kind == CAUSE_UNKNOWN) {
		const struct io_cause *submitter =
			causes_find_process(causes, origin->submitter->pid);

		if (submitter && submitter->is_kernel_thread)
			cause = io_cause_of_worker();
	}
	causes->now_ns = queue->time_ns;
	if (queue->type.preflush || queue->type.fua) {
		causes->flush_askers[tid % FLUSH_ASKERS].tid = tid;
		io_cause_assign(&causes->flush_askers[tid % FLUSH_ASKERS].cause, cause);
	}
	return cause;
}

const struct io_cause *causes_of_request(const struct causes *causes,
					 const struct io_request *request,
					 const struct io_bio *first)
{
	uint32_t tid = request->owner->tid;

	if (first)
		return or_kind(first->origin.cause, CAUSE_UNKNOWN);
	if (request->type.op == IO_FLUSH && causes->flush_askers[tid % FLUSH_ASKERS].tid == tid)
		return or_kind(causes->flush_askers[tid % FLUSH_ASKERS].cause, CAUSE_FLUSH);
	if (request->type.op == IO_FLUSH)
		return io_cause_of_kind(CAUSE_FLUSH);
	/* A command to the drive never had a bio. */
	if (request->type.op == IO_OTHER && request->insert_seen)
		return causes_of_task(causes, request->owner);
	return io_cause_of_kind(CAUSE_UNKNOWN);
}

void causes_free(struct causes *causes)
{
	for (uint32_t i = 0; causes->processes && i < PROCESS_SLOTS; i++)
		io_cause_release(causes->processes[i]);
	for (uint32_t i = 0; i < FLUSH_ASKERS; i++)
		io_cause_release(causes->flush_askers[i].cause);
	free((void *)causes->processes);
	dirtiers_free(&causes->dirtiers);
	intern_table_free(&causes->copies);
	intern_table_free(&causes->cgroups);
}
