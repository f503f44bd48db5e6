/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/table.h"

#include <string.h>
#include <strings.h>

const char *const column_names[COLUMN_COUNT] = {
	"STARTs",
	"ENDs",
	"COMM",
	"PID",
	"TYPE",
	"DEV",
	"BLOCK",
	"BYTES",
	"LATms",
	"STARTs_DIFF",
	"STARTs_LOCAL_TIME",
};

enum column column_find(const char *name, size_t length)
{
	enum column column = COLUMN_START;

	while (column < COLUMN_COUNT && (strlen(column_names[column]) != length ||
					 strncasecmp(name, column_names[column], length) != 0))
		column++;
	return column;
}

static bool has_word(const struct word_list *list, const char *text, bool as_part)
{
	for (uint32_t i = 0; i < list->count; i++) {
		if (as_part ? strstr(text, list->words[i]) != NULL : !strcmp(text, list->words[i]))
			return true;
	}
	return !list->count;
}

bool table_filter_passes(const struct table_filter *filter, const struct table_row *row)
{
	const struct io_request *request = row->request;

	return (!filter->has_since || row->offset_us >= filter->since_us) &&
	       (!filter->has_until || row->offset_us <= filter->until_us) &&
	       has_word(&filter->commands, request->issuer->comm, true) &&
	       has_word(&filter->types, request->type.text, false) &&
	       selection_has_pid(&filter->selection, request->issuer->tid) &&
	       selection_has_sector(&filter->selection, request->dev, request->sector,
				    !request->bytes, request->type.op);
}
