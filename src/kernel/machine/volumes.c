/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/volumes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "kernel/machine/mounts.h"

static bool read_dev(int dir, const char *path, struct io_dev *dev)
{
	char text[32];

	return file_read(dir, path, text, sizeof(text)) && io_dev_scan(text, dev);
}

static bool is_traced(const struct device_table *devices, const struct device *device)
{
	struct chosen_extents walk = { .table = devices };
	const struct io_extent *chosen;
	bool any_chosen = false;

	while ((chosen = chosen_extents_next(&walk))) {
		any_chosen = true;
		for (uint32_t i = 0; i < device->extent_count; i++) {
			const struct io_extent *extent = &device->extents[i];

			if (io_dev_equal(extent->disk, chosen->disk) &&
			    extent->first < chosen->end && chosen->first < extent->end)
				return true;
		}
	}
	return device->chosen || !any_chosen;
}

static void locate(struct volume *volume, const struct machine *machine)
{
	char path[PATH_MAX];
	DIR *holders;
	int dir;

	snprintf(path, sizeof(path), "%s/dev/block/%" PRIu32 ":%" PRIu32, machine->sys,
		 volume->dev.major, volume->dev.minor);
	dir = file_open_dir(AT_FDCWD, path);
	if (!file_read_u64(dir, "start", &volume->first) ||
	    !file_read_u64(dir, "size", &volume->sectors) ||
	    !read_dev(dir, "../dev", &volume->disk)) {
		volume->disk = volume->dev;
		volume->first = 0;
		volume->sectors = UINT64_MAX;
	}
	holders = file_list(dir, "holders");
	volume->has_holders = file_list_next(holders);
	file_list_close(holders);
	close_fd(&dir);
}

static void add_new_devices(struct volumes *volumes, const struct machine *machine,
			    const struct device_table *devices)
{
	struct error err = { 0 };

	for (uint32_t i = 0; i < devices->count; i++) {
		const struct device *device = devices->devices[i];
		struct volume *volume = volumes_find(volumes, device->dev);

		if (device->revision <= volumes->table_revision || !is_traced(devices, device))
			continue;
		if (!volume) {
			if (!volumes->all)
				volumes->all = alloc_zeroed(VOLUMES_MAX, sizeof(*volume), &err);
			if (!volumes->all || volumes->count == VOLUMES_MAX ||
			    map_put(&volumes->by_dev, io_dev_key(device->dev), volumes->count,
				    &err))
				break;
			volume = &volumes->all[volumes->count++];
			volume->dev = volume->state.filesystem = device->dev;
			volume->changed = true;
			locate(volume, machine);
		}
		memcpy(volume->name, device->name, sizeof(volume->name));
	}
	volumes->table_revision = devices->revision;
}

static void set_found(struct volume *volume, enum volume_use use, const char *fs_type)
{
	volume->found = (struct volume_state){ .use = use, .filesystem = volume->dev };
	snprintf(volume->found.fs_type, sizeof(volume->found.fs_type), "%s", fs_type);
}

static struct volume *find_named(const struct volumes *volumes, const struct device_table *devices,
				 const char *name)
{
	const struct device *device = device_table_find_name(devices, name);

	return device ? volumes_find(volumes, device->dev) : NULL;
}

static uint64_t inode_of(DIR *list, const char *name)
{
	struct stat st;

	return fstatat(dirfd(list), name, &st, 0) ? 0 : st.st_ino;
}

static void find_mounted(struct volumes *volumes, const struct device_table *devices, int sys,
			 const struct fs_descriptor *fs)
{
	DIR *list = file_list(sys, fs->type);
	const char *name;

	while ((name = file_list_next(list))) {
		struct volume *volume = find_named(volumes, devices, name);

		if (!volume)
			continue;
		set_found(volume, VOLUME_OTHER, fs->type);
		volume->found.fs = fs;
		volume->found.mount_serial = inode_of(list, name);
	}
	file_list_close(list);
}

static bool parse_fsid(const char *text, uint8_t fsid[FSID_SIZE])
{
	for (size_t i = 0; i < FSID_SIZE; i++) {
		char pair[3] = { 0 }, *end;

		text += *text == '-';
		memcpy(pair, text, strnlen(text, 2));
		fsid[i] = (uint8_t)strtoul(pair, &end, 16);
		if (end != pair + 2)
			return false;
		text += 2;
	}
	return true;
}

