/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/biosnoop_view.h"

#include <getopt.h>

#include "run/options.h"
#include "run/run.h"

static const struct option_spec options[] = {
	{ 'd', "disk", "DISK", "only this device: sdb, 8,16, a partition, a mount" },
	{ 'm', "min", "MS", "hide faster requests" },
	{ 'P', "pattern", NULL, "mark each request sequential (S) or random (R)" },
	{ 'Q', "queue", NULL, "add the time from creation to issue" },
	{ 'Q', "queued", NULL, NULL },
	{ 't', "timestamp", NULL, "print wall-clock time" },
	{ 0 },
};

static void biosnoop_main(struct run *run, int argc, char **argv)
{
	struct biosnoop_view view = { 0 };
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case 'm':
			view.min_latency_ns = option_milliseconds("-m", optarg, &run->err);
			break;
		case 'P':
			view.show_pattern = true;
			break;
		case 'Q':
			view.show_queue = true;
			break;
		case 't':
			view.wall_clock = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	options_take_duration(run, argc, argv);
	biosnoop_view_init(&view, &run->out);
	run_sink(run, &view.sink, &run->out);
	biosnoop_view_free(&view);
}

const struct command command_biosnoop = {
	.name = "biosnoop",
	.aliases = (const char *const[]){ "biosnoop", NULL },
	.summary = "Print one row for each request, with the process that asked",
	.usage = "[-Q] [-P] [-d DISK] [-m MS] [-t] [duration]",
	.options = options,
	.examples =
		"  blksnoop biosnoop                        every request, until Ctrl-C\n"
		"  blksnoop biosnoop -Q -d sdb 10           sdb for ten seconds, with queue time\n"
		"  blksnoop biosnoop -t -m 20               20 ms or slower, by the wall clock\n",
	.shared_options = SHARED_TRACING,
	.main = biosnoop_main,
};
