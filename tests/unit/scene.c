/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "scene.h"

#include <stdio.h>
#include <stdlib.h>

#define NAMED_MAX 256
#define TICK_NS (100 * NS_PER_MS)

static struct {
	struct step {
		struct io_event event;
		uint32_t order;
	} * steps;
	uint32_t count;
	const char *names[NAMED_MAX];
	struct trace_info info;
	struct selection selection;
	struct pipeline pipeline;
	struct error err;
} scene;

void scene_begin(void)
{
	struct device_table *devices = &scene.info.devices;
	struct device *volume;

	memset(&scene, 0, sizeof(scene));
	scene.info = (struct trace_info){
		.features = TRACE_TIMES | TRACE_CREATIONS | TRACE_MERGES | TRACE_FRONT_MERGES |
			    TRACE_REQUEUES | TRACE_BIOS | TRACE_STACKS | TRACE_SYNCS |
			    TRACE_LIMITS | TRACE_CAUSES | TRACE_SLEEPS | TRACE_SLEEP_REASONS |
			    TRACE_CONDITIONS,
		.replays_live = true,
		.has_start = true,
	};
	device_add_whole_disk(device_table_add(devices, SCENE_DISK, "sdb", &scene.err), SCENE_DISK,
			      &scene.err);
	volume = device_table_add(devices, SCENE_VOLUME, "dm-0", &scene.err);
	volume->stacked = true;
	device_add_whole_disk(volume, SCENE_DISK, &scene.err);
}

struct io_event *scene_add(enum io_event_kind kind, double ms, uint32_t tid)
{
	const char *comm = tid < NAMED_MAX && scene.names[tid] ? scene.names[tid] : "worker";
	struct step *step;

	scene.steps = alloc_grow(scene.steps, scene.count, sizeof(*step), &scene.err);
	if (!scene.steps)
		abort();
	step = &scene.steps[scene.count];
	step->order = scene.count++;
	io_event_init(&step->event, kind, scene_ns(ms));
	io_task_set(&step->event.task, tid, tid, comm, IO_COMM_SIZE);
	step->event.text = "";
	return &step->event;
}

struct io_event *scene_condition(enum condition_kind kind, struct io_dev dev, const char *text,
				 double from_ms, double to_ms)
{
	struct io_event *event = scene_add(IO_EVENT_CONDITION, from_ms, 0);

	event->dev = dev;
	event->text = text;
	event->condition.kind = kind;
	event->condition.since_ns = scene_ns(from_ms);
	event->condition.until_ns = scene_ns(to_ms);
	return event;
}

struct io_event *scene_sleep(uint32_t tid, enum sleep_reason reason, double from_ms, double to_ms,
			     double ran_ms)
{
	struct io_event *end;

	scene_add(IO_EVENT_SLEEP, from_ms, tid);
	end = scene_add(IO_EVENT_SLEEP, ran_ms, tid);
	end->sleep.age_ns = scene_ns(ran_ms) - scene_ns(from_ms);
	end->sleep.asleep_ns = scene_ns(to_ms) - scene_ns(from_ms);
	end->sleep.state = (uint64_t)reason | SLEEP_ENDED | SLEEP_RAN;
	return end;
}

struct io_event *scene_request(uint32_t tid, const char *type, uint32_t kib, double from_ms,
			       double to_ms)
{
	static const enum io_event_kind kinds[] = { IO_EVENT_BIO_QUEUE, IO_EVENT_CREATE,
						    IO_EVENT_ISSUE, IO_EVENT_COMPLETE };
	uint64_t sector = UINT64_C(4096) * scene.count;
	struct io_event *event = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(kinds) - (to_ms <= 0); i++) {
		event = scene_add(kinds[i], kinds[i] == IO_EVENT_COMPLETE ? to_ms : from_ms, tid);
		event->dev = SCENE_DISK;
		event->sector = sector;
		event->sectors = 2 * kib;
		io_type_parse(&event->type, type, strlen(type), !kib);
	}
	return event;
}

void scene_process(uint32_t pid, const char *comm, const char *cgroup)
{
	struct io_event *event;

	if (pid < NAMED_MAX)
		scene.names[pid] = comm;
	event = scene_add(IO_EVENT_PROCESS, 0, pid);
	event->text = cgroup ? cgroup : "/";
	event->process.is_kernel_thread = !cgroup;
}

void scene_mount(struct io_dev dev, const char *type, const char *point)
{
	struct device *device = device_table_find(&scene.info.devices, dev);

	snprintf(device->fs_type, sizeof(device->fs_type), "%s", type);
	snprintf(device->mount_point, sizeof(device->mount_point), "%s", point);
}

static int by_time(const void *first, const void *second)
{
	const struct step *a = first, *b = second;

	if (a->event.time_ns != b->event.time_ns)
		return a->event.time_ns < b->event.time_ns ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

void scene_play(struct sink *sink, double end_ms)
{
	static struct batch batch = { .event_count = 1 };
	uint64_t tick_ns = TICK_NS;

	scene_add(IO_EVENT_TICK, end_ms, 0);
	qsort(scene.steps, scene.count, sizeof(*scene.steps), by_time);
	pipeline_start(&scene.pipeline, &scene.info, &scene.selection, sink, &scene.err);
	for (uint32_t i = 0; i < scene.count; i++) {
		const struct io_event *event = &scene.steps[i].event;

		if (event->time_ns > scene_ns(end_ms))
			break;
		for (; tick_ns < event->time_ns; tick_ns += TICK_NS) {
			io_event_tick(batch.events, tick_ns);
			pipeline_feed(&scene.pipeline, &batch);
		}
		batch.events[0] = *event;
		pipeline_feed(&scene.pipeline, &batch);
	}
	pipeline_finish(&scene.pipeline);
	assert_no_error(scene.err);
}

void scene_free(void)
{
	pipeline_free(&scene.pipeline);
	device_table_free(&scene.info.devices);
	free(scene.steps);
}
