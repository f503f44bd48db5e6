/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/origin/files.h"

#include <stdlib.h>
#include <string.h>

#include "model/bio.h"
#include "model/devices.h"

/* A key has the disk's number above the sector. */
#define SECTOR_BITS 47
#define SECTOR_LIMIT (UINT64_C(1) << SECTOR_BITS)
/* A read follows its lookup within this time, unless there was nothing to read. */
#define READ_TURN_NS NS_PER_S
/* A smaller read may be of the table that says where a file's pages are. */
#define SMALL_READ_SECTORS 8

void files_init(struct files *files, struct error *err)
{
	files->copies.limit = FILE_TABLE_LIMIT;
	files->copies.key_length = offsetof(struct io_file, path);
	files->places.capacity = FILE_RANGES_MAX;
	files->extents.capacity = FILE_EXTENTS_MAX;
	files->last_disk = MAP_MISSING;
	files->err = err;
}

static bool find_key(struct files *files, const struct io_event *event, uint64_t *key)
{
	if (!io_dev_equal(files->last_dev, event->dev) || files->last_disk == MAP_MISSING) {
		files->last_dev = event->dev;
		files->last_disk = map_get(&files->disks, io_dev_key(event->dev));
	}
	*key = (uint64_t)files->last_disk << SECTOR_BITS | event->sector;
	return files->last_disk != MAP_MISSING && event->sector < SECTOR_LIMIT;
}

/* The shared copy of the file that a fact speaks of; NULL if memory ran out. */
static const struct io_file *file_of_fact(struct files *files, const struct io_event *fact)
{
	uint64_t kind = fact->file.flags & FILE_FACT_KIND;
	struct io_file file = {
		.id = fact->file.id,
		.inode = fact->file.inode,
		.subvolume = fact->file.subvolume,
		.dev = io_dev_from_kernel(fact->file.filesystem),
		.kind = kind <= FILE_DEVICE ? kind : FILE_UNKNOWN,
	};

	if (!files->recent || memcmp(files->recent, &file, files->copies.key_length) != 0) {
		intern_release(files->recent);
		files->recent = intern_get(&files->copies, &file, sizeof(file), files->err);
	}
	return files->recent;
}

static void set_path(struct files *files, const struct io_file *copy, const char *path)
{
	struct io_file *file = intern_payload(copy);
	size_t length = strlen(path), kept = (size_t)min_u64(length, FILE_PATH_MAX);

	if (!length || (file->path && !strcmp(file->path, path)))
		return;
	file->path = intern_attach(copy, kept + 1, files->err);
	if (!file->path)
		return;
	memcpy(file->path, path + length - kept, kept);
	if (kept < length)
		memset(file->path, '.', strlen("..."));
}

static void assign_range(struct files *files, struct extents *map, const struct io_event *fact,
			 const struct io_file *file)
{
	uint64_t key;

	if (find_key(files, fact, &key))
		extents_assign(map, key,
			       key + min_u64(fact->file.sectors, SECTOR_LIMIT - fact->sector), file,
			       fact->file.flags & FILE_FACT_READS, files->err);
}

static void on_place(struct files *files, const struct io_event *fact, const struct io_file *file)
{
	uint64_t disk = io_dev_key(fact->dev);

	if (map_get(&files->disks, disk) == MAP_MISSING && files->disks.count < DEVICES_MAX)
		map_put(&files->disks, disk, files->disks.count, files->err);
	set_path(files, file, fact->text);
	assign_range(files, &files->places, fact, file);
}

static void end_turn(struct file_upcoming *turn)
{
	intern_release(turn->file);
	*turn = (struct file_upcoming){ 0 };
}

static void on_turn(struct files *files, const struct io_event *fact, const struct io_file *file)
{
	struct file_upcoming *turn = &files->turns[fact->task.tid % FILE_UPCOMING_MAX];
	enum io_op op = fact->file.flags & FILE_FACT_READS ? IO_READ : IO_WRITE;
	/* A bio may be submitted only once the next part of its file has been looked up. */
	bool continues = turn->tid == fact->task.tid && turn->file == file && turn->op == op;
	uint64_t left = continues && !turn->has_completed ? min_u64(turn->sectors, UINT32_MAX) : 0;

	end_turn(turn);
	if (!fact->file.sectors)
		return;
	intern_hold(file);
	*turn = (struct file_upcoming){ .file = file,
					.sectors = left + min_u64(fact->file.sectors, SECTOR_LIMIT),
					.told_ns = fact->time_ns,
					.tid = fact->task.tid,
					.op = op,
					.is_of_pages = fact->file.flags & FILE_FACT_PAGES };
}

static void forget_mappings(struct files *files)
{
	extents_clear(&files->extents);
	for (size_t i = 0; i < FILE_UPCOMING_MAX; i++)
		end_turn(&files->turns[i]);
}

