/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fake_kernel.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "tree.h"

#define PAGE_BYTES 4096
#define FIRST_ID 300
#define TIME_EXTEND 30
#define DELTA_BITS 27

struct fake_kernel fake;

struct offsets {
	uint32_t sector, sector_size, sectors, extra, rwbs, comm;
};

/* Newer kernels put the I/O priority before the flags, and have a longer array for those. */
static struct offsets offsets(void)
{
	if (fake.narrow)
		return (struct offsets){ 12, 4, 16, 20, 24, 32 };
	return (struct offsets){ 16, 8, 24, 28, 34, 44 };
}

const char *fake_format(enum io_event_kind kind)
{
	static char text[1024];
	struct offsets at = offsets();
	const char *extra = fake.narrow ? "errors" : "error";

#define FIELD(declaration) "\tfield:" declaration ";\toffset:%u;\tsize:%u;\tsigned:0;\n"
	snprintf(text, sizeof(text),
		 "name: %s\nID: %d\nformat:\n" FIELD("unsigned short common_type") FIELD(
			 "int common_pid") "\n" FIELD("dev_t dev") FIELD("sector_t sector")
			 FIELD("unsigned int nr_sector") FIELD("int %s") FIELD("char rwbs[%u]")
				 FIELD("char comm[16]") "\nprint fmt: \"%%d\", unknown(REC)\n",
		 event_table[kind].name, FIRST_ID + kind, 0, 2, 4, 4, 8, 4, at.sector,
		 at.sector_size, at.sectors, 4, kind == IO_EVENT_COMPLETE ? extra : "bytes",
		 at.extra, 4, at.comm - at.rwbs, at.rwbs, at.comm - at.rwbs, at.comm, 16);
#undef FIELD
	return text;
}

