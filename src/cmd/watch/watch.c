/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/watch.h"

#include <stdlib.h>

struct watch {
	struct sink sink;
	struct watch_options options;
	uint64_t incident_count;
};

struct watch *watch_new(struct run *run, const struct watch_options *options)
{
	static const struct sink_ops ops = { .flags = SINK_STUCK };
	struct watch *watch = alloc_zeroed(1, sizeof(*watch), &run->err);

	if (!watch)
		return NULL;
	watch->options = *options;
	watch->sink.ops = &ops;
	watch->sink.needs = TRACE_TIMES;
	watch->sink.wants = TRACE_CREATIONS | TRACE_BEYOND_REQUESTS;
	return watch;
}

struct sink *watch_sinks(struct watch *watch)
{
	return &watch->sink;
}

const uint64_t *watch_incident_count(const struct watch *watch)
{
	return &watch->incident_count;
}

void watch_end(struct watch *watch)
{
	free(watch);
}
