/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/top/terminal.h"

#ifdef HAVE_NCURSES

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text/escape.h"
#include "run/signals.h"

#define CONTROL(letter) ((letter)&0x1f)
/* How long ncurses waits for the rest of an escape sequence, while nothing reads the trace. */
#define ESCAPE_DELAY_MS 25

/* Those that end the program without its clean-up. */
static const int fatal_signals[] = { SIGABRT, SIGBUS,  SIGFPE,	SIGILL,	 SIGSEGV, SIGSYS,
				     SIGTRAP, SIGUSR1, SIGUSR2, SIGXCPU, SIGPWR };

static struct {
	SCREEN *screen;
	FILE *keyboard; /* standard input may be the trace */
	struct loop *loop;
	struct loop_handler keys, resizing, suspension, resumption;
	void (*on_key)(void *context, int key);
	void *context;
	bool is_utf8, has_colors;

	/* A signal's handler cannot call ncurses. */
	struct termios first_modes;
	char farewell[256];
	struct sigaction first_actions[ARRAY_SIZE(fatal_signals)];
} terminal;

static void on_fatal_signal(int signal)
{
	if (write(STDOUT_FILENO, terminal.farewell, strlen(terminal.farewell)) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.first_modes);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal.first_actions[i], NULL);
	raise(signal);
}

static void guard_against_crashes(void)
{
	static const char *const capabilities[] = { "sgr0", "rmkx", "cnorm", "rmcup" };
	size_t used = 0;

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *text = tigetstr(capabilities[i]);

		/* Some end in a request for padding, which is not to be sent. */
		if (text && used + strlen(text) < sizeof(terminal.farewell))
			used += (size_t)sprintf(terminal.farewell + used, "%.*s",
						(int)strcspn(text, "$"), text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &terminal.first_actions[i]);
		if (terminal.first_actions[i].sa_handler != SIG_IGN)
			signal(fatal_signals[i], on_fatal_signal);
	}
}

static void redraw_all(struct loop_handler *handler)
{
	struct winsize size;

	(void)handler;
	if (stop_requested)
		return;
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
	terminal.on_key(terminal.context, TERMINAL_REDRAW);
}

static void read_keys(struct loop_handler *handler)
{
	int key;

	if (handler->revents & (POLLHUP | POLLERR | POLLNVAL)) {
		handler->fd = -1;
		signals_request_stop();
		return;
	}
	while ((key = getch()) != ERR) {
		if (key == CONTROL('L'))
			redraw_all(handler);
		else
			terminal.on_key(terminal.context, key == KEY_RIGHT ? 'n' : key);
	}
}

/* The next picture takes the terminal over again. */
static void suspend(struct loop_handler *handler)
{
	struct sigaction counting;

	endwin();
	sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = SIG_DFL }, &counting);
	raise(SIGTSTP);
	sigaction(SIGTSTP, &counting, NULL);
	redraw_all(handler);
}

/* SIGSTOP gives no warning, and the shell has since set its own modes. */
static void resume(struct loop_handler *handler)
{
	if (!stop_requested && !isendwin())
		reset_prog_mode();
	redraw_all(handler);
}

static void set_up_screen(void)
{
	const char *no_color = getenv("NO_COLOR");

	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	terminal.has_colors = !(no_color && *no_color) && has_colors() && start_color() == OK &&
			      use_default_colors() == OK;
	if (!terminal.has_colors)
		return;
	init_pair(LINE_WARNING, COLOR_YELLOW, -1);
	init_pair(LINE_ALARM, COLOR_RED, -1);
}

static void add_handlers(struct error *err)
{
	terminal.keys =
		(struct loop_handler){ .wake = read_keys, .fd = terminal_fd(), .events = POLLIN };
	terminal.resizing =
		(struct loop_handler){ .wake = redraw_all, .fd = -1, .signal = SIGWINCH };
	terminal.resumption = (struct loop_handler){ .wake = resume, .fd = -1, .signal = SIGCONT };
	loop_add(terminal.loop, &terminal.keys, err);
	loop_add(terminal.loop, &terminal.resizing, err);
	loop_add(terminal.loop, &terminal.resumption, err);
}

bool terminal_open(struct loop *loop, void (*on_key)(void *context, int key), void *context,
		   struct error *err)
{
	if (tcgetattr(STDOUT_FILENO, &terminal.first_modes))
		return false;
	terminal.keyboard = fopen("/dev/tty", "re");
	if (!terminal.keyboard)
		return false;
	setlocale(LC_CTYPE, "");
	terminal.is_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	terminal.loop = loop;
	terminal.on_key = on_key;
	terminal.context = context;
	terminal.screen = newterm(NULL, stdout, terminal.keyboard);
	if (!terminal.screen || !tigetstr("cup")) {
		if (terminal.screen) {
			endwin();
			delscreen(terminal.screen);
		}
		fclose(terminal.keyboard);
		note("TERM allows no full screen, so these are plain tables");
		return false;
	}
	guard_against_crashes();
	set_up_screen();
	add_handlers(err);
	return true;
}

/* The handler of ncurses would take the terminal back even from a job that is being killed. */
void terminal_suspend_from_loop(struct error *err)
{
	terminal.suspension = (struct loop_handler){ .wake = suspend, .fd = -1, .signal = SIGTSTP };
	loop_add(terminal.loop, &terminal.suspension, err);
}

void terminal_close(void)
{
	loop_remove(terminal.loop, &terminal.keys);
	loop_remove(terminal.loop, &terminal.resizing);
	loop_remove(terminal.loop, &terminal.suspension);
	loop_remove(terminal.loop, &terminal.resumption);
	if (!isendwin())
		endwin();
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal.first_actions[i], NULL);
	delscreen(terminal.screen);
	fclose(terminal.keyboard);
}

bool terminal_is_utf8(void)
{
	return terminal.is_utf8;
}

int terminal_fd(void)
{
	return fileno(terminal.keyboard);
}

struct terminal_size terminal_begin_picture(void)
{
	erase();
	return (struct terminal_size){ (uint32_t)LINES, (uint32_t)COLS };
}

/* Keeps the columns in line: a question mark for each that the character would have taken. */
static void add_as_ascii(const char *text, size_t length)
{
	for (size_t at = 0; at < length;) {
		char character[5] = { text[at++] };

		for (size_t i = 1; i < 4 && at < length && (text[at] & 0xc0) == 0x80; i++)
			character[i] = text[at++];
		for (size_t left = text_columns(character); left; left--)
			addch(character[0] & 0x80 ? '?' : (chtype)character[0]);
	}
}

void terminal_draw_line(uint32_t line, const char *text, enum line_style style)
{
	size_t length = text_prefix(text, (size_t)COLS);
	attr_t attributes = style == LINE_HEADING ? A_REVERSE : A_BOLD;

	if (move((int)line, 0) == ERR)
		return;
	if (terminal.is_utf8)
		addnstr(text, (int)length);
	else
		add_as_ascii(text, length);
	if (style != LINE_PLAIN)
		mvchgat((int)line, 0, -1, attributes,
			(short)(terminal.has_colors && style != LINE_HEADING ? style : 0), NULL);
}

void terminal_end_picture(void)
{
	refresh();
}

#endif
