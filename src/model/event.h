/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One thing that happened, as any source of events reports it. */
#ifndef BLKSNOOP_MODEL_EVENT_H
#define BLKSNOOP_MODEL_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SECTOR_BYTES 512
/* What the kernel prints for a sector that was never set, widened to 64 bits. */
#define SECTOR_UNSET UINT64_MAX

struct io_dev {
	uint32_t major;
	uint32_t minor;
};

/* Stands in as the major number where a log gives only a disk's name. */
#define IO_MAJOR_UNKNOWN UINT32_MAX

static inline uint64_t io_dev_key(struct io_dev dev)
{
	return (uint64_t)dev.minor << 32 | dev.major;
}

static inline bool io_dev_equal(struct io_dev a, struct io_dev b)
{
	return io_dev_key(a) == io_dev_key(b);
}

/* Tracepoints give the kernel's own encoding of a device number, which is not that of stat(). */
#define KERNEL_MINOR_BITS 20

static inline struct io_dev io_dev_from_kernel(uint64_t number)
{
	return (struct io_dev){ .major = (uint32_t)number >> KERNEL_MINOR_BITS,
				.minor = (uint32_t)number & ((1U << KERNEL_MINOR_BITS) - 1) };
}

static inline uint64_t io_dev_to_kernel(struct io_dev dev)
{
	return (uint64_t)dev.major << KERNEL_MINOR_BITS | dev.minor;
}

/* Reads "8,16" or "8:16". Returns the first byte after it, or NULL. */
const char *io_dev_scan(const char *text, struct io_dev *dev);

enum io_op {
	IO_READ,
	IO_WRITE,
	IO_FLUSH,
	IO_DISCARD,
	IO_OTHER,
	IO_OP_COUNT,
};

const char *io_op_name(enum io_op op);

#define IO_TYPE_SIZE 12

/* The kernel's "rwbs" flags and what they mean. Unused bytes are zero, so memcmp() works. */
struct io_type {
	char text[IO_TYPE_SIZE];
	uint8_t length;
	uint8_t op; /* enum io_op */
	bool preflush;
	bool fua : 1, sync : 1, readahead : 1, meta : 1;
	uint8_t unused : 4;
};

/* "empty" says that the request has no sectors, which makes a flagged write a flush. */
void io_type_parse(struct io_type *type, const char *text, size_t length, bool empty);

/* Flags repeat, so readers keep the last. A zeroed struct is ready. */
struct io_type_cache {
	struct io_type type;
	bool empty;
};

static inline const struct io_type *io_type_parse_cached(struct io_type_cache *cache,
							 const char *text, size_t length,
							 bool empty)
{
	size_t known = cache->type.length;
	bool same = known && cache->empty == empty &&
		    (known == length || (known < length && !text[known]));

	for (size_t i = 0; same && i < known; i++)
		same = text[i] == cache->type.text[i];
	if (!same) {
		io_type_parse(&cache->type, text, length, empty);
		cache->empty = empty;
	}
	return &cache->type;
}

/* The kernel allows 15 bytes; logs have wider columns. */
#define IO_COMM_SIZE 24

/* Unused bytes are zero, so memcmp() works. */
struct io_task {
	uint32_t tid;
	uint32_t pid; /* of the process; equals tid where that is not known */
	char comm[IO_COMM_SIZE];
};

/* The name ends at "length" or at a zero byte. The idle task is "<idle>" on every CPU. */
void io_task_set(struct io_task *task, uint32_t tid, uint32_t pid, const char *comm, size_t length);
/* Whether it is empty, or what some tool prints for a name that it does not have. */
bool io_comm_is_unknown(const char *comm);

/* Each has a row in model/event_table.c. Their order means nothing. */
enum io_event_kind {
	IO_EVENT_TICK, /* time has reached time_ns; a zeroed event is this, and harmless */
	/* A tick, after which no event relies on a fact from before. A capture may start here. */
	IO_EVENT_CHECKPOINT,
	IO_EVENT_LOST,

