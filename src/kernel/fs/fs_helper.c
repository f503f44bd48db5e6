/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/fs_helper.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/subprocess.h"
#include "kernel/fs/fs_roots.h"

/* One that dies is replaced, but no more often than this. */
#define RESTART_NS (250 * NS_PER_MS)
/* Questions come in bursts, and dropping a clone of a mount waits for RCU, so a burst shares one.
 */
#define PAUSE_NS (200 * NS_PER_US)

static int asker;

static void send_answer(const struct fs_answer *answer)
{
	send(asker, answer, offsetof(struct fs_answer, path) + strlen(answer->path) + 1,
	     MSG_NOSIGNAL);
}

static _Noreturn void serve(int socket)
{
	struct pollfd next = { .fd = socket, .events = POLLIN };
	struct fs_question question;

	asker = socket;
	if (chdir("/"))
		_exit(1);
	while (recv(asker, &question, sizeof(question), 0) == sizeof(question)) {
		fs_query(&question, send_answer);
		if (ppoll(&next, 1, &(struct timespec){ .tv_nsec = PAUSE_NS }, NULL) <= 0)
			fs_roots_release();
	}
	_exit(0);
}

static bool start(struct fs_helper *helper)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	int ends[2];

	if (now_ns < helper->restart_ns ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	helper->restart_ns = now_ns + RESTART_NS;
	helper->pid = subprocess_fork(SUBPROCESS_PREFIX "names", &ends[1], 1);
	if (!helper->pid)
		serve(ends[1]);
	close(ends[1]);
	helper->socket = ends[0];
	if (helper->pid < 0)
		fs_helper_stop(helper);
	return helper->pid;
}

static bool send_question(struct fs_helper *helper, const struct fs_question *question)
{
	if (!helper->pid && !start(helper))
		return false;
	if (send(helper->socket, question, sizeof(*question), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0) {
		helper->unanswered++;
		return true;
	}
	if (errno != EAGAIN)
		fs_helper_stop(helper);
	return false;
}

bool fs_helper_ask(struct fs_helper *helper, const struct fs_question *question)
{
	/* It may take a question to find that the process has died. */
	return send_question(helper, question) || (!helper->pid && send_question(helper, question));
}

bool fs_helper_receive(struct fs_helper *helper, uint64_t until_ns, struct fs_answer *answer)
{
	while (helper->unanswered) {
		ssize_t length = recv(helper->socket, answer, sizeof(*answer), MSG_DONTWAIT);
		struct pollfd ready = { .fd = helper->socket, .events = POLLIN };
		uint64_t left_ns = sub_or_zero(until_ns, clock_ns(CLOCK_MONOTONIC));

		if (length > 0) {
			helper->unanswered -=
				answer->question.topic != FS_SWAP_FILES || !answer->found;
			return true;
		}
		if (!length || errno != EAGAIN)
			fs_helper_stop(helper);
		else if (left_ns)
			poll(&ready, 1, (int)(left_ns / NS_PER_MS + 1));
		else
			break;
	}
	return false;
}

void fs_helper_stop(struct fs_helper *helper)
{
	if (helper->pid)
		close(helper->socket);
	subprocess_kill(helper->pid);
	*helper = (struct fs_helper){ .restart_ns = helper->restart_ns };
}
