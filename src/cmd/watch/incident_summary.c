/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/incident_summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/escape.h"
#include "capture/read.h"
#include "render/json.h"
#include "render/times.h"
#include "report/report.h"
#include "report/section.h"
#include "run/run.h"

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
	if (wait->kind == SYMPTOM_STALL) {
		prose_add(prose, "%s completed no I/O for %s.", device,
			  duration_words(span_length_ns(wait->span)).text);
		return;
	}
	prose_add(prose, "%s %s %s ",
		  *wait->task.comm ? name_words(wait->task.comm).text : "A task",
		  wait->unfinished ? "has waited" : "waited",
		  duration_words(span_length_ns(wait->span)).text);
	if (wait->call == WAIT_SYNC)
		prose_add(prose, "in fsync");
	else if (wait->call == WAIT_DIRTY_PAUSE)
		prose_add(prose, "in write, paused for dirty memory");
	else if (wait->call == WAIT_SLEEP)
		prose_add(prose, "in the kernel");
	else
		prose_add(prose, "for a %s", op_noun(wait->op));
	prose_add(prose, "%s%s.", *device ? " on " : "", device);
}

void incident_summarize(struct fault *summary, const struct incident *incident,
			const struct device_table *devices)
{
	const struct symptom *error = &incident->first_error, *wait = &incident->longest_wait;

	*summary = (struct fault){ .where = WHERE_UNKNOWN };
	if (incident->waits) {
		name_device(devices, wait->dev, summary->device);
		summary->longest = wait->span;
		party_set(&summary->victim, NULL, &wait->task, wait->op == IO_WRITE);
		add_wait(&summary->text, wait, summary->device);
	} else if (incident->errors) {
		party_set(&summary->victim, NULL, &error->task, error->op == IO_WRITE);
	}
	if (incident->errors)
		name_device(devices, error->dev, summary->device);
}

/* "since_ns" counts from the start of the recording. */
static int replay(const struct recording *recording, const struct incident *incident,
		  uint64_t since_ns, struct report_summary *report, struct error *err)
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
	/* Under a low --slow, the waits that were asked for are worth a diagnosis. */
	if (incident->waits)
		view.ledger.notable_ns = min_u64(view.ledger.notable_ns,
						 span_length_ns(incident->longest_wait.span));
	if (stream_open_memory(&stream, run->input, recording->parts, recording->count, &run->err))
		stream_close(&stream);
	else
		run->source = capture_open(&stream, &run->err);
	if (run_sink(run, &view.ledger.sink, &run->out))
		error_set(err, "%s", run->err.text);
	*report = view.summary;
	view.summary = (struct report_summary){ 0 };
	report_free(&view);
	run_free(run);
	free(run);
	return err->failed ? -1 : 0;
}

/* The recording also holds other disks' faults, which have incidents of their own. */
static bool is_of_incident(const struct fault *fault, const struct incident *incident,
			   const struct device_table *devices)
{
	if (!incident->waits && !incident->errors)
		return true;
	if (fault->extent.start_ns > incident->span.end_ns ||
	    incident->span.start_ns > fault->extent.end_ns)
		return false;
	return incident_may_involve(incident, devices, fault->disk) ||
	       (fault->via.major && incident_may_involve(incident, devices, fault->via));
}

/* For an incident that was only asked for. */
static void take_verdict(struct fault *summary, const struct report_summary *report)
{
	if (!report->device_count) {
		prose_add(&summary->text, "There was no I/O.");
		return;
	}
	memcpy(summary->device, report->devices[0].name, sizeof(summary->device));
	summary->text = verdict_prose(report, &report->devices[0]);
}

