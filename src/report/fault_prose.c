/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/fault_prose.h"

#include <inttypes.h>
#include <string.h>

#include "model/cgroup.h"

const char *fault_victim(const struct fault *fault)
{
	const char *comm = fault->wait.task.comm;

	if (fault->wait.waiter == WAITER_WRITEBACK)
		return NULL;
	return io_comm_is_unknown(comm) || !strcmp(comm, "<idle>") ? NULL : comm;
}

const char *fault_culprit(const struct fault *fault)
{
	const struct wait_load *load = &fault->wait.load;

	return load->role == LOAD_OF_OTHER && load->top.cause.kind == CAUSE_PROCESS ?
		       load->top.cause.comm :
		       NULL;
}

const char *fault_cgroup(const struct fault *fault)
{
	const char *culprits = fault->wait.load.top.cause.cgroup;

	if (fault->where == WHERE_CGROUP)
		return fault->limit.path;
	return fault_culprit(fault) && *culprits ? culprits : NULL;
}

const char *fault_path(const struct fault *fault)
{
	const struct wait_load *load = &fault->wait.load;

	return (load->role == LOAD_OF_OTHER || load->role == LOAD_OWN) && *load->top.path ?
		       load->top.path :
		       NULL;
}

struct prose device_prose(const struct device *device)
{
	struct prose prose = { "" };

	if (*device->label)
		prose_add(&prose, "%s (%s)", name_words(device->label).text, device->name);
	else
		prose_add(&prose, "%s", device->name);
	return prose;
}

static void add_wait(struct prose *prose, const struct fault *fault)
{
	const struct wait *wait = &fault->wait;
	const char *victim = fault_victim(fault);

	if (wait->waiter == WAITER_WRITEBACK) {
		prose_add(prose, "A background write %s %s",
			  wait->unfinished ? "has been waiting" : "took up to",
			  duration_words(wait_ns(wait)).text);
		return;
	}
	prose_add(prose, "%s %s %s", victim ? name_words(victim).text : "A task",
		  wait->unfinished ? "has been waiting" : "waited up to",
		  duration_words(wait_ns(wait)).text);
	if (wait->kind == WAIT_IO)
		prose_add(prose, " for a %s",
			  wait->op == IO_OTHER ? "request" : io_op_name(wait->op));
	else
		prose_add(prose, " in %s", wait->kind == WAIT_SYNC ? "fsync" : "write");
	if (wait->kind != WAIT_IO && *fault->via.mount_point)
		prose_add(prose, " on %s", name_words(fault->via.mount_point).text);
	else if (!io_dev_equal(fault->via.dev, fault->device.dev))
		prose_add(prose, " on %s", device_prose(&fault->via).text);
}

static void add_share(struct prose *prose, const struct wait *wait, uint64_t part_ns)
{
	if (wait->unfinished)
		prose_add(prose, ", held");
	else if (part_ns >= wait_ns(wait) - wait_ns(wait) / 20)
		prose_add(prose, ", nearly all of it");
	else
		prose_add(prose, ", %s of it", duration_words(part_ns).text);
}

static const char *culprit_name(const struct cause_name *cause)
{
	return *cause->title ? cause->title : cause->comm;
}

/* "dd (pid 812, backup.service)" */
static void add_culprit(struct prose *prose, const struct cause_name *cause)
{
	char cgroup[CGROUP_NAME_SIZE];

	prose_add(prose, "%s", name_words(culprit_name(cause)).text);
	if (!cause->pid)
		return;
	cgroup_known_name(*cause->cgroup ? cause->cgroup : NULL, cgroup);
	prose_add(prose, " (pid %" PRIu32 "%s%s)", cause->pid, *cgroup ? ", " : "",
		  name_words(cgroup).text);
}

static void add_load(struct prose *prose, const struct fault *fault)
{
	const struct load_share *top = &fault->wait.load.top;
	const char *path = fault_path(fault);
	uint64_t bytes = path ? top->file_bytes : top->bytes.part;
	bool reads = top->op == IO_READ;

	if (fault->wait.load.role == LOAD_OWN) {
		prose_add(prose, ", behind its own load%s%s", path ? " on " : "",
			  name_words(path ? path : "").text);
		return;
	}
	if (fault->wait.load.role != LOAD_OF_OTHER)
		return;
	prose_add(prose, ", behind %s ", size_words((double)bytes).text);
	if (!fault_culprit(fault)) {
		prose_add(prose, "of kernel writeback");
	} else if (top->op == IO_OTHER) {
		prose_add(prose, "in %s requests from ", count_words(top->requests.part).text);
		add_culprit(prose, &top->cause);
	} else {
		prose_add(prose, "that ");
		add_culprit(prose, &top->cause);
		prose_add(prose, reads ? " read" : " wrote");
	}
	if (path)
		prose_add(prose, " %s %s", reads ? "from" : "to", name_words(path).text);
}

