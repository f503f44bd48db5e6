/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/page_cache.h"

#include <string.h>

#include "kernel/fs/file_mappings.h"

/* By then the kernel has written a file back, or it was deleted. */
#define DIRTY_NS (35 * NS_PER_S)
#define PAGE_ORDER_MAX 20

static bool is_dirty(const struct unwritten_file *file, const struct io_event *event)
{
	return file->volume && file->key.mount == file->volume->notes.serial &&
	       event->time_ns - file->dirtied_ns < DIRTY_NS;
}

static bool is_same_file(const struct unwritten_file *file, const struct mapping *mapping)
{
	return is_dirty(file, mapping->event) &&
	       !memcmp(&file->key, &mapping->key, sizeof(file->key));
}

static void tell_upcoming_metadata(const struct mapping *mapping, uint64_t sectors)
{
	struct io_event *fact = facts_add(mapping->facts, IO_EVENT_FILE_UPCOMING, NULL);

	fact->task = mapping->event->task;
	fact->file.sectors = sectors;
	fact->file.filesystem = io_dev_to_kernel(mapping->volume->dev);
	fact->file.flags = FILE_METADATA;
}

/* Gives a thread's next writes to its one dirty file, or else to none. */
static void expect_sync(const struct mapping *mapping, const struct io_task *task)
{
	struct unwritten_file *files = mapping->finder->page_cache.files, *only = NULL;
	struct io_event event = *mapping->event;
	struct mapping sync = { mapping->finder, mapping->facts, &event, mapping->volume, { 0 } };
	uint32_t count = 0;

	event.task = *task;
	for (struct unwritten_file *file = files; file < files + DIRTY_FILES_FOLLOWED; file++) {
		if (file->task.tid != task->tid || !is_dirty(file, &event))
			continue;
		file->has_turn = true;
		only = file;
		count++;
	}
	if (count != 1) {
		tell_upcoming_metadata(&sync, 0);
		return;
	}
	sync.volume = only->volume;
	sync.key = only->key;
	mapping_tell_upcoming(&sync, FILE_FACT_PAGES, 0, WHOLE_TURN);
}

static void on_dirtied(const struct mapping *mapping)
{
	struct page_cache *cache = &mapping->finder->page_cache;
	struct unwritten_file *file = cache->files;

	while (file < cache->files + DIRTY_FILES_FOLLOWED &&
	       !(file->task.tid == mapping->event->task.tid && is_same_file(file, mapping)))
		file++;
	if (file == cache->files + DIRTY_FILES_FOLLOWED) {
		struct unwritten_file old;

		file = &cache->files[cache->next++ % DIRTY_FILES_FOLLOWED];
		old = *file;
		file->volume = NULL;
		if (is_dirty(&old, mapping->event))
			expect_sync(mapping, &old.task);
	}
	*file = (struct unwritten_file){ .key = mapping->key,
					 .volume = mapping->volume,
					 .task = mapping->event->task,
					 .dirtied_ns = mapping->event->time_ns };
	expect_sync(mapping, &file->task);
}

static void on_writeback(const struct mapping *mapping)
{
	struct unwritten_file *files = mapping->finder->page_cache.files;

	for (struct unwritten_file *file = files; file < files + DIRTY_FILES_FOLLOWED; file++) {
		if (is_same_file(file, mapping)) {
			file->volume = NULL;
			expect_sync(mapping, &file->task);
		}
	}
	/* The device's own pages hold the metadata, under an inode that has the device's number. */
	if (mapping->key.inode == io_dev_to_kernel(mapping->volume->dev)) {
		tell_upcoming_metadata(mapping, WHOLE_TURN);
		return;
	}
	mapping_tell_upcoming(mapping, 0, 0, WHOLE_TURN);
	mapping_tell_write(mapping, 0);
}

/* A write adds pages too. */
static void observe_page(const struct mapping *mapping)
{
	struct unwritten_file *files = mapping->finder->page_cache.files, *written = NULL;
	const struct io_event *event = mapping->event;
	uint64_t bytes = (uint64_t)mapping->finder->page_sectors * SECTOR_BYTES
			 << min_u64(event->mapping.length, PAGE_ORDER_MAX);

	if (event->kind != IO_EVENT_PAGE_CACHED)
		return;
	for (struct unwritten_file *file = files; file < files + DIRTY_FILES_FOLLOWED; file++) {
		if (file->task.tid == event->task.tid && is_same_file(file, mapping))
			written = file;
		else if (file->task.tid == event->task.tid)
			file->has_turn = false;
	}
	if (!written)
		mapping_tell_exact_upcoming(mapping, FILE_FACT_READS | FILE_FACT_PAGES, bytes);
	else if (!written->has_turn)
		expect_sync(mapping, &event->task);
}

