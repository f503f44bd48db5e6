/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A task's name may hold spaces and overflow its column, so rows are read inwards from both ends.
 */
#include "import/tool_log.h"

#include <inttypes.h>

#define DAY_NS (86400 * NS_PER_S)
/* biosnoop counts from its first completion, so that request began before zero. */
#define LOG_BIAS_NS (1000 * DAY_NS)

/* What is left of a row. */
struct row {
	const char *start, *end;
};

/* Takes the word if it comes next. */
static bool take_heading(const char **line, const char *word)
{
	const char *end = skip_text(skip_blanks(*line), word);

	if (!end || (*end && !is_blank(*end)))
		return false;
	*line = end;
	return true;
}

bool tool_log_read_header(struct tool_log *log, const char *line)
{
	struct tool_log found = *log;
	bool known;

	found.time_of_day = take_heading(&line, "TIMESTAMP");
	found.is_biosnoop = found.time_of_day || take_heading(&line, "TIME(s)");
	found.has_start = !found.is_biosnoop && take_heading(&line, "STARTs");
	found.has_end = found.is_biosnoop || take_heading(&line, "ENDs");
	known = take_heading(&line, "COMM") && take_heading(&line, "PID");
	if (found.is_biosnoop)
		known = known && take_heading(&line, "DISK") && take_heading(&line, "T") &&
			take_heading(&line, "SECTOR");
	else
		known = known && take_heading(&line, "TYPE") && take_heading(&line, "DEV") &&
			take_heading(&line, "BLOCK");
	if (!known || !take_heading(&line, "BYTES"))
		return false;
	found.has_pattern = take_heading(&line, "P");
	found.has_queue = take_heading(&line, "QUE(ms)");
	if (!take_heading(&line, found.is_biosnoop ? "LAT(ms)" : "LATms") || *line)
		return false;
	*log = found;
	log->middle.length = 0;
	return true;
}

void tool_log_describe(const struct tool_log *log, struct trace_info *info)
{
	info->kind = log->is_biosnoop ? "a biosnoop log" : "an iosnoop log";
	info->rows = true;
	info->names_only = log->is_biosnoop;
	info->features = (log->has_start || log->has_end ? TRACE_TIMES : 0U) |
			 (log->has_queue ? TRACE_CREATIONS | TRACE_INSERTS : 0U);
	info->omits_start = !log->is_biosnoop && !log->has_start;
	info->omits_end = !log->has_end;
	info->bias_ns = LOG_BIAS_NS;
}

static struct row take_last(struct row *row)
{
	struct row word = { back_over_word(row->start, row->end), row->end };

	row->end = back_over_blanks(row->start, word.start);
	return word;
}

/* Ends the row before "word", which must stand by itself. */
static inline bool cut_before(struct row *row, const char *word)
{
	row->end = back_over_blanks(row->start, word);
	return row->end < word || word == row->start;
}

static inline bool take_last_u64(struct row *row, uint64_t *value)
{
	const char *word = back_over_digits(row->start, row->end);

	return read_u64(word, value) == row->end && cut_before(row, word);
}

static ALWAYS_INLINE bool take_last_ms(struct row *row, uint64_t *time_ns, uint32_t *decimals)
{
	const char *point = back_over_digits(row->start, row->end) - 1;
	const char *word = back_over_digits(row->start, point);

	return read_scaled(word, 6, time_ns, decimals) == row->end && *decimals &&
	       *time_ns < LOG_BIAS_NS / 2 && cut_before(row, word);
}

bool tool_log_resembles_row(const char *line, size_t length)
{
	struct row row = { line, line + length };
	uint64_t latency_ns;
	uint32_t decimals;

	return take_last_ms(&row, &latency_ns, &decimals) && decimals >= 2 && row.end - line > 20;
}

static inline bool take_seconds(struct row *row, uint64_t *time_ns)
{
	bool negative = *row->start == '-';
	uint32_t decimals;
	const char *end = read_scaled(row->start + negative, 9, time_ns, &decimals);

	if (!end || !is_blank(*end) || !decimals || (negative && *time_ns > LOG_BIAS_NS / 2))
		return false;
	*time_ns = negative ? LOG_BIAS_NS - *time_ns : LOG_BIAS_NS + *time_ns;
	row->start = skip_blanks(end);
	return true;
}

