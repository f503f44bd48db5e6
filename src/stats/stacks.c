/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/stacks.h"

#include "model/failure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct stack {
	struct io_dev dev;
	struct io_dev beneath[BIO_BENEATH_MAX];
	uint32_t beneath_count;
	uint64_t bytes, errors;
	uint64_t followed, followed_ns, inside_ns;
	struct histogram total;
};

void stacks_add(struct stacks *stacks, const struct io_stacked_bio *stacked, struct error *err)
{
	const struct io_bio *bio = stacked->bio;
	uint64_t total_ns = io_stacked_bio_total_ns(stacked);
	struct stack *stack;

	stacks->states.size = sizeof(*stack);
	stack = device_states_get(&stacks->states, bio->dev, err);
	if (!stack)
		return;
	for (; stack->beneath_count < stacked->beneath_count; stack->beneath_count++)
		stack->beneath[stack->beneath_count] = stacked->beneath[stack->beneath_count];
	if (bio->type.op == IO_READ || bio->type.op == IO_WRITE)
		stack->bytes += (uint64_t)bio->sectors * SECTOR_BYTES;
	stack->errors += io_stacked_bio_failed(stacked);
	histogram_add(&stack->total, total_ns, 1);
	if (!stacked->inside_known)
		return;
	stack->followed++;
	stack->followed_ns += total_ns;
	stack->inside_ns += stacked->inside_ns;
}

static void name_device(const struct device_table *table, struct io_dev dev,
			char name[DEVICE_NAME_SIZE])
{
	char text[DEVICE_NAME_SIZE];

	snprintf(name, DEVICE_NAME_SIZE, "%s", device_table_name(table, dev, text));
}

static int by_text(const void *first, const void *second)
{
	return strverscmp(first, second);
}

static void summarize_stack(const struct stack *stack, const struct device_table *table,
			    struct stack_summary *summary)
{
	const struct device *device = device_table_find(table, stack->dev);

	*summary = (struct stack_summary){
		.beneath_count = stack->beneath_count,
		.count = stack->total.count,
		.bytes = stack->bytes,
		.errors = stack->errors,
		.p50_ns = histogram_permille(&stack->total, 500),
		.p99_ns = histogram_permille(&stack->total, 990),
		.max_ns = stack->total.max,
		.inside_known = 2 * stack->followed > stack->total.count,
		.inside_ns = stack->inside_ns,
		.inside_share = { stack->inside_ns, stack->followed_ns },
	};
	summary->dev = stack->dev;
	device_table_number(table, stack->dev, summary->number);
	name_device(table, stack->dev, summary->name);
	if (device)
		memcpy(summary->label, device->label, sizeof(summary->label));
	for (uint32_t i = 0; i < stack->beneath_count; i++)
		name_device(table, stack->beneath[i], summary->beneath[i]);
	qsort(summary->beneath, stack->beneath_count, sizeof(summary->beneath[0]), by_text);
}

static void find_unseen(const struct stacks *stacks, const struct device_table *table,
			struct stacks_summary *summary)
{
	bool has_choice = chosen_extents_next(&(struct chosen_extents){ .table = table });

	for (uint32_t i = 0; i < table->count && summary->unseen_count < UNSEEN_STACKS_MAX; i++) {
		const struct device *device = table->devices[i];
		uint32_t index = map_get(&stacks->states.index, io_dev_key(device->dev));
		const struct stack *stack =
			index == MAP_MISSING ? NULL : stacks->states.blocks[index];
		uint64_t sectors = device->least.read_sectors + device->least.written_sectors;

		if (device->counted && device_stores_bios(device) &&
		    (device->chosen || !has_choice) &&
		    sectors * SECTOR_BYTES > 2 * (stack ? stack->bytes : 0))
			name_device(table, device->dev, summary->unseen[summary->unseen_count++]);
	}
}

void stacks_summarize(const struct stacks *stacks, const struct device_table *table,
		      struct stacks_summary *summary, struct error *err)
{
	*summary = (struct stacks_summary){ 0 };
	find_unseen(stacks, table, summary);
	if (stacks->states.count)
		summary->list = alloc_zeroed(stacks->states.count, sizeof(*summary->list), err);
	if (!summary->list)
		return;
	for (; summary->count < stacks->states.count; summary->count++) {
		const struct stack *stack = stacks->states.blocks[summary->count];

		summarize_stack(stack, table, &summary->list[summary->count]);
		if (stack->total.out_of_memory)
			error_no_memory(err);
	}
	/* Each starts with its number. */
	qsort(summary->list, summary->count, sizeof(*summary->list), by_text);
}

void stacks_free(struct stacks *stacks)
{
	for (uint32_t i = 0; i < stacks->states.count; i++)
		histogram_free(&((struct stack *)stacks->states.blocks[i])->total);
	device_states_free(&stacks->states);
}
