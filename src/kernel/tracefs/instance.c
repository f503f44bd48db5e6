/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/instance.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/tracefs/leftovers.h"
#include "kernel/tracefs/mount.h"
#include "kernel/tracefs/tracepoint.h"

/* Linux 3.x mishandles longer names. */
#define NAME_SIZE 32
/* The reader is woken when a buffer is this full. */
#define WAKE_PERCENT "10"
#define EARLY_WAKE_PERCENT "1"

static int create_locked(struct instance *instance, int instances, struct error *err)
{
	char name[NAME_SIZE];

	/* Past a second, whoever holds the lock is stopped, and could not sweep us up anyway. */
	for (uint32_t tries = 0; flock(instances, LOCK_SH | LOCK_NB) && tries < 200; tries++)
		usleep(5000);
	instance->handle = leftovers_adopt(instances, &instance->fd);
	if (instance->handle)
		return 0;
	/* Given a name that is taken, the library returns the other run's instance. */
	do {
		tracefs_instance_free(instance->handle);
		snprintf(name, sizeof(name), INSTANCE_PREFIX "%d-%x", getpid(),
			 (uint32_t)clock_ns(CLOCK_MONOTONIC) & 0xffffff);
		instance->handle = tracefs_instance_create(name);
	} while (instance->handle ? !tracefs_instance_is_new(instance->handle) : errno == EEXIST);
	if (!instance->handle && errno == ENOMEM)
		return error_set(
			err, "the kernel has no room for a new trace instance, which starts with "
			     "the default buffer for each CPU, whatever --buffer-size says; free "
			     "some memory, or boot with a smaller trace_buf_size=");
	if (!instance->handle)
		return tracing_refused(err, "create a trace instance", errno);
	instance->fd = tracing_open_subdir(instance->handle, ".");
	if (instance->fd < 0 || flock(instance->fd, LOCK_SH))
		return tracing_refused(err, "open the new trace instance", errno);
	return 0;
}

/* Early instances share one filter for each event. A harmless one shows whether this does. */
static bool probe_own_filters(const struct instance *instance)
{
	static const char system[] = "block", event[] = "block_rq_requeue";
	bool shared;

	/* If someone has set one already, it shows whether the new instance sees it too. */
	if (tracepoint_has_filter(instance->handle, system, event))
		return false;
	if (tracepoint_has_filter(instance->top, system, event))
		return true;
	if (!tracepoint_set_filter(instance->handle, system, event, "nr_sector >= 0"))
		return false;
	shared = tracepoint_has_filter(instance->top, system, event);
	tracepoint_clear_filter(instance->handle, system, event);
	return !shared;
}

static int borrow_top_level(struct instance *instance, struct error *err)
{
	instance->fd = toplevel_borrow(instance->top, &instance->saved, err);
	if (instance->fd < 0)
		return -1;
	instance->handle = instance->top;
	instance->borrowed = instance->own_filters = true;
	return 0;
}

int instance_create(struct instance *instance, struct tracefs_instance *top, struct error *err)
{
	int instances = tracing_open_subdir(top, "instances");
	int status;

	*instance = (struct instance){ .top = top, .fd = -1 };
	if (instances < 0 && errno == ENOENT)
		return borrow_top_level(instance, err);
	if (instances < 0)
		return tracing_refused(err, "open the trace instances", errno);
	status = create_locked(instance, instances, err);
	close(instances);
	if (status)
		return -1;
	instance->own_options = tracefs_dir_exists(instance->handle, "options");
	instance->own_filters = instance->own_options || probe_own_filters(instance);
	return 0;
}

static void remove_or_switch_off(struct tracefs_instance *handle)
{
	char cause[LEFTOVER_CAUSE_SIZE];
	struct leftovers result = { 0 };

	leftovers_remove(&result, handle);
	if (result.kept)
		note("cannot remove the trace instance %s: %s; it is switched off and shrunk, "
		     "and a later run reuses or removes it",
		     result.name, leftovers_cause(&result, cause));
}

uint32_t instance_sweep(struct tracefs_instance *top)
{
	return leftovers_sweep(top).removed;
}

void instance_destroy(struct instance *instance)
{
	if (instance->borrowed)
		toplevel_restore(instance->top, &instance->saved);
	close_fd(&instance->fd);
	if (instance->handle && !instance->borrowed) {
		remove_or_switch_off(instance->handle);
		tracefs_instance_free(instance->handle);
	}
	instance->handle = NULL;
	instance->borrowed = false;
}

