/* SPDX-License-Identifier: GPL-2.0-or-later */
/* check: sets up a run and takes it down again, to say what this machine can trace. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/machine/sysfs.h"
#include "kernel/tracefs/leftovers.h"
#include "kernel/tracefs/tracer.h"
#include "run/options.h"
#include "run/run.h"

enum {
	OPT_INPUT = LONG_ONLY,
	OPT_STATS
};

/* Not offered: one is refused with its reason, and scripts may pass the other, to no effect. */
static const struct option_spec options[] = {
	{ OPT_INPUT, "input", "FILE", NULL },
	{ OPT_STATS, "stats", NULL, NULL },
	{ 0 },
};

#define ROW(run, label, format, ...) \
	outbuf_printf(&(run)->out, "%-13s" format "\n", label, __VA_ARGS__)

static void describe_tracer(struct run *run, const struct tracer *tracer)
{
	const struct instance *instance = &tracer->instances[0];
	bool all_merges =
		(tracer->features & TRACE_MERGES) && (tracer->features & TRACE_FRONT_MERGES);

	ROW(run, "instances", "%s",
	    instance->borrowed ? "none; the top-level buffer is borrowed while it is idle" : "yes");
	ROW(run, "filters", "%s",
	    instance->own_filters ? "in the kernel" : "in user space; the kernel's are shared");
	ROW(run, "tracepoints", "issue, complete, requeue%s%s%s",
	    tracer->features & TRACE_INSERTS ? ", insert" : "; no insert, so -Q adds nothing",
	    tracer->features & TRACE_CREATIONS ? ", getrq" : "; no getrq, so owners may be wrong",
	    all_merges ? ", merges" : "; merges are inferred");
	ROW(run, "buffers", "%" PRIu64 " KiB for each of %" PRIu32 " CPUs", tracer->buffer_kb,
	    tracer->merge.ring_count);
}

static void sweep(struct run *run, struct tracefs_instance *top)
{
	struct leftovers leftovers = leftovers_sweep(top);
	char cause[LEFTOVER_CAUSE_SIZE];

	if (leftovers.kept)
		ROW(run, "leftovers", "%" PRIu32 " removed; %" PRIu32 " only switched off: %s",
		    leftovers.removed, leftovers.kept, leftovers_cause(&leftovers, cause));
	else
		ROW(run, "leftovers", "%" PRIu32 " removed", leftovers.removed);
}

/* The only sure test is to set up a real run. */
static void check_tracing(struct run *run)
{
	struct tracer_config config = { .wants = TRACE_INSERTS | TRACE_CREATIONS,
					.buffer_kb = run->buffer_kb };
	struct tracing_dir tracing;
	struct tracer tracer;

	if (tracing_dir_open(&tracing, NULL, &run->err)) {
		ROW(run, "tracefs", "%s", "not available");
		return;
	}
	ROW(run, "tracefs", "%s", tracing.where);
	sweep(run, tracing.top);
	tracing_dir_close(&tracing);
	if (!tracer_open(&tracer, &config, &run->err) && !tracer_record(&tracer, true, &run->err))
		describe_tracer(run, &tracer);
	tracer_close(&tracer);
}

static void list_device(struct run *run, const struct device_table *table,
			const struct device *device)
{
	char text[DEVICE_NAME_SIZE];

	outbuf_printf(&run->out, "%-12s %-8s ", device->name,
		      device_table_number(table, device->dev, text));
	if (!device->extent_count)
		outbuf_puts(&run->out, "no: it makes no block requests");
	else if (device_is_own_disk(device))
		outbuf_puts(&run->out,
			    sysfs_is_disk(&this_machine, device) ? "yes" : "yes (empty)");
	else
		for (uint32_t i = 0; i < device->extent_count; i++)
			outbuf_printf(&run->out, "%s %s%s", i ? "," : "yes, through",
				      device->extents[i].end == UINT64_MAX ? "" : "part of ",
				      device_table_name(table, device->extents[i].disk, text));
	outbuf_puts(&run->out, "\n");
}

static void list_devices(struct run *run)
{
	struct device_table table = { 0 };
	struct error err = { 0 };

	outbuf_printf(&run->out, "\n%-12s %-8s %s\n", "DEVICE", "NUMBER", "CAN BE TRACED");
	sysfs_list_devices(&this_machine, &table, &err);
	for (uint32_t i = 0; i < table.count; i++) {
		if (!sysfs_resolve(&this_machine, &table, table.devices[i], &err))
			list_device(run, &table, table.devices[i]);
	}
	if (err.failed)
		note("cannot list all devices: %s", err.text);
	device_table_free(&table);
}

static void check_main(struct run *run, int argc, char **argv)
{
	char text[128] = "unknown\n";
	int key;

	while ((key = options_next(run, argc, argv))) {
		if (key == OPT_INPUT)
			error_usage(&run->err, "check looks at this machine, and takes no --input");
		else if (key != OPT_STATS)
			options_unhandled(run, key);
	}
	options_expect_end(run, argc, argv);
	if (run->err.failed)
		return;
	file_read(AT_FDCWD, "/proc/sys/kernel/osrelease", text, sizeof(text));
	ROW(run, "kernel", "%.*s", (int)strcspn(text, "\n"), text);
	ROW(run, "privileges", "%s", geteuid() ? "not root" : "root");
	lockdown_mode(text, sizeof(text));
	ROW(run, "lockdown", "%s", text);
	check_tracing(run);
	list_devices(run);
	/* The reason follows on standard error, and a terminal need not show it twice. */
	if (run->err.failed && !isatty(STDOUT_FILENO))
		outbuf_printf(&run->out, "\nTracing does not work: %s.\n", run->err.text);
	else
		outbuf_printf(&run->out, "\nTracing %s.\n",
			      run->err.failed ? "does not work" : "works");
}

const struct command command_check = {
	.name = "check",
	.summary = "Say whether this machine can trace, and list its devices",
	.usage = "",
	.options = options,
	.examples = "  sudo blksnoop check\n",
	.shared_options = SHARED_BUFFER_SIZE,
	.main = check_main,
};
