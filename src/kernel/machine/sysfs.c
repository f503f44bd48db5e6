/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/text/number.h"
#include "kernel/machine/diskstats.h"

/* Far deeper than any real stack of devices. */
#define MAX_DEPTH 16
/* The major number of the pool from which NVMe disks get theirs. */
#define BLOCK_EXT_MAJOR 259
/*
 * A multipath NVMe disk sends its requests through "paths", which the kernel hides from /dev. This
 * stands in for a path's number where that is hidden too. No event has it, and captures store it.
 */
#define HIDDEN_MAJOR (IO_MAJOR_UNKNOWN - 1)

const struct machine this_machine = { "/sys", "/proc", "/dev" };

int sysfs_list_devices(const struct machine *machine, struct device_table *table, struct error *err)
{
	struct diskstats stats = { 0 };
	char path[PATH_MAX];
	const char *name;
	DIR *list;

	/* Only diskstats has the numbers of hidden NVMe paths. */
	snprintf(path, sizeof(path), "%s/diskstats", machine->proc);
	diskstats_read_file(&stats, path);
	for (uint32_t i = 0; i < stats.count && !err->failed; i++) {
		const struct diskstats_row *row = &stats.rows[i];

		/* Linux 5.10 lists a hidden path as 0,0; its events have a real number. */
		if (row->dev.major)
			device_table_update(table, row->dev, row->name, err);
		else
			device_table_add(table, (struct io_dev){ HIDDEN_MAJOR, i }, row->name, err);
	}
	diskstats_free(&stats);

	/* Old kernels leave unused devices out of diskstats. */
	snprintf(path, sizeof(path), "%s/class/block", machine->sys);
	list = file_list(AT_FDCWD, path);
	while (!err->failed && (name = file_list_next(list))) {
		struct io_dev dev;
		char text[32];

		if (device_table_find_name(table, name))
			continue;
		snprintf(path, sizeof(path), "%s/dev", name);
		if (file_read(dirfd(list), path, text, sizeof(text)) && io_dev_scan(text, &dev))
			device_table_add(table, dev, name, err);
	}
	file_list_close(list);
	return err->failed ? -1 : 0;
}

static int open_device(const struct machine *machine, const struct device *device)
{
	char path[PATH_MAX];
	size_t start = (size_t)snprintf(path, sizeof(path), "%s/class/block/", machine->sys);

	/* sysfs spells cciss/c0d0 as cciss!c0d0. */
	snprintf(path + start, sizeof(path) - start, "%s", device->name);
	for (char *slash = path + start; (slash = strchr(slash, '/'));)
		*slash = '!';
	return file_open_dir(AT_FDCWD, path);
}

static bool makes_requests(int dir)
{
	char scheduler[128];

	/* Without blk-mq, a queue of requests always has a scheduler other than "none". */
	return file_exists(dir, "mq") ||
	       (file_read(dir, "queue/scheduler", scheduler, sizeof(scheduler)) &&
		strchr(scheduler, '[') && strcmp(scheduler, "[none]\n") != 0);
}

/* Walks from a device down to the disks that make its requests, and collects their extents. */
struct resolver {
	const struct machine *machine;
	struct device_table *table;
	struct device *result;
	struct error *err;
	uint32_t depth;
};

static void descend(struct resolver *resolver, const struct device *device, uint64_t first,
		    uint64_t end);

/* nvme0c1n2 is a path to nvme0n2. */
static bool is_nvme_path(const char *name, const char *head)
{
	const char *namespace = strncmp(head, "nvme", 4) ? NULL : strchr(head + 4, 'n');
	size_t prefix = namespace ? (size_t)(namespace - head) : 0;
	uint32_t controller;

	if (!namespace || strncmp(name, head, prefix) != 0 || name[prefix] != 'c')
		return false;
	name = scan_u32(name + prefix + 1, &controller);
	return name && !strcmp(name, namespace);
}

static void descend_stack(struct resolver *resolver, const struct device *device, int dir,
			  uint64_t first, uint64_t end)
{
	DIR *slaves = file_list(dir, "slaves");
	const char *name;

	resolver->result->stacked = true;
	/* Where dm or md puts the sectors is not in sysfs, so all of each slave counts. */
	while ((name = file_list_next(slaves)))
		descend(resolver, device_table_find_name(resolver->table, name), 0, UINT64_MAX);
	file_list_close(slaves);
	for (uint32_t i = 0; i < resolver->table->count; i++) {
		if (is_nvme_path(resolver->table->devices[i]->name, device->name))
			descend(resolver, resolver->table->devices[i], first, end);
	}
}

