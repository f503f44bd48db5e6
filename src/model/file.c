/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/file.h"

#include <inttypes.h>
#include <stdio.h>

const char *file_kind_name(enum file_kind kind)
{
	static const char *const names[] = {
		[FILE_UNKNOWN] = "unknown",   [FILE_REGULAR] = "file", [FILE_JOURNAL] = "journal",
		[FILE_METADATA] = "metadata", [FILE_SWAP] = "swap",    [FILE_DEVICE] = "device",
	};

	return names[kind];
}

const char *io_file_title(const struct io_file *file, char text[FILE_TITLE_SIZE])
{
	enum file_kind kind = io_file_kind(file);
	const char *deleted = file && file->deleted ? " (deleted)" : "";

	if (kind == FILE_REGULAR && !file->path)
		snprintf(text, FILE_TITLE_SIZE, "inode %" PRIu64 "%s", file->inode, deleted);
	else if (kind == FILE_UNKNOWN || !file->path)
		snprintf(text, FILE_TITLE_SIZE, "%s", file_kind_name(kind));
	else if (kind == FILE_REGULAR || kind == FILE_DEVICE)
		snprintf(text, FILE_TITLE_SIZE, "%s%s", file->path, deleted);
	else
		snprintf(text, FILE_TITLE_SIZE, "%s %s %s", file_kind_name(kind),
			 kind == FILE_SWAP ? "in" : "of", file->path);
	return text;
}
