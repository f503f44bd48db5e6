/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ext4, which mounts ext2 and ext3 too: extents from its lookups, and a turn for writeback. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/file.h"
#include "kernel/fs/file_mappings.h"

#define JOURNAL_INODE 8
/* Lower inodes are the file system's own. */
#define FIRST_INODE 11
#define FILEID_INO32_GEN 1
/* The byte of the device at which the superblock has s_feature_incompat. */
#define INCOMPAT_FEATURES_AT 1120
#define INCOMPAT_EA_INODE 0x400

static enum file_kind kind_of_inode(const struct file_key *key)
{
	if (key->inode >= FIRST_INODE)
		return FILE_REGULAR;
	return key->inode == JOURNAL_INODE ? FILE_JOURNAL : FILE_METADATA;
}

/* Pages that are overwritten in the cache are not mapped again, so writeback is also a turn. */
static void observe_ext4(const struct mapping *mapping)
{
	const struct io_event *event = mapping->event;
	uint64_t sector = mapping_sectors(mapping, event->mapping.start);
	uint64_t sectors = mapping_sectors(mapping, event->mapping.length);

	switch (event->kind) {
	case IO_EVENT_EXT4_CACHED_EXTENT:
		if (event->mapping.found)
			mapping_tell_extent(mapping, sector, sectors, 0);
		break;
	case IO_EVENT_EXT4_MAP_EXTENT:
	case IO_EVENT_EXT4_MAP_INDIRECT:
		mapping_tell_extent(mapping, sector, sectors, 0);
		break;
	case IO_EVENT_EXT4_FREE_BLOCKS:
		mapping_tell_no_file(mapping, mapping->volume, sector, sectors);
		break;
	case IO_EVENT_EXT4_FREE_INODE:
		mapping_end_file(mapping, true);
		break;
	case IO_EVENT_EXT4_WRITEBACK:
		mapping_tell_upcoming(mapping, 0, 0, WHOLE_TURN);
		break;
	case IO_EVENT_EXT4_WRITEBACK_END:
		mapping_tell_upcoming(mapping, 0,
				      event->mapping.length * mapping->finder->page_sectors, 0);
		break;
	case IO_EVENT_EXT4_WRITE:
	case IO_EVENT_EXT4_DELAYED_WRITE:
	case IO_EVENT_EXT4_JOURNALLED_WRITE:
		mapping_tell_write(mapping, event->mapping.length);
		break;
	default:
		break;
	}
}

/* Only the superblock tells. The feature can be set while it is mounted, so it is read each time.
 */
static bool may_have_ea_inodes(const struct fs_question *question)
{
	char node[DEVICE_NAME_SIZE + sizeof("/dev/")];
	uint8_t features[4];
	struct stat st;
	bool is_known;
	int fd = -1;

	snprintf(node, sizeof(node), "/dev/%s", question->device_name);
	if (!stat(node, &st) && S_ISBLK(st.st_mode) &&
	    st.st_rdev == makedev(question->dev.major, question->dev.minor))
		fd = open(node, O_RDONLY | O_NONBLOCK | O_NOATIME | O_CLOEXEC);
	is_known = fd >= 0 &&
		   pread(fd, features, sizeof(features), INCOMPAT_FEATURES_AT) == sizeof(features);
	close_fd(&fd);
	return !is_known || (load_le32(features) & INCOMPAT_EA_INODE);
}

/*
 * A large extended attribute may have a hidden inode, which events name like any other. Before
 * Linux 6.15, a handle for one can count as corruption, and stop the file system or the machine.
 */
static bool make_handle(int root, const struct fs_question *question, struct file_handle *handle)
{
	uint32_t words[] = { (uint32_t)question->inode, 0 /* any generation */ };
	struct utsname names;

	(void)root;
	if ((uname(&names) || strverscmp(names.release, "6.15") < 0) &&
	    may_have_ea_inodes(question))
		return false;
	fs_handle_set(handle, FILEID_INO32_GEN, words, sizeof(words));
	return true;
}

const struct fs_descriptor fs_ext4 = {
	.type = "ext4",
	.flags = FS_IN_SYSFS | FS_NAME_BY_QUICK_HANDLE | FS_NAME_BY_OPEN_FILES,
	.tracepoints =
		(const struct fs_tracepoint[]){
			{ IO_EVENT_EXT4_FREE_INODE, FS_NEEDED },
			{ IO_EVENT_EXT4_FREE_BLOCKS, FS_NEEDED },
			{ IO_EVENT_EXT4_MAP_EXTENT, FS_NEEDED },
			{ IO_EVENT_EXT4_MAP_INDIRECT, FS_NEEDED },
			{ IO_EVENT_EXT4_CACHED_EXTENT, FS_NEEDED },
			{ IO_EVENT_EXT4_WRITEBACK_END, FS_IF_PRESENT },
			{ IO_EVENT_EXT4_WRITEBACK, FS_IF_PRESENT },
			{ IO_EVENT_EXT4_WRITE, FS_IF_WRITES },
			{ IO_EVENT_EXT4_DELAYED_WRITE, FS_IF_WRITES },
			{ IO_EVENT_EXT4_JOURNALLED_WRITE, FS_IF_WRITES },
			{ 0 },
		},
	.observe = observe_ext4,
	.kind_of_inode = kind_of_inode,
	.make_handle = make_handle,
};
