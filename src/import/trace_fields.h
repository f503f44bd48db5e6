/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads what follows an event's name in a line of trace text. */
#ifndef BLKSNOOP_IMPORT_TRACE_FIELDS_H
#define BLKSNOOP_IMPORT_TRACE_FIELDS_H

#include "import/scan.h"
#include "model/event_table.h"

struct trace_line {
	const char *start, *end;
	const char *fields;
	bool cut; /* the input ended in the middle of it */
	/* Set by the readers, for an event that has a task. */
	const char *comm;
	size_t comm_length;
	bool lacks_bytes; /* an issue gives 0 bytes for its sectors, as before Linux 4.11 */
};

/* Both take an event whose kind is set, and fill in all but its time and its task. */

/* As the kernel prints them: "8,0 R 4096 () 96 + 8 [dd]". */
bool printed_fields_read(struct trace_line *line, struct io_type_cache *types,
			 struct io_event *event);
/* As Perfetto and "trace-cmd report -R" do: "dev=8388608 sector=96 nr_sector=8 ...". */
bool named_fields_read(struct trace_line *line, struct io_event *event);

/* These start after the opening bracket of "[dd]" or "[-5]". */
bool bracketed_comm_read(struct trace_line *line, const char *p);
bool bracketed_error_read(const char *p, struct io_event *event);
/* "<- (8,1) 96" */
bool remap_source_read(const struct trace_line *line, const char *p, struct io_event *event);

#endif
