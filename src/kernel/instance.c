/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/mount.h"

#define PATH_SIZE 128
/* The reader is woken when a buffer is this full. */
#define WAKE_PERCENT "10"

/*
 * A run holds a lock on its instance's directory, which the kernel releases however the run ends.
 * Unlike a process ID in the name, that works across PID namespaces. A shared lock on the parent
 * directory covers the moment between making the instance and locking it.
 */
static bool sweep_one(int instances, const char *name)
{
	int fd = file_open_dir(instances, name);
	bool dead = fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB);

	close_fd(&fd);
	return dead && !unlinkat(instances, name, AT_REMOVEDIR);
}

uint32_t instance_sweep(int root)
{
	int instances = file_open_dir(root, "instances");
	uint32_t removed = 0;
	const char *name;
	DIR *list = NULL;

	if (instances < 0)
		return errno == ENOENT && toplevel_reclaim(root);
	if (!flock(instances, LOCK_EX | LOCK_NB))
		list = file_list(instances, ".");
	while ((name = file_list_next(list))) {
		if (!strncmp(name, INSTANCE_PREFIX, strlen(INSTANCE_PREFIX)))
			removed += sweep_one(instances, name);
	}
	file_list_close(list);
	close(instances);
	return removed;
}

static int make_directory(struct instance *instance, int instances, struct error *err)
{
	int status;

	/* Past a second, whoever holds the lock is stopped, and could not sweep us up anyway. */
	for (uint32_t tries = 0; flock(instances, LOCK_SH | LOCK_NB) && tries < 200; tries++)
		usleep(5000);
	do {
		snprintf(instance->name, sizeof(instance->name), INSTANCE_PREFIX "%d-%x", getpid(),
			 (uint32_t)clock_ns(CLOCK_MONOTONIC) & 0xffffff);
		status = mkdirat(instances, instance->name, 0750);
	} while (status && errno == EEXIST);
	if (status) {
		instance->name[0] = '\0';
		return tracing_refused(err, "create a trace instance", errno);
	}
	instance->fd = file_open_dir(instances, instance->name);
	if (instance->fd < 0 || flock(instance->fd, LOCK_SH))
		return tracing_refused(err, "open the new trace instance", errno);
	return 0;
}

static bool has_filter(int dir, const char *event)
{
	char path[PATH_SIZE], text[16];

	snprintf(path, sizeof(path), "events/%s/filter", event);
	return file_read(dir, path, text, sizeof(text)) && text[0] && strcmp(text, "none\n") != 0;
}

/* Early instances share one filter for each event. A harmless one shows whether this does. */
static bool probe_own_filters(const struct instance *instance)
{
	static const char event[] = "block/block_rq_requeue";
	static const char path[] = "events/block/block_rq_requeue/filter";
	bool shared;

	if (has_filter(instance->root, event) || has_filter(instance->fd, event))
		return !has_filter(instance->fd, event);
	if (!file_write(instance->fd, path, "nr_sector >= 0"))
		return false;
	shared = has_filter(instance->root, event);
	file_write(instance->fd, path, "0");
	return !shared;
}

int instance_create(struct instance *instance, int root, struct error *err)
{
	int instances = file_open_dir(root, "instances");
	int status;

	*instance = (struct instance){ .root = root, .fd = -1 };
	if (instances < 0 && errno == ENOENT) {
		instance->fd = toplevel_borrow(root, &instance->saved, err);
		instance->borrowed = instance->own_filters = instance->fd >= 0;
		return instance->borrowed ? 0 : -1;
	}
	if (instances < 0)
		return tracing_refused(err, "open the trace instances", errno);
	status = make_directory(instance, instances, err);
	close(instances);
	if (status)
		return -1;
	instance->own_options = file_exists(instance->fd, "options");
	instance->own_filters = instance->own_options || probe_own_filters(instance);
	return 0;
}

