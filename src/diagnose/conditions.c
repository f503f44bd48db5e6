/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/conditions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/thresholds.h"

/* What a device is made of holds until something else is told. */
static bool is_lasting(enum condition_kind kind)
{
	return kind == CONDITION_TARGET || kind == CONDITION_LOOP;
}

bool condition_meets(const struct condition *condition, struct span span)
{
	return is_lasting(condition->kind) ||
	       (condition->span.start_ns <= span.end_ns + WINDOW_NS &&
		span.start_ns <= condition->span.end_ns + WINDOW_NS);
}

static bool goes_on(const struct condition *earlier, const struct condition *later)
{
	/* Threads take turns at having their limits looked for, which leaves gaps. */
	bool follows = later->kind == CONDITION_MEMORY_UNLIMITED ||
		       later->span.start_ns <= earlier->span.end_ns + STUCK_NS;

	if (earlier->kind != later->kind || !io_dev_equal(earlier->dev, later->dev))
		return false;
	return is_lasting(later->kind) || (follows && earlier->task.pid == later->task.pid &&
					   !strcmp(earlier->text, later->text));
}

static void make_room(struct conditions *conditions)
{
	uint32_t gone = 0;

	while (gone < conditions->count && conditions->list[gone].is_needed)
		gone++;
	gone %= CONDITIONS_MAX;
	conditions->count--;
	memmove(&conditions->list[gone], &conditions->list[gone + 1],
		(conditions->count - gone) * sizeof(*conditions->list));
}

struct condition *conditions_add(struct conditions *conditions, const struct condition *condition,
				 struct error *err)
{
	struct condition *list;

	for (uint32_t i = conditions->count; i--;) {
		struct condition *earlier = &conditions->list[i];

		if (!goes_on(earlier, condition))
			continue;
		if (is_lasting(condition->kind))
			*earlier = *condition;
		earlier->span = span_join(earlier->span, condition->span);
		earlier->count += condition->count;
		earlier->amount = max_u64(earlier->amount, condition->amount);
		return earlier;
	}
	if (conditions->count == CONDITIONS_MAX)
		make_room(conditions);
	list = alloc_grow(conditions->list, conditions->count, sizeof(*list), err);
	if (!list)
		return NULL;
	conditions->list = list;
	list[conditions->count] = *condition;
	return &list[conditions->count++];
}

struct condition *conditions_add_fact(struct conditions *conditions, const struct io_event *fact,
				      struct error *err)
{
	struct condition condition = {
		.dev = fact->dev,
		.span = { fact->condition.since_ns, fact->condition.until_ns },
		.count = 1,
		.amount = fact->condition.amount,
		.task = fact->task,
	};

	/* A later release may know more kinds. */
	if (fact->condition.kind >= CONDITION_FIRST_DERIVED)
		return NULL;
	condition.kind = (enum condition_kind)fact->condition.kind;
	snprintf(condition.text, sizeof(condition.text), "%s", fact->text);
	return conditions_add(conditions, &condition, err);
}

void conditions_free(struct conditions *conditions)
{
	free(conditions->list);
	*conditions = (struct conditions){ 0 };
}
