/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A scratch directory in which tests build files. A failure here aborts. */
#ifndef BLKSNOOP_TESTS_UNIT_TREE_H
#define BLKSNOOP_TESTS_UNIT_TREE_H

#include <stdbool.h>

#include "base/macros.h"

/* The full path of a name in it. The last few results stay valid. */
PRINTF_LIKE(1, 2) const char *tree_path(const char *format, ...);
/* Also makes the directories above. */
void tree_write(const char *path, const char *text);
void tree_link(const char *path, const char *target);
/* The start of the file, valid until the next call; "(none)" if there is no such file. */
const char *tree_read(const char *path);
void tree_remove(const char *path);
void tree_remove_all(void);

#endif
