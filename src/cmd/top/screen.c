/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/top/screen.h"

#ifdef HAVE_NCURSES

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop.h"
#include "base/text/escape.h"
#include "cmd/top/terminal.h"
#include "run/signals.h"

/* So that a table's text fits in an outbuf, however large the terminal. */
#define TABLE_LINES_MAX 100
/* The title, two lines of headings, a gap, the status line and the keys. */
#define FIXED_LINES 6
#define PARAGRAPHS_MAX 3
#define NOTES_KEPT 16
#define NOTE_SIZE 512
#define NOTE_SHOWN_NS (10 * NS_PER_S)

struct screen {
	struct run *run;
	struct top_view view;
	struct top_frame frame;
	struct loop_handler
		painter; /* so that a run that is catching up draws only its latest frame */
	bool has_frame, is_paused, shows_help;
	bool has_ended;
	uint32_t steps_wanted;
	struct outbuf text; /* never flushed */
};

/* A handler of notes has no context. */
static struct {
	note_handler *printer;
	char texts[NOTES_KEPT][NOTE_SIZE]; /* a ring */
	uint64_t count, shown_until_ns;
} notes;

static const char *const help[] = {
	"g        group by process, cgroup, file, device or waiter; or press 1 to 5",
	"s        sort by load (requests and bytes), IOPS, reads, writes or p99",
	"p        pause the picture, or go on; tracing does not stop",
	"n        with --input, the next interval; space and the right arrow too",
	"h, ?     this help",
	"q        quit",
	"",
	"p50, p99 of a device: time in the device. Of a row: the whole wait.",
	"depth    the mean number of requests in the device",
	"history  p99 of each interval: lowest up to 100 us, then 4 times a step",
	"share    of all requests",
	"blocked  for how long its threads waited for storage or memory",
	"slow     the diagnosis, at the bottom, puts long waits down to this disk",
	"stall    requests were far slower than usual; the slowest is shown",
	"ceiling  the rate has been held steady while requests waited",
	"stuck    the age of the oldest request that has not completed",
	"-        not known, as when events were lost",
};

static void keep_note(const char *text)
{
	snprintf(notes.texts[notes.count++ % NOTES_KEPT], NOTE_SIZE, "%s", text);
	notes.shown_until_ns = clock_ns(CLOCK_MONOTONIC) + NOTE_SHOWN_NS;
	if (!isatty(STDERR_FILENO))
		notes.printer(text);
}

static void print_kept_notes(void)
{
	uint64_t first = sub_or_zero(notes.count, NOTES_KEPT);

	note_set_handler(notes.printer);
	if (!isatty(STDERR_FILENO))
		return;
	if (first)
		note("%" PRIu64 " earlier messages are left out", first);
	for (uint64_t i = first; i < notes.count; i++)
		notes.printer(notes.texts[i % NOTES_KEPT]);
}

/* Draws and empties the text, and returns the line after it. "lines" are those of its devices. */
static uint32_t draw_text(struct screen *screen, uint32_t at, enum line_style first_style,
			  const struct top_line *lines)
{
	static const enum line_style styles[] = { [TOP_SLOW] = LINE_WARNING,
						  [TOP_STALL] = LINE_WARNING,
						  [TOP_CEILING] = LINE_WARNING,
						  [TOP_ERRORS] = LINE_ALARM,
						  [TOP_STUCK] = LINE_ALARM };
	char *text = screen->text.data, *end = text + screen->text.used, *line_end;
	enum line_style style = first_style;

	for (uint32_t i = 0; (line_end = memchr(text, '\n', (size_t)(end - text))); i++) {
		if (i)
			style = lines ? styles[lines[i - 1].state] : LINE_PLAIN;
		*line_end = '\0';
		terminal_draw_line(at++, text, style);
		text = line_end + 1;
	}
	screen->text.used = 0;
	return at;
}

/* Returns how many are left. */
static uint32_t keep_lines(struct outbuf *text, uint32_t most)
{
	uint32_t count = 0;
	size_t length = 0;

	while (length < text->used && count < most)
		count += text->data[length++] == '\n';
	text->used = length;
	return count;
}

