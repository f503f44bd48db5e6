/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "analysis/pipeline.h"
#include "base/stop.h"
#include "cli/child.h"
#include "cli/choose.h"
#include "cli/messages.h"
#include "formats/input.h"
#include "kernel/live.h"
#include "kernel/sysfs.h"

/* What has been said so far, by the clock of this machine. */
struct watch {
	uint64_t began_ns;
	uint64_t warn_ns, progress_ns; /* not again before this */
	uint64_t lost, evicted;
	bool uncounted;
};

void run_add_device(struct run *run, const char *name)
{
	const char **names =
		alloc_grow((void *)run->device_names, run->device_count, sizeof(name), &run->err);

	if (!names)
		return;
	run->device_names = names;
	names[run->device_count++] = name;
}

static int select_devices(struct run *run, const struct device_table *table)
{
	struct selection *selection = &run->selection;

	selection->extents =
		device_table_chosen_extents(table, &selection->extent_count, &run->err);
	return selection->extents ? 0 : -1;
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

static int find_live_devices(struct run *run, struct device_table *table)
{
	struct error *err = &run->err;

	if (sysfs_list_devices(&this_machine, table, err) ||
	    choose_live_devices(table, run->device_names, run->device_count, err) ||
	    (!run->device_count && run->prefers_data_disks && choose_data_disks(table, err)))
		return -1;
	for (uint32_t i = 0; run->describes_devices && i < table->count; i++) {
		if (sysfs_resolve(&this_machine, table, table->devices[i], err))
			return -1;
	}
	return run->device_count || run->prefers_data_disks ? select_devices(run, table) : 0;
}

static struct source *open_live(struct run *run, const struct sink *sink)
{
	const struct selection *selection = &run->selection;
	struct device_table table = { 0 };
	struct live_config config = {
		.duration_ns = run->duration_ns,
		.output_fd = run->output_fd,
		.count_devices = run->describes_devices,
	};

	if (check_tasks(run) || find_live_devices(run, &table)) {
		device_table_free(&table);
		return NULL;
	}
	config.session = (struct session_config){
		.needs = sink->needs,
		.wants = sink->wants,
		.filter = { selection->extents, selection->extent_count, selection->type_glob,
			    selection->origin, selection->has_tid, selection->tid },
		.pids = selection->pids,
		.pid_count = selection->pid_count,
		.buffer_kb = run->buffer_kb,
	};
	return live_open(&config, &table, &run->err);
}

static int check_saved(struct run *run, const struct sink *sink)
{
	struct trace_info *info = &run->source->info;
	uint32_t missing = sink->needs & ~info->features;

	if (missing & TRACE_TIMES)
		return error_set(&run->err,
				 "%s is %s without start or end times, which this needs; "
				 "make the log with iosnoop -ts",
				 run->input, info->kind);
	if (missing)
		return error_set(&run->err, "%s is %s without queue times; leave -Q out",
				 run->input, info->kind);
	if (choose_saved_devices(info, run->device_names, run->device_count, &run->err))
		return -1;
	return run->device_count ? select_devices(run, &info->devices) : 0;
}

int run_open(struct run *run, const struct sink *sink)
{
	if (run->input && run->child_argv)
		error_usage(&run->err, "--input cannot go with a command to run");
	if (run->err.failed)
		return -1;
	if (run->source)
		return 0;
	run->source = run->input ? input_open(run->input, &run->err) : open_live(run, sink);
	if (!run->source)
		return -1;
	return run->input ? check_saved(run, sink) : 0;
}

static uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static void warn_of_loss(const struct run *run, const struct pairer *pairer, struct watch *watch)
{
	const struct io_audit *audit = &pairer->audit;
	const char *remedy = run->input ? "figures from this input are incomplete" :
					  "give a larger --buffer-size, or trace less with -d";

	if ((audit->lost_events == watch->lost && audit->loss_uncounted == watch->uncounted &&
	     pairer->evicted == watch->evicted) ||
	    clock_ns() < watch->warn_ns)
		return;
	if (audit->lost_events != watch->lost)
		note("warning: %s%" PRIu64 " events lost so far; %s",
		     audit->loss_uncounted ? "at least " : "", audit->lost_events, remedy);
	else if (audit->loss_uncounted != watch->uncounted)
		note("warning: an unknown number of events were lost; %s", remedy);
	else
		note("warning: over %" PRIu32 " requests are in flight, so %" PRIu64
		     " of the oldest were dropped; trace less with -d",
		     pairer->limit, pairer->evicted);
	watch->warn_ns = clock_ns() + NS_PER_S;
	watch->lost = audit->lost_events;
	watch->uncounted = audit->loss_uncounted;
	watch->evicted = pairer->evicted;
}

static void show_progress(const struct run *run, const struct pipeline *pipeline,
			  struct watch *watch)
{
	const struct trace_info *info = &run->source->info;
	uint64_t requests = pipeline->pairer.audit.requests;
	uint64_t now_ns = clock_ns();

	if (now_ns < watch->progress_ns)
		return;
	watch->progress_ns = now_ns + NS_PER_S / 4;
	if (info->live)
		message_progress("tracing: %" PRIu64 " s, %" PRIu64 " requests; Ctrl-C to end",
				 (now_ns - watch->began_ns) / NS_PER_S, requests);
	else if (info->bytes_total && info->bytes_read)
		message_progress("reading: %" PRIu64 "%%, %" PRIu64 " requests",
				 info->bytes_read * 100 / info->bytes_total, requests);
	else
		message_progress("reading: %" PRIu64 " requests", requests);
}

static void feed(struct run *run, struct pipeline *pipeline, struct batch *batch,
		 struct outbuf *out)
{
	struct watch watch = { .began_ns = clock_ns() };
	bool progress = run->shows_progress && !run->child_argv && isatty(STDERR_FILENO);
	struct source *source = run->source;
	enum source_status status = SOURCE_MORE;

	watch.progress_ns = watch.began_ns + NS_PER_S / 2;
	while (status != SOURCE_END && !pipeline_is_done(pipeline) && !out->error) {
		batch->request_count = batch->event_count = 0;
		source->wake_ns = pipeline->sink->wake_ns;
		status = source->ops->read(source, batch, &run->err);
		pipeline_feed(pipeline, batch);
		if (status == SOURCE_WILL_WAIT)
			outbuf_flush(out);
		warn_of_loss(run, &pipeline->pairer, &watch);
		if (progress)
			show_progress(run, pipeline, &watch);
	}
	message_progress_clear();
	watch.warn_ns = 0;
	if (pipeline->pairer.audit.loss_uncounted != watch.uncounted)
		warn_of_loss(run, &pipeline->pairer, &watch);
	source->info.interrupted = stop_requested && !source->info.streaming;
	if (source->info.interrupted && run->needs_whole_input)
		error_set(&run->err, "interrupted before the end of %s; nothing was written",
			  run->input);
	else if (source->info.interrupted)
		note("interrupted; this covers only the start of %s", run->input);
}

static void note_doubts(const struct run *run, const struct pipeline *pipeline,
			const struct io_audit *audit)
{
	const struct trace_info *info = &run->source->info;

	if (info->unreadable_lines)
		note("%s:%" PRIu64 ": cannot read this line; skipped %" PRIu64 " unreadable line%s",
		     strcmp(run->input, "-") ? run->input : "standard input",
		     info->first_unreadable_line, info->unreadable_lines,
		     info->unreadable_lines == 1 ? "" : "s in all");
	if (!info->replays_live && audit->unmatched && !audit->requests && !audit->in_flight &&
	    !pipeline->narrow)
		note("no completion in the input has an issue; was block_rq_issue traced?");
	if (run->input && pipeline->saw_others && !audit->requests && !pipeline->narrow)
		note("the input has I/O only on other devices; leave -d out to see which");
	if (pipeline->late_starts)
		note("%" PRIu64 " rows of the log began too long before their place in it; "
		     "depths and windows around them are not exact",
		     pipeline->late_starts);
}

static void print_audit(const struct run *run, const struct pipeline *pipeline,
			const struct io_audit *audit)
{
	if (run->stats || audit->lost_events || audit->loss_uncounted || pipeline->pairer.evicted)
		note("requests=%" PRIu64 " lost_events=%" PRIu64 " unmatched=%" PRIu64
		     " in_flight=%" PRIu64 " requeues=%" PRIu64 " errors=%" PRIu64,
		     audit->requests, audit->lost_events, audit->unmatched, audit->in_flight,
		     audit->requeues, audit->errors);
}

int run_sink(struct run *run, struct sink *sink, struct outbuf *out)
{
	struct pipeline *pipeline = alloc_zeroed(1, sizeof(*pipeline), &run->err);
	struct batch *batch = alloc_zeroed(1, sizeof(*batch), &run->err);
	struct io_audit audit;
	pid_t child = -1;

	run->output_fd = out->fd;
	if (pipeline && batch && !run_open(run, sink)) {
		/* A live source ends itself, so that it can drain the kernel's buffers. */
		pipeline->duration_ns = run->input ? run->duration_ns : 0;
		pipeline_start(pipeline, &run->source->info, &run->selection, sink, &run->err);
		if (run->source->info.streaming)
			outbuf_flush(out);
		if (run->child_argv && !run->err.failed)
			child = child_start(run->child_argv, run->stdout_is_data, &run->err);
		feed(run, pipeline, batch, out);
		if (child > 0)
			child_finish(child, run->child_argv[0]);
		audit = pipeline_finish(pipeline);
		outbuf_finish(out, &run->err);
		if (!run->err.failed)
			note_doubts(run, pipeline, &audit);
		print_audit(run, pipeline, &audit);
		pipeline_free(pipeline);
	}
	free(pipeline);
	free(batch);
	return run->err.failed ? -1 : 0;
}

void run_free(struct run *run)
{
	source_close(run->source);
	selection_free(&run->selection);
	free((void *)run->device_names);
}
