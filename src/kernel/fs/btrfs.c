/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/btrfs.h"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "kernel/fs/file_mappings.h"

#define FILEID_BTRFS_WITHOUT_PARENT 0x4d

/* No chunk is longer. */
#define CHUNK_BYTES_MAX (MIB * KIB * 10)
#define STRIPED                                                                         \
	(BTRFS_BLOCK_GROUP_RAID0 | BTRFS_BLOCK_GROUP_RAID10 | BTRFS_BLOCK_GROUP_RAID5 | \
	 BTRFS_BLOCK_GROUP_RAID6)

/* Other trees are btrfs's own, such as the one that data is moved through. */
static enum file_kind kind_of_inode(const struct file_key *key)
{
	uint64_t tree = key->subvolume;

	if (tree == BTRFS_FS_TREE_OBJECTID ||
	    (tree >= BTRFS_FIRST_FREE_OBJECTID && tree <= BTRFS_LAST_FREE_OBJECTID))
		return FILE_REGULAR;
	return FILE_METADATA;
}

/* Data goes to a place that is not known, so no older extent can be trusted. */
static void forget_btrfs_extents(const struct mapping *mapping)
{
	const struct volumes *volumes = &mapping->finder->volumes;

	for (uint32_t i = 0; i < volumes->count; i++) {
		if (io_dev_equal(volumes->all[i].state.filesystem, mapping->volume->dev))
			mapping_tell_no_file(mapping, &volumes->all[i], 0, UINT64_MAX);
	}
}

static void tell_btrfs_write(const struct mapping *mapping)
{
	uint64_t address = mapping->event->mapping.start;
	const struct btrfs_chunk_map *chunk;
	struct io_event fact;

	mapping_describe(mapping, IO_EVENT_FILE_EXTENT,
			 mapping->event->mapping.length / SECTOR_BYTES, &fact);
	chunk = file_finder_chunk(mapping->finder, mapping->facts, mapping->volume, address);
	if (!chunk || !chunk->copy_count)
		forget_btrfs_extents(mapping);
	for (uint32_t i = 0; chunk && i < chunk->copy_count; i++) {
		const struct volume *member =
			volumes_find(&mapping->finder->volumes, chunk->copies[i].dev);

		if (member)
			mapping_tell_at(mapping, &fact, member,
					(chunk->copies[i].offset + address - chunk->start) /
						SECTOR_BYTES);
	}
}

static void observe_btrfs(const struct mapping *mapping)
{
	uint32_t tid = mapping->event->task.tid;

	if (mapping->event->kind == IO_EVENT_BTRFS_ORDERED_EXTENT)
		tell_btrfs_write(mapping);
	else if (mapping->event->kind == IO_EVENT_BTRFS_GET_EXTENT)
		mapping_tell_exact_upcoming(mapping, FILE_FACT_READS,
					    mapping->event->mapping.length);
	else if (mapping->event->kind == IO_EVENT_BTRFS_NEW_CHUNK) /* it may replace an old one */
		memset(mapping->finder->chunks, 0, sizeof(mapping->finder->chunks));
	else if (mapping->event->kind == IO_EVENT_BTRFS_RESERVE)
		mapping->finder->reservations[tid % RESERVATIONS] =
			(struct reservation){ tid, mapping->volume->state.filesystem,
					      mapping->key.subvolume, mapping->key.inode };
}

void btrfs_add_subvolume(const struct file_finder *finder, struct io_event *dirtied)
{
	const struct reservation *latest = &finder->reservations[dirtied->task.tid % RESERVATIONS];

	if (latest->tid != dirtied->task.tid || latest->inode != dirtied->dirty.inode ||
	    strncmp(dirtied->text, "btrfs", strlen("btrfs")) != 0)
		return;
	dirtied->dirty.subvolume = latest->subvolume;
	dirtied->dirty.filesystem = io_dev_to_kernel(latest->filesystem);
}

/* Finds the last item with this object and type in a range of offsets. Returns it, or NULL. */
static const char *search_last(int fd, struct btrfs_ioctl_search_args *search,
			       struct btrfs_ioctl_search_header *header)
{
	struct btrfs_ioctl_search_key *key = &search->key;
	const char *item = NULL;

