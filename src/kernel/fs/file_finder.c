/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/file_finder.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/fs/btrfs.h"
#include "kernel/fs/file_finder_internal.h"
#include "kernel/tracefs/tracer.h"

#define SCAN_NS NS_PER_S
/* How long the reader waits for the helper: for a name, a chunk, and at the start and the end. */
#define ANSWER_WAIT_NS (20 * NS_PER_MS)
#define CHUNK_WAIT_NS (100 * NS_PER_MS)
#define LONG_WAIT_NS (250 * NS_PER_MS)
/* It spends a twentieth of its time on that at most, and a tenth of a second at once. */
#define WAIT_SHARE 20
#define WAIT_CREDIT_NS (100 * NS_PER_MS * WAIT_SHARE)

static void take_layout(struct file_finder *finder, const struct fs_answer *answer)
{
	struct volume *volume = volumes_find(&finder->volumes, answer->question.dev);
	struct volume_notes *notes = &volume->notes;

	if (notes->serial != answer->question.serial || !answer->found)
		return;
	notes->block_sectors = answer->block_bytes / SECTOR_BYTES;
	notes->log_first = answer->first;
	notes->log_sectors = answer->sectors;
	snprintf(notes->mount_point, sizeof(notes->mount_point), "%.255s", answer->path);
	notes->is_traced = true;
	finder->places_changed = true;
}

/* A file on btrfs has no device number, so its volume is found by the file system's ID. */
static const struct volume *volume_of_swap(const struct volumes *volumes,
					   const struct fs_answer *answer)
{
	if (answer->dev.major)
		return volumes_find(volumes, answer->dev);
	for (uint32_t i = 0; i < volumes->count; i++) {
		const struct volume_state *state = &volumes->all[i].state;

		if (state->fs == &fs_btrfs && state->members == 1 &&
		    !memcmp(state->fsid, answer->question.state.fsid, FSID_SIZE))
			return &volumes->all[i];
	}
	return NULL;
}

static void take_swap_extent(struct file_finder *finder, const struct fs_answer *answer)
{
	const struct volume *volume = volume_of_swap(&finder->volumes, answer);

	finder->places_changed = true;
	if (answer->found && volume && finder->swap_count < SWAP_RANGES_MAX)
		finder->swap[finder->swap_count++] =
			(struct swap_range){ volume, answer->first, answer->sectors };
}

/* Takes the answers that have come, and waits so long for the rest. */
static void take_answers(struct file_finder *finder, struct facts *facts, uint64_t wait_ns)
{
	uint64_t until_ns = wait_ns ? clock_ns(CLOCK_MONOTONIC) + wait_ns : 0;
	struct fs_answer answer;

	while (fs_helper_receive(&finder->helper, until_ns, &answer)) {
		const struct fs_question *question = &answer.question;
		bool is_unique =
			question->state.fs && (question->state.fs->flags & FS_UNIQUE_INODES);
		uint64_t valid_ns =
			is_unique || !answer.born_ns ? 0 : answer.born_ns + facts->clock_offset_ns;

		if (question->topic == FS_NAME)
			file_names_answer(&finder->names, facts, &answer, valid_ns);
		else if (question->topic == FS_LAYOUT)
			take_layout(finder, &answer);
		else if (question->topic == FS_SWAP_FILES)
			take_swap_extent(finder, &answer);
		else if (answer.found)
			finder->chunks[finder->next_chunk++ % CHUNKS_KNOWN] =
				(struct known_chunk){ question->serial, answer.chunk };
	}
}

bool file_finder_ask(struct file_finder *finder, struct facts *facts, const struct volume *volume,
		     struct fs_question question)
{
	uint64_t asked_ns;
	bool is_behind;

	question.dev = volume->dev;
	question.state = volume->state;
	question.serial = volume->notes.serial;
	memcpy(question.device_name, volume->name, sizeof(question.device_name));
	take_answers(finder, facts, 0);
	/* Without its chunk a write has no file at all, so that is worth a place in the queue. */
	is_behind = finder->helper.unanswered && question.topic != FS_CHUNK;
	if (!fs_helper_ask(&finder->helper, &question))
		return false;
	asked_ns = clock_ns(CLOCK_MONOTONIC);
	if (is_behind || finder->waited_until_ns >
				 asked_ns + WAIT_CREDIT_NS * (question.topic == FS_CHUNK ? 2 : 1))
		return true;
	take_answers(finder, facts, question.topic == FS_CHUNK ? CHUNK_WAIT_NS : ANSWER_WAIT_NS);
	finder->waited_until_ns = max_u64(finder->waited_until_ns, asked_ns) +
				  (clock_ns(CLOCK_MONOTONIC) - asked_ns) * WAIT_SHARE;
	return true;
}

static const struct btrfs_chunk_map *find_chunk(const struct file_finder *finder,
						const struct volume *volume, uint64_t address)
{
	for (size_t i = 0; i < CHUNKS_KNOWN; i++) {
		const struct known_chunk *chunk = &finder->chunks[i];

		if (chunk->mount == volume->notes.serial &&
		    address - chunk->map.start < chunk->map.length)
			return &chunk->map;
	}
	return NULL;
}

