/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/report.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/outfile.h"
#include "run/messages.h"
#include "run/options.h"
#include "run/run.h"
#include "wear/wear.h"

#define EXIT_FINDING 3

enum {
	OPT_IOPS = LONG_ONLY,
	OPT_BANDWIDTH,
	OPT_VOLUME,
	OPT_TARGET,
	OPT_WEAR,
	OPT_ALL,
	OPT_JSON,
	OPT_HTML,
	OPT_FAIL_ON_FINDING,
};

static const struct option_spec options[] = {
	{ 'd', "device", "DEVICE", "only this device; may be repeated" },
	{ OPT_IOPS, "iops", "N", "predict the waits on a volume with this limit" },
	{ OPT_BANDWIDTH, "bandwidth", "MB/S", "the same, in MiB a second" },
	{ OPT_VOLUME, "volume", "gp3", "take both limits from a kind of cloud volume" },
	{ OPT_TARGET, "target", "TIME", "find the least limits for a p99 under this" },
	{ OPT_WEAR, "wear", NULL, "say who wears the flash out, and how fast" },
	{ OPT_ALL, "all", NULL, "print every section, not just one screen" },
	{ OPT_JSON, "json", NULL, "print JSON instead of text" },
	{ OPT_HTML, "html", "FILE", "also write a page with charts" },
	{ OPT_FAIL_ON_FINDING, "fail-on-finding", NULL,
	  "exit with status 3 if anything was wrong" },
	{ 0 },
};

struct job {
	struct report report;
	struct forecast forecast;
	struct wear wear;
	struct run *run;
	struct loop_handler interim; /* for SIGUSR1 */
	bool all, json, fail_on_finding;
	const char *html_path;
	struct outfile html;
};

static void set_volume(struct sizing_limits *limits, const char *name, struct error *err)
{
	if (strcmp(name, "gp3") != 0)
		error_usage(err, "the only --volume is gp3; for '%s', give --iops and --bandwidth",
			    name);
	limits->iops = limits->iops ? limits->iops : 3000;
	limits->bytes_per_s = limits->bytes_per_s ? limits->bytes_per_s : 125 * MIB;
	limits->operation_bytes = 256 * KIB;
}

/* As setlocale() would decide, which a static program cannot ask. */
static bool locale_is_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *value = getenv(variables[i]);

		if (value && *value)
			return strcasestr(value, "UTF-8") || strcasestr(value, "utf8");
	}
	return false;
}

static bool is_html_to_stdout(const struct job *job)
{
	return job->html_path && !strcmp(job->html_path, "-");
}

static void print_summary(struct job *job, struct report_summary *summary)
{
	struct outbuf *out = &job->run->out;

	if (forecast_summarize(&job->forecast, summary->duration_ns, &summary->forecast,
			       &job->run->err))
		return;
	if (job->json)
		report_write_json(summary, out);
	else if (!is_html_to_stdout(job) && job->all)
		report_write_text(summary, out, locale_is_utf8());
	else if (!is_html_to_stdout(job))
		report_write_brief(summary, out, &job->run->err);
	outbuf_flush(out);
}

static void print_interim(struct loop_handler *handler)
{
	struct job *job = container_of(handler, struct job, interim);
	struct io_audit audit = run_take_stock(job->run, &job->report.ledger.sink);
	struct report_summary summary;

	report_take_summary(&job->report, &audit, &summary);
	if (summary.wear)
		wear_summarize(&job->wear);
	message_progress_clear();
	if (!job->run->err.failed)
		print_summary(job, &summary);
	if (!job->run->stdout_is_data)
		outbuf_puts(&job->run->out, "\n");
	report_summary_free(&summary);
}

static bool has_finding(const struct report_summary *summary)
{
	for (uint32_t i = 0; i < summary->device_count; i++) {
		enum finding finding = summary->devices[i].finding;

		if (finding != FINDING_HEALTHY && finding != FINDING_TOO_LITTLE)
			return true;
	}
	return summary->diagnosis.count;
}

