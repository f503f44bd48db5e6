/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iolatency_view.h"

#include <getopt.h>
#include <stdio.h>

#include "run/options.h"
#include "run/run.h"

enum {
	OPT_MICROSECONDS = LONG_ONLY
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device: 8,16, sdb, a partition, a mount" },
	{ 'i', "iotype", "GLOB", "only these types, such as '*R*' for reads" },
	{ 'Q', "queue", NULL, "start at the insert, so that queue time counts" },
	{ 'T', "timestamp", NULL, "print the time above each histogram" },
	{ OPT_MICROSECONDS, "microseconds", NULL, "count in microseconds, not milliseconds" },
	{ 0 },
};

static void iolatency_main(struct run *run, int argc, char **argv)
{
	struct iolatency_view view = { 0 };
	const char *interval;
	char banner[128];
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case 'i':
			run->selection.type_glob = option_type_glob(optarg, &run->err);
			break;
		case 'Q':
			view.origin = run->selection.origin = IO_FROM_QUEUE;
			break;
		case 'T':
			view.show_time = true;
			break;
		case OPT_MICROSECONDS:
			view.microseconds = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	interval = optind < argc ? argv[optind++] : "1";
	view.intervals.length_ns = option_seconds("the interval", interval, NS_PER_MS, &run->err);
	if (optind < argc)
		view.intervals.limit =
			option_integer("the count", argv[optind++], 0, UINT32_MAX, &run->err);
	options_expect_end(run, argc, argv);
	snprintf(banner, sizeof(banner), "Tracing block I/O. Output every %.32s seconds.%s",
		 interval, view.intervals.limit ? "" : " Ctrl-C to end.");
	view.banner = banner;
	iolatency_view_init(&view, &run->out);
	run_sink(run, &view.sink, &run->out);
}

const struct command command_iolatency = {
	.name = "iolatency",
	.aliases = (const char *const[]){ "iolatency", "iolatency-perf", NULL },
	.summary = "Print a histogram of latency for each interval",
	.usage = "[-hQT] [-d device] [-i iotype] [interval [count]]",
	.options = options,
	.examples =
		"  blksnoop iolatency                       one histogram a second\n"
		"  blksnoop iolatency -QT 5 2               two of five seconds, with queue time\n"
		"  blksnoop iolatency --microseconds -d nvme0n1\n",
	.shared_options = SHARED_TRACING,
	.main = iolatency_main,
};