static void add_sync_part(struct prose *prose, const struct wait *wait)
{
	static const char *const names[SYNC_PARTS] = {
		[SYNC_DATA] = "Its own data",
		[SYNC_JOURNAL] = "The journal",
		[SYNC_FLUSH] = "Flushing the disk's cache",
	};

	for (enum sync_part part = SYNC_DATA; part < SYNC_OTHER; part++) {
		if (2 * wait->part_ns[part] > wait_ns(wait))
			prose_add(prose, " %s took %s of that call.", names[part],
				  duration_words(wait->part_ns[part]).text);
	}
}

static bool has_ceiling(const struct fault *fault)
{
	return fault->disk && fault->disk->ceilings[0].kind != CEILING_NONE;
}

static void add_ceiling(struct prose *prose, const struct fault *fault)
{
	if (!has_ceiling(fault))
		return;
	prose_add(prose, " %s was held at ", fault->device.name);
	prose_add_rate(prose, &fault->disk->ceilings[0]);
	prose_add(prose, ".");
	prose_add_step_down(prose, &fault->disk->ceilings[0]);
}

/* Returns false if there is no neighbour to advise on. */
static bool add_neighbour_advice(struct prose *prose, const struct fault *fault)
{
	if (fault_culprit(fault))
		prose_add(prose, " %s %s with io.max, or move it to another disk or time.",
			  fault->wait.waiter == WAITER_WRITEBACK ? "If one suffers, limit" :
								   "Limit",
			  name_words(culprit_name(&fault->wait.load.top.cause)).text);
	else if (fault->wait.load.role == LOAD_OF_OTHER)
		prose_add(prose, " Limit the heavy writer, or lower vm.dirty_background_bytes.");
	return fault->wait.load.role == LOAD_OF_OTHER;
}

static void add_device_advice(struct prose *prose, const struct fault *fault)
{
	const struct device_summary *disk = fault->disk;
	enum finding finding = disk ? disk->finding : FINDING_HEALTHY;
	enum load_role role = fault->wait.load.role;

	if (finding == FINDING_STUCK)
		prose_add(prose, " Check the path to the device, and the kernel's log.");
	else if (finding == FINDING_ERRORS)
		prose_add(prose, " Check the kernel's log and the disk's SMART data.");
	else if (finding == FINDING_SLOW_MEMBER)
		prose_add(prose, " Check the SMART data and the link of %s, or replace it.",
			  disk->name);
	else if (add_neighbour_advice(prose, fault))
		return;
	else if (has_ceiling(fault))
		prose_add(prose, " Ask less of it, or get a volume with a higher limit.");
	else if (fault->wait.kind == WAIT_IO && fault->wait.op == IO_DISCARD)
		prose_add(prose, " Many disks discard slowly: trim at a quiet time.");
	else if (role == LOAD_NO_CAUSE)
		prose_add(prose, " The load does not explain this: check the disk's SMART data and "
				 "the kernel's log, or the storage behind it if it is virtual.");
	else if (role == LOAD_OWN)
		prose_add(prose, " Send less at once, or use a faster disk.");
	else
		prose_add(
			prose,
			" No culprit stands out: see who used the disk; if the load was light, check its SMART data.");
}

static void add_breakage(struct prose *prose, const struct report_summary *summary,
			 const struct device_summary *disk)
{
	if (disk->stuck_before)
		prose_add(prose, " It is hung: it completed nothing in %s.",
			  duration_words(summary->duration_ns).text);
	else if (disk->stuck_count)
		prose_add(prose, " It has %s request%s stuck.", count_words(disk->stuck_count).text,
			  plural(disk->stuck_count));
	if (disk->stuck_count && !disk->requests && !summary->info.replays_live)
		prose_add(prose, " Nothing completed at all, so perhaps block_rq_complete was not "
				 "traced.");
	if (disk->slow_member.factor > 0)
		prose_add_slow_member(prose, disk);
}

