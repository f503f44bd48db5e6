/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Starts many processes, one after another, each of which writes small files of its own.
 *
 *   crowd DIRECTORY PROCESSES FILES_EACH
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESSES_IN_FOLDER 100

/* Each file goes to the disk at once, so that its process is seen to submit it. */
static void write_files(unsigned long process, unsigned long count)
{
	char path[64];

	for (unsigned long i = 0; i < count; i++) {
		int fd;

		snprintf(path, sizeof(path), "%lu/%lu-%lu", process / PROCESSES_IN_FOLDER, process,
			 i);
		fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
		if (fd < 0 || write(fd, path, 1) != 1 ||
		    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE) || close(fd))
			err(1, "%s", path);
	}
}

int main(int argc, char **argv)
{
	if (argc != 4 || chdir(argv[1]))
		errx(2, "give a directory, and the numbers of processes and of files for each");
	for (unsigned long i = 0; i < strtoul(argv[2], NULL, 10); i++) {
		char folder[32];
		int status;

		snprintf(folder, sizeof(folder), "%lu", i / PROCESSES_IN_FOLDER);
		if (i % PROCESSES_IN_FOLDER == 0 && mkdir(folder, 0700))
			err(1, "%s", folder);
		if (!fork()) {
			write_files(i, strtoul(argv[3], NULL, 10));
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			errx(1, "a process failed");
	}
	return 0;
}