static void descend_partition(struct resolver *resolver, int dir)
{
	uint64_t start, size;
	struct io_dev disk;
	char text[32];

	if (file_read_u64(dir, "start", &start) && file_read_u64(dir, "size", &size) &&
	    file_read(dir, "../dev", text, sizeof(text)) && io_dev_scan(text, &disk))
		descend(resolver, device_table_find(resolver->table, disk), start, start + size);
}

static void descend(struct resolver *resolver, const struct device *device, uint64_t first,
		    uint64_t end)
{
	bool reachable = device && device->name[0] && resolver->depth < MAX_DEPTH;
	int dir = reachable ? open_device(resolver->machine, device) : -1;

	if (dir < 0)
		return;
	resolver->depth++;
	if (file_exists(dir, "partition"))
		descend_partition(resolver, dir);
	else if (makes_requests(dir))
		device_add_extent(resolver->result, (struct io_extent){ device->dev, first, end },
				  resolver->err);
	else
		descend_stack(resolver, device, dir, first, end);
	resolver->depth--;
	close_fd(&dir);
}

int sysfs_resolve(const struct machine *machine, struct device_table *table, struct device *device,
		  struct error *err)
{
	struct resolver resolver = {
		.machine = machine, .table = table, .result = device, .err = err
	};

	descend(&resolver, device, 0, UINT64_MAX);
	return err->failed ? -1 : 0;
}

int sysfs_check_numbers(const struct device *device, struct error *err)
{
	for (uint32_t i = 0; i < device->extent_count; i++) {
		if (device->extents[i].disk.major == HIDDEN_MAJOR)
			return error_set(
				err,
				"the kernel hides the numbers of the NVMe paths that %s uses; "
				"leave -d out, or give it a number from iosnoop's DEV column",
				device->name);
	}
	return 0;
}

void sysfs_describe(const struct machine *machine, struct device *device)
{
	int dir = open_device(machine, device);
	const char *chosen;
	char text[128];

	if (file_read(dir, "dm/name", device->label, sizeof(device->label)))
		device->label[strcspn(device->label, "\n")] = '\0';
	/* The list marks the one in use as "[kyber]", unless it has only one. */
	if (makes_requests(dir) && file_read(dir, "queue/scheduler", text, sizeof(text))) {
		chosen = strchr(text, '[');
		chosen = chosen ? chosen + 1 : text;
		snprintf(device->scheduler, sizeof(device->scheduler), "%.*s",
			 (int)strcspn(chosen, "] \n"), chosen);
	}
	close_fd(&dir);
}

bool sysfs_is_disk(const struct machine *machine, const struct device *device)
{
	uint64_t size = 0;
	int dir;

	if (device->extent_count != 1 || !io_dev_equal(device->extents[0].disk, device->dev))
		return false;
	dir = open_device(machine, device);
	file_read_u64(dir, "size", &size);
	close_fd(&dir);
	return size;
}

static struct device *find_number(const struct device_table *table, dev_t number)
{
	return device_table_find(table, (struct io_dev){ major(number), minor(number) });
}

static bool is_within(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return !strncmp(path, directory, length) &&
	       (!strcmp(directory, "/") || !path[length] || path[length] == '/');
}

static struct device *find_node(const struct device_table *table, const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISBLK(st.st_mode) ? find_number(table, st.st_rdev) : NULL;
}

/* btrfs and FUSE give files a device number of their own, so ask what was mounted. */
static struct device *find_mount_source(const struct machine *machine,
					const struct device_table *table, const char *path)
{
	char real_path[PATH_MAX], mounts_path[PATH_MAX];
	struct device *source = NULL;
	const struct mntent *mount;
	size_t longest = 0;
	FILE *mounts;

	snprintf(mounts_path, sizeof(mounts_path), "%s/mounts", machine->proc);
	mounts = realpath(path, real_path) ? setmntent(mounts_path, "re") : NULL;
	if (!mounts)
		return NULL;
	/* The deepest mount holds the path; of several in one place, the last hides the others. */
	while ((mount = getmntent(mounts))) {
		if (strlen(mount->mnt_dir) < longest || !is_within(real_path, mount->mnt_dir))
			continue;
		longest = strlen(mount->mnt_dir);
		source = mount->mnt_fsname[0] == '/' ? find_node(table, mount->mnt_fsname) : NULL;
	}
	endmntent(mounts);
	return source;
}

