/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/share.h"
#include "wear/wear_internal.h"

/* How often ext4 commits unasked. Whoever writes in such an interval counts as one sync would. */
#define COMMIT_INTERVAL_NS (5 * NS_PER_S)

static void release_file(void *entry)
{
	intern_release(((struct wear_writer *)entry)->file);
}

static struct wear_disk *disk_of(struct sink *sink, struct io_dev dev)
{
	struct wear_disk *disk =
		device_states_get(&container_of(sink, struct wear, sink)->disks, dev, sink->err);

	if (disk && !disk->writers.capacity) {
		disk->writers = HITTERS_OF(struct wear_writer, WEAR_WRITERS_MAX);
		disk->writers.forget = release_file;
		disk->shared.size = sizeof(struct shared_bytes);
	}
	return disk;
}

/* Steps through the disks beneath a file system, each once. "index" starts at 0. */
static struct wear_disk *next_disk(struct sink *sink, struct io_dev filesystem, uint32_t *index)
{
	const struct device *device = device_table_find(&sink->info->devices, filesystem);

	if (!device || !device->extent_count)
		return (*index)++ ? NULL : disk_of(sink, filesystem);
	while (*index < device->extent_count) {
		struct io_dev dev = device->extents[*index].disk;
		uint32_t first = 0;

		while (!io_dev_equal(device->extents[first].disk, dev))
			first++;
		if (first == (*index)++)
			return disk_of(sink, dev);
	}
	return NULL;
}

static struct writer_id identify(const struct io_cause *cause, const struct io_file *file)
{
	struct writer_id id = { .pid = cause->pid };

	if (cause->kind != CAUSE_UNKNOWN)
		memcpy(id.comm, cause->comm, sizeof(id.comm));
	if (file)
		id.filesystem = file->dev;
	if (file && file->kind != FILE_UNKNOWN && file->kind != FILE_JOURNAL &&
	    file->kind != FILE_METADATA)
		id.file = file;
	return id;
}

/* A file that is replaced again and again has one entry, as far as its name is known in time. */
static struct wear_writer *find_writer(struct sink *sink, struct wear_disk *disk,
				       const struct writer_id *id, uint64_t bytes)
{
	uint64_t key = hash_bytes(io_dev_key(id->filesystem), id->comm, strlen(id->comm));
	struct wear_writer *writer;

	if (id->file && id->file->path)
		key = hash_bytes(key, id->file->path, strlen(id->file->path));
	else if (id->file)
		key = hash_bytes(key, &id->file->id, sizeof(id->file->id));
	writer = hitters_add(&disk->writers, key >> 1, bytes, sink->err);
	if (!writer)
		return NULL;
	if (!writer->first_ns) {
		memcpy(writer->comm, id->comm, sizeof(writer->comm));
		writer->pid = id->pid;
		writer->filesystem = id->filesystem;
		writer->first_ns = writer->last_ns = max_u64(sink->now_ns, 1);
		writer->file = id->file;
		if (id->file)
			intern_hold(id->file);
	}
	if (writer->pid != id->pid)
		writer->pid = 0;
	return writer;
}

static void note_activity(struct wear_writer *writer, uint64_t now_ns)
{
	writer->last_ns = now_ns;
	if (now_ns < writer->change_ns)
		return;
	writer->changes++;
	writer->change_ns = now_ns + COMMIT_INTERVAL_NS;
}

/* NULL unless that process has written, and to this file system as far as is known. */
static struct recent_write *find_recent(struct wear_disk *disk, uint32_t pid,
					struct io_dev filesystem)
{
	struct recent_write *recent = &disk->recent[pid % RECENT_PROCESSES];
	struct io_dev written = recent->writer.filesystem;

	if (!pid || recent->pid != pid)
		return NULL;
	return !written.major || !filesystem.major || io_dev_equal(written, filesystem) ? recent :
											  NULL;
}

static void set_recent(struct wear_disk *disk, struct recent_write recent)
{
	struct recent_write *slot = &disk->recent[recent.pid % RECENT_PROCESSES];

	if (recent.writer.file)
		intern_hold(recent.writer.file);
	intern_release(slot->writer.file);
	*slot = recent;
}

