/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/systrace.h"

#include <strings.h>

#include "import/scan.h"

bool systrace_starts_page(const char *line)
{
	return !strncasecmp(line, "<!DOCTYPE html", strlen("<!DOCTYPE html")) ||
	       !strncasecmp(line, "<html", strlen("<html"));
}

bool systrace_skips_line(struct systrace *page, const char *line)
{
	line = skip_blanks(line);
	/* Old versions keep the trace in a string of the script. */
	if (skip_text(line, "<script class=\"trace-data\"") ||
	    skip_text(line, "var linuxPerfData")) {
		page->in_viewer = false;
		return false;
	}
	/* This is the trace of systrace itself, or of Chrome. */
	if (skip_text(line, "{\""))
		return true;
	if (!page->in_viewer && !skip_text(line, "<script"))
		return false;
	page->in_viewer = !strstr(line, "</script>");
	return true;
}
