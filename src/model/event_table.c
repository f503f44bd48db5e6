/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/event_table.h"

#include <string.h>

#include "base/macros.h"

/* The role of a member of struct io_event's union of values. */
#define VALUE(member)                                                                            \
	(FIELD_VALUE + (offsetof(struct io_event, member) - offsetof(struct io_event, values)) / \
			       sizeof(uint64_t))

_Static_assert(offsetof(struct io_event, values[IO_EVENT_VALUES]) == sizeof(struct io_event),
	       "each kind's members are among the values, which are all that a capture keeps");

#define NAME(text) .name = (text), .name_length = sizeof(text) - 1

/* A table reads best with one field to a line. */
/* clang-format off */
#define BLOCK_FIELDS \
	{ .role = FIELD_DEV, .name = "dev" }, \
	{ .role = FIELD_SECTOR, .name = "sector" }, \
	{ .role = FIELD_SECTORS, .name = "nr_sector" }, \
	{ .role = FIELD_TYPE, .name = "rwbs" }
#define COMM_FIELD { .role = FIELD_COMM, .name = "comm" }
#define BYTES_FIELD { .role = FIELD_COMMAND_BYTES, .name = "bytes", .optional = true }
#define ERROR_FIELD { .role = FIELD_ERROR, .name = "error", .other_name = "errors" }
#define SYNC_SYSCALL(name) { \
	.system = "syscalls", NAME(name), \
	.feature = TRACE_SYNCS, \
	.flags = EVENT_HAS_TASK | EVENT_OPTIONAL | EVENT_SPARED_ON_EXT4, \
}
#define FILESYSTEM_SYNC(system_name, event_name, event_feature) { \
	.system = (system_name), NAME(event_name), \
	.feature = (event_feature), \
	.flags = EVENT_HAS_TASK | EVENT_OPTIONAL | EVENT_OF_FILESYSTEM, \
	.fields = { { .role = FIELD_DEV, .name = "dev" } }, \
}
#define WRITE_EXIT(name) { \
	.system = "syscalls", NAME(name), \
	.feature = TRACE_DIRTY_PAUSES, \
	.flags = EVENT_HAS_TASK | EVENT_FOR_FINDER, \
}
#define FILE_FIELDS \
	{ .role = VALUE(file.sectors) }, \
	{ .role = VALUE(file.id) }, \
	{ .role = VALUE(file.inode) }, \
	{ .role = VALUE(file.subvolume) }, \
	{ .role = VALUE(file.filesystem) }, \
	{ .role = VALUE(file.flags) }
#define SUBVOLUME_FIELDS \
	{ .role = VALUE(dirty.subvolume), .optional = true }, \
	{ .role = VALUE(dirty.filesystem), .optional = true }
#define MAPPING(member, field) { .role = VALUE(mapping.member), .name = (field) }
#define INODE_FIELDS { .role = FIELD_DEV, .name = "dev" }, MAPPING(inode, "ino")
#define BTRFS_INODE_FIELDS \
	MAPPING(fsid, "fsid"), MAPPING(subvolume, "root_objectid"), MAPPING(inode, "ino")
#define WRITEBACK_FIELDS { .role = FIELD_TEXT, .name = "name" }, MAPPING(inode, "ino")
#define FILE_TRACEPOINT(group, event) \
	.system = (group), NAME(event), .feature = TRACE_FILES, \
	.flags = EVENT_FOR_FINDER | EVENT_HAS_TASK
#define WRITEBACK_STEP(event) { \
	.system = "writeback", NAME(event), \
	.feature = TRACE_FILES, \
	.flags = EVENT_FOR_FINDER | EVENT_HAS_TASK | EVENT_NAMES_BDI, \
	.fields = { WRITEBACK_FIELDS }, \
}
#define FILE_WRITE(group, event, bytes) { \
	FILE_TRACEPOINT(group, event), .fields = { INODE_FIELDS, MAPPING(length, bytes) }, \
}

#define METADATA_CHANGE(group, event) { \
	.system = (group), NAME(event), \
	.feature = TRACE_CAUSES, \
	.flags = EVENT_HAS_TASK | EVENT_OPTIONAL | EVENT_OF_FILESYSTEM, \
	.fields = { { .role = FIELD_DEV, .name = "dev" } }, \
}

