/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/cgroup_limits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text/number.h"
#include "kernel/machine/cgroup_busiest.h"
#include "kernel/machine/mounts.h"
#include "kernel/machine/task_cgroups.h"
#include "kernel/machine/tasks.h"
#include "kernel/tracefs/tracer_events.h"
#include "model/limit.h"

#define SAMPLE_NS (500 * NS_PER_MS)
/* Looking for new limits takes at most this part of the time, and is done at most this often. */
#define SCAN_SHARE 4000
#define SCAN_NS NS_PER_S
/* Both are this much less strict while threads wait, or bios come as if from a throttle. */
#define ALERT_SCAN_FACTOR 10
#define DEPTH_MAX 32
/* At a higher rate, not even a queue of a thousand waits for long. */
#define SLOW_LIMIT_IOPS 2000

/* How each version of cgroups spells a limit and its counter. */
static const struct {
	const char *limit_key, *used_key;		 /* in io.max and io.stat */
	const char *limit_file, *used_file, *used_label; /* version 1 */
} spellings[LIMIT_KINDS] = {
	[LIMIT_READ_BYTES] = { "rbps=", "rbytes=", "blkio.throttle.read_bps_device",
			       "blkio.throttle.io_service_bytes", "Read" },
	[LIMIT_WRITE_BYTES] = { "wbps=", "wbytes=", "blkio.throttle.write_bps_device",
				"blkio.throttle.io_service_bytes", "Write" },
	[LIMIT_READ_IOPS] = { "riops=", "rios=", "blkio.throttle.read_iops_device",
			      "blkio.throttle.io_serviced", "Read" },
	[LIMIT_WRITE_IOPS] = { "wiops=", "wios=", "blkio.throttle.write_iops_device",
			       "blkio.throttle.io_serviced", "Write" },
};

struct limit {
	char *folder;
	size_t path_at; /* where the cgroup's path starts in it */
	bool version_1;
	struct io_dev dev;
	enum limit_kind kind;
	uint64_t per_second;

	bool still_set, is_told;
	uint64_t used;		  /* its counter */
	uint64_t sampled_ns;	  /* when that was read; 0 before the first time */
	uint64_t ios, counted_ns; /* its requests, counted only while it is nearly reached */
	struct busiest *busiest;  /* only while it is nearly reached */
};

struct limit_list {
	const struct machine *machine;
	struct limit limits[CGROUP_LIMITS_MAX];
	uint32_t count;
	char mounts[2][PATH_MAX]; /* of each hierarchy, by version_1; empty if there is none */
	uint64_t scanned_ns, scan_gap_ns;
	uint64_t asked_ns;  /* when the cgroups of a thread that waited were last read */
	uint64_t sample_ns; /* when that is due */
	bool saw_worker;    /* submit a bio, since the last scan */
	bool times_waits;   /* the events of TRACE_THROTTLE_WAITS are on, if the kernel has them */
};

/* Where a walk down one hierarchy is. */
struct walk {
	char folder[PATH_MAX];
	size_t path_at;
	bool version_1;
};

/*
 * Steps through the lines "8:16 ..." of a file. Returns what follows the device, or NULL.
 * Linux 5.15 to 5.18 end no line of io.stat after an idle device, so of "7:5 8:0 rbytes=1" the last
 * one counts.
 */
static const char *next_device_line(FILE *file, char **line, size_t *size, struct io_dev *dev)
{
	while (file && getline(line, size, file) > 0) {
		const char *rest = io_dev_scan(*line, dev), *further;
		struct io_dev later;

		while (rest && *rest == ' ' && (further = io_dev_scan(rest + 1, &later))) {
			rest = further;
			*dev = later;
		}
		if (rest)
			return rest;
	}
	free(*line);
	if (file)
		fclose(file);
	return NULL;
}

static FILE *open_in(const char *folder, const char *name)
{
	char path[PATH_MAX + 64];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return file_open_stream(AT_FDCWD, path);
}

