/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/load.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/thresholds.h"

#define SLICES_MAX 48
#define SLICE_NS (4 * NS_PER_MS)
#define SUMMED_PARTIES 48
/* The data that a flush writes came within so many times its length. */
#define CACHE_LOOKBACK_FACTOR 5

static void hold_party(const struct party_load *party)
{
	io_cause_hold(party->cause);
	intern_hold(party->task);
	if (party->file)
		intern_hold(party->file);
}

static void release_party(const struct party_load *party)
{
	io_cause_release(party->cause);
	intern_release(party->task);
	intern_release(party->file);
}

static void release_slice(const struct load_slice *slice)
{
	for (uint32_t i = 0; i < slice->party_count; i++)
		release_party(&slice->parties[i]);
}

static void add_figures(struct load_figures *sum, const struct load_figures *figures, double share)
{
	sum->busy_ns += figures->busy_ns * share;
	sum->requests += figures->requests * share;
	sum->bytes += figures->bytes * share;
	sum->write_bytes += figures->write_bytes * share;
	sum->usual_ns += figures->usual_ns * share;
}

static const char *comm_of(const struct party_load *party)
{
	return party->cause && party->cause->kind != CAUSE_UNKNOWN ? party->cause->comm :
								     party->task->comm;
}

/* The later one may know a title that the earlier lacked. Holds nothing. */
static void add_party(struct party_load *sum, const struct party_load *party, double share)
{
	double lead = party->file_lead * share;

	if (party->key == sum->key)
		sum->cause = party->cause;
	sum->is_several |= party->is_several || party->key != sum->key;
	sum->file_lead += party->file == sum->file ? lead : -lead;
	if (sum->file_lead < 0) {
		sum->file = party->file;
		sum->file_lead = -sum->file_lead;
	}
	add_figures(&sum->figures, &party->figures, share);
	sum->discard_ns += party->discard_ns * share;
}

/* In a full list it joins a namesake, or takes the place of a smaller one. Holds nothing. */
static void list_party(struct party_load *list, uint32_t *count, uint32_t room,
		       const struct party_load *party, double share)
{
	struct party_load *at = list, *end = list + *count, *least = list;

	while (at < end && at->key != party->key)
		at++;
	if (at == end && *count == room) {
		for (at = list; at < end && strcmp(comm_of(at), comm_of(party)) != 0; at++)
			least = at->figures.busy_ns < least->figures.busy_ns ? at : least;
		if (at == end && least->figures.busy_ns >= party->figures.busy_ns * share)
			return;
	}
	if (at == end) {
		at = *count < room ? &list[(*count)++] : least;
		*at = *party;
		at->figures = (struct load_figures){ 0 };
		at->file_lead = at->discard_ns = 0;
	}
	add_party(at, party, share);
}

static void add_parties_to_slice(struct load_slice *slice, const struct party_load *parties,
				 uint32_t count)
{
	struct party_load before[SLICE_PARTIES];
	uint32_t count_before = slice->party_count;

	memcpy(before, slice->parties, count_before * sizeof(*before));
	for (uint32_t i = 0; i < count; i++)
		list_party(slice->parties, &slice->party_count, SLICE_PARTIES, &parties[i], 1);
	for (uint32_t i = 0; i < slice->party_count; i++)
		hold_party(&slice->parties[i]);
	for (uint32_t i = 0; i < count_before; i++)
		release_party(&before[i]);
}

static void add_totals(struct load_slice *sum, const struct load_slice *slice, double share)
{
	add_figures(&sum->figures, &slice->figures, share);
	sum->in_disk_ns += slice->in_disk_ns * share;
	sum->admission_ns += slice->admission_ns * share;
	sum->write_ns += slice->write_ns * share;
	sum->discard_ns += slice->discard_ns * share;
}

