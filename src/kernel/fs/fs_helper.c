/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/fs_helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define HELPER_SOCKET 0
/* A helper that has not died after so many milliseconds is stuck in the kernel, and is left. */
#define REAP_TRIES 100

static void send_answer(const struct fs_answer *answer)
{
	send(HELPER_SOCKET, answer, offsetof(struct fs_answer, path) + strlen(answer->path) + 1,
	     MSG_NOSIGNAL);
}

/* Else it would keep the tracing instance in use, and a reader of our output waiting. */
static bool keep_only(int socket)
{
	return dup2(socket, HELPER_SOCKET) >= 0 && close_fds_from(HELPER_SOCKET + 1) && !chdir("/");
}

static _Noreturn void serve(int socket)
{
	struct fs_question question;
	sigset_t all;

	/* The last names are asked for after Ctrl-C. It ends when the socket is closed. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "blksnoop-names");
	if (keep_only(socket)) {
		while (recv(HELPER_SOCKET, &question, sizeof(question), 0) == sizeof(question))
			fs_query(&question, send_answer);
	}
	_exit(0);
}

static bool start(struct fs_helper *helper)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	helper->pid = fork();
	if (!helper->pid)
		serve(ends[1]);
	close(ends[1]);
	helper->socket = ends[0];
	if (helper->pid < 0)
		close(ends[0]);
	return helper->pid > 0;
}

bool fs_helper_ask(struct fs_helper *helper, const struct fs_question *question)
{
	if (!helper->pid && !helper->failed)
		helper->failed = !start(helper);
	if (helper->failed ||
	    send(helper->socket, question, sizeof(*question), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return false;
	helper->unanswered++;
	return true;
}

bool fs_helper_receive(struct fs_helper *helper, uint64_t until_ns, struct fs_answer *answer)
{
	while (helper->unanswered) {
		ssize_t length = recv(helper->socket, answer, sizeof(*answer), MSG_DONTWAIT);
		struct pollfd ready = { .fd = helper->socket, .events = POLLIN };
		uint64_t left_ns;

		if (length > 0) {
			helper->unanswered -=
				answer->question.topic != FS_SWAP_FILES || !answer->found;
			return true;
		}
		if (!length || errno != EAGAIN) {
			helper->failed = true;
			helper->unanswered = 0;
		}
		left_ns = sub_or_zero(until_ns, clock_ns(CLOCK_MONOTONIC));
		if (!left_ns)
			break;
		poll(&ready, 1, (int)(left_ns / NS_PER_MS + 1));
	}
	return false;
}

void fs_helper_stop(struct fs_helper *helper)
{
	if (helper->pid > 0) {
		close(helper->socket);
		kill(helper->pid, SIGKILL);
		for (int i = 0; i < REAP_TRIES && !waitpid(helper->pid, NULL, WNOHANG); i++)
			nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	}
	*helper = (struct fs_helper){ 0 };
}
