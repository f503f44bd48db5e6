/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_view.h"

#include <getopt.h>
#include <stdio.h>

#include "run/options.h"
#include "run/run.h"

enum {
	OPT_MIN_LATENCY = LONG_ONLY,
	OPT_JSON
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device: 8,16, sdb, a partition, a mount" },
	{ 'i', "iotype", "GLOB", "only these types, such as '*R*' for reads" },
	{ 'n', "name", "REGEX", "only tasks whose name matches" },
	{ 'p', "pid", "PID", "only this thread" },
	{ 'Q', "queue", NULL, "start at the insert, so that queue time counts" },
	{ 's', "start", NULL, "add the start time" },
	{ 't', "end", NULL, "add the completion time" },
	{ OPT_MIN_LATENCY, "min-latency", "MS", "hide faster requests" },
	{ OPT_JSON, "json", NULL, "print one JSON object for each request" },
	{ 0 },
};

static void make_banner(char *banner, size_t size, const char *pid, const char *name,
			const char *duration)
{
	char who[512] = "";

	if (pid)
		snprintf(who, sizeof(who), " issued by PID %.32s", pid);
	else if (name)
		snprintf(who, sizeof(who), " issued by process name \"%.400s\"", name);
	if (duration)
		snprintf(banner, size, "Tracing block I/O%s for %.32s seconds (buffered)...", who,
			 duration);
	else
		snprintf(banner, size, "Tracing block I/O%s. Ctrl-C to end.", who);
}

static void iosnoop_main(struct run *run, int argc, char **argv)
{
	struct selection *selection = &run->selection;
	struct iosnoop_view view = { 0 };
	const char *pid = NULL, *name = NULL;
	char banner[1024];
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case 'i':
			selection->type_glob = option_type_glob(optarg, &run->err);
			break;
		case 'n':
			name = optarg;
			selection_set_name(selection, name, &run->err);
			break;
		case 'p':
			pid = optarg;
			selection->has_tid = true;
			selection->tid =
				(uint32_t)option_integer("-p", pid, 0, INT32_MAX, &run->err);
			break;
		case 'Q':
			view.origin = selection->origin = IO_FROM_QUEUE;
			break;
		case 's':
			view.show_start = true;
			break;
		case 't':
			view.show_end = true;
			break;
		case OPT_MIN_LATENCY:
			selection->min_latency_ns =
				option_milliseconds("--min-latency", optarg, &run->err);
			break;
		case OPT_JSON:
			view.json = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	if (pid && name)
		error_usage(&run->err, "give either -p or -n, not both");
	make_banner(banner, sizeof(banner), pid, name, optind < argc ? argv[optind] : NULL);
	options_take_duration(run, argc, argv);
	view.banner = banner;
	iosnoop_view_init(&view, &run->out);
	run_sink(run, &view.sink, &run->out);
}

const struct command command_iosnoop = {
	.name = "iosnoop",
	.aliases = (const char *const[]){ "iosnoop", "iosnoop-perf", NULL },
	.summary = "Print one row for each request, with its latency",
	.usage = "[-hQst] [-d device] [-i iotype] [-p PID] [-n name]\n"
		 "                        [duration]",
	.options = options,
	.examples = "  blksnoop iosnoop -ts 10                  ten seconds, with times\n"
		    "  blksnoop iosnoop -Q -d sdb -i '*W*'      writes to sdb, with queue time\n"
		    "  blksnoop iosnoop --min-latency 50        only the slow ones\n"
		    "  blksnoop iosnoop -ts --input run.blk     from a capture\n",
	.shared_options = SHARED_TRACING,
	.main = iosnoop_main,
};