/* To write a file dirties its inode, which must not count as a second change. */
static void claim_inode(struct sink *sink, struct wear_disk *disk, struct writer_id id)
{
	struct dirtied_inode *dirtied = &disk->dirtied[id.pid % RECENT_PROCESSES];
	struct wear_writer *writer;

	if (!id.file || !id.pid || dirtied->pid != id.pid || dirtied->inode != id.file->inode)
		return;
	dirtied->pid = 0;
	id.file = NULL;
	writer = find_writer(sink, disk, &id, 0);
	if (!writer || !writer->changes)
		return;
	writer->changes--;
	writer->last_ns = max_u64(dirtied->last_ns, writer->first_ns);
}

/* A process that only syncs a file can seem to be the cause of its data. */
static void prefer_actual_writer(struct sink *sink, struct wear_disk *disk, struct writer_id *id)
{
	const struct latest_writer *latest = &disk->latest[id->file->id % RECENT_FILES];
	const struct wear_writer *cause;

	if (!latest->pid || latest->file_id != id->file->id || latest->pid == id->pid)
		return;
	cause = find_writer(sink, disk, id, 0);
	if (!cause || cause->application_bytes)
		return;
	id->pid = latest->pid;
	memcpy(id->comm, latest->comm, sizeof(id->comm));
}

/* On FAT, fsync names its file only when the data has been written. */
static void begin_sync(struct sink *sink, struct wear_disk *disk, struct writer_id id)
{
	const struct recent_write *recent = find_recent(disk, id.pid, id.filesystem);
	struct wear_writer *writer = NULL;
	uint64_t moved = 0;
	uint32_t pid = id.pid;

	if (recent && recent->unnamed_bytes)
		writer = find_writer(sink, disk, &recent->writer, 0);
	if (writer) {
		moved = min_u64(recent->unnamed_bytes, writer->device_bytes);
		writer->device_bytes -= moved;
	}
	prefer_actual_writer(sink, disk, &id);
	writer = find_writer(sink, disk, &id, moved);
	if (writer)
		writer->device_bytes += moved;
	set_recent(disk, (struct recent_write){
				 .pid = pid, .writer = id, .in_sync = true, .is_own = true });
}

static void add_change(struct sink *sink, struct wear_disk *disk,
		       const struct io_file_change *change)
{
	struct writer_id id = identify(change->cause, change->file);
	const struct recent_write *recent = find_recent(disk, id.pid, change->dev);
	struct latest_writer *latest;
	struct wear_writer *writer;

	id.filesystem = change->dev;
	if (change->file && !change->bytes) {
		if (id.file)
			begin_sync(sink, disk, id);
		return;
	}
	if (!change->file && recent && recent->writer.file &&
	    recent->writer.file->inode == change->inode)
		return;
	claim_inode(sink, disk, id);
	writer = find_writer(sink, disk, &id, change->bytes);
	if (!writer)
		return;
	if (!change->file) {
		writer->changes++;
		disk->dirtied[id.pid % RECENT_PROCESSES] =
			(struct dirtied_inode){ id.pid, change->inode, writer->last_ns };
		writer->last_ns = sink->now_ns;
		return;
	}
	latest = &disk->latest[change->file->id % RECENT_FILES];
	*latest = (struct latest_writer){ .file_id = change->file->id, .pid = id.pid };
	memcpy(latest->comm, id.comm, sizeof(latest->comm));
	writer->application_bytes += change->bytes;
	note_activity(writer, sink->now_ns);
	if (!recent || !recent->in_sync)
		set_recent(disk,
			   (struct recent_write){ .pid = id.pid, .writer = id, .is_own = true });
}

static void wear_file_change(struct sink *sink, const struct io_file_change *change)
{
	struct wear_disk *disk;

	for (uint32_t i = 0; (disk = next_disk(sink, change->dev, &i));)
		add_change(sink, disk, change);
}

static void add_data(struct sink *sink, struct wear_disk *disk, const struct io_share *share,
		     uint32_t submitter)
{
	struct writer_id id = identify(share->cause, share->file);
	const struct recent_write *recent = find_recent(disk, submitter, id.filesystem);
	uint64_t unnamed_bytes = 0;
	struct wear_writer *writer;

	if (!share->file && submitter == id.pid)
		unnamed_bytes = share->bytes + (recent ? recent->unnamed_bytes : 0);
	claim_inode(sink, disk, id);
	if (id.file)
		prefer_actual_writer(sink, disk, &id);
	writer = find_writer(sink, disk, &id, share->bytes);
	if (!writer)
		return;
	writer->device_bytes += share->bytes;
	/* Writeback comes long after the writes, so it tells the time only where those do not. */
	if (!writer->application_bytes)
		note_activity(writer, sink->now_ns);
	set_recent(disk, (struct recent_write){ .pid = submitter,
						.writer = id,
						.in_sync = true,
						.is_own = submitter == id.pid,
						.unnamed_bytes = unnamed_bytes });
}

