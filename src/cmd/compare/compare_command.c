/* SPDX-License-Identifier: GPL-2.0-or-later */
/* compare: reads two inputs in turn, and says what changed between them. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/compare/comparison.h"
#include "run/options.h"
#include "run/run.h"

enum {
	OPT_JSON = LONG_ONLY
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device; may be repeated" },
	{ OPT_JSON, "json", NULL, "print JSON instead of text" },
	{ 0 },
};

static int read_side(struct run *run, struct side *side)
{
	run->input = side->input;
	run_sink(run, &side->report.ledger.sink, &run->out);
	run_close_source(run);
	return run->err.failed ? -1 : 0;
}

static void compare(struct run *run, const char *before, const char *after, bool json)
{
	struct comparison *comparison = alloc_zeroed(1, sizeof(*comparison), &run->err);

	if (!comparison)
		return;
	run->shows_progress = true;
	run->needs_whole_input = true;
	side_init(&comparison->before, before);
	side_init(&comparison->after, after);
	if (!read_side(run, &comparison->before) && !read_side(run, &comparison->after) &&
	    !comparison_judge(comparison, &run->err))
		(json ? comparison_write_json : comparison_write_text)(comparison, &run->out);
	free(comparison->devices);
	side_free(&comparison->before);
	side_free(&comparison->after);
	free(comparison);
}

static void compare_main(struct run *run, int argc, char **argv)
{
	bool json = false;
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case OPT_JSON:
			json = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	if (argc - optind != 2)
		error_usage(&run->err, "name two inputs, one from before and one from after");
	else if (!strcmp(argv[optind], "-") && !strcmp(argv[optind + 1], "-"))
		error_usage(&run->err, "only one of the inputs can be standard input");
	else if (!run->err.failed)
		compare(run, argv[optind], argv[optind + 1], json);
}

const struct command command_compare = {
	.name = "compare",
	.summary = "Say whether latency got better or worse between two runs",
	.usage = "BEFORE AFTER",
	.options = options,
	.examples = "  blksnoop compare before.blk after.blk\n"
		    "  blksnoop compare --since 10 old.log new.blk     leave out the warm-up\n",
	.shared_options = SHARED_CUT | SHARED_STATS,
	.main = compare_main,
};
