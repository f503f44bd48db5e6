/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The small text files of procfs, sysfs and tracefs, named relative to a directory descriptor. */
#ifndef BLKSNOOP_BASE_FILE_H
#define BLKSNOOP_BASE_FILE_H

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* All of these leave the reason for a failure in errno, and open with close-on-exec. */

/* Reads at most size - 1 bytes and terminates them. */
bool file_read(int dir, const char *path, char *text, size_t size);
/* Reads the number that the file starts with. */
bool file_read_u64(int dir, const char *path, uint64_t *value);
bool file_exists(int dir, const char *path);
int file_open_dir(int dir, const char *path);
FILE *file_open_stream(int dir, const char *path);
DIR *file_list(int dir, const char *path);
/* The next name that does not start with a dot, or NULL. Accepts a NULL list. */
const char *file_list_next(DIR *list);
/* The same for folders alone, on a file system that tells the type of each entry. */
const char *file_list_next_folder(DIR *list);
void file_list_close(DIR *list);

/* Finds a line "LABEL   123" in text, and reads its number. */
bool text_field_u64(const char *text, const char *label, uint64_t *value);

/* Closes the descriptor if it is open, and marks it closed. Keeps errno. */
void close_fd(int *fd);

#endif
