/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the trace in systrace's HTML, behind megabytes of the viewer's own scripts. */
#ifndef BLKSNOOP_IMPORT_SYSTRACE_H
#define BLKSNOOP_IMPORT_SYSTRACE_H

#include <stdbool.h>

/* A zeroed struct is ready. */
struct systrace {
	bool in_viewer;
};

bool systrace_starts_page(const char *line);
/* Takes each line of the page in turn. */
bool systrace_skips_line(struct systrace *page, const char *line);

#endif
