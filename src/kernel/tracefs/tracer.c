/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/tracer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "base/text/number.h"
#include "kernel/tracefs/bdi_names.h"
#include "kernel/tracefs/tracepoint.h"

/* These take half of the usual limit on descriptors. */
#define MANY_RINGS 256
#define SHEDDING_STEP_NS (10 * NS_PER_MS)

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

/* Sets "name" to this kernel's for the event. Returns text to free, or NULL with errno set. */
static char *read_format(const struct tracer *tracer, const struct instance *instance,
			 const struct event_descriptor *event, const char **name)
{
	/* Debian's Linux 5.10 has both generations of iomap's events, and uses the older. */
	const char *const names[] = { event->other_name, event->name };
	char *format = NULL;

	*name = event->name;
	if (tracer->bdi_names_may_oops && (event->flags & EVENT_NAMES_BDI)) {
		errno = ENOENT;
		return NULL;
	}
	for (size_t i = 0; !format && i < ARRAY_SIZE(names); i++) {
		if (!names[i])
			continue;
		*name = names[i];
		format = tracefs_event_file_read(instance->handle, event->system, *name, "format",
						 NULL);
	}
	return format;
}

/* Old kernels lack the operators "&" and "!". The table's filters only save work. */
static bool enable_filtered(struct instance *instance, enum io_event_kind kind, const char *name,
			    const char *filter, struct error *err)
{
	const struct event_descriptor *event = &event_table[kind];

	if (event->filter && instance->own_filters) {
		if (!tracepoint_set_filter(instance->handle, event->system, name, filter))
			tracepoint_clear_filter(instance->handle, event->system, name);
		filter = "";
	}
	return !instance_enable(instance, event->system, name, filter, err);
}

static struct instance *instance_for(struct tracer *tracer, enum io_event_kind kind)
{
	return &tracer->instances[io_event_is(kind, EVENT_OF_CHOSEN_TASKS) ?
					  tracer->instance_count - 1 :
					  0];
}

/* Returns false if the kernel lacks it, which is a failure only if it is "needed". */
static bool enable_event(struct tracer *tracer, const struct tracer_config *config,
			 enum io_event_kind kind, bool needed, struct error *err)
{
	struct instance *instance = instance_for(tracer, kind);
	const char *system = event_table[kind].system, *name;
	char *format = read_format(tracer, instance, &event_table[kind], &name);
	char filter[FILTER_SIZE] = "";
	struct error ignored = { 0 };
	bool enabled;

	if (!format) {
		if (needed && errno != ENOENT)
			tracing_refused(err, "read a tracepoint's format", errno);
		else if (needed)
			error_set(err,
				  "this kernel has no tracepoint %s/%s; use one that was built "
				  "with CONFIG_BLOCK and CONFIG_EVENT_TRACING",
				  system, name);
		return false;
	}
	if (!needed && !io_event_is(kind, EVENT_OF_REQUEST))
		err = &ignored;
	if (!config->filters_late ||
	    !sector_filter_adopt(&tracer->merge.places, &config->filter, kind))
		filter_build(filter, &config->filter, kind);
	enabled = !decoder_add_format(&tracer->merge.decoder, format, kind, err) &&
		  enable_filtered(instance, kind, name, filter, err);
	tracer->enabled[kind] = enabled ? name : NULL;
	free(format);
	return enabled;
}

static int enable_events(struct tracer *tracer, const struct tracer_config *config,
			 struct error *err)
{
	uint32_t needs = config->needs | TRACE_TIMES | TRACE_REQUEUES;
	uint32_t wants = config->wants | needs, incomplete = 0;

	if (config->filter.has_tid && (wants & TRACE_INSERTS))
		wants |= TRACE_CREATIONS; /* tells the thread's own direct issues from others' */
	if (wants & (TRACE_INSERTS | TRACE_CREATIONS))
		wants |= TRACE_MERGES | TRACE_FRONT_MERGES;
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS && !err->failed; kind++) {
		uint32_t feature = event_table[kind].feature & wants;
		bool optional = io_event_is(kind, EVENT_OPTIONAL);

		if (!feature || io_event_is(kind, EVENT_FOR_FINDER) ||
		    (config->only_ext4 && io_event_is(kind, EVENT_SPARED_ON_EXT4)))
			continue;
		if (!event_table[kind].system ||
		    enable_event(tracer, config, kind, !optional && (needs & feature), err))
			tracer->features |= feature;
		else if (!optional)
			incomplete |= feature;
	}
	tracer->features &= ~incomplete;
	return err->failed ? -1 : 0;
}

static bool describe_event(struct tracer *tracer, enum io_event_kind kind)
{
	const char *name;
	char *format = read_format(tracer, &tracer->instances[0], &event_table[kind], &name);
	struct error ignored = { 0 };

	if (format && !decoder_add_format(&tracer->merge.decoder, format, kind, &ignored))
		tracer->switched[kind].name = name;
	free(format);
	return tracer->switched[kind].name;
}

bool tracer_switch_event(struct tracer *tracer, enum io_event_kind kind, bool on,
			 const char *devices)
{
	const struct event_descriptor *event = &event_table[kind];
	struct instance *instance = &tracer->instances[0];
	struct switched_event *switched = &tracer->switched[kind];
	uint64_t digest = hash_bytes(1, devices, strlen(devices));
	char filter[FILTER_SIZE];
	struct error ignored = { 0 };

	if (!on && switched->on)
		switched->on =
			!tracepoint_switch(instance->handle, event->system, switched->name, false);
	if (!on || (switched->on && switched->devices_digest == digest))
		return true;
	if (!switched->name && !describe_event(tracer, kind))
		return false;
	if (event->filter && *devices)
		snprintf(filter, sizeof(filter), "(%s) && (%s)", event->filter, devices);
	else
		snprintf(filter, sizeof(filter), "%s", event->filter ? event->filter : devices);
	if (!*filter && switched->devices_digest && instance->own_filters)
		tracepoint_clear_filter(instance->handle, event->system, switched->name);
	switched->devices_digest = digest;
	switched->on = enable_filtered(instance, kind, switched->name, filter, &ignored);
	/* One whose new filter was refused may still be on, and with none. */
	if (!switched->on || (tracer->merge.budget.is_shedding && io_event_is_detail(kind)))
		tracepoint_switch(instance->handle, event->system, switched->name, false);
	return switched->on;
}

