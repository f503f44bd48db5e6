/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The parts of a report. Each is a file, NAME.c under sections/, that defines "section_NAME" and
 * writes its part of a summary in every form. To add one, write that file and a line in
 * REPORT_SECTIONS.
 */
#ifndef BLKSNOOP_REPORT_SECTION_H
#define BLKSNOOP_REPORT_SECTION_H

#include "report/page.h"

/* Each function is optional. A page is text or HTML. */
struct section {
	/* Of the whole run: on a page ahead of the devices, in JSON at the top level. */
	void (*run_page)(struct page *page, const struct report_summary *summary);
	void (*end_page)(struct page *page, const struct report_summary *summary); /* after them */
	void (*brief_page)(struct page *page,
			   const struct report_summary *summary); /* one screen */
	void (*run_json)(struct json *json, const struct report_summary *summary);
	/* Of each device: on a page below its verdict, in JSON in its object. */
	void (*device_page)(struct page *page, const struct report_summary *summary,
			    const struct device_summary *device);
	void (*device_json)(struct json *json, const struct report_summary *summary,
			    const struct device_summary *device);
	bool needs_requests; /* a page omits it for a device that completed none */
};

/* In the order of a page. */
/* clang-format off */
#define REPORT_SECTIONS(SECTION) \
	SECTION(diagnosis) \
	SECTION(time_lost) \
	SECTION(stacks) \
	SECTION(stuck) \
	SECTION(errors) \
	SECTION(slowest) \
	SECTION(ops) \
	SECTION(stalls) \
	SECTION(ceiling) \
	SECTION(sizing) \
	SECTION(causes) \
	SECTION(owners) \
	SECTION(files) \
	SECTION(trust) \
	SECTION(syncs) \
	SECTION(wear) \
	SECTION(scope)
/* clang-format on */

#define DECLARE_SECTION(name) extern const struct section section_##name;
REPORT_SECTIONS(DECLARE_SECTION)

/* These call one of the functions of every section. */
void sections_run_page(struct page *page, const struct report_summary *summary);
void sections_end_page(struct page *page, const struct report_summary *summary);
void sections_brief_page(struct page *page, const struct report_summary *summary);
void sections_run_json(struct json *json, const struct report_summary *summary);
void sections_device_page(struct page *page, const struct report_summary *summary,
			  const struct device_summary *device);
void sections_device_json(struct json *json, const struct report_summary *summary,
			  const struct device_summary *device);

/* For people, the entries that differ only in their victim make one paragraph. */
uint32_t section_diagnosis_paragraph_count(const struct diagnosis *diagnosis);
struct prose section_diagnosis_paragraph(const struct diagnosis *diagnosis, uint32_t number);
/* The key "diagnosis" and its list. */
void section_diagnosis_write_json(struct json *json, const struct diagnosis *diagnosis);
/* The members of one entry, but for its text. */
void section_diagnosis_write_members(struct json *json, const struct fault *fault);
/* Of the first "most" processes: as a table for people, and as a list with that key. */
struct table section_time_lost_table(const struct time_lost_summary *lost, uint32_t most);
void section_time_lost_write_json(struct json *json, const char *key,
				  const struct time_lost_summary *lost, uint32_t most);
/* Empty where the diagnosis or the verdict of a disk beneath speaks for it. */
struct prose section_stacks_verdict(const struct report_summary *summary,
				    const struct stack_summary *stack);

/* The members of a device's "ops" object, for other commands that print it. */
void section_ops_write_json(struct json *json, const struct device_summary *device);

/* The text of the section on trust. "device" is NULL in a report that has none. */
struct prose trust_prose(const struct report_summary *summary, const struct device_summary *device);

#endif