	key->max_objectid = key->min_objectid;
	key->max_type = key->min_type;
	key->max_transid = UINT64_MAX;
	while (key->min_offset <= key->max_offset) {
		const char *at = search->buf;

		key->nr_items = UINT32_MAX;
		if (fs_ioctl(fd, BTRFS_IOC_TREE_SEARCH, search))
			return NULL;
		if (!key->nr_items)
			break;
		for (uint32_t i = 0; i < key->nr_items; i++, at = item + header->len) {
			memcpy(header, at, sizeof(*header));
			item = at + sizeof(*header);
		}
		key->min_offset = header->offset + 1;
	}
	return item;
}

static bool find_generation(int fd, uint64_t subvolume, uint64_t inode, uint32_t *generation)
{
	struct btrfs_ioctl_search_args search = { .key = { .tree_id = subvolume,
							   .min_objectid = inode,
							   .min_type = BTRFS_INODE_ITEM_KEY } };
	struct btrfs_ioctl_search_header header;
	const char *item = search_last(fd, &search, &header);
	struct btrfs_inode_item found;

	if (!item)
		return false;
	memcpy(&found, item, sizeof(found));
	*generation = (uint32_t)le64toh(found.generation);
	return true;
}

bool btrfs_find_fsid(int fd, uint8_t fsid[FSID_SIZE])
{
	struct btrfs_ioctl_fs_info_args info = { 0 };

	if (fs_ioctl(fd, BTRFS_IOC_FS_INFO, &info))
		return false;
	memcpy(fsid, info.fsid, FSID_SIZE);
	return true;
}

static struct io_dev find_member(int fd, uint64_t number)
{
	struct btrfs_ioctl_dev_info_args info = { .devid = number };
	struct stat st;

	if (fs_ioctl(fd, BTRFS_IOC_DEV_INFO, &info) || stat((const char *)info.path, &st))
		return (struct io_dev){ 0 };
	return (struct io_dev){ major(st.st_rdev), minor(st.st_rdev) };
}

bool btrfs_find_chunk(int fd, uint64_t address, const struct io_dev *only,
		      struct btrfs_chunk_map *chunk)
{
	struct btrfs_ioctl_search_args search = {
		.key = { .tree_id = BTRFS_CHUNK_TREE_OBJECTID,
			 .min_objectid = BTRFS_FIRST_CHUNK_TREE_OBJECTID,
			 .min_type = BTRFS_CHUNK_ITEM_KEY,
			 .min_offset = sub_or_zero(address, CHUNK_BYTES_MAX),
			 .max_offset = address }
	};
	struct btrfs_ioctl_search_header header;
	const char *item = search_last(fd, &search, &header);
	struct btrfs_stripe stripe;
	struct btrfs_chunk found;

	if (!item)
		return false;
	memcpy(&found, item, sizeof(found));
	*chunk =
		(struct btrfs_chunk_map){ .start = header.offset, .length = le64toh(found.length) };
	if (!(le64toh(found.type) & STRIPED))
		chunk->copy_count = (uint32_t)min_u64(le16toh(found.num_stripes), CHUNK_COPIES_MAX);
	item += offsetof(struct btrfs_chunk, stripe);
	for (uint32_t i = 0; i < chunk->copy_count; i++) {
		memcpy(&stripe, item + i * sizeof(stripe), sizeof(stripe));
		chunk->copies[i].dev = only ? *only : find_member(fd, le64toh(stripe.devid));
		chunk->copies[i].offset = le64toh(stripe.offset);
	}
	return address - chunk->start < chunk->length;
}

static bool make_handle(int root, const struct fs_question *question, struct file_handle *handle)
{
	struct __attribute__((packed)) {
		uint64_t inode, subvolume;
		uint32_t generation;
	} id = { question->inode, question->subvolume, 0 };
	uint32_t generation;

	if (!find_generation(root, question->subvolume, question->inode, &generation))
		return false;
	id.generation = generation;
	fs_handle_set(handle, FILEID_BTRFS_WITHOUT_PARENT, &id, sizeof(id));
	return true;
}

const struct fs_descriptor fs_btrfs = {
	.type = "btrfs",
	.flags = FS_UNIQUE_INODES | FS_NAME_BY_QUICK_HANDLE,
	.tracepoints =
		(const struct fs_tracepoint[]){
			{ IO_EVENT_BTRFS_NEW_CHUNK, FS_NEEDED },
			{ IO_EVENT_BTRFS_ORDERED_EXTENT, FS_NEEDED },
			{ IO_EVENT_BTRFS_GET_EXTENT, FS_NEEDED },
			{ IO_EVENT_BTRFS_RESERVE, FS_IF_PRESENT },
			{ 0 },
		},
	.observe = observe_btrfs,
	.kind_of_inode = kind_of_inode,
	.make_handle = make_handle,
};