static void store(uint8_t *to, uint64_t value, size_t size, bool swap)
{
	bool big = swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

	for (size_t i = 0; i < size; i++)
		to[big ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

size_t fake_record(uint8_t record[64], const struct io_event *event, bool swap)
{
	struct offsets at = offsets();

	/* The kernel does not clear what follows a string. */
	memset(record, 'Z', 64);
	store(record, FIRST_ID + event->kind, 2, swap);
	store(record + 4, event->task.tid, 4, swap);
	store(record + 8, event->dev.major << 20 | event->dev.minor, 4, swap);
	store(record + at.sector, event->sector, at.sector_size, swap);
	store(record + at.sectors, event->sectors, 4, swap);
	store(record + at.extra,
	      event->kind == IO_EVENT_COMPLETE ? (uint32_t)event->error : event->command_bytes, 4,
	      swap);
	memcpy(record + at.rwbs, event->type.text, event->type.length + 1U);
	memcpy(record + at.comm, event->task.comm, strlen(event->task.comm) + 1);
	return at.comm + 16;
}

struct page {
	FILE *file;
	uint8_t bytes[PAGE_BYTES];
	size_t used;
	uint64_t time_ns, flags;
};

static void end_page(struct page *page)
{
	size_t word = fake.narrow ? 4 : 8;

	if (!page->used)
		return;
	store(page->bytes + 8, (page->used - 8 - word) | page->flags, word, false);
	fwrite(page->bytes, PAGE_BYTES, 1, page->file);
	page->used = page->flags = 0;
}

static void add_header(struct page *page, uint32_t type, uint64_t delta)
{
	uint64_t low = delta & ((1U << DELTA_BITS) - 1);
	bool big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

	store(page->bytes + page->used, big ? type << DELTA_BITS | low : low << 5 | type, 4, false);
	page->used += 4;
}

static void add_event(struct page *page, const struct io_event *event)
{
	uint8_t record[64];
	size_t size = fake_record(record, event, false);

	if (page->used + size + 12 > PAGE_BYTES)
		end_page(page);
	if (!page->used) {
		page->used = fake.narrow ? 12 : 16;
		page->time_ns = event->time_ns;
		store(page->bytes, page->time_ns, 8, false);
	}
	/* A marked page starts with a timestamp too, which hides the mark from libtraceevent. */
	if ((event->time_ns - page->time_ns) >> DELTA_BITS || (page->flags && page->used <= 16)) {
		add_header(page, TIME_EXTEND, event->time_ns - page->time_ns);
		store(page->bytes + page->used, (event->time_ns - page->time_ns) >> DELTA_BITS, 4,
		      false);
		page->used += 4;
		page->time_ns = event->time_ns;
	}
	add_header(page, (uint32_t)size / 4, event->time_ns - page->time_ns);
	memcpy(page->bytes + page->used, record, size);
	page->used += size;
	page->time_ns = event->time_ns;
}

static void build_cpu(const char *dir, uint32_t cpu)
{
	struct page page = { 0 };
	char stats[256];

	snprintf(stats, sizeof(stats),
		 "entries: 0\noverrun: %" PRIu64 "\ncommit overrun: 0\nnow ts: 900000.000000\n"
		 "dropped events: %" PRIu64 "\n",
		 cpu ? 0 : fake.overruns, cpu ? 0 : fake.dropped);
	tree_write(tree_path("%s/per_cpu/cpu%u/stats", dir, cpu), stats);
	page.file = fopen(tree_path("%s/per_cpu/cpu%u/trace_pipe_raw", dir, cpu), "w");
	if (!page.file)
		err(1, "trace_pipe_raw");
	for (size_t i = 0; i < fake.event_count; i++) {
		if ((fake.event_cpus ? fake.event_cpus[i] : 0) != cpu)
			continue;
		if (fake.overruns && i == fake.overrun_before) {
			end_page(&page);
			page.flags = UINT64_MAX << 31;
		}
		add_event(&page, &fake.events[i]);
	}
	end_page(&page);
	fclose(page.file);
}

/* It has the fields that the table asks for. */
static void build_writeback_event(const char *dir, enum io_event_kind kind)
{
	const struct event_descriptor *event = &event_table[kind];
	char format[1024], *end = format;
	uint32_t offset = 8;

	end += sprintf(end,
		       "name: %s\nID: %d\nformat:\n"
		       "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		       "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		       event->name, FIRST_ID + kind);
	for (const struct event_field *field = event->fields; field->role; field++, offset += 8) {
		if (field->name)
			end += sprintf(end, "\tfield:long %s;\toffset:%u;\tsize:8;\tsigned:0;\n",
				       field->name, offset);
	}
	sprintf(end, "\nprint fmt: \"\"\n");
	tree_write(tree_path("%s/events/writeback/%s/format", dir, event->name), format);
	tree_write(tree_path("%s/events/writeback/%s/enable", dir, event->name), "0");
	tree_write(tree_path("%s/events/writeback/%s/filter", dir, event->name), "none\n");
}

static void build_events(const char *dir, bool is_instance)
{
	char header[256];

	snprintf(header, sizeof(header),
		 "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		 "\tfield: local_t commit;\toffset:8;\tsize:%d;\tsigned:1;\n"
		 "\tfield: char data;\toffset:%d;\tsize:%d;\tsigned:0;\n",
		 fake.narrow ? 4 : 8, fake.narrow ? 12 : 16, PAGE_BYTES - (fake.narrow ? 12 : 16));
	tree_write(tree_path("%s/events/header_page", dir), header);
	tree_write(tree_path("%s/events/block/block_bio_queue/filter", dir), "none\n");
	tree_write(tree_path("%s/events/sched/sched_kthread_stop/filter", dir), "none\n");
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		const char *name = event_table[kind].name;
		const char *filter = tree_path("%s/events/block/%s/filter", dir, name);

		if (fake.writeback_events && event_table[kind].system &&
		    !strcmp(event_table[kind].system, "writeback"))
			build_writeback_event(dir, kind);
		if (!io_event_is(kind, EVENT_OF_REQUEST) ||
		    (kind == IO_EVENT_MERGE && !fake.merge_events) ||
		    (kind == IO_EVENT_ISSUE && fake.lacks_issue_event))
			continue;
		tree_write(tree_path("%s/events/block/%s/format", dir, name), fake_format(kind));
		tree_write(tree_path("%s/events/block/%s/enable", dir, name), "0");
		if (is_instance && fake.shared_filters)
			tree_link(filter, tree_path("tracing/events/block/%s/filter", name));
		else
			tree_write(filter, "none\n");
	}
}

static void build_buffer(const char *dir, bool is_instance)
{
	tree_write(tree_path("%s/tracing_on", dir), "1");
	tree_write(tree_path("%s/trace", dir), "");
	tree_write(tree_path("%s/set_event", dir), "");
	tree_write(tree_path("%s/current_tracer", dir), "nop\n");
	tree_write(tree_path("%s/buffer_size_kb", dir), "7 (expanded: 1408)");
	tree_write(tree_path("%s/trace_clock", dir),
		   fake.mono_clock ? "[local] global counter mono" : "[local] global counter");
	if (fake.options || !is_instance)
		tree_write(tree_path("%s/options/overwrite", dir), fake.dropped ? "0" : "1");
	if (fake.options)
		tree_write(tree_path("%s/buffer_percent", dir), "50");
	build_events(dir, is_instance);
	for (uint32_t cpu = 0; cpu < fake.cpus && is_instance == fake.instances; cpu++)
		build_cpu(dir, cpu);
}

struct live_config fake_kernel_build(void)
{
	static char tracing[PATH_MAX], sysfs[PATH_MAX], proc[PATH_MAX];
	char online[32];

	snprintf(online, sizeof(online), "0-%u\n", fake.cpus - 1);
	tree_write(tree_path("sys/devices/system/cpu/online"), online);
	tree_write(tree_path("proc/sys/kernel/osrelease"), fake.release ? fake.release : "6.1.0\n");
	build_buffer("tracing", false);
	if (fake.instances)
		tree_write(tree_path("tracing/instances/.keep"), "");
	snprintf(tracing, sizeof(tracing), "%s", tree_path("tracing"));
	snprintf(sysfs, sizeof(sysfs), "%s", tree_path("sys"));
	snprintf(proc, sizeof(proc), "%s", tree_path("proc"));
	return (struct live_config){
		.tracer = { .tracing_path = tracing, .sysfs_path = sysfs, .proc_path = proc },
		.duration_ns = 20 * NS_PER_MS,
	};
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker dictates these names */
__typeof__(tracefs_instance_create) __wrap_tracefs_instance_create, __real_tracefs_instance_create;
__typeof__(tracefs_instance_destroy) __wrap_tracefs_instance_destroy;
__typeof__(tracefs_event_file_write) __wrap_tracefs_event_file_write,
	__real_tracefs_event_file_write;

struct tracefs_instance *__wrap_tracefs_instance_create(const char *name)
{
	struct tracefs_instance *instance = __real_tracefs_instance_create(name);

	snprintf(fake.instance, sizeof(fake.instance), "tracing/instances/%s", name);
	build_buffer(fake.instance, true);
	return instance;
}

int __wrap_tracefs_instance_destroy(struct tracefs_instance *instance)
{
	tree_remove(tree_path("tracing/instances/%s", tracefs_instance_get_name(instance)));
	return 0;
}

int __wrap_tracefs_event_file_write(struct tracefs_instance *instance, const char *system,
				    const char *event, const char *file, const char *text)
{
	bool is_filter = !strcmp(file, "filter");

	if (!is_filter && !strcmp(text, "0"))
		usleep(fake.disabling_us);
	if (is_filter && !strcmp(text, "0"))
		return __real_tracefs_event_file_write(instance, system, event, file, "none\n");
	if (!is_filter || !fake.refuses_filters)
		return __real_tracefs_event_file_write(instance, system, event, file, text);
	__real_tracefs_event_file_write(instance, system, event, file,
					"dev\n^\nparse_error: Field not found\n");
	errno = EINVAL;
	return -1;
}
/* NOLINTEND(bugprone-reserved-identifier) */
