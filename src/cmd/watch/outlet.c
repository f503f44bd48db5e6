/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/outlet.h"

#include <inttypes.h>
#include <unistd.h>

#define CLOSE_WAIT_NS NS_PER_S

static const char *name_of(const struct outlet *outlet)
{
	return outlet->helper.kept_fd == STDOUT_FILENO ? "standard output" : "standard error";
}

static void write_queue(struct helper *helper, struct error *err)
{
	const struct outlet *outlet = container_of(helper, struct outlet, helper);
	struct outbuf out;

	outbuf_init(&out, helper->kept_fd, name_of(outlet));
	outbuf_write(&out, outlet->queue, outlet->used);
	outbuf_finish(&out, err);
}

static void hand_over(struct outlet *outlet)
{
	if (outlet->helper.pid || !outlet->used)
		return;
	outlet->handed_over = outlet->used;
	helper_start(&outlet->helper);
}

static void on_written(struct helper *helper, const struct error *err)
{
	struct outlet *outlet = container_of(helper, struct outlet, helper);
	uint64_t dropped = outlet->dropped;

	outlet->used -= outlet->handed_over;
	memmove(outlet->queue, outlet->queue + outlet->handed_over, outlet->used);
	outlet->dropped = 0;
	if (dropped)
		note("warning: %s was stalled; lines dropped: %" PRIu64, name_of(outlet), dropped);
	if (err->failed && helper->kept_fd == STDOUT_FILENO)
		note("warning: %s", err->text);
	hand_over(outlet);
}

int outlet_init(struct outlet *outlet, int fd, struct loop *loop, struct error *err)
{
	outlet->helper = (struct helper){ .work = write_queue, .done = on_written, .kept_fd = fd };
	return helper_init(&outlet->helper, loop, err);
}

void outlet_put(struct outlet *outlet, const char *line, size_t length)
{
	if (length > sizeof(outlet->queue) - outlet->used) {
		outlet->dropped++;
		return;
	}
	memcpy(outlet->queue + outlet->used, line, length);
	outlet->used += length;
	hand_over(outlet);
}

void outlet_close(struct outlet *outlet)
{
	if (!helper_wait(&outlet->helper, CLOSE_WAIT_NS) && outlet->helper.kept_fd == STDOUT_FILENO)
		note("standard output is stalled; the remaining lines were dropped");
	helper_free(&outlet->helper);
}