static void note_limit(struct limit_list *list, const struct walk *walk, struct io_dev dev,
		       enum limit_kind kind, uint64_t per_second)
{
	struct limit *limit = list->limits, *end = limit + list->count;

	while (limit < end && (limit->kind != kind || !io_dev_equal(limit->dev, dev) ||
			       strcmp(limit->folder, walk->folder) != 0))
		limit++;
	if (limit == end) {
		char *folder = list->count < CGROUP_LIMITS_MAX ? strdup(walk->folder) : NULL;

		if (!folder)
			return;
		list->count++;
		*limit = (struct limit){ .folder = folder,
					 .path_at = walk->path_at,
					 .version_1 = walk->version_1,
					 .dev = dev,
					 .kind = kind };
	}
	limit->is_told &= limit->per_second == per_second;
	limit->per_second = per_second;
	limit->still_set = true;
}

/* Returns false if the cgroup has no I/O controller, in which case those below have none either. */
static bool read_limits(struct limit_list *list, const struct walk *walk)
{
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
		FILE *file = open_in(walk->folder,
				     walk->version_1 ? spellings[kind].limit_file : "io.max");
		const char *key = walk->version_1 ? " " : spellings[kind].limit_key;
		bool has_lines = false;
		uint64_t per_second;
		struct io_dev dev;
		const char *rest;
		char *line = NULL;
		size_t size = 0;

		if (!file)
			return false;
		while ((rest = next_device_line(file, &line, &size, &dev))) {
			has_lines = true;
			if (scan_after(rest, key, &per_second) && per_second)
				note_limit(list, walk, dev, kind, per_second);
		}
		if (!has_lines && !walk->version_1)
			break;
	}
	return true;
}

static void walk_cgroups(struct limit_list *list, struct walk *walk, uint32_t depth)
{
	size_t length = strlen(walk->folder);
	const char *name;
	DIR *children;

	/* The root of version 2 has no limits of its own. */
	if ((!read_limits(list, walk) && depth) || depth == DEPTH_MAX)
		return;
	children = file_list(AT_FDCWD, walk->folder);
	while ((name = file_list_next_folder(children))) {
		if (length + strlen(name) + 1 >= sizeof(walk->folder))
			continue;
		snprintf(walk->folder + length, sizeof(walk->folder) - length, "/%s", name);
		walk_cgroups(list, walk, depth + 1);
	}
	walk->folder[length] = '\0';
	file_list_close(children);
}

static void unset_all(struct limit_list *list)
{
	for (uint32_t i = 0; i < list->count; i++)
		list->limits[i].still_set = false;
}

static void forget_unset(struct limit_list *list)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < list->count; i++) {
		struct limit limit = list->limits[i];

		if (limit.still_set) {
			list->limits[kept++] = limit;
		} else {
			free(limit.folder);
			free(limit.busiest);
		}
	}
	list->count = kept;
}

/* Returns whether any hierarchy is mounted. One that is mounted twice is walked once. */
static bool scan(struct limit_list *list)
{
	uint64_t began_ns = clock_ns(CLOCK_MONOTONIC);
	FILE *mounts = mounts_open(list->machine);
	bool walked[2] = { false, false };
	const struct mntent *entry;

	unset_all(list);
	while (mounts && (entry = getmntent(mounts))) {
		struct walk walk = { .version_1 = !strcmp(entry->mnt_type, "cgroup") };

		if (walked[walk.version_1] ||
		    (walk.version_1 ? !hasmntopt(entry, "blkio") :
				      strcmp(entry->mnt_type, "cgroup2") != 0))
			continue;
		walked[walk.version_1] = true;
		snprintf(walk.folder, sizeof(walk.folder), "%s", entry->mnt_dir);
		memcpy(list->mounts[walk.version_1], walk.folder, sizeof(walk.folder));
		walk.path_at = strlen(walk.folder);
		walk_cgroups(list, &walk, 0);
	}
	mounts_close(mounts);
	forget_unset(list);
	list->scanned_ns = began_ns;
	list->scan_gap_ns = max_u64((clock_ns(CLOCK_MONOTONIC) - began_ns) * SCAN_SHARE, SCAN_NS);
	return walked[0] || walked[1];
}

