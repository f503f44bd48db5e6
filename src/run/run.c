/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "base/stop.h"
#include "kernel/facts/processes.h"
#include "kernel/live.h"
#include "kernel/machine/sysfs.h"
#include "run/child.h"
#include "run/choose.h"
#include "run/input.h"
#include "run/messages.h"
#include "run/progress.h"
#include "run/signals.h"
#include "track/bio/bio_scope.h"
#include "track/pipeline.h"

void run_add_device(struct run *run, const char *name)
{
	const char **names =
		alloc_grow((void *)run->device_names, run->device_count, sizeof(name), &run->err);

	if (!names)
		return;
	run->device_names = names;
	names[run->device_count++] = name;
}

static enum choice choice_for(uint32_t features, uint32_t sink_flags)
{
	if (!(features & TRACE_STACKS))
		return CHOOSE_DISKS;
	return sink_flags & SINK_OWN_IO ? CHOOSE_OWN_IO : CHOOSE_BIOS;
}

static int check_tasks(struct run *run)
{
	struct selection *selection = &run->selection;

	if ((selection->has_tid || selection->pid_count) && !in_initial_pid_namespace())
		return error_set(&run->err,
				 "-p cannot match inside a PID namespace, since trace events "
				 "carry the host's IDs; run this on the host");
	if (selection->has_tid && selection->tid && !task_read_pid(selection->tid))
		note("there is no thread %" PRIu32 " at present", selection->tid);
	if (selection->cgroup[0] && !in_initial_cgroup_namespace(this_machine.proc))
		note("warning: inside a cgroup namespace, --cgroup finds only processes that are moved "
		     "there during the trace, by the host's path; run this on the host");
	else if (selection->cgroup[0] && !cgroup_exists(&this_machine, selection->cgroup))
		note("there is no cgroup %s at present; /proc/PID/cgroup has the path of a process's",
		     selection->cgroup);
	for (uint32_t i = 0; i < selection->pid_count; i++) {
		uint32_t pid = task_read_pid(selection->pids[i]);

		if (!pid)
			return error_set(&run->err, "there is no process %" PRIu32 "; check -p",
					 selection->pids[i]);
		if (pid != selection->pids[i])
			note("%" PRIu32 " is a thread; following its process, %" PRIu32,
			     selection->pids[i], pid);
		selection->pids[i] = pid;
	}
	return 0;
}

static int find_live_devices(struct run *run, struct device_table *table, enum choice choice)
{
	struct error *err = &run->err;

	if (sysfs_list_devices(&this_machine, table, err) ||
	    choose_live_devices(table, run->device_names, run->device_count, choice, err) ||
	    (!run->device_count && run->prefers_data_disks && choose_data_disks(table, err)))
		return -1;
	/* Any of them may be a layer above the chosen, or between them and their disks. */
	for (uint32_t i = 0; choice != CHOOSE_DISKS && i < table->count; i++) {
		if (sysfs_resolve(&this_machine, table, table->devices[i], err))
			return -1;
	}
	for (uint32_t i = 0; i < table->count; i++) {
		if (table->devices[i]->chosen)
			return selection_set_devices(&run->selection, table, err);
	}
	return 0;
}

/*
 * Our large tables are mostly untouched. Where huge pages are the default, khugepaged would fill
 * them in, 2 MiB at a time, for as long as the run lasts. But a command would inherit the refusal.
 */
