/* SPDX-License-Identifier: GPL-2.0-or-later */
/* XFS: turns; where a cgroup has a limit, extents from iomap too. */
#include <sys/ioctl.h>

#include "kernel/fs/file_mappings.h"
#include "kernel/tracefs/tracer.h"

/* FILEID_INO32_GEN with XFS_FILEID_TYPE_64FLAG. */
#define HANDLE_TYPE 0x81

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

static void observe_xfs(const struct mapping *mapping)
{
	const struct io_event *event = mapping->event;
	uint64_t length = event->mapping.length;

	switch (event->kind) {
	case IO_EVENT_XFS_DIRECT_READ:
		mapping_tell_exact_upcoming(mapping, FILE_FACT_READS, length);
		break;
	case IO_EVENT_XFS_DIRECT_WRITE:
		mapping_tell_exact_upcoming(mapping, 0, length);
		break;
	case IO_EVENT_XFS_BUFFERED_WRITE:
		mapping_tell_write(mapping, length);
		break;
	case IO_EVENT_IOMAP_READAHEAD:
	case IO_EVENT_IOMAP_READ_PAGE:
		mapping_tell_exact_upcoming(mapping, FILE_FACT_READS,
					    length * mapping->finder->page_sectors * SECTOR_BYTES);
		break;
	case IO_EVENT_XFS_WRITEBACK_FOUND:
	case IO_EVENT_XFS_WRITEBACK_ALLOC:
		mapping_tell_upcoming(mapping, 0, mapping_sectors(mapping, length), WHOLE_TURN);
		break;
	case IO_EVENT_XFS_DESTROY_INODE:
		mapping_end_file(mapping, false);
		break;
	case IO_EVENT_IOMAP_WRITEBACK:
		mapping_tell_extent(mapping, event->mapping.start / SECTOR_BYTES,
				    length / SECTOR_BYTES, 0);
		break;
	case IO_EVENT_IOMAP:
		/* Without writeback's event, a write may go to blocks that have changed hands. */
		mapping_tell_extent(mapping, event->iomap.address / SECTOR_BYTES,
				    event->iomap.length / SECTOR_BYTES,
				    mapping->facts->tracer->switched[IO_EVENT_IOMAP_WRITEBACK].on ?
					    0 :
					    FILE_FACT_READS);
		break;
	default:
		break;
	}
}

static void read_layout(int root, struct fs_answer *answer)
{
	struct xfs_geometry geometry = { 0 };
	uint32_t group_bits, block_sectors;
	uint64_t group, block;

	answer->found = !fs_ioctl(root, XFS_GET_GEOMETRY, &geometry);
	answer->block_bytes = geometry.block_bytes;
	if (!geometry.log_start) /* the log is on another device */
		return;
	/* A block's number has that of its allocation group in the upper bits. */
	group_bits = log2_floor(geometry.group_blocks - 1) + 1;
	group = geometry.log_start >> group_bits;
	block = group * geometry.group_blocks + geometry.log_start - (group << group_bits);
	block_sectors = geometry.block_bytes / SECTOR_BYTES;
	answer->first = block * block_sectors;
	answer->sectors = (uint64_t)geometry.log_blocks * block_sectors;
}

/* The generation may cost a read of the index of inodes, so open files are tried first. */
static bool make_handle(int root, const struct fs_question *question, struct file_handle *handle)
{
	struct __attribute__((packed)) {
		uint64_t inode;
		uint32_t generation;
	} id = { question->inode, 0 };
	uint64_t inode = question->inode;
	struct xfs_inode_stat stat = { 0 };
	struct xfs_stat_request request = { .inode = &inode, .count = 1, .buffer = &stat };

	if (fs_ioctl(root, XFS_STAT_INODE, &request))
		return false;
	id.generation = stat.generation;
	fs_handle_set(handle, HANDLE_TYPE, &id, sizeof(id));
	return true;
}

const struct fs_descriptor fs_xfs = {
	.type = "xfs",
	.flags = FS_IN_SYSFS | FS_NAME_BY_OPEN_FILES | FS_NAME_BY_HANDLE,
	.tracepoints =
		(const struct fs_tracepoint[]){
			{ IO_EVENT_XFS_DESTROY_INODE, FS_NEEDED },
			{ IO_EVENT_IOMAP_READAHEAD, FS_NEEDED },
			{ IO_EVENT_IOMAP_READ_PAGE, FS_NEEDED },
			{ IO_EVENT_XFS_DIRECT_READ, FS_NEEDED },
			{ IO_EVENT_XFS_DIRECT_WRITE, FS_NEEDED },
			{ IO_EVENT_XFS_WRITEBACK_FOUND, FS_NEEDED },
			{ IO_EVENT_XFS_WRITEBACK_ALLOC, FS_NEEDED },
			{ IO_EVENT_IOMAP_WRITEBACK, FS_IF_THROTTLED },
			{ IO_EVENT_XFS_BUFFERED_WRITE, FS_IF_WRITES },
			{ 0 },
		},
	.observe = observe_xfs,
	.read_layout = read_layout,
	.make_handle = make_handle,
};
