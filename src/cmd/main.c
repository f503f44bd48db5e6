/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks the command, by the program's own name or its first argument, and reports how it ended. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "run/messages.h"
#include "run/options.h"
#include "run/run.h"
#include "run/signals.h"

#define EXIT_USAGE 2

/* In the order of the help. */
static const struct command *const commands[] = {
	&command_report,   &command_top,       &command_watch,	 &command_record,
	&command_compare,  &command_export,    &command_check,	 &command_iosnoop,
	&command_biosnoop, &command_iolatency, &command_ioburst, &command_iosnoop_cli,
};

static const struct command *command_by_alias(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		for (const char *const *alias = commands[i]->aliases; alias && *alias; alias++) {
			if (!strcmp(name, *alias))
				return commands[i];
		}
	}
	return NULL;
}

static const struct command *command_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	}
	return command_by_alias(name);
}

static _Noreturn void print_commands(void)
{
	puts("Usage: blksnoop COMMAND [OPTION]...\n\n"
	     "Trace block I/O without BPF, and say why a disk was slow.\n\nCommands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-13s%s\n", commands[i]->name, commands[i]->summary);
	puts("\nStart with 'sudo blksnoop report 10'. Each command has --help; see blksnoop(8).");
	options_exit_after_printing();
}

static const struct command *command_from_arguments(int argc, char **argv, struct error *err)
{
	const char *name = argc > 1 ? argv[1] : "help";
	bool help = !strcmp(name, "help") || !strcmp(name, "--help") || !strcmp(name, "-h");
	const struct command *command;

	if (!strcmp(name, "--version") || !strcmp(name, "-V"))
		options_print_version();
	if (help && argc <= 2)
		print_commands();
	name = help ? argv[2] : name;
	command = command_by_name(name);
	if (!command)
		error_usage(err, "unknown command '%s'", name);
	else if (help)
		options_print_help(command);
	return command;
}

/* Otherwise a trace file could be opened as standard output, and get our rows. */
static void fill_closed_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(EXIT_FAILURE);
	}
}

int main(int argc, char **argv)
{
	static struct run run;
	const char *slash = argc ? strrchr(argv[0], '/') : NULL;

	fill_closed_descriptors();
	note_set_handler(message_print);
	outbuf_init(&run.out, STDOUT_FILENO, "standard output");
	if (argc)
		run.command = command_by_alias(slash ? slash + 1 : argv[0]);
	if (!run.command) {
		run.command = command_from_arguments(argc, argv, &run.err);
		argc--;
		argv++;
	}
	if (run.command) {
		signals_catch();
		run.command->main(&run, argc, argv);
		run_free(&run);
		outbuf_finish(&run.out, &run.err);
	}
	if (run.err.usage)
		note("%s; see 'blksnoop %s%s--help'", run.err.text,
		     run.command ? run.command->name : "", run.command ? " " : "");
	else if (run.err.failed)
		message_print(run.err.text);
	if (run.err.usage)
		return EXIT_USAGE;
	return run.err.failed ? EXIT_FAILURE : run.exit_status;
}
