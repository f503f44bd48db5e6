/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/tracer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "base/text/number.h"
#include "kernel/tracefs/tracer_events.h"

/* These take half of the usual limit on descriptors. */
#define MANY_RINGS 256

/* 6 MiB holds a quarter of a second at 200,000 requests a second. */
uint64_t default_buffer_kb(uint64_t memory_bytes, uint32_t cpus)
{
	uint64_t total = min_u64(memory_bytes / 64, 256 * MIB);

	return max_u64(min_u64(total / max_u64(cpus, 1), 6 * MIB) / KIB, 64);
}

static int choose_buffer_size(struct tracer *tracer, const struct tracer_config *config,
			      struct error *err)
{
	uint32_t cpus = cpu_list_count(tracer->cpus.online);
	struct sysinfo machine;
	uint64_t memory;

	if (sysinfo(&machine))
		return error_set(err, "cannot tell the size of memory: %s", strerror(errno));
	memory = (uint64_t)machine.totalram * machine.mem_unit;
	tracer->buffer_kb = config->buffer_kb ? config->buffer_kb : default_buffer_kb(memory, cpus);
	/* The kernel would try, and on old versions wake the OOM killer. */
	if (tracer->buffer_kb > memory / 2 / KIB / max_u64(cpus, 1))
		return error_set(err,
				 "%" PRIu64 " KiB for each of %" PRIu32
				 " CPUs is over half of this machine's memory; "
				 "give a smaller --buffer-size",
				 tracer->buffer_kb, cpus);
	return 0;
}

static int add_instance(struct tracer *tracer, struct error *err)
{
	struct page_layout *page = &tracer->pages[tracer->instance_count];
	struct instance *instance = &tracer->instances[tracer->instance_count++];
	char *header;
	int status;

	if (instance_create(instance, tracer->tracing.top, err) ||
	    instance_prepare(instance, tracer->buffer_kb, err))
		return -1;
	/* The instance's own comes first, since each can have its own page size. */
	header = tracefs_instance_file_read(instance->handle, "events/header_page", NULL);
	if (!header)
		header = tracefs_instance_file_read(instance->top, "events/header_page", NULL);
	if (!header)
		return tracing_refused(err, "read events/header_page", errno);
	status = page_layout_parse(page, header, err);
	free(header);
	return status;
}

/* Has the kernel keep to these processes, if it can follow their new threads. */
static int follow_processes(struct tracer *tracer, const struct tracer_config *config,
			    struct error *err)
{
	const struct instance *first = &tracer->instances[0];
	struct tracefs_instance *filtered = NULL;

	if (first->own_options &&
	    tracefs_option_is_supported(first->handle, TRACEFS_OPTION_EVENT_FORK)) {
		if (add_instance(tracer, err))
			return -1;
		filtered = tracer->instances[1].handle;
		if (tracefs_option_enable(filtered, TRACEFS_OPTION_EVENT_FORK))
			return tracing_refused(err, "set the event-fork option", errno);
		tracer->tasks_filtered = true;
	}
	for (uint32_t i = 0; i < config->pid_count; i++) {
		if (!task_cache_follow(tracer->merge.tasks, config->pids[i], filtered))
			return tracing_refused(err, "write to set_event_pid", errno);
	}
	return 0;
}

static int follow_tasks(struct tracer *tracer, const struct tracer_config *config,
			struct error *err)
{
	tracer->merge.tasks = alloc_zeroed(1, sizeof(*tracer->merge.tasks), err);
	if (!tracer->merge.tasks)
		return -1;
	tracer->merge.tasks->use_proc = in_initial_pid_namespace();
	if (!tracer->merge.tasks->use_proc)
		note("inside a PID namespace, PIDs are the host's, and may be those of threads");
	return config->pid_count ? follow_processes(tracer, config, err) : 0;
}