void instance_destroy(struct instance *instance)
{
	char path[PATH_SIZE];

	if (instance->borrowed)
		toplevel_restore(instance->fd, &instance->saved);
	close_fd(&instance->fd);
	instance->borrowed = false;
	if (!instance->name[0])
		return;
	snprintf(path, sizeof(path), "instances/%s", instance->name);
	/* Now that it is unlocked, another run may sweep it up first. */
	if (unlinkat(instance->root, path, AT_REMOVEDIR) && errno != ENOENT && errno != ENODEV) {
		int cause = errno;

		snprintf(path, sizeof(path), "instances/%s/events/enable", instance->name);
		file_write(instance->root, path, "0");
		note("cannot remove the trace instance %s: %s; it is switched off, and "
		     "'blksnoop check' removes it once nothing has its files open",
		     instance->name, strerror(cause));
	}
	instance->name[0] = '\0';
}

bool instance_set_option(const struct instance *instance, const char *name, bool on)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "options/%s", name);
	return instance->own_options && file_write(instance->fd, path, on ? "1" : "0");
}

static int set_clock(const struct instance *instance, struct error *err)
{
	char clocks[256];

	if (!file_read(instance->fd, "trace_clock", clocks, sizeof(clocks)))
		return tracing_refused(err, "read trace_clock", errno);
	if (file_write(instance->fd, "trace_clock",
		       strstr(clocks, " mono") || strstr(clocks, "[mono]") ? "mono" : "global"))
		return 0;
	return tracing_refused(err, "set a trace clock that all CPUs share", errno);
}

/* The kernel drops events uncounted while it resizes, so this can never wait until tracing is on.
 */
static int resize(const struct instance *instance, uint64_t buffer_kb, struct error *err)
{
	char size[24];

	snprintf(size, sizeof(size), "%" PRIu64, buffer_kb);
	if (file_write(instance->fd, "buffer_size_kb", size))
		return 0;
	if (errno != ENOMEM && errno != EINVAL)
		return tracing_refused(err, "size the trace buffer", errno);
	return error_set(err,
			 "the kernel has no room for %s KiB of trace buffer for each CPU; "
			 "give a smaller --buffer-size",
			 size);
}

int instance_prepare(struct instance *instance, uint64_t buffer_kb, struct error *err)
{
	/* Resizing a buffer that is switched off waits for an RCU grace period, so this is first.
	 */
	if (set_clock(instance, err) || resize(instance, buffer_kb, err))
		return -1;
	if (!instance->borrowed)
		file_write(instance->fd, "buffer_percent", WAKE_PERCENT);
	/* Options are inherited from the top level. Only overwriting marks where events were lost.
	 */
	instance_set_option(instance, "overwrite", true);
	instance_set_option(instance, "block", false);
	instance_set_option(instance, "stacktrace", false);
	instance_set_option(instance, "userstacktrace", false);
	return instance_record(instance, false, err);
}

static int set_filter(const struct instance *instance, const char *event, const char *filter,
		      struct error *err)
{
	char path[PATH_SIZE], text[8192] = "";
	const char *reason;
	int cause;

	snprintf(path, sizeof(path), "events/%s/filter", event);
	if (file_write(instance->fd, path, filter))
		return 0;
	cause = errno;
	file_read(instance->fd, path, text, sizeof(text));
	reason = strstr(text, "parse_error: ");
	reason = reason ? reason + strlen("parse_error: ") : strerror(cause);
	return error_set(err, "the kernel refused the filter '%.200s' on %s (%.*s); simplify it",
			 filter, event, (int)strcspn(reason, "\n"), reason);
}

int instance_enable(struct instance *instance, const char *event, const char *filter,
		    struct error *err)
{
	char path[PATH_SIZE];

	if (has_filter(instance->fd, event))
		return error_set(err,
				 "another tracer has a filter on %s, which this kernel would apply "
				 "to us too; end that tracer, or write 0 to its filter file",
				 event);
	if (*filter && instance->own_filters && set_filter(instance, event, filter, err))
		return -1;
	snprintf(path, sizeof(path), "events/%s/enable", event);
	if (!file_write(instance->fd, path, "1"))
		return tracing_refused(err, "enable a tracepoint", errno);
	return 0;
}

int instance_record(const struct instance *instance, bool on, struct error *err)
{
	if (!file_write(instance->fd, "tracing_on", on ? "1" : "0"))
		return tracing_refused(err, "write to tracing_on", errno);
	return 0;
}
