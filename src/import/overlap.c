/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/overlap.h"

#include "model/devices.h"

void overlap_note(void)
{
	note("several trace instances hold the same block events; reading only the first");
}

bool overlap_is_copy(struct overlap *overlap, const struct io_event *event, uint32_t instance,
		     struct error *err)
{
	uint64_t key = (io_dev_key(event->dev) * IO_EVENT_KINDS + event->kind) * IO_OP_COUNT +
		       event->type.op;
	uint32_t first = map_get(&overlap->first_instances, key);

	instance &= INT32_MAX;
	if (first == MAP_MISSING && overlap->first_instances.count < DEVICES_MAX)
		map_put(&overlap->first_instances, key, instance, err);
	if (first == MAP_MISSING || first == instance)
		return false;
	if (!overlap->noted)
		overlap_note();
	overlap->noted = true;
	return true;
}

void overlap_free(struct overlap *overlap)
{
	map_free(&overlap->first_instances);
}
