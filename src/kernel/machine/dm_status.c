/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/dm_status.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/dm-ioctl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"

struct dm_message {
	struct dm_ioctl header;
	char data[4096];
};

/* Returns the data of the answer, or NULL. */
static const char *ask(int control, uint32_t command, uint64_t dev, struct dm_message *message)
{
	*message = (struct dm_message){ .header = {
						.version = { DM_VERSION_MAJOR, 0, 0 },
						.data_size = sizeof(*message) - 1,
						.data_start = sizeof(message->header),
						.flags = DM_NOFLUSH_FLAG,
						.dev = dev,
					} };
	if (syscall(SYS_ioctl, control, command, message) || !message->header.target_count ||
	    message->header.data_start > sizeof(*message) / 2)
		return NULL;
	return (const char *)message + message->header.data_start;
}

/* Of the first segment. */
static void read_status(int control, uint64_t dev, struct dm_query *query)
{
	struct dm_message message;
	const char *data = ask(control, DM_TABLE_STATUS, dev, &message);

	if (!data)
		return;
	snprintf(query->target, sizeof(query->target), "%.15s",
		 data + offsetof(struct dm_target_spec, target_type));
	query->is_full = strstr(data + sizeof(struct dm_target_spec), " out_of_data_space ");
}

/* A thin volume lies on its pool, and perhaps on an origin. */
static bool is_pool_full(int control, uint64_t dev)
{
	struct dm_message message;
	const char *data = ask(control, DM_TABLE_DEPS, dev, &message);
	struct dm_query beneath = { 0 };
	uint32_t count = 0;

	if (data)
		memcpy(&count, data, sizeof(count));
	for (uint32_t i = 0; i < count && i < 2 && !beneath.is_full; i++) {
		memcpy(&dev, data + offsetof(struct dm_target_deps, dev) + i * sizeof(dev),
		       sizeof(dev));
		read_status(control, dev, &beneath);
	}
	return beneath.is_full;
}

void dm_answer(void *dm_query)
{
	struct dm_query *query = dm_query;
	uint64_t dev = makedev(query->dev.major, query->dev.minor);
	char path[PATH_MAX];
	int control;

	snprintf(path, sizeof(path), "%s/mapper/control", query->dev_folder);
	control = open(path, O_RDONLY | O_CLOEXEC);
	read_status(control, dev, query);
	if (!strcmp(query->target, "thin"))
		query->is_full = is_pool_full(control, dev);
	close_fd(&control);
}
