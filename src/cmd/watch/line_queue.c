/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/line_queue.h"

#include <inttypes.h>
#include <unistd.h>

#define CLOSE_WAIT_NS NS_PER_S

static const char *name_of(const struct line_queue *queue)
{
	return queue->helper.kept_fd == STDOUT_FILENO ? "standard output" : "standard error";
}

static void write_queue(struct helper *helper, struct error *err)
{
	const struct line_queue *queue = container_of(helper, struct line_queue, helper);
	struct outbuf out;

	outbuf_init(&out, helper->kept_fd, name_of(queue));
	outbuf_write(&out, queue->text, queue->used);
	outbuf_finish(&out, err);
}

static void hand_over(struct line_queue *queue)
{
	if (queue->helper.pid || !queue->used)
		return;
	queue->handed_over = queue->used;
	helper_start(&queue->helper);
}

static void on_written(struct helper *helper, const struct error *err)
{
	struct line_queue *queue = container_of(helper, struct line_queue, helper);
	uint64_t dropped = queue->dropped;

	queue->used -= queue->handed_over;
	memmove(queue->text, queue->text + queue->handed_over, queue->used);
	queue->dropped = 0;
	if (dropped)
		note("warning: %s was stalled; lines dropped: %" PRIu64, name_of(queue), dropped);
	if (err->failed && helper->kept_fd == STDOUT_FILENO)
		note("warning: %s", err->text);
	hand_over(queue);
}

int line_queue_init(struct line_queue *queue, int fd, struct loop *loop, struct error *err)
{
	queue->helper = (struct helper){ .work = write_queue, .done = on_written, .kept_fd = fd };
	return helper_init(&queue->helper, loop, err);
}

void line_queue_put(struct line_queue *queue, const char *line, size_t length)
{
	if (length > sizeof(queue->text) - queue->used) {
		queue->dropped++;
		return;
	}
	memcpy(queue->text + queue->used, line, length);
	queue->used += length;
	hand_over(queue);
}

void line_queue_close(struct line_queue *queue)
{
	if (!helper_wait(&queue->helper, CLOSE_WAIT_NS) && queue->helper.kept_fd == STDOUT_FILENO)
		note("standard output is stalled; the remaining lines were dropped");
	helper_free(&queue->helper);
}
