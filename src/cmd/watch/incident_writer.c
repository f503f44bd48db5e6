/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/incident_writer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text/escape.h"
#include "cmd/watch/folder.h"
#include "cmd/watch/incident_summary.h"
#include "cmd/watch/line_queue.h"
#include "kernel/machine/sysfs.h"
#include "render/times.h"

/* How long a line waits for the diagnosis, and then for the save. */
#define DIAGNOSIS_WAIT_NS (10 * NS_PER_S)
#define SAVE_WAIT_NS (2 * NS_PER_S)
#define LOOK_NS (100 * NS_PER_MS)
#define FOLDER_DISKS_MAX 64

/* What a helper leaves for the run. */
struct worker_result {
	atomic_int has_summary; /* it is set after the summary */
	struct fault summary;
	struct io_dev folder_disks[FOLDER_DISKS_MAX];
	uint32_t folder_disk_count;
	char name[INCIDENT_NAME_SIZE];
};

struct worker {
	struct helper helper;
	struct incident_writer *writer;
	struct worker_result *result;
	struct incident incident;
	bool has_incident; /* else it only prepares the folder */
	bool line_pending;
	bool awaits_save;
	struct loop_handler timer;
	uint64_t deadline_ns; /* the line is printed by then, by CLOCK_MONOTONIC */
};

struct incident_writer {
	struct run *run;
	struct watch_options options;
	const struct sink *sink;
	struct recorder *recorder;
	struct worker saver, spare;
	struct span last_save; /* in the trace's time */
	bool is_starting;      /* so that a failure ends the run */

	struct line_queue lines, notes;
	note_handler *earlier_handler;
	struct outbuf line; /* is never flushed */
};

static struct line_queue *note_queue;

static void queue_note(const char *text)
{
	char escaped[2048], line[sizeof(escaped) + 16];

	escape_into(escaped, sizeof(escaped), text, ESCAPE_TEXT);
	line_queue_put(note_queue, line,
		       (size_t)snprintf(line, sizeof(line), "blksnoop: %s\n", escaped));
}

static bool saves(const struct worker *worker)
{
	return worker == &worker->writer->saver && worker->writer->options.dir;
}

/* What runs in the helper. */

static void find_folder_disks(const char *dir, struct worker_result *result)
{
	struct device_table table = { 0 };
	struct error ignored = { 0 };
	const struct device *device;
	char path[PATH_MAX];

	/* A bare name could be taken for a device's. */
	snprintf(path, sizeof(path), "%s/.", dir);
	sysfs_list_devices(&this_machine, &table, &ignored);
	device = sysfs_find(&this_machine, &table, path, &ignored);
	result->folder_disk_count =
		device ? (uint32_t)min_u64(device->extent_count, FOLDER_DISKS_MAX) : 0;
	for (uint32_t i = 0; i < result->folder_disk_count; i++)
		result->folder_disks[i] = device->extents[i].disk;
	device_table_free(&table);
}

static void save(const struct worker *worker, const struct recording *recording,
		 const struct report_summary *report, struct error *err)
{
	const struct incident_writer *writer = worker->writer;
	const struct trace_info *info = writer->sink->info;
	const char *device = worker->result->summary.device;
	uint64_t time_ns = worker->incident.span.start_ns;
	struct prose preface =
		incident_preface(&worker->result->summary, &worker->incident, report);
	char time[TIME_TEXT_SIZE];

	if (info->has_wall_clock)
		wall_time_text(time, info, time_ns, "%Y%m%dT%H%M%S", 0);
	else
		snprintf(time, sizeof(time), "%06.0fs",
			 (double)sub_or_zero(time_ns, writer->sink->start_ns) / 1e9);
	if (info->live)
		find_folder_disks(writer->options.dir, worker->result);
	folder_save(&(struct saving){ writer->options.dir, writer->options.max_bytes, time,
				      *device ? device : "all", preface.text, recording, report },
		    worker->result->name, err);
}