static void add_device(struct prose *prose, const struct report_summary *summary,
		       const struct fault *fault)
{
	const struct device_summary *disk = fault->disk;
	const struct wait *wait = &fault->wait;

	if (disk && disk->errors) {
		prose_add_errors(prose, disk->name, disk);
		prose_add(prose, ".");
	}
	if (wait_ns(wait)) {
		prose_add(prose, "%s", *prose->text ? " " : "");
		add_wait(prose, fault);
		if (wait->unfinished || !(summary->info.features & TRACE_CREATIONS)) {
			prose_add(prose, " from");
		} else {
			add_share(prose, wait, wait->there_ns);
			prose_add(prose, wait->queued_ns > wait->there_ns / 10 ?
						 " in or queued for" :
						 " in");
		}
		prose_add(prose, " the disk %s", fault->device.name);
		add_load(prose, fault);
		prose_add(prose, ".");
	}
	if (wait_ns(wait) && wait->waiter == WAITER_WRITEBACK && !wait->unfinished)
		prose_add(prose, " No application was seen to wait long for that disk.");
	add_sync_part(prose, wait);
	if (disk)
		add_breakage(prose, summary, disk);
	add_ceiling(prose, fault);
	add_device_advice(prose, fault);
}

static void add_queue(struct prose *prose, const struct fault *fault)
{
	const char *scheduler = fault->device.scheduler;
	const char *name = fault->device.name;

	add_wait(prose, fault);
	add_share(prose, &fault->wait, fault->wait.there_ns);
	if (fault->where == WHERE_ADMISSION)
		prose_add(prose, " for admission to the queue of %s", name);
	else if (*scheduler && strcmp(scheduler, "none") != 0)
		prose_add(prose, " in the %s scheduler of %s", name_words(scheduler).text, name);
	else
		prose_add(prose, " in the kernel's queue for %s", name);
	add_load(prose, fault);
	prose_add(prose, ".");
	add_sync_part(prose, &fault->wait);
	if (fault->wait.unfinished && fault->where == WHERE_SCHEDULER) {
		prose_add(
			prose,
			" It was never issued: check its I/O priority (ionice), whether the queue is stopped, and the kernel's log.");
		return;
	}
	if (fault->disk && fault->disk->requests)
		prose_add(prose, " The disk itself took %s or less for 99%% of requests.",
			  duration_words(fault->disk->p99_ns).text);
	if (fault->where == WHERE_ADMISSION) {
		add_neighbour_advice(prose, fault);
		prose_add(
			prose,
			" No tag was free, or wbt or iocost held it back: check nr_requests and "
			"wbt_lat_usec in the disk's queue settings, and the cgroups' io.cost.qos.");
		return;
	}
	add_ceiling(prose, fault);
	if (add_neighbour_advice(prose, fault))
		return;
	if (fault->wait.load.role == LOAD_NO_CAUSE)
		prose_add(prose,
			  " The load does not explain this: check its I/O priority (ionice), "
			  "or try another scheduler.");
	else
		prose_add(prose, " Send fewer requests at once, or check whether the disk's queue "
				 "depth can be raised.");
}

static void add_fine(struct prose *prose, const struct fault *fault)
{
	if (fault->disks_are_fine)
		prose_add(prose,
			  fault->disk ? " The disk is fine." : " The storage beneath is fine.");
}

static void add_stack(struct prose *prose, const struct fault *fault)
{
	const struct device *layer = &fault->device;

	add_wait(prose, fault);
	add_share(prose, &fault->wait, fault->wait.there_ns);
	prose_add(prose, " inside %s.", device_prose(layer).text);
	add_sync_part(prose, &fault->wait);
	add_fine(prose, fault);
	if (fault->wait.unfinished)
		prose_add(
			prose,
			" Check whether it is suspended or has lost its paths, and the kernel's log.");
	else if (!strncmp(layer->name, "dm-", 3))
		prose_add(prose,
			  " See what that layer does with \"dmsetup table\"; if it encrypts, "
			  "look for a lack of CPU.");
	else if (!strncmp(layer->name, "md", 2))
		prose_add(prose, " Look in /proc/mdstat for a resync, and at its bitmap and stripe "
				 "cache.");
	else if (!strncmp(layer->name, "zram", 4))
		prose_add(prose, " Look for a lack of CPU, or try a faster comp_algorithm.");
	else
		prose_add(prose, " Look at how that layer is set up, and for a lack of CPU.");
}

