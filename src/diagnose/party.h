/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process, or some work of the kernel's, as one that waits or makes others wait. */
#ifndef BLKSNOOP_DIAGNOSE_PARTY_H
#define BLKSNOOP_DIAGNOSE_PARTY_H

#include "model/cause.h"

/* A plain copy. A zeroed one is nobody. Its texts are untrusted. */
struct party {
	uint64_t key;
	enum cause_kind kind;
	uint32_t pid; /* 0 unless it is one process */
	bool is_kernel_thread, is_tracer;
	char comm[IO_COMM_SIZE];
	char title[CAUSE_NAME_SIZE];
	char cgroup[CGROUP_PATH_SIZE]; /* empty if not known */
};

/* The cause where that is known, else the task. Either may be NULL. "writes" tells writeback. */
uint64_t party_key(const struct io_cause *cause, const struct io_task *task, bool writes);
void party_set(struct party *party, const struct io_cause *cause, const struct io_task *task,
	       bool writes);

/* By its name alone, for a trace that does not say. A task without a name counts as one. */
bool comm_is_kernel_thread(const char *comm);

static inline bool party_is_application(const struct party *party)
{
	return party->kind == CAUSE_PROCESS && !party->is_kernel_thread;
}

/* NULL unless it is a process with a name. */
static inline const char *party_comm(const struct party *party)
{
	return party->kind == CAUSE_PROCESS ? party->comm : NULL;
}

static inline const char *party_name(const struct party *party)
{
	return party->title[0] ? party->title : party->comm;
}

#endif
