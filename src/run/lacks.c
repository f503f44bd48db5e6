/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/lacks.h"

#include <inttypes.h>

#include "render/prose.h"

#define CLASSES_NAMED 8

/* Adds "read on 8,16" and the like, for each operation and device that passes the test. */
static struct prose list_classes(const struct coverage *coverage,
				 bool (*lacks)(const struct coverage *, struct io_dev, enum io_op))
{
	struct prose list = { "" };
	uint32_t count = 0;

	for (uint32_t i = 0; i < coverage->devices.count; i++) {
		const struct device_coverage *device = coverage->devices.blocks[i];

		for (enum io_op op = 0; op < IO_OP_COUNT; op++) {
			if (lacks(coverage, device->dev, op) && count++ < CLASSES_NAMED)
				prose_add(&list, "%s%s on %" PRIu32 ",%" PRIu32,
					  count > 1 ? "; " : "", io_op_name(op), device->dev.major,
					  device->dev.minor);
		}
	}
	if (count > CLASSES_NAMED)
		prose_add(&list, "; and %" PRIu32 " more", count - CLASSES_NAMED);
	return list;
}

void note_lacking_events(const struct pairer *pairer, const struct io_audit *audit)
{
	const struct coverage *coverage = &pairer->coverage;

	if (audit->lacks & IO_LACKS_COMPLETIONS)
		note("the input has no completions for some requests (%s), so those are left out; "
		     "they were not traced, or the device hung throughout",
		     list_classes(coverage, coverage_lacks_completions).text);
	if (audit->lacks & IO_LACKS_ISSUES)
		note("the input has no issues for some requests (%s), so those are left out; "
		     "they were not traced, or the queue stood still throughout",
		     list_classes(coverage, coverage_lacks_issues).text);
	if (audit->lacks & IO_LACKS_FLUSHES)
		note("the input has no events of the cache flushes that were asked for, "
		     "so flushes are left out");
	if (audit->lacks & IO_LACKS_SOME_COMPLETIONS)
		note("requests go without a completion while later ones end, as when a CPU's events "
		     "are missing; so none counts as stuck, and counts are too low");
	if (audit->lacks & IO_LACKS_SOME_ISSUES)
		note("completions keep coming without an issue, as when a CPU's events are missing; "
		     "so counts are too low, and long waits may be left out");
}
