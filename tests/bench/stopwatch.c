/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a command, and appends a line to a file: seconds elapsed, seconds of CPU with that of its
 * children, and peak resident KiB.
 *
 *   stopwatch [-1] FILE COMMAND...
 *
 * With -1 the time is that until its first output, and it is then ended. SIGTERM is passed on as
 * Ctrl-C would be: as SIGINT to its whole process group.
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t child;

static void interrupt_child(int signal)
{
	(void)signal;
	kill(-child, SIGINT);
}

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	bool first_output = argc > 1 && !strcmp(argv[1], "-1");
	double start_s = now_s(), end_s = 0;
	struct rusage usage;
	int ends[2];
	FILE *file;
	char byte;

	argv += 1 + first_output;
	if (argc < 3 + first_output || pipe(ends))
		errx(2, "give a file and a command");
	/* A shell script's orphans are part of its cost. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	child = fork();
	if (!child) {
		setpgid(0, 0);
		signal(SIGINT, SIG_DFL);
		if (first_output)
			dup2(ends[1], STDOUT_FILENO);
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	close(ends[1]);
	signal(SIGTERM, interrupt_child);
	if (first_output && read(ends[0], &byte, 1) == 1) {
		end_s = now_s();
		interrupt_child(0);
	}
	while (wait(NULL) > 0 || errno == EINTR)
		;
	getrusage(RUSAGE_CHILDREN, &usage);
	file = fopen(argv[0], "a");
	if (!file)
		err(1, "%s", argv[0]);
	fprintf(file, "%.4f %.4f %ld\n", (end_s > 0 ? end_s : now_s()) - start_s,
		seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss);
	return fclose(file) != 0;
}
