/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "run/choose.h"
#include "run/options.h"

int table_job_check(const struct table_job *job)
{
	struct error *err = &job->run->err;

	if (*job->parser.next)
		error_usage(err, "unexpected argument '%s'", *job->parser.next);
	if (!job->run->input)
		error_usage(err, "name the input with --data FILE");
	for (uint32_t i = 0; i < job->columns.count; i++) {
		const char *name = job->columns.words[i];

		if (column_find(name, strlen(name)) == COLUMN_COUNT)
			error_usage(err, "unknown column '%s'; there are " COLUMN_LIST " %s", name,
				    column_names[COLUMN_LOCAL_TIME]);
	}
	return err->failed ? -1 : 0;
}

int table_job_run(struct table_job *job, struct table_sink *table, struct outbuf *out)
{
	struct selection *selection = &table->filter.selection;
	struct run *run = job->run;

	if (table->filter.has_since || table->filter.has_until)
		table->sink.needs |= TRACE_TIMES;
	if (run_open(run, &table->sink, out->fd))
		return -1;
	/* The run must not choose the device: times count from the first row of the whole input. */
	if (job->device &&
	    !choose_saved_devices(&run->source->info, &job->device, 1, CHOOSE_DISKS, &run->err))
		selection->extents = device_table_chosen_extents(
			&run->source->info.devices, &selection->extent_count, &run->err);
	if (!run_sink(run, &table->sink, out) && job->verbose)
		note("read %" PRIu64 " rows of %s, and kept %" PRIu64, table->rows_read,
		     run->source->info.kind, table->rows_passed);
	free(selection->extents);
	return run->err.failed ? -1 : 0;
}

void table_job_print_help(const struct table_job *job)
{
	printf("Usage: blksnoop iosnoop-cli --data FILE [filters] %s [options]\n\nOptions:\n",
	       job->parser.name);
	options_print_table(job->parser.options);
	printf("\nExamples:\n%s\nSee blksnoop-iosnoop-cli(8).\n", job->run->command->examples);
	options_exit_after_printing();
}
