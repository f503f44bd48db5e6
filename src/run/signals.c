/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers are used, not signalfd, because they also break a write to a stalled reader. */
#include "run/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/stop.h"

static volatile sig_atomic_t has_deadline, arrivals[NSIG];
static int arrival_pipe[2] = { -1, -1 };

void signals_request_stop(void)
{
	if (!stop_requested)
		stop_requested = 1;
}

/* The alarm interrupts any call that blocks later, or that began just after this signal. */
static void on_stop(int signal)
{
	stop_signal = signal;
	signals_request_stop();
	alarm(1);
}

static void on_alarm(int signal)
{
	if (stop_signal) {
		stop_requested = stop_requested < 100 ? stop_requested + 1 : stop_requested;
		alarm(1);
	} else if (!has_deadline) {
		on_stop(signal);
	}
}

static void on_counted(int signal)
{
	int saved_errno = errno;

	arrivals[signal] = arrivals[signal] < SIG_ATOMIC_MAX ? arrivals[signal] + 1 : 0;
	/* This fails only if the pipe is full, and so readable already. */
	if (write(arrival_pipe[1], "", 1) < 0)
		errno = saved_errno;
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
	/* If our parent left this ignored, a child's status would be thrown away. */
	set_handler(SIGCHLD, SIG_DFL, 0);
	/* These then show as errors from write(). */
	set_handler(SIGPIPE, SIG_IGN, 0);
	set_handler(SIGXFSZ, SIG_IGN, 0);
}

int signals_count(int signal, struct error *err)
{
	if (arrival_pipe[0] < 0 && pipe2(arrival_pipe, O_CLOEXEC | O_NONBLOCK))
		return error_set(err, "cannot create a pipe: %s", strerror(errno));
	set_handler(signal, on_counted, SA_NOCLDSTOP);
	return 0;
}

int signals_arrivals(int signal)
{
	return arrivals[signal];
}

int signals_fd(void)
{
	return arrival_pipe[0];
}

void signals_drain_fd(void)
{
	char bytes[64];

	while (read(arrival_pipe[0], bytes, sizeof(bytes)) == sizeof(bytes))
		;
}

void signals_set_deadline(uint64_t after_ns)
{
	/* It repeats, in case a write began just after the first. */
	struct itimerval timer = {
		.it_value = { (time_t)(after_ns / NS_PER_S),
			      (suseconds_t)(after_ns % NS_PER_S / NS_PER_US) },
		.it_interval = { .tv_sec = 1 },
	};

	has_deadline = true;
	setitimer(ITIMER_REAL, &timer, NULL);
	if (stop_signal)
		alarm(1);
}

void signals_clear_deadline(void)
{
	if (!has_deadline)
		return;
	signals_set_deadline(0);
	has_deadline = false;
}

void signals_restore(void)
{
	set_handler(SIGPIPE, SIG_DFL, 0);
	set_handler(SIGXFSZ, SIG_DFL, 0);
}