static void refuse_huge_pages(const struct run *run)
{
	if (!run->child_argv)
		prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

static struct source *open_live(struct run *run, uint32_t needs, uint32_t wants,
				uint32_t sink_flags)
{
	const struct selection *selection = &run->selection;
	struct device_table table = { 0 };
	struct live_config config = {
		.duration_ns = run->duration_ns,
		.light = run->light,
		.dozes = run->dozes,
		.describes_devices = run->describes_devices || selection->cgroup[0],
	};

	refuse_huge_pages(run);
	/* Finding a cause takes all of these. */
	if (selection->cgroup[0] || (wants & TRACE_CAUSES))
		wants |= TRACE_CREATIONS | TRACE_BIOS | TRACE_STACKS | TRACE_SYNCS | TRACE_JOURNAL |
			 TRACE_THROTTLE_WAITS | TRACE_CAUSES | TRACE_FILES;
	if (run->light)
		wants &= ~(uint32_t)TRACE_BEYOND_REQUESTS;
	if (check_tasks(run) || find_live_devices(run, &table, choice_for(wants, sink_flags))) {
		device_table_free(&table);
		return NULL;
	}
	config.tracer = (struct tracer_config){
		.needs = needs,
		.wants = wants,
		.filter = { selection->extents, selection->extent_count, selection->type_glob,
			    selection->origin, selection->has_tid, selection->tid,
			    selection->stacks, selection->stack_count },
		.pids = selection->pids,
		.pid_count = selection->pid_count,
		/* A size that was asked for may have no room for other devices' events. */
		.filters_late = !run->buffer_kb,
		.buffer_kb = run->buffer_kb,
	};
	/* Whoever dozes runs for long. But it takes the detail to choose by task or by volume. */
	config.has_budget = run->dozes && !selection->cgroup[0] && !selection->pid_count &&
			    !selection->has_tid && !scope_has_volumes(&table);
	return live_open(&config, &table, &run->err);
}

static int check_saved(struct run *run, uint32_t needs, uint32_t sink_flags)
{
	struct trace_info *info = &run->source->info;
	uint32_t missing = needs & ~info->features;

	if (missing & TRACE_TIMES)
		return error_set(&run->err,
				 "%s is %s without start or end times, which this needs; "
				 "make the log with iosnoop -ts",
				 run->input, info->kind);
	if (info->omits_sectors && (sink_flags & SINK_IN_FLIGHT))
		return error_set(&run->err,
				 "%s is %s without sectors and sizes, which this needs; "
				 "iosnoop, iolatency and iosnoop-cli can show its latencies",
				 run->input, info->kind);
	if (info->cgroup[0] && !run->selection.cgroup[0]) {
		if (selection_set_cgroup(&run->selection, info->cgroup, &run->err))
			return -1;
		note("%s was recorded with --cgroup, so only that cgroup's I/O is shown",
		     run->input);
	}
	if (run->selection.cgroup[0] && !(info->features & TRACE_CAUSES))
		return error_set(
			&run->err,
			"%s is %s without cgroups, which --cgroup needs; make a capture with blksnoop record, without --light",
			run->input, info->kind);
	if (missing)
		return error_set(&run->err, "%s is %s without queue times; leave -Q out",
				 run->input, info->kind);
	if (moments_place(&run->since, &run->until, info, run->input, &run->selection.cut,
			  &run->err) ||
	    choose_saved_devices(info, run->device_names, run->device_count,
				 choice_for(info->features, sink_flags), &run->err))
		return -1;
	return run->device_count ?
		       selection_set_devices(&run->selection, &info->devices, &run->err) :
		       0;
}

static void on_reader_left(struct loop_handler *handler)
{
	loop_remove(&container_of(handler, struct run, reader)->loop, handler);
	signals_request_stop();
}

static int stop_with_reader(struct run *run, int output_fd)
{
	run->reader = (struct loop_handler){ .wake = on_reader_left, .fd = output_fd };
	return loop_add(&run->loop, &run->reader, &run->err);
}

int run_open(struct run *run, const struct sink *sinks, int output_fd)
{
	bool cuts = run->since.kind != MOMENT_NONE || run->until.kind != MOMENT_NONE;
	uint32_t needs = cuts ? TRACE_TIMES : 0, wants = 0, sink_flags = 0;

	if (cuts && !run->input)
		error_usage(&run->err, "--since and --until cut saved data, so they need --input");
	if (run->input && run->light)
		error_usage(&run->err, "--light says what to trace, and cannot go with --input");
	if (run->light && run->selection.cgroup[0])
		error_usage(&run->err,
			    "--cgroup needs the causes that --light leaves out; drop one of them");
	for (const struct sink *sink = sinks; sink && run->light; sink = sink->next) {
		if (sink->wants & TRACE_WRITES)
			error_usage(
				&run->err,
				"--wear needs the files that --light leaves out; drop one of them");
	}
	if (run->input && run->child_argv)
		error_usage(&run->err, "--input cannot go with a command to run");
	if (run->err.failed)
		return -1;
	if (run->source)
		return 0;
	for (const struct sink *sink = sinks; sink; sink = sink->next) {
		needs |= sink->needs;
		wants |= sink->wants;
		sink_flags |= sink->ops->flags;
	}
	run->source = run->input ? input_open(run->input, &run->err) :
				   open_live(run, needs, wants, sink_flags);
	if (!run->source)
		return -1;
	return run->input ? check_saved(run, needs, sink_flags) : stop_with_reader(run, output_fd);
}

/* Ctrl-C is how a live pipeline ends: the writer gets it too, and hands over the rest. */
static bool is_interrupted(const struct run *run)
{
	return run->input && stop_signal && !(run->source->info.streaming && stop_signal == SIGINT);
}

int run_check_interrupt(struct run *run)
{
	if (run->needs_whole_input && is_interrupted(run))
		error_set(&run->err, "interrupted before the end of %s; nothing was written",
			  strcmp(run->input, "-") ? run->input : "standard input");
	return run->err.failed ? -1 : 0;
}

static void on_stalled_output(void *context)
{
	struct run *run = context;

	child_check(&run->child);
	live_stop_if_due(run->source, &run->err);
}

/* A reader that pauses must not keep the kernel tracing once the run is over. */
static void guard_against_stalls(struct run *run, struct outbuf *out)
{
	out->on_stall = on_stalled_output;
	out->stall_context = run;
	if (run->duration_ns)
		signals_set_deadline(run->duration_ns);
}

static void on_child_end(struct child *child)
{
	(void)child;
	signals_request_stop();
}

static void start_child(struct run *run)
{
	run->child = (struct child){
		.argv = run->child_argv,
		.quiet_stdout = run->stdout_is_data,
		.on_end = on_child_end,
	};
	child_start(&run->child, &run->loop, &run->err);
}

/* Gives the handlers their turn, for as long as the source has nothing to read. */
static int wait_for_source(struct run *run, const struct pipeline *pipeline,
			   enum source_status last)
{
	struct source *source = run->source;
	struct source_wait wait;

	if (last != SOURCE_WILL_WAIT || !source->ops->plan_wait)
		return loop_glance(&run->loop, &run->err);
	source->wake_ns = pipeline_wake_ns(pipeline);
	if (source->ops->plan_wait(source, &wait, &run->err))
		return -1;
	return loop_wait(&run->loop, &wait, &run->err);
}

static void feed(struct run *run, struct pipeline *pipeline, struct batch *batch,
		 struct outbuf *out, struct progress *progress)
{
	struct source *source = run->source;
	enum source_status status = SOURCE_WILL_WAIT;

	while (status != SOURCE_END && !pipeline_is_done(pipeline) && !out->error) {
		if (wait_for_source(run, pipeline, status))
			break;
		batch->request_count = batch->event_count = 0;
		status = source->ops->read(source, batch, &run->err);
		pipeline_feed(pipeline, batch);
		if (status == SOURCE_WILL_WAIT)
			outbuf_flush(out);
		if (run->early_output) {
			outfile_publish(run->early_output, &run->err);
			run->early_output = NULL;
		}
		progress_update(progress);
	}
	out->on_stall = NULL;
	signals_clear_deadline();
	message_progress_clear();
	source->info.interrupted = is_interrupted(run);
	run_check_interrupt(run);
}

int run_sink(struct run *run, struct sink *sinks, struct outbuf *out)
{
	struct pipeline *pipeline = alloc_zeroed(1, sizeof(*pipeline), &run->err);
	struct batch *batch = alloc_zeroed(1, sizeof(*batch), &run->err);
	struct io_audit audit;
	struct progress progress;

	if (pipeline && batch && !run_open(run, sinks, out->fd)) {
		/* A live source ends itself, so that it can drain the kernel's buffers. */
		pipeline->duration_ns = run->input ? run->duration_ns : 0;
		pipeline_start(pipeline, &run->source->info, &run->selection, sinks, &run->err);
		if (!run->input)
			guard_against_stalls(run, out);
		if (run->source->info.streaming)
			outbuf_flush(out);
		if (run->child_argv && !run->err.failed)
			start_child(run);
		progress_begin(&progress, run, pipeline);
		run->pipeline = pipeline;
		feed(run, pipeline, batch, out, &progress);
		child_finish(&run->child);
		audit = pipeline_finish(pipeline);
		run->pipeline = NULL;
		outbuf_finish(out, &run->err);
		progress_end(&progress, &audit);
		pipeline_free(pipeline);
	}
	free(pipeline);
	free(batch);
	return run->err.failed ? -1 : 0;
}

struct io_audit run_take_stock(struct run *run, struct sink *sink)
{
	return trackers_take_stock(run->pipeline->leader, sink);
}

void run_close_source(struct run *run)
{
	source_close(run->source);
	run->source = NULL;
	free(run->selection.extents);
	run->selection.extents = NULL;
	run->selection.extent_count = 0;
	free(run->selection.stacks);
	run->selection.stacks = NULL;
	run->selection.stack_count = 0;
}

void run_free(struct run *run)
{
	run_close_source(run);
	loop_free(&run->loop);
	selection_free(&run->selection);
	free((void *)run->device_names);
}
