/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/tracepoint.h"

#include <stdlib.h>
#include <string.h>

bool tracepoint_switch(struct tracefs_instance *instance, const char *system, const char *event,
		       bool on)
{
	return tracefs_event_file_write(instance, system, event, "enable", on ? "1" : "0") > 0;
}

bool tracepoint_set_filter(struct tracefs_instance *instance, const char *system, const char *event,
			   const char *filter)
{
	return tracefs_event_file_write(instance, system, event, "filter", filter) > 0;
}

void tracepoint_clear_filter(struct tracefs_instance *instance, const char *system,
			     const char *event)
{
	tracepoint_set_filter(instance, system, event, "0");
}

bool tracepoint_has_filter(struct tracefs_instance *instance, const char *system, const char *event)
{
	char *filter = tracefs_event_file_read(instance, system, event, "filter", NULL);
	bool has_one = filter && strcmp(filter, "none\n") != 0;

	free(filter);
	return has_one;
}