	IO_EVENT_ISSUE,
	IO_EVENT_COMPLETE,
	IO_EVENT_CREATE,
	IO_EVENT_INSERT,
	IO_EVENT_REQUEUE,
	IO_EVENT_MERGE,	      /* this request was absorbed by another */
	IO_EVENT_FRONT_MERGE, /* these sectors were put in front of a request */
	IO_EVENT_BIO_QUEUE,
	IO_EVENT_BACK_MERGE,   /* these sectors were put at the end of a request */
	IO_EVENT_BIO_REMAP,    /* a bio is on its way here, from a partition or a stacked device */
	IO_EVENT_BIO_COMPLETE, /* on a disk, most kernels tell only of those that got no request */
	IO_EVENT_NEW_TASK,
	IO_EVENT_IOMAP_STEP,   /* a step of direct I/O, which may ask for a mapping */
	IO_EVENT_IOMAP,	       /* where a range of a file lies on its device, in bytes */
	IO_EVENT_CGROUP_LIMIT, /* the text is the cgroup, and the task its busiest process */
	IO_EVENT_DISK_HUNG,    /* by its counters; repeated while it lasts */
	IO_EVENT_SHEDDING,     /* bios, files and the creation of requests stop or start to show */

	IO_EVENT_FSYNC_ENTER,
	IO_EVENT_FSYNC_EXIT,
	IO_EVENT_FDATASYNC_ENTER,
	IO_EVENT_FDATASYNC_EXIT,
	IO_EVENT_EXT4_SYNC_ENTER,
	IO_EVENT_EXT4_SYNC_EXIT,
	IO_EVENT_XFS_SYNC,
	IO_EVENT_BTRFS_SYNC,
	IO_EVENT_COMMIT_START,
	IO_EVENT_COMMIT_END,
	IO_EVENT_DIRTY_PAUSE, /* the text names the backing device; "dev" is set only for btrfs */
	IO_EVENT_WRITE_EXIT,
	IO_EVENT_PWRITE_EXIT,
	IO_EVENT_WRITEV_EXIT,
	IO_EVENT_PWRITEV_EXIT,
	IO_EVENT_PWRITEV2_EXIT,

	/* Facts about files, which kernel/fs/file_finder.h makes of the tracepoints that follow. */
	IO_EVENT_FILE_RANGE,	/* what these sectors are for; the text says where it is mounted */
	IO_EVENT_FILE_EXTENT,	/* these sectors now belong to this file */
	IO_EVENT_FILE_UPCOMING, /* so many sectors that this thread submits next are this file's */
	IO_EVENT_FILE_NAME,
	IO_EVENT_FILE_WRITE, /* this thread wrote so many bytes to this file; if none, it syncs it
			      */
	IO_EVENT_EXT4_CACHED_EXTENT,
	IO_EVENT_EXT4_MAP_EXTENT,
	IO_EVENT_EXT4_MAP_INDIRECT,
	IO_EVENT_EXT4_WRITEBACK,
	IO_EVENT_EXT4_WRITEBACK_END,
	IO_EVENT_EXT4_FREE_BLOCKS,
	IO_EVENT_EXT4_FREE_INODE,
	IO_EVENT_XFS_DIRECT_READ,
	IO_EVENT_XFS_DIRECT_WRITE,
	IO_EVENT_XFS_WRITEBACK_FOUND,
	IO_EVENT_XFS_WRITEBACK_ALLOC,
	IO_EVENT_XFS_DESTROY_INODE,
	IO_EVENT_IOMAP_READAHEAD,
	IO_EVENT_IOMAP_READ_PAGE,
	IO_EVENT_IOMAP_WRITEBACK,
	IO_EVENT_BTRFS_ORDERED_EXTENT,
	IO_EVENT_BTRFS_GET_EXTENT,
	IO_EVENT_BTRFS_NEW_CHUNK,
	IO_EVENT_BTRFS_RESERVE,
	IO_EVENT_F2FS_MAP_BLOCKS,
	IO_EVENT_F2FS_NEW_BLOCK,
	IO_EVENT_F2FS_SAME_BLOCK,
	IO_EVENT_F2FS_EVICT_INODE,
	IO_EVENT_EXT4_WRITE,
	IO_EVENT_EXT4_DELAYED_WRITE,
	IO_EVENT_EXT4_JOURNALLED_WRITE,
	IO_EVENT_XFS_BUFFERED_WRITE,
	IO_EVENT_F2FS_WRITE,
	IO_EVENT_F2FS_SYNC_FILE,
	IO_EVENT_SYSCALL_ENTER,
	IO_EVENT_SYSCALL_EXIT,
	IO_EVENT_INODE_CHANGED, /* the text names the backing device */
	IO_EVENT_PAGE_CACHED,
	IO_EVENT_WRITEBACK_PAGES, /* in these three, the text names the backing device */
	IO_EVENT_WRITEBACK_INODE,
	IO_EVENT_WRITEBACK_END,

