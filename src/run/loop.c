/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/loop.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/stop.h"
#include "run/signals.h"

/* How often handlers get a turn while the source never sleeps. */
#define GLANCE_NS (20 * NS_PER_MS)

int loop_add(struct loop *loop, struct loop_handler *handler, struct error *err)
{
	uint32_t slot = 0;

	while (slot < loop->slots_used && loop->handlers[slot])
		slot++;
	if (slot == HANDLERS_MAX)
		return error_set(err, "a run can wait for at most %d things", HANDLERS_MAX);
	handler->revents = 0;
	handler->arrivals = signals_arrivals(handler->signal);
	if (handler->signal && signals_count(handler->signal, err))
		return -1;
	loop->handlers[slot] = handler;
	loop->slots_used += slot == loop->slots_used;
	return 0;
}

void loop_remove(struct loop *loop, struct loop_handler *handler)
{
	for (uint32_t i = 0; i < loop->slots_used; i++) {
		if (loop->handlers[i] == handler)
			loop->handlers[i] = NULL;
	}
}

static void wake_handlers(struct loop *loop)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	loop->glance_ns = now_ns + GLANCE_NS;
	for (uint32_t i = 0; i < loop->slots_used; i++) {
		struct loop_handler *handler = loop->handlers[i];
		bool is_due;
		int arrivals;

		if (!handler)
			continue;
		is_due = handler->due_ns && handler->due_ns <= now_ns;
		arrivals = signals_arrivals(handler->signal);
		if (!is_due && !handler->revents && arrivals == handler->arrivals)
			continue;
		if (is_due)
			handler->due_ns = 0;
		handler->arrivals = arrivals;
		handler->wake(handler);
	}
}

static int make_room(struct loop *loop, uint32_t count, struct error *err)
{
	if (count <= loop->poll_room)
		return 0;
	free(loop->polls);
	loop->polls = alloc_zeroed(count, sizeof(*loop->polls), err);
	loop->poll_room = loop->polls ? count : 0;
	return loop->polls ? 0 : -1;
}

/* Sleeps once, and wakes handlers. Returns 1 if one of these descriptors is ready, 0, or -1. */
static int poll_once(struct loop *loop, const int *fds, uint32_t fd_count, uint64_t until_ns,
		     struct error *err)
{
	uint32_t slots = loop->slots_used, count = slots + fd_count + 1;
	struct pollfd *source_polls, *signal_poll;
	bool ready = false;
	uint64_t sleep_ms;

	if (make_room(loop, count, err))
		return -1;
	source_polls = loop->polls + slots;
	signal_poll = source_polls + fd_count;
	for (uint32_t i = 0; i < slots; i++) {
		const struct loop_handler *handler = loop->handlers[i];

		loop->polls[i] = (struct pollfd){ .fd = -1 };
		if (!handler)
			continue;
		loop->polls[i] = (struct pollfd){ .fd = handler->fd, .events = handler->events };
		if (handler->due_ns)
			until_ns = min_u64(until_ns, handler->due_ns);
	}
	for (uint32_t i = 0; i < fd_count; i++)
		source_polls[i] = (struct pollfd){ .fd = fds[i], .events = POLLIN };
	*signal_poll = (struct pollfd){ .fd = signals_fd(), .events = POLLIN };

	sleep_ms = (sub_or_zero(until_ns, clock_ns(CLOCK_MONOTONIC)) + NS_PER_MS - 1) / NS_PER_MS;
	if (poll(loop->polls, count, (int)min_u64(sleep_ms, INT_MAX)) < 0 && errno != EINTR)
		return error_set(err, "cannot wait for events: %s", strerror(errno));

	if (signal_poll->revents)
		signals_drain_fd();
	for (uint32_t i = 0; i < fd_count; i++)
		ready |= source_polls[i].revents != 0;
	for (uint32_t i = 0; i < slots; i++) {
		if (loop->handlers[i])
			loop->handlers[i]->revents = loop->polls[i].revents;
	}
	wake_handlers(loop);
	return ready;
}

/* Like poll_once(), but only those descriptors, the time or a request to stop end it. */
static int poll_until(struct loop *loop, const int *fds, uint32_t fd_count, uint64_t until_ns,
		      struct error *err)
{
	int ready = 0;

	while (!ready && !stop_requested && clock_ns(CLOCK_MONOTONIC) < until_ns)
		ready = err->failed ? -1 : poll_once(loop, fds, fd_count, until_ns, err);
	return ready;
}

int loop_wait(struct loop *loop, const struct source_wait *source, struct error *err)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t earliest_ns = now_ns + source->least_ns;

	if (!source->most_ns)
		return loop_glance(loop, err);
	if (source->busy && poll_until(loop, NULL, 0, earliest_ns, err) < 0)
		return -1;
	if (poll_until(loop, source->fds, source->fd_count, now_ns + source->most_ns, err) < 0)
		return -1;
	return poll_until(loop, NULL, 0, earliest_ns, err);
}

int loop_glance(struct loop *loop, struct error *err)
{
	if (!loop->slots_used || clock_ns(CLOCK_MONOTONIC_COARSE) < loop->glance_ns)
		return 0;
	return poll_once(loop, NULL, 0, 0, err);
}

void loop_free(struct loop *loop)
{
	free(loop->polls);
	*loop = (struct loop){ 0 };
}
