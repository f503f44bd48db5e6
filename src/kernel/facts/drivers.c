/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/drivers.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/tracefs/tracer_events.h"

#define AFTER_TROUBLE_NS (30 * NS_PER_S)
/* The same trouble of the same subject is told at most this often, but for timeouts. */
#define REPEAT_NS (100 * NS_PER_MS)

/* From the kernel's SCSI headers, and the NVMe specification. */
#define SAM_STAT_CHECK_CONDITION 0x02
#define DID_TIME_OUT 0x03
#define DID_ABORT 0x05
#define DID_PARITY 0x06
#define DID_ERROR 0x07
#define DID_RESET 0x08
#define NVME_STATUS_MASK 0x7ff
#define NVME_SC_ABORT_REQ 0x007
#define NVME_SC_HOST_ABORTED_CMD 0x371

struct drivers {
	uint64_t trouble_ns, told_ns;
	bool traces_outcomes;
	enum condition_kind told_kind;
	char told_subject[64];
	struct disk_paths paths;
};

void disk_paths_free(struct disk_paths *paths)
{
	while (paths->count)
		free(paths->list[--paths->count]);
	free(paths->list);
	paths->list = NULL;
}

static void read_paths(struct disk_paths *paths, const struct facts *facts)
{
	const struct device_table *table = &facts->info->devices;
	char link[PATH_MAX], target[PATH_MAX];

	disk_paths_free(paths);
	paths->checkpoints = facts->checkpoints;
	paths->list = calloc(table->count + 1, sizeof(*paths->list));
	for (; paths->list && paths->count < table->count; paths->count++) {
		const struct device *device = table->devices[paths->count];
		ssize_t length;

		snprintf(link, sizeof(link), "%s/block/%s", facts->machine->sys, device->name);
		length = device_is_own_disk(device) ? readlink(link, target, sizeof(target)) : 0;
		if (length > 0)
			paths->list[paths->count] = strndup(target, (size_t)length);
	}
}

void drivers_tell(struct facts *facts, struct disk_paths *paths, const char *subject,
		  enum condition_kind kind, const char *text, struct span span)
{
	const struct device_table *table = &facts->info->devices;
	char part[80];

	if (paths->count != table->count || paths->checkpoints != facts->checkpoints)
		read_paths(paths, facts);
	snprintf(part, sizeof(part), "/%s/", subject);
	for (uint32_t i = 0; i < paths->count; i++) {
		const struct device *device = table->devices[i];

		if (!strcmp(device->name, subject) ||
		    (paths->list[i] && strstr(paths->list[i], part)))
			facts_add_condition(facts, kind, text, span)->dev = device->dev;
	}
}

/* These return CONDITION_KINDS for an outcome that shows no trouble, or only a busy target. */

static enum condition_kind scsi_condition(uint64_t result)
{
	uint8_t host = (uint8_t)(result >> 16), status = (uint8_t)result;

	if (host == DID_TIME_OUT || host == DID_ABORT)
		return CONDITION_TIMEOUT;
	if (host == DID_RESET)
		return CONDITION_RESET;
	return host == DID_PARITY || host == DID_ERROR || status == SAM_STAT_CHECK_CONDITION ?
		       CONDITION_COMMAND_ERROR :
		       CONDITION_KINDS;
}

static enum condition_kind nvme_condition(uint64_t status)
{
	status &= NVME_STATUS_MASK;
	if (status == NVME_SC_ABORT_REQ || status == NVME_SC_HOST_ABORTED_CMD)
		return CONDITION_RESET;
	return status ? CONDITION_COMMAND_ERROR : CONDITION_KINDS;
}

static enum condition_kind mmc_condition(uint64_t command_error, uint64_t data_error)
{
	if ((int32_t)command_error == -ETIMEDOUT || (int32_t)data_error == -ETIMEDOUT)
		return CONDITION_TIMEOUT;
	return command_error || data_error ? CONDITION_COMMAND_ERROR : CONDITION_KINDS;
}

static void on_driver_event(struct drivers *drivers, struct facts *facts,
			    const struct io_event *event)
{
	enum condition_kind kind = CONDITION_TIMEOUT;
	char subject[sizeof(drivers->told_subject)];

	if (event->kind == IO_EVENT_SCSI_DONE)
		kind = scsi_condition(event->scsi.result);
	else if (event->kind == IO_EVENT_NVME_DONE)
		kind = nvme_condition(event->command.error);
	else if (event->kind == IO_EVENT_MMC_DONE)
		kind = mmc_condition(event->command.error, event->command.data_error);
	if (event->kind == IO_EVENT_SCSI_DONE || event->kind == IO_EVENT_SCSI_TIMEOUT)
		snprintf(subject, sizeof(subject), "%" PRIu32 ":%" PRIu32 ":%" PRIu32 ":%" PRIu32,
			 (uint32_t)event->scsi.host, (uint32_t)event->scsi.channel,
			 (uint32_t)event->scsi.id, (uint32_t)event->scsi.lun);
	else
		snprintf(subject, sizeof(subject), "%.63s", event->text);
	if (kind == CONDITION_KINDS || !*subject ||
	    (event->kind != IO_EVENT_SCSI_TIMEOUT && kind == drivers->told_kind &&
	     event->time_ns < drivers->told_ns + REPEAT_NS &&
	     !strcmp(subject, drivers->told_subject)))
		return;
	drivers->told_ns = event->time_ns;
	drivers->told_kind = kind;
	memcpy(drivers->told_subject, subject, sizeof(subject));
	drivers_tell(facts, &drivers->paths, subject, kind, NULL,
		     (struct span){ event->time_ns, event->time_ns });
}

static bool drivers_observe(void *state, struct facts *facts, struct io_event *event)
{
	struct drivers *drivers = state;

	if (event->kind == IO_EVENT_REQUEUE)
		drivers->trouble_ns = event->time_ns;
	else
		on_driver_event(drivers, facts, event);
	return event->kind == IO_EVENT_REQUEUE;
}

/* Again at each checkpoint, since the driver may have been loaded since. */
static void trace_timeouts(void *state, struct facts *facts)
{
	(void)state;
	tracer_switch_event(facts->tracer, IO_EVENT_SCSI_TIMEOUT, true, "");
}

static void trace_outcomes(void *state, struct facts *facts, bool last)
{
	static const enum io_event_kind kinds[] = { IO_EVENT_SCSI_DONE, IO_EVENT_NVME_DONE,
						    IO_EVENT_MMC_DONE };
	struct drivers *drivers = state;
	bool on = drivers->trouble_ns && facts->now_ns < drivers->trouble_ns + AFTER_TROUBLE_NS;

	for (size_t i = 0; !last && on != drivers->traces_outcomes && i < ARRAY_SIZE(kinds); i++)
		tracer_switch_event(facts->tracer, kinds[i], on, "");
	drivers->traces_outcomes = on;
}

static void drivers_close(void *state)
{
	disk_paths_free(&((struct drivers *)state)->paths);
}

const struct fact_finder driver_event_finder = {
	.feature = TRACE_CONDITIONS,
	.hears = TRACE_CONDITIONS | TRACE_REQUEUES,
	.size = sizeof(struct drivers),
	.restate = trace_timeouts,
	.observe = drivers_observe,
	.collect = trace_outcomes,
	.close = drivers_close,
};