static bool uses_page_cache(const struct volume *volume)
{
	return volume && volume->notes.is_traced && volume->state.fs->observe == observe_page;
}

const struct volume *page_cache_find_volume(struct file_finder *finder, struct io_dev bdi,
					    uint64_t inode)
{
	const struct volumes *volumes = &finder->volumes;
	const struct volume *any = NULL, *known = NULL;
	uint32_t mounted = 0, knowing = 0;

	for (const struct volume *at = volumes->all; at < volumes->all + volumes->count; at++) {
		if (!io_dev_equal(at->disk, bdi) || !at->state.fs_type[0])
			continue;
		if (inode == io_dev_to_kernel(at->dev))
			return at;
		any = at;
		mounted++;
		if (uses_page_cache(at) &&
		    file_names_knows(&finder->names,
				     (struct file_key){ at->notes.serial, 0, inode })) {
			known = at;
			knowing++;
		}
	}
	if (mounted == 1)
		return any;
	return knowing == 1 ? known : NULL;
}

void page_cache_observe_writeback(struct file_finder *finder, struct facts *facts,
				  const struct io_event *event)
{
	bool is_dirtying = !io_event_is(event->kind, EVENT_FOR_FINDER);
	uint64_t inode = is_dirtying ? event->dirty.inode : event->mapping.inode;
	struct mapping mapping = { finder, facts, event, NULL, { .inode = inode } };
	struct io_dev bdi;

	if (event->kind == IO_EVENT_INODE_DIRTIED)
		mapping.volume = volumes_find(&finder->volumes, event->dev);
	else if (io_dev_scan(event->text, &bdi))
		mapping.volume = page_cache_find_volume(finder, bdi, inode);
	if (!uses_page_cache(mapping.volume) || event->time_ns < mapping.volume->notes.since_ns)
		return;
	mapping.key.mount = mapping.volume->notes.serial;
	switch (event->kind) {
	case IO_EVENT_INODE_DIRTIED:
		file_names_use(&finder->names, facts, mapping.key, mapping.volume->dev, 0);
		break;
	case IO_EVENT_PAGE_DIRTIED:
	case IO_EVENT_PAGES_DIRTIED:
		if (io_event_dirtied_page(event) && inode != io_dev_to_kernel(mapping.volume->dev))
			on_dirtied(&mapping);
		break;
	case IO_EVENT_WRITEBACK_PAGES:
		on_writeback(&mapping);
		break;
	case IO_EVENT_WRITEBACK_INODE:
		tell_upcoming_metadata(&mapping, WHOLE_TURN);
		break;
	default:
		/* What fsync writes from here on is metadata, even if the thread has a dirty file.
		 */
		tell_upcoming_metadata(&mapping, 0);
	}
}

static const struct fs_tracepoint tracepoints[] = {
	{ IO_EVENT_WRITEBACK_END, FS_NEEDED },
	{ IO_EVENT_WRITEBACK_INODE, FS_NEEDED },
	{ IO_EVENT_WRITEBACK_PAGES, FS_NEEDED },
	{ IO_EVENT_PAGE_CACHED, FS_NEEDED },
	{ 0 },
};

static const struct fs_tracepoint fat_tracepoints[] = {
	{ IO_EVENT_WRITEBACK_END, FS_NEEDED },	  { IO_EVENT_WRITEBACK_INODE, FS_NEEDED },
	{ IO_EVENT_WRITEBACK_PAGES, FS_NEEDED },  { IO_EVENT_PAGE_CACHED, FS_NEEDED },
	{ IO_EVENT_INODE_CHANGED, FS_IF_WRITES }, { IO_EVENT_SYSCALL_EXIT, FS_IF_WRITES },
	{ IO_EVENT_SYSCALL_ENTER, FS_IF_WRITES }, { 0 },
};

static const struct fs_tracepoint read_tracepoints[] = { { IO_EVENT_PAGE_CACHED, FS_NEEDED },
							 { 0 } };

#define NAMED(name, events)                                                            \
	{                                                                              \
		.type = (name), .tracepoints = (events), .observe = observe_page,      \
		.flags = FS_UNIQUE_INODES | FS_NAME_BY_OPEN_FILES | FS_NAME_BY_SEARCH, \
	}

const struct fs_descriptor fs_vfat = NAMED("vfat", fat_tracepoints);
const struct fs_descriptor fs_msdos = NAMED("msdos", fat_tracepoints);
const struct fs_descriptor fs_exfat = NAMED("exfat", tracepoints);
const struct fs_descriptor fs_squashfs = NAMED("squashfs", read_tracepoints);
const struct fs_descriptor fs_erofs = NAMED("erofs", read_tracepoints);
/* No event says when it gives an inode's number to another file, so a name could be wrong. */
const struct fs_descriptor fs_other = { .tracepoints = tracepoints, .observe = observe_page };
