/* SPDX-License-Identifier: GPL-2.0-or-later */
/* watch: runs until it is stopped, and tells of each incident. */
#include <getopt.h>
#include <signal.h>
#include <unistd.h>

#include "cmd/watch/digest.h"
#include "cmd/watch/follower.h"
#include "cmd/watch/metrics/metrics.h"
#include "cmd/watch/watch.h"
#include "run/options.h"

#define DEFAULT_INTERVAL_NS (10 * NS_PER_S)
#define LEAST_INTERVAL_NS (100 * NS_PER_MS)

enum {
	OPT_DIR = LONG_ONLY,
	OPT_SLOW,
	OPT_KEEP,
	OPT_MAX_SIZE,
	OPT_JSON,
	OPT_PROMETHEUS,
	OPT_IOPS,
	OPT_BANDWIDTH,
	OPT_DIGEST,
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device; may be repeated" },
	{ OPT_DIR, "dir", "DIR", "save a capture and a report of each incident here" },
	{ OPT_SLOW, "slow", "TIME", "a wait this long is an incident (500ms)" },
	{ OPT_KEEP, "keep", "TIME", "save this much from before an incident (60s)" },
	{ OPT_MAX_SIZE, "max-size", "MB", "remove the oldest incidents beyond this (256)" },
	{ OPT_JSON, "json", NULL, "print a JSON object for each incident" },
	{ OPT_PROMETHEUS, "prometheus", "FILE", "keep metrics here, for node_exporter" },
	{ 'i', "interval", "INTERVAL", "replace that file this often (10s)" },
	{ OPT_IOPS, "iops", "N", "count the requests beyond this rate as bursts" },
	{ OPT_BANDWIDTH, "bandwidth", "MB/S", "the same, in MiB a second" },
	{ OPT_DIGEST, "digest", "DIR", "do not trace; sum up the incidents saved here" },
	{ 0 },
};

struct job {
	struct watch_options options;
	struct metrics_options metrics;
	const char *digest_dir;
	bool has_tracing_option;
};

static void take_option(struct run *run, struct job *job, int key)
{
	struct error *err = &run->err;

	job->has_tracing_option |= key != OPT_DIGEST && key != OPT_JSON;
	switch (key) {
	case OPT_DIGEST:
		job->digest_dir = optarg;
		break;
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
	case OPT_PROMETHEUS:
		job->metrics.path = optarg;
		break;
	case 'i':
		job->metrics.interval_ns = option_seconds("-i", optarg, LEAST_INTERVAL_NS, err);
		break;
	case OPT_IOPS:
		job->metrics.iops = option_integer("--iops", optarg, 1, UINT32_MAX, err);
		break;
	case OPT_BANDWIDTH:
		job->metrics.bytes_per_s = option_mebibytes("--bandwidth", optarg, err);
		break;
	default:
		options_unhandled(run, key);
	}
}

/* The end of a pipeline ends the run only if the lines are all that it yields. */
static int output_to_stop_with(const struct job *job)
{
	return job->options.dir || job->metrics.path || isatty(STDOUT_FILENO) ? -1 : STDOUT_FILENO;
}

static void run_watch(struct run *run, struct job *job)
{
	struct watch *watch = watch_new(run, &job->options);
	struct sink *sinks = watch ? watch_sinks(watch) : NULL;
	struct metrics *metrics = NULL;

	if (watch && job->metrics.path)
		metrics = metrics_new(run, &job->metrics, watch_incident_count(watch));
	if (metrics)
		sink_append(sinks, metrics_sink(metrics));
	run->describes_devices = true;
	run->dozes = true;
	run->stdout_is_data = job->options.json;
	if (sinks && !run_open(run, sinks, output_to_stop_with(job)))
		run_sink(run, sinks, &run->out);
	metrics_end(metrics);
	watch_end(watch);
}

static void check_metrics_options(struct metrics_options *metrics, struct error *err)
{
	if (!metrics->path && (metrics->interval_ns || metrics->iops || metrics->bytes_per_s))
		error_usage(err,
			    "-i, --iops and --bandwidth are for metrics; add --prometheus FILE");
	if (!metrics->interval_ns)
		metrics->interval_ns = DEFAULT_INTERVAL_NS;
}

static void run_digest(struct run *run, const struct job *job)
{
	if (job->has_tracing_option || run->input || run->duration_ns || run->light ||
	    run->buffer_kb || run->stats || run->selection.cgroup[0] ||
	    run->since.kind != MOMENT_NONE || run->until.kind != MOMENT_NONE)
		error_usage(&run->err, "--digest reads a whole folder, and goes only with --json");
	if (!run->err.failed)
		digest_write(job->digest_dir, job->options.json, &run->out, &run->err);
}

static void watch_main(struct run *run, int argc, char **argv)
{
	struct job job = {
		.options = { .slow_ns = 500 * NS_PER_MS,
			     .keep_ns = 60 * NS_PER_S,
			     .max_bytes = 256 * MIB },
	};
	int key;

	while ((key = options_next(run, argc, argv)))
		take_option(run, &job, key);
	options_take_duration(run, argc, argv);
	if (job.digest_dir) {
		run_digest(run, &job);
		return;
	}
	signal(SIGHUP, SIG_IGN);
	check_metrics_options(&job.metrics, &run->err);
	for (bool again = !run->err.failed; again;) {
		struct follower follower;

		follower_begin(&follower, run);
		run_watch(run, &job);
		again = follower_end(&follower);
	}
}

const struct command command_watch = {
	.name = "watch",
	.summary = "Keep running, and save the evidence whenever a disk is slow",
	.usage = "[--json] [duration]\n"
		 "       blksnoop watch --digest DIR [--json]",
	.options = options,
	.examples =
		"  blksnoop watch --dir /var/log/blksnoop   catch the stall that comes at night\n"
		"  blksnoop watch --digest incidents        what keeps coming back?\n"
		"  blksnoop watch -d /data --slow 100ms     only print a line for each\n"
		"  blksnoop watch --prometheus /var/lib/prometheus/node-exporter/blksnoop.prom\n",
	.shared_options = SHARED_TRACING | SHARED_LIGHT,
	.main = watch_main,
};
