/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/filter.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* What the clauses for type and task may need. */
#define RESERVED 512

PRINTF_LIKE(2, 3) static void append(char *text, const char *format, ...)
{
	size_t used = strlen(text);
	va_list args;

	va_start(args, format);
	vsnprintf(text + used, FILTER_SIZE - used, format, args);
	va_end(args);
}

/* With very many devices, leaving the choice to user space costs little. */
static bool empty_if_too_long(char *text)
{
	if (strlen(text) > FILTER_SIZE - RESERVED)
		text[0] = '\0';
	return !text[0];
}

static void add_devices(char *text, const struct filter_spec *spec, enum io_event_kind kind)
{
	/* A first remap to a partition has the sector in it, and on old kernels its number. */
	bool is_remap = kind == IO_EVENT_BIO_REMAP;

	for (uint32_t i = 0; i < spec->extent_count; i++) {
		const struct io_extent *extent = &spec->extents[i];
		uint64_t dev = io_dev_to_kernel(extent->disk);

		append(text, i ? " || " : "(");
		if (extent->end == UINT64_MAX || is_remap)
			append(text, "dev == %" PRIu64, dev);
		else
			append(text,
			       "(dev == %" PRIu64 " && (nr_sector == 0 || (sector >= %" PRIu64
			       " && sector < %" PRIu64 ")))",
			       dev, extent->first, extent->end);
		if (empty_if_too_long(text))
			return;
	}
	for (uint32_t i = 0; io_event_is(kind, EVENT_OF_BIO) && i < spec->stack_count; i++) {
		append(text, " || dev == %" PRIu64, io_dev_to_kernel(spec->stacks[i]));
		if (is_remap)
			append(text, " || old_dev == %" PRIu64, io_dev_to_kernel(spec->stacks[i]));
		if (empty_if_too_long(text))
			return;
	}
	append(text, spec->extent_count ? ")" : "");
}

bool device_may_be_traced(const struct device_table *table, const struct device *device)
{
	struct chosen_extents walk = { .table = table };
	const struct io_extent *chosen = chosen_extents_next(&walk);

	if (!chosen || !device->extent_count)
		return true;
	for (; chosen; chosen = chosen_extents_next(&walk)) {
		for (uint32_t i = 0; i < device->extent_count; i++) {
			if (io_dev_equal(device->extents[i].disk, chosen->disk))
				return true;
		}
	}
	return device->chosen;
}

/* It names those that are left out, so that whatever is mounted later passes. */
static void add_filesystems(char *text, const struct device_table *table)
{
	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *device = table->devices[i];

		if (device->fs_type[0] && !device_may_be_traced(table, device) &&
		    strlen(text) < FILTER_SIZE - RESERVED)
			append(text, "%sdev != %" PRIu64, *text ? " && " : "",
			       io_dev_to_kernel(device->dev));
	}
}

static void add_type(char *text, const struct filter_spec *spec)
{
	const char *glob = spec->type_glob;
	const char *body = glob + (*glob == '!');
	const char *after_star = body + (*body == '*');
	const char *rest = after_star + strcspn(after_star, "*?[\\");

	/*
	 * Only TEXT, TEXT* and *TEXT* mean the same to every kernel. Before Linux 4.10 other
	 * wildcards are taken literally, and most kernels compare *TEXT with the end of the field,
	 * not of the string. Both silently match nothing.
	 */
	if (rest == after_star || (*rest ? strcmp(rest, "*") != 0 : *body == '*'))
		return;
	append(text, "%s(rwbs ~ \"%s\"", *text ? " && " : "", glob);
	/* A write loses its flush and FUA letters between insert and issue. */
	append(text, spec->origin == IO_FROM_ISSUE ? ")" : " || rwbs ~ \"*F*\")");
}

static bool names_the_task(enum io_event_kind kind, enum io_origin origin)
{
	if (origin == IO_FROM_ISSUE)
		return kind == IO_EVENT_ISSUE;
	return kind == IO_EVENT_CREATE || kind == IO_EVENT_INSERT;
}

void filter_build(char text[FILTER_SIZE], const struct filter_spec *spec, enum io_event_kind kind)
{
	snprintf(text, FILTER_SIZE, "%s", event_table[kind].filter ? event_table[kind].filter : "");
	if (io_event_is(kind, EVENT_OF_BIO))
		add_devices(text, spec, kind);
	if (io_event_is(kind, EVENT_OF_FILESYSTEM) && spec->devices)
		add_filesystems(text, spec->devices);
	if (!io_event_is(kind, EVENT_OF_REQUEST))
		return;
	add_devices(text, spec, kind);
	if (spec->type_glob)
		add_type(text, spec);
	/* Completions run in whatever task was interrupted, so only starts are filtered by task. */
	if (spec->has_tid && names_the_task(kind, spec->origin))
		append(text, "%scommon_pid == %" PRIu32, *text ? " && " : "", spec->tid);
}
