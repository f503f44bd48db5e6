/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who dirtied each file's pages.
 *
 * The kernel names a dirtied page's file by its inode number and its backing device, the "bdi",
 * which is a whole disk. So files of one number on two partitions, "twins", look alike. Only when
 * an inode goes from clean to dirty does it name the file system. Hence two kinds of entry:
 *
 *     placed   of one file system, for the process that ended the inode's being clean
 *     loose    of the whole bdi, for any other; it counts only while there is no sign of a twin
 *
 * A twin that was dirty before the trace gives no sign, so one is assumed wherever another file
 * system of the bdi is being written to.
 *
 * On btrfs not even that tells the subvolume. Its entries are placed only where the finder has
 * added that to the page's event, which older captures lack.
 */
#ifndef BLKSNOOP_TRACK_ORIGIN_DIRTIERS_H
#define BLKSNOOP_TRACK_ORIGIN_DIRTIERS_H

#include "model/cause.h"

/* Beyond this many files, those that were longest out of use become unknown. */
#define DIRTIERS_MAX 131072
/* The kernel writes a dirty inode within 35 s, so one that is quiet for this long is clean. */
#define CLEAN_AFTER_S 60
/* Stands for the bdi of every btrfs. The others go by io_dev_to_kernel(). */
#define BDI_OF_BTRFS UINT32_MAX

struct dirty_file {
	uint64_t inode;
	uint32_t bdi;
	uint32_t place; /* tells file systems and subvolumes apart; 0 where that is not known */
};

/* A zeroed struct is empty. */
struct dirtiers {
	struct dirtier *entries;
	struct dirtier *last_written; /* that stood for a file system, and may still */
	uint32_t set_count;	      /* that are in use; the rest of the table is untouched */
	uint32_t *doubt_until_s;      /* for each set of entries */
	uint32_t losses;	      /* entries from before the last are void */
};

void dirtiers_page_dirtied(struct dirtiers *dirtiers, struct dirty_file file,
			   const struct io_cause *cause, uint64_t now_ns, struct error *err);
/* The inode was clean until now, so whoever dirtied it before has no pages left in it. */
void dirtiers_inode_dirtied(struct dirtiers *dirtiers, struct dirty_file file, uint32_t pid,
			    uint64_t now_ns, struct error *err);
/* Call it for every write to the file's file system, whatever its inode. */
void dirtiers_filesystem_written(struct dirtiers *dirtiers, struct dirty_file file, uint64_t now_ns,
				 struct error *err);
/*
 * The cause of a write to the file. "submitter" is the process that submits it, or NULL for the
 * kernel's threads. It is what is returned if nobody was seen to dirty the file.
 */
const struct io_cause *dirtiers_cause_of_write(struct dirtiers *dirtiers, struct dirty_file file,
					       const struct io_cause *submitter, uint64_t now_ns);
void dirtiers_forget(struct dirtiers *dirtiers);
void dirtiers_free(struct dirtiers *dirtiers);

#endif
