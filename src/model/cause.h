/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The cause of some I/O: the process whose work it is, which need not be the task that submitted
 * it. That is the reader, the direct writer, the one that dirtied the pages, or the one whose
 * fsync asked for a commit or a flush.
 */
#ifndef BLKSNOOP_MODEL_CAUSE_H
#define BLKSNOOP_MODEL_CAUSE_H

#include "base/containers/intern.h"
#include "model/event.h"

enum cause_kind {
	CAUSE_UNKNOWN,
	CAUSE_PROCESS,
	CAUSE_WRITEBACK, /* of pages that nobody was seen to dirty */
	CAUSE_JOURNAL,	 /* a commit that serves many */
	CAUSE_METADATA,	 /* written by the file system for many */
	CAUSE_FLUSH,	 /* of the device's cache, for many */
	CAUSE_KINDS,
};

#define CAUSE_NAME_SIZE 36
/* A longer path is cut, so it still lies below the same cgroups. */
#define CGROUP_PATH_SIZE 512

/*
 * Whoever tells of processes and whoever listens both keep them by their ID modulo this. So the
 * listener loses one to another only when the teller has, which will then tell of it again.
 */
#define PROCESS_SLOTS 32768

/* A shared copy. It is valid during the call that delivers it, and for as long as it is held. */
struct io_cause {
	uint64_t key;	    /* 63 bits that stand for its ID, name and cgroup, but not its title */
	const char *cgroup; /* its path: untrusted, interned, and NULL if it is not known */
	enum cause_kind kind;
	uint32_t pid;		     /* 0 unless it is a process */
	bool is_kernel_thread;	     /* such as kswapd or nfsd */
	bool is_tracer;		     /* the blksnoop that traced this, or a helper of it */
	char comm[IO_COMM_SIZE];     /* untrusted; the process's name, or a label for the kind */
	char title[CAUSE_NAME_SIZE]; /* untrusted; "postgres: checkpointer", or empty */
};

/* A cause that is no process. It lasts for ever, and may be held like any other. */
const struct io_cause *io_cause_of_kind(enum cause_kind kind);
/* The same as CAUSE_UNKNOWN, for what a worker of the kernel's has submitted. */
const struct io_cause *io_cause_of_worker(void);
/* As in JSON. */
const char *cause_kind_name(enum cause_kind kind);

static inline const char *io_cause_name(const struct io_cause *cause)
{
	return cause->title[0] ? cause->title : cause->comm;
}

/* These three accept NULL. */
static inline void io_cause_hold(const struct io_cause *cause)
{
	if (!cause)
		return;
	intern_hold(cause);
	if (cause->cgroup)
		intern_hold(cause->cgroup);
}

static inline void io_cause_release(const struct io_cause *cause)
{
	if (!cause)
		return;
	intern_release(cause->cgroup);
	intern_release(cause);
}

/* Makes *holder hold this cause in place of the one that it held. */
static inline void io_cause_assign(const struct io_cause **holder, const struct io_cause *cause)
{
	if (*holder == cause)
		return;
	io_cause_hold(cause);
	io_cause_release(*holder);
	*holder = cause;
}

#endif
