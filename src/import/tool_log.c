/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A task's name may hold spaces and overflow its column, so rows are read from both ends. */
#include "import/tool_log.h"

#include <inttypes.h>

#include "import/log_row.h"

/* bpftrace pads its PID to six columns, and its latency to eight with the space. */
#define BPFTRACE_PID_COLUMNS 6
#define BPFTRACE_LATENCY_COLUMNS 8
/* Of a task's name, in iosnoop. */
#define COMM_COLUMNS_MAX 16

bool tool_log_resembles_row(const char *line, size_t length)
{
	struct row row = { line, line + length };
	uint64_t latency_ns;
	uint32_t decimals;

	return take_ms_after_bytes(&row, &latency_ns, &decimals) && decimals >= 2 &&
	       row.end - line > 20;
}

static inline bool take_seconds(struct row *row, uint64_t *time_ns)
{
	bool negative = *row->start == '-';
	uint32_t decimals;
	const char *end = read_scaled(row->start + negative, 9, time_ns, &decimals);

	if (!end || !is_blank(*end) || !decimals || (negative && *time_ns > LOG_BIAS_NS / 2))
		return false;
	*time_ns = negative ? LOG_BIAS_NS - *time_ns : LOG_BIAS_NS + *time_ns;
	row->start = skip_padding(end);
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
	return take_ms_after_bytes(row, queue_ns, &decimals);
}

/* The row may end inside a number, where a time was joined to this one. */
static bool take_bytes(struct row *row, uint64_t *bytes)
{
	const char *word = back_over_digits(row->start, row->end);
	bool negative = word > row->start && word[-1] == '-';

	if (word == row->end || row->end - word > 13)
		return false;
	*bytes = 0;
	for (const char *p = word; p < row->end; p++)
		*bytes = *bytes * 10 + (uint64_t)(*p - '0');
	/* libbpf's tool prints 32 bits as signed. */
	if (negative && (*bytes % SECTOR_BYTES || !*bytes || *bytes > UINT64_C(1) << 31))
		return false;
	if (negative)
		*bytes = (UINT64_C(1) << 32) - *bytes;
	return *bytes <= (uint64_t)UINT32_MAX * SECTOR_BYTES && cut_before(row, word - negative);
}

static bool take_sector_and_bytes(const struct tool_log *log, struct row *row,
				  struct io_request *request)
{
	/* bcc leaves no space between a wide BYTES and the pattern. */
	if (log->columns.has_pattern && row->end > row->start && !is_digit(row->end[-1]))
		row->end = back_over_blanks(row->start, row->end - 1);
	if (!take_bytes(row, &request->bytes))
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

static bool add_disk(struct row word, struct trace_info *info, struct io_dev *dev,
		     struct error *err)
{
	char name[DEVICE_NAME_SIZE] = "?";
	const struct device *device;

	if (word.end - word.start >= DEVICE_NAME_SIZE)
		return false;
	if (word.start < word.end)
		*(char *)mempcpy(name, word.start, (size_t)(word.end - word.start)) = '\0';
	device = device_table_add_name(&info->devices, name, err);
	if (device)
		*dev = device->dev;
	return device;
}

static bool take_disk(const struct tool_log *log, struct row *row, struct trace_info *info,
		      struct io_dev *dev, struct error *err)
{
	struct row rest = *row;
	struct row word = take_last(&rest);

	if (io_dev_scan(word.start, dev) == word.end) {
		*row = rest;
		return true;
	}
	/* Where DISK is blank, this word is the PID. */
	if (back_over_digits(word.start, word.end) == word.start)
		word.end = word.start;
	else
		*row = rest;
	return log->columns.is_biosnoop && add_disk(word, info, dev, err);
}

static NOINLINE bool read_middle(const struct tool_log *log, struct row row,
				 struct trace_info *info, struct log_middle *middle,
				 struct error *err)
{
	uint64_t pid = 0;

