/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/ioburst/ioburst.h"

#include <getopt.h>

#include "render/units.h"
#include "run/options.h"
#include "run/run.h"

#define DEFAULT_IOPS 3000
#define DEFAULT_BANDWIDTH (125 * MIB)
#define SMALL_REQUEST_BYTES (4 * KIB)

enum {
	OPT_BANDWIDTH = LONG_ONLY,
	OPT_IOPS,
	OPT_WINDOW,
	OPT_JSON
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "watch this device; may be repeated" },
	{ OPT_BANDWIDTH, "bandwidth", "MB/S", "the limit in MiB a second (125)" },
	{ OPT_IOPS, "iops", "N", "the limit in requests a second (3000)" },
	{ OPT_WINDOW, "window", "SECONDS", "judge over this time; the limits scale (1)" },
	{ 'c', "count", "COUNT", "end after this many intervals" },
	{ 'i', "interval", "SECONDS", "time between tables (1)" },
	{ 'v', "verbose", NULL, "print each burst request; twice, every request" },
	{ 'p', "pid", "PIDS", "only these processes, with all their threads" },
	{ 'm', "milliseconds", NULL, "show latency in milliseconds" },
	{ 's', "seconds", NULL, "show latency in seconds" },
	{ 'u', "microseconds", NULL, "show latency in microseconds" },
	{ 'n', "nanoseconds", NULL, "show latency in nanoseconds" },
	{ 'H', "humanized", NULL, "pick a unit for each figure (the default)" },
	{ OPT_JSON, "json", NULL, "print one JSON object for each table" },
	{ 0 },
};

static void set_unit(struct ioburst_view *view, enum time_unit unit, struct error *err)
{
	if (view->unit_given && view->unit != unit)
		error_usage(err, "give only one of -m, -s, -u, -n and -H");
	view->unit_given = true;
	view->unit = unit;
}

/* If a window may not hold even one request, the lightest load is all bursts. */
static uint64_t lengthen_window(uint64_t window_ns, uint64_t iops, uint64_t bandwidth)
{
	uint64_t least_ns = max_u64((NS_PER_S - 1) / iops + 1,
				    (SMALL_REQUEST_BYTES * NS_PER_S - 1) / bandwidth + 1);

	if (window_ns >= least_ns)
		return window_ns;
	note("the limits allow less than one request in a window; lengthening it to %s",
	     duration_words(least_ns).text);
	return least_ns;
}

static void ioburst_main(struct run *run, int argc, char **argv)
{
	struct ioburst_view view = { .format = &ioburst_text, .intervals.length_ns = NS_PER_S };
	uint64_t iops = DEFAULT_IOPS, bandwidth = DEFAULT_BANDWIDTH, window_ns = NS_PER_S;
	struct error *err = &run->err;
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case OPT_BANDWIDTH:
			bandwidth = option_mebibytes("--bandwidth", optarg, err);
			break;
		case OPT_IOPS:
			iops = option_integer("--iops", optarg, 1, UINT32_MAX, err);
			break;
		case OPT_WINDOW:
			window_ns = option_seconds("--window", optarg, NS_PER_US, err);
			break;
		case 'c':
			view.intervals.limit = option_integer("-c", optarg, 0, UINT32_MAX, err);
			break;
		case 'i':
			view.intervals.length_ns = option_seconds("-i", optarg, NS_PER_MS, err);
			break;
		case 'v':
			view.verbosity++;
			break;
		case 'p':
			options_take_pids(run, optarg);
			break;
		case OPT_JSON:
			view.format = &ioburst_json;
			break;
		case 'm':
			set_unit(&view, UNIT_MS, err);
			break;
		case 's':
			set_unit(&view, UNIT_S, err);
			break;
		case 'u':
			set_unit(&view, UNIT_US, err);
			break;
		case 'n':
			set_unit(&view, UNIT_NS, err);
			break;
		case 'H':
			set_unit(&view, UNIT_HUMAN, err);
			break;
		default:
			options_unhandled(run, key);
		}
	}
	options_expect_end(run, argc, argv);
	run->prefers_data_disks = true;
	run->selection.origin = IO_FROM_CREATION;
	if (!err->failed)
		window_ns = lengthen_window(window_ns, iops, bandwidth);
	view.limits = burst_limits_scaled(iops, bandwidth, window_ns);
	ioburst_view_init(&view, &run->out, run->selection.pid_count);
	run_sink(run, &view.sink, &run->out);
	ioburst_view_free(&view);
}

const struct command command_ioburst = {
	.name = "ioburst",
	.aliases = (const char *const[]){ "ioburst", NULL },
	.summary = "Count the requests that exceed an IOPS or bandwidth limit",
	.usage = "",
	.options = options,
	.examples = "  blksnoop ioburst -c 10                   ten tables, then the histograms\n"
		    "  blksnoop ioburst -d nvme1n1 -v           and a line for each burst request\n"
		    "  blksnoop ioburst --iops 16000 --bandwidth 500 --window 0.1\n",
	.shared_options = SHARED_TRACING,
	.main = ioburst_main,
};