/* NULL if the event is not wanted. */
static const char *traced_name(const struct tracer *tracer, enum io_event_kind kind)
{
	return tracer->switched[kind].on ? tracer->switched[kind].name : tracer->enabled[kind];
}

/* Nothing else shows an error that arises in a stacked device, so those pass while shedding. */
static bool shows_only_errors(const struct tracer *tracer, enum io_event_kind kind)
{
	return kind == IO_EVENT_BIO_COMPLETE && tracer->merge.budget.is_shedding;
}

/* For an event of requests or bios. Returns false if the kernel does not take its filter. */
static bool renew_filter(struct tracer *tracer, enum io_event_kind kind)
{
	const struct sector_filter *places = &tracer->merge.places;
	const struct event_descriptor *event = &event_table[kind];
	const struct instance *instance = instance_for(tracer, kind);
	char filter[FILTER_SIZE] = "";

	if (!instance->own_filters)
		return false;
	if (shows_only_errors(tracer, kind))
		snprintf(filter, sizeof(filter), "error != 0");
	else if (!places->applies[kind] || places->in_kernel)
		filter_build(filter, tracer->filter, kind);
	if (*filter)
		return tracepoint_set_filter(instance->handle, event->system, event->name, filter);
	tracepoint_clear_filter(instance->handle, event->system, event->name);
	return true;
}

static void follow_budget_with(struct tracer *tracer, enum io_event_kind kind)
{
	bool is_shedding = tracer->merge.budget.is_shedding;

	if (!io_event_is_detail(kind) || !traced_name(tracer, kind) ||
	    (kind == IO_EVENT_BIO_COMPLETE && renew_filter(tracer, kind) && is_shedding))
		return;
	tracepoint_switch(instance_for(tracer, kind)->handle, event_table[kind].system,
			  traced_name(tracer, kind), !is_shedding);
}

void tracer_go_on_switching(struct tracer *tracer)
{
	uint64_t until_ns = tracer->merge.budget.is_shedding ?
				    clock_ns(CLOCK_MONOTONIC) + SHEDDING_STEP_NS :
				    UINT64_MAX;

	while (tracer->kinds_to_switch && clock_ns(CLOCK_MONOTONIC) < until_ns)
		follow_budget_with(tracer, IO_EVENT_KINDS - tracer->kinds_to_switch--);
}

void tracer_follow_budget(struct tracer *tracer)
{
	instance_wake_early(&tracer->instances[0], !tracer->merge.budget.is_shedding);
	tracer->kinds_to_switch = IO_EVENT_KINDS;
	tracer_go_on_switching(tracer);
}

/* If the kernel refuses one, user space goes on choosing. */
void tracer_review_filters(struct tracer *tracer, uint64_t now_ns)
{
	struct sector_filter *places = &tracer->merge.places;

	if (!sector_filter_is_overtaken(places, now_ns))
		return;
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (places->applies[kind])
			renew_filter(tracer, kind);
	}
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

static bool may_name_bdis(const struct tracer_config *config)
{
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (io_event_is(kind, EVENT_NAMES_BDI) &&
		    (event_table[kind].feature & (config->needs | config->wants)))
			return true;
	}
	return false;
}

int tracer_open(struct tracer *tracer, const struct tracer_config *config, struct error *err)
{
	bool wants_owners = (config->needs | config->wants) & TRACE_CREATIONS;
	const struct instance *first = &tracer->instances[0];

	*tracer =
		(struct tracer){ .tracing.fd = -1, .cpus = CPUS_CLOSED, .filter = &config->filter };
	tracer->bdi_names_may_oops =
		may_name_bdis(config) &&
		bdi_names_may_oops(config->proc_path ? config->proc_path : "/proc");
	if (tracing_dir_open(&tracer->tracing, config->tracing_path, err) ||
	    cpus_open(&tracer->cpus, config->sysfs_path ? config->sysfs_path : "/sys", err) ||
	    choose_buffer_size(tracer, config, err))
		return -1;
	instance_sweep(tracer->tracing.top);
	if (add_instance(tracer, err) || (wants_owners && follow_tasks(tracer, config, err)) ||
	    enable_events(tracer, config, err))
		return -1;
	tracer->tasks_filtered |= config->filter.has_tid && first->own_filters;
	tracer->marks_loss = tracefs_option_is_enabled(
		first->own_options ? first->handle : first->top, TRACEFS_OPTION_OVERWRITE);
	return add_cpus(tracer, tracer->cpus.online, false, err);
}

bool tracer_has_foreign_filter(struct tracer *tracer)
{
	const struct instance *instance = &tracer->instances[0];

	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS && !instance->own_filters; kind++) {
		const char *name = traced_name(tracer, kind);
		const char *system = event_table[kind].system;

		if (!name || !tracepoint_has_filter(instance->handle, system, name))
			continue;
		if (!tracer->told_of_foreign_filter)
			note("warning: another tracer has set a filter on %s/%s, which on this "
			     "kernel hides events from us too; write 0 to its filter file",
			     system, name);
		tracer->told_of_foreign_filter = true;
		return true;
	}
	return false;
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
