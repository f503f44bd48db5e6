/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/incident_summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "capture/read.h"
#include "render/json.h"
#include "render/times.h"
#include "report/fault_prose.h"
#include "report/report.h"
#include "run/run.h"

#define SET_TEXT(to, text) set_text(to, sizeof(to), text)

static void set_text(char *to, size_t size, const char *text)
{
	snprintf(to, size, "%s", text ? text : "");
}

static const char *op_noun(enum io_op op)
{
	return op == IO_OTHER ? "command" : io_op_name(op);
}

static void name_device(const struct device_table *devices, struct io_dev dev,
			char name[DEVICE_NAME_SIZE])
{
	name[0] = '\0';
	if (dev.major)
		device_table_shown_name(devices, dev, name);
}

static void add_wait(struct prose *prose, const struct symptom *wait, const char *device)
{
	if (wait->kind == SYMPTOM_HUNG) {
		prose_add(prose,
			  "%s is hung: it has requests in flight, and has completed none in %s. "
			  "Check the path to the device, and the kernel's log.",
			  device, duration_words(span_length_ns(wait->span)).text);
		return;
	}
	prose_add(prose, "%s %s %s ",
		  *wait->task.comm ? name_words(wait->task.comm).text : "A task",
		  wait->unfinished ? "has waited" : "waited",
		  duration_words(span_length_ns(wait->span)).text);
	if (wait->kind == SYMPTOM_SYNC)
		prose_add(prose, "in fsync");
	else if (wait->kind == SYMPTOM_DIRTY_PAUSE)
		prose_add(prose, "in write, paused for dirty memory");
	else
		prose_add(prose, "for a %s", op_noun(wait->op));
	prose_add(prose, "%s%s%s.", *device ? " on " : "", device,
		  wait->kind == SYMPTOM_HELD ? ", mostly at its cgroup's limit" : "");
}

void incident_summarize(struct incident_summary *summary, const struct incident *incident,
			const struct device_table *devices)
{
	const struct symptom *error = &incident->first_error, *wait = &incident->longest_wait;

	memset(summary, 0, sizeof(*summary));
	if (incident->waits) {
		name_device(devices, wait->dev, summary->device);
		summary->wait_ns = span_length_ns(wait->span);
		SET_TEXT(summary->victim, wait->task.comm);
		add_wait(&summary->text, wait, summary->device);
		if (wait->kind == SYMPTOM_HUNG)
			SET_TEXT(summary->where, where_name(WHERE_DEVICE));
	}
	if (incident->errors)
		name_device(devices, error->dev, summary->device);
	if (incident->errors && !incident->waits)
		SET_TEXT(summary->victim, error->task.comm);
}

/* "since_ns" counts from the start of the recording. */
static int replay(const struct recording *recording, uint64_t since_ns,
		  struct report_summary *report, struct error *err)
{
	struct run *run = alloc_zeroed(1, sizeof(*run), err);
	struct report view = { 0 };
	struct stream stream;

	if (!run)
		return -1;
	run->input = "the recording";
	run->selection.cut.since_ns = since_ns;
	outbuf_init(&run->out, -1, "");
	report_init(&view);
	if (stream_open_memory(&stream, run->input, recording->parts, recording->count, &run->err))
		stream_close(&stream);
	else
		run->source = capture_open(&stream, &run->err);
	if (run_sink(run, &view.sink, &run->out))
		error_set(err, "%s", run->err.text);
	*report = view.summary;
	view.summary = (struct report_summary){ 0 };
	report_free(&view);
	run_free(run);
	free(run);
	return err->failed ? -1 : 0;
}

/* The fault that explains the longest wait: one of that time, and of about that length. */
static const struct fault *find_fault(const struct report_summary *report,
				      const struct symptom *wait)
{
	const struct diagnosis *diagnosis = &report->diagnosis;
	uint64_t end_ns = report->start_ns + report->duration_ns;
	const struct fault *elsewhere = NULL;

	for (uint32_t i = 0; i < diagnosis->count; i++) {
		const struct fault *fault = &diagnosis->faults[i];
		struct span span = fault->wait.span;

		/* Of a wait that goes on, the diagnosis gives only the length. */
		if (fault->wait.unfinished)
			span = (struct span){ sub_or_zero(end_ns, span_length_ns(span)), end_ns };
		if (wait->kind == SYMPTOM_HELD && fault->where == WHERE_CGROUP &&
		    (fault->wait.task.pid == wait->task.pid ||
		     !strcmp(fault->wait.task.comm, wait->task.comm)))
			return fault;
		if (2 * span_overlap_ns(span, wait->span) < span_length_ns(wait->span))
			continue;
		if (io_dev_equal(fault->device.dev, wait->dev) ||
		    io_dev_equal(fault->wait.via, wait->dev) ||
		    !strcmp(fault->wait.task.comm, wait->task.comm))
			return fault;
		elsewhere = elsewhere || wait->kind == SYMPTOM_IO ? elsewhere : fault;
	}
	return elsewhere;
}

/* For an incident that was only asked for. */
static void take_verdict(struct incident_summary *summary, const struct report_summary *report)
{
	if (!report->device_count) {
		prose_add(&summary->text, "There was no I/O.");
		return;
	}
	SET_TEXT(summary->device, report->devices[0].name);
	summary->text = verdict_prose(report, &report->devices[0]);
}

