/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One descriptor for each kind of event. The tracer, the decoder and the capture format all go by
 * this table, so a new tracepoint needs only a row here and the code that uses its events.
 */
#ifndef BLKSNOOP_MODEL_EVENT_TABLE_H
#define BLKSNOOP_MODEL_EVENT_TABLE_H

#include "model/event.h"

/* What a source can supply and a sink may need, as a bit set. Captures store these numbers. */
enum trace_feature {
	TRACE_TIMES = 1 << 0,	/* when each request started and ended, not only how long it took */
	TRACE_INSERTS = 1 << 1, /* when it entered the queue */
	TRACE_CREATIONS = 1 << 2,     /* when it was created, and by whom */
	TRACE_MERGES = 1 << 3,	      /* every request that another absorbed */
	TRACE_FRONT_MERGES = 1 << 4,  /* every move of a request's first sector */
	TRACE_REQUEUES = 1 << 5,      /* every requeue; without this bit they may or may not show */
	TRACE_BIOS = 1 << 6,	      /* when each bio was submitted, and by whom */
	TRACE_STACKS = 1 << 7,	      /* bios on their way through dm, md and zram */
	TRACE_SYNCS = 1 << 8,	      /* calls of fsync and fdatasync */
	TRACE_JOURNAL = 1 << 9,	      /* the commits of ext4's journal */
	TRACE_DIRTY_PAUSES = 1 << 10, /* writers that are paused for dirtying too much memory */
	TRACE_LIMITS = 1 << 11,	      /* the limits of cgroups, and how much of them is used */
	TRACE_THROTTLE_WAITS = 1 << 12, /* how long such a limit held direct I/O */
	TRACE_CAUSES = 1 << 13,		/* who dirtied pages, and the cgroup of each task */
	TRACE_FILES = 1 << 14,		/* which sectors belong to which file */
	/* What an old kernel's events hide. */
	TRACE_HIDES_ERRORS = 1 << 15,	/* a request that failed may end with error 0 */
	TRACE_HIDES_DISCARDS = 1 << 16, /* a discard may show as a write */
	TRACE_SLEEPS = 1 << 17,		/* how long threads were blocked, and who woke them */
	TRACE_SLEEP_REASONS = 1 << 18,	/* and why, from their stacks */
	TRACE_CONDITIONS = 1 << 19,	/* the trouble of drivers, and the states of dm and md */
	TRACE_KERNEL_LOG = 1 << 20,	/* more of that trouble */
	TRACE_WRITES = 1 << 21,		/* how many bytes each thread wrote to each file */
	/* A set of files, one for each CPU, lacks one. That CPU may as well have been offline. */
	TRACE_MAY_LACK_CPUS = 1 << 24,
};

/* What to expect where a completion has the field "errors", as before Linux 4.12. */
#define TRACE_OLD_BLOCK_LAYER (TRACE_HIDES_ERRORS | TRACE_HIDES_DISCARDS)

/* All that --light leaves out. */
#define TRACE_BEYOND_REQUESTS                                                              \
	(TRACE_BIOS | TRACE_STACKS | TRACE_SYNCS | TRACE_JOURNAL | TRACE_DIRTY_PAUSES |    \
	 TRACE_LIMITS | TRACE_THROTTLE_WAITS | TRACE_CAUSES | TRACE_FILES | TRACE_SLEEPS | \
	 TRACE_SLEEP_REASONS | TRACE_CONDITIONS | TRACE_KERNEL_LOG)

/* The member of struct io_event that a field fills. */
enum field_role {
	FIELD_NONE, /* ends a list of fields */
	FIELD_DEV,
	FIELD_SECTOR,
	FIELD_SECTORS,
	FIELD_COMMAND_BYTES,
	FIELD_TYPE,
	FIELD_ERROR,
	FIELD_COMM,
	FIELD_TEXT,
	FIELD_VALUE, /* values[0]; each further value has the next role */
	FIELD_ROLES = FIELD_VALUE + IO_EVENT_VALUES,
};

struct event_field {
	enum field_role role;
	const char *name;	/* in the tracepoint's format file */
	const char *other_name; /* on other kernels; may be NULL */
	bool optional;		/* it reads as 0 where a kernel lacks it */
};

#define EVENT_FIELDS_MAX 10

enum event_flag {
	/* A step in the life of a request, which the pairer follows. */
	EVENT_OF_REQUEST = 1 << 0,
	/* The thread on the CPU matters. Its name is known only where there is a FIELD_COMM. */
	EVENT_HAS_TASK = 1 << 1,
	/* When only some processes are chosen, the kernel may leave out those of the others. */
	EVENT_OF_CHOSEN_TASKS = 1 << 2,
	/* Its feature does without it on a kernel that lacks it. */
	EVENT_OPTIONAL = 1 << 3,
	/* It speaks of the stream itself, as a loss or a tick does. */
	EVENT_IS_MARK = 1 << 4,
	/* A step in the life of a bio. */
	EVENT_OF_BIO = 1 << 5,
	/* Its device is that of a file system, and it says nothing of any other. */
	EVENT_OF_FILESYSTEM = 1 << 6,
	/* It slows every system call a little, so it is left out where ext4's events do its job. */
	EVENT_SPARED_ON_EXT4 = 1 << 7,
	/* It is off until a finder of facts asks for it, and only that finder sees it. */
	EVENT_FOR_FINDER = 1 << 8,
	/* It can crash an old kernel, which is then taken to lack it: kernel/tracefs/bdi_names.h.
	 */
	EVENT_NAMES_BDI = 1 << 9,
};

struct event_descriptor {
	/* NULL for a mark, and for a "fact": what a source has found out by other means. */
	const char *system;
	const char *name; /* captures store this, so it never changes */
	size_t name_length;
	const char *other_name; /* of the tracepoint on other kernels; may be NULL */
	uint32_t feature;	/* enum trace_feature: it is traced if one of these is wanted */
	uint32_t flags;		/* enum event_flag */
	const char *filter;	/* in the kernel's language, only to save work; may be NULL */
	/* Captures store values by position, so a released kind can only gain more at the end. */
	struct event_field fields[EVENT_FIELDS_MAX + 1];
};

extern const struct event_descriptor event_table[IO_EVENT_KINDS];

static inline bool io_event_is(enum io_event_kind kind, enum event_flag flag)
{
	return event_table[kind].flags & flag;
}

static inline bool io_event_has_task(enum io_event_kind kind)
{
	return io_event_is(kind, EVENT_HAS_TASK);
}

/* Sets "kind" and returns true if one has this name, which need not be terminated. */
bool event_table_find(const char *name, size_t length, enum io_event_kind *kind);
bool event_has_field(enum io_event_kind kind, enum field_role role);
uint32_t event_value_count(enum io_event_kind kind);

#endif
