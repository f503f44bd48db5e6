/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/devices.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t name_key(const char *name)
{
	return hash_bytes(0, name, strlen(name));
}

/* Names come from files too, and are printed in many places, so they are cleaned here once. */
static void clean_name(char to[DEVICE_NAME_SIZE], const char *name)
{
	size_t i;

	for (i = 0; name[i] && i < DEVICE_NAME_SIZE - 1; i++)
		to[i] = name[i] > ' ' && name[i] < 0x7f ? name[i] : '?';
	to[i] = '\0';
}

struct device *device_table_find(const struct device_table *table, struct io_dev dev)
{
	uint32_t index = map_get(&table->by_dev, io_dev_key(dev));

	return index == MAP_MISSING ? NULL : table->devices[index];
}

struct device *device_table_find_name(const struct device_table *table, const char *name)
{
	uint32_t index = map_get(&table->by_name, name_key(name));

	if (index == MAP_MISSING || strcmp(table->devices[index]->name, name) != 0)
		return NULL;
	return table->devices[index];
}

static struct device *append(struct device_table *table, struct io_dev dev, struct error *err)
{
	struct device **devices, *device;

	if (table->count == DEVICES_MAX) {
		error_set(err, "more than %d devices, which is the limit", DEVICES_MAX);
		return NULL;
	}
	devices = alloc_grow(table->devices, table->count, sizeof(struct device *), err);
	if (!devices)
		return NULL;
	table->devices = devices;
	device = alloc_zeroed(1, sizeof(*device), err);
	if (!device || map_put(&table->by_dev, io_dev_key(dev), table->count, err)) {
		free(device);
		return NULL;
	}
	device->dev = dev;
	device->revision = ++table->revision;
	devices[table->count++] = device;
	return device;
}

struct device *device_table_add(struct device_table *table, struct io_dev dev, const char *name,
				struct error *err)
{
	struct device *device = device_table_find(table, dev);

	if (!device)
		device = append(table, dev, err);
	if (!device || !name || !*name || device->name[0])
		return device;
	clean_name(device->name, name);
	device->revision = ++table->revision;
	if (map_put(&table->by_name, name_key(device->name),
		    map_get(&table->by_dev, io_dev_key(dev)), err))
		return NULL;
	return device;
}

struct device *device_table_update(struct device_table *table, struct io_dev dev, const char *name,
				   struct error *err)
{
	struct device *device = device_table_find(table, dev);
	char cleaned[DEVICE_NAME_SIZE];

	clean_name(cleaned, name);
	if (device && device->name[0] && cleaned[0] && strcmp(device->name, cleaned) != 0) {
		free(device->extents);
		*device = (struct device){ .dev = dev, .chosen = device->chosen };
	}
	return device_table_add(table, dev, cleaned, err);
}

struct device *device_table_add_name(struct device_table *table, const char *name,
				     struct error *err)
{
	struct io_dev dev = { .major = IO_MAJOR_UNKNOWN, .minor = table->count };
	char cleaned[DEVICE_NAME_SIZE];
	struct device *device;

	clean_name(cleaned, name);
	device = device_table_find_name(table, cleaned);
	return device ? device : device_table_add(table, dev, cleaned, err);
}

void device_table_free(struct device_table *table)
{
	for (uint32_t i = 0; i < table->count; i++) {
		free(table->devices[i]->extents);
		free(table->devices[i]);
	}
	free(table->devices);
	map_free(&table->by_dev);
	map_free(&table->by_name);
	*table = (struct device_table){ 0 };
}

int device_add_extent(struct device *device, struct io_extent extent, struct error *err)
{
	struct io_extent *extents;

	for (uint32_t i = 0; i < device->extent_count; i++) {
		if (!memcmp(&device->extents[i], &extent, sizeof(extent)))
			return 0;
	}
	extents = alloc_grow(device->extents, device->extent_count, sizeof(extent), err);
	if (!extents)
		return -1;
	device->extents = extents;
	extents[device->extent_count++] = extent;
	return 0;
}

int device_add_whole_disk(struct device *device, struct io_dev disk, struct error *err)
{
	return device_add_extent(device, (struct io_extent){ .disk = disk, .end = UINT64_MAX },
				 err);
}

bool device_is_volume(const struct device *device)
{
	/* The extents of a member of btrfs include those of the other members. */
	return device->stacked && device->label[0] &&
	       (device->extent_count == 1 || strcmp(device->fs_type, "btrfs") != 0);
}

bool device_is_own_disk(const struct device *device)
{
	return device && device->extent_count && io_dev_equal(device->extents[0].disk, device->dev);
}

bool device_lies_on(const struct device *device, struct io_dev disk)
{
	for (uint32_t i = 0; device && i < device->extent_count; i++) {
		if (io_dev_equal(device->extents[i].disk, disk))
			return true;
	}
	return false;
}

bool device_stores_bios(const struct device *device)
{
	/* These two may have been seen before they were given their disks. */
	if (!device->stacked || device->label[0] || !strncmp(device->name, "md", 2))
		return false;
	return !device->extent_count || device_is_own_disk(device);
}

bool devices_share_a_disk(const struct device *a, const struct device *b)
{
	for (uint32_t i = 0; i < a->extent_count; i++) {
		for (uint32_t j = 0; j < b->extent_count; j++) {
			const struct io_extent *x = &a->extents[i], *y = &b->extents[j];

			if (io_dev_equal(x->disk, y->disk) && x->first < y->end &&
			    y->first < x->end)
				return true;
		}
	}
	return false;
}