static void run_worker(struct helper *helper, struct error *err)
{
	static struct recording recording;
	struct worker *worker = container_of(helper, struct worker, helper);
	struct incident_writer *writer = worker->writer;
	struct fault summary = worker->result->summary;
	struct report_summary report = { 0 };

	if (!worker->has_incident) {
		folder_prepare(writer->options.dir, err);
		return;
	}
	recorder_forget(writer->recorder,
			sub_or_zero(worker->incident.span.start_ns, writer->options.keep_ns));
	recorder_finish(writer->recorder, writer->sink->now_ns, &recording);
	if (!incident_diagnose(&summary, &worker->incident, &writer->sink->info->devices,
			       &recording, &report, err)) {
		worker->result->summary = summary;
		worker->result->has_summary = true;
		if (saves(worker))
			save(worker, &recording, &report, err);
	}
	report_summary_free(&report);
}

/* What runs in the run's own process. */

/* "summary" and "file" may be NULL. */
static void print_line(struct incident_writer *writer, const struct incident *incident,
		       const struct fault *summary, const char *file)
{
	struct outbuf *out = writer->run->input ? &writer->run->out : &writer->line;
	struct fault plain;
	struct incident_line line = { incident, summary ? summary : &plain, writer->sink->info,
				      writer->sink->start_ns, file };

	if (!summary)
		incident_summarize(&plain, incident, &writer->sink->info->devices);
	if (writer->options.json)
		incident_write_json(&line, out);
	else
		incident_write_line(&line, out);
	if (writer->line.used)
		line_queue_put(&writer->lines, writer->line.data, writer->line.used);
	writer->line.used = 0;
}

static void print_pending_line(struct worker *worker, const char *file)
{
	const struct worker_result *result = worker->result;

	worker->line_pending = false;
	worker->timer.due_ns = 0;
	print_line(worker->writer, &worker->incident, result->has_summary ? &result->summary : NULL,
		   file);
}

static void on_worker_done(struct helper *helper, const struct error *err)
{
	struct worker *worker = container_of(helper, struct worker, helper);
	struct incident_writer *writer = worker->writer;
	bool is_saved = worker->has_incident && saves(worker) && !err->failed;
	char file[PATH_MAX + INCIDENT_NAME_SIZE];

	if (worker->has_incident && saves(worker))
		writer->last_save.end_ns = writer->sink->now_ns + 2 * LOOK_NS;
	if (is_saved)
		snprintf(file, sizeof(file), "%s/%s", writer->options.dir, worker->result->name);
	if (worker->line_pending)
		print_pending_line(worker, is_saved ? file : NULL);
	else if (is_saved)
		note("%s has been saved after all", file);
	if (!err->failed)
		return;
	if (writer->is_starting || writer->run->input)
		error_set(&writer->run->err, "%s", err->text);
	else
		note("warning: %s%s",
		     worker->has_incident && saves(worker) ? "an incident was not saved: " : "",
		     err->text);
}

static void look_at_worker(struct loop_handler *timer)
{
	struct worker *worker = container_of(timer, struct worker, timer);
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!worker->awaits_save && worker->result->has_summary) {
		worker->awaits_save = true;
		worker->deadline_ns = now_ns + SAVE_WAIT_NS;
	}
	timer->due_ns = now_ns + LOOK_NS;
	if (now_ns < worker->deadline_ns)
		return;
	print_pending_line(worker, NULL);
	if (saves(worker))
		note("warning: %s is slow or hangs; the incident will be saved when it answers",
		     worker->writer->options.dir);
}

static void wait_for_worker(struct worker *worker)
{
	if (worker->writer->run->input)
		helper_wait(&worker->helper, UINT64_MAX);
	while (worker->line_pending && !helper_wait(&worker->helper, LOOK_NS))
		look_at_worker(&worker->timer);
}

void incident_writer_wait(struct incident_writer *writer)
{
	wait_for_worker(&writer->saver);
	wait_for_worker(&writer->spare);
}

bool incident_writer_is_busy(const struct incident_writer *writer)
{
	return writer->saver.line_pending || writer->spare.line_pending;
}

