/* SPDX-License-Identifier: GPL-2.0-or-later */
/* export: writes the requests of any input in another tool's format. */
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/outfile.h"
#include "capture/blktrace_writer.h"
#include "run/options.h"
#include "run/run.h"

enum {
	OPT_FORMAT = LONG_ONLY,
	OPT_FORCE
};

static const struct option_spec options[] = {
	{ OPT_FORMAT, "format", "FORMAT", "blktrace, which is the default" },
	{ 'o', "output", "FILE", "where to write; - is stdout" },
	{ 'd', "device", "DEVICE", "only this device; may be repeated" },
	{ OPT_FORCE, "force", NULL, "replace FILE if it exists" },
	{ 0 },
};

static int check_output(const char *path, bool force, struct error *err)
{
	struct stat st;

	if (!strcmp(path, "-") && isatty(STDOUT_FILENO))
		return error_usage(err, "the output is binary; redirect standard output");
	if (strcmp(path, "-") != 0 && !force && !stat(path, &st) && S_ISREG(st.st_mode))
		return error_set(err, "%s exists; choose another name, or replace it with --force",
				 path);
	return 0;
}

static void export(struct run *run, const char *path)
{
	static struct blktrace_writer writer;
	static struct outfile file;

	run->shows_progress = true;
	if (!blktrace_writer_init(&writer, &file.out, &run->err) &&
	    !run_open(run, &writer.sink, -1) && !outfile_open(&file, path, run->input, &run->err)) {
		run->needs_whole_input = file.pending;
		if (!run_sink(run, &writer.sink, &file.out) && !writer.sequence)
			error_set(&run->err, "there is no finished request to export");
	}
	if (!outfile_close(&file, &run->err) && writer.shortened)
		note("%" PRIu64
		     " requests were overtaken by too many others, so they start too late",
		     writer.shortened);
	blktrace_writer_free(&writer);
}

static void export_main(struct run *run, int argc, char **argv)
{
	const char *path = NULL;
	bool force = false;
	int key;

	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case OPT_FORMAT:
			if (strcmp(optarg, "blktrace") != 0)
				error_usage(&run->err, "--format must be blktrace, not '%s'",
					    optarg);
			break;
		case 'o':
			path = optarg;
			break;
		case 'd':
			run_add_device(run, optarg);
			break;
		case OPT_FORCE:
			force = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	options_expect_end(run, argc, argv);
	if (!run->input)
		error_usage(&run->err,
			    "say what to export with --input FILE; record makes a capture");
	else if (!path)
		error_usage(&run->err, "say where to write with -o FILE");
	else if (!run->err.failed && !check_output(path, force, &run->err))
		export(run, path);
}

const struct command command_export = {
	.name = "export",
	.summary = "Write a blktrace file, for blkparse, btt, iowatcher and fio",
	.usage = "--input FILE -o FILE",
	.options = options,
	.examples = "  blksnoop export --format blktrace --input run.blk -o run.blktrace.0\n"
		    "  blksnoop export --input run.blk -d sda -o - | blkparse -i -\n",
	.shared_options = SHARED_INPUT | SHARED_CUT | SHARED_CGROUP | SHARED_STATS,
	.main = export_main,
};
