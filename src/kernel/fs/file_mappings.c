/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/file_mappings.h"

#include <string.h>

/* A thread that goes on writing one file is told of this often. */
#define DIRTYING_NS (10 * NS_PER_MS)

void mapping_describe(const struct mapping *mapping, enum io_event_kind kind, uint64_t sectors,
		      struct io_event *fact)
{
	const struct fs_descriptor *fs = mapping->volume->state.fs;
	struct file_names *names = &mapping->finder->names;
	struct io_dev filesystem = mapping->volume->state.filesystem;
	struct known_file *file;

	io_event_init(fact, kind, mapping->event->time_ns);
	fact->file.sectors = sectors;
	fact->file.filesystem = io_dev_to_kernel(filesystem);
	fact->file.flags = fs->kind_of_inode ? fs->kind_of_inode(&mapping->key) : FILE_REGULAR;
	if (fact->file.flags != FILE_REGULAR)
		return;
	file = file_names_use(names, mapping->facts, mapping->key, filesystem, sectors);
	known_file_describe(file, fact);
	/* A search reads directories, which must not set off more searches. */
	if ((pid_t)mapping->event->task.pid == mapping->finder->helper.pid)
		return;
	if ((fs->flags & FS_HAS_NAMES) && file_names_should_ask(names, mapping->facts, file) &&
	    file_finder_ask(mapping->finder, mapping->facts, mapping->volume,
			    (struct fs_question){
				    .topic = FS_NAME,
				    .id = file->id,
				    .inode = mapping->key.inode,
				    .subvolume = mapping->key.subvolume,
				    .tid = mapping->event->task.tid,
				    .dirtier = mapping->finder->dirtier_hints[mapping->key.inode %
									      DIRTIER_HINTS] }))
		file->asked = mapping->facts->checkpoints + 1;
}

void mapping_tell_at(const struct mapping *mapping, struct io_event *fact,
		     const struct volume *volume, uint64_t sector)
{
	struct io_event *last = &mapping->finder->last_extent;

	if (sector >= volume->sectors)
		return;
	fact->dev = volume->disk;
	fact->sector = volume->first + sector;
	fact->file.sectors = min_u64(fact->file.sectors, volume->sectors - sector);
	if (fact->sector == last->sector && io_dev_equal(fact->dev, last->dev) &&
	    !memcmp(&fact->file, &last->file, sizeof(fact->file)))
		return;
	*last = *facts_add(mapping->facts, fact->kind, NULL) = *fact;
}

void mapping_tell_extent(const struct mapping *mapping, uint64_t sector, uint64_t sectors,
			 uint64_t flags)
{
	struct io_event fact;

	if (sector >= SECTORS_MAX || !sectors || sectors >= SECTORS_MAX)
		return;
	mapping_describe(mapping, IO_EVENT_FILE_EXTENT, sectors, &fact);
	fact.file.flags |= flags;
	mapping_tell_at(mapping, &fact, mapping->volume, sector);
}

void mapping_tell_no_file(const struct mapping *mapping, const struct volume *volume,
			  uint64_t sector, uint64_t sectors)
{
	struct io_event fact;

	io_event_init(&fact, IO_EVENT_FILE_EXTENT, mapping->event->time_ns);
	fact.file.sectors = sectors;
	mapping_tell_at(mapping, &fact, volume, sector);
}

void mapping_tell_upcoming(const struct mapping *mapping, uint64_t flags, uint64_t expected,
			   uint64_t most)
{
	struct io_event fact;

	mapping_describe(mapping, IO_EVENT_FILE_UPCOMING, expected, &fact);
	fact.task = mapping->event->task;
	fact.file.sectors = most;
	fact.file.flags |= flags;
	*facts_add(mapping->facts, fact.kind, NULL) = fact;
}

void mapping_tell_exact_upcoming(const struct mapping *mapping, uint64_t flags, uint64_t bytes)
{
	uint64_t sectors = min_u64(bytes / SECTOR_BYTES, WHOLE_TURN);

	mapping_tell_upcoming(mapping, flags, sectors, sectors);
}

static void tell_dirtied(const struct mapping *mapping)
{
	struct dirtying *last = &mapping->finder->last_dirtying;
	const struct io_event *event = mapping->event;
	struct io_dev disk = mapping->volume->disk;
	struct io_event *fact;
	char bdi[32];

	if (last->tid == event->task.tid && event->time_ns < last->time_ns + DIRTYING_NS &&
	    !memcmp(&last->key, &mapping->key, sizeof(last->key)))
		return;
	*last = (struct dirtying){ mapping->key, event->task.tid, event->time_ns };
	mapping->finder->dirtier_hints[mapping->key.inode % DIRTIER_HINTS] = event->task.pid;
	snprintf(bdi, sizeof(bdi), "%u:%u", disk.major, disk.minor);
	fact = facts_add(mapping->facts, IO_EVENT_PAGE_DIRTIED, bdi);
	fact->time_ns = event->time_ns;
	fact->task = event->task;
	fact->dirty.inode = mapping->key.inode;
}

void mapping_tell_write(const struct mapping *mapping, uint64_t bytes)
{
	struct io_event fact;

	if (bytes && writes_show_dirtiers(mapping->facts))
		tell_dirtied(mapping);
	if (!(mapping->facts->info->features & TRACE_WRITES))
		return;
	/* It is counted here, whatever inode of another partition has the same number. */
	if (bytes)
		write_calls_forget(&mapping->finder->write_calls, mapping->event->task.tid);
	mapping_describe(mapping, IO_EVENT_FILE_WRITE, bytes / SECTOR_BYTES, &fact);
	fact.task = mapping->event->task;
	fact.file.bytes = bytes;
	*facts_add(mapping->facts, fact.kind, NULL) = fact;
}

void mapping_end_file(const struct mapping *mapping, bool deleted)
{
	file_names_end(&mapping->finder->names, mapping->facts, mapping->key, deleted);
}

static const struct volume *find_btrfs(const struct volumes *volumes, uint64_t fsid)
{
	for (uint32_t i = 0; i < volumes->count; i++) {
		const struct volume_state *state = &volumes->all[i].state;

		if (state->fs == &fs_btrfs && !memcmp(state->fsid, &fsid, sizeof(fsid)))
			return volumes_find(volumes, state->filesystem);
	}
	return NULL;
}

void file_mappings_observe(struct file_finder *finder, struct facts *facts,
			   const struct io_event *event)
{
	bool is_btrfs = !io_dev_key(event->dev) && event->kind != IO_EVENT_IOMAP;
	const struct volume *volume = is_btrfs ? find_btrfs(&finder->volumes, event->mapping.fsid) :
						 volumes_find(&finder->volumes, event->dev);
	struct mapping mapping = { finder, facts, event, volume, { 0 } };

	if (!volume || !volume->notes.is_traced || event->time_ns < volume->notes.since_ns)
		return;
	mapping.key = (struct file_key){
		.mount = volume->notes.serial,
		.subvolume = is_btrfs ? event->mapping.subvolume : 0,
		.inode = event->kind == IO_EVENT_IOMAP ? event->iomap.inode : event->mapping.inode,
	};
	volume->state.fs->observe(&mapping);
}
