/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tracefs tree of ordinary files, with the traits of any kernel from Linux 3.4 on.
 *
 * The linker routes libtracefs's calls that make and remove instances and write an event's files
 * through here, so that the tree answers as a kernel does. Ring buffers are files of pages.
 */
#ifndef BLKSNOOP_TESTS_UNIT_FAKE_KERNEL_H
#define BLKSNOOP_TESTS_UNIT_FAKE_KERNEL_H

#include "kernel/live.h"

struct fake_kernel {
	uint32_t disabling_us; /* for each event */
	uint32_t cpus;
	bool instances, options, shared_filters, mono_clock, merge_events;
	bool narrow; /* 32-bit longs and sectors, and "errors" for "error" */
	bool refuses_filters, lacks_issue_event, writeback_events;
	const char *release; /* NULL for a recent one */

	/* What each new buffer holds. An event's CPU is its place in "event_cpus". */
	const struct io_event *events;
	const uint16_t *event_cpus;
	size_t event_count;
	uint64_t overruns, dropped; /* on CPU 0 */
	size_t overrun_before;	    /* the event that follows the overruns */

	char instance[64]; /* the newest, as a path in the tree */
};

extern struct fake_kernel fake;

#define FAKE_MODERN                                \
	((struct fake_kernel){ .cpus = 2,          \
			       .instances = true,  \
			       .options = true,    \
			       .mono_clock = true, \
			       .merge_events = true })

/* Builds the tree that "fake" describes, and returns a configuration that points at it. */
struct live_config fake_kernel_build(void);
/* The "format" file of an event. */
const char *fake_format(enum io_event_kind kind);
/* Returns the size of the record. */
size_t fake_record(uint8_t record[64], const struct io_event *event, bool swap);

#endif
