/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of explanations, and what they share. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "diagnose/why/explanation.h"
#include "model/cgroup.h"
#include "render/units.h"

/*
 * First come those that rest on a stated fact. Then the load, since a busy disk is a slow one, and
 * only then is the disk itself suspected.
 */
/* clang-format off */
const struct explanation explanations[] = {
	{ WHY_SUSPENDED,   ACTION_RESUME,         explain_suspended,    false },
	{ WHY_NO_SPACE,    ACTION_FREE_SPACE,     explain_no_space,     true },
	{ WHY_TIMEOUT,     ACTION_CHECK_HARDWARE, explain_timeout,      true },
	{ WHY_ERRORS,      ACTION_CHECK_HARDWARE, explain_errors,       true },
	{ WHY_BUSY,        ACTION_CHECK_HARDWARE, explain_busy,         false },
	{ WHY_HUNG,        ACTION_CHECK_HARDWARE, explain_stuck,        true },
	{ WHY_SWAP,        ACTION_ADD_MEMORY,     explain_swap,         false },
	{ WHY_REFAULT,     ACTION_ADD_MEMORY,     explain_refault,      false },
	{ WHY_LIMIT,       ACTION_RAISE_LIMIT,    explain_memory_limit, false },
	{ WHY_NEIGHBOUR,   ACTION_LIMIT_CULPRIT,  explain_memory_hog,   false },
	{ WHY_LIMIT,       ACTION_RAISE_LIMIT,    explain_cpu_limit,    false },
	{ WHY_LIMIT,       ACTION_RAISE_LIMIT,    explain_io_limit,     false },
	{ WHY_MAINTENANCE, ACTION_RESCHEDULE,     explain_maintenance,  false },
	{ WHY_SNAPSHOT,    ACTION_RESCHEDULE,     explain_snapshot,     false },
	{ WHY_DISCARD,     ACTION_RESCHEDULE,     explain_discard,      false },
	{ WHY_SLOWED,      ACTION_CHECK_HARDWARE, explain_slow_member,  true },
	{ WHY_LIMIT,       ACTION_PROVISION_MORE, explain_ceiling,      true },
	{ WHY_SLOWED,      ACTION_NONE,           explain_spin_up,      false },
	{ WHY_SLOWED,      ACTION_CHECK_HARDWARE, explain_slowdown,     false },
	{ WHY_NEIGHBOUR,   ACTION_LIMIT_CULPRIT,  explain_neighbour,    false },
	{ WHY_OWN_LOAD,    ACTION_NONE,           explain_own_load,     false },
	{ WHY_HUNG,        ACTION_CHECK_HARDWARE, explain_silence,      false },
	{ WHY_SLOWED,      ACTION_CHECK_HARDWARE, explain_slow_reads,   false },
	{ WHY_UNKNOWN,     ACTION_NONE,           explain_unknown,      false },
};
/* clang-format on */

const struct condition *inquiry_condition(const struct inquiry *inquiry, enum condition_kind kind)
{
	const struct episode *episode = inquiry->episode;
	const struct condition *found =
		ledger_find_condition(inquiry->ledger, kind, episode->main.dev, episode->span);

	return found || !io_dev_key(episode->disk) ?
		       found :
		       ledger_find_condition(inquiry->ledger, kind, episode->disk, episode->span);
}

const struct condition *inquiry_layer_condition(const struct inquiry *inquiry,
						enum condition_kind kind)
{
	const struct conditions *conditions = &inquiry->ledger->conditions;

	for (uint32_t i = conditions->count; i--;) {
		const struct condition *each = &conditions->list[i];

		if (each->kind == kind && io_dev_equal(each->dev, inquiry->episode->main.dev) &&
		    condition_meets(each, inquiry->episode->span))
			return each;
	}
	return NULL;
}

/* No event tells where a bio waited that was shed, but its device's counters may. */
bool inquiry_is_inside_stack(const struct inquiry *inquiry)
{
	enum where root = inquiry->episode->main.root;

	return root == WHERE_STACK ||
	       (root == WHERE_UNKNOWN && inquiry_layer_condition(inquiry, CONDITION_STALLED));
}

/* A limit holds in the cgroups below too. Its absence does not, since they may have their own. */
static bool holds_in(const struct condition *condition, const char *cgroup)
{
	return condition->kind == CONDITION_MEMORY_UNLIMITED ?
		       !strcmp(cgroup, condition->text) :
		       cgroup_is_within(cgroup, condition->text);
}

/* These are looked for only once a wait has ended, so any time near the episode will do. */
const struct condition *inquiry_cgroup_condition(const struct inquiry *inquiry,
						 enum condition_kind kind,
						 const struct party *party)
{
	const struct conditions *conditions = &inquiry->ledger->conditions;
	struct span span = { inquiry->episode->extent.start_ns,
			     inquiry->episode->extent.end_ns + STUCK_NS };

	for (uint32_t i = conditions->count; i--;) {
		const struct condition *each = &conditions->list[i];

		if (each->kind == kind && condition_meets(each, span) &&
		    (holds_in(each, party->cgroup) || (party->pid && party->pid == each->task.pid)))
			return each;
	}
	return NULL;
}

bool inquiry_depends_on_disk(const struct inquiry *inquiry)
{
	const struct wait_segment *main = &inquiry->episode->main;

	return main->root != WHERE_CGROUP && main->root != WHERE_CPU && io_dev_key(main->dev);
}

