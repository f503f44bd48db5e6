/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/incidents.h"

#include "kernel/live.h"

/* blksnoop-watch(8) states these. */
#define OPEN_MOST_NS (60 * NS_PER_S)
#define REMINDER_NS (3600 * NS_PER_S)
#define ALLOWANCE 10
#define ALLOWANCE_STEP_NS (600 * NS_PER_S)

/* Long enough for the events from before a signal to have been read. */
#define REQUEST_LAG_NS (DOZING_ROUND_NS + 50 * NS_PER_MS)

/* If the table is full, the device that has been quiet for longest gives way. */
static struct troubled_device *find_device(struct incidents *incidents, struct io_dev dev)
{
	struct troubled_device *slot = incidents->devices;

	for (uint32_t i = 0; i < incidents->device_count; i++) {
		struct troubled_device *device = &incidents->devices[i];

		if (io_dev_equal(device->dev, dev))
			return device;
		if (device->last_ns < slot->last_ns)
			slot = device;
	}
	if (incidents->device_count < TROUBLED_DEVICES_MAX)
		slot = &incidents->devices[incidents->device_count++];
	*slot = (struct troubled_device){ .dev = dev };
	return slot;
}

static bool is_worse(const struct troubled_device *device, const struct symptom *symptom)
{
	if (symptom->kind == SYMPTOM_ERROR)
		return !device->had_errors;
	return span_length_ns(symptom->span) >= LIKE_WAIT_FACTOR * device->longest_ns;
}

static bool goes_on(const struct troubled_device *device, const struct symptom *symptom)
{
	return symptom->span.start_ns < device->last_ns + QUIET_NS;
}

static bool is_old_news(const struct troubled_device *device, const struct symptom *symptom,
			uint64_t now_ns)
{
	if (!device->told_ns || device->in_incident || is_worse(device, symptom))
		return false;
	return (goes_on(device, symptom) && now_ns < device->told_ns + REMINDER_NS) ||
	       device->spent_ns > now_ns + (ALLOWANCE - 1) * ALLOWANCE_STEP_NS;
}

/* A slow request and the wait of its thread are one piece of trouble. */
static void count_untold(struct incidents *incidents, struct troubled_device *device,
			 const struct symptom *symptom)
{
	if (symptom->span.start_ns < device->untold_end_ns)
		return;
	incidents->untold++;
	device->untold_end_ns = symptom->span.end_ns;
}

static struct incident *extend(struct incidents *incidents, struct span span, uint64_t now_ns)
{
	if (!incidents->is_open) {
		incidents->is_open = true;
		incidents->count++;
		incidents->opened_ns = now_ns;
		incidents->open =
			(struct incident){ .span = span, .earlier_end_ns = incidents->last_end_ns };
		incidents->quiet_ns = 0;
	}
	incidents->open.span = span_join(incidents->open.span, span);
	return &incidents->open;
}

bool incidents_add(struct incidents *incidents, const struct symptom *symptom, uint64_t now_ns)
{
	struct troubled_device *device = find_device(incidents, symptom->dev);
	uint64_t length_ns = span_length_ns(symptom->span);
	bool is_old = is_old_news(device, symptom, now_ns);
	struct incident *incident;

	device->last_ns = now_ns;
	if (symptom->kind == SYMPTOM_STALL && !device->in_incident &&
	    device->stall_start_ns == symptom->span.start_ns)
		return false;
	if (is_old) {
		count_untold(incidents, device, symptom);
		incidents->last_end_ns = now_ns;
		return false;
	}
	if (!device->in_incident && device->spent_ns <= now_ns) {
		device->longest_ns = 0;
		device->had_errors = false;
	}
	incident = extend(incidents, symptom->span, now_ns);
	if (!device->in_incident && incident->device_count++ < INCIDENT_DEVICES_MAX)
		incident->devices[incident->device_count - 1] = device->dev;
	device->in_incident = true;
	if (symptom->kind == SYMPTOM_STALL)
		device->stall_start_ns = symptom->span.start_ns;
	incidents->quiet_ns = now_ns + QUIET_NS;
	if (symptom->kind == SYMPTOM_ERROR) {
		device->had_errors = true;
		if (!incident->errors++)
			incident->first_error = *symptom;
		return true;
	}
	device->longest_ns = max_u64(device->longest_ns, length_ns);
	if (!incident->waits++ || length_ns >= span_length_ns(incident->longest_wait.span))
		incident->longest_wait = *symptom;
	return true;
}

/* Else a disk that is always rather slow would make old news of its next hang or error. */
static bool is_like_its_fault(const struct troubled_device *device, const struct symptom *wait)
{
	return !device->had_errors &&
	       LIKE_WAIT_FACTOR * span_length_ns(wait->span) >= device->longest_ns;
}

void incidents_prolong(struct incidents *incidents, const struct symptom *wait, uint64_t now_ns)
{
	for (uint32_t i = 0; i < incidents->device_count; i++) {
		struct troubled_device *device = &incidents->devices[i];

		if (!io_dev_equal(device->dev, wait->dev) || !goes_on(device, wait) ||
		    !is_like_its_fault(device, wait))
			continue;
		device->last_ns = now_ns;
		if (device->in_incident) {
			extend(incidents, wait->span, now_ns);
			incidents->quiet_ns = now_ns + QUIET_NS;
		}
	}
}

static bool may_share_a_disk(const struct device_table *devices, struct io_dev a, struct io_dev b)
{
	return !a.major || !b.major || device_table_meet(devices, a, b);
}

bool incident_may_involve(const struct incident *incident, const struct device_table *devices,
			  struct io_dev dev)
{
	for (uint32_t i = 0; i < incident->device_count; i++) {
		if (i == INCIDENT_DEVICES_MAX ||
		    may_share_a_disk(devices, incident->devices[i], dev))
			return true;
	}
	return false;
}

void incidents_request(struct incidents *incidents, uint64_t now_ns)
{
	extend(incidents, (struct span){ now_ns, now_ns }, now_ns)->requested = true;
	incidents->quiet_ns = max_u64(incidents->quiet_ns, now_ns + REQUEST_LAG_NS);
}

bool incidents_is_due(const struct incidents *incidents, uint64_t now_ns)
{
	return incidents->is_open &&
	       (now_ns >= incidents->quiet_ns || now_ns >= incidents->opened_ns + OPEN_MOST_NS ||
		(incidents->open.requested && now_ns >= incidents->opened_ns + QUIET_NS));
}

struct incident incidents_close(struct incidents *incidents, uint64_t now_ns)
{
	struct incident incident = incidents->open;

	incident.ongoing = now_ns < incidents->quiet_ns && (incident.waits || incident.errors);
	incident.untold = incidents->untold;
	incidents->untold = 0;
	incidents->is_open = false;
	if (incident.waits || incident.errors)
		incidents->last_end_ns = max_u64(incidents->last_end_ns, incident.span.end_ns);
	for (uint32_t i = 0; i < incidents->device_count; i++) {
		struct troubled_device *device = &incidents->devices[i];

		if (!device->in_incident)
			continue;
		device->in_incident = false;
		device->told_ns = now_ns;
		device->spent_ns = min_u64(max_u64(device->spent_ns, now_ns) + ALLOWANCE_STEP_NS,
					   now_ns + ALLOWANCE * ALLOWANCE_STEP_NS);
	}
	return incident;
}
