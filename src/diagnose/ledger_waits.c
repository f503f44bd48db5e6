/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Enters each wait in the ledger, with what the disk behind it was doing meanwhile. */
#include "diagnose/ledger.h"
#include "diagnose/thresholds.h"

/* Keeps it as the episode's disk if it was busier during the wait than the one before. */
static void consider_disk(const struct ledger *ledger, struct episode *episode, struct io_dev dev,
			  uint64_t least_ns)
{
	const struct ledger_disk *disk = ledger_find_disk(ledger, dev);
	const struct party *own =
		episode->main.where == WHERE_LOCK && episode->holder.kind != CAUSE_PROCESS ?
			&episode->holder :
			&episode->victim;
	struct load_summary_of_span load;

	if (!disk)
		return;
	disk_load_sum(&disk->load, episode->span, own, &load);
	if (load.busy_ns < least_ns)
		return;
	episode->disk = dev;
	episode->load = load;
}

static void consider_disks_of(const struct ledger *ledger, struct episode *episode,
			      struct io_dev dev, uint64_t least_ns)
{
	const struct device *device = device_table_find(&ledger->sink.info->devices, dev);

	if (ledger_find_disk(ledger, dev) && !(device && device->stacked)) {
		consider_disk(ledger, episode, dev, least_ns);
		return;
	}
	for (uint32_t i = 0; device && i < device->extent_count; i++) {
		consider_disk(ledger, episode, device->extents[i].disk, least_ns);
		least_ns = max_u64(least_ns, episode->load.busy_ns);
	}
}

/* A loop device only passes its requests on, so a busy disk behind its file says more. */
static void find_disk(const struct ledger *ledger, struct episode *episode)
{
	const struct condition *loop;

	consider_disks_of(ledger, episode, episode->main.dev, 0);
	if (!io_dev_key(episode->disk) && where_is_at_disk(episode->main.root))
		consider_disk(ledger, episode, episode->main.dev, 0);
	loop = ledger_find_condition(ledger, CONDITION_LOOP, episode->disk, episode->span);
	if (loop && loop->amount)
		consider_disks_of(ledger, episode, io_dev_from_kernel(loop->amount),
				  episode->main.ns / 2);
}

static uint64_t usual_request_ns(const struct load_summary_of_span *load)
{
	return load->own_requests ? load->own_usual_ns / load->own_requests :
				    load->usual_ns / max_u64(load->requests, 1);
}

/* Whether the wait was one in a queue that kept moving, behind work that takes that long. */
static bool load_explains(const struct episode *episode)
{
	const struct load_summary_of_span *load = &episode->load;
	const struct service *longest = &load->longest;
	uint64_t wait_ns = episode->main.ns, longest_ns = span_length_ns(longest->span);
	/* Only the data in the cache makes a long flush somebody's load, not the asking for it. */
	bool is_long_flush = longest->op == IO_FLUSH && longest_ns >= NOTABLE_WAIT_NS;
	bool is_due = longest->op == IO_DISCARD || longest->emptied_cache ||
		      (!is_long_flush && longest_ns <= SLOW_FACTOR * longest->usual_ns);
	bool is_singled_out =
		episode->main.root == WHERE_DEVICE &&
		io_dev_equal(episode->disk, episode->main.dev) && load->requests > 1 &&
		sub_or_zero(load->in_disk_ns, episode->in_disk_ns) / (load->requests - 1) <
			episode->in_disk_ns / SINGLED_OUT_FACTOR &&
		2 * episode->in_disk_ns > wait_ns && !longest->emptied_cache;

	if (2 * load->busy_ns < wait_ns || (2 * longest_ns > wait_ns && !is_due) || is_singled_out)
		return false;
	/* A few small requests of its own are no load, however long they take. */
	if (load->top.busy_ns <= load->own_ns &&
	    2 * (load->own_ns + load->shared_ns) >= load->busy_ns &&
	    load->requests < (uint64_t)2 * REPEATED && load->bytes < MIB &&
	    longest->op != IO_DISCARD && !longest->emptied_cache)
		return false;
	/* A layer above waits for a disk only if that one's queue is full. */
	if (episode->main.root == WHERE_STACK && 2 * load->admission_ns < wait_ns)
		return false;
	return wait_ns >= SLOW_FACTOR * usual_request_ns(load) || longest->op == IO_DISCARD;
}