/* Each CPU takes a descriptor, and a large machine has more than the usual limit allows. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static bool has_rings(const struct tracer *tracer, uint32_t cpu)
{
	for (uint32_t i = 0; i < tracer->merge.ring_count; i++) {
		if (tracer->merge.rings[i].cpu == cpu)
			return true;
	}
	return false;
}

static bool has_events(const struct tracer *tracer, uint32_t cpu)
{
	for (uint32_t i = 0; i < tracer->instance_count; i++) {
		if (ring_has_events(tracer->instances[i].fd, cpu))
			return true;
	}
	return false;
}

static int add_rings(struct tracer *tracer, uint32_t cpu, struct error *err)
{
	if (tracer->merge.ring_count == MANY_RINGS)
		allow_many_files();
	for (uint32_t i = 0; i < tracer->instance_count; i++) {
		if (merge_add_ring(&tracer->merge, tracer->instances[i].fd, cpu, &tracer->pages[i],
				   err))
			return -1;
	}
	return 0;
}

/* A CPU that was never online has no buffer, and old kernels crash if it is opened. */
static int add_cpus(struct tracer *tracer, const char *list, bool only_with_events,
		    struct error *err)
{
	uint32_t first, last;

	while ((list = cpu_list_next(list, &first, &last))) {
		for (uint32_t cpu = first; cpu <= last; cpu++) {
			if (has_rings(tracer, cpu) ||
			    (only_with_events && !has_events(tracer, cpu)))
				continue;
			if (add_rings(tracer, cpu, err))
				return -1;
		}
	}
	return 0;
}

int tracer_open(struct tracer *tracer, const struct tracer_config *config, struct error *err)
{
	bool wants_owners = (config->needs | config->wants) & TRACE_CREATIONS;
	const struct instance *first = &tracer->instances[0];

	*tracer =
		(struct tracer){ .tracing.fd = -1, .cpus = CPUS_CLOSED, .filter = &config->filter };
	if (tracing_dir_open(&tracer->tracing, config->tracing_path, err) ||
	    cpus_open(&tracer->cpus, config->sysfs_path ? config->sysfs_path : "/sys", err) ||
	    choose_buffer_size(tracer, config, err))
		return -1;
	instance_sweep(tracer->tracing.top);
	if (add_instance(tracer, err) || (wants_owners && follow_tasks(tracer, config, err)) ||
	    tracer_enable_events(tracer, config, err))
		return -1;
	tracer->tasks_filtered |= config->filter.has_tid && first->own_filters;
	tracer->marks_loss = tracefs_option_is_enabled(
		first->own_options ? first->handle : first->top, TRACEFS_OPTION_OVERWRITE);
	return add_cpus(tracer, tracer->cpus.online, false, err);
}

int tracer_record(const struct tracer *tracer, bool on, struct error *err)
{
	/* The last instance has the creations. It starts first and stops last, so that every
	 * request that is seen has its owner. */
	for (uint32_t i = 0; i < tracer->instance_count; i++) {
		uint32_t which = on ? tracer->instance_count - 1 - i : i;

		if (instance_record(&tracer->instances[which], on, err))
			return -1;
	}
	return 0;
}

int tracer_follow_cpus(struct tracer *tracer, struct error *err)
{
	bool has_all =
		tracer->merge.ring_count == tracer->cpus.possible_count * tracer->instance_count;

	if (has_all || !cpus_update(&tracer->cpus))
		return 0;
	if (add_cpus(tracer, tracer->cpus.online, false, err))
		return -1;
	return add_cpus(tracer, tracer->cpus.present, true, err);
}

void tracer_close(struct tracer *tracer)
{
	bool has_instance = tracer->instances[0].handle && !tracer->instances[0].borrowed;

	free(tracer->merge.tasks);
	merge_free(&tracer->merge);
	while (tracer->instance_count)
		instance_destroy(&tracer->instances[--tracer->instance_count]);
	/* Before Linux 5.8, our open buffers have kept other runs from removing theirs. */
	if (has_instance)
		instance_sweep(tracer->tracing.top);
	cpus_close(&tracer->cpus);
	tracing_dir_close(&tracer->tracing);
}
