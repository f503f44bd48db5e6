/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A form of the report for people, text or HTML, on which sections put paragraphs and tables. */
#ifndef BLKSNOOP_REPORT_PAGE_H
#define BLKSNOOP_REPORT_PAGE_H

#include "render/table.h"
#include "report/verdict.h"

struct page;

struct page_ops {
	void (*paragraph)(struct page *page, const char *label, const char *text);
	void (*table)(struct page *page, const char *label, const struct table *table);
	/* Latency over the run, in whatever way suits the page. */
	void (*timeline)(struct page *page, const struct report_summary *summary,
			 const struct device_summary *device);
	/* A paragraph that stands out, with no label. */
	void (*lead)(struct page *page, const char *text);
	/* A picture of where the time went; NULL for a page without pictures. */
	void (*time_spent)(struct page *page, const struct report_summary *summary);
	/* A picture of the victim's waits above the load; NULL likewise. */
	void (*fault)(struct page *page, const struct report_summary *summary,
		      const struct fault *fault);
	/* A picture of the load by cause; NULL likewise. */
	void (*load_by_cause)(struct page *page, const struct report_summary *summary,
			      const struct device_summary *device);
};

struct page {
	const struct page_ops *ops;
	struct outbuf *out;
	uint32_t list_rows; /* how many stalls, owners or stuck requests to list */
};

/* The table's first list_rows, and then a line such as "and 7 smaller" for the rest of "all". */
void page_write_list(struct page *page, const char *label, struct table table, uint64_t all,
		     const char *rest);
/* "sdb (8,16): 30 s from 2024-01-31 10:00:00" */
struct prose page_heading(const struct report_summary *summary,
			  const struct device_summary *device);
/* For a trace without any I/O. */
struct prose page_no_devices(const struct report_summary *summary);

#endif
