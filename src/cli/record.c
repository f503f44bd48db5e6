/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/outfile.h"
#include "cli/options.h"
#include "cli/run.h"
#include "formats/capture_write.h"

enum {
	OPT_FORCE = LONG_ONLY
};

static const struct option_spec options[] = {
	{ 'o', "output", "FILE", "where to save the capture; - is stdout" },
	{ 'd', "device", "DEVICE", "only this device; may be repeated" },
	{ OPT_FORCE, "force", NULL, "replace FILE if it exists" },
	{ 0 },
};

struct recording {
	struct capture_writer writer;
	struct outbuf out;
};

static int refuse_existing(struct run *run, const char *path)
{
	return error_set(&run->err, "%s exists; choose another name, or replace it with --force",
			 path);
}

/* Fails early, before the kernel is touched. */
static int check_output(struct run *run, const char *path, bool force)
{
	struct stat st;

	if (!strcmp(path, "-")) {
		if (isatty(STDOUT_FILENO))
			return error_usage(&run->err,
					   "a capture is binary; redirect standard output");
	} else if (!force && !stat(path, &st) && S_ISREG(st.st_mode)) {
		return refuse_existing(run, path);
	}
	return outfile_check(path, run->input, &run->err);
}

/* A capture is written in place, so that a run that is killed leaves what it had. */
static int open_output(struct run *run, const char *path, bool force)
{
	struct stat st;
	bool special = !stat(path, &st) && !S_ISREG(st.st_mode);
	int creation = O_CREAT | (force ? O_TRUNC : O_EXCL);
	int fd;

	if (!strcmp(path, "-"))
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	else
		fd = open(path, O_WRONLY | O_CLOEXEC | (special ? 0 : creation), 0666);
	if (fd < 0 && errno == EEXIST)
		return refuse_existing(run, path);
	if (fd < 0)
		return error_set(&run->err, "cannot create %s: %s", path, strerror(errno));
	return fd;
}

static void record(struct run *run, struct recording *recording, const char *path, bool force)
{
	bool is_new = strcmp(path, "-") != 0 && access(path, F_OK);
	int fd;

	capture_writer_init(&recording->writer, &recording->out);
	run->describes_devices = true;
	run->shows_progress = true;
	run->stdout_is_data = !strcmp(path, "-");
	if (check_output(run, path, force) ||
	    run_open(run, &recording->writer.sink, run->stdout_is_data ? STDOUT_FILENO : -1))
		return;
	if (run->source->info.rows) {
		error_set(&run->err, "%s is %s, which lacks the events that a capture holds",
			  run->input, run->source->info.kind);
		return;
	}
	fd = open_output(run, path, force);
	if (fd < 0)
		return;
	outbuf_init(&recording->out, fd, run->stdout_is_data ? "standard output" : path);
	if (!run->input)
		note("recording to %s%s", recording->out.name,
		     run->duration_ns || run->child_argv ? "" : "; Ctrl-C to end");
	/* A mistyped command must not leave an empty capture in the way of the next try. */
	if (run_sink(run, &recording->writer.sink, &recording->out) && is_new &&
	    !recording->writer.events)
		unlink(path);
	if (close(fd))
		error_set(&run->err, "cannot write to %s: %s", recording->out.name,
			  strerror(errno));
}

static void record_main(struct run *run, int argc, char **argv)
{
	struct recording *recording;
	const char *path = NULL;
	bool force = false;
	int key;

	argc = options_split_command(run, argc, argv);
	while ((key = options_next(run, argc, argv))) {
		if (key == 'o')
			path = optarg;
		else if (key == 'd')
			run_add_device(run, optarg);
		else
			force = true;
	}
	options_take_duration(run, argc, argv);
	if (!path) {
		error_usage(&run->err, "say where to save the capture with -o FILE");
		return;
	}
	recording = alloc_zeroed(1, sizeof(*recording), &run->err);
	if (!run->err.failed)
		record(run, recording, path, force);
	free(recording);
}

const struct command command_record = {
	.name = "record",
	.summary = "Save a capture, for any command to read later with --input",
	.usage = "-o FILE [-d DEVICE]... [duration] [-- COMMAND ...]",
	.options = options,
	.examples = "  blksnoop record -o run.blk 60            one minute of all devices\n"
		    "  blksnoop record -o sync.blk -d / -- sync\n"
		    "  ssh board blksnoop record -o - 60 > run.blk\n",
	.traces = true,
	.main = record_main,
};