const struct btrfs_chunk_map *file_finder_chunk(struct file_finder *finder, struct facts *facts,
						const struct volume *volume, uint64_t address)
{
	const struct btrfs_chunk_map *chunk = find_chunk(finder, volume, address);

	if (chunk)
		return chunk;
	file_finder_ask(finder, facts, volume,
			(struct fs_question){ .topic = FS_CHUNK, .address = address });
	return find_chunk(finder, volume, address);
}

static void tell_place(struct facts *facts, const struct volume *volume, enum file_kind kind,
		       const char *path, uint64_t first, uint64_t sectors)
{
	struct io_event *fact = facts_add(facts, IO_EVENT_FILE_RANGE, path);

	fact->dev = volume->disk;
	fact->sector = volume->first + first;
	fact->file.sectors = sectors;
	fact->file.filesystem = io_dev_to_kernel(volume->state.filesystem);
	fact->file.flags = kind;
}

static void tell_volume(struct facts *facts, const struct volume *volume)
{
	const struct volume_notes *notes = &volume->notes;
	enum volume_use use = volume->state.use;
	char node[DEVICE_NAME_SIZE + sizeof("/dev/")];

	snprintf(node, sizeof(node), "/dev/%s", volume->name);
	if (use == VOLUME_BARE || use == VOLUME_SWAP)
		tell_place(facts, volume, use == VOLUME_SWAP ? FILE_SWAP : FILE_DEVICE, node, 0,
			   volume->sectors);
	else if (notes->is_traced)
		tell_place(facts, volume, FILE_METADATA, notes->mount_point, 0, volume->sectors);
	else
		tell_place(facts, volume, FILE_UNKNOWN, volume->state.fs_type, 0, volume->sectors);
	if (notes->log_sectors)
		tell_place(facts, volume, FILE_JOURNAL, notes->mount_point, notes->log_first,
			   notes->log_sectors);
}

/* btrfs gives the extents of a swap file as logical addresses. */
static void tell_swap(struct file_finder *finder, struct facts *facts, struct swap_range range)
{
	if (range.volume->state.fs == &fs_btrfs) {
		uint64_t address = range.first * SECTOR_BYTES;
		const struct btrfs_chunk_map *chunk =
			file_finder_chunk(finder, facts, range.volume, address);

		if (!chunk || !chunk->copy_count)
			return;
		range.first = (chunk->copies[0].offset + address - chunk->start) / SECTOR_BYTES;
		range.sectors = min_u64(range.sectors,
					(chunk->start + chunk->length - address) / SECTOR_BYTES);
	}
	tell_place(facts, range.volume, FILE_SWAP, NULL, range.first, range.sectors);
}

/* A later place covers an earlier one, so whole devices come first. */
static void tell_places(struct file_finder *finder, struct facts *facts)
{
	const struct volumes *volumes = &finder->volumes;

	finder->places_changed = false;
	for (uint32_t i = 0; i < volumes->count; i++) {
		if (volumes->all[i].sectors == UINT64_MAX)
			tell_volume(facts, &volumes->all[i]);
	}
	for (uint32_t i = 0; i < volumes->count; i++) {
		if (volumes->all[i].sectors != UINT64_MAX)
			tell_volume(facts, &volumes->all[i]);
	}
	for (uint32_t i = 0; i < finder->swap_count; i++)
		tell_swap(finder, facts, finder->swap[i]);
}

static void follow_swap_files(struct file_finder *finder, const struct facts *facts)
{
	char line[PATH_MAX];
	uint64_t digest = 0;
	FILE *swaps;

	snprintf(line, sizeof(line), "%s/swaps", facts->machine->proc);
	swaps = file_open_stream(AT_FDCWD, line);
	while (swaps && fgets(line, sizeof(line), swaps)) {
		if (line[0] == '/')
			digest = hash_bytes(digest + 1, line, strcspn(line, " \t"));
	}
	if (swaps)
		fclose(swaps);
	if (digest == finder->swap_digest ||
	    !fs_helper_ask(&finder->helper, &(struct fs_question){ .topic = FS_SWAP_FILES }))
		return;
	finder->swap_digest = digest;
	finder->swap_count = 0;
}

/* What was mapped on the volume before is of another file system. */
static void begin_volume(struct file_finder *finder, struct facts *facts, struct volume *volume)
{
	struct io_event *fact;

	volume->changed = false;
	volume->notes.serial = ++finder->last_serial;
	finder->places_changed = true;
	if (!finder->started)
		return;
	volume->notes.since_ns = clock_ns(CLOCK_MONOTONIC) + facts->clock_offset_ns;
	fact = facts_add(facts, IO_EVENT_FILE_EXTENT, NULL);
	fact->dev = volume->disk;
	fact->sector = volume->first;
	fact->file.sectors = volume->sectors;
}