static void add_cgroup(struct prose *prose, const struct fault *fault)
{
	const struct cgroup_limit *limit = &fault->limit;
	const char *setting = limit->version_1 ? "blkio.throttle" : "io.max";
	const char *op = io_op_name(limit_kind_op(limit->kind));

	if (wait_ns(&fault->wait)) {
		add_wait(prose, fault);
		prose_add(prose, ", held");
	} else {
		prose_add(prose, "%s was held",
			  fault_victim(fault) ? name_words(fault_victim(fault)).text : "I/O");
	}
	prose_add(prose, " by the %s of cgroup %s: ", setting, name_words(limit->path).text);
	if (limit_kind_is_bytes(limit->kind))
		prose_add(prose, "%s/s of %ss", size_words((double)limit->per_second).text, op);
	else
		prose_add(prose, "%s %s IOPS", count_words(limit->per_second).text, op);
	prose_add(prose, " on %s. It sat at that limit for %s.", device_prose(&fault->device).text,
		  duration_words(limit->held_ns).text);
	add_fine(prose, fault);
	prose_add(prose, " Raise the limit if it is not meant to be this tight.");
}

static void add_dirty_pages(struct prose *prose, const struct fault *fault)
{
	add_wait(prose, fault);
	prose_add(prose, ", paused because too much memory was dirty and %s could not keep up",
		  device_prose(&fault->device).text);
	if (fault_culprit(fault))
		add_load(prose, fault);
	prose_add(prose, ".");
	add_ceiling(prose, fault);
	if (fault->disk && fault->disk->max_ns >= NOTABLE_WAIT_NS)
		prose_add(prose, " Requests took up to %s in the disk.",
			  duration_words(fault->disk->max_ns).text);
	if (!fault_culprit(fault) || !add_neighbour_advice(prose, fault))
		prose_add(
			prose,
			" Write less or use a faster disk; for short bursts, raise vm.dirty_bytes "
			"or vm.dirty_ratio.");
}

static void add_filesystem(struct prose *prose, const struct fault *fault)
{
	const struct wait *wait = &fault->wait;
	bool without_io = wait->unfinished || 2 * wait->there_ns >= wait_ns(wait);

	add_wait(prose, fault);
	if (without_io) {
		add_share(prose, wait, wait->there_ns);
		prose_add(prose,
			  " in the file system or waiting for a CPU, with no I/O to %s under way.",
			  fault->device.name);
	} else {
		prose_add(prose, ", for many requests to %s, none of them slow.",
			  fault->device.name);
	}
	add_sync_part(prose, wait);
	add_fine(prose, fault);
	if (without_io)
		prose_add(prose, " Look for a frozen file system, a held lock or a lack of CPU: "
				 "/proc/PID/stack shows where it waits.");
	else
		prose_add(prose, " Sync smaller amounts, or start their writeback sooner.");
}

/* Where flushes end unseen, a slow one looks like time in the file system. */
static void add_filesystem_or_flush(struct prose *prose, const struct fault *fault)
{
	add_wait(prose, fault);
	prose_add(prose,
		  ", in the file system or for a flush of %s: this kernel does not show how long "
		  "flushes take. Meanwhile, /proc/PID/stack shows where it waits.",
		  fault->device.name);
}

struct prose fault_prose(const struct report_summary *summary, const struct fault *fault)
{
	struct prose prose = { "" };

	switch (fault->where) {
	case WHERE_DEVICE:
		add_device(&prose, summary, fault);
		break;
	case WHERE_SCHEDULER:
	case WHERE_ADMISSION:
		add_queue(&prose, fault);
		break;
	case WHERE_STACK:
		add_stack(&prose, fault);
		break;
	case WHERE_CGROUP:
		add_cgroup(&prose, fault);
		break;
	case WHERE_DIRTY_PAGES:
		add_dirty_pages(&prose, fault);
		break;
	case WHERE_FILESYSTEM:
	case WHERE_COUNT:
		if (summary->audit.untimed_flushes)
			add_filesystem_or_flush(&prose, fault);
		else
			add_filesystem(&prose, fault);
		break;
	}
	return prose;
}