void incident_writer_write(struct incident_writer *writer, const struct incident *incident)
{
	struct worker *worker = writer->saver.helper.pid ? &writer->spare : &writer->saver;
	const struct sink *sink = writer->sink;

	if (writer->saver.helper.pid && writer->options.dir)
		note("warning: an incident was not saved: %s has yet to take an earlier one",
		     writer->options.dir);
	/* A log has no events to replay. */
	if (worker->helper.pid || sink->info->rows) {
		print_line(writer, incident, NULL, NULL);
		return;
	}
	worker->incident = *incident;
	worker->has_incident = worker->line_pending = true;
	worker->awaits_save = false;
	worker->timer.due_ns = clock_ns(CLOCK_MONOTONIC) + LOOK_NS;
	worker->deadline_ns = worker->timer.due_ns + DIAGNOSIS_WAIT_NS;
	worker->result->has_summary = false;
	incident_summarize(&worker->result->summary, incident, &sink->info->devices);
	if (saves(worker))
		writer->last_save = (struct span){ sink->now_ns, UINT64_MAX };
	helper_start(&worker->helper);
	if (writer->run->input)
		wait_for_worker(worker);
}

static bool holds_folder(const struct worker_result *result, struct io_dev disk)
{
	for (uint32_t i = 0; i < result->folder_disk_count; i++) {
		if (io_dev_equal(result->folder_disks[i], disk))
			return true;
	}
	return false;
}

bool incident_writer_may_have_caused(const struct incident_writer *writer,
				     const struct symptom *symptom)
{
	const struct device *device = device_table_find(&writer->sink->info->devices, symptom->dev);
	const struct worker_result *result = writer->saver.result;

	if (symptom->span.start_ns < writer->last_save.start_ns ||
	    symptom->span.start_ns >= writer->last_save.end_ns)
		return false;
	for (uint32_t i = 0; device && i < device->extent_count; i++) {
		if (holds_folder(result, device->extents[i].disk))
			return true;
	}
	return holds_folder(result, symptom->dev);
}

static int worker_init(struct worker *worker, struct incident_writer *writer)
{
	struct run *run = writer->run;

	worker->writer = writer;
	worker->helper = (struct helper){ .work = run_worker, .done = on_worker_done };
	worker->timer = (struct loop_handler){ .wake = look_at_worker, .fd = -1 };
	worker->result = subprocess_share(sizeof(*worker->result), &run->err);
	if (!worker->result || helper_init(&worker->helper, &run->loop, &run->err))
		return -1;
	return loop_add(&run->loop, &worker->timer, &run->err);
}

static void worker_free(struct worker *worker, struct loop *loop)
{
	helper_free(&worker->helper);
	loop_remove(loop, &worker->timer);
	if (worker->result)
		munmap(worker->result, sizeof(*worker->result));
}

/* A mistyped name must fail now, not in the night. */
static void check_folder(struct incident_writer *writer)
{
	writer->is_starting = true;
	helper_start(&writer->saver.helper);
	if (!helper_wait(&writer->saver.helper, writer->run->input ? UINT64_MAX : SAVE_WAIT_NS))
		note("warning: %s does not answer; nothing can be saved until it does",
		     writer->options.dir);
	writer->is_starting = false;
}

struct incident_writer *incident_writer_new(struct run *run, const struct watch_options *options,
					    const struct sink *sink, struct recorder *recorder)
{
	struct incident_writer *writer = alloc_zeroed(1, sizeof(*writer), &run->err);

	if (!writer)
		return NULL;
	writer->run = run;
	writer->options = *options;
	writer->sink = sink;
	writer->recorder = recorder;
	outbuf_init(&writer->line, -1, "");
	if (worker_init(&writer->saver, writer) || worker_init(&writer->spare, writer) ||
	    line_queue_init(&writer->lines, STDOUT_FILENO, &run->loop, &run->err) ||
	    line_queue_init(&writer->notes, STDERR_FILENO, &run->loop, &run->err)) {
		incident_writer_end(writer);
		return NULL;
	}
	if (!run->input) {
		note_queue = &writer->notes;
		writer->earlier_handler = note_set_handler(queue_note);
	}
	if (options->dir)
		check_folder(writer);
	return writer;
}

void incident_writer_end(struct incident_writer *writer)
{
	if (!writer)
		return;
	incident_writer_wait(writer);
	if (writer->saver.has_incident && !helper_wait(&writer->saver.helper, SAVE_WAIT_NS))
		note("warning: ending with an incident not saved");
	worker_free(&writer->saver, &writer->run->loop);
	worker_free(&writer->spare, &writer->run->loop);
	line_queue_close(&writer->lines);
	line_queue_close(&writer->notes);
	if (note_queue)
		note_set_handler(writer->earlier_handler);
	note_queue = NULL;
	free(writer);
}
