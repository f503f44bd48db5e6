/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/unfinished.h"

static struct unfinished *find_room(struct unfinished_table *table, struct io_dev dev)
{
	struct unfinished *all = table->list;

	if (table->count < UNFINISHED_MAX)
		return &all[table->count++];
	for (uint32_t i = 0; i < UNFINISHED_MAX; i++) {
		if (io_dev_equal(all[i].symptom.dev, dev))
			return NULL;
	}
	for (uint32_t i = UNFINISHED_MAX; i--;) {
		for (uint32_t j = 0; j < i; j++) {
			if (io_dev_equal(all[i].symptom.dev, all[j].symptom.dev))
				return &all[i];
		}
	}
	return NULL;
}

void unfinished_add(struct unfinished_table *table, const struct unfinished *added)
{
	struct unfinished *entry = find_room(table, added->symptom.dev);

	if (entry)
		*entry = *added;
}

void unfinished_drop(struct unfinished_table *table, uint32_t index)
{
	table->list[index] = table->list[--table->count];
}

void unfinished_forget(struct unfinished_table *table, enum symptom_kind kind, struct io_dev dev,
		       struct span start)
{
	for (uint32_t i = table->count; i--;) {
		const struct symptom *symptom = &table->list[i].symptom;

		if (symptom->kind == kind && io_dev_equal(symptom->dev, dev) &&
		    symptom->span.start_ns >= start.start_ns &&
		    symptom->span.start_ns <= start.end_ns)
			unfinished_drop(table, i);
	}
}

void unfinished_forget_thread(struct unfinished_table *table, uint32_t tid, uint64_t end_ns)
{
	for (uint32_t i = table->count; i--;) {
		const struct symptom *symptom = &table->list[i].symptom;

		if (symptom->kind == SYMPTOM_WAIT && symptom->task.tid == tid &&
		    symptom->span.start_ns <= end_ns)
			unfinished_drop(table, i);
	}
}

void unfinished_forget_traced(struct unfinished_table *table)
{
	for (uint32_t i = table->count; i--;) {
		if (table->list[i].symptom.kind != SYMPTOM_HUNG)
			unfinished_drop(table, i);
	}
}

bool unfinished_goes_on(const struct unfinished_table *table, const struct device_table *devices,
			const struct symptom *symptom)
{
	const struct device *disk = device_table_find(devices, symptom->dev);

	/* A hang from before the run is not followed here. */
	if (symptom->kind == SYMPTOM_HUNG)
		return disk && disk->hung;
	for (uint32_t i = 0; i < table->count; i++) {
		const struct symptom *each = &table->list[i].symptom;

		if (each->kind == symptom->kind && io_dev_equal(each->dev, symptom->dev) &&
		    each->span.start_ns == symptom->span.start_ns)
			return true;
	}
	return false;
}

void unfinished_close_incident(struct unfinished_table *table)
{
	for (uint32_t i = 0; i < table->count; i++) {
		table->list[i].is_told |= table->list[i].in_incident;
		table->list[i].in_incident = false;
	}
}

bool unfinished_are_in_incident(const struct unfinished_table *table)
{
	for (uint32_t i = 0; i < table->count; i++) {
		if (table->list[i].in_incident)
			return true;
	}
	return false;
}

uint64_t unfinished_earliest_ns(const struct unfinished_table *table)
{
	uint64_t time_ns = UINT64_MAX;

	for (uint32_t i = 0; i < table->count; i++)
		time_ns = min_u64(time_ns, table->list[i].symptom.span.start_ns);
	return time_ns;
}
