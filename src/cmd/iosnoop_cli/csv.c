/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/csv.h"

#include <stdlib.h>

#include "base/outfile.h"
#include "cmd/iosnoop_cli/csv_view.h"
#include "run/options.h"

enum {
	OPT_DIALECT = LONG_ONLY,
	OPT_OUTPUT,
	OPT_SEPARATOR
};

static const struct option_spec csv_options[] = {
	{ OPT_DIALECT, "dialect", "NAME", "excel (the default), excel-tab or unix" },
	{ OPT_OUTPUT, "output", "FILE", "where to write (iosnoop.csv); - is stdout" },
	{ OPT_SEPARATOR, "separator", "NAME", "comma or tab, whatever the dialect" },
	{ 'h', "help", NULL, "show this help" },
	{ 0 },
};

static void set_columns(struct csv_view *view, const struct word_list *names)
{
	uint32_t seen = 0;

	for (uint32_t i = 0; i < names->count; i++) {
		enum column column = column_find(names->words[i], strlen(names->words[i]));

		if (!(seen & 1U << column))
			view->columns[view->column_count++] = column;
		seen |= 1U << column;
	}
}

void csv_main(struct table_job *job)
{
	static const char *const dialects[] = { "excel", "excel-tab", "unix", NULL };
	static const char *const separators[] = { "comma", "tab", NULL };
	struct error *err = &job->run->err;
	struct csv_view view = { 0 };
	const char *path = "iosnoop.csv";
	struct outfile *file;
	uint32_t dialect = 0;
	int key;

	job->parser.options = csv_options;
	while ((key = argparse_next(&job->parser))) {
		switch (key) {
		case OPT_DIALECT:
			dialect = argparse_choice(&job->parser, dialects);
			break;
		case OPT_SEPARATOR:
			view.separator = argparse_choice(&job->parser, separators) ? '\t' : ',';
			break;
		case OPT_OUTPUT:
			path = job->parser.value;
			break;
		case 'h':
			table_job_print_help(job);
		default:
			options_unhandled(job->run, key);
		}
	}
	if (table_job_check(job))
		return;
	if (!view.separator)
		view.separator = strstr(dialects[dialect], "tab") ? '\t' : ',';
	view.line_end = strstr(dialects[dialect], "excel") ? "\r\n" : "\n";
	set_columns(&view, &job->columns);

	file = alloc_zeroed(1, sizeof(*file), err);
	if (file && !outfile_open(file, path, job->run->input, err)) {
		csv_view_init(&view, &job->table, &file->out);
		table_job_run(job, &view.table, &file->out);
		outfile_close(file, err);
	}
	free(file);
}