/* The first in the judge's order that is of the incident. */
static void take_fault(struct fault *summary, const struct incident *incident,
		       const struct device_table *devices, const struct report_summary *report)
{
	const struct diagnosis *diagnosis = &report->diagnosis;

	for (uint32_t i = 0; i < diagnosis->count; i++) {
		if (!is_of_incident(&diagnosis->faults[i], incident, devices))
			continue;
		*summary = diagnosis->faults[i];
		/* No event shows the waits of such a device, but its counters have been timed. */
		if (!summary->count &&
		    (summary->why == WHY_HUNG || incident->longest_wait.kind == SYMPTOM_STALL))
			summary->longest = incident->longest_wait.span;
		return;
	}
	if (!incident->waits && !incident->errors)
		take_verdict(summary, report);
}

int incident_diagnose(struct fault *summary, const struct incident *incident,
		      const struct device_table *devices, const struct recording *recording,
		      struct report_summary *report, struct error *err)
{
	uint64_t since_ns = min_u64(incident->earlier_end_ns + 1, incident->span.start_ns);
	struct report_summary later = { 0 };

	if (replay(recording, incident, 0, report, err))
		return -1;
	/* The recording may reach back to an earlier incident, and that may be the worse one. */
	if ((incident->waits || incident->errors) && since_ns > report->start_ns + 1) {
		if (!replay(recording, incident, since_ns - report->start_ns, &later,
			    &(struct error){ 0 }))
			take_fault(summary, incident, devices, &later);
		report_summary_free(&later);
	} else {
		take_fault(summary, incident, devices, report);
	}
	return 0;
}

static struct prose whole_text(const struct fault *summary, const struct incident *incident)
{
	const struct symptom *error = &incident->first_error;
	struct prose prose = { "" };

	if (incident->requested)
		prose_add(&prose, "Asked for with SIGUSR1. ");
	if (incident->errors && summary->why != WHY_ERRORS)
		prose_add(&prose, "A %s%s%s failed with %s. ", op_noun(error->op),
			  summary->count ? "" : " on ", summary->count ? "" : summary->device,
			  errno_words(error->error).text);
	if (incident->errors > 1 && summary->why != WHY_ERRORS)
		prose_add(&prose, "There were %s errors. ", count_words(incident->errors).text);
	if (*summary->text.text)
		prose_add(&prose, "%s ", summary->text.text);
	if (incident->ongoing)
		prose_add(&prose, "It may not be over. ");
	if (incident->detail_shed)
		prose_add(&prose, "Detail was shed for some of that time. ");
	if (incident->untold)
		prose_add(&prose, "Since the last incident, %s more like it went untold. ",
			  count_words(incident->untold).text);
	prose.text[sub_or_zero(strlen(prose.text), 1)] = '\0';
	return prose;
}

struct prose incident_preface(const struct fault *summary, const struct incident *incident,
			      const struct report_summary *report)
{
	const struct diagnosis *diagnosis = &report->diagnosis;
	bool opens_with_it =
		diagnosis->count && !strcmp(diagnosis->faults->text.text, summary->text.text);

	if (opens_with_it || (!incident->errors && !incident->waits))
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
	const struct fault *summary = line->summary;
	struct json json = { .out = out };
	char time[TIME_TEXT_SIZE] = "";

	if (line->info->has_wall_clock)
		iso_time_text(time, line->info, incident->span.start_ns, 3);
	json_open(&json, NULL, '{');
	json_string_or_null(&json, "time", time);
	json_ns_as_seconds(&json, "time_s", sub_or_zero(incident->span.start_ns, line->start_ns));
	json_ns_as_seconds(&json, "duration_s", span_length_ns(incident->span));
	json_string(&json, "reason", reason_name(incident));
	section_diagnosis_write_members(&json, summary);
	json_u64(&json, "errors", incident->errors);
	json_bool(&json, "ongoing", incident->ongoing);
	json_bool(&json, "detail_shed", incident->detail_shed);
	json_u64(&json, "untold", incident->untold);
	json_string(&json, "text", whole_text(line->summary, line->incident).text);
	json_string_or_null(&json, "capture", line->file);
	json_close(&json, '}');
}
