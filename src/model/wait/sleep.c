/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/wait/sleep.h"

#include <string.h>

#include "base/macros.h"

/* clang-format off */
const struct sleep_descriptor sleep_table[SLEEP_REASONS] = {
	[SLEEP_UNKNOWN] = { WHERE_UNKNOWN, NULL, "" },
	/* Files that are on no disk. They are read and written through the same calls. */
	[SLEEP_UNRELATED] = { WHERE_UNKNOWN, NULL,
		"kernfs_* sysfs_* proc_* seq_read* full_proxy_* tracing_* tty_* n_tty_* pipe_read pipe_write "
		"anon_pipe_* sock_read_iter sock_write_iter sock_aio_* chrdev_open" },
	[SLEEP_MEMORY_HIGH] = { WHERE_MEMORY, "for memory", "mem_cgroup_handle_over_high" },
	[SLEEP_RECLAIM] = { WHERE_MEMORY, "for memory to be reclaimed",
		"try_to_free_mem_cgroup_pages try_to_free_pages reclaim_throttle" },
	[SLEEP_SWAP] = { WHERE_MEMORY, "for a page from swap", "do_swap_page shmem_swapin*" },
	/* No function tells it from a first read. The counters of its cgroup do. */
	[SLEEP_REFAULT] = { WHERE_MEMORY, "for a page that had been evicted", "" },
	[SLEEP_DIRTY_PAGES] = { WHERE_DIRTY_PAGES, "in write", "balance_dirty_pages*" },
	[SLEEP_NETWORK] = { WHERE_FILESYSTEM, "on a network or FUSE file system",
		"nfs_* nfs3_* nfs4_* rpc_wait* ceph_* cifs_* smb2_* fuse_* p9_client* v9fs_*" },
	/* With SLEEP_FILESYSTEM's, since other locks are of this kind too. */
	[SLEEP_FROZEN] = { WHERE_FILESYSTEM, NULL, "percpu_rwsem_wait percpu_down_read sb_start_write" },
	[SLEEP_GARBAGE_COLLECTION] = { WHERE_FILESYSTEM, "for free segments", "f2fs_gc f2fs_balance_fs" },
	[SLEEP_STACK] = { WHERE_STACK, NULL, "wait_barrier md_handle_request md_write_start raid5_get_active_stripe" },
	[SLEEP_SYNC_ALL] = { WHERE_FILESYSTEM, "in sync", "ksys_sync sys_sync sync_inodes_sb sync_filesystem" },
	[SLEEP_TAG] = { WHERE_ADMISSION, NULL, "blk_mq_get_tag wbt_wait rq_qos_wait ioc_rqos_throttle get_request" },
	[SLEEP_JOURNAL] = { WHERE_FILESYSTEM, "for the journal",
		"start_this_handle jbd2_log_wait* do_get_write_access xlog_* xfs_log_force* "
		"btrfs_commit_transaction wait_current_trans btrfs_sync_log f2fs_write_checkpoint f2fs_issue_checkpoint" },
	[SLEEP_PAGE_WRITEBACK] = { WHERE_UNKNOWN, "for a page under writeback",
		"wait_on_page_writeback* folio_wait_writeback* filemap_fdatawait*" },
	[SLEEP_PAGE_READ] = { WHERE_UNKNOWN, "for a page",
		"filemap_fault filemap_read filemap_get_pages generic_file_buffered_read do_generic_file_read" },
	[SLEEP_IO] = { WHERE_UNKNOWN, NULL,
		"iomap_dio_rw blkdev_* blockdev_direct_IO submit_bio_wait wait_on_buffer blk_execute_rq io_schedule*" },
	/* Only where it is the innermost: most of these go on to sleep for other things too. */
	[SLEEP_INODE_LOCK] = { WHERE_FILESYSTEM, "for a file's lock",
		"xfs_ilock* btrfs_inode_lock ext4_buffered_write_iter ext4_dio_write_iter ext4_file_write_iter "
		"ext4_llseek f2fs_file_write_iter generic_file_write_iter "
		"ext4_file_write generic_file_aio_write xfs_file_buffered_aio_write xfs_file_dio_aio_write" },
	[SLEEP_FILESYSTEM] = { WHERE_FILESYSTEM, NULL,
		"vfs_* ext4_* xfs_* btrfs_* f2fs_* fat_* exfat_* squashfs_* erofs_* z_erofs_* jbd2_* zfs_* zpl_* "
		"ksys_read ksys_write wb_* writeback_* iomap_* path_openat "
		"walk_component iterate_dir do_unlinkat filename_create do_renameat2 do_rmdir mnt_want_write* "
		"lo_* loop_* do_page_mkwrite folio_wait_bit* wait_on_page_bit* lock_page*" },
};