static void add_metadata(struct sink *sink, struct wear_disk *disk, const struct io_share *share,
			 uint32_t submitter)
{
	struct writer_id id = identify(share->cause, share->file);
	struct recent_write *recent = find_recent(disk, id.pid ? id.pid : submitter, id.filesystem);
	bool follows_data = recent && recent->is_own && recent->pid == submitter;
	struct shared_bytes *shared;
	struct wear_writer *writer;

	if (!id.pid && !follows_data) {
		shared = device_states_get(&disk->shared, id.filesystem, sink->err);
		if (shared)
			shared->bytes += share->bytes;
		return;
	}
	writer = find_writer(sink, disk, recent ? &recent->writer : &id, share->bytes);
	if (!writer)
		return;
	writer->device_bytes += share->bytes;
	if (follows_data && !recent->has_metadata) {
		recent->has_metadata = true;
		writer->own_commits++;
	}
}

static bool is_metadata(struct wear_disk *disk, const struct io_share *share, uint32_t submitter)
{
	const struct recent_write *recent = find_recent(disk, submitter, (struct io_dev){ 0 });

	if (share->cause->kind == CAUSE_JOURNAL)
		return true;
	if (share->file)
		return share->file->kind == FILE_JOURNAL || share->file->kind == FILE_METADATA;
	/* Nothing marks FAT's tables, which fsync writes after the data and the inode. */
	return recent && recent->in_sync && recent->has_metadata && recent->writer.file;
}

static void wear_request(struct sink *sink, const struct io_request *request)
{
	struct wear_disk *disk = request->type.op == IO_WRITE ? disk_of(sink, request->dev) : NULL;
	const struct io_bio *bio = request->bios;

	for (struct io_share share = { 0 }; disk && io_share_next(&share, request);
	     bio = share.next_bio) {
		uint32_t submitter = bio ? bio->origin.submitter->pid : 0;

		disk->bytes += share.bytes;
		if (is_metadata(disk, &share, submitter))
			add_metadata(sink, disk, &share, submitter);
		else
			add_data(sink, disk, &share, submitter);
	}
}

static void wear_sync(struct sink *sink, const struct io_sync *sync)
{
	struct writer_id id = { .pid = sync->task.pid, .filesystem = sync->dev };
	struct wear_disk *disk;

	memcpy(id.comm, sync->task.comm, sizeof(id.comm));
	for (uint32_t i = 0; sync->has_dev && (disk = next_disk(sink, sync->dev, &i));) {
		struct recent_write *recent = find_recent(disk, id.pid, sync->dev);
		struct wear_writer *writer =
			find_writer(sink, disk, recent ? &recent->writer : &id, 0);

		if (writer)
			writer->syncs++;
		if (recent)
			*recent = (struct recent_write){ .pid = id.pid, .writer = recent->writer };
	}
}

static void wear_finish(struct sink *sink, const struct io_audit *audit)
{
	(void)audit;
	wear_summarize(container_of(sink, struct wear, sink));
}

void wear_init(struct wear *wear)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_OWN_IO | SINK_WAITS | SINK_FILE_CHANGES,
		.request = wear_request,
		.sync = wear_sync,
		.file_change = wear_file_change,
		.finish = wear_finish,
	};

	wear->disks.size = sizeof(struct wear_disk);
	wear->sink.ops = &ops;
	wear->sink.needs = TRACE_TIMES;
	wear->sink.wants = TRACE_CAUSES | TRACE_FILES | TRACE_SYNCS | TRACE_WRITES;
}

void wear_free(struct wear *wear)
{
	for (uint32_t i = 0; i < wear->disks.count; i++) {
		struct wear_disk *disk = wear->disks.blocks[i];

		for (uint32_t slot = 0; slot < RECENT_PROCESSES; slot++)
			intern_release(disk->recent[slot].writer.file);
		hitters_free(&disk->writers);
		device_states_free(&disk->shared);
	}
	device_states_free(&wear->disks);
	wear_summary_free(&wear->summary);
}
