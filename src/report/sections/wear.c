/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who wears each device out, and how fast. */
#include "wear/wear.h"

#include "render/prose.h"
#include "report/section.h"

static const struct wear_writer *writer_of(const void *row)
{
	return row;
}

static const char *path_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return writer_of(row)->path ? writer_of(row)->path : "";
}

static bool lacks_comm(const void *row, const void *context)
{
	(void)context;
	return !writer_of(row)->comm[0];
}

static bool lacks_pid(const void *row, const void *context)
{
	(void)context;
	return !writer_of(row)->pid;
}

static bool lacks_path(const void *row, const void *context)
{
	(void)context;
	return !writer_of(row)->path;
}

static bool lacks_own_bytes(const void *row, const void *context)
{
	(void)context;
	return !writer_of(row)->application_bytes;
}

static bool lacks_syncs(const void *row, const void *context)
{
	return !writer_of(row)->syncs &&
	       !(((const struct report_summary *)context)->measured & TRACE_SYNCS);
}

static bool wrote_once(const void *row, const void *context)
{
	(void)context;
	return !writer_of(row)->repeats;
}

#define FIELD(member, KIND) COLUMN_FIELD(struct wear_writer, member, KIND)

static const struct column columns[] = {
	{ "process", "comm", FIELD(comm, TEXT), .is_absent = lacks_comm },
	{ NULL, "pid", FIELD(pid, ID), .is_absent = lacks_pid },
	{ "file", "path", .text = path_text, .keeps_end = true, .is_absent = lacks_path },
	{ "wrote", "application_bytes", FIELD(application_bytes, BYTES),
	  .is_absent = lacks_own_bytes },
	{ "sent", "device_bytes", FIELD(device_bytes, BYTES) },
	{ NULL, "shared_bytes", FIELD(shared_bytes, BYTES) },
	{ "syncs", "syncs", FIELD(syncs, COUNT), .is_absent = lacks_syncs },
	{ "a day", "bytes_per_day", FIELD(bytes_per_day, BYTE_RATE), .is_absent = wrote_once },
};

static struct wear_disk_summary find_disk(const struct wear_summary *wear, struct io_dev dev)
{
	for (uint32_t i = 0; i < wear->count; i++) {
		if (io_dev_equal(wear->disks[i].dev, dev))
			return wear->disks[i];
	}
	return (struct wear_disk_summary){ 0 };
}

static struct table table_of(const struct report_summary *summary,
			     const struct wear_disk_summary *disk)
{
	struct table table = TABLE_OF(columns, disk->writers, disk->count);

	table.context = summary;
	return table;
}

static void add_writer(struct prose *prose, const struct wear_writer *writer, const char *device)
{
	uint64_t own = writer->application_bytes;

	prose_add(prose, "%s wrote", name_words(writer->comm).text);
	if (own)
		prose_add(prose, " %s", size_words((double)own).text);
	if (writer->path)
		prose_add(prose, " to %s", name_words(writer->path).text);
	prose_add(prose, ", and %s was sent %s for it", device,
		  size_words((double)writer->device_bytes).text);
	if (own && writer->device_bytes >= 2 * own)
		prose_add(prose, " (%s times)", count_words(writer->device_bytes / own).text);
	if (!writer->repeats) {
		prose_add(prose, ", once. ");
		return;
	}
	prose_add(prose, ": %s a day. ", size_words(writer->bytes_per_day).text);
	if (own && writer->syncs && writer->device_bytes >= 2 * own)
		prose_add(prose, "It syncs every %s. ",
			  size_words((double)own / (double)writer->syncs).text);
}

static void write_disk(struct page *page, const struct report_summary *summary,
		       const struct wear_disk_summary *disk, const char *name)
{
	uint64_t duration_ns = summary->wear->duration_ns;
	struct prose prose = { "" };

	if (disk->count && disk->writers[0].pid + disk->writers[0].application_bytes)
		add_writer(&prose, disk->writers, name);
	prose_add(&prose, "In all, %s was sent %s in %s: %s a day", name,
		  size_words((double)disk->bytes).text, duration_words(duration_ns).text,
		  size_words(wear_per_day(disk->bytes, duration_ns)).text);
	if (disk->once_bytes > disk->bytes / 10 && (summary->measured & TRACE_CAUSES))
		prose_add(
			&prose, ", or %s without what was written only once",
			size_words(wear_per_day(disk->bytes - disk->once_bytes, duration_ns)).text);
	prose_add(&prose, ".");
	page->ops->paragraph(page, "Wear", prose.text);
	if (disk->count && (summary->measured & TRACE_CAUSES))
		page_write_list(page, "", table_of(summary, disk), disk->count, "smaller");
}

static void wear_page(struct page *page, const struct report_summary *summary)
{
	struct prose prose = { "" };
	bool has_writes = false;

	if (!summary->wear)
		return;
	for (uint32_t i = 0; i < summary->device_count; i++) {
		struct wear_disk_summary disk = find_disk(summary->wear, summary->devices[i].dev);

		if (disk.bytes)
			write_disk(page, summary, &disk, summary->devices[i].name);
		has_writes |= disk.bytes > 0;
	}
	if (!has_writes)
		prose_add(&prose, "Nothing was written to a disk. ");
	if (summary->wear->duration_ns < WEAR_LEAST_NS)
		prose_add(&prose,
			  "This run is too short to scale to a day: data may stay in memory "
			  "for a minute, so trace for several. ");
	if (summary->audit.lost_events)
		prose_add(&prose, "Events were lost, so these figures are too low. ");
	if (!(summary->measured & TRACE_WRITES))
		prose_add(&prose,
			  "What each process wrote was not measured; record --wear keeps it. ");
	prose_add(&prose, "The flash's own write amplification comes on top, and cannot be seen.");
	page->ops->paragraph(page, has_writes ? "" : "Wear", prose.text);
}

static void wear_json(struct json *json, const struct report_summary *summary,
		      const struct device_summary *device)
{
	struct wear_disk_summary disk;
	struct table table;

	if (!summary->wear)
		return;
	disk = find_disk(summary->wear, device->dev);
	table = table_of(summary, &disk);
	json_open(json, "wear", '{');
	json_u64(json, "device_bytes", disk.bytes);
	json_real(json, "bytes_per_day", wear_per_day(disk.bytes, summary->wear->duration_ns), 0);
	json_bool(json, "too_short", summary->wear->duration_ns < WEAR_LEAST_NS);
	table_write_json(&table, json, "writers");
	json_u64(json, "other_bytes", disk.other_bytes);
	json_close(json, '}');
}

const struct section section_wear = {
	.end_page = wear_page,
	.brief_page = wear_page,
	.device_json = wear_json,
};
