/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers are used, not signalfd, because they also break a write to a stalled reader. */
#include "cli/signals.h"

#include <stddef.h>
#include <unistd.h>

#include "base/stop.h"

static void on_alarm(int signal)
{
	(void)signal;
	stop_requested = stop_requested < 100 ? stop_requested + 1 : stop_requested;
	alarm(1);
}

static void on_child(int signal)
{
	(void)signal;
	if (!stop_requested)
		stop_requested = 1;
}

/* The alarm interrupts any call that blocks later, or that began just after this signal. */
static void on_stop(int signal)
{
	on_child(signal);
	alarm(1);
}

static void set_handler(int signal, void (*handler)(int), int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	sigemptyset(&action.sa_mask);
	sigaction(signal, &action, NULL);
}

void signals_catch(void)
{
	struct sigaction hangup;

	set_handler(SIGALRM, on_alarm, 0);
	set_handler(SIGINT, on_stop, 0);
	set_handler(SIGTERM, on_stop, 0);
	set_handler(SIGQUIT, on_stop, 0);
	/* nohup has asked to go on. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		set_handler(SIGHUP, on_stop, 0);
	/* These then show as errors from write(). */
	set_handler(SIGPIPE, SIG_IGN, 0);
	set_handler(SIGXFSZ, SIG_IGN, 0);
}

void signals_catch_child(void)
{
	set_handler(SIGCHLD, on_child, SA_NOCLDSTOP);
}

void signals_restore(void)
{
	set_handler(SIGPIPE, SIG_DFL, 0);
	set_handler(SIGXFSZ, SIG_DFL, 0);
}
