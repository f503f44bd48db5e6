/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text/number.h"
#include "render/paragraph.h"
#include "run/run.h"

#define OPTIONS_MAX 48
/* Where the help of each option starts, counted from the indent. */
#define HELP_COLUMN 27

enum {
	OPT_INPUT = 2 * LONG_ONLY,
	OPT_BUFFER_SIZE,
	OPT_STATS,
	OPT_SINCE,
	OPT_UNTIL,
	OPT_LIGHT,
	OPT_CGROUP,
	OPT_VERSION
};

static const struct {
	enum shared_option flag;
	struct option_spec spec;
} shared_options[] = {
	{ SHARED_INPUT,
	  { OPT_INPUT, "input", "FILE", "read saved data instead of tracing; - is stdin" } },
	{ SHARED_CUT,
	  { OPT_SINCE, "since", "TIME", "start here in the input: 90, 2m, 03:15 or a date" } },
	{ SHARED_CUT, { OPT_UNTIL, "until", "TIME", "end there" } },
	{ SHARED_BUFFER_SIZE,
	  { OPT_BUFFER_SIZE, "buffer-size", "KB", "size of each CPU's kernel buffer" } },
	{ SHARED_CGROUP,
	  { OPT_CGROUP, "cgroup", "PATH", "only I/O caused by this cgroup and those below it" } },
	{ SHARED_LIGHT,
	  { OPT_LIGHT, "light", NULL, "trace only the disks' requests, for the least cost" } },
	{ SHARED_STATS,
	  { OPT_STATS, "stats", NULL, "end with the audit line even if nothing was lost" } },
};

static const struct option_spec basic_options[] = {
	{ 'h', "help", NULL, "show this help" },
	{ OPT_VERSION, "version", NULL, "show the version and what is built in" },
	{ 0 },
};

/* Lists all that the command takes, in the order of its help, and ends the list with a key of 0. */
static void list_options(const struct command *command, struct option_spec list[OPTIONS_MAX + 1])
{
	for (const struct option_spec *own = command->options; own->key; own++)
		*list++ = *own;
	for (size_t i = 0; i < ARRAY_SIZE(shared_options); i++) {
		if (command->shared_options & shared_options[i].flag)
			*list++ = shared_options[i].spec;
	}
	memcpy(list, basic_options, sizeof(basic_options));
}

void options_print_table(const struct option_spec *options)
{
	for (; options->key; options++) {
		char letter[5] = "    ", words[64];

		if (!options->help)
			continue;
		if (options->key < LONG_ONLY)
			snprintf(letter, sizeof(letter), "-%c, ", options->key);
		snprintf(words, sizeof(words), "%s--%s %s", letter, options->name,
			 options->argument ? options->argument : "");
		if (strlen(words) < HELP_COLUMN)
			printf("  %-*s%s\n", HELP_COLUMN, words, options->help);
		else
			printf("  %s\n  %*s%s\n", words, HELP_COLUMN, "", options->help);
	}
}

void options_exit_after_printing(void)
{
	if (!fflush(stdout) || errno == EPIPE)
		exit(EXIT_SUCCESS);
	fprintf(stderr, "blksnoop: cannot write to standard output: %s\n", strerror(errno));
	exit(EXIT_FAILURE);
}

/* Whether the text has that spelling of an option as a whole word. */
static bool names_option(const char *text, const char *spelling)
{
	for (const char *at = text; (at = strstr(at, spelling)); at++) {
		if ((at == text || at[-1] != '-') && strchr(" ]", at[strlen(spelling)]))
			return true;
	}
	return false;
}

/* Returns the column at which the item ends. */
static int print_usage_item(const char *item, int column, int indent)
{
	if (column + 1 + (int)strcspn(item, "\n") > SCREEN_COLUMNS)
		column = printf("\n%*s", indent, "") - 1;
	return column + printf(" %s", item);
}

/* The options come from their table, so that none can be left out. */
static void print_usage(const struct command *command, const struct option_spec *option)
{
	int indent = printf("Usage: blksnoop %s", command->name), column = indent;

	for (; option->key; option++) {
		char spelling[32], item[64];

		if (option->key < LONG_ONLY)
			snprintf(spelling, sizeof(spelling), "-%c", option->key);
		else
			snprintf(spelling, sizeof(spelling), "--%s", option->name);
		if (!option->help || names_option(command->usage, spelling))
			continue;
		snprintf(item, sizeof(item), "[%s%s%s]", spelling, option->argument ? " " : "",
			 option->argument ? option->argument : "");
		column = print_usage_item(item, column, indent);
	}
	if (*command->usage)
		print_usage_item(command->usage, column, indent);
}

void options_print_help(const struct command *command)
{
	struct option_spec all[OPTIONS_MAX + 1];

	list_options(command, all);
	print_usage(command, all);
	printf("\n\n%s.\n\nOptions:\n", command->summary);
	options_print_table(all);
	printf("\nExamples:\n%s\nSee blksnoop-%s(8).\n", command->examples, command->name);
	options_exit_after_printing();
}

void options_print_version(void)
{
	puts(PACKAGE_STRING "\nbuilt with:" BUILT_WITH);
	options_exit_after_printing();
}

static int next_key(const struct command *command, int argc, char **argv)
{
	struct option_spec all[OPTIONS_MAX + 1];
	struct option longs[OPTIONS_MAX + 1] = { 0 }, *next_long = longs;
	char letters[2 * OPTIONS_MAX + 2] = ":", *next_letter = letters + 1;

	list_options(command, all);
	for (const struct option_spec *option = all; option->key; option++) {
		int has_arg = option->argument ? required_argument : no_argument;

		*next_long++ = (struct option){ option->name, has_arg, NULL, option->key };
		if (option->key < LONG_ONLY)
			*next_letter++ = (char)option->key;
		if (option->key < LONG_ONLY && option->argument)
			*next_letter++ = ':';
	}
	opterr = 0;
	return getopt_long(argc, argv, letters, longs, NULL);
}