/* Whether it took far longer than its own I/O would have, with nothing in the way. */
static bool is_abnormal(const struct ledger *ledger, const struct episode *episode)
{
	const struct load_summary_of_span *load = &episode->load;
	uint64_t wait_ns = episode->main.ns;
	enum where root =
		episode->main.where == WHERE_LOCK ? episode->main.root : episode->main.where;

	if (root == WHERE_MEMORY || root == WHERE_CGROUP || root == WHERE_DIRTY_PAGES)
		return true;
	if (wait_ns >= SLOW_WAIT_NS &&
	    ledger_find_condition(ledger, CONDITION_SLOWED, episode->disk,
				  (struct span){ sub_or_zero(episode->span.start_ns, STUCK_NS),
						 episode->span.end_ns }))
		return true;
	return wait_ns >= 2 * SLOW_WAIT_NS &&
	       wait_ns >= SLOW_FACTOR * max_u64(load->own_usual_ns + load->shared_usual_ns,
						usual_request_ns(load));
}

/* Returns whether its abnormal waits have become too many. */
static bool add_excess(struct time_lost_row *row, struct span span)
{
	uint64_t relief_ns = sub_or_zero(span.end_ns, row->excess_until_ns) / SLOW_FACTOR;
	uint64_t added_ns = sub_or_zero(span.end_ns, max_u64(span.start_ns, row->excess_until_ns));

	row->excess_ns =
		min_u64(max_u64(sub_or_zero(row->excess_ns + added_ns, relief_ns), added_ns / 2),
			2 * NOTABLE_LOST_NS);
	row->excess_until_ns = max_u64(row->excess_until_ns, span.end_ns);
	return row->excess_ns >= NOTABLE_LOST_NS;
}

/* A bit for each kind that held on its way. They are kept if the episode will be told. */
static uint64_t note_conditions(struct ledger *ledger, const struct episode *episode)
{
	uint64_t kinds = 0;

	for (uint32_t i = 0; i < ledger->conditions.count; i++) {
		struct condition *condition = &ledger->conditions.list[i];

		if (!condition_meets(condition, episode->span) ||
		    (io_dev_key(condition->dev) &&
		     !ledger_devices_meet(ledger, condition->dev, episode->main.dev) &&
		     !io_dev_equal(condition->dev, episode->disk)))
			continue;
		kinds |= UINT64_C(1) << condition->kind;
		condition->is_needed |= episode->is_notable;
	}
	/* Whether a limit has been looked for yet makes no difference to a wait. */
	return kinds & ~(UINT64_C(1) << CONDITION_MEMORY_UNLIMITED);
}

static uint64_t key_of(struct ledger *ledger, const struct episode *episode)
{
	const struct load_summary_of_span *load = &episode->load;
	const struct wait_segment *main = &episode->main;
	const uint64_t circumstances[] = {
		episode->victim.key,
		episode->holder.key,
		main->where,
		main->root,
		io_dev_key(main->dev),
		io_dev_key(episode->disk),
		where_is_at_disk(main->where) ? 0 : main->reason,
		episode->error != 0,
		episode->is_unfelt,
		episode->is_short,
		episode->load_explains,
		episode->load_explains && load->top.busy_ns > load->own_ns &&
				load->top.busy_ns >= load->shared_ns ?
			load->top.party.key :
			0,
		episode->load_explains ? 2 * load->discard_ns >= load->busy_ns : load->longest.op,
		note_conditions(ledger, episode),
	};

	return hash_bytes(0, circumstances, sizeof(circumstances));
}

static bool is_short(const struct ledger *ledger, const struct io_wait *wait,
		     struct wait_segment main)
{
	return span_length_ns(wait->span) < min_u64(SLOW_WAIT_NS, ledger->notable_ns) &&
	       !wait->error && main.root != WHERE_CGROUP && main.where != WHERE_MEMORY &&
	       main.where != WHERE_DIRTY_PAGES;
}