#define RECLAIM(event) { \
	.system = "vmscan", NAME(event), \
	.feature = TRACE_SLEEPS, \
	.flags = EVENT_FOR_FINDER, \
	.fields = { { .role = VALUE(reclaim.tid), .name = "common_pid" } }, \
}

#define DRIVER_TRACEPOINT(group, event) \
	.system = (group), NAME(event), .feature = TRACE_CONDITIONS, .flags = EVENT_FOR_FINDER
#define SCSI_FIELDS \
	{ .role = VALUE(scsi.host), .name = "host_no" }, \
	{ .role = VALUE(scsi.channel), .name = "channel" }, \
	{ .role = VALUE(scsi.id), .name = "id" }, \
	{ .role = VALUE(scsi.lun), .name = "lun" }, \
	{ .role = VALUE(scsi.result), .name = "result" }

const struct event_descriptor event_table[IO_EVENT_KINDS] = {
	[IO_EVENT_ISSUE] = {
		.system = "block", NAME("block_rq_issue"),
		.feature = TRACE_TIMES,
		.flags = EVENT_OF_REQUEST | EVENT_HAS_TASK,
		.fields = { BLOCK_FIELDS, BYTES_FIELD, COMM_FIELD },
	},
	[IO_EVENT_COMPLETE] = {
		.system = "block", NAME("block_rq_complete"),
		.feature = TRACE_TIMES,
		.flags = EVENT_OF_REQUEST,
		.fields = { BLOCK_FIELDS, ERROR_FIELD },
	},
	[IO_EVENT_CREATE] = {
		.system = "block", NAME("block_getrq"),
		.feature = TRACE_CREATIONS,
		.flags = EVENT_OF_REQUEST | EVENT_HAS_TASK | EVENT_OF_CHOSEN_TASKS,
		.fields = { BLOCK_FIELDS, COMM_FIELD },
	},
	[IO_EVENT_INSERT] = {
		.system = "block", NAME("block_rq_insert"),
		.feature = TRACE_INSERTS,
		.flags = EVENT_OF_REQUEST | EVENT_HAS_TASK,
		.fields = { BLOCK_FIELDS, BYTES_FIELD, COMM_FIELD },
	},
	[IO_EVENT_REQUEUE] = {
		.system = "block", NAME("block_rq_requeue"),
		.feature = TRACE_REQUEUES,
		.flags = EVENT_OF_REQUEST,
		.fields = { BLOCK_FIELDS },
	},
	[IO_EVENT_MERGE] = {
		.system = "block", NAME("block_rq_merge"),
		.feature = TRACE_MERGES,
		.flags = EVENT_OF_REQUEST,
		.fields = { BLOCK_FIELDS, BYTES_FIELD },
	},
	[IO_EVENT_FRONT_MERGE] = {
		.system = "block", NAME("block_bio_frontmerge"),
		.feature = TRACE_FRONT_MERGES,
		.flags = EVENT_OF_REQUEST,
		.fields = { BLOCK_FIELDS },
	},
	[IO_EVENT_BIO_QUEUE] = {
		.system = "block", NAME("block_bio_queue"),
		.feature = TRACE_BIOS,
		.flags = EVENT_OF_BIO | EVENT_HAS_TASK,
		.fields = { BLOCK_FIELDS, COMM_FIELD },
	},
	[IO_EVENT_BACK_MERGE] = {
		.system = "block", NAME("block_bio_backmerge"),
		.feature = TRACE_BIOS,
		.flags = EVENT_OF_BIO | EVENT_HAS_TASK,
		.fields = { BLOCK_FIELDS, COMM_FIELD },
	},
	[IO_EVENT_BIO_REMAP] = {
		.system = "block", NAME("block_bio_remap"),
		.feature = TRACE_STACKS,
		.flags = EVENT_OF_BIO | EVENT_HAS_TASK,
		.fields = {
			BLOCK_FIELDS,
			{ .role = VALUE(remap.from_dev), .name = "old_dev" },
			{ .role = VALUE(remap.from_sector), .name = "old_sector" },
		},
	},
	[IO_EVENT_BIO_COMPLETE] = {
		.system = "block", NAME("block_bio_complete"),
		.feature = TRACE_STACKS,
		.flags = EVENT_OF_BIO | EVENT_HAS_TASK,
		.fields = { BLOCK_FIELDS, ERROR_FIELD },
	},
	[IO_EVENT_NEW_TASK] = {
		.system = "task", NAME("task_newtask"),
		.feature = TRACE_CREATIONS,
		.flags = EVENT_HAS_TASK | EVENT_OF_CHOSEN_TASKS | EVENT_OPTIONAL,
		.fields = {
			{ .role = VALUE(new_task.child), .name = "pid" },
			{ .role = VALUE(new_task.clone_flags), .name = "clone_flags" },
		},
	},
	[IO_EVENT_IOMAP_STEP] = {
		.system = "iomap", NAME("iomap_iter"), .other_name = "iomap_apply",
		.feature = TRACE_THROTTLE_WAITS,
		.flags = EVENT_HAS_TASK,
		.filter = "flags & 16", /* IOMAP_DIRECT */
		.fields = {
			{ .role = FIELD_DEV, .name = "dev" },
			{ .role = VALUE(iomap_step.inode), .name = "ino" },
			{ .role = VALUE(iomap_step.position), .name = "pos" },
			{ .role = VALUE(iomap_step.flags), .name = "flags" },
		},
	},
	[IO_EVENT_IOMAP] = {
		.system = "iomap", NAME("iomap_iter_dstmap"), .other_name = "iomap_apply_dstmap",
		.feature = TRACE_THROTTLE_WAITS,
		.flags = EVENT_HAS_TASK,
		.filter = "type == 2 || type == 3", /* IOMAP_MAPPED, IOMAP_UNWRITTEN */
		.fields = {
			{ .role = FIELD_DEV, .name = "dev" },
			{ .role = VALUE(iomap.inode), .name = "ino" },
			{ .role = VALUE(iomap.address), .name = "addr" },
			{ .role = VALUE(iomap.offset), .name = "offset" },
			{ .role = VALUE(iomap.length), .name = "length" },
			{ .role = VALUE(iomap.type), .name = "type" },
		},
	},
	[IO_EVENT_CGROUP_LIMIT] = {
		NAME("cgroup_limit"),
		.feature = TRACE_LIMITS,
		.flags = EVENT_HAS_TASK,
		.fields = {
			{ .role = FIELD_DEV },
			{ .role = FIELD_TEXT },
			{ .role = VALUE(limit.kind) },
			{ .role = VALUE(limit.per_second) },
			{ .role = VALUE(limit.version) },
			{ .role = VALUE(limit.used) },
			{ .role = VALUE(limit.interval_ns) },
		},
	},
	[IO_EVENT_DISK_HUNG] = {
		NAME("disk_hung"),
		.feature = TRACE_TIMES,
		.fields = {
			{ .role = FIELD_DEV },
			{ .role = VALUE(hang.in_flight) },
			{ .role = VALUE(hang.length_ns) },
		},
	},

	[IO_EVENT_SHEDDING] = {
		NAME("shedding"),
		.feature = TRACE_TIMES,
		.fields = { { .role = VALUE(shedding.is_on) }, { .role = VALUE(shedding.lag_ns) } },
	},
	[IO_EVENT_FSYNC_ENTER] = SYNC_SYSCALL("sys_enter_fsync"),
	[IO_EVENT_FSYNC_EXIT] = SYNC_SYSCALL("sys_exit_fsync"),
	[IO_EVENT_FDATASYNC_ENTER] = SYNC_SYSCALL("sys_enter_fdatasync"),
	[IO_EVENT_FDATASYNC_EXIT] = SYNC_SYSCALL("sys_exit_fdatasync"),
	[IO_EVENT_EXT4_SYNC_ENTER] = FILESYSTEM_SYNC("ext4", "ext4_sync_file_enter", TRACE_SYNCS),
	[IO_EVENT_EXT4_SYNC_EXIT] = FILESYSTEM_SYNC("ext4", "ext4_sync_file_exit", TRACE_SYNCS),
	[IO_EVENT_XFS_SYNC] = FILESYSTEM_SYNC("xfs", "xfs_file_fsync", TRACE_SYNCS),
	[IO_EVENT_BTRFS_SYNC] = {
		.system = "btrfs", NAME("btrfs_sync_file"), .other_name = "btrfs_sync_file_enter",
		.feature = TRACE_SYNCS,
		.flags = EVENT_HAS_TASK | EVENT_OPTIONAL,
	},
	[IO_EVENT_COMMIT_START] = FILESYSTEM_SYNC("jbd2", "jbd2_start_commit", TRACE_JOURNAL),
	[IO_EVENT_COMMIT_END] = FILESYSTEM_SYNC("jbd2", "jbd2_end_commit", TRACE_JOURNAL),
	[IO_EVENT_DIRTY_PAUSE] = {
		.system = "writeback", NAME("balance_dirty_pages"),
		.feature = TRACE_DIRTY_PAUSES,
		.flags = EVENT_HAS_TASK | EVENT_NAMES_BDI,
		.filter = "pause > 0",
		.fields = {
			{ .role = FIELD_DEV, .optional = true },
			{ .role = FIELD_TEXT, .name = "bdi" },
			{ .role = VALUE(dirty_pause.sleep_ms), .name = "pause" },
			{ .role = VALUE(dirty_pause.held_ms), .name = "paused" },
			{ .role = VALUE(dirty_pause.same_write), .optional = true },
		},
	},
	[IO_EVENT_WRITE_EXIT] = WRITE_EXIT("sys_exit_write"),
	[IO_EVENT_PWRITE_EXIT] = WRITE_EXIT("sys_exit_pwrite64"),
	[IO_EVENT_WRITEV_EXIT] = WRITE_EXIT("sys_exit_writev"),
	[IO_EVENT_PWRITEV_EXIT] = WRITE_EXIT("sys_exit_pwritev"),
	[IO_EVENT_PWRITEV2_EXIT] = WRITE_EXIT("sys_exit_pwritev2"),

	[IO_EVENT_FILE_RANGE] = {
		NAME("file_place"),
		.feature = TRACE_FILES,
		.fields = { { .role = FIELD_DEV }, { .role = FIELD_SECTOR }, { .role = FIELD_TEXT },
			    FILE_FIELDS },
	},
	[IO_EVENT_FILE_EXTENT] = {
		NAME("file_extent"),
		.feature = TRACE_FILES,
		.fields = { { .role = FIELD_DEV }, { .role = FIELD_SECTOR }, FILE_FIELDS },
	},
	[IO_EVENT_FILE_UPCOMING] = {
		NAME("file_turn"),
		.feature = TRACE_FILES,
		.flags = EVENT_HAS_TASK,
		.fields = { FILE_FIELDS },
	},
	[IO_EVENT_FILE_NAME] = {
		NAME("file_name"),
		.feature = TRACE_FILES,
		.fields = { { .role = FIELD_TEXT }, FILE_FIELDS },
	},
	[IO_EVENT_FILE_WRITE] = {
		NAME("file_write"),
		.feature = TRACE_WRITES,
		.flags = EVENT_HAS_TASK,
		.fields = { FILE_FIELDS },
	},
	[IO_EVENT_EXT4_CACHED_EXTENT] = {
		FILE_TRACEPOINT("ext4", "ext4_es_lookup_extent_exit"),
		.filter = "found == 1 && status & 3",
		.fields = { INODE_FIELDS, MAPPING(start, "pblk"), MAPPING(length, "len"),
			    MAPPING(found, "found") },
	},
	[IO_EVENT_EXT4_MAP_EXTENT] = {
		FILE_TRACEPOINT("ext4", "ext4_ext_map_blocks_exit"),
		.filter = "ret > 0",
		.fields = { INODE_FIELDS, MAPPING(start, "pblk"), MAPPING(length, "ret") },
	},
	[IO_EVENT_EXT4_MAP_INDIRECT] = {
		FILE_TRACEPOINT("ext4", "ext4_ind_map_blocks_exit"),
		.filter = "ret > 0",
		.fields = { INODE_FIELDS, MAPPING(start, "pblk"), MAPPING(length, "ret") },
	},
	[IO_EVENT_EXT4_WRITEBACK] = {
		FILE_TRACEPOINT("ext4", "ext4_writepages"),
		.fields = { INODE_FIELDS },
	},
	[IO_EVENT_EXT4_WRITEBACK_END] = {
		FILE_TRACEPOINT("ext4", "ext4_writepages_result"),
		.fields = { INODE_FIELDS, MAPPING(length, "pages_written") },
	},
	[IO_EVENT_EXT4_FREE_BLOCKS] = {
		FILE_TRACEPOINT("ext4", "ext4_free_blocks"),
		.fields = { INODE_FIELDS, MAPPING(start, "block"), MAPPING(length, "count") },
	},
	[IO_EVENT_EXT4_FREE_INODE] = {
		FILE_TRACEPOINT("ext4", "ext4_free_inode"),
		.fields = { INODE_FIELDS },
	},
	[IO_EVENT_XFS_DIRECT_READ] = {
		FILE_TRACEPOINT("xfs", "xfs_file_direct_read"),
		.fields = { INODE_FIELDS, MAPPING(length, "count") },
	},
	[IO_EVENT_XFS_DIRECT_WRITE] = {
		FILE_TRACEPOINT("xfs", "xfs_file_direct_write"),
		.fields = { INODE_FIELDS, MAPPING(length, "count") },
	},
	[IO_EVENT_XFS_WRITEBACK_FOUND] = {
		FILE_TRACEPOINT("xfs", "xfs_map_blocks_found"),
		.fields = { INODE_FIELDS, MAPPING(length, "blockcount") },
	},
	[IO_EVENT_XFS_WRITEBACK_ALLOC] = {
		FILE_TRACEPOINT("xfs", "xfs_map_blocks_alloc"),
		.fields = { INODE_FIELDS, MAPPING(length, "blockcount") },
	},
	[IO_EVENT_XFS_DESTROY_INODE] = {
		FILE_TRACEPOINT("xfs", "xfs_destroy_inode"),
		.fields = { INODE_FIELDS },
	},
	[IO_EVENT_IOMAP_READAHEAD] = {
		FILE_TRACEPOINT("iomap", "iomap_readahead"),
		.other_name = "iomap_readpages",
		.fields = { INODE_FIELDS, MAPPING(length, "nr_pages") },
	},
	[IO_EVENT_IOMAP_READ_PAGE] = {
		FILE_TRACEPOINT("iomap", "iomap_readpage"),
		.fields = { INODE_FIELDS, MAPPING(length, "nr_pages") },
	},
	[IO_EVENT_IOMAP_WRITEBACK] = {
		FILE_TRACEPOINT("iomap", "iomap_writepage_map"),
		.other_name = "iomap_add_to_ioend",
		.fields = { INODE_FIELDS, MAPPING(start, "addr"), MAPPING(length, "length") },
	},
	[IO_EVENT_BTRFS_ORDERED_EXTENT] = {
		FILE_TRACEPOINT("btrfs", "btrfs_ordered_extent_add"),
		.fields = { BTRFS_INODE_FIELDS, MAPPING(start, "start"), MAPPING(length, "disk_len") },
	},
	[IO_EVENT_BTRFS_GET_EXTENT] = {
		FILE_TRACEPOINT("btrfs", "btrfs_get_extent"),
		.fields = { BTRFS_INODE_FIELDS, MAPPING(length, "len") },
	},
	[IO_EVENT_BTRFS_NEW_CHUNK] = {
		FILE_TRACEPOINT("btrfs", "btrfs_chunk_alloc"),
		.fields = { MAPPING(fsid, "fsid"), MAPPING(start, "offset") },
	},
	[IO_EVENT_BTRFS_RESERVE] = {
		FILE_TRACEPOINT("btrfs", "btrfs_inode_mod_outstanding_extents"),
		.filter = "mod > 0",
		.fields = { BTRFS_INODE_FIELDS },
	},
	[IO_EVENT_F2FS_MAP_BLOCKS] = {
		FILE_TRACEPOINT("f2fs", "f2fs_map_blocks"),
		.filter = "m_pblk > 0 && m_len > 0",
		.fields = { INODE_FIELDS, MAPPING(start, "m_pblk"), MAPPING(length, "m_len") },
	},
	[IO_EVENT_F2FS_NEW_BLOCK] = {
		FILE_TRACEPOINT("f2fs", "f2fs_submit_folio_write"),
		.other_name = "f2fs_submit_page_write",
		.fields = { INODE_FIELDS, MAPPING(start, "new_blkaddr") },
	},
	[IO_EVENT_F2FS_SAME_BLOCK] = {
		FILE_TRACEPOINT("f2fs", "f2fs_submit_folio_bio"),
		.other_name = "f2fs_submit_page_bio",
		.fields = { INODE_FIELDS, MAPPING(start, "new_blkaddr") },
	},
	[IO_EVENT_F2FS_EVICT_INODE] = {
		FILE_TRACEPOINT("f2fs", "f2fs_evict_inode"),
		.filter = "nlink == 0",
		.fields = { INODE_FIELDS, MAPPING(length, "nlink") },
	},
	[IO_EVENT_EXT4_WRITE] = FILE_WRITE("ext4", "ext4_write_end", "copied"),
	[IO_EVENT_EXT4_DELAYED_WRITE] = FILE_WRITE("ext4", "ext4_da_write_end", "copied"),
	[IO_EVENT_EXT4_JOURNALLED_WRITE] = FILE_WRITE("ext4", "ext4_journalled_write_end", "copied"),
	[IO_EVENT_XFS_BUFFERED_WRITE] = FILE_WRITE("xfs", "xfs_file_buffered_write", "count"),
	[IO_EVENT_F2FS_WRITE] = FILE_WRITE("f2fs", "f2fs_write_end", "copied"),
	[IO_EVENT_F2FS_SYNC_FILE] = {
		FILE_TRACEPOINT("f2fs", "f2fs_sync_file_enter"),
		.fields = { INODE_FIELDS },
	},
	[IO_EVENT_SYSCALL_ENTER] = {
		FILE_TRACEPOINT("raw_syscalls", "sys_enter"),
		.fields = { { .role = VALUE(syscall.number), .name = "id" } },
	},
	[IO_EVENT_SYSCALL_EXIT] = {
		FILE_TRACEPOINT("raw_syscalls", "sys_exit"),
		.fields = {
			{ .role = VALUE(syscall.number), .name = "id" },
			{ .role = VALUE(syscall.result), .name = "ret" },
		},
	},
	[IO_EVENT_INODE_CHANGED] = {
		FILE_TRACEPOINT("writeback", "writeback_dirty_inode_start"),
		.fields = { WRITEBACK_FIELDS },
	},
	[IO_EVENT_PAGE_CACHED] = {
		FILE_TRACEPOINT("filemap", "mm_filemap_add_to_page_cache"),
		.fields = {
			{ .role = FIELD_DEV, .name = "s_dev" },
			MAPPING(inode, "i_ino"),
			{ .role = VALUE(mapping.length), .name = "order", .optional = true },
		},
	},
	[IO_EVENT_WRITEBACK_PAGES] = WRITEBACK_STEP("writeback_single_inode_start"),
	[IO_EVENT_WRITEBACK_INODE] = WRITEBACK_STEP("writeback_write_inode_start"),
	[IO_EVENT_WRITEBACK_END] = WRITEBACK_STEP("writeback_single_inode"),

	[IO_EVENT_PROCESS] = {
		NAME("process"),
		.feature = TRACE_CAUSES,
		.flags = EVENT_HAS_TASK,
		.fields = {
			{ .role = FIELD_TEXT },
			{ .role = VALUE(process.is_kernel_thread) },
			{ .role = VALUE(process.is_tracer) },
		},
	},
	[IO_EVENT_TITLE] = {
		NAME("process_title"),
		.feature = TRACE_CAUSES,
		.fields = { { .role = FIELD_TEXT }, { .role = VALUE(title.pid) } },
	},
	[IO_EVENT_RENAME] = {
		.system = "task", NAME("task_rename"),
		.feature = TRACE_CAUSES,
		.flags = EVENT_HAS_TASK | EVENT_OPTIONAL,
		.fields = {
			{ .role = FIELD_TEXT, .name = "newcomm" },
			{ .role = VALUE(rename.tid), .name = "pid", .optional = true },
		},
	},
	[IO_EVENT_CGROUP_MOVE] = {
		.system = "cgroup", NAME("cgroup_attach_task"),
		.feature = TRACE_CAUSES,
		.flags = EVENT_OPTIONAL,
		.fields = {
			{ .role = FIELD_TEXT, .name = "dst_path" },
			{ .role = VALUE(cgroup_move.tid), .name = "pid" },
			{ .role = VALUE(cgroup_move.hierarchy), .name = "dst_root" },
		},
	},
	[IO_EVENT_PAGE_DIRTIED] = {
		.system = "writeback", NAME("writeback_dirty_folio"),
		.other_name = "writeback_dirty_page",
		.feature = TRACE_CAUSES,
		.flags = EVENT_HAS_TASK | EVENT_OPTIONAL | EVENT_NAMES_BDI,
		.filter = "!(index & 63)", /* a sample, to find who writes a file that stays dirty */
		.fields = {
			{ .role = FIELD_TEXT, .name = "name" },
			{ .role = VALUE(dirty.inode), .name = "ino" },
			SUBVOLUME_FIELDS,
		},
	},
	[IO_EVENT_PAGES_DIRTIED] = {
		.system = "writeback", NAME("writeback_mark_inode_dirty"),
		.feature = TRACE_CAUSES,
		.flags = EVENT_HAS_TASK | EVENT_OPTIONAL,
		/*
		 * I_DIRTY_PAGES is 4, 32 or 64, and the format need not say which. It always comes
		 * alone, which the other flags that have had those values do not.
		 */
		.filter = "(flags == 4 && !(state & 4)) || (flags == 32 && !(state & 32)) || "
			  "(flags == 64 && !(state & 64))",
		.fields = {
			{ .role = FIELD_TEXT, .name = "name" },
			{ .role = VALUE(dirty.inode), .name = "ino" },
			{ .role = VALUE(dirty.state), .name = "state" },
			{ .role = VALUE(dirty.flags), .name = "flags" },
			SUBVOLUME_FIELDS,
		},
	},
	[IO_EVENT_INODE_DIRTIED] = {
		.system = "writeback", NAME("writeback_dirty_inode_enqueue"),
		.feature = TRACE_CAUSES,
		.flags = EVENT_HAS_TASK | EVENT_OPTIONAL,
		.fields = {
			{ .role = FIELD_DEV, .name = "dev" },
			{ .role = VALUE(dirty.inode), .name = "ino" },
		},
	},

	[IO_EVENT_EXT4_CREATE] = METADATA_CHANGE("ext4", "ext4_request_inode"),
	[IO_EVENT_EXT4_UNLINK] = METADATA_CHANGE("ext4", "ext4_unlink_enter"),
	[IO_EVENT_XFS_CREATE] = METADATA_CHANGE("xfs", "xfs_create"),
	[IO_EVENT_XFS_UNLINK] = METADATA_CHANGE("xfs", "xfs_remove"),
	[IO_EVENT_SLEEP] = {
		NAME("thread_sleep"),
		.feature = TRACE_SLEEPS | TRACE_SLEEP_REASONS,
		.flags = EVENT_HAS_TASK,
		.fields = {
			{ .role = FIELD_DEV },
			{ .role = VALUE(sleep.age_ns) },
			{ .role = VALUE(sleep.asleep_ns) },
			{ .role = VALUE(sleep.state) },
			{ .role = VALUE(sleep.waker_tid) },
			{ .role = VALUE(sleep.waker_pid) },
			{ .role = VALUE(sleep.runner_pid) },
			{ .role = VALUE(sleep.waker_cpu_ns) },
		},
	},
	[IO_EVENT_SWITCH_STORM] = {
		NAME("switch_storm"),
		.feature = TRACE_SLEEPS,
		.fields = { { .role = VALUE(storm.is_on) } },
	},
	[IO_EVENT_SCHED_SWITCH] = {
		.system = "sched", NAME("sched_switch"),
		.feature = TRACE_SLEEPS,
		.flags = EVENT_FOR_FINDER,
		.fields = {
			{ .role = FIELD_TEXT, .name = "prev_comm" },
			{ .role = VALUE(sched_switch.prev), .name = "prev_pid" },
			{ .role = VALUE(sched_switch.state), .name = "prev_state" },
			{ .role = VALUE(sched_switch.next), .name = "next_pid" },
		},
	},
	/* The older of the two may run on the sleeper's CPU, in an interrupt, and hide the waker. */
	[IO_EVENT_SCHED_WAKING] = {
		.system = "sched", NAME("sched_wakeup"), .other_name = "sched_waking",
		.feature = TRACE_SLEEPS,
		.flags = EVENT_FOR_FINDER,
		.fields = {
			{ .role = VALUE(waking.tid), .name = "pid" },
			{ .role = VALUE(waking.waker), .name = "common_pid" },
			{ .role = VALUE(waking.flags), .name = "common_flags" },
		},
	},
	[IO_EVENT_RECLAIM_BEGIN] = RECLAIM("mm_vmscan_direct_reclaim_begin"),
	[IO_EVENT_RECLAIM_END] = RECLAIM("mm_vmscan_direct_reclaim_end"),
	[IO_EVENT_MEMCG_RECLAIM_BEGIN] = RECLAIM("mm_vmscan_memcg_reclaim_begin"),
	[IO_EVENT_MEMCG_RECLAIM_END] = RECLAIM("mm_vmscan_memcg_reclaim_end"),
	[IO_EVENT_CONDITION] = {
		NAME("condition"),
		.feature = TRACE_CONDITIONS | TRACE_KERNEL_LOG,
		.flags = EVENT_HAS_TASK,
		.fields = {
			{ .role = FIELD_DEV },
			{ .role = FIELD_TEXT },
			{ .role = VALUE(condition.kind) },
			{ .role = VALUE(condition.amount) },
			{ .role = VALUE(condition.since_ns) },
			{ .role = VALUE(condition.until_ns) },
		},
	},
	[IO_EVENT_SCSI_TIMEOUT] = {
		DRIVER_TRACEPOINT("scsi", "scsi_dispatch_cmd_timeout"),
		.fields = { SCSI_FIELDS },
	},
	[IO_EVENT_SCSI_DONE] = {
		DRIVER_TRACEPOINT("scsi", "scsi_dispatch_cmd_done"),
		.filter = "result != 0",
		.fields = { SCSI_FIELDS },
	},
	[IO_EVENT_NVME_DONE] = {
		DRIVER_TRACEPOINT("nvme", "nvme_complete_rq"),
		.filter = "status != 0",
		.fields = {
			{ .role = FIELD_TEXT, .name = "disk" },
			{ .role = VALUE(command.error), .name = "status" },
		},
	},
	[IO_EVENT_MMC_DONE] = {
		DRIVER_TRACEPOINT("mmc", "mmc_request_done"),
		.filter = "cmd_err != 0 || data_err != 0",
		.fields = {
			{ .role = FIELD_TEXT, .name = "name" },
			{ .role = VALUE(command.error), .name = "cmd_err" },
			{ .role = VALUE(command.data_error), .name = "data_err" },
		},
	},
	[IO_EVENT_LOST] = { NAME("loss"), .flags = EVENT_IS_MARK },
	[IO_EVENT_CHECKPOINT] = { NAME("checkpoint"), .flags = EVENT_IS_MARK },
	[IO_EVENT_TICK] = { NAME("tick"), .flags = EVENT_IS_MARK },
};
/* clang-format on */

bool event_table_find(const char *name, size_t length, enum io_event_kind *kind)
{
	for (enum io_event_kind i = 0; i < IO_EVENT_KINDS; i++) {
		if (event_table[i].name_length == length &&
		    !memcmp(event_table[i].name, name, length)) {
			*kind = i;
			return true;
		}
	}
	return false;
}

bool event_has_field(enum io_event_kind kind, enum field_role role)
{
	for (const struct event_field *field = event_table[kind].fields; field->role; field++) {
		if (field->role == role)
			return true;
	}
	return false;
}

uint32_t event_value_count(enum io_event_kind kind)
{
	uint32_t count = IO_EVENT_VALUES;

	while (count && !event_has_field(kind, FIELD_VALUE + count - 1))
		count--;
	return count;
}