static void scan(struct file_finder *finder, struct facts *facts, uint64_t wait_ns)
{
	struct volumes *volumes = &finder->volumes;
	uint32_t unanswered = finder->helper.unanswered;
	bool changed = false;

	finder->scan_ns = facts->now_ns + SCAN_NS;
	volumes_scan(volumes, facts->machine, &facts->info->devices);
	for (uint32_t i = 0; i < volumes->count; i++) {
		changed |= volumes->all[i].changed;
		if (volumes->all[i].changed)
			begin_volume(finder, facts, &volumes->all[i]);
	}
	if (changed)
		file_tracepoints_update(volumes, facts);
	for (uint32_t i = 0; i < volumes->count; i++) {
		struct volume *volume = &volumes->all[i];
		struct fs_question question = { .topic = FS_LAYOUT,
						.dev = volume->dev,
						.state = volume->state,
						.serial = volume->notes.serial };
		struct volume_notes *notes = &volume->notes;

		if (volume->state.fs && !notes->lacks_events && !notes->is_traced &&
		    notes->asked <= facts->checkpoints && fs_helper_ask(&finder->helper, &question))
			notes->asked = facts->checkpoints + 1;
	}
	follow_swap_files(finder, facts);
	take_answers(finder, facts, unanswered ? 0 : wait_ns);
}

static bool finder_open(void *state, struct facts *facts)
{
	struct file_finder *finder = state;

	finder->page_sectors = (uint32_t)(sysconf(_SC_PAGESIZE) / SECTOR_BYTES);
	scan(finder, facts, LONG_WAIT_NS);
	return true;
}

static void finder_restate(void *state, struct facts *facts)
{
	struct file_finder *finder = state;

	finder->started = true;
	finder->last_extent = (struct io_event){ 0 };
	tell_places(finder, facts);
}

/* Returns whether events can be trusted at this time. */
static bool follow_losses(struct file_finder *finder, const struct facts *facts)
{
	if (unlikely(finder->losses != facts->losses + facts->sheddings)) {
		finder->losses = facts->losses + facts->sheddings;
		finder->last_extent = (struct io_event){ 0 };
		memset(finder->chunks, 0, sizeof(finder->chunks));
		memset(finder->reservations, 0, sizeof(finder->reservations));
		finder->page_cache = (struct page_cache){ 0 };
		finder->write_calls = (struct write_calls){ 0 };
		file_names_forget(&finder->names);
	}
	return facts->now_ns >= facts->loss_end_ns;
}

static bool finder_observe(void *state, struct facts *facts, struct io_event *event)
{
	struct file_finder *finder = state;
	bool is_ours = io_event_is(event->kind, EVENT_FOR_FINDER);

	if (!follow_losses(finder, facts))
		return !is_ours;
	if (unlikely(finder->names.waiting_count))
		file_names_tell_due(&finder->names, facts, false);
	switch (event->kind) {
	case IO_EVENT_PAGE_DIRTIED:
	case IO_EVENT_PAGES_DIRTIED:
		finder->dirtier_hints[event->dirty.inode % DIRTIER_HINTS] = event->task.pid;
		btrfs_add_subvolume(finder, event);
		/* fall through */
	case IO_EVENT_INODE_DIRTIED:
	case IO_EVENT_WRITEBACK_PAGES:
	case IO_EVENT_WRITEBACK_INODE:
	case IO_EVENT_WRITEBACK_END:
		if (facts->tracer->switched[IO_EVENT_WRITEBACK_PAGES].on)
			page_cache_observe_writeback(finder, facts, event);
		break;
	case IO_EVENT_SYSCALL_ENTER:
	case IO_EVENT_SYSCALL_EXIT:
	case IO_EVENT_INODE_CHANGED:
		write_calls_observe(finder, facts, event);
		break;
	default:
		if (is_ours || event->kind == IO_EVENT_IOMAP)
			file_mappings_observe(finder, facts, event);
	}
	return !is_ours;
}

static void finder_collect(void *state, struct facts *facts, bool last)
{
	struct file_finder *finder = state;

	follow_losses(finder, facts);
	take_answers(finder, facts, last ? LONG_WAIT_NS : 0);
	file_names_tell_due(&finder->names, facts, true);
	if (last)
		return;
	if (volumes_are_stale(&finder->volumes, &facts->info->devices) ||
	    facts_scan_is_due(facts, facts->now_ns, finder->scan_ns))
		scan(finder, facts, ANSWER_WAIT_NS);
	if (finder->places_changed)
		tell_places(finder, facts);
}

static void finder_close(void *state)
{
	struct file_finder *finder = state;

	fs_helper_stop(&finder->helper);
	file_names_forget(&finder->names);
	volumes_free(&finder->volumes);
}

const struct fact_finder file_finder = {
	.feature = TRACE_FILES,
	.hears = TRACE_FILES | TRACE_THROTTLE_WAITS | TRACE_CAUSES,
	.size = sizeof(struct file_finder),
	.open = finder_open,
	.restate = finder_restate,
	.observe = finder_observe,
	.collect = finder_collect,
	.close = finder_close,
};