/* A btrfs file system can span devices, of which its mount names one. */
static void add_btrfs_members(struct resolver *resolver)
{
	char path[PATH_MAX];
	const char *name;
	DIR *systems;

	snprintf(path, sizeof(path), "%s/fs/btrfs", resolver->machine->sys);
	systems = file_list(AT_FDCWD, path);
	while ((name = file_list_next(systems))) {
		const char *member;
		DIR *members;

		snprintf(path, sizeof(path), "%s/devices", name);
		members = file_list(dirfd(systems), path);
		if (members && file_exists(dirfd(members), resolver->result->name)) {
			while ((member = file_list_next(members)))
				descend(resolver, device_table_find_name(resolver->table, member),
					0, UINT64_MAX);
			resolver->result->stacked |= resolver->result->extent_count > 1;
		}
		file_list_close(members);
	}
	file_list_close(systems);
}

static struct device *find_path(const struct machine *machine, struct device_table *table,
				const char *path, struct error *err)
{
	struct device *device;
	struct stat st;

	if (stat(path, &st))
		return NULL;
	if (S_ISBLK(st.st_mode))
		return find_number(table, st.st_rdev);
	if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode)) {
		error_set(err, "%s is not a block device; 'blksnoop check' lists them", path);
		return NULL;
	}
	device = find_number(table, st.st_dev);
	if (device)
		return device;
	device = find_mount_source(machine, table, path);
	if (device)
		add_btrfs_members(&(struct resolver){
			.machine = machine, .table = table, .result = device, .err = err });
	else
		error_set(err, "%s is on a file system that has no block device; name a disk",
			  path);
	return device;
}

/* Any unlisted number from the kernel's pool may be that of a path whose number is hidden. */
static struct device *add_hidden_path(struct device_table *table, struct io_dev dev,
				      struct error *err)
{
	for (uint32_t i = 0; dev.major == BLOCK_EXT_MAJOR && i < table->count; i++) {
		struct device *device;

		if (table->devices[i]->dev.major != HIDDEN_MAJOR)
			continue;
		device = device_table_add(table, dev, NULL, err);
		return device && !device_add_whole_disk(device, dev, err) ? device : NULL;
	}
	return NULL;
}

static struct device *find_by_any_name(const struct machine *machine, struct device_table *table,
				       const char *name, struct error *err)
{
	static const char *const folders[] = { "", "mapper/", "md/" };
	struct io_dev dev;
	const char *end = io_dev_scan(name, &dev);
	struct device *device;

	if (end && !*end) {
		device = device_table_find(table, dev);
		return device ? device : add_hidden_path(table, dev, err);
	}
	device = device_table_find_name(table, name);
	for (size_t i = 0; !device && *name != '/' && i < ARRAY_SIZE(folders); i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s%s", machine->dev, folders[i], name);
		device = find_node(table, path);
	}
	if (!device)
		device = find_path(machine, table, name, err);
	/* A minimal /dev may lack the node. */
	if (!device && !strncmp(name, "/dev/", 5))
		device = device_table_find_name(table, name + 5);
	return device;
}

static struct device *find_resolved(const struct machine *machine, struct device_table *table,
				    const char *name, struct error *err)
{
	struct device *device = find_by_any_name(machine, table, name, err);

	if (!device) {
		error_set(err, "there is no block device '%s'; 'blksnoop check' lists them", name);
		return NULL;
	}
	return sysfs_resolve(machine, table, device, err) ? NULL : device;
}

struct device *sysfs_find(const struct machine *machine, struct device_table *table,
			  const char *name, struct error *err)
{
	struct device *device = find_resolved(machine, table, name, err);

	if (!device || device->extent_count)
		return device;
	error_set(err,
		  "%s makes no block requests and has no disk beneath it, so it cannot be traced; "
		  "'blksnoop check' lists the devices that can",
		  device->name);
	return NULL;
}

struct device *sysfs_find_for_bios(const struct machine *machine, struct device_table *table,
				   const char *name, struct error *err)
{
	struct device *device = find_resolved(machine, table, name, err);

	if (!device)
		return NULL;
	if (!device->extent_count && device->stacked &&
	    device_add_whole_disk(device, device->dev, err))
		return NULL;
	return sysfs_find(machine, table, name, err);
}