static void make_report(struct run *run, struct job *job)
{
	bool html_to_stdout = is_html_to_stdout(job);
	struct report *report = &job->report;

	run->describes_devices = true;
	run->shows_progress = true;
	run->stdout_is_data = job->json || html_to_stdout;
	run->needs_whole_input = job->html_path && !html_to_stdout;
	report->wants_heat = job->html_path;
	if (html_to_stdout && job->json)
		error_usage(&run->err, "--json and --html cannot both go to standard output");
	/* A bad path must fail now, not after an hour's tracing. */
	if (run->err.failed ||
	    (job->html_path && outfile_probe(&job->html, job->html_path, run->input, &run->err)) ||
	    (!run->input && loop_add(&run->loop, &job->interim, &run->err)) ||
	    run_open(run, &report->ledger.sink, STDOUT_FILENO))
		return;
	if (!run->input)
		note("tracing block I/O%s",
		     run->duration_ns || run->child_argv ? "" : "; Ctrl-C to end");
	if (run_sink(run, &report->ledger.sink, &run->out))
		return;
	print_summary(job, &report->summary);
	if (job->fail_on_finding && has_finding(&report->summary))
		run->exit_status = EXIT_FINDING;
	if (!job->html_path ||
	    (!job->html.open && outfile_open(&job->html, job->html_path, run->input, &run->err)))
		return;
	report_write_html(&report->summary, &job->html.out, &run->err);
	run_check_interrupt(run);
}

static void report_main(struct run *run, int argc, char **argv)
{
	struct error *err = &run->err;
	struct job *job = alloc_zeroed(1, sizeof(*job), err);
	int key;

	if (!job)
		return;
	job->run = run;
	job->interim = (struct loop_handler){ .wake = print_interim, .fd = -1, .signal = SIGUSR1 };
	argc = options_split_command(run, argc, argv);
	while ((key = options_next(run, argc, argv))) {
		struct sizing_limits *limits = &job->report.ledger.limits;

		switch (key) {
		case 'd':
			run_add_device(run, optarg);
			break;
		case OPT_IOPS:
			limits->iops = option_integer("--iops", optarg, 1, UINT32_MAX, err);
			break;
		case OPT_BANDWIDTH:
			limits->bytes_per_s = option_mebibytes("--bandwidth", optarg, err);
			break;
		case OPT_VOLUME:
			set_volume(limits, optarg, err);
			break;
		case OPT_WEAR:
			wear_init(&job->wear);
			job->report.wear = &job->wear.summary;
			break;
		case OPT_TARGET:
			job->forecast.target_ns = option_seconds("--target", optarg, 1, err);
			break;
		case OPT_HTML:
			job->html_path = optarg;
			break;
		case OPT_ALL:
			job->all = true;
			break;
		case OPT_JSON:
			job->json = true;
			break;
		case OPT_FAIL_ON_FINDING:
			job->fail_on_finding = true;
			break;
		default:
			options_unhandled(run, key);
		}
	}
	options_take_duration(run, argc, argv);
	report_init(&job->report);
	forecast_init(&job->forecast, &job->report.ledger.limits);
	if (job->forecast.target_ns || sizing_has_limits(&job->report.ledger.limits))
		sink_append(&job->report.ledger.sink, &job->forecast.sink);
	if (job->report.wear)
		sink_append(&job->report.ledger.sink, &job->wear.sink);
	make_report(run, job);
	loop_remove(&run->loop, &job->interim);
	outfile_close(&job->html, err);
	report_free(&job->report);
	forecast_free(&job->forecast);
	wear_free(&job->wear);
	free(job);
}

const struct command command_report = {
	.name = "report",
	.summary = "Say whether a disk was slow, when, why and for whom",
	.usage = "[duration] [-- COMMAND ...]",
	.options = options,
	.examples =
		"  blksnoop report 30                       all devices, for 30 seconds\n"
		"  blksnoop report -d /var --volume gp3     until Ctrl-C, against gp3's limits\n"
		"  blksnoop report --target 10ms 60         which volume does this load need?\n"
		"  blksnoop report -- sync                  around a command\n"
		"  blksnoop report --input run.blk --html run.html\n",
	.shared_options = SHARED_TRACING | SHARED_LIGHT,
	.main = report_main,
};
