/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/bdi_names.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"

/* Stable and vendor kernels have the fix if they have the function that makes the check. */
static bool has_backport(const char *proc)
{
	char path[PATH_MAX], line[512];
	bool found = false;
	FILE *symbols;

	snprintf(path, sizeof(path), "%s/kallsyms", proc);
	symbols = file_open_stream(AT_FDCWD, path);
	if (!symbols)
		return false;
	while (!found && fgets(line, sizeof(line), symbols))
		found = strstr(line, " bdi_dev_name\n");
	fclose(symbols);
	return found;
}

bool bdi_names_may_oops(const char *proc)
{
	char path[PATH_MAX], release[128];

	snprintf(path, sizeof(path), "%s/sys/kernel/osrelease", proc);
	if (file_read(AT_FDCWD, path, release, sizeof(release)) && strverscmp(release, "5.6") >= 0)
		return false;
	return !has_backport(proc);
}
