/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/party.h"

#include <fnmatch.h>
#include <string.h>

#include "base/containers/map.h"
#include "stats/owners.h"

bool comm_is_kernel_thread(const char *comm)
{
	static const char *const prefixes[] = {
		"kworker/",	 "jbd2/",	  "xfsaild/",	"btrfs-transacti",
		"btrfs-cleaner", "dmcrypt_write", "ksoftirqd/", "kswapd",
		"ext4lazyinit",	 "kjournald",	  "f2fs_",	"mmcqd/",
		"irq/",		 "<idle>",	  "flush-",	"z_",
		"txg_",		 "spl_",	  "nfsd",	"kblockd",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (*comm == *prefixes[i] && !strncmp(comm, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return io_comm_is_unknown(comm) || (*comm == 'm' && !fnmatch("md[0-9_X]*_r[ae]*", comm, 0));
}

/* Workers come and go, and do anybody's work, so they are all one. */
static enum cause_kind kind_of_task(const struct io_task *task, bool writes)
{
	if (!task || io_comm_is_unknown(task->comm) || *task->comm == '<')
		return CAUSE_UNKNOWN;
	if (writes && is_writeback_thread(task->comm))
		return CAUSE_WRITEBACK;
	return strncmp(task->comm, "kworker/", strlen("kworker/")) ? CAUSE_PROCESS : CAUSE_UNKNOWN;
}

/* A process stays the same party when it moves to another cgroup. */
uint64_t party_key(const struct io_cause *cause, const struct io_task *task, bool writes)
{
	bool has_cause = cause && cause->kind != CAUSE_UNKNOWN;
	enum cause_kind kind = has_cause ? cause->kind : kind_of_task(task, writes);

	if (kind != CAUSE_PROCESS)
		return kind;
	return hash_bytes(has_cause ? cause->pid : task->pid, has_cause ? cause->comm : task->comm,
			  IO_COMM_SIZE) |
	       CAUSE_KINDS << 8;
}

void party_set(struct party *party, const struct io_cause *cause, const struct io_task *task,
	       bool writes)
{
	bool has_cause = cause && cause->kind != CAUSE_UNKNOWN;

	party->key = party_key(cause, task, writes);
	party->kind = has_cause ? cause->kind : kind_of_task(task, writes);
	if (!has_cause && party->kind == CAUSE_PROCESS) {
		party->pid = task->pid;
		party->is_kernel_thread =
			(cause && cause->is_kernel_thread) || comm_is_kernel_thread(task->comm);
		party->is_tracer = false;
		memcpy(party->comm, task->comm, sizeof(party->comm));
		party->title[0] = party->cgroup[0] = '\0';
		return;
	}
	if (!has_cause)
		cause = io_cause_of_kind(party->kind);
	party->pid = cause->pid;
	party->is_kernel_thread = cause->is_kernel_thread || party->kind != CAUSE_PROCESS ||
				  (!cause->cgroup && comm_is_kernel_thread(cause->comm));
	party->is_tracer = cause->is_tracer;
	memcpy(party->comm, cause->comm, sizeof(party->comm));
	memcpy(party->title, cause->title, sizeof(party->title));
	/* Its size is that of the copy. */
	memcpy(party->cgroup, cause->cgroup ? cause->cgroup : "",
	       cause->cgroup ? strlen(cause->cgroup) + 1 : 1);
}