/* Joins the two neighbours that are shortest for their age. */
static void join_slices(struct disk_load *load, uint64_t now_ns)
{
	struct load_slice *best = load->slices + 1, *end = load->slices + load->count;
	double least = INFINITY;

	for (struct load_slice *slice = best; slice < end; slice++) {
		double share = (double)sub_or_zero(slice->span.end_ns, slice[-1].span.start_ns) /
			       (double)(sub_or_zero(now_ns, slice->span.end_ns) + 1);

		if (share < least) {
			least = share;
			best = slice;
		}
	}
	best[-1].span.end_ns = best->span.end_ns;
	add_totals(&best[-1], best, 1);
	if (span_length_ns(best->longest.span) > span_length_ns(best[-1].longest.span))
		best[-1].longest = best->longest;
	add_parties_to_slice(&best[-1], best->parties, best->party_count);
	release_slice(best);
	memmove(best, best + 1, (size_t)(end - best - 1) * sizeof(*best));
	load->count--;
}

static NOINLINE bool begin_slice(struct disk_load *load, struct span service, struct error *err)
{
	struct load_slice *slices;

	if (load->count == SLICES_MAX)
		join_slices(load, service.end_ns);
	slices = alloc_grow(load->slices, load->count, sizeof(*slices), err);
	if (!slices)
		return false;
	load->slices = slices;
	load->last = NULL;
	memset(&slices[load->count], 0, offsetof(struct load_slice, parties));
	slices[load->count].party_count = 0;
	slices[load->count++].span = service;
	return true;
}

static void sum_slices(const struct disk_load *load, struct span span, struct load_slice *totals,
		       struct party_load parties[SUMMED_PARTIES], uint32_t *count)
{
	uint32_t first = load->count;

	while (first && load->slices[first - 1].span.end_ns > span.start_ns)
		first--;
	for (; first < load->count && load->slices[first].span.start_ns < span.end_ns; first++) {
		const struct load_slice *slice = &load->slices[first];
		uint64_t length_ns = span_length_ns(slice->span);
		double share =
			length_ns ? (double)span_overlap_ns(slice->span, span) / (double)length_ns :
				    1;

		add_totals(totals, slice, share);
		if (span_overlap_ns(slice->longest.span, span) >
		    span_overlap_ns(totals->longest.span, span))
			totals->longest = slice->longest;
		for (uint32_t i = 0; i < slice->party_count; i++)
			list_party(parties, count, SUMMED_PARTIES, &slice->parties[i], share);
	}
}

/* A disk that empties its cache completes nothing, yet whoever filled it is the cause. */
static COLD void charge_cache_filler(const struct disk_load *load, struct service *flush,
				     struct party_load *party)
{
	uint64_t length_ns = span_length_ns(flush->span);
	struct span before = { max_u64(load->flushed_ns,
				       sub_or_zero(flush->span.start_ns,
						   CACHE_LOOKBACK_FACTOR * length_ns)),
			       flush->span.start_ns };
	struct party_load parties[SUMMED_PARTIES];
	const struct party_load *filler = parties;
	struct load_slice totals = { 0 };
	uint32_t count = 0;

	sum_slices(load, before, &totals, parties, &count);
	if (!count ||
	    fmin(totals.figures.write_bytes, (double)load->cached_bytes) * (double)NS_PER_S <
		    (double)CACHE_BYTES_PER_S * (double)length_ns)
		return;
	for (uint32_t i = 1; i < count; i++)
		filler = parties[i].figures.write_bytes > filler->figures.write_bytes ?
				 &parties[i] :
				 filler;
	flush->emptied_cache = true;
	party->key = filler->key;
	party->cause = filler->cause;
	party->task = filler->task;
	party->writes = true;
}

static NOINLINE void add_to_other_party(struct disk_load *load, struct party_load *party,
					struct service *service)
{
	struct load_slice *slice = &load->slices[load->count - 1];