	IO_EVENT_PROCESS,	/* the task is a process, and the text its cgroup or empty */
	IO_EVENT_TITLE,		/* the text is a process's title */
	IO_EVENT_RENAME,	/* the text is a thread's new name */
	IO_EVENT_CGROUP_MOVE,	/* the text is a thread's new cgroup */
	IO_EVENT_PAGE_DIRTIED,	/* the text names the file's backing device */
	IO_EVENT_PAGES_DIRTIED, /* the same, for a file that had no dirty page */
	IO_EVENT_INODE_DIRTIED, /* it was clean in every way; "dev" is its file system's */

	/* A task creates or removes a file, which fills the journal. */
	IO_EVENT_EXT4_CREATE,
	IO_EVENT_EXT4_UNLINK,
	IO_EVENT_XFS_CREATE,
	IO_EVENT_XFS_UNLINK,
	/* Facts that kernel/facts/sleeps.h makes of the tracepoints that follow. */
	IO_EVENT_SLEEP,	       /* "dev" is that of the file that the thread's call names */
	IO_EVENT_SWITCH_STORM, /* while it is on, only long sleeps are told */
	IO_EVENT_SCHED_SWITCH,
	IO_EVENT_SCHED_WAKING,
	IO_EVENT_RECLAIM_BEGIN,
	IO_EVENT_RECLAIM_END,
	IO_EVENT_MEMCG_RECLAIM_BEGIN,
	IO_EVENT_MEMCG_RECLAIM_END,
	IO_EVENT_CONDITION, /* see model/condition.h; in part from the tracepoints that follow */
	IO_EVENT_SCSI_TIMEOUT,
	IO_EVENT_SCSI_DONE,
	IO_EVENT_NVME_DONE,
	IO_EVENT_MMC_DONE,
	IO_EVENT_KINDS,
};

/* Why the stream has a gap. Nothing pairs across any of them. Captures store these numbers. */
enum io_gap {
	IO_GAP_LOSS = 0,       /* events are known to be lost; only this kind has a count */
	IO_GAP_UNREADABLE = 1, /* lines that may have been events */
	IO_GAP_JOIN = 2,       /* another trace starts */
};

struct io_loss {
	uint64_t events;
	uint64_t until_ns; /* the gap ends here; events from other CPUs inside it are unreliable */
	bool uncounted;	   /* more were lost than "events" says */
	enum io_gap cause;
};

#define IO_EVENT_VALUES 7
/* Enough for any path. */
#define IO_TEXT_SIZE 4096

/* Copies a text that ends at "length" or at a zero byte, as far as it fits. Returns "to". */
const char *io_text_set(char to[IO_TEXT_SIZE], const char *text, size_t length);

/* A kind's row says which members it has. */
struct io_event {
	uint64_t time_ns;
	uint64_t sector;
	struct io_dev dev;
	uint32_t sectors;
	uint32_t command_bytes; /* the size of a passthrough command, which has no sectors */
	struct io_type type;
	union {
		struct io_task task; /* if io_event_has_task() */
		struct io_loss loss; /* IO_EVENT_LOST */
	};
	int32_t error; /* of a completion */
	enum io_event_kind kind;

