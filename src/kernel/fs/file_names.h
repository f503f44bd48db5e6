/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives each file an ID that lasts until its inode is freed, and tells its name as a fact.
 *
 * Events are read some time after they happen, so a name that is looked up then may be that of a
 * later file with the same inode number. An answer therefore waits until the events have reached
 * the birth of the file that it names, and is dropped if the inode was freed on the way.
 */
#ifndef BLKSNOOP_KERNEL_FS_FILE_NAMES_H
#define BLKSNOOP_KERNEL_FS_FILE_NAMES_H

#include "kernel/facts/facts.h"
#include "kernel/fs/fs_query.h"
#include "model/file.h"

#define KNOWN_FILE_SETS 8192
#define KNOWN_FILE_WAYS 4
#define WAITING_NAMES_MAX 4096

struct file_key {
	uint64_t mount; /* the serial of its volume's notes */
	uint64_t subvolume, inode;
};

struct known_file {
	struct file_key key;
	uint64_t id; /* valid if it is above the table's last_forgotten_id */
	uint64_t used_ns;
	uint64_t asked; /* one more than the count of checkpoints at the last question */
	struct io_dev filesystem;
	uint32_t weight;       /* grows with its I/O, up to a limit */
	uint32_t waiting_slot; /* one more than that of its latest answer */
};

struct waiting_name {
	struct file_key key;
	uint64_t id;
	uint64_t valid_ns;
	char *path; /* NULL once it has been told or dropped */
	bool deleted;
};

/* A zeroed struct is empty. */
struct file_names {
	struct known_file files[KNOWN_FILE_SETS][KNOWN_FILE_WAYS];
	uint64_t last_id, last_forgotten_id;
	uint64_t paid_until_ns; /* each question moves this on, which limits their rate */
	struct waiting_name waiting[WAITING_NAMES_MAX]; /* a ring */
	uint32_t first_waiting, waiting_count;
};

/* Finds or adds a file, of which about so many sectors are being read or written. */
struct known_file *file_names_use(struct file_names *names, const struct facts *facts,
				  struct file_key key, struct io_dev filesystem, uint64_t sectors);
bool file_names_knows(struct file_names *names, struct file_key key);
/* Whether to ask for its name now. In a flood of new files, the large ones are preferred. */
bool file_names_should_ask(struct file_names *names, const struct facts *facts,
			   const struct known_file *file);
/* "valid_ns" is the answer's born_ns in the trace's time. */
void file_names_answer(struct file_names *names, struct facts *facts,
		       const struct fs_answer *answer, uint64_t valid_ns);
/* Tells the names whose time has come: those at the head of the queue, or all. */
void file_names_tell_due(struct file_names *names, struct facts *facts, bool all);
/* The inode has left memory, and its number may be used again. */
void file_names_end(struct file_names *names, struct facts *facts, struct file_key key,
		    bool deleted);
/* After lost events, any inode may have been freed. This also frees all memory. */
void file_names_forget(struct file_names *names);

/* Fills in which file a fact is about. */
static inline void known_file_describe(const struct known_file *file, struct io_event *fact)
{
	fact->file.id = file->id;
	fact->file.inode = file->key.inode;
	fact->file.subvolume = file->key.subvolume;
	fact->file.filesystem = io_dev_to_kernel(file->filesystem);
	fact->file.flags = FILE_REGULAR;
}

#endif
