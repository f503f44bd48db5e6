/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/log_columns.h"

#include "import/scan.h"

/* Takes the word if it comes next. */
static bool take_heading(const char **line, const char *word)
{
	const char *end = skip_text(skip_blanks(*line), word);

	if (!end || (*end && !is_blank(*end)))
		return false;
	*line = end;
	return true;
}

static bool take_bpftrace_headings(struct log_columns *found, const char **line)
{
	bool has_disk = take_heading(line, "DISK");

	found->is_bpftrace = found->is_biosnoop = found->has_end = true;
	found->has_disk_numbers = has_disk && take_heading(line, "ID");
	found->has_disk_name = has_disk && !found->has_disk_numbers;
	return take_heading(line, "COMM") && take_heading(line, "PID");
}

static bool take_headings(struct log_columns *found, const char **line)
{
	bool known;

	found->time_of_day = take_heading(line, "TIMESTAMP");
	found->is_biosnoop = found->time_of_day || take_heading(line, "TIME(s)");
	found->has_start = !found->is_biosnoop && take_heading(line, "STARTs");
	found->has_end = found->is_biosnoop || take_heading(line, "ENDs");
	known = take_heading(line, "COMM") && take_heading(line, "PID");
	if (found->is_biosnoop)
		known = known && take_heading(line, "DISK") && take_heading(line, "T") &&
			take_heading(line, "SECTOR");
	else
		known = known && take_heading(line, "TYPE") && take_heading(line, "DEV") &&
			take_heading(line, "BLOCK");
	if (!known || !take_heading(line, "BYTES"))
		return false;
	found->has_pattern = take_heading(line, "P");
	found->has_queue = take_heading(line, "QUE(ms)");
	return true;
}

bool log_columns_read(struct log_columns *columns, const char *line)
{
	struct log_columns found = { 0 };
	bool known = take_heading(&line, "TIME(ms)") ? take_bpftrace_headings(&found, &line) :
						       take_headings(&found, &line);

	if (!known || !take_heading(&line, found.is_biosnoop ? "LAT(ms)" : "LATms") || *line)
		return false;
	*columns = found;
	return true;
}

bool log_columns_candidate(struct log_columns *columns, size_t index)
{
	/* A task's name can swallow a time, so those with more times come first. */
	static const struct log_columns candidates[] = {
		{ .is_biosnoop = true, .has_end = true },
		{ .is_biosnoop = true, .has_end = true, .has_queue = true },
		{ .is_biosnoop = true, .has_end = true, .has_pattern = true },
		{ .is_biosnoop = true, .has_end = true, .has_pattern = true, .has_queue = true },
		{ .is_biosnoop = true, .has_end = true, .time_of_day = true },
		{ .is_biosnoop = true, .has_end = true, .time_of_day = true, .has_queue = true },
		{ .has_start = true, .has_end = true },
		{ .has_start = true },
		{ .has_start = false },
	};

	if (index >= ARRAY_SIZE(candidates))
		return false;
	*columns = candidates[index];
	columns->guessed = true;
	return true;
}

void log_columns_describe(const struct log_columns *columns, struct trace_info *info)
{
	info->kind = columns->is_biosnoop ? "a biosnoop log" : "an iosnoop log";
	info->rows = true;
	info->names_only = columns->is_biosnoop && !columns->has_disk_numbers;
	info->features = (columns->has_start || columns->has_end ? TRACE_TIMES : 0U) |
			 (columns->has_queue ? TRACE_CREATIONS | TRACE_INSERTS : 0U);
	info->omits_start = !columns->is_biosnoop && !columns->has_start;
	info->omits_end = !columns->has_end;
	info->omits_sectors = columns->is_bpftrace;
	info->bias_ns = LOG_BIAS_NS;
}