	const char *text; /* untrusted; it lasts only as long as the event's batch */
	/* What is particular to a kind, by position and by name. Every member is a uint64_t. */
	union {
		uint64_t values[IO_EVENT_VALUES];
		struct {
			uint64_t child, clone_flags;
		} new_task;
		struct {
			uint64_t is_kernel_thread;
			uint64_t is_tracer; /* the blksnoop that traced this, or a helper of it */
		} process;
		struct {
			uint64_t pid;
		} title;
		struct {
			uint64_t tid; /* 0 on kernels that trace only the task's own */
		} rename;
		struct {
			uint64_t tid, hierarchy;
		} cgroup_move;
		struct {
			uint64_t inode, state, flags;
			uint64_t subvolume, filesystem; /* on btrfs, where the finder knows them */
		} dirty;
		struct {
			uint64_t sleep_ms;   /* that is about to begin; may be negative */
			uint64_t held_ms;    /* so far, in this visit to balance_dirty_pages() */
			uint64_t same_write; /* as its last sleep, if kernel/facts/write_watch.h
						knows */
		} dirty_pause;
		struct {
			uint64_t inode, position, flags;
		} iomap_step;
		struct {
			uint64_t inode, address, offset, length, type;
		} iomap;
		struct {
			uint64_t from_dev; /* see io_dev_from_kernel() */
			uint64_t from_sector;
		} remap;
		struct {
			uint64_t kind; /* enum limit_kind */
			uint64_t per_second;
			uint64_t version;	    /* of cgroups */
			uint64_t used, interval_ns; /* in the time up to now; may both be 0 */
		} limit;
		struct {
			uint64_t in_flight; /* 0 once it is over */
			uint64_t length_ns; /* so far */
		} hang;
		struct {
			union {
				uint64_t sectors;
				uint64_t bytes; /* IO_EVENT_FILE_WRITE */
			};
			uint64_t id, inode, subvolume; /* as in struct io_file */
			uint64_t filesystem;	       /* its device, in the kernel's encoding */
			uint64_t flags;		       /* enum file_fact_flag */
		} file;
		struct {
			uint64_t inode;
			uint64_t start, length; /* in the unit of the tracepoint */
			uint64_t found;		/* in ext4's cache; else the range means nothing */
			uint64_t subvolume,
				fsid; /* on btrfs; the UUID's first half, as in memory */
		} mapping;
		struct {
			uint64_t number, result;
		} syscall;
		struct {
			uint64_t age_ns;    /* since it began */
			uint64_t asleep_ns; /* of that, how long the thread surely slept */
			uint64_t state;	    /* enum sleep_state, with an enum sleep_reason */
			uint64_t waker_tid, waker_pid; /* 0 for an interrupt */
			uint64_t runner_pid;   /* that had the CPU for most of a long wait for it */
			uint64_t waker_cpu_ns; /* the waker's own wait for one */
		} sleep;
		struct {
			uint64_t is_on;
		} storm;
		struct {
			uint64_t is_on;
			uint64_t lag_ns; /* if it is off: for how much longer they do not show */
		} shedding;
		struct {
			uint64_t prev, state, next;
		} sched_switch;
		struct {
			uint64_t tid, waker, flags;
		} waking;
		struct {
			uint64_t tid;
		} reclaim;
		struct {
			uint64_t kind; /* enum condition_kind */
			uint64_t amount;
			uint64_t since_ns, until_ns; /* it held at some time between these */
		} condition;
		struct {
			uint64_t host, channel, id, lun, result;
		} scsi;
		struct {
			uint64_t error, data_error;
		} command;
	};
};

extern const struct io_event io_event_blank;

/* Leaves every other member empty. Copying is quicker than clearing so much. */
static inline void io_event_init(struct io_event *event, enum io_event_kind kind, uint64_t time_ns)
{
	*event = io_event_blank;
	event->kind = kind;
	event->time_ns = time_ns;
}

static inline void io_event_tick(struct io_event *event, uint64_t time_ns)
{
	io_event_init(event, IO_EVENT_TICK, time_ns);
}

static inline void io_event_lost(struct io_event *event, uint64_t time_ns, struct io_loss loss)
{
	io_event_init(event, IO_EVENT_LOST, time_ns);
	event->loss = loss;
}

/* For IO_EVENT_PAGE_DIRTIED and IO_EVENT_PAGES_DIRTIED, whose filter explains these numbers. */
static inline bool io_event_dirtied_page(const struct io_event *event)
{
	uint64_t flags = event->dirty.flags;

	return event->kind == IO_EVENT_PAGE_DIRTIED ||
	       ((flags == 4 || flags == 32 || flags == 64) && !(event->dirty.state & flags));
}

static inline void io_event_gap(struct io_event *event, enum io_gap cause)
{
	io_event_lost(event, 0, (struct io_loss){ .cause = cause });
}

#endif