static void on_fact(struct files *files, const struct io_event *fact)
{
	const struct io_file *file = file_of_fact(files, fact);

	if (!file)
		return;
	if (fact->kind == IO_EVENT_FILE_RANGE) {
		on_place(files, fact, file);
	} else if (fact->kind == IO_EVENT_FILE_NAME) {
		set_path(files, file, fact->text);
		if (fact->file.flags & FILE_FACT_DELETED)
			((struct io_file *)intern_payload(file))->deleted = true;
	} else if (fact->time_ns < files->gap_end_ns) {
		return;
	} else if (fact->kind == IO_EVENT_FILE_UPCOMING) {
		on_turn(files, fact, file);
	} else {
		assign_range(files, &files->extents, fact,
			     file->kind == FILE_UNKNOWN ? NULL : file);
	}
}

void files_event(struct files *files, const struct io_event *event)
{
	switch (event->kind) {
	case IO_EVENT_LOST:
		forget_mappings(files);
		files->gap_end_ns = max_u64(files->gap_end_ns, event->loss.until_ns);
		if (event->loss.cause == IO_GAP_JOIN) {
			extents_clear(&files->places);
			files->gap_end_ns = 0;
		}
		break;
	case IO_EVENT_FILE_RANGE:
	case IO_EVENT_FILE_EXTENT:
	case IO_EVENT_FILE_UPCOMING:
	case IO_EVENT_FILE_NAME:
		on_fact(files, event);
		break;
	case IO_EVENT_FILE_WRITE:
		file_of_fact(files, event);
		break;
	default:
		break;
	}
}

void files_request_ended(struct files *files, const struct io_request *request)
{
	for (const struct io_bio *bio = request->bios; bio && bio->type.op == IO_READ;
	     bio = bio->next) {
		struct file_upcoming *turn =
			&files->turns[bio->origin.submitter->tid % FILE_UPCOMING_MAX];

		turn->has_completed |= turn->file && bio->origin.file == turn->file &&
				       bio->submitted_ns >= turn->told_ns &&
				       (!turn->is_of_pages || bio->sectors >= SMALL_READ_SECTORS);
	}
}

/*
 * A hole or a long extent leaves sectors over, and no event marks a read's end. So once the thread
 * may have gone on, say to read the device's node, only a bio that continues the last is the
 * file's.
 */
static bool has_lapsed(const struct file_upcoming *turn, const struct io_event *queue)
{
	/* Compressed blocks do not end where sectors do, so their reads overlap. */
	uint64_t overlap = turn->is_of_pages ? SMALL_READ_SECTORS : 0;

	/* Nothing writes a file's pages with a flush, but exFAT marks the volume as in use so. */
	if (turn->op != IO_READ)
		return turn->is_of_pages && queue->type.preflush;
	if (turn->next_sector && turn->next_sector - queue->sector <= overlap)
		return false;
	return turn->has_completed || sub_or_zero(queue->time_ns, turn->told_ns) > READ_TURN_NS;
}

static const struct io_file *take_turn(struct files *files, const struct io_event *queue,
				       struct io_dev filesystem)
{
	struct file_upcoming *turn = &files->turns[queue->task.tid % FILE_UPCOMING_MAX];

	if (!turn->sectors || turn->tid != queue->task.tid || turn->op != queue->type.op ||
	    !io_dev_equal(turn->file->dev, filesystem) || has_lapsed(turn, queue))
		return NULL;
	turn->next_sector = queue->sector + queue->sectors;
	turn->sectors = sub_or_zero(turn->sectors, queue->sectors);
	return turn->file;
}

/* The file that all of a bio's sectors are mapped to, or NULL. */
static const struct io_file *find_mapped(struct files *files, const struct io_event *queue,
					 uint64_t key)
{
	const struct io_file *file = NULL;

	for (uint64_t end = key + queue->sectors; key < end;) {
		const struct extent *extent = extents_find(&files->extents, key);

		if (!extent || (file && extent->file != file) ||
		    (extent->reads_only && queue->type.op != IO_READ))
			return NULL;
		file = extent->file;
		key = extent->end;
	}
	return file;
}

const struct io_file *files_label(struct files *files, const struct io_event *queue)
{
	const struct io_file *filesystem, *file;
	const struct extent *place;
	uint64_t key;

	if (!queue->sectors || (queue->type.op != IO_READ && queue->type.op != IO_WRITE) ||
	    !find_key(files, queue, &key) || !(place = extents_find(&files->places, key)))
		return NULL;
	if (place->file->kind != FILE_METADATA)
		return place->file;
	filesystem = place->file;
	if (queue->type.meta) {
		file = find_mapped(files, queue, key);
		if (io_file_kind(file) != FILE_JOURNAL)
			return filesystem;
	} else {
		file = take_turn(files, queue, filesystem->dev);
		if (!file)
			file = find_mapped(files, queue, key);
	}
	if (!file || !io_dev_equal(file->dev, filesystem->dev))
		return NULL;
	if (file->kind == FILE_JOURNAL && filesystem->path)
		set_path(files, file, filesystem->path);
	return file;
}

void files_free(struct files *files)
{
	forget_mappings(files);
	extents_free(&files->extents);
	extents_free(&files->places);
	intern_release(files->recent);
	intern_table_free(&files->copies);
	map_free(&files->disks);
}
