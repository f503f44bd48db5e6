/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of a fault. The explanations give the evidence and the advice. */
#include <inttypes.h>
#include <string.h>

#include "diagnose/judge/candidates.h"
#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"
#include "render/units.h"

static void add_victim(struct prose *prose, const struct fault *fault)
{
	const struct party *victim = &fault->victim;
	const char *length = fault->count > 1 && !fault->is_open ? "up to " : "";

	if (victim->kind == CAUSE_WRITEBACK) {
		prose_add(prose, "A background write %s %s",
			  fault->is_open ? "has been waiting" : "took", length);
	} else {
		prose_add(prose, "%s",
			  party_comm(victim) ? name_words(party_name(victim)).text : "A task");
		if (party_comm(victim) &&
		    (victim->title[0] || !strcmp(victim->comm, fault->culprit.comm)))
			prose_add(prose, " (pid %" PRIu32 ")", victim->pid);
		prose_add(prose, " %s %s", fault->is_open ? "has been waiting" : "waited", length);
	}
	prose_add(prose, "%s", duration_words(span_length_ns(fault->longest)).text);
}

static void add_call(struct prose *prose, const struct fault *fault, const struct episode *episode,
		     const struct device_table *table)
{
	const struct device *via = device_table_find(table, fault->via);
	const char *phrase =
		sleep_table[episode->main.reason ? episode->main.reason : episode->reason].phrase;

	if (fault->victim.kind == CAUSE_WRITEBACK)
		return;
	if (episode->kind == WAIT_SYNC || episode->kind == WAIT_DIRTY_PAUSE)
		prose_add(prose, " in %s", episode->kind == WAIT_SYNC ? "fsync" : "write");
	else if (phrase)
		prose_add(prose, " %s", phrase);
	else if (episode->kind == WAIT_IO)
		prose_add(prose, " for a %s",
			  episode->op == IO_OTHER ? "request" : io_op_name(episode->op));
	if (via && *via->mount_point && episode->main.reason != SLEEP_NETWORK &&
	    (fault->where != WHERE_MEMORY || episode->main.reason == SLEEP_REFAULT))
		prose_add(prose, " on %s", name_words(via->mount_point).text);
	else if (io_dev_key(fault->via) && !io_dev_equal(fault->via, fault->dev) &&
		 fault->where <= WHERE_CGROUP)
		prose_add(prose, " on %s", device_words(table, fault->via).text);
}

static void add_layer(struct prose *prose, const struct fault *fault, const struct episode *episode,
		      const struct device_table *table)
{
	const struct device *device = device_table_find(table, fault->dev);
	struct name name = device_words(table, fault->dev);

	switch (fault->where) {
	case WHERE_DEVICE:
		prose_add(prose, " %s the disk %s",
			  episode->main.where == WHERE_DEVICE &&
					  io_dev_equal(episode->main.dev, fault->dev) ?
				  "in" :
				  "held up by",
			  name.text);
		break;
	case WHERE_SCHEDULER:
		if (device && *device->scheduler && strcmp(device->scheduler, "none") != 0)
			prose_add(prose, " in the %s scheduler of %s",
				  name_words(device->scheduler).text, name.text);
		else
			prose_add(prose, " in the kernel's queue for %s", name.text);
		break;
	case WHERE_ADMISSION:
		prose_add(prose, " for admission to the queue of %s", name.text);
		break;
	case WHERE_STACK:
		prose_add(prose, " inside %s", name.text);
		break;
	case WHERE_CGROUP:
		prose_add(prose, " at its cgroup's limit");
		break;
	case WHERE_DIRTY_PAGES:
		prose_add(prose, " paused because too much memory was dirty");
		break;
	case WHERE_FILESYSTEM:
		prose_add(prose, " in the file system");
		break;
	case WHERE_LOCK:
		prose_add(prose, " behind another thread in the kernel");
		break;
	case WHERE_MEMORY:
		prose_add(prose, " for lack of memory");
		break;
	case WHERE_CPU:
		prose_add(prose, " without a CPU after its I/O was done");
		break;
	default:
		prose_add(prose, " with no I/O seen to hold it");
	}
}

static void add_wait(struct fault *fault, const struct episode *episode,
		     const struct device_table *table)
{
	uint64_t length_ns = span_length_ns(episode->span);
	struct prose *prose = &fault->text;

	if (!fault->count) {
		if (party_comm(&fault->victim))
			prose_add(prose, "%s was held back.", name_words(fault->victim.comm).text);
		else if (episode->main.where == WHERE_STACK)
			prose_add(prose, "%s completed no I/O for %s.",
				  device_words(table, episode->main.dev).text,
				  duration_words(length_ns).text);
		return;
	}
	/* Of a bio that was shed, only the failure is known. */
	if (!length_ns && episode->lacks_detail)
		return;
	add_victim(prose, fault);
	add_call(prose, fault, episode, table);
	/* What it waited for has said that already. */
	if (episode->main.reason != SLEEP_NETWORK &&
	    (fault->where != WHERE_MEMORY || !sleep_table[episode->main.reason].phrase)) {
		if (episode->main.ns >= length_ns - length_ns / 10 || fault->is_open)
			prose_add(prose, ",");
		else
			prose_add(prose, ", %s of it",
				  share_words(episode->main.ns, length_ns).text);
		add_layer(prose, fault, episode, table);
	}
	prose_add(prose, ".");
	if (fault->count > 1 && fault->lost_ns >= SLOW_WAIT_NS &&
	    party_is_application(&fault->victim))
		prose_add(prose, " It lost %s in %s such waits.",
			  duration_words(fault->lost_ns).text, count_words(fault->count).text);
	if (!party_is_application(&fault->victim) && party_comm(&fault->victim) != NULL)
		prose_add(prose, " That is a kernel thread; no application was seen to wait long.");
	else if (fault->victim.kind == CAUSE_WRITEBACK)
		prose_add(prose, " No application was seen to wait long for that disk.");
}

void fault_write_text(struct fault *fault, const struct episode *episode,
		      const struct device_table *table, const char *evidence, const char *advice)
{
	/* A failure matters more than the time that it took. */
	bool evidence_leads = fault->why == WHY_ERRORS;
	struct prose wait;

	add_wait(fault, episode, table);
	wait = fault->text;
	fault->text.text[0] = '\0';
	if (evidence_leads || !*wait.text)
		prose_add(&fault->text, "%s%s%s", evidence + !!*evidence, *wait.text ? " " : "",
			  wait.text);
	else
		prose_add(&fault->text, "%s%s", wait.text, evidence);
	prose_add(&fault->text, "%s", advice);
}
