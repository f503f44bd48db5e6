/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/stack_states.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/containers/map.h"
#include "base/file.h"
#include "kernel/machine/dm_status.h"
#include "kernel/machine/mountinfo.h"
#include "kernel/machine/query_thread.h"

/* Devices take their slot by their number, and one that finds it taken waits until it is idle. */
#define SLOTS 256
#define SLOW_BIO_NS (10 * NS_PER_MS)
#define LOOK_NS (100 * NS_PER_MS)
#define ASK_NS NS_PER_S
#define LOOKS_AT_ONCE 16

enum stack_kind {
	STACK_NONE,
	STACK_DM,
	STACK_MD,
};

struct stack {
	struct io_dev dev;
	uint64_t known_at; /* 1 more than the checkpoints when its kind was found */
	enum stack_kind kind;
	uint64_t timed_ns, timed_end; /* when the timed bio was queued, or 0; and its last sector */
	bool was_slow;
	uint64_t look_ns, ask_ns; /* when each is due */
};

struct stack_states {
	struct stack slots[SLOTS];
	struct query_thread dm;
};

static bool read_attribute(const struct facts *facts, struct io_dev dev, const char *name,
			   char *text, size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/dev/block/%" PRIu32 ":%" PRIu32 "/%s", facts->machine->sys,
		 dev.major, dev.minor, name);
	if (!file_read(AT_FDCWD, path, text, size))
		return false;
	text[strcspn(text, "\n")] = '\0';
	return true;
}

static struct io_event *tell(struct facts *facts, struct io_dev dev, enum condition_kind kind,
			     const char *text)
{
	struct io_event *fact = facts_add_condition(
		facts, kind, text, (struct span){ facts->now_ns, facts_present_ns(facts) });

	fact->dev = dev;
	return fact;
}

static COLD void identify(struct stack *stack, struct facts *facts, struct io_dev dev)
{
	char text[PATH_MAX], self[256];

	if (!io_dev_equal(stack->dev, dev))
		*stack = (struct stack){ .dev = dev };
	stack->known_at = facts->checkpoints + 1;
	stack->kind = STACK_NONE;
	snprintf(self, sizeof(self), "%s/self", facts->machine->proc);
	if (read_attribute(facts, dev, "dm/suspended", text, sizeof(text)))
		stack->kind = STACK_DM;
	else if (read_attribute(facts, dev, "md/sync_action", text, sizeof(text)))
		stack->kind = STACK_MD;
	else if (read_attribute(facts, dev, "loop/backing_file", text, sizeof(text)))
		tell(facts, dev, CONDITION_LOOP, NULL)->condition.amount =
			io_dev_to_kernel(mountinfo_device_of_path(self, text));
}

static bool stacks_observe(void *state, struct facts *facts, struct io_event *event)
{
	struct stack_states *states = state;
	struct stack *stack = &states->slots[hash_u64(io_dev_key(event->dev)) % SLOTS];
	bool is_known = io_dev_equal(stack->dev, event->dev),
	     is_current = stack->known_at == facts->checkpoints + 1;

	if (event->kind == IO_EVENT_BIO_QUEUE && unlikely(!is_current)) {
		identify(stack, facts, event->dev);
		is_known = true;
	}
	if (!is_known || stack->kind == STACK_NONE)
		return true;
	if (event->kind == IO_EVENT_BIO_QUEUE && !stack->timed_ns) {
		stack->timed_ns = event->time_ns;
		stack->timed_end = event->sector + event->sectors;
	} else if (event->kind == IO_EVENT_BIO_COMPLETE && stack->timed_ns &&
		   (event->sector + event->sectors == stack->timed_end ||
		    event->time_ns > stack->timed_ns + ASK_NS)) {
		stack->was_slow |= event->time_ns >= stack->timed_ns + SLOW_BIO_NS;
		stack->timed_ns = 0;
	}
	return true;
}

/* "frozen" only means that no maintenance may start. */
static void look_at_md(const struct stack *stack, struct facts *facts)
{
	const struct device *device = device_table_find(&facts->info->devices, stack->dev);
	struct io_event *fact;
	char action[16], thread[IO_COMM_SIZE] = "";

	if (!read_attribute(facts, stack->dev, "md/sync_action", action, sizeof(action)) ||
	    !strcmp(action, "idle") || !strcmp(action, "frozen"))
		return;
	if (device)
		snprintf(thread, sizeof(thread), "%.12s_%s", device->name,
			 strcmp(action, "reshape") ? "resync" : "reshape");
	fact = tell(facts, stack->dev, CONDITION_MAINTENANCE, action);
	io_task_set(&fact->task, 0, 0, thread, sizeof(thread));
}

static void look_at_dm(struct stack_states *states, struct stack *stack, struct facts *facts)
{
	char suspended[4];

	if (read_attribute(facts, stack->dev, "dm/suspended", suspended, sizeof(suspended)) &&
	    *suspended == '1') {
		tell(facts, stack->dev, CONDITION_SUSPENDED, NULL);
	} else if (facts->now_ns >= stack->ask_ns && states->dm.unanswered < LOOKS_AT_ONCE) {
		stack->ask_ns = facts->now_ns + ASK_NS;
		query_thread_ask(&states->dm, &(struct dm_query){ .dev_folder = facts->machine->dev,
								  .dev = stack->dev });
	}
}

static void stacks_collect(void *state, struct facts *facts, bool last)
{
	struct stack_states *states = state;
	uint32_t looks = last ? LOOKS_AT_ONCE : 0;
	struct dm_query answer;

	while (query_thread_next(&states->dm, &answer, 0)) {
		if (*answer.target)
			tell(facts, answer.dev, CONDITION_TARGET, answer.target)
				->condition.until_ns += ASK_NS;
		if (answer.is_full)
			tell(facts, answer.dev, CONDITION_NO_SPACE, NULL)->condition.until_ns +=
				ASK_NS;
	}
	for (struct stack *stack = states->slots;
	     stack < states->slots + SLOTS && looks < LOOKS_AT_ONCE; stack++) {
		if ((!stack->was_slow &&
		     (!stack->timed_ns || facts->now_ns < stack->timed_ns + SLOW_BIO_NS)) ||
		    facts->now_ns < stack->look_ns)
			continue;
		stack->was_slow = false;
		stack->look_ns = facts->now_ns + LOOK_NS;
		looks++;
		if (stack->kind == STACK_MD)
			look_at_md(stack, facts);
		else
			look_at_dm(states, stack, facts);
	}
}

static bool stacks_open(void *state, struct facts *facts)
{
	(void)facts;
	((struct stack_states *)state)->dm =
		(struct query_thread){ .answer = dm_answer, .size = sizeof(struct dm_query) };
	return true;
}

static void stacks_close(void *state)
{
	query_thread_stop(&((struct stack_states *)state)->dm);
}

const struct fact_finder stack_state_finder = {
	.feature = TRACE_CONDITIONS,
	.hears = TRACE_BIOS | TRACE_STACKS,
	.size = sizeof(struct stack_states),
	.open = stacks_open,
	.observe = stacks_observe,
	.collect = stacks_collect,
	.close = stacks_close,
};
