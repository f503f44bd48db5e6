/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layers in which a thread's time can be lost. */
#ifndef BLKSNOOP_MODEL_WAIT_WHERE_H
#define BLKSNOOP_MODEL_WAIT_WHERE_H

#include <stdbool.h>

/* From the bottom up: the enum, the name in JSON and in the metrics, and the label for people. */
/* clang-format off */
#define LAYERS(LAYER) \
	LAYER(DEVICE,      "device",      "in the disk") \
	LAYER(SCHEDULER,   "scheduler",   "scheduler") \
	LAYER(ADMISSION,   "admission",   "admission") \
	LAYER(STACK,       "stack",       "inside a layer") \
	LAYER(CGROUP,      "cgroup",      "cgroup limit") \
	LAYER(DIRTY_PAGES, "dirty_pages", "dirty pages") \
	LAYER(FILESYSTEM,  "filesystem",  "file system") \
	LAYER(LOCK,        "lock",        "lock") \
	LAYER(MEMORY,      "memory",      "memory") \
	LAYER(CPU,         "cpu",         "CPU") \
	LAYER(UNKNOWN,     "unknown",     "unknown")
/* clang-format on */

#define LAYER_ENUM(id, name, label) WHERE_##id,
#define LAYER_NAME(id, name, label) name,
#define LAYER_LABEL(id, name, label) label,

enum where {
	LAYERS(LAYER_ENUM) WHERE_COUNT
};

static inline const char *where_name(enum where where)
{
	static const char *const names[] = { LAYERS(LAYER_NAME) };

	return names[where];
}

static inline const char *where_label(enum where where)
{
	static const char *const labels[] = { LAYERS(LAYER_LABEL) };

	return labels[where];
}

/* In a disk, or in one of the kernel's queues for it. */
static inline bool where_is_at_disk(enum where where)
{
	return where <= WHERE_ADMISSION;
}

#endif
