/* SPDX-License-Identifier: GPL-2.0-or-later */
/* watch: runs until it is stopped, and tells of each incident. */
#include <getopt.h>
#include <signal.h>
#include <unistd.h>

#include "cmd/watch/watch.h"
#include "run/options.h"

enum {
	OPT_DIR = LONG_ONLY,
	OPT_SLOW,
	OPT_KEEP,
	OPT_MAX_SIZE,
	OPT_JSON,
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device; may be repeated" },
	{ OPT_DIR, "dir", "DIR", "save a capture and a report of each incident here" },
	{ OPT_SLOW, "slow", "TIME", "a wait this long is an incident (500ms)" },
	{ OPT_KEEP, "keep", "TIME", "save this much from before an incident (60s)" },
	{ OPT_MAX_SIZE, "max-size", "MB", "remove the oldest incidents beyond this (256)" },
	{ OPT_JSON, "json", NULL, "print a JSON object for each incident" },
	{ 0 },
};

struct job {
	struct watch_options options;
};

static void take_option(struct run *run, struct job *job, int key)
{
	struct error *err = &run->err;

	switch (key) {
	case 'd':
		run_add_device(run, optarg);
		break;
	case OPT_DIR:
		job->options.dir = optarg;
		break;
	case OPT_SLOW:
		job->options.slow_ns = option_milliseconds("--slow", optarg, err);
		if (!job->options.slow_ns)
			error_usage(err, "--slow must be more than 0");
		break;
	case OPT_KEEP:
		job->options.keep_ns = option_seconds("--keep", optarg, 1, err);
		break;
	case OPT_MAX_SIZE:
		job->options.max_bytes =
			option_integer("--max-size", optarg, 1, UINT32_MAX, err) * MIB;
		break;
	case OPT_JSON:
		job->options.json = true;
		break;
	default:
		options_unhandled(run, key);
	}
}

/* The end of a pipeline ends the run only if the lines are all that it yields. */
static int output_to_stop_with(const struct job *job)
{
	return job->options.dir || isatty(STDOUT_FILENO) ? -1 : STDOUT_FILENO;
}

static void run_watch(struct run *run, struct job *job)
{
	struct watch *watch = watch_new(run, &job->options);
	struct sink *sinks = watch ? watch_sinks(watch) : NULL;

	run->describes_devices = true;
	run->stdout_is_data = job->options.json;
	if (sinks && !run_open(run, sinks, output_to_stop_with(job)))
		run_sink(run, sinks, &run->out);
	watch_end(watch);
}

static void watch_main(struct run *run, int argc, char **argv)
{
	struct job job = {
		.options = { .slow_ns = 500 * NS_PER_MS,
			     .keep_ns = 60 * NS_PER_S,
			     .max_bytes = 256 * MIB },
	};
	int key;

	signal(SIGHUP, SIG_IGN);
	while ((key = options_next(run, argc, argv)))
		take_option(run, &job, key);
	options_take_duration(run, argc, argv);
	if (!run->err.failed)
		run_watch(run, &job);
}

const struct command command_watch = {
	.name = "watch",
	.summary = "Keep running, and save the evidence whenever a disk is slow",
	.usage = "[-d DEVICE]... [--dir DIR] [--slow TIME] [--keep TIME]\n"
		 "                      [--max-size MB] [--json] [duration]",
	.options = options,
	.examples =
		"  blksnoop watch --dir /var/log/blksnoop   catch the stall that comes at night\n"
		"  blksnoop watch -d /data --slow 100ms     only print a line for each\n",
	.shared_options = SHARED_TRACING | SHARED_LIGHT,
	.main = watch_main,
};