static void take_fault(struct incident_summary *summary, const struct incident *incident,
		       const struct report_summary *report)
{
	const struct fault *fault = report->diagnosis.count ? report->diagnosis.faults : NULL;

	if (incident->waits)
		fault = find_fault(report, &incident->longest_wait);
	else if (!fault)
		take_verdict(summary, report);
	if (!fault)
		return;
	if (!incident->errors && fault->device.name[0])
		SET_TEXT(summary->device, fault->device.name);
	SET_TEXT(summary->where, where_name(fault->where));
	SET_TEXT(summary->victim, fault_victim(fault));
	SET_TEXT(summary->culprit, fault_culprit(fault));
	SET_TEXT(summary->cgroup, fault_cgroup(fault));
	SET_TEXT(summary->path, fault_path(fault));
	summary->wait_ns = max_u64(summary->wait_ns, wait_ns(&fault->wait));
	summary->text = fault_prose(report, fault);
}

int incident_diagnose(struct incident_summary *summary, const struct incident *incident,
		      const struct recording *recording, struct report_summary *report,
		      struct error *err)
{
	uint64_t since_ns = min_u64(incident->earlier_end_ns + 1, incident->span.start_ns);
	struct report_summary later = { 0 };

	if (replay(recording, 0, report, err))
		return -1;
	if (incident->errors && !incident->waits)
		return 0;
	/* A report has only each place's longest wait, which may be an earlier incident's. */
	if (incident->waits && since_ns > report->start_ns + 1) {
		if (!replay(recording, since_ns - report->start_ns, &later, &(struct error){ 0 }))
			take_fault(summary, incident, &later);
		report_summary_free(&later);
	} else {
		take_fault(summary, incident, report);
	}
	return 0;
}

static struct prose whole_text(const struct incident_summary *summary,
			       const struct incident *incident)
{
	const struct symptom *error = &incident->first_error;
	struct prose prose = { "" };

	if (incident->requested)
		prose_add(&prose, "Asked for with SIGUSR1. ");
	if (incident->errors)
		prose_add(&prose, "A %s on %s failed with %s. ", op_noun(error->op),
			  summary->device, errno_words(error->error).text);
	if (incident->errors > 1)
		prose_add(&prose, "There were %s errors. ", count_words(incident->errors).text);
	if (*summary->text.text)
		prose_add(&prose, "%s ", summary->text.text);
	if (incident->ongoing)
		prose_add(&prose, "It may not be over. ");
	if (incident->untold)
		prose_add(&prose, "Since the last incident, %s more like it went untold. ",
			  count_words(incident->untold).text);
	prose.text[sub_or_zero(strlen(prose.text), 1)] = '\0';
	return prose;
}

struct prose incident_preface(const struct incident_summary *summary,
			      const struct incident *incident, const struct report_summary *report)
{
	const struct diagnosis *diagnosis = &report->diagnosis;
	bool opens_with_it =
		diagnosis->count &&
		!strcmp(fault_prose(report, diagnosis->faults).text, summary->text.text);

	if (!incident->errors && (!incident->waits || opens_with_it))
		return (struct prose){ "" };
	return whole_text(summary, incident);
}

void incident_write_line(const struct incident_line *line, struct outbuf *out)
{
	uint64_t time_ns = line->incident->span.start_ns;
	char time[TIME_TEXT_SIZE];

	if (line->info->has_wall_clock)
		outbuf_puts(out, wall_time_text(time, line->info, time_ns, "%F %T", 0));
	else
		outbuf_printf(out, "+%.3fs", (double)sub_or_zero(time_ns, line->start_ns) / 1e9);
	outbuf_printf(out, " %s", whole_text(line->summary, line->incident).text);
	if (line->file) {
		outbuf_puts(out, " Saved as ");
		escape_write(out, line->file, ESCAPE_TEXT);
	}
	outbuf_puts(out, "\n");
}

static const char *reason_name(const struct incident *incident)
{
	if (incident->errors)
		return "error";
	if (incident->waits)
		return incident->longest_wait.unfinished ? "stuck" : "slow";
	return "signal";
}

void incident_write_json(const struct incident_line *line, struct outbuf *out)
{
	const struct incident *incident = line->incident;
	const struct incident_summary *summary = line->summary;
	struct json json = { .out = out };
	char time[TIME_TEXT_SIZE] = "";

	if (line->info->has_wall_clock)
		iso_time_text(time, line->info, incident->span.start_ns, 3);
	json_open(&json, NULL, '{');
	json_string_or_null(&json, "time", time);
	json_ns_as_seconds(&json, "time_s", sub_or_zero(incident->span.start_ns, line->start_ns));
	json_ns_as_seconds(&json, "duration_s", span_length_ns(incident->span));
	json_string(&json, "reason", reason_name(incident));
	json_string_or_null(&json, "where", summary->where);
	json_string_or_null(&json, "device", summary->device);
	if (summary->wait_ns)
		json_ns_as_us(&json, "wait_us", summary->wait_ns);
	else
		json_null(&json, "wait_us");
	json_string_or_null(&json, "victim", summary->victim);
	json_string_or_null(&json, "culprit", summary->culprit);
	json_string_or_null(&json, "cgroup", summary->cgroup);
	json_string_or_null(&json, "path", summary->path);
	json_u64(&json, "errors", incident->errors);
	json_bool(&json, "ongoing", incident->ongoing);
	json_u64(&json, "untold", incident->untold);
	json_string(&json, "text", whole_text(line->summary, line->incident).text);
	json_string_or_null(&json, "capture", line->file);
	json_close(&json, '}');
}
