/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/old_block_layer.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"

static bool may_take_discards(const struct machine *machine, struct io_dev disk)
{
	char path[PATH_MAX];
	uint64_t bytes;

	snprintf(path, sizeof(path), "%s/dev/block/%u:%u/queue/discard_max_bytes", machine->sys,
		 disk.major, disk.minor);
	return !file_read_u64(AT_FDCWD, path, &bytes) || bytes;
}

bool discards_may_show_as_writes(const struct machine *machine, const struct device_table *table)
{
	struct chosen_extents walk = { .table = table };
	const struct io_extent *extent;
	struct utsname names;
	bool any_chosen = false;

	/* Nothing that can be probed changed with this. */
	if (!uname(&names) && strverscmp(names.release, "4.8") >= 0)
		return false;
	while ((extent = chosen_extents_next(&walk))) {
		if (may_take_discards(machine, extent->disk))
			return true;
		any_chosen = true;
	}
	/* Without a choice, disks that are added later are traced too. */
	return !any_chosen;
}