	party->key = party_key(party->cause, party->task, party->writes);
	if (service->op == IO_FLUSH && span_length_ns(service->span) >= SLOW_WAIT_NS)
		charge_cache_filler(load, service, party);
	for (load->last = slice->parties; load->last < slice->parties + slice->party_count;
	     load->last++) {
		if (load->last->key == party->key && load->last->cause == party->cause &&
		    load->last->file == party->file) {
			add_party(load->last, party, 1);
			return;
		}
	}
	load->last = NULL;
	add_parties_to_slice(slice, party, 1);
}

uint64_t disk_load_add(struct disk_load *load, const struct io_request *request, uint64_t usual_ns,
		       uint64_t start_ns, struct error *err)
{
	uint64_t entered_ns = io_request_entered_ns(request),
		 done_ns = max_u64(request->done_ns, load->done_ns);
	struct span span = { min_u64(max_u64(entered_ns, load->done_ns), done_ns), done_ns };
	uint64_t bytes = io_request_data_bytes(request), busy_ns = span_length_ns(span);
	enum io_op op = request->type.op;
	struct load_figures figures = { (double)(int64_t)busy_ns, 1, (double)(int64_t)bytes,
					op == IO_WRITE ? (double)(int64_t)bytes : 0,
					(double)(int64_t)usual_ns };
	const struct io_file *file = request->bios ? request->bios->origin.file : NULL;
	const struct io_task *task = io_request_submitter(request);
	struct party_load *last;
	struct load_slice *slice;

	if (unlikely(!load->count ||
		     done_ns > load->slices[load->count - 1].span.start_ns + SLICE_NS) &&
	    !begin_slice(load, span, err))
		return busy_ns;
	slice = &load->slices[load->count - 1];
	last = load->last;
	if (unlikely(!last || last->task != task || last->cause != request->cause ||
		     last->file != file || op > IO_WRITE ||
		     busy_ns > span_length_ns(slice->longest.span))) {
		struct service service = {
			.span = span,
			.usual_ns = usual_ns,
			.op = op,
			.cached_bytes = load->cached_bytes,
			.idle_ns = sub_or_zero(span.start_ns, max_u64(load->done_ns, start_ns)),
			.was_retried = 2 * request->retry_ns > busy_ns,
		};
		struct party_load party = { .cause = request->cause,
					    .task = task,
					    .file = file,
					    .file_lead = figures.bytes,
					    .writes = op == IO_WRITE,
					    .figures = figures,
					    .discard_ns = op == IO_DISCARD ? figures.busy_ns : 0 };

		add_to_other_party(load, &party, &service);
		if (busy_ns > span_length_ns(slice->longest.span))
			slice->longest = service;
		slice->discard_ns += party.discard_ns;
		if (op == IO_FLUSH) {
			load->flushed_ns = span.start_ns;
			load->cached_bytes = 0;
		}
	} else {
		add_figures(&last->figures, &figures, 1);
		last->file_lead += figures.bytes;
	}
	slice->span.end_ns = load->done_ns = done_ns;
	add_figures(&slice->figures, &figures, 1);
	slice->in_disk_ns += (double)(int64_t)sub_or_zero(done_ns, entered_ns);
	slice->admission_ns += (double)(int64_t)request->admission_ns;
	if (op == IO_WRITE) {
		slice->write_ns += figures.busy_ns;
		load->cached_bytes += bytes;
	}
	return busy_ns;
}

/* The journal, flushes and what workers do in nobody's name are as much one's own as another's. */
static bool is_shared(const struct party_load *party)
{
	return party->key == CAUSE_JOURNAL || party->key == CAUSE_FLUSH ||
	       party->key == CAUSE_UNKNOWN || !strncmp(comm_of(party), "jbd2/", strlen("jbd2/"));
}

static const struct io_file *main_file(const struct party_load *party)
{
	return io_file_kind(party->file) == FILE_REGULAR && party->file_lead > 0 ? party->file :
										   NULL;
}

static uint64_t whole(double amount)
{
	return (uint64_t)(amount + 0.5);
}