bool devices_have_same_extents(const struct device *a, const struct device *b)
{
	return a->extent_count == b->extent_count &&
	       (!a->extent_count ||
		!memcmp(a->extents, b->extents, a->extent_count * sizeof(*a->extents)));
}

const struct io_extent *chosen_extents_next(struct chosen_extents *walk)
{
	while (walk->device_index < walk->table->count) {
		walk->device = walk->table->devices[walk->device_index];
		if (walk->device->chosen && walk->extent_index < walk->device->extent_count)
			return &walk->device->extents[walk->extent_index++];
		walk->device_index++;
		walk->extent_index = 0;
	}
	return NULL;
}

struct io_extent *device_table_chosen_extents(const struct device_table *table, uint32_t *count,
					      struct error *err)
{
	struct chosen_extents counting = { .table = table }, copying = counting;
	const struct io_extent *extent;
	struct io_extent *extents;
	size_t total = 0;

	while (chosen_extents_next(&counting))
		total++;
	extents = alloc_zeroed(total, sizeof(*extents), err);
	*count = 0;
	while (extents && (extent = chosen_extents_next(&copying)))
		extents[(*count)++] = *extent;
	return extents;
}

struct io_dev device_table_disk_of(const struct device_table *table, struct io_dev dev)
{
	const struct device *device = device_table_find(table, dev);

	if (!device || !device->extent_count)
		return dev;
	for (uint32_t i = 1; i < device->extent_count; i++) {
		if (!io_dev_equal(device->extents[i].disk, device->extents[0].disk))
			return dev;
	}
	return device->extents[0].disk;
}

struct io_dev device_table_shown_as(const struct device_table *table, struct io_dev disk)
{
	struct chosen_extents walk = { .table = table };
	const struct device *only = NULL;
	const struct io_extent *extent;

	while ((extent = chosen_extents_next(&walk))) {
		if (!io_dev_equal(extent->disk, disk))
			continue;
		/* A stacked device shares its disks with others, so it must not lend its name. */
		if (only || walk.device->stacked)
			return disk;
		only = walk.device;
	}
	return only ? only->dev : disk;
}

static const char *format_number(struct io_dev dev, char text[DEVICE_NAME_SIZE])
{
	snprintf(text, DEVICE_NAME_SIZE, "%" PRIu32 ",%" PRIu32, dev.major, dev.minor);
	return text;
}

const char *device_table_name(const struct device_table *table, struct io_dev dev,
			      char text[DEVICE_NAME_SIZE])
{
	const struct device *device = device_table_find(table, dev);

	if (device && device->name[0])
		return memcpy(text, device->name, DEVICE_NAME_SIZE);
	return format_number(dev, text);
}

const char *device_table_shown_name(const struct device_table *table, struct io_dev disk,
				    char text[DEVICE_NAME_SIZE])
{
	return device_table_name(table, device_table_shown_as(table, disk), text);
}

const char *device_table_number(const struct device_table *table, struct io_dev dev,
				char text[DEVICE_NAME_SIZE])
{
	if (dev.major == IO_MAJOR_UNKNOWN)
		return device_table_name(table, dev, text);
	return format_number(dev, text);
}

static void *add_state(struct device_states *states, struct io_dev dev, struct error *err)
{
	void **blocks, *block;

	if (states->count == ACTIVE_DEVICES_MAX) {
		error_set(err,
			  "more than %d devices do I/O, which is the limit; choose some with -d",
			  ACTIVE_DEVICES_MAX);
		return NULL;
	}
	blocks = alloc_grow(states->blocks, states->count, sizeof(void *), err);
	if (!blocks)
		return NULL;
	states->blocks = blocks;
	block = alloc_zeroed(1, states->size, err);
	if (!block || map_put(&states->index, io_dev_key(dev), states->count, err)) {
		free(block);
		return NULL;
	}
	memcpy(block, &dev, sizeof(dev));
	blocks[states->count++] = block;
	return block;
}

NOINLINE void *device_states_lookup(struct device_states *states, struct io_dev dev,
				    struct error *err)
{
	uint32_t index = map_get(&states->index, io_dev_key(dev));

	states->last = index == MAP_MISSING ? add_state(states, dev, err) : states->blocks[index];
	states->last_dev = dev;
	return states->last;
}

void device_states_free(struct device_states *states)
{
	for (uint32_t i = 0; i < states->count; i++)
		free(states->blocks[i]);
	free(states->blocks);
	map_free(&states->index);
	*states = (struct device_states){ .size = states->size };
}

bool device_table_is_chosen_in_part(const struct device_table *table, struct io_dev disk)
{
	struct chosen_extents walk = { .table = table };
	const struct io_extent *extent;
	bool in_part = false;

	while ((extent = chosen_extents_next(&walk))) {
		if (!io_dev_equal(extent->disk, disk))
			continue;
		if (extent->end == UINT64_MAX)
			return false;
		in_part = true;
	}
	return in_part;
}

bool device_table_meet(const struct device_table *table, struct io_dev a, struct io_dev b)
{
	const struct device *first = device_table_find(table, a),
			    *second = device_table_find(table, b);

	return io_dev_equal(a, b) || device_lies_on(first, b) || device_lies_on(second, a) ||
	       (first && second && devices_share_a_disk(first, second));
}