/* Its own cgroup and those above it. That costs little, however many there are to scan. */
static void read_limits_of_thread(struct limit_list *list, uint32_t tid)
{
	bool version_1 = *list->mounts[true];
	struct walk walk = { .version_1 = version_1, .path_at = strlen(list->mounts[version_1]) };
	char text[4096], *slash;
	const char *path;

	snprintf(walk.folder, sizeof(walk.folder), "%s/%" PRIu32 "/cgroup", list->machine->proc,
		 tid);
	if (!walk.path_at || !file_read(AT_FDCWD, walk.folder, text, sizeof(text)))
		return;
	path = task_cgroup_find_path(text, version_1 ? "blkio" : CGROUP_V2_CONTROLLER);
	if (!path || snprintf(walk.folder, sizeof(walk.folder), "%s%s", list->mounts[version_1],
			      path) >= (int)sizeof(walk.folder))
		return;
	for (; (slash = strrchr(walk.folder + walk.path_at, '/')) && slash[1]; *slash = '\0')
		read_limits(list, &walk);
}

/* A device that the cgroup has not used yet has no line. */
static uint64_t read_used(const struct limit *limit, enum limit_kind kind)
{
	FILE *file =
		open_in(limit->folder, limit->version_1 ? spellings[kind].used_file : "io.stat");
	const char *key = limit->version_1 ? spellings[kind].used_label : spellings[kind].used_key;
	uint64_t used = 0;
	struct io_dev dev;
	const char *rest;
	char *line = NULL;
	size_t size = 0;

	while ((rest = next_device_line(file, &line, &size, &dev))) {
		if (io_dev_equal(dev, limit->dev))
			scan_after(rest, key, &used);
	}
	return used;
}

static struct io_event *tell(struct facts *facts, struct limit *limit)
{
	const char *path = limit->folder + limit->path_at;
	struct io_event *fact = facts_add(facts, IO_EVENT_CGROUP_LIMIT, *path ? path : "/");

	limit->is_told = true;
	fact->dev = limit->dev;
	fact->limit.kind = limit->kind;
	fact->limit.per_second = limit->per_second;
	fact->limit.version = limit->version_1 ? 1 : 2;
	return fact;
}

/* Asynchronous I/O that waits at a limit is timed only by the events that a budget sheds. */
static void keep_detail_if_slow(struct limit *limit, struct facts *facts, uint64_t now_ns)
{
	uint64_t ios = read_used(limit, limit_kind_op(limit->kind) == IO_READ ? LIMIT_READ_IOPS :
										LIMIT_WRITE_IOPS);

	if (limit->counted_ns &&
	    ios - limit->ios < mul_div(SLOW_LIMIT_IOPS, now_ns - limit->counted_ns, NS_PER_S))
		budget_keep_detail(&facts->tracer->merge.budget, facts->now_ns);
	limit->ios = ios;
	limit->counted_ns = now_ns;
}

static void sample(const struct limit_list *list, struct limit *limit, struct facts *facts)
{
	uint64_t used = read_used(limit, limit->kind), now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t increase = limit->sampled_ns ? sub_or_zero(used, limit->used) : 0;
	uint64_t interval_ns = now_ns - limit->sampled_ns;
	bool is_near = increase > mul_div(limit->per_second, interval_ns, 2 * NS_PER_S);
	struct io_event *fact;

	limit->used = used;
	limit->sampled_ns = now_ns;
	if (is_near && facts->sheddings)
		keep_detail_if_slow(limit, facts, now_ns);
	else
		limit->counted_ns = 0;
	if (!increase)
		return;
	fact = tell(facts, limit);
	fact->limit.used = increase;
	fact->limit.interval_ns = interval_ns;
	if (is_near && !limit->busiest)
		limit->busiest = calloc(1, sizeof(*limit->busiest));
	if (is_near && limit->busiest)
		busiest_find(limit->busiest, list->machine, limit->folder,
			     limit_kind_op(limit->kind), &fact->task);
}