/* One process with half of the others' load; else the largest of a name that has half. */
static void find_top(const struct party_load *others, uint32_t count, const char *own_comm,
		     struct load_summary_of_span *sum)
{
	double others_ns = (double)sub_or_zero(sum->busy_ns, sum->own_ns + sum->shared_ns);
	const struct party_load *largest = others;
	struct party_load top;

	for (uint32_t i = 1; i < count; i++)
		largest =
			others[i].figures.busy_ns > largest->figures.busy_ns ? &others[i] : largest;
	top = *largest;
	for (uint32_t i = 0; i < count && 2 * largest->figures.busy_ns < others_ns; i++) {
		if (&others[i] != largest && !strcmp(comm_of(&others[i]), comm_of(largest)))
			add_party(&top, &others[i], 1);
	}
	/* The workers of one program are no culprits of each other's, unless one floods the disk.
	 */
	if (2 * top.figures.busy_ns < others_ns ||
	    (!strcmp(comm_of(&top), own_comm) &&
	     (top.is_several ||
	      (top.figures.requests < ENOUGH_REQUESTS && top.figures.bytes < (double)MIB))))
		return;
	party_set(&sum->top.party, top.cause, top.task, top.writes);
	sum->top.is_several = top.is_several;
	sum->top.busy_ns = whole(top.figures.busy_ns);
	sum->top.requests = (struct ratio){ whole(top.figures.requests), sum->requests };
	sum->top.bytes = (struct ratio){ whole(top.figures.bytes), sum->bytes };
	sum->top.op = 2 * top.figures.write_bytes >= top.figures.bytes ? IO_WRITE : IO_READ;
	if (2 * top.discard_ns > top.figures.busy_ns)
		sum->top.op = IO_DISCARD;
	sum->top.file = main_file(&top);
}

void disk_load_sum(const struct disk_load *load, struct span span, const struct party *own,
		   struct load_summary_of_span *sum)
{
	struct party_load parties[SUMMED_PARTIES];
	struct load_slice totals;
	uint32_t count = 0, others = 0;

	memset(&totals, 0, offsetof(struct load_slice, parties));
	sum_slices(load, span, &totals, parties, &count);
	*sum = (struct load_summary_of_span){
		.busy_ns = whole(totals.figures.busy_ns),
		.write_ns = whole(totals.write_ns),
		.discard_ns = whole(totals.discard_ns),
		.requests = whole(totals.figures.requests),
		.bytes = whole(totals.figures.bytes),
		.in_disk_ns = whole(totals.in_disk_ns),
		.admission_ns = whole(totals.admission_ns),
		.usual_ns = whole(totals.figures.usual_ns),
		.longest = totals.longest,
	};
	sum->longest.span = (struct span){ max_u64(sum->longest.span.start_ns, span.start_ns),
					   min_u64(sum->longest.span.end_ns, span.end_ns) };
	for (const struct party_load *party = parties; party < parties + count; party++) {
		if (own && party->key == own->key && !party->is_several) {
			sum->own_ns = whole(party->figures.busy_ns);
			sum->own_requests = (uint64_t)ceil(party->figures.requests);
			sum->own_usual_ns =
				whole(party->figures.usual_ns * (double)sum->own_requests /
				      fmax(party->figures.requests, 1e-9));
			sum->own_file = main_file(party);
		} else if (own && is_shared(party) &&
			   2 * party->discard_ns <= party->figures.busy_ns) {
			sum->shared_ns += whole(party->figures.busy_ns);
			sum->shared_usual_ns += whole(party->figures.usual_ns);
		} else {
			parties[others++] = *party;
		}
	}
	if (others)
		find_top(parties, others, own ? own->comm : "", sum);
}

void disk_load_free(struct disk_load *load)
{
	for (uint32_t i = 0; i < load->count; i++)
		release_slice(&load->slices[i]);
	free(load->slices);
}
