/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The switch and the filter of one tracepoint, by its exact name. The library's own calls for these
 * search every subsystem for a regular expression, or want the event's format parsed first.
 */
#ifndef BLKSNOOP_KERNEL_TRACEFS_TRACEPOINT_H
#define BLKSNOOP_KERNEL_TRACEFS_TRACEPOINT_H

#include <stdbool.h>
#include <tracefs.h>

/* These return false, with errno set, if the kernel refuses. */
bool tracepoint_switch(struct tracefs_instance *instance, const char *system, const char *event,
		       bool on);
bool tracepoint_set_filter(struct tracefs_instance *instance, const char *system, const char *event,
			   const char *filter);

void tracepoint_clear_filter(struct tracefs_instance *instance, const char *system,
			     const char *event);
bool tracepoint_has_filter(struct tracefs_instance *instance, const char *system,
			   const char *event);

#endif