static bool take_time_of_day(struct tool_log *log, struct row *row, uint64_t *time_ns)
{
	uint32_t hours = 0, minutes = 0;
	const char *p = skip_text(scan_u32(row->start, &hours), ":");

	p = p ? skip_text(scan_u32(p, &minutes), ":") : NULL;
	if (!p || hours > 23 || minutes > 59)
		return false;
	row->start = p;
	if (!take_seconds(row, time_ns) || *time_ns > LOG_BIAS_NS + 61 * NS_PER_S)
		return false;
	*time_ns += log->day_ns + (hours * UINT64_C(60) + minutes) * 60 * NS_PER_S;
	if (*time_ns + DAY_NS / 2 < log->last_end_ns && log->day_ns < LOG_BIAS_NS) {
		log->day_ns += DAY_NS;
		*time_ns += DAY_NS;
	}
	log->last_end_ns = *time_ns;
	return true;
}

static bool take_queue_time(struct row *row, struct io_request *request, uint64_t *queue_ns)
{
	uint32_t decimals;

	/* libbpf's tool prints -1 where it saw no insert. */
	if (*back_over_word(row->start, row->end) == '-') {
		take_last(row);
		return true;
	}
	request->creation_seen = request->insert_seen = true;
	return take_last_ms(row, queue_ns, &decimals);
}

static bool take_place(const struct tool_log *log, struct row *row, struct io_request *request)
{
	/* bcc leaves no space between a wide BYTES and the pattern. */
	if (log->has_pattern && row->end > row->start && !is_digit(row->end[-1]))
		row->end = back_over_blanks(row->start, row->end - 1);
	if (!take_last_u64(row, &request->bytes) ||
	    request->bytes > (uint64_t)UINT32_MAX * SECTOR_BYTES)
		return false;
	if (row->end - row->start > 3 && !memcmp(row->end - 2, "-1", 2) && is_blank(row->end[-3])) {
		take_last(row);
		request->sector = SECTOR_UNSET;
		return true;
	}
	return take_last_u64(row, &request->sector);
}

static bool take_type(struct row *row, struct log_middle *middle)
{
	struct row word = take_last(row);

	if (word.start == word.end || *word.start < 'A' || *word.start > 'Z')
		return false;
	io_type_parse(&middle->type, word.start, (size_t)(word.end - word.start), middle->empty);
	/* bcc calls everything a read or a write, flushes and commands too. */
	if (middle->empty && (middle->type.op == IO_READ || middle->type.op == IO_WRITE))
		middle->type.op = IO_OTHER;
	return true;
}

static bool take_disk(const struct tool_log *log, struct row *row, struct trace_info *info,
		      struct io_dev *dev, struct error *err)
{
	struct row rest = *row;
	struct row word = take_last(&rest);
	char name[DEVICE_NAME_SIZE] = "?";
	const struct device *device;

	if (io_dev_scan(word.start, dev) == word.end) {
		*row = rest;
		return true;
	}
	if (!log->is_biosnoop || word.end - word.start >= DEVICE_NAME_SIZE)
		return false;
	/* Where DISK is blank, this word is the PID. */
	if (back_over_digits(word.start, word.end) != word.start) {
		*(char *)mempcpy(name, word.start, (size_t)(word.end - word.start)) = '\0';
		*row = rest;
	}
	device = device_table_add_name(&info->devices, name, err);
	if (device)
		*dev = device->dev;
	return device;
}

static bool read_middle(const struct tool_log *log, struct row row, struct trace_info *info,
			struct log_middle *middle, struct error *err)
{
	uint64_t pid = 0;

	if ((log->is_biosnoop && !take_type(&row, middle)) ||
	    !take_disk(log, &row, info, &middle->dev, err) ||
	    (!log->is_biosnoop && !take_type(&row, middle)) || !take_last_u64(&row, &pid) ||
	    pid > UINT32_MAX)
		return false;
	io_task_set(&middle->task, (uint32_t)pid, (uint32_t)pid, row.start,
		    (size_t)(row.end - row.start));
	return true;
}

static bool take_middle(struct tool_log *log, struct row row, struct trace_info *info,
			struct io_request *request, struct error *err)
{
	struct log_middle *middle = &log->middle;
	size_t length = (size_t)(row.end - row.start);

	if (!length || length != middle->length || middle->empty != !request->bytes ||
	    memcmp(middle->text, row.start, length) != 0) {
		middle->length = 0;
		middle->shared_task = NULL;
		middle->empty = !request->bytes;
		if (!read_middle(log, row, info, middle, err))
			return false;
		middle->length = length <= sizeof(middle->text) ? length : 0;
		memcpy(middle->text, row.start, middle->length);
	}
	request->dev = middle->dev;
	request->type = middle->type;
	return true;
}

