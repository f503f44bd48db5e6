/* SPDX-License-Identifier: GPL-2.0-or-later */
/* record: saves the events of a run, or of a file, as a capture. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/outfile.h"
#include "capture/write.h"
#include "run/options.h"
#include "run/run.h"

enum {
	OPT_FORCE = LONG_ONLY,
	OPT_WEAR,
};

static const struct option_spec options[] = {
	{ 'o', "output", "FILE", "where to save the capture; - is stdout" },
	{ 'd', "device", "DEVICE", "only this device; may be repeated" },
	{ OPT_FORCE, "force", NULL, "replace FILE if it exists" },
	{ OPT_WEAR, "wear", NULL, "also keep the bytes that each process writes" },
	{ 0 },
};

struct recording {
	struct capture_writer writer;
	struct outfile file;
	bool wear;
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

/*
 * A capture is written in place, so that a run that is killed leaves what it had. An earlier one
 * gives way only to a live run that is under way, or to a conversion that is complete.
 */
static int open_output(struct run *run, struct outfile *file, const char *path, bool is_new,
		       bool force)
{
	int fd;

	if (!is_new) {
		if (outfile_open(file, path, run->input, &run->err))
			return -1;
		run->needs_whole_input = file->pending;
		run->early_output = run->input ? NULL : file;
		return 0;
	}
	fd = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | (force ? O_TRUNC : O_EXCL), 0600);
	if (fd < 0 && errno == EEXIST)
		return refuse_existing(run, path);
	if (fd < 0)
		return error_set(&run->err, "cannot create %s: %s", path, strerror(errno));
	outbuf_init(&file->out, fd, path);
	file->open = true;
	return 0;
}

static void record(struct run *run, struct recording *recording, const char *path, bool force)
{
	bool is_new = strcmp(path, "-") != 0 && access(path, F_OK);
	struct outbuf *out = &recording->file.out;

	capture_writer_init(&recording->writer, out);
	if (recording->wear)
		recording->writer.sink.wants |= TRACE_WRITES;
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
	/* Following one cgroup's I/O takes the events of all, so the choice is applied on reading.
	 */
	memcpy(run->source->info.cgroup, run->selection.cgroup, sizeof(run->selection.cgroup));
	if (open_output(run, &recording->file, path, is_new, force))
		return;
	if (!run->input)
		note("recording to %s%s", out->name,
		     run->duration_ns || run->child_argv ? "" : "; Ctrl-C to end");
	/* A mistyped command must not leave an empty capture in the way of the next try. */
	if (run_sink(run, &recording->writer.sink, out) && is_new && !recording->writer.events)
		unlink(path);
	outfile_close(&recording->file, &run->err);
}

static void record_main(struct run *run, int argc, char **argv)
{
	struct recording *recording;
	const char *path = NULL;
	bool force = false, wear = false;
	int key;

	argc = options_split_command(run, argc, argv);
	while ((key = options_next(run, argc, argv))) {
		switch (key) {
		case 'o':
			path = optarg;
			break;
		case 'd':
			run_add_device(run, optarg);
			break;
		case OPT_FORCE:
			force = true;
			break;
		case OPT_WEAR:
			wear = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	options_take_duration(run, argc, argv);
	if (!path) {
		error_usage(&run->err, "say where to save the capture with -o FILE");
		return;
	}
	recording = alloc_zeroed(1, sizeof(*recording), &run->err);
	if (!run->err.failed) {
		recording->wear = wear;
		record(run, recording, path, force);
	}
	free(recording);
}

const struct command command_record = {
	.name = "record",
	.summary = "Save a capture, for any command to read later with --input",
	.usage = "-o FILE [duration] [-- COMMAND ...]",
	.options = options,
	.examples = "  blksnoop record -o run.blk 60            one minute of all devices\n"
		    "  blksnoop record -o sync.blk -d / -- sync\n"
		    "  ssh board blksnoop record -o - 60 > run.blk\n",
	.shared_options = SHARED_TRACING | SHARED_LIGHT,
	.main = record_main,
};
