/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What watch notices of a request, a bio, a thread or a disk. Incidents are made of these. */
#ifndef BLKSNOOP_CMD_WATCH_SYMPTOM_H
#define BLKSNOOP_CMD_WATCH_SYMPTOM_H

#include "model/devices.h"
#include "model/sink.h"
#include "model/wait/wait.h"

enum symptom_kind {
	SYMPTOM_IO,    /* a slow request or bio */
	SYMPTOM_HUNG,  /* a disk, on requests that the trace does not know */
	SYMPTOM_STALL, /* a stacked device, on bios that the trace does not know */
	SYMPTOM_WAIT,  /* of a thread */
	SYMPTOM_ERROR,
};

struct symptom {
	enum symptom_kind kind;
	struct span span; /* up to now, if it is unfinished */
	bool unfinished;
	bool stuck;	   /* for longer than any queue or scheduler would explain */
	struct io_dev dev; /* 0,0 if it is not known */
	struct io_task task;
	enum wait_kind call; /* SYMPTOM_WAIT */
	enum io_op op;
	int32_t error;
};

struct symptom symptom_of_request(const struct io_request *request, uint64_t end_ns);
struct symptom symptom_of_wait(const struct io_wait *wait, const struct device_table *devices);
struct symptom symptom_of_hung_disk(const struct io_event *event);
struct symptom symptom_of_stall(const struct io_event *condition);
struct symptom symptom_of_failed_request(const struct io_request *request);
struct symptom symptom_of_failed_bio(const struct io_stacked_bio *stacked);
/* For a completion whose issue was not seen. */
struct symptom symptom_of_failed_stray(const struct io_event *event);

#endif
