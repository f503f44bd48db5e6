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
#include "kernel/tracefs/tracer.h"

/* Devices take their slot by their number, and one that finds it taken waits until it is idle. */
#define SLOTS 256
#define SLOW_BIO_NS (10 * NS_PER_MS)
#define LOOK_NS (100 * NS_PER_MS)
#define ASK_NS NS_PER_S
#define LOOKS_AT_ONCE 16
#define LAST_ANSWER_MS 20

enum stack_kind {
	STACK_NONE,
	STACK_DM,
	STACK_MD,
	STACK_LOOP,
};

struct stack {
	struct io_dev dev;
	uint64_t known_at; /* 1 more than the checkpoints when its kind was found */
	enum stack_kind kind;
	uint64_t timed_ns, timed_end; /* when the timed bio was queued, or 0; and its last sector */
	bool was_slow;
	uint64_t look_ns, ask_ns; /* when each is due */
};

/*
 * All of this can wait for a disk: dm's status for a pool's metadata, md's attributes for the
 * array's lock on old kernels, and the list of mounts for a file system's.
 */
struct stack_query {
	const struct machine *machine;
	struct io_dev dev;
	enum stack_kind kind;
	uint64_t asked_ns;

	struct dm_query dm;
	char sync_action[16];
	struct io_dev backing;
};

struct stack_states {
	struct stack slots[SLOTS];
	struct query_thread thread;
};

static const char *attribute_path(const struct machine *machine, struct io_dev dev,
				  const char *name, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/dev/block/%" PRIu32 ":%" PRIu32 "/%s", machine->sys, dev.major,
		 dev.minor, name);
	return path;
}

static bool has_attribute(const struct machine *machine, struct io_dev dev, const char *name)
{
	char path[PATH_MAX];

	return file_exists(AT_FDCWD, attribute_path(machine, dev, name, path));
}

/* Leaves the text empty if it cannot be read. */
static void read_attribute(const struct machine *machine, struct io_dev dev, const char *name,
			   char *text, size_t size)
{
	char path[PATH_MAX];

	file_read(AT_FDCWD, attribute_path(machine, dev, name, path), text, size);
	text[strcspn(text, "\n")] = '\0';
}

static void answer_query(void *stack_query)
{
	struct stack_query *query = stack_query;
	const struct machine *machine = query->machine;
	char file[PATH_MAX], self[256];

	if (query->kind == STACK_DM) {
		query->dm = (struct dm_query){ .dev_folder = machine->dev, .dev = query->dev };
		dm_answer(&query->dm);
	} else if (query->kind == STACK_MD) {
		read_attribute(machine, query->dev, "md/sync_action", query->sync_action,
			       sizeof(query->sync_action));
	} else {
		read_attribute(machine, query->dev, "loop/backing_file", file, sizeof(file));
		snprintf(self, sizeof(self), "%s/self", machine->proc);
		query->backing = mountinfo_device_of_path(self, file);
	}
}

static void ask(struct stack_states *states, const struct stack *stack, const struct facts *facts)
{
	query_thread_ask(&states->thread, &(struct stack_query){ .machine = facts->machine,
								 .dev = stack->dev,
								 .kind = stack->kind,
								 .asked_ns = facts->now_ns });
}

static struct io_event *tell(struct facts *facts, struct io_dev dev, enum condition_kind kind,
			     const char *text, uint64_t since_ns)
{
	struct io_event *fact = facts_add_condition(
		facts, kind, text, (struct span){ since_ns, facts_present_ns(facts) });

	fact->dev = dev;
	return fact;
}

static COLD void identify(struct stack_states *states, struct stack *stack,
			  const struct facts *facts, struct io_dev dev)
{
	enum stack_kind kind = has_attribute(facts->machine, dev, "dm/suspended")   ? STACK_DM :
			       has_attribute(facts->machine, dev, "md/sync_action") ? STACK_MD :
			       has_attribute(facts->machine, dev, "loop/backing_file") ?
										      STACK_LOOP :
										      STACK_NONE;

	if (!io_dev_equal(stack->dev, dev) || stack->kind != kind)
		*stack = (struct stack){ .dev = dev, .kind = kind };
	stack->known_at = facts->checkpoints + 1;
	if (kind == STACK_LOOP)
		ask(states, stack, facts);
}

static struct stack *slot_of(struct stack_states *states, struct io_dev dev)
{
	return &states->slots[hash_u64(io_dev_key(dev)) % SLOTS];
}