static void find_btrfs(struct volumes *volumes, const struct device_table *devices, int sys)
{
	DIR *list = file_list(sys, "btrfs");
	const char *uuid, *name;

	while ((uuid = file_list_next(list))) {
		struct volume_state state = { .use = VOLUME_OTHER,
					      .fs = &fs_btrfs,
					      .fs_type = "btrfs" };
		struct volume *first = NULL, *volume;
		char path[NAME_MAX + sizeof("/devices")];
		DIR *members;

		if (!parse_fsid(uuid, state.fsid))
			continue;
		state.mount_serial = inode_of(list, uuid);
		snprintf(path, sizeof(path), "%s/devices", uuid);
		members = file_list(dirfd(list), path);
		while (file_list_next(members))
			state.members++;
		if (members)
			rewinddir(members);
		while ((name = file_list_next(members))) {
			if (!(volume = find_named(volumes, devices, name)))
				continue;
			first = first ? first : volume;
			volume->found = state;
			volume->found.filesystem = first->dev;
		}
		file_list_close(members);
	}
	file_list_close(list);
}

static void find_swap(struct volumes *volumes, const struct machine *machine)
{
	char line[PATH_MAX];
	struct stat st;
	FILE *swaps;

	snprintf(line, sizeof(line), "%s/swaps", machine->proc);
	swaps = file_open_stream(AT_FDCWD, line);
	while (swaps && fgets(line, sizeof(line), swaps)) {
		struct volume *volume;

		line[strcspn(line, " \t")] = '\0';
		if (strncmp(line, "/dev/", strlen("/dev/")) != 0 || stat(line, &st) ||
		    !S_ISBLK(st.st_mode))
			continue;
		volume = volumes_find(volumes,
				      (struct io_dev){ major(st.st_rdev), minor(st.st_rdev) });
		if (volume)
			set_found(volume, VOLUME_SWAP, "");
	}
	if (swaps)
		fclose(swaps);
}

static void find_uses(struct volumes *volumes, const struct machine *machine,
		      const struct device_table *devices)
{
	char path[PATH_MAX];
	struct mount mount;
	struct volume *volume;
	bool has_zfs;
	int sys;

	/* Nothing here tells which devices ZFS uses. */
	snprintf(path, sizeof(path), "%s/module/zfs", machine->sys);
	has_zfs = file_exists(AT_FDCWD, path);
	for (uint32_t i = 0; i < volumes->count; i++) {
		volume = &volumes->all[i];
		set_found(volume, volume->has_holders || has_zfs ? VOLUME_OTHER : VOLUME_BARE, "");
	}
	while (mounts_next(volumes->mounts, &mount)) {
		if (!(volume = volumes_find(volumes, mount.dev)))
			continue;
		set_found(volume, VOLUME_OTHER, mount.type);
		volume->found.fs = filesystem_of_mount(mount.type);
	}
	find_swap(volumes, machine);
	snprintf(path, sizeof(path), "%s/fs", machine->sys);
	sys = file_open_dir(AT_FDCWD, path);
	for (const struct fs_descriptor *const *fs = filesystems; *fs; fs++) {
		if ((*fs)->flags & FS_IN_SYSFS)
			find_mounted(volumes, devices, sys, *fs);
	}
	find_btrfs(volumes, devices, sys);
	close_fd(&sys);
}

static bool is_same_state(const struct volume_state *a, const struct volume_state *b)
{
	return a->use == b->use && a->fs == b->fs && a->mount_serial == b->mount_serial &&
	       a->members == b->members && io_dev_equal(a->filesystem, b->filesystem) &&
	       !strcmp(a->fs_type, b->fs_type);
}

void volumes_scan(struct volumes *volumes, const struct machine *machine,
		  const struct device_table *devices)
{
	if (!volumes->mounts)
		volumes->mounts = mounts_open(machine);
	add_new_devices(volumes, machine, devices);
	find_uses(volumes, machine, devices);
	volumes->any_leaving = false;
	for (uint32_t i = 0; i < volumes->count; i++) {
		struct volume *volume = &volumes->all[i];
		bool differs = !is_same_state(&volume->state, &volume->found);
		bool is_gone = differs && !volume->found.fs_type[0] &&
			       (volume->state.fs_type[0] || volume->state.use == VOLUME_SWAP);

		volume->is_leaving = is_gone && !volume->is_leaving;
		volumes->any_leaving |= volume->is_leaving;
		if (!differs || volume->is_leaving)
			continue;
		if (!volume->changed)
			locate(volume, machine);
		volume->state = volume->found;
		volume->notes = (struct volume_notes){ 0 };
		volume->changed = true;
	}
}

bool volumes_are_stale(struct volumes *volumes, const struct device_table *devices)
{
	return mounts_changed(volumes->mounts) || volumes->any_leaving ||
	       devices->revision != volumes->table_revision;
}

void volumes_free(struct volumes *volumes)
{
	mounts_close(volumes->mounts);
	map_free(&volumes->by_dev);
	free(volumes->all);
	*volumes = (struct volumes){ 0 };
}