/* At the bottom, so that the tables keep their places. Returns how many lines it took. */
static uint32_t draw_diagnosis(struct screen *screen, uint32_t lines)
{
	uint32_t room = (uint32_t)sub_or_zero(lines, FIXED_LINES) / 2, count;
	uint32_t paragraphs = PARAGRAPHS_MAX;
	struct outbuf *text = &screen->text;

	if (!room)
		return 0;
	do {
		text->used = 0;
		tables_write_diagnosis(&screen->view, paragraphs, text);
		count = keep_lines(text, room + 1);
	} while (count > room && --paragraphs);
	if (count > room) {
		count = keep_lines(text, room - 1) + 1;
		outbuf_puts(text, "  ... (the window is too small for the rest)\n");
	}
	draw_text(screen, lines - 2 - count, LINE_PLAIN, NULL);
	return count;
}

static void draw_frame(struct screen *screen, uint32_t lines)
{
	struct top_frame *frame = &screen->frame;
	uint32_t room = (uint32_t)sub_or_zero(lines, FIXED_LINES + draw_diagnosis(screen, lines)),
		 at;
	uint32_t devices =
		(uint32_t)min_u64(min_u64(frame->line_count, (room + 1) / 2), TABLE_LINES_MAX);

	if (devices < frame->line_count)
		frame_sort_by_urgency(frame);
	tables_write_title(&screen->view, &screen->text);
	at = draw_text(screen, 0, frame->is_complete ? LINE_PLAIN : LINE_ALARM, NULL);
	tables_write_devices(&screen->view, devices, &screen->text);
	at = draw_text(screen, at, LINE_HEADING, frame->lines);
	if (devices < frame->line_count)
		outbuf_printf(&screen->text, "and %" PRIu32 " more", frame->line_count - devices);
	outbuf_puts(&screen->text, "\n");
	at = draw_text(screen, at, LINE_PLAIN, NULL);
	tables_write_rows(&screen->view, (uint32_t)min_u64(room - devices, TABLE_LINES_MAX),
			  &screen->text, &screen->run->err);
	draw_text(screen, at, LINE_HEADING, NULL);
}

static void draw_status(struct screen *screen, uint32_t at)
{
	const char *caveat = top_view_caveat(&screen->view);
	char text[NOTE_SIZE];

	if (clock_ns(CLOCK_MONOTONIC) < notes.shown_until_ns) {
		escape_into(text, sizeof(text), notes.texts[(notes.count - 1) % NOTES_KEPT],
			    ESCAPE_TEXT);
		terminal_draw_line(at, text, LINE_WARNING);
	} else if (caveat) {
		terminal_draw_line(at, caveat, LINE_PLAIN);
	}
}

static void draw_keys(struct screen *screen, uint32_t at)
{
	const char *pace = screen->is_paused ? "PAUSED: p go on" : "p pause";

	if (screen->has_ended)
		pace = "END OF INPUT";
	else if (screen->run->input && screen->is_paused)
		pace = "n next  p play";
	outbuf_printf(&screen->text, "q quit  h help  g group: %s  ",
		      top_grouping_names[screen->view.grouping]);
	/* Waiters have one order, by their time. */
	if (screen->view.grouping != TOP_BY_WAITER)
		outbuf_printf(&screen->text, "s sort: %s  ", top_order_names[screen->view.order]);
	outbuf_printf(&screen->text, "%s\n", pace);
	draw_text(screen, at, LINE_HEADING, NULL);
}

static void draw(struct screen *screen)
{
	struct terminal_size size;

	/* It may have been ended while it was suspended, and the terminal be another's. */
	if (stop_requested)
		return;
	size = terminal_begin_picture();
	screen->view.width = size.width;
	if (screen->shows_help) {
		for (uint32_t i = 0; i < ARRAY_SIZE(help) && i + 1 < size.lines; i++)
			terminal_draw_line(i, help[i], LINE_PLAIN);
	} else if (screen->has_frame) {
		draw_frame(screen, size.lines);
	} else {
		terminal_draw_line(0,
				   screen->has_ended ? "The input has no block I/O." :
						       "Waiting for the first interval.",
				   LINE_PLAIN);
	}
	if (size.lines >= FIXED_LINES) {
		if (!screen->shows_help)
			draw_status(screen, size.lines - 2);
		draw_keys(screen, size.lines - 1);
	}
	terminal_end_picture();
}

