/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers are used, not signalfd, because they also break a write to a stalled reader. */
#include "run/signals.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/stop.h"

static volatile sig_atomic_t watched_child, has_deadline;

/* The alarm interrupts any call that blocks later, or that began just after this signal. */
static void on_stop(int signal)
{
	stop_signal = signal;
	if (!stop_requested)
		stop_requested = 1;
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

/* Children are inherited across exec, and anyone can send this signal, so ask about ours. */
static void on_child(int signal)
{
	int saved_errno = errno;
	siginfo_t info = { 0 };

	(void)signal;
	if (!waitid(P_PID, (id_t)watched_child, &info, WEXITED | WNOHANG | WNOWAIT) &&
	    info.si_pid && !stop_requested)
		stop_requested = 1;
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

void signals_watch_child(pid_t child)
{
	watched_child = child;
	set_handler(SIGCHLD, on_child, SA_NOCLDSTOP);
	/* It may have ended already. */
	on_child(SIGCHLD);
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
