/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A live run's events, written in any order, and played to a sink. Times are in milliseconds. */
#ifndef BLKSNOOP_TESTS_UNIT_SCENE_H
#define BLKSNOOP_TESTS_UNIT_SCENE_H

#include "harness.h"
#include "model/condition.h"
#include "model/wait/sleep.h"

#define SCENE_DISK ((struct io_dev){ 8, 16 })
/* It lies on that disk. */
#define SCENE_VOLUME ((struct io_dev){ 253, 0 })

/* Starts an empty scene. */
void scene_begin(void);
/* These return the event, to be filled in before the next is added. */
struct io_event *scene_add(enum io_event_kind kind, double ms, uint32_t tid);
struct io_event *scene_condition(enum condition_kind kind, struct io_dev dev, const char *text,
				 double from_ms, double to_ms);
/* The thread is woken at once, and runs again at "ran_ms". */
struct io_event *scene_sleep(uint32_t tid, enum sleep_reason reason, double from_ms, double to_ms,
			     double ran_ms);
/* Submits a request and issues it. Returns its completion, which is left out if "to_ms" is 0. */
struct io_event *scene_request(uint32_t tid, const char *type, uint32_t kib, double from_ms,
			       double to_ms);
/* Names a thread that is a process of its own. One without a cgroup is a kernel thread. */
void scene_process(uint32_t pid, const char *comm, const char *cgroup);
void scene_mount(struct io_dev dev, const char *type, const char *point);
/* Plays it up to the end, and finishes the sink. */
void scene_play(struct sink *sink, double end_ms);
/* After the sink has been freed. */
void scene_free(void);

static inline uint64_t scene_ns(double ms)
{
	return (uint64_t)(ms * 1e6 + 0.5);
}

#endif
