/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/progress.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "render/prose.h"
#include "render/times.h"
#include "run/lacks.h"
#include "run/messages.h"

static void warn_of_loss(const struct run *run, const struct trackers *trackers,
			 struct progress *progress)
{
	const struct pairer *pairer = &trackers->pairer;
	const struct io_audit *audit = &pairer->audit;
	const char *remedy = run->input ? "figures from this input are incomplete" :
					  "give a larger --buffer-size, or trace less with -d";
	char when[TIME_TEXT_SIZE] = "";

	if ((audit->lost_events == progress->lost && audit->loss_uncounted == progress->uncounted &&
	     pairer->evicted == progress->evicted) ||
	    clock_ns(CLOCK_MONOTONIC_COARSE) < progress->warn_ns)
		return;
	if (!run->input)
		wall_time_text(when, trackers->info, trackers->dispatch.now_ns, " (at %T)", 0);
	if (audit->lost_events != progress->lost)
		note("warning: %s%" PRIu64 " events lost so far; %s%s",
		     audit->loss_uncounted ? "at least " : "", audit->lost_events, remedy, when);
	else if (audit->loss_uncounted != progress->uncounted)
		note("warning: an unknown number of events were lost; %s%s",
		     run->input ? remedy : "figures are incomplete", when);
	else
		note("warning: over %" PRIu32 " requests are in flight, so %" PRIu64
		     " of the oldest were dropped; trace less with -d%s",
		     pairer->limit, pairer->evicted, when);
	progress->warn_ns = clock_ns(CLOCK_MONOTONIC_COARSE) + NS_PER_S;
	progress->lost = audit->lost_events;
	progress->uncounted = audit->loss_uncounted;
	progress->evicted = pairer->evicted;
}

/* Each is said once, as soon as it bears on what the run prints. */
static void warn_of_old_kernel(const struct run *run, const struct trackers *trackers,
			       struct progress *progress, const struct io_audit *audit)
{
	if ((trackers->info->features & TRACE_HIDES_ERRORS) && !progress->told_of_errors &&
	    (run->describes_devices || run->stats)) {
		note("the traced kernel hides most I/O errors; see its log for them");
		progress->told_of_errors = true;
	}
	if (audit->possible_discards && !trackers->pairer.names_discards &&
	    !progress->told_of_discards) {
		note("warning: before Linux 4.8 discards show as writes of type W, so "
		     "bytes written and bandwidth may be too high");
		progress->told_of_discards = true;
	}
	if (audit->untimed_flushes && !trackers->pairer.flushes_complete &&
	    !progress->told_of_flushes) {
		note("the traced kernel does not show when a flush ends, so flushes are left out");
		progress->told_of_flushes = true;
	}
}

static void show_progress(const struct run *run, const struct pipeline *pipeline,
			  struct progress *progress)
{
	const struct trace_info *info = &run->source->info;
	uint64_t requests = pipeline->leader->pairer.audit.requests;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);

	if (now_ns < progress->redraw_ns)
		return;
	progress->redraw_ns = now_ns + NS_PER_S / 4;
	if (info->live)
		message_progress("tracing: %" PRIu64 " s, %" PRIu64 " requests; Ctrl-C to end",
				 (now_ns - progress->began_ns) / NS_PER_S, requests);
	else if (info->bytes_total && info->bytes_read)
		message_progress("reading: %" PRIu64 "%%, %" PRIu64 " requests",
				 info->bytes_read * 100 / info->bytes_total, requests);
	else
		message_progress("reading: %" PRIu64 " requests", requests);
}

/* A reader itself tells of an input that has no block events at all. */
static void explain_no_requests(const struct run *run, const struct trackers *trackers,
				const struct io_audit *audit)
{
	if (trackers->saw_others)
		note("the input has I/O only on other devices; leave -d out to see which");
	if (run->source->info.replays_live || run->source->info.rows ||
	    run->selection.min_latency_ns)
		return;
	if (audit->unmatched && !audit->in_flight)
		note("no completion in the input has an issue; was block_rq_issue traced? "
		     "If block_rq_insert was, iosnoop and iolatency can do with -Q");
	else if (!trackers->pairer.coverage.has_completions && trackers->started &&
		 !trackers->saw_others && !(trackers->info->features & TRACE_STACKS) &&
		 !trackers->cut.active)
		note("the input has no completions, so nothing can be timed or called stuck; "
		     "was block_rq_complete traced?");
	else if (audit->in_flight || (trackers->started && !trackers->saw_others))
		note("no request is both issued and completed in what was read");
}

