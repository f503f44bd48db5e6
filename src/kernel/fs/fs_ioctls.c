/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/fs_ioctls.h"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The kernel installs no header for XFS. These are the layouts that its ioctls have always had. */
struct xfs_geometry {
	uint32_t block_bytes, realtime_extent, group_blocks, groups, log_blocks, sizes[3];
	uint64_t block_counts[3], log_start;
	uint8_t rest[48];
};

struct xfs_inode_stat {
	uint64_t inode;
	uint16_t mode, links;
	uint32_t uid, gid, rdev, block_bytes;
	int64_t size;
	struct {
		long seconds;
		int32_t nanoseconds;
	} times[3];
	int64_t blocks;
	uint32_t flags, extent_hint, extents, generation;
	uint8_t rest[64];
};

struct xfs_stat_request {
	uint64_t *inode;
	int32_t count;
	struct xfs_inode_stat *buffer;
	int32_t *returned;
};

#define XFS_GET_GEOMETRY _IOR('X', 124, struct xfs_geometry)
#define XFS_STAT_INODE _IOWR('X', 102, struct xfs_stat_request)

/* No chunk is longer. */
#define CHUNK_BYTES_MAX (MIB * KIB * 10)
#define STRIPED                                                                         \
	(BTRFS_BLOCK_GROUP_RAID0 | BTRFS_BLOCK_GROUP_RAID10 | BTRFS_BLOCK_GROUP_RAID5 | \
	 BTRFS_BLOCK_GROUP_RAID6)

int fs_ioctl(int fd, uint32_t request, void *argument)
{
	return (int)syscall(SYS_ioctl, fd, request, argument);
}

void xfs_find_log(int fd, uint64_t *first, uint64_t *sectors)
{
	struct xfs_geometry geometry = { 0 };
	uint32_t group_bits, block_sectors;
	uint64_t group;

	if (fs_ioctl(fd, XFS_GET_GEOMETRY, &geometry) || !geometry.log_start)
		return;
	/* A block's number has that of its allocation group in the upper bits. */
	group_bits = log2_floor(geometry.group_blocks - 1) + 1;
	group = geometry.log_start >> group_bits;
	block_sectors = geometry.block_bytes / SECTOR_BYTES;
	*first = (group * geometry.group_blocks + geometry.log_start - (group << group_bits)) *
		 block_sectors;
	*sectors = (uint64_t)geometry.log_blocks * block_sectors;
}

bool xfs_find_generation(int fd, uint64_t inode, uint32_t *generation)
{
	struct xfs_inode_stat stat = { 0 };
	struct xfs_stat_request request = { .inode = &inode, .count = 1, .buffer = &stat };

	if (fs_ioctl(fd, XFS_STAT_INODE, &request))
		return false;
	*generation = stat.generation;
	return true;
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

bool btrfs_find_generation(int fd, uint64_t subvolume, uint64_t inode, uint32_t *generation)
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