static void paint(struct loop_handler *handler)
{
	draw(container_of(handler, struct screen, painter));
}

static void obey(struct screen *screen, int key)
{
	struct top_view *view = &screen->view;

	if (key == 'g' || key == '\t')
		view->grouping = (view->grouping + 1) % TOP_GROUPINGS;
	else if (key >= '1' && key < '1' + TOP_GROUPINGS)
		view->grouping = (enum top_grouping)(key - '1');
	else if (key == 's')
		view->order = (view->order + 1) % TOP_ORDERS;
	else if (key == 'p' || (key == ' ' && !screen->run->input))
		screen->is_paused = !screen->is_paused;
	else if (key == 'n' || key == ' ')
		screen->steps_wanted++;
	else if (key == 'h' || key == '?')
		screen->shows_help = true;
}

static void on_key(void *context, int key)
{
	struct screen *screen = context;

	if (key == 'q' || key == 'Q')
		signals_request_stop();
	else if (key != TERMINAL_REDRAW && screen->shows_help)
		screen->shows_help = false;
	else
		obey(screen, key);
	draw(screen);
}

/* Nothing is lost while a file waits, so the loop can be run from inside the sink. */
static void wait_for_user(struct screen *screen)
{
	uint64_t until_ns = clock_ns(CLOCK_MONOTONIC) + min_u64(screen->frame.length_ns, NS_PER_S);
	struct run *run = screen->run;
	int fd = terminal_fd();

	draw(screen);
	while (!stop_requested && !run->err.failed) {
		uint64_t left_ns = sub_or_zero(until_ns, clock_ns(CLOCK_MONOTONIC));
		bool stays = screen->has_ended || screen->is_paused || screen->shows_help;

		if (!screen->has_ended && screen->steps_wanted) {
			screen->steps_wanted--;
			return;
		}
		if (!stays && !left_ns)
			return;
		loop_wait(&run->loop,
			  &(struct source_wait){ .fds = &fd,
						 .fd_count = 1,
						 .most_ns = stays ? NS_PER_S : left_ns },
			  &run->err);
	}
}

struct screen *screen_open(struct run *run, const struct top_view *view)
{
	struct screen *screen = alloc_zeroed(1, sizeof(*screen), &run->err);

	if (!screen || !terminal_open(&run->loop, on_key, screen, &run->err)) {
		free(screen);
		return NULL;
	}
	screen->run = run;
	screen->view = *view;
	screen->view.frame = &screen->frame;
	screen->view.has_sparklines = true;
	screen->view.is_utf8 = terminal_is_utf8();
	screen->is_paused = run->input;
	screen->painter = (struct loop_handler){ .wake = paint, .fd = -1 };
	outbuf_init(&screen->text, -1, "the screen");
	loop_add(&run->loop, &screen->painter, &run->err);
	if (!run->input || !view->info->streaming)
		terminal_suspend_from_loop(&run->err);
	notes.printer = note_set_handler(keep_note);
	draw(screen);
	return screen;
}

void screen_show(struct screen *screen, struct top_frame *frame)
{
	struct top_frame shown = screen->frame;

	if (screen->run->input && screen->has_frame)
		wait_for_user(screen);
	if (!screen->run->input && screen->is_paused && screen->has_frame)
		return;
	screen->frame = *frame;
	*frame = shown;
	screen->has_frame = true;
	if (screen->run->input)
		draw(screen);
	else
		screen->painter.due_ns = 1;
}

void screen_close(struct screen *screen)
{
	screen->has_ended = screen->run->input;
	if (screen->has_ended)
		wait_for_user(screen);
	loop_remove(&screen->run->loop, &screen->painter);
	terminal_close();
	print_kept_notes();
	frame_free(&screen->frame);
	free(screen);
}

#endif
