/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/tracer_events.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "kernel/tracefs/bdi_names.h"
#include "kernel/tracefs/tracepoint.h"

#define SHEDDING_STEP_NS (10 * NS_PER_MS)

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

static bool may_name_bdis(const struct tracer_config *config)
{
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (io_event_is(kind, EVENT_NAMES_BDI) &&
		    (event_table[kind].feature & (config->needs | config->wants)))
			return true;
	}
	return false;
}

int tracer_enable_events(struct tracer *tracer, const struct tracer_config *config,
			 struct error *err)
{
	uint32_t needs = config->needs | TRACE_TIMES | TRACE_REQUEUES;
	uint32_t wants = config->wants | needs, incomplete = 0;

	tracer->bdi_names_may_oops =
		may_name_bdis(config) &&
		bdi_names_may_oops(config->proc_path ? config->proc_path : "/proc");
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