static int set_clock(const struct instance *instance, struct error *err)
{
	char *clocks = tracefs_instance_file_read(instance->handle, "trace_clock", NULL);
	const char *clock;

	if (!clocks)
		return tracing_refused(err, "read trace_clock", errno);
	clock = strstr(clocks, " mono") || strstr(clocks, "[mono]") ? "mono" : "global";
	free(clocks);
	if (tracefs_instance_file_write(instance->handle, "trace_clock", clock) < 0)
		return tracing_refused(err, "set a trace clock that all CPUs share", errno);
	return 0;
}

/*
 * Before Linux 6.7, sizing any instance marks all buffers as expanded, so that the top level would
 * stay at its few KiB for every later tracer. A write to an event's "enable" expands it first.
 */
static void expand_top_level(const struct instance *instance)
{
	char *size = tracefs_instance_file_read(instance->handle, "buffer_size_kb", NULL);

	if (size && strstr(size, "expanded"))
		tracepoint_switch(instance->handle, "block", "block_rq_issue", false);
	free(size);
}

/* This must precede tracing: the kernel drops events uncounted while it resizes. */
static int resize(const struct instance *instance, uint64_t buffer_kb, struct error *err)
{
	if (!tracefs_instance_set_buffer_size(instance->handle, (size_t)buffer_kb, ALL_CPUS))
		return 0;
	if (errno != ENOMEM && errno != EINVAL)
		return tracing_refused(err, "size the trace buffer", errno);
	return error_set(err,
			 "the kernel has no room for %" PRIu64 " KiB of trace buffer for each CPU; "
			 "give a smaller --buffer-size",
			 buffer_kb);
}

/* A new instance inherits whatever options were left at the top level. */
static void reset_options(struct tracefs_instance *handle)
{
	/* Only overwriting marks where events were lost. */
	tracefs_option_enable(handle, TRACEFS_OPTION_OVERWRITE);
	tracefs_option_disable(handle, TRACEFS_OPTION_BLOCK);
	tracefs_option_disable(handle, TRACEFS_OPTION_STACKTRACE);
	tracefs_option_disable(handle, TRACEFS_OPTION_USERSTACKTRACE);
}

void instance_wake_early(const struct instance *instance, bool early)
{
	if (!instance->borrowed)
		tracefs_instance_file_write(instance->handle, "buffer_percent",
					    early ? EARLY_WAKE_PERCENT : WAKE_PERCENT);
}

int instance_prepare(struct instance *instance, uint64_t buffer_kb, struct error *err)
{
	if (!instance->borrowed)
		expand_top_level(instance);
	if (set_clock(instance, err) || resize(instance, buffer_kb, err))
		return -1;
	instance_wake_early(instance, false);
	if (instance->own_options)
		reset_options(instance->handle);
	/* Last, because resizing a buffer that is switched off waits for an RCU grace period. */
	return instance_record(instance, false, err);
}

/* After a refusal, the filter file holds the kernel's reason. */
static int filter_refused(const struct instance *instance, const char *system, const char *event,
			  const char *filter, struct error *err)
{
	static const char label[] = "parse_error: ";
	int cause = errno;
	char *text = tracefs_event_file_read(instance->handle, system, event, "filter", NULL);
	const char *reason = text ? strstr(text, label) : NULL;

	reason = reason ? reason + strlen(label) : strerror(cause);
	error_set(err, "the kernel refused the filter '%.200s' on %s/%s (%.*s); simplify it",
		  filter, system, event, (int)strcspn(reason, "\n"), reason);
	free(text);
	return -1;
}

int instance_enable(struct instance *instance, const char *system, const char *event,
		    const char *filter, struct error *err)
{
	if (!instance->own_filters && tracepoint_has_filter(instance->handle, system, event))
		return error_set(err,
				 "another tracer has a filter on %s/%s, which this kernel would "
				 "apply to us too; end that tracer, or write 0 to its filter file",
				 system, event);
	if (*filter && instance->own_filters &&
	    !tracepoint_set_filter(instance->handle, system, event, filter))
		return filter_refused(instance, system, event, filter, err);
	if (!tracepoint_switch(instance->handle, system, event, true))
		return tracing_refused(err, "enable a tracepoint", errno);
	return 0;
}

int instance_record(const struct instance *instance, bool on, struct error *err)
{
	if (on ? tracefs_trace_on(instance->handle) : tracefs_trace_off(instance->handle))
		return tracing_refused(err, "write to tracing_on", errno);
	return 0;
}