void inquiry_blame_device(struct inquiry *inquiry, struct io_dev dev)
{
	inquiry->fault->where = WHERE_DEVICE;
	inquiry->fault->dev = inquiry->fault->disk = dev;
}

const struct load_share *inquiry_top_load(const struct inquiry *inquiry)
{
	const struct load_summary_of_span *load = &inquiry->episode->load;

	return load->top.busy_ns > load->own_ns && load->top.busy_ns >= load->shared_ns ?
		       &load->top :
		       NULL;
}

void inquiry_blame_load(struct inquiry *inquiry, const struct load_share *top)
{
	const struct episode *episode = inquiry->episode;
	const char *path = top->file ? top->file->path : NULL;
	struct prose *prose = &inquiry->evidence;

	if (top->party.kind == CAUSE_PROCESS) {
		inquiry->fault->culprit = top->party;
		memcpy(inquiry->fault->cgroup, top->party.cgroup, sizeof(top->party.cgroup));
	}
	snprintf(inquiry->fault->path, sizeof(inquiry->fault->path), "%s", path ? path : "");
	prose_add(prose, " In those %s, %s%s took %s of the time of %s",
		  inquiry_wait_words(inquiry).text, party_words(&top->party).text,
		  top->is_several ? " and others of that name" : "",
		  share_words(min_u64(top->busy_ns, span_length_ns(episode->span)),
			      span_length_ns(episode->span))
			  .text,
		  inquiry_device_words(inquiry, episode->disk).text);
	if (top->op == IO_DISCARD)
		prose_add(prose, ", with %s discard%s",
			  count_words(max_u64(top->requests.part, 1)).text,
			  plural(max_u64(top->requests.part, 1)));
	else if (episode->load.longest.emptied_cache &&
		 2 * span_length_ns(episode->load.longest.span) > top->busy_ns)
		prose_add(prose, ", which was flushing that data from its cache");
	else if (top->bytes.part)
		prose_add(prose, ", %s %s", top->op == IO_READ ? "reading" : "writing",
			  size_words((double)top->bytes.part).text);
	if (path)
		prose_add(prose, " %s %s", top->op == IO_READ ? "from" : "to",
			  name_words(path).text);
	prose_add(prose, ".");
}

void inquiry_add_holder(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct party *holder = &episode->holder;
	enum where root = episode->main.root;

	if (episode->main.where != WHERE_LOCK || holder->kind != CAUSE_PROCESS)
		return;
	prose_add(&inquiry->evidence, " %s %s",
		  holder->key == episode->victim.key ? "Another of its threads" :
						       party_words(holder).text,
		  episode->is_open ? "likely holds the lock" : "held the lock");
	if (root <= WHERE_STACK)
		prose_add(&inquiry->evidence, " while waiting for %s",
			  inquiry_device_words(inquiry, episode->main.dev).text);
	else if (root == WHERE_MEMORY || root == WHERE_CPU || root == WHERE_DIRTY_PAGES)
		prose_add(&inquiry->evidence, " while waiting for %s",
			  root == WHERE_CPU ? "a CPU" : where_label(root));
	prose_add(&inquiry->evidence, ".");
}

void inquiry_advise_checking_disk(struct inquiry *inquiry)
{
	struct io_dev dev = inquiry->fault->dev;

	/* A loop device has no hardware, and the disk behind it was not seen to be at fault. */
	if (ledger_find_condition(inquiry->ledger, CONDITION_LOOP, dev, inquiry->episode->span)) {
		inquiry->fault->action = ACTION_NONE;
		prose_add(&inquiry->advice,
			  " It is a loop device: look at the file system that holds its file.");
		return;
	}
	prose_add(
		&inquiry->advice,
		" Check the kernel's log, and the link and SMART data of %s, or the storage behind it if it is virtual.",
		inquiry_device_words(inquiry, dev).text);
}

/* A disk goes by the name of its partition if that is what was chosen. */
struct name device_words(const struct device_table *table, struct io_dev dev)
{
	const struct device *device = device_table_find(table, dev);
	struct name words;
	char name[DEVICE_NAME_SIZE];

	device_table_shown_name(table, dev, name);
	if (device && *device->label)
		snprintf(words.text, sizeof(words.text), "%.200s (%s)",
			 name_words(device->label).text, name);
	else
		snprintf(words.text, sizeof(words.text), "%s", name);
	return words;
}

struct name inquiry_device_words(const struct inquiry *inquiry, struct io_dev dev)
{
	return device_words(&inquiry->ledger->sink.info->devices, dev);
}

struct words inquiry_wait_words(const struct inquiry *inquiry)
{
	return duration_words(span_length_ns(inquiry->episode->span));
}

struct name party_words(const struct party *party)
{
	struct name words = name_words(party_name(party));
	size_t used = strlen(words.text);
	char cgroup[CGROUP_NAME_SIZE];

	if (!party->pid || party->is_kernel_thread)
		return words;
	cgroup_known_name(*party->cgroup ? party->cgroup : NULL, cgroup);
	snprintf(words.text + used, sizeof(words.text) - used, " (pid %" PRIu32 "%s%.120s)",
		 party->pid, *cgroup ? ", " : "", name_words(cgroup).text);
	return words;
}