static void reject(struct run *run, int key, const char *word)
{
	char letter[3] = { '-', (char)optopt, '\0' };

	if (optopt > 0 && optopt < LONG_ONLY && strncmp(word, "--", 2) != 0)
		word = letter;
	if (key == ':')
		error_usage(&run->err, "%s needs a value", word);
	else
		error_usage(&run->err, "unknown or ambiguous option '%s'", word);
}

void options_set_input(struct run *run, const char *path)
{
	if (run->input)
		note("only the last input counts; to set two side by side, use 'blksnoop compare'");
	run->input = path;
}

int options_next(struct run *run, int argc, char **argv)
{
	while (!run->err.failed) {
		int key = next_key(run->command, argc, argv);

		switch (key) {
		case -1:
			return 0;
		case ':':
		case '?':
			reject(run, key, argv[optind - 1]);
			break;
		case 'h':
			options_print_help(run->command);
		case OPT_VERSION:
			options_print_version();
		case OPT_INPUT:
			options_set_input(run, optarg);
			break;
		case OPT_SINCE:
			moment_parse(&run->since, "--since", optarg, &run->err);
			break;
		case OPT_UNTIL:
			moment_parse(&run->until, "--until", optarg, &run->err);
			break;
		case OPT_BUFFER_SIZE:
			run->buffer_kb =
				option_integer("--buffer-size", optarg, 1, UINT32_MAX, &run->err);
			break;
		case OPT_CGROUP:
			selection_set_cgroup(&run->selection, optarg, &run->err);
			break;
		case OPT_LIGHT:
			run->light = true;
			break;
		case OPT_STATS:
			run->stats = true;
			break;
		default:
			return key;
		}
	}
	return 0;
}

void options_unhandled(struct run *run, int key)
{
	error_set(&run->err, "%s lists an option that it does not handle (key %d); this is a bug",
		  run->command->name, key);
}

int options_split_command(struct run *run, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		if (i + 1 == argc)
			error_usage(&run->err, "a command must follow --");
		run->child_argv = argv + i + 1;
		return i;
	}
	return argc;
}

void options_take_pids(struct run *run, char *list)
{
	static const char separators[] = " \t\r\n,";
	char *rest, *word = strtok_r(list, separators, &rest);

	/* As from -p "$(pidof name)" when there is none: that must not mean every process. */
	if (!word)
		error_usage(&run->err, "-p was given no process ID");
	for (; word; word = strtok_r(NULL, separators, &rest))
		selection_add_pid(&run->selection,
				  (uint32_t)option_integer("-p", word, 1, INT32_MAX, &run->err),
				  &run->err);
}

void options_expect_end(struct run *run, int argc, char **argv)
{
	if (optind < argc)
		error_usage(&run->err, "unexpected argument '%s'", argv[optind]);
}

void options_take_duration(struct run *run, int argc, char **argv)
{
	if (optind < argc && !parse_duration(argv[optind], NS_PER_S, &(int64_t){ 0 }) &&
	    !access(argv[optind], R_OK))
		error_usage(&run->err, "to read a file, give --input %s", argv[optind]);
	if (optind < argc && !run->err.failed)
		run->duration_ns = option_seconds("the duration", argv[optind++], 1, &run->err);
	options_expect_end(run, argc, argv);
}

uint64_t option_integer(const char *what, const char *text, uint64_t least, uint64_t most,
			struct error *err)
{
	uint64_t value;

	if (parse_u64(text, &value) && value >= least && value <= most)
		return value;
	error_usage(err, "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
		    what, least, most, text);
	return 0;
}

uint64_t option_seconds(const char *what, const char *text, uint64_t least_ns, struct error *err)
{
	int64_t value = 0;

	if (!parse_duration(text, NS_PER_S, &value) || value <= 0)
		error_usage(
			err,
			"%s must be a positive number of seconds, not '%s' (a unit of us, ms, s, m or h may follow)",
			what, text);
	else if ((uint64_t)value < least_ns)
		error_usage(err, "%s must be at least %g seconds, not '%s'", what,
			    (double)least_ns / (double)NS_PER_S, text);
	return err->failed ? 0 : (uint64_t)value;
}

const char *option_in_seconds(const char *text, char buffer[OPTION_SECONDS_SIZE])
{
	int64_t time_ns;

	if (parse_scaled(text, 9, &time_ns) || !parse_duration(text, NS_PER_S, &time_ns))
		return text;
	snprintf(buffer, OPTION_SECONDS_SIZE, "%.12g", (double)time_ns / (double)NS_PER_S);
	return buffer;
}

uint64_t option_milliseconds(const char *what, const char *text, struct error *err)
{
	int64_t value;

	if (parse_duration(text, NS_PER_MS, &value) && value >= 0)
		return (uint64_t)value;
	error_usage(err, "%s must be a number of milliseconds, or end in us, ms or s, not '%s'",
		    what, text);
	return 0;
}

uint64_t option_mebibytes(const char *what, const char *text, struct error *err)
{
	int64_t value;

	if (parse_scaled(text, 6, &value) && value > 0)
		return mul_div((uint64_t)value, MIB, powers_of_ten[6]);
	error_usage(err, "%s must be a positive number of MiB a second, not '%s'", what, text);
	return 0;
}

const char *option_type_glob(const char *text, struct error *err)
{
	size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ*?[]!-");

	if (!length || length > 64 || text[length])
		error_usage(err, "-i takes capital letters and wildcards, such as '*R*', not '%s'",
			    text);
	return text;
}
