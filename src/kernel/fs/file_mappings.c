/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include "kernel/fs/file_finder_internal.h"
#include "kernel/tracefs/tracer.h"

#define EXT4_JOURNAL_INODE 8
/* Lower inodes are the file system's own. */
#define EXT4_FIRST_INODE 11
/* Other trees are btrfs's own, such as the one that data is moved through. */
#define BTRFS_TOP_SUBVOLUME 5
#define BTRFS_FIRST_SUBVOLUME 256
#define BTRFS_LAST_SUBVOLUME ((uint64_t)-256)

/* The length of a turn that lasts until the thread begins another. */
#define WHOLE_TURN UINT32_MAX
/* What has no place yet has an address with nearly all bits set. */
#define SECTORS_MAX (UINT64_C(1) << 47)

/* One event, and what it is turned into. */
struct mapping {
	struct file_finder *finder;
	struct facts *facts;
	const struct io_event *event;
	const struct volume *volume;
	struct file_key key;
};

static enum file_kind kind_of_inode(const struct mapping *mapping)
{
	uint64_t inode = mapping->key.inode, tree = mapping->key.subvolume;

	if (mapping->volume->state.use == VOLUME_EXT4 && inode < EXT4_FIRST_INODE)
		return inode == EXT4_JOURNAL_INODE ? FILE_JOURNAL : FILE_METADATA;
	if (mapping->volume->state.use == VOLUME_BTRFS && tree != BTRFS_TOP_SUBVOLUME &&
	    (tree < BTRFS_FIRST_SUBVOLUME || tree > BTRFS_LAST_SUBVOLUME))
		return FILE_METADATA;
	return FILE_REGULAR;
}

/* Starts a fact about the event's file, and has its name looked up if that is due. */
static void describe(const struct mapping *mapping, enum io_event_kind kind, uint64_t sectors,
		     struct io_event *fact)
{
	struct file_names *names = &mapping->finder->names;
	struct io_dev filesystem = mapping->volume->state.filesystem;
	struct known_file *file;

	io_event_init(fact, kind, mapping->event->time_ns);
	fact->file.sectors = sectors;
	fact->file.filesystem = io_dev_to_kernel(filesystem);
	fact->file.flags = kind_of_inode(mapping);
	if (fact->file.flags != FILE_REGULAR)
		return;
	file = file_names_use(names, mapping->facts, mapping->key, filesystem, sectors);
	known_file_describe(file, fact);
	if (file_names_should_ask(names, mapping->facts, file) &&
	    file_finder_ask(mapping->finder, mapping->facts, mapping->volume,
			    (struct fs_question){ .topic = FS_NAME,
						  .id = file->id,
						  .inode = mapping->key.inode,
						  .subvolume = mapping->key.subvolume,
						  .tid = mapping->event->task.tid }))
		file->asked = mapping->facts->checkpoints + 1;
}