/* /proc/cgroups has a line of "NAME HIERARCHY CGROUPS ENABLED" for each controller. */
static bool cgroups_are_in_use(const struct machine *machine)
{
	char path[PATH_MAX], text[2048];
	uint64_t hierarchy, cgroups;
	const char *p;

	snprintf(path, sizeof(path), "%s/cgroups", machine->proc);
	p = file_read(AT_FDCWD, path, text, sizeof(text)) ? scan_after(text, "blkio", &hierarchy) :
							    NULL;
	return p && scan_after(p, "\t", &cgroups) && cgroups > 1;
}

static bool limits_open(void *state, struct facts *facts)
{
	struct limit_list *list = state;

	list->machine = facts->machine;
	list->times_waits = facts->info->features & TRACE_THROTTLE_WAITS;
	/* A namespace hides the cgroups outside it, and gives the rest other paths. */
	if (!in_initial_cgroup_namespace(facts->machine->proc))
		return false;
	/* Where cgroups exist but are not mounted, a limit could not be seen. */
	return scan(list) || !cgroups_are_in_use(facts->machine);
}

/* Asynchronous I/O that a limit holds makes no thread wait, and gives no event until it is let go.
 */
static bool limits_observe(void *state, struct facts *facts, struct io_event *event)
{
	struct limit_list *list = state;

	(void)facts;
	list->saw_worker |= event->kind == IO_EVENT_BIO_QUEUE && is_throttle_worker(&event->task);
	return true;
}

static void tell_new_limits(struct limit_list *list, struct facts *facts)
{
	for (uint32_t i = 0; i < list->count; i++) {
		if (list->limits[i].is_told)
			continue;
		tell(facts, &list->limits[i]);
		list->sample_ns = 0;
	}
	if (!list->count || list->times_waits)
		return;
	list->times_waits = true;
	if (tracer_switch_event(facts->tracer, IO_EVENT_IOMAP, true, ""))
		tracer_switch_event(facts->tracer, IO_EVENT_IOMAP_STEP, true, "");
}

static void limits_collect(void *state, struct facts *facts, bool last)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct limit_list *list = state;

	if (!last &&
	    (facts_had_slow_wait(facts) || list->saw_worker ?
		     now_ns >= list->scanned_ns + list->scan_gap_ns / ALERT_SCAN_FACTOR :
		     facts_scan_is_due(facts, now_ns, list->scanned_ns + list->scan_gap_ns))) {
		list->saw_worker = false;
		scan(list);
		tell_new_limits(list, facts);
	} else if (!last && facts_had_slow_wait(facts) &&
		   now_ns >= list->asked_ns + SCAN_NS / ALERT_SCAN_FACTOR) {
		list->asked_ns = now_ns;
		read_limits_of_thread(list, facts->slow_tid);
		tell_new_limits(list, facts);
	}
	if (now_ns < list->sample_ns && !last)
		return;
	list->sample_ns = now_ns + SAMPLE_NS;
	for (uint32_t i = 0; i < list->count; i++)
		sample(list, &list->limits[i], facts);
}

static void limits_restate(void *state, struct facts *facts)
{
	struct limit_list *list = state;

	for (uint32_t i = 0; i < list->count; i++)
		tell(facts, &list->limits[i]);
}

static void limits_close(void *state)
{
	unset_all(state);
	forget_unset(state);
}

const struct fact_finder cgroup_limit_finder = {
	.feature = TRACE_LIMITS,
	.hears = TRACE_BIOS,
	.size = sizeof(struct limit_list),
	.open = limits_open,
	.restate = limits_restate,
	.observe = limits_observe,
	.collect = limits_collect,
	.close = limits_close,
};

bool cgroup_limits_exist(const struct machine *machine)
{
	struct limit_list *list = calloc(1, sizeof(*list));
	bool exist;

	if (!list)
		return false;
	list->machine = machine;
	scan(list);
	exist = list->count;
	limits_close(list);
	free(list);
	return exist;
}
