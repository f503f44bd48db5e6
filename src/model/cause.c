/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/cause.h"

struct label {
	struct intern_header header;
	struct io_cause cause;
};

/* The first hold of each is never released. */
#define LABEL(of, text) \
	[of] = { .header.holders = 1, .cause = { .key = (of), .kind = (of), .comm = { text } } }

const struct io_cause *io_cause_of_kind(enum cause_kind kind)
{
	static struct label labels[CAUSE_KINDS] = {
		LABEL(CAUSE_UNKNOWN, "unknown"),	LABEL(CAUSE_WRITEBACK, "kernel writeback"),
		LABEL(CAUSE_JOURNAL, "shared journal"), LABEL(CAUSE_METADATA, "shared metadata"),
		LABEL(CAUSE_FLUSH, "shared flushes"),
	};

	return &labels[kind].cause;
}

const struct io_cause *io_cause_of_worker(void)
{
	static struct label worker = { .header.holders = 1,
				       .cause = { .is_kernel_thread = true, .comm = "unknown" } };

	return &worker.cause;
}

const char *cause_kind_name(enum cause_kind kind)
{
	static const char *const names[CAUSE_KINDS] = { "unknown", "process",  "writeback",
							"journal", "metadata", "flush" };

	return names[kind];
}
