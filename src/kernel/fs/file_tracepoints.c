/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>
#include <string.h>

#include "kernel/fs/file_finder_internal.h"
#include "kernel/tracefs/tracer_events.h"

/* Beyond so many, leaving the choice to user space costs less than the filter would. */
#define FILTERED_DEVICES_MAX 32

/* Returns 0 if the volume has no use for it. */
static enum fs_need need_of(const struct volume *volume, enum io_event_kind kind)
{
	const struct fs_tracepoint *at;

	if (!volume->state.fs || volume->notes.lacks_events)
		return 0;
	for (at = volume->state.fs->tracepoints; at->need && at->kind != kind;)
		at++;
	return at->need;
}

/* Returns NULL for an event that has no device to filter by. */
static const char *device_field(enum io_event_kind kind)
{
	const struct event_field *field = event_table[kind].fields;

	while (field->role && field->role != FIELD_DEV)
		field++;
	return field->name;
}

/* Returns how many volumes use the event. */
static uint32_t list_devices(const struct volumes *volumes, enum io_event_kind kind,
			     char filter[FILTER_SIZE])
{
	const char *field = device_field(kind);
	uint32_t count = 0;
	size_t used = 0;

	for (uint32_t i = 0; i < volumes->count; i++) {
		const struct volume *volume = &volumes->all[i];

		if (need_of(volume, kind) && count++ < FILTERED_DEVICES_MAX && field)
			used += (size_t)snprintf(filter + used, FILTER_SIZE - used,
						 "%s%s == %" PRIu64, used ? " || " : "", field,
						 io_dev_to_kernel(volume->dev));
	}
	if (!used || count > FILTERED_DEVICES_MAX)
		filter[0] = '\0';
	return count;
}

bool writes_show_dirtiers(const struct facts *facts)
{
	return facts->tracer->bdi_names_may_oops && (facts->info->features & TRACE_CAUSES);
}

static void update_event(struct volumes *volumes, const struct facts *facts,
			 const struct fs_tracepoint *tracepoint)
{
	char devices[FILTER_SIZE];
	bool on = list_devices(volumes, tracepoint->kind, devices) &&
		  (tracepoint->need != FS_IF_THROTTLED ||
		   (facts->info->features & TRACE_THROTTLE_WAITS));

	if (tracepoint->need == FS_IF_WRITES)
		on &= (facts->info->features & TRACE_WRITES) || writes_show_dirtiers(facts);
	/* Without a filter, every system call on the machine would be an event. */
	if (tracepoint->kind == IO_EVENT_SYSCALL_ENTER ||
	    tracepoint->kind == IO_EVENT_SYSCALL_EXIT) {
		on &= facts->tracer->instances[0].own_filters;
		write_calls_filter(devices, sizeof(devices));
	}
	if (tracer_switch_event(facts->tracer, tracepoint->kind, on, devices))
		return;
	for (uint32_t i = 0; i < volumes->count; i++)
		volumes->all[i].notes.lacks_events |=
			need_of(&volumes->all[i], tracepoint->kind) == FS_NEEDED;
}

void file_tracepoints_update(struct volumes *volumes, const struct facts *facts)
{
	for (const struct fs_descriptor *const *fs = filesystems; *fs; fs++) {
		for (const struct fs_tracepoint *at = (*fs)->tracepoints; at->need; at++)
			update_event(volumes, facts, at);
	}
}