static void add_episode(struct ledger *ledger, const struct io_wait *wait, struct wait_segment main,
			struct time_lost_row *row)
{
	bool is_unfelt = !wait->is_blocked && party_is_application(&row->party);
	struct episode episode = {
		.extent = wait->span,
		.count = 1,
		.lost_ns =
			is_unfelt ? 0 : sub_or_zero(span_length_ns(wait->span), wait->counted_ns),
		.victim = row->party,
		.span = wait->span,
		.kind = wait->kind,
		.reason = wait->reason,
		.op = wait->op,
		.via = wait->via,
		.error = wait->error,
		.is_open = wait->state == WAIT_OPEN,
		.was_issued = wait->was_issued,
		.is_unfelt = is_unfelt,
		.lacks_detail = wait->lacks_detail,
		.main = main,
		.in_disk_ns = wait->segments->in_disk_ns,
		.has_flush = wait->segments->has_flush,
	};

	if (wait->holder && !wait->holder->is_tracer)
		party_set(&episode.holder, wait->holder, NULL, false);
	find_disk(ledger, &episode);
	episode.load_explains = load_explains(&episode);
	episode.is_notable = span_length_ns(wait->span) >= ledger->notable_ns || wait->error;
	if (!episode.is_open && wait->is_blocked && is_abnormal(ledger, &episode))
		episode.is_notable |= add_excess(row, wait->span);
	episode.is_notable &= !is_unfelt;
	episode.is_short = !episode.is_notable && is_short(ledger, wait, main);
	episode.key = key_of(ledger, &episode);
	episodes_add(episode.is_open ? &ledger->open_episodes : &ledger->episodes, &episode,
		     ledger->sink.err);
}

/* Each disk's longest wait is kept however short, for what its own figures may show. */
static bool is_disks_longest(struct ledger *ledger, const struct time_lost_row *row,
			     struct wait_segment main, uint64_t length_ns)
{
	struct ledger_disk *disk =
		where_is_at_disk(main.where) && party_is_application(&row->party) ?
			ledger_get_disk(ledger, main.dev) :
			NULL;

	if (!disk || length_ns <= disk->longest_ns)
		return false;
	disk->longest_ns = length_ns;
	return true;
}

void ledger_wait(struct sink *sink, const struct io_wait *told)
{
	struct ledger *ledger = ledger_of(sink);
	uint64_t length_ns = span_length_ns(told->span),
		 since_ns = max_u64(ledger->interval_ns, sink->start_ns);
	struct time_lost *table =
		told->state == WAIT_OPEN ? &ledger->open_time_lost : &ledger->time_lost;
	const struct io_wait *wait = told;
	struct time_lost_row *row;
	struct wait_segment main;
	struct io_wait clipped;

	if (told->state == WAIT_LONG || (told->process && told->process->is_tracer))
		return;
	/* An earlier reading had it as open, and has counted that part. */
	if (unlikely(told->span.start_ns + STUCK_NS < since_ns)) {
		clipped = *told;
		clipped.counted_ns = max_u64(told->counted_ns, since_ns - told->span.start_ns);
		wait = &clipped;
	}
	row = time_lost_row_of(table, wait, sink->err);
	if (!row)
		return;
	if (unlikely(wait->reason == SLEEP_FROZEN) && !party_is_application(&row->party))
		conditions_add(
			&ledger->conditions,
			&(struct condition){ .kind = CONDITION_FROZEN_WORKER, .span = wait->span },
			sink->err);
	if (wait->is_blocked)
		time_lost_add(table, row, wait, sink->start_ns);
	if (length_ns < WAIT_LEAST_NS && !wait->error)
		return;
	main = io_wait_main_segment(wait);
	/* In a storm, a sleep is told apart from the I/O that it was for, and after it. */
	if (wait->kind == WAIT_SLEEP && main.where == WHERE_UNKNOWN &&
	    2 * told->counted_ns > length_ns)
		return;
	if (is_disks_longest(ledger, row, main, length_ns) || !is_short(ledger, wait, main))
		add_episode(ledger, wait, main, row);
}