static bool stacks_observe(void *state, struct facts *facts, struct io_event *event)
{
	struct stack_states *states = state;
	struct stack *stack = slot_of(states, event->dev);
	bool is_known = io_dev_equal(stack->dev, event->dev),
	     is_current = stack->known_at == facts->checkpoints + 1;

	if (event->kind == IO_EVENT_BIO_QUEUE && unlikely(!is_current)) {
		identify(states, stack, facts, event->dev);
		is_known = true;
	}
	if (!is_known || stack->kind == STACK_NONE || stack->kind == STACK_LOOP)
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
static void tell_md(struct facts *facts, const struct stack_query *answer)
{
	const struct device *device = device_table_find(&facts->info->devices, answer->dev);
	const char *action = answer->sync_action;
	char thread[IO_COMM_SIZE] = "";
	struct io_event *fact;

	if (!*action || !strcmp(action, "idle") || !strcmp(action, "frozen"))
		return;
	if (device)
		snprintf(thread, sizeof(thread), "%.12s_%s", device->name,
			 strcmp(action, "reshape") ? "resync" : "reshape");
	fact = tell(facts, answer->dev, CONDITION_MAINTENANCE, action, answer->asked_ns);
	io_task_set(&fact->task, 0, 0, thread, sizeof(thread));
}

static void tell_answer(struct facts *facts, const struct stack_query *answer)
{
	if (answer->kind == STACK_MD)
		tell_md(facts, answer);
	if (answer->kind == STACK_LOOP)
		tell(facts, answer->dev, CONDITION_LOOP, NULL, answer->asked_ns)->condition.amount =
			io_dev_to_kernel(answer->backing);
	if (*answer->dm.target)
		tell(facts, answer->dev, CONDITION_TARGET, answer->dm.target, answer->asked_ns)
			->condition.until_ns += ASK_NS;
	if (answer->dm.is_full)
		tell(facts, answer->dev, CONDITION_NO_SPACE, NULL, answer->asked_ns)
			->condition.until_ns += ASK_NS;
}

static void look(struct stack_states *states, struct stack *stack, struct facts *facts)
{
	char suspended[4] = "";

	if (stack->kind == STACK_DM)
		read_attribute(facts->machine, stack->dev, "dm/suspended", suspended,
			       sizeof(suspended));
	if (*suspended == '1') {
		tell(facts, stack->dev, CONDITION_SUSPENDED, NULL, facts->now_ns);
	} else if (facts->now_ns >= stack->ask_ns && states->thread.unanswered < LOOKS_AT_ONCE) {
		stack->ask_ns = stack->kind == STACK_DM ? facts->now_ns + ASK_NS : 0;
		ask(states, stack, facts);
	}
}

static void take_suspects(struct stack_states *states, struct facts *facts)
{
	while (facts->suspect_count) {
		struct io_dev dev = facts->suspects[--facts->suspect_count];
		struct stack *stack = slot_of(states, dev);

		if (!io_dev_equal(stack->dev, dev) || stack->known_at != facts->checkpoints + 1)
			identify(states, stack, facts, dev);
		stack->was_slow |= stack->kind == STACK_DM || stack->kind == STACK_MD;
	}
}

static void stacks_collect(void *state, struct facts *facts, bool last)
{
	struct stack_states *states = state;
	uint32_t looks = last ? LOOKS_AT_ONCE : 0;
	bool is_shedding = facts->tracer && facts->tracer->merge.budget.is_shedding;
	struct stack_query answer;

	while (query_thread_next(&states->thread, &answer, last ? LAST_ANSWER_MS : 0))
		tell_answer(facts, &answer);
	take_suspects(states, facts);
	for (struct stack *stack = states->slots;
	     stack < states->slots + SLOTS && looks < LOOKS_AT_ONCE; stack++) {
		if (is_shedding)
			stack->timed_ns = 0;
		if ((!stack->was_slow &&
		     (!stack->timed_ns || facts->now_ns < stack->timed_ns + SLOW_BIO_NS)) ||
		    facts->now_ns < stack->look_ns)
			continue;
		stack->was_slow = false;
		stack->look_ns = facts->now_ns + LOOK_NS;
		looks++;
		look(states, stack, facts);
	}
}

static bool stacks_open(void *state, struct facts *facts)
{
	(void)facts;
	((struct stack_states *)state)->thread =
		(struct query_thread){ .answer = answer_query, .size = sizeof(struct stack_query) };
	return true;
}

static void stacks_close(void *state)
{
	query_thread_stop(&((struct stack_states *)state)->thread);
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