static bool take_times(struct tool_log *log, struct row *row, struct io_request *request)
{
	if (log->has_start && !take_seconds(row, &request->issued_ns))
		return false;
	if (log->has_end && !(log->time_of_day ? take_time_of_day(log, row, &request->done_ns) :
						 take_seconds(row, &request->done_ns)))
		return false;
	return row->start <= row->end;
}

static bool settle_times(const struct tool_log *log, struct io_request *request)
{
	const uint64_t hundredth_ns = NS_PER_MS / 100;
	uint64_t span_ns;

	if (!log->has_start && !log->has_end)
		request->done_ns = LOG_BIAS_NS;
	if (!log->has_start)
		request->issued_ns = request->done_ns - request->latency_ns;
	else if (!log->has_end)
		request->done_ns = request->issued_ns + request->latency_ns;
	if (request->done_ns < request->issued_ns)
		return false;
	/* The two times give a finer latency than its column does, if they agree with it. */
	span_ns = request->done_ns - request->issued_ns;
	if (div_round(div_round(span_ns, NS_PER_US), 10) * hundredth_ns == request->latency_ns)
		request->latency_ns = span_ns;
	return true;
}

static const struct io_task *share_row_task(struct tool_log *log, struct error *err)
{
	struct log_middle *middle = &log->middle;

	if (!middle->shared_task) {
		middle->shared_task = task_table_get(&log->tasks, &middle->task, err);
		io_task_assign(&log->batch_tasks[log->batch_tasks_added++ % BATCH_SIZE],
			       middle->shared_task);
	}
	return middle->shared_task;
}

static bool read_row(struct tool_log *log, struct row row, bool cut, struct trace_info *info,
		     struct io_request *request, struct error *err)
{
	uint64_t queue_ns = 0;
	uint32_t decimals;

	request->creation_seen = request->insert_seen = false;
	request->error = 0;
	if (!take_times(log, &row, request) ||
	    !take_last_ms(&row, &request->latency_ns, &decimals) ||
	    (cut && decimals < max_u64(log->decimals, 2)) ||
	    (log->has_queue && !take_queue_time(&row, request, &queue_ns)) ||
	    !take_place(log, &row, request))
		return false;
	if (!take_middle(log, row, info, request, err) || !settle_times(log, request))
		return false;
	if (request->type.op == IO_FLUSH || request->sector == SECTOR_UNSET)
		request->sector = 0;
	request->created_ns = request->queued_ns = sub_or_zero(request->issued_ns, queue_ns);
	request->owner = request->inserter = request->issuer = share_row_task(log, err);
	log->decimals = decimals;
	if (decimals > 2)
		info->latency_decimals = 3;
	return true;
}

static bool is_chatter(const char *line)
{
	static const char *const starts[] = { "Tracing ", "Ending ", "WARNING", "Warning", "ERROR",
					      "libbpf:",  "#",	     "$",	"[...]" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (skip_text(line, starts[i]))
			return true;
	}
	/* A prompt, or a line without a single number. */
	return strstr(line, "$ ") || strstr(line, "# ") || !strpbrk(line, "0123456789") ||
	       strchr("$#", line[strlen(line) - 1]);
}

enum line_result tool_log_read(struct tool_log *log, const struct stream *stream, const char *line,
			       size_t length, struct trace_info *info, struct io_request *request,
			       struct error *err)
{
	struct row row = { line, line + length };
	struct trace_info now;

	/* A terminal echoes Ctrl-C wherever the cursor is. */
	if (length >= 2 && !memcmp(line, "^C", 2))
		row.start += 2;
	else if (length >= 2 && !memcmp(row.end - 2, "^C", 2))
		row.end = back_over_blanks(line, row.end - 2);
	row.start = skip_blanks(row.start);
	if (row.start >= row.end)
		return LINE_IGNORED;
	if (read_row(log, row, stream->line_cut, info, request, err))
		return LINE_READ;
	if (err->failed)
		return LINE_FATAL;
	if (!tool_log_read_header(log, row.start))
		return is_chatter(row.start) ? LINE_IGNORED : LINE_UNREADABLE;
	now = (struct trace_info){ 0 };
	tool_log_describe(log, &now);
	if (!(info->features & ~now.features) && now.names_only == info->names_only)
		return LINE_IGNORED;
	error_set(err, "%s:%" PRIu64 ": a log with other columns starts here; split the file there",
		  stream->name, stream->line_number);
	return LINE_FATAL;
}

void tool_log_free(struct tool_log *log)
{
	for (uint32_t i = 0; i < BATCH_SIZE; i++)
		intern_release(log->batch_tasks[i]);
	task_table_free(&log->tasks);
}