static void note_doubts(const struct run *run, const struct pipeline *pipeline,
			const struct io_audit *audit)
{
	const struct trace_info *info = &run->source->info;
	const struct trackers *trackers = pipeline->leader;
	uint64_t late_starts = pipeline_late_starts(pipeline);

	if (info->interrupted)
		note("interrupted; this covers only the start of %s",
		     strcmp(run->input, "-") ? run->input : "standard input");
	if (info->unreadable_lines && info->converted)
		note("%" PRIu64
		     " line%s could not be read when this capture was made, from line %" PRIu64
		     " of its input",
		     info->unreadable_lines, plural(info->unreadable_lines),
		     info->first_unreadable_line);
	else if (info->unreadable_lines)
		note("%s:%" PRIu64 ": cannot read this line; skipped %" PRIu64 " unreadable line%s",
		     strcmp(run->input, "-") ? run->input : "standard input",
		     info->first_unreadable_line, info->unreadable_lines,
		     info->unreadable_lines == 1 ? "" : "s in all");
	if (trackers->dispatch.joins && !info->rows)
		note("the input is %" PRIu64 " traces joined; no request is paired across a join",
		     trackers->dispatch.joins + 1);
	if (trackers->dispatch.tick_ns)
		note("the trace's clock moves in ticks of %s, so each latency can be off by that much",
		     duration_words(trackers->dispatch.tick_ns).text);
	if (run->selection.cgroup[0] && !audit->requests)
		note("no request came from the cgroup %s; without --cgroup, report lists those that "
		     "made some",
		     run->selection.cgroup);
	else if (run->input && !audit->requests && !trackers->narrow)
		explain_no_requests(run, trackers, audit);
	else
		note_lacking_events(&trackers->pairer, audit);
	if (late_starts)
		note("%" PRIu64 " rows of the log began too long before their place in it; "
		     "depths and windows around them are not exact",
		     late_starts);
}

static void print_audit(const struct run *run, const struct pipeline *pipeline,
			const struct io_audit *audit)
{
	if (run->stats || audit->lost_events || audit->loss_uncounted ||
	    pipeline->leader->pairer.evicted)
		note("requests=%" PRIu64 " lost_events=%" PRIu64 " unmatched=%" PRIu64
		     " in_flight=%" PRIu64 " requeues=%" PRIu64 " errors=%" PRIu64,
		     audit->requests, audit->lost_events, audit->unmatched, audit->in_flight,
		     audit->requeues, audit->errors);
}

void progress_begin(struct progress *progress, const struct run *run,
		    const struct pipeline *pipeline)
{
	*progress = (struct progress){
		.run = run,
		.pipeline = pipeline,
		.shows_progress = run->shows_progress && !run->child_argv && isatty(STDERR_FILENO),
		.began_ns = clock_ns(CLOCK_MONOTONIC_COARSE),
		.redraw_ns = clock_ns(CLOCK_MONOTONIC_COARSE) + NS_PER_S / 2,
	};
}

void progress_update(struct progress *progress)
{
	const struct trackers *trackers = progress->pipeline->leader;

	if (trackers->cut.phase != CUT_BEFORE)
		warn_of_loss(progress->run, trackers, progress);
	/* A file may yet show that its kernel is a later one. */
	if (trackers->info->streaming)
		warn_of_old_kernel(progress->run, trackers, progress, &trackers->pairer.audit);
	if (progress->shows_progress)
		show_progress(progress->run, progress->pipeline, progress);
}

void progress_end(struct progress *progress, const struct io_audit *audit)
{
	/* The audit line cannot say that its count is only a lower bound. */
	progress->warn_ns = 0;
	if (audit->loss_uncounted != progress->uncounted)
		warn_of_loss(progress->run, progress->pipeline->leader, progress);
	if (!progress->run->err.failed) {
		note_doubts(progress->run, progress->pipeline, audit);
		warn_of_old_kernel(progress->run, progress->pipeline->leader, progress, audit);
	}
	print_audit(progress->run, progress->pipeline, audit);
}