/* Where the function of a reason was inlined, the two on either side of it show that reason. */
static const struct inlined_function {
	enum sleep_reason reason;
	const char *callees, *callers;
} inlined_functions[] = {
	{ SLEEP_SWAP, "lock_page_or_retry swapin_readahead", "handle_pte_fault handle_mm_fault" },
	{ SLEEP_PAGE_READ, "lock_page* wait_on_page_bit* io_schedule", "generic_file_aio_read generic_file_read_iter" },
};
/* clang-format on */

/* A stack shows the first of these that any of its functions belongs to. */
static const enum sleep_reason precedence[] = {
	SLEEP_MEMORY_HIGH,	  SLEEP_RECLAIM,    SLEEP_SWAP,
	SLEEP_DIRTY_PAGES,	  SLEEP_NETWORK,    SLEEP_FROZEN,
	SLEEP_GARBAGE_COLLECTION, SLEEP_STACK,	    SLEEP_SYNC_ALL,
	SLEEP_PAGE_READ,	  SLEEP_TAG,	    SLEEP_JOURNAL,
	SLEEP_PAGE_WRITEBACK,	  SLEEP_IO,	    SLEEP_INODE_LOCK,
	SLEEP_UNRELATED,	  SLEEP_FILESYSTEM,
};

static bool is_listed(const char *list, const char *name, size_t length)
{
	while (*list) {
		size_t listed = strcspn(list, " *");

		if ((list[listed] == '*' ? listed <= length : listed == length) &&
		    !strncmp(list, name, listed))
			return true;
		list += listed + strspn(list + listed, " *");
	}
	return false;
}

/* A line is like "[<0>] __wait_on_buffer.constprop.0+0x30/0x40 [module]". */
static bool line_shows(const char *line, const char *functions)
{
	if (*line == '[')
		line += strcspn(line, " \n");
	line += strspn(line, " _");
	return is_listed(functions, line, strcspn(line, "+. \n"));
}

static const char *next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line == '\n');
}

static bool line_hides(const char *line, enum sleep_reason reason)
{
	for (size_t i = 0; i < ARRAY_SIZE(inlined_functions); i++) {
		const struct inlined_function *inlined = &inlined_functions[i];

		if (inlined->reason == reason && line_shows(line, inlined->callees) &&
		    line_shows(next_line(line), inlined->callers))
			return true;
	}
	return false;
}

static bool stack_shows(const char *stack, enum sleep_reason reason)
{
	/* From Linux 6.1, the kernel hides them itself. */
	static const char lock_functions[] = "rwsem_* call_rwsem_* down_* mutex_lock*";

	for (; *stack; stack = next_line(stack)) {
		if (line_shows(stack, sleep_table[reason].functions) || line_hides(stack, reason))
			return true;
		if (reason == SLEEP_INODE_LOCK && !line_shows(stack, lock_functions))
			break;
	}
	return false;
}

static bool is_in_filesystem(const char *stack)
{
	return stack_shows(stack, SLEEP_FILESYSTEM) && !stack_shows(stack, SLEEP_UNRELATED);
}

enum sleep_reason sleep_reason_of_stack(const char *stack)
{
	for (size_t i = 0; i < ARRAY_SIZE(precedence); i++) {
		if (stack_shows(stack, precedence[i]) &&
		    (precedence[i] != SLEEP_FROZEN || is_in_filesystem(stack)))
			return precedence[i];
	}
	/* One name alone, or addresses without names, cannot show that storage had no part. */
	return strstr(stack, "+0x") ? SLEEP_UNRELATED : SLEEP_UNKNOWN;
}
