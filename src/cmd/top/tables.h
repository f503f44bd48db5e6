/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A frame as text and as JSON. The full screen is made of the same text. */
#ifndef BLKSNOOP_CMD_TOP_TABLES_H
#define BLKSNOOP_CMD_TOP_TABLES_H

#include "base/outbuf.h"
#include "cmd/top/frame.h"
#include "model/source.h"

struct top_view {
	const struct trace_info *info;
	const struct top_frame *frame;
	enum top_grouping grouping;
	enum top_order order;
	uint32_t width;
	bool has_sparklines, is_utf8;
};

/* One line with the time and the totals. */
void tables_write_title(const struct top_view *view, struct outbuf *out);
/* The first "most" entries, each a paragraph. */
void tables_write_diagnosis(const struct top_view *view, uint32_t most, struct outbuf *out);
/* Each writes a line of headings, and at most "most" lines more. */
void tables_write_devices(const struct top_view *view, uint32_t most, struct outbuf *out);
void tables_write_rows(const struct top_view *view, uint32_t most, struct outbuf *out,
		       struct error *err);
void tables_write_json(const struct top_view *view, uint32_t most, struct outbuf *out,
		       struct error *err);

/* What this trace cannot tell of this grouping; NULL if nothing. */
const char *top_view_caveat(const struct top_view *view);

#endif
