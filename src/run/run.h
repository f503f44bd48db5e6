/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The run that all commands share: open a source, feed a list of sinks, clean up. */
#ifndef BLKSNOOP_RUN_RUN_H
#define BLKSNOOP_RUN_RUN_H

#include "base/outfile.h"
#include "model/sink.h"
#include "run/child.h"
#include "run/command.h"
#include "run/moment.h"
#include "track/selection.h"

struct run {
	const struct command *command;
	struct error err;
	struct outbuf out; /* standard output */
	int exit_status;   /* unless it fails */

	const char *input; /* NULL to trace */
	struct moment since, until;
	uint64_t buffer_kb;
	bool stats;
	bool light;
	uint64_t duration_ns;
	char **child_argv;
	const char **device_names;
	uint32_t device_count;
	struct selection selection;

	bool prefers_data_disks; /* live, where no device is named */
	bool describes_devices;	 /* live: resolve every device, and read the kernel's counters */
	bool dozes;		 /* live: nothing is urgent while the devices are idle */
	bool shows_progress;
	bool stdout_is_data;	      /* so the child must not write to it */
	bool needs_whole_input;	      /* an input that a signal cut short is a failure */
	struct outfile *early_output; /* is put in place as soon as the run is under way */

	struct source *source;
	struct pipeline *pipeline;  /* while the sinks are fed */
	struct loop loop;	    /* a command may add its own handlers */
	struct loop_handler reader; /* for the hang-up of whatever reads the output */
	struct child child;
};

void run_add_device(struct run *run, const char *name);

/*
 * Opens the source, unless run->err holds a failure. Tracing is then on, and ends if "output_fd"
 * loses its reader; -1 is for none.
 */
int run_open(struct run *run, const struct sink *sinks, int output_fd);
/* Feeds the sinks, whose output goes to "out", to the end. Opens the source if need be. */
int run_sink(struct run *run, struct sink *sinks, struct outbuf *out);
/* For a handler, or for a sink whose wake_ns has come; see trackers_take_stock(). */
struct io_audit run_take_stock(struct run *run, struct sink *sink);
/* Fails if a signal has cut short a run that needs its whole input. Ask again after slow work. */
int run_check_interrupt(struct run *run);
/* So that the run can open another input. */
void run_close_source(struct run *run);
void run_free(struct run *run);

#endif
