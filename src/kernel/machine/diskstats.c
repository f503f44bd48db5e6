/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/diskstats.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text/number.h"

/* The columns that we use, as in the kernel's Documentation/admin-guide/iostats.rst. */
enum column {
	COLUMN_MAJOR = 0,
	COLUMN_MINOR = 1,
	COLUMN_NAME = 2,
	COLUMN_READS = 3,
	COLUMN_READ_SECTORS = 5,
	COLUMN_READ_MS = 6,
	COLUMN_WRITES = 7,
	COLUMN_WRITTEN_SECTORS = 9,
	COLUMN_WRITE_MS = 10,
	COLUMN_IN_FLIGHT = 11,
	COLUMN_DISCARDS = 14, /* from Linux 4.18 on */
	COLUMN_DISCARD_MS = 17,
	COLUMN_FLUSHES = 18, /* from 5.5 on */
	COLUMN_FLUSH_MS = 19,
	COLUMNS,
};

/* 0 for a column that this kernel lacks. */
static uint64_t number_of(const char *word)
{
	uint64_t number;

	return word && parse_u64(word, &number) ? number : 0;
}

static bool parse_row(char *line, struct diskstats_row *row)
{
	static const struct {
		enum column count, ms;
	} ops[] = { { COLUMN_READS, COLUMN_READ_MS },
		    { COLUMN_WRITES, COLUMN_WRITE_MS },
		    { COLUMN_DISCARDS, COLUMN_DISCARD_MS },
		    { COLUMN_FLUSHES, COLUMN_FLUSH_MS } };
	const char *words[COLUMNS];
	char *rest;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = strtok_r(i ? NULL : line, " \n", &rest);
	if (!words[COLUMN_IN_FLIGHT])
		return false;
	snprintf(row->name, sizeof(row->name), "%s", words[COLUMN_NAME]);
	row->completed = row->spent_ms = 0;
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		row->completed += number_of(words[ops[i].count]);
		row->spent_ms += (uint32_t)number_of(words[ops[i].ms]);
	}
	return parse_u64(words[COLUMN_IN_FLIGHT], &row->in_flight) &&
	       scan_u32(words[COLUMN_MAJOR], &row->dev.major) &&
	       scan_u32(words[COLUMN_MINOR], &row->dev.minor) &&
	       parse_u64(words[COLUMN_READ_SECTORS], &row->counters.read_sectors) &&
	       parse_u64(words[COLUMN_WRITTEN_SECTORS], &row->counters.written_sectors);
}

void diskstats_read_file(struct diskstats *stats, const char *path)
{
	FILE *file = file_open_stream(AT_FDCWD, path);
	struct error ignored = { 0 };
	char line[1024];

	while (file && fgets(line, sizeof(line), file)) {
		struct diskstats_row row, *rows;

		if (!parse_row(line, &row))
			continue;
		rows = alloc_grow(stats->rows, stats->count, sizeof(row), &ignored);
		if (!rows)
			break;
		stats->rows = rows;
		rows[stats->count++] = row;
	}
	if (file)
		fclose(file);
}

void diskstats_read(struct diskstats *stats)
{
	diskstats_read_file(stats, "/proc/diskstats");
}

void diskstats_free(struct diskstats *stats)
{
	free(stats->rows);
	*stats = (struct diskstats){ 0 };
}

const struct diskstats_row *diskstats_find(const struct diskstats *stats, struct io_dev dev,
					   uint32_t hint)
{
	for (uint32_t i = 0; i < stats->count; i++) {
		const struct diskstats_row *row = &stats->rows[(hint + i) % stats->count];

		if (io_dev_equal(row->dev, dev))
			return row;
	}
	return NULL;
}

/* A 32-bit kernel's counters wrap. */
static uint64_t increase(uint64_t from, uint64_t to)
{
	return to >= from ? to - from : (uint32_t)(to - from);
}

static struct io_counters difference(const struct io_counters *from, const struct io_counters *to)
{
	return (struct io_counters){
		.read_sectors = increase(from->read_sectors, to->read_sectors),
		.written_sectors = increase(from->written_sectors, to->written_sectors),
	};
}

void diskstats_compare(const struct diskstats readings[4], struct device_table *devices)
{
	for (uint32_t i = 0; i < readings[0].count; i++) {
		const struct diskstats_row *row = &readings[0].rows[i];
		const struct diskstats_row *started = diskstats_find(&readings[1], row->dev, i);
		const struct diskstats_row *stopping = diskstats_find(&readings[2], row->dev, i);
		const struct diskstats_row *stopped = diskstats_find(&readings[3], row->dev, i);
		struct device *device = device_table_find(devices, row->dev);

		if (!device || !started || !stopping || !stopped)
			continue;
		device->counted = true;
		device->least = difference(&started->counters, &stopping->counters);
		device->most = difference(&row->counters, &stopped->counters);
	}
}