/* Tells an extent that has been described, at this sector of a volume. */
static void tell_at(const struct mapping *mapping, struct io_event *fact,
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

static void tell_extent(const struct mapping *mapping, uint64_t sector, uint64_t sectors,
			uint64_t flags)
{
	struct io_event fact;

	if (sector >= SECTORS_MAX || !sectors || sectors >= SECTORS_MAX)
		return;
	describe(mapping, IO_EVENT_FILE_EXTENT, sectors, &fact);
	fact.file.flags |= flags;
	tell_at(mapping, &fact, mapping->volume, sector);
}

static void tell_no_file(const struct mapping *mapping, const struct volume *volume,
			 uint64_t sector, uint64_t sectors)
{
	struct io_event fact;

	io_event_init(&fact, IO_EVENT_FILE_EXTENT, mapping->event->time_ns);
	fact.file.sectors = sectors;
	tell_at(mapping, &fact, volume, sector);
}

/* "expected" is how many sectors are likely to come, and "most" how many may. */
static void tell_turn(const struct mapping *mapping, enum io_op op, uint64_t expected,
		      uint64_t most)
{
	struct io_event fact;

	describe(mapping, IO_EVENT_FILE_TURN, expected, &fact);
	fact.task = mapping->event->task;
	fact.file.sectors = most;
	fact.file.flags |= op == IO_READ ? FILE_FACT_READS : 0;
	*facts_add(mapping->facts, fact.kind, NULL) = fact;
}

static void tell_exact_turn(const struct mapping *mapping, enum io_op op, uint64_t bytes)
{
	uint64_t sectors = min_u64(bytes / SECTOR_BYTES, WHOLE_TURN);

	tell_turn(mapping, op, sectors, sectors);
}

/* Pages that are overwritten in the cache are not mapped again, so writeback is also a turn. */
static void observe_ext4(const struct mapping *mapping)
{
	const struct io_event *event = mapping->event;
	uint64_t block = mapping->volume->notes.block_sectors;
	uint64_t sector = min_u64(event->mapping.start, SECTORS_MAX) * block;
	uint64_t sectors = min_u64(event->mapping.length, SECTORS_MAX) * block;

	switch (event->kind) {
	case IO_EVENT_EXT4_CACHED_EXTENT:
		if (event->mapping.found)
			tell_extent(mapping, sector, sectors, 0);
		break;
	case IO_EVENT_EXT4_MAP_EXTENT:
	case IO_EVENT_EXT4_MAP_INDIRECT:
		tell_extent(mapping, sector, sectors, 0);
		break;
	case IO_EVENT_EXT4_FREE_BLOCKS:
		tell_no_file(mapping, mapping->volume, sector, sectors);
		break;
	case IO_EVENT_EXT4_FREE_INODE:
		file_names_end(&mapping->finder->names, mapping->facts, mapping->key, true);
		break;
	case IO_EVENT_EXT4_WRITEBACK:
		tell_turn(mapping, IO_WRITE, 0, WHOLE_TURN);
		break;
	case IO_EVENT_EXT4_WRITEBACK_END:
		tell_turn(mapping, IO_WRITE, event->mapping.length * mapping->finder->page_sectors,
			  0);
		break;
	default:
		break;
	}
}

static void observe_xfs(const struct mapping *mapping)
{
	const struct io_event *event = mapping->event;
	uint64_t length = event->mapping.length;

	switch (event->kind) {
	case IO_EVENT_XFS_DIRECT_READ:
		tell_exact_turn(mapping, IO_READ, length);
		break;
	case IO_EVENT_XFS_DIRECT_WRITE:
		tell_exact_turn(mapping, IO_WRITE, length);
		break;
	case IO_EVENT_IOMAP_READAHEAD:
	case IO_EVENT_IOMAP_READ_PAGE:
		tell_exact_turn(mapping, IO_READ,
				length * mapping->finder->page_sectors * SECTOR_BYTES);
		break;
	case IO_EVENT_XFS_WRITEBACK_FOUND:
	case IO_EVENT_XFS_WRITEBACK_ALLOC:
		tell_turn(mapping, IO_WRITE, length * mapping->volume->notes.block_sectors,
			  WHOLE_TURN);
		break;
	case IO_EVENT_XFS_DESTROY_INODE:
		file_names_end(&mapping->finder->names, mapping->facts, mapping->key, false);
		break;
	case IO_EVENT_IOMAP_WRITEBACK:
		tell_extent(mapping, event->mapping.start / SECTOR_BYTES, length / SECTOR_BYTES, 0);
		break;
	case IO_EVENT_IOMAP:
		/* Without writeback's event, a write may go to blocks that have changed hands. */
		tell_extent(mapping, event->iomap.address / SECTOR_BYTES,
			    event->iomap.length / SECTOR_BYTES,
			    mapping->facts->tracer->switched[IO_EVENT_IOMAP_WRITEBACK].on ?
				    0 :
				    FILE_FACT_READS);
		break;
	default:
		break;
	}
}

/* Data goes to a place that is not known, so no older extent can be trusted. */
static void forget_btrfs_extents(const struct mapping *mapping)
{
	const struct volumes *volumes = &mapping->finder->volumes;

	for (uint32_t i = 0; i < volumes->count; i++) {
		if (io_dev_equal(volumes->all[i].state.filesystem, mapping->volume->dev))
			tell_no_file(mapping, &volumes->all[i], 0, UINT64_MAX);
	}
}

static void tell_btrfs_write(const struct mapping *mapping)
{
	uint64_t address = mapping->event->mapping.start;
	const struct btrfs_chunk_map *chunk;
	struct io_event fact;

	describe(mapping, IO_EVENT_FILE_EXTENT, mapping->event->mapping.length / SECTOR_BYTES,
		 &fact);
	chunk = file_finder_chunk(mapping->finder, mapping->facts, mapping->volume, address);
	if (!chunk || !chunk->copy_count)
		forget_btrfs_extents(mapping);
	for (uint32_t i = 0; chunk && i < chunk->copy_count; i++) {
		const struct volume *member =
			volumes_find(&mapping->finder->volumes, chunk->copies[i].dev);

		if (member)
			tell_at(mapping, &fact, member,
				(chunk->copies[i].offset + address - chunk->start) / SECTOR_BYTES);
	}
}

static void observe_btrfs(const struct mapping *mapping)
{
	if (mapping->event->kind == IO_EVENT_BTRFS_ORDERED_EXTENT)
		tell_btrfs_write(mapping);
	else if (mapping->event->kind == IO_EVENT_BTRFS_GET_EXTENT)
		tell_exact_turn(mapping, IO_READ, mapping->event->mapping.length);
	else if (mapping->event->kind == IO_EVENT_BTRFS_NEW_CHUNK) /* it may replace an old one */
		memset(mapping->finder->chunks, 0, sizeof(mapping->finder->chunks));
}

static const struct volume *find_btrfs(const struct volumes *volumes, uint64_t fsid)
{
	for (uint32_t i = 0; i < volumes->count; i++) {
		const struct volume_state *state = &volumes->all[i].state;

		if (state->use == VOLUME_BTRFS && !memcmp(state->fsid, &fsid, sizeof(fsid)))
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
	if (volume->state.use == VOLUME_EXT4)
		observe_ext4(&mapping);
	else if (volume->state.use == VOLUME_XFS)
		observe_xfs(&mapping);
	else
		observe_btrfs(&mapping);
}