	if ((log->columns.is_biosnoop && !take_type(&row, middle)) ||
	    !take_disk(log, &row, info, &middle->dev, err) ||
	    (!log->columns.is_biosnoop && !take_type(&row, middle)) || !take_last_u64(&row, &pid) ||
	    pid > UINT32_MAX)
		return false;
	/* A longer name has swallowed a column that the guess lacks. */
	if (log->columns.guessed && row.end - row.start > COMM_COLUMNS_MAX)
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
	if (log->columns.has_start && !take_seconds(row, &request->issued_ns))
		return false;
	if (log->columns.has_end &&
	    !(log->columns.time_of_day ? take_time_of_day(log, row, &request->done_ns) :
					 take_seconds(row, &request->done_ns)))
		return false;
	return row->start <= row->end;
}

static bool settle_times(const struct tool_log *log, struct io_request *request)
{
	const uint64_t hundredth_ns = NS_PER_MS / 100;
	uint64_t span_ns;

	if (!log->columns.has_start && !log->columns.has_end)
		request->done_ns = LOG_BIAS_NS;
	if (!log->columns.has_start)
		request->issued_ns = request->done_ns - request->latency_ns;
	else if (!log->columns.has_end)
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

static const char *read_bpftrace_disk(const struct tool_log *log, const char *p,
				      struct trace_info *info, struct io_dev *dev,
				      struct error *err)
{
	struct row name = { p, log->columns.has_disk_name ? p + strcspn(p, " \t") : p };

	if (!log->columns.has_disk_numbers)
		return add_disk(name, info, dev, err) ? name.end : NULL;
	p = scan_u32(p, &dev->major);
	return p ? scan_u32(skip_blanks(p), &dev->minor) : NULL;
}

/* TIME(ms) [DISK | MAJOR MINOR] COMM PID LAT(ms), in whole numbers. */
COLD static bool read_bpftrace_row(struct tool_log *log, struct row row, bool cut,
				   struct trace_info *info, struct io_request *request,
				   struct error *err)
{
	const char *end = row.end, *pid_start, *p;
	uint64_t end_ms, latency_ms, pid;

	p = read_number(row.start, &end_ms);
	if (!p || end_ms > UINT32_MAX || !take_last_u64(&row, &latency_ms) ||
	    latency_ms > UINT32_MAX)
		return false;
	pid_start = back_over_digits(row.start, row.end);
	if (cut && (end - pid_start < BPFTRACE_PID_COLUMNS + BPFTRACE_LATENCY_COLUMNS ||
		    end - row.end < BPFTRACE_LATENCY_COLUMNS))
		return false;
	if (!take_last_u64(&row, &pid) || pid > UINT32_MAX || p >= row.end)
		return false;
	p = read_bpftrace_disk(log, p, info, &request->dev, err);
	if (!p || skip_blanks(p) >= row.end)
		return false;
	p = skip_blanks(p);
	io_task_set(&log->middle.task, (uint32_t)pid, (uint32_t)pid, p, (size_t)(row.end - p));
	log->middle.shared_task = NULL;
	request->owner = request->inserter = request->issuer = share_row_task(log, err);
	io_type_parse(&request->type, "?", 1, true);
	request->sector = request->bytes = 0;
	request->latency_ns = latency_ms * NS_PER_MS;
	request->done_ns = LOG_BIAS_NS + end_ms * NS_PER_MS;
	request->created_ns = request->queued_ns = request->issued_ns =
		request->done_ns - request->latency_ns;
	return true;
}

static NOINLINE FLATTEN bool read_row(struct tool_log *log, struct row row, bool cut,
				      struct trace_info *info, struct io_request *request,
				      struct error *err)
{
	uint64_t queue_ns = 0;
	uint32_t decimals;

	request->creation_seen = request->insert_seen = false;
	request->error = 0;
	if (unlikely(log->columns.is_bpftrace))
		return read_bpftrace_row(log, row, cut, info, request, err);
	if (!take_times(log, &row, request) ||
	    !take_ms_after_bytes(&row, &request->latency_ns, &decimals) ||
	    (cut && decimals < max_u64(log->decimals, 2)) ||
	    (log->columns.has_queue && !take_queue_time(&row, request, &queue_ns)) ||
	    !take_sector_and_bytes(log, &row, request))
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

enum log_guess tool_log_guess_columns(struct tool_log *log, const char *line, size_t length,
				      struct error *err)
{
	struct row row = { skip_blanks(line), line + length };
	struct trace_info scratch = { 0 };
	struct io_request request = { 0 };
	bool fits = false;

	for (size_t i = 0; !fits && log_columns_candidate(&log->columns, i); i++) {
		log->middle.length = 0;
		log->day_ns = log->last_end_ns = 0;
		fits = read_row(log, row, false, &scratch, &request, err) &&
		       request.done_ns - request.issued_ns <= request.latency_ns + NS_PER_MS;
	}
	log->middle.length = 0;
	device_table_free(&scratch.devices);
	if (!fits)
		return LOG_NO_ROW;
	return log->columns.is_biosnoop || log->columns.has_start == log->columns.has_end ?
		       LOG_GUESSED :
		       LOG_ONE_TIME;
}

static bool is_chatter(const char *line)
{
	static const char *const starts[] = { "Tracing ", "Attach", "Ending ", "WARNING",
					      "Warning",  "ERROR",  "libbpf:", "#",
					      "$",	  "[...]" };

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
	if (!log_columns_read(&log->columns, row.start))
		return is_chatter(row.start) && !tool_log_resembles_row(line, length) ?
			       LINE_IGNORED :
			       LINE_UNREADABLE;
	log->middle.length = 0;
	now = (struct trace_info){ 0 };
	log_columns_describe(&log->columns, &now);
	if (!(info->features & ~now.features) && now.names_only == info->names_only &&
	    now.omits_sectors == info->omits_sectors)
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
