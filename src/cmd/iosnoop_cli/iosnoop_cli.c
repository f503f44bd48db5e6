/* SPDX-License-Identifier: GPL-2.0-or-later */
/* iosnoop-cli: takes the filters, and hands over to csv or plot. */
#include <time.h>

#include "base/text/number.h"
#include "cmd/iosnoop_cli/csv.h"
#include "cmd/iosnoop_cli/plot.h"
#include "run/options.h"

enum {
	OPT_DATA = LONG_ONLY,
	OPT_BASEDATE,
	OPT_COLUMNS,
	OPT_COMMANDS,
	OPT_DEVICE,
	OPT_PIDS,
	OPT_TYPES,
	OPT_SINCE,
	OPT_UNTIL,
	OPT_STATS,
	OPT_VERSION,
};

static const struct option_spec options[] = {
	{ OPT_DATA, "data", "FILE", "a log, a capture or a trace; - is stdin" },
	{ OPT_DATA, "input", "FILE", "the same as --data" },
	{ OPT_BASEDATE, "basedate", "DATE", "when the first row began, as yyyymmddHHMISS" },
	{ OPT_COLUMNS, "columns", "NAME...", "the columns of the CSV" },
	{ OPT_COMMANDS, "io-commands", "TEXT...", "only tasks whose name contains one of these" },
	{ OPT_DEVICE, "io-device", "DEVICE", "only this device, such as 8,16" },
	{ OPT_PIDS, "io-pids", "PID...", "only these PIDs" },
	{ OPT_TYPES, "io-types", "TYPE...", "only these types, such as R or WS" },
	{ OPT_SINCE, "since", "SECONDS", "only from this long after the first row" },
	{ OPT_UNTIL, "until", "SECONDS", "only up to this long after the first row" },
	{ 'v', "verbose", NULL, "say how many rows were read and kept" },
	{ OPT_STATS, "stats", NULL, "end with the audit line even if nothing was lost" },
	/* The help adds these two itself. */
	{ 'h', "help", NULL, NULL },
	{ OPT_VERSION, "version", NULL, NULL },
	{ 0 },
};

static void set_basedate(struct table_job *job, const char *text)
{
	uint64_t digits = 0;
	bool valid = strlen(text) == 14 && parse_u64(text, &digits);
	struct tm given = {
		.tm_year = (int)(digits / powers_of_ten[10] % 10000) - 1900,
		.tm_mon = (int)(digits / powers_of_ten[8] % 100) - 1,
		.tm_mday = (int)(digits / powers_of_ten[6] % 100),
		.tm_hour = (int)(digits / 10000 % 100),
		.tm_min = (int)(digits / 100 % 100),
		.tm_sec = (int)(digits % 100),
	};
	time_t seconds = timegm(&given);
	char again[32] = "";

	/* timegm() takes the 31st of June for the 1st of July. */
	strftime(again, sizeof(again), "%Y%m%d%H%M%S", &given);
	if (!valid || strcmp(again, text) != 0)
		error_usage(&job->run->err,
			    "--basedate must be a date as yyyymmddHHMISS, such as 20240131235959, "
			    "not '%s'",
			    text);
	job->table.has_basedate = true;
	job->table.basedate_us = (int64_t)seconds * 1000000;
}

static void set_pids(struct table_job *job, const struct word_list *words)
{
	struct selection *selection = &job->table.filter.selection;
	struct error *err = &job->run->err;

	selection->pid_count = 0;
	for (uint32_t i = 0; i < words->count; i++)
		selection_add_pid(
			selection,
			(uint32_t)option_integer("--io-pids", words->words[i], 0, UINT32_MAX, err),
			err);
}

static void take_option(struct table_job *job, int key)
{
	struct table_filter *filter = &job->table.filter;
	struct argparse *parser = &job->parser;

	switch (key) {
	case OPT_DATA:
		options_set_input(job->run, parser->value);
		break;
	case OPT_BASEDATE:
		set_basedate(job, parser->value);
		break;
	case OPT_COLUMNS:
		job->columns = parser->values;
		break;
	case OPT_COMMANDS:
		filter->commands = parser->values;
		break;
	case OPT_DEVICE:
		job->device = parser->value;
		break;
	case OPT_PIDS:
		set_pids(job, &parser->values);
		break;
	case OPT_TYPES:
		filter->types = parser->values;
		break;
	case OPT_SINCE:
		filter->has_since = true;
		filter->since_us = argparse_time(parser, NS_PER_S, false);
		break;
	case OPT_UNTIL:
		filter->has_until = true;
		filter->until_us = argparse_time(parser, NS_PER_S, false);
		break;
	case 'v':
		job->verbose = true;
		break;
	case OPT_STATS:
		job->run->stats = true;
		break;
	case OPT_VERSION:
		options_print_version();
	case 'h':
		options_print_help(job->run->command);
	default:
		options_unhandled(job->run, key);
	}
}

static void iosnoop_cli_main(struct run *run, int argc, char **argv)
{
	static const char *const subcommands[] = { "csv", "plot", NULL };
	struct table_job job = {
		.run = run,
		.parser = { .next = argv + (argc > 0),
			    .name = run->command->name,
			    .options = options,
			    .subcommands = subcommands,
			    .err = &run->err },
	};
	const char *subcommand;
	int key;

	while ((key = argparse_next(&job.parser)))
		take_option(&job, key);
	subcommand = *job.parser.next ? *job.parser.next++ : "";
	job.parser.name = subcommand;
	job.parser.subcommands = NULL;
	run->shows_progress = true;
	run->needs_whole_input = true;
	if (!strcmp(subcommand, "csv"))
		csv_main(&job);
	else if (!strcmp(subcommand, "plot"))
		plot_main(&job);
	else
		error_usage(&run->err, "the filters must be followed by csv or plot%s%s%s",
			    *subcommand ? ", not '" : "", subcommand, *subcommand ? "'" : "");
	selection_free(&job.table.filter.selection);
}

const struct command command_iosnoop_cli = {
	.name = "iosnoop-cli",
	.aliases = (const char *const[]){ "iosnoop-cli", NULL },
	.summary = "Turn a log or a trace into CSV or a latency heat map",
	.usage = "--data FILE {csv,plot} [options]",
	.options = options,
	.examples =
		"  blksnoop iosnoop-cli --data run.log csv --output run.csv\n"
		"  blksnoop iosnoop-cli --data run.blk plot --fig-output run.svg\n"
		"  blksnoop iosnoop-cli --data run.log --since 60 plot --backend terminal\n"
		"  blksnoop iosnoop-cli --data run.log plot --subplot-conditions 'BYTES > 4096'\n",
	.main = iosnoop_cli_main,
};
