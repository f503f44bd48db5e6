/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/priority.h"
#include "base/stop.h"
#include "base/text/number.h"

#define KILL_WAIT_MS 100

/* Events are read after they happen, so those that have ended are remembered too. */
static struct lifetime {
	pid_t pid;
	uint64_t start_ns, end_ns;
} lifetimes[256];

static void note_start(pid_t pid, uint64_t start_ns)
{
	struct lifetime *oldest = lifetimes;

	for (size_t i = 1; i < ARRAY_SIZE(lifetimes); i++) {
		if (lifetimes[i].end_ns < oldest->end_ns)
			oldest = &lifetimes[i];
	}
	*oldest = (struct lifetime){ pid, start_ns, UINT64_MAX };
}

static struct lifetime *find_lifetime(pid_t pid, uint64_t time_ns)
{
	for (struct lifetime *at = lifetimes; at < lifetimes + ARRAY_SIZE(lifetimes); at++) {
		if (at->pid == pid && at->start_ns <= time_ns && time_ns < at->end_ns)
			return at;
	}
	return NULL;
}

static bool is_among(int fd, const int *fds, size_t count)
{
	while (count && fds[count - 1] != fd)
		count--;
	return count;
}

/* A process that hangs must not hold the trace instance, or keep a pipe's reader waiting. */
static void drop_descriptors(const int *kept_fds, size_t kept_count)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	DIR *list = file_list(AT_FDCWD, "/proc/self/fd");
	const char *name;
	uint32_t number;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (!is_among(fd, kept_fds, kept_count) && (null < 0 || dup2(null, fd) < 0))
			close(fd);
	}
	while ((name = file_list_next(list))) {
		if (scan_u32(name, &number) && number > STDERR_FILENO &&
		    (int)number != dirfd(list) && !is_among((int)number, kept_fds, kept_count))
			close((int)number);
	}
	file_list_close(list);
}

pid_t subprocess_fork(const char *name, const int *kept_fds, size_t kept_count)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	pid_t parent = getpid(), pid;
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid = fork();
	if (pid > 0)
		note_start(pid, start_ns);
	if (pid) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		return pid;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	prctl(PR_SET_NAME, name);
	priority_restore();
	stop_signal = stop_requested = 0;
	note_set_handler(NULL);
	drop_descriptors(kept_fds, kept_count);
	return 0;
}

bool subprocess_reap(pid_t pid, int *status)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct lifetime *lifetime = find_lifetime(pid, now_ns);

	if (!waitpid(pid, status, WNOHANG))
		return false;
	if (lifetime)
		lifetime->end_ns = now_ns;
	return true;
}

void subprocess_kill(pid_t pid)
{
	if (pid <= 0 || subprocess_reap(pid, NULL))
		return;
	kill(pid, SIGKILL);
	for (int i = 0; i < KILL_WAIT_MS && !subprocess_reap(pid, NULL); i++)
		poll(NULL, 0, 1);
}

bool subprocess_had_pid(pid_t pid, uint64_t time_ns)
{
	return find_lifetime(pid, time_ns);
}

void *subprocess_share(size_t size, struct error *err)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory != MAP_FAILED)
		return memory;
	error_no_memory(err);
	return NULL;
}
