/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report's content, written once, for any page that can show paragraphs and tables. */
#ifndef BLKSNOOP_CMD_REPORT_PAGE_H
#define BLKSNOOP_CMD_REPORT_PAGE_H

#include "cmd/report/verdict.h"

#define TABLE_COLUMNS 10
#define TABLE_ROWS 24

/* The first row holds the headings. */
struct table {
	const char *alignment; /* 'l' or 'r' for each column */
	uint32_t rows;
	char cells[TABLE_ROWS][TABLE_COLUMNS][sizeof(struct name)];
};

struct page;

struct page_ops {
	void (*paragraph)(struct page *page, const char *label, const char *text);
	void (*table)(struct page *page, const char *label, const struct table *table);
	/* Latency over the run, in whatever way suits the page. */
	void (*timeline)(struct page *page, const struct report *report,
			 const struct report_device *device);
};

struct page {
	const struct page_ops *ops;
	struct outbuf *out;
	uint32_t list_rows; /* how many stalls, owners or stuck requests to list */
	struct table table;
};

/* "sdb (8,16), 30 s from 2024-01-31 10:00:00" */
struct prose page_heading(const struct report *report, const struct profile *profile);
/* Everything that follows the verdict. */
void page_write_device(struct page *page, const struct report *report,
		       const struct report_device *device);
/* For a trace without any I/O. */
struct prose page_no_devices(const struct report *report);

#endif
