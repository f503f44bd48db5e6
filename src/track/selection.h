/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which requests a run is about. This defines the result; kernel filters only save work. */
#ifndef BLKSNOOP_TRACK_SELECTION_H
#define BLKSNOOP_TRACK_SELECTION_H

#include <regex.h>

#include "model/cause.h"
#include "model/devices.h"
#include "model/request.h"

/* From the start of a saved trace. Each is 0 for no cut at that end. */
struct cut_bounds {
	uint64_t since_ns, until_ns;
};

/* A zeroed struct selects everything. */
struct selection {
	struct io_extent *extents; /* NULL for all devices */
	uint32_t extent_count;
	struct io_dev *stacks; /* the stacked devices whose bios may reach those extents */
	uint32_t stack_count;
	struct cut_bounds cut;

	enum io_origin origin; /* whose task and latency the rest is compared with */
	const char *type_glob;
	bool has_tid;
	uint32_t tid;
	uint32_t *pids;
	uint32_t pid_count;
	char cgroup[CGROUP_PATH_SIZE]; /* of the cause, or above it; empty for any */
	bool has_name;
	regex_t name;
	uint64_t min_latency_ns;

	/* Tasks come in runs, and regexec() is slow. */
	bool name_cached, name_matched;
	char cached_name[IO_COMM_SIZE];
};

/* Selects the devices that are chosen in the table. */
int selection_set_devices(struct selection *selection, const struct device_table *table,
			  struct error *err);
int selection_set_name(struct selection *selection, const char *pattern, struct error *err);
/* Takes its path from the root of the hierarchy, or its folder under /sys/fs/cgroup. */
int selection_set_cgroup(struct selection *selection, const char *path, struct error *err);
int selection_add_pid(struct selection *selection, uint32_t pid, struct error *err);
void selection_free(struct selection *selection);

/* Whether anything but the device is asked for. */
bool selection_is_narrow(const struct selection *selection);
/* NULL also where all devices are selected. */
const struct io_extent *selection_find_extent(const struct selection *selection, struct io_dev dev,
					      uint64_t sector, bool empty, enum io_op op);
bool selection_has_sector(const struct selection *selection, struct io_dev dev, uint64_t sector,
			  bool empty, enum io_op op);
bool selection_has_stack(const struct selection *selection, struct io_dev dev);
bool selection_has_pid(const struct selection *selection, uint32_t pid);
/* Accepts NULL, which is in no cgroup. */
bool selection_has_cause(const struct selection *selection, const struct io_cause *cause);
bool selection_has_type(const struct selection *selection, const struct io_type *type);
/* Compares type and task. "tasks_filtered" is that of struct trace_info. */
bool selection_has_request(struct selection *selection, const struct io_request *request,
			   bool tasks_filtered);

#endif
