/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/pace.h"

#include <math.h>

#include "diagnose/thresholds.h"

/* A short window counts as a whole one, so that a throttle's burst shows no high rate. */
static double rate_of(const struct pace_kind *kind)
{
	return (double)kind->requests * (double)NS_PER_S /
	       (double)max_u64(span_length_ns(kind->window), WINDOW_NS);
}

/* Of the whole disk, in the same window. */
static double load_of(const struct pace *pace, const struct pace_kind *kind, enum measure measure)
{
	return (double)(pace->work.amount[measure] - kind->work.amount[measure]) /
	       (double)max_u64(span_length_ns(kind->window), WINDOW_NS);
}

static bool is_far_slower(uint64_t latency_ns, uint64_t than_ns)
{
	return than_ns && latency_ns >= SLOW_WAIT_NS && latency_ns >= SLOWED_FACTOR * than_ns;
}

/* A throttle lets a whole queue through at first, so a queue's rate must last for two windows. */
static void keep_if_best(const struct pace *pace, struct pace_kind *kind)
{
	uint64_t mean_ns = max_u64(kind->in_disk_ns / kind->requests, 1);
	bool has_queue = kind->in_disk_ns >= 2 * span_length_ns(kind->window);
	double per_s = has_queue ? fmin(rate_of(kind), kind->last_per_s) : rate_of(kind);

	kind->last_per_s = rate_of(kind);
	if (kind->requests < (uint64_t)2 * REPEATED || per_s <= 0 ||
	    per_s * (double)kind->best_ns < kind->best_per_s * (double)mean_ns)
		return;
	kind->best_per_s = per_s;
	kind->best_ns = mean_ns;
	for (enum measure measure = 0; measure < MEASURES; measure++)
		kind->best_load[measure] = load_of(pace, kind, measure);
	kind->had_room = kind->in_disk_ns < max_u64(span_length_ns(kind->window), WINDOW_NS) / 2;
}

/* A disk that was mostly idle at its best had room for that rate. Else the rate must have fallen.
 */
static bool has_slowed(const struct pace *pace, const struct pace_kind *kind)
{
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		if (load_of(pace, kind, measure) > 2 * kind->best_load[measure])
			return false;
	}
	return 4 * kind->slow_requests >= 3 * kind->requests &&
	       2 * (pace->slow_busy_ns - kind->slow_busy_ns) >= pace->busy_ns - kind->busy_ns &&
	       rate_of(kind) <= kind->best_per_s * (kind->had_room ? 1 + 2 * FLAT_BAND : 0.5);
}

static void begin_window(const struct pace *pace, struct pace_kind *kind, uint64_t start_ns)
{
	kind->window.start_ns = start_ns;
	kind->requests = kind->slow_requests = kind->in_disk_ns = 0;
	kind->work = pace->work;
	kind->busy_ns = pace->busy_ns;
	kind->slow_busy_ns = pace->slow_busy_ns;
}

static NOINLINE bool end_window(const struct pace *pace, struct pace_kind *kind,
				struct slowdown *found)
{
	bool is_slow = has_slowed(pace, kind);

	if (!kind->slow_requests && kind->requests < (uint64_t)2 * REPEATED)
		return false;
	*found = (struct slowdown){ kind->window, kind->requests, kind->best_ns,
				    kind->in_disk_ns / kind->requests };
	keep_if_best(pace, kind);
	begin_window(pace, kind, kind->window.end_ns);
	return is_slow;
}

/* The quick requests before the first slow one make a window of their own. */
static COLD void note_slow_request(const struct pace *pace, struct pace_kind *kind,
				   uint64_t entered_ns, uint64_t latency_ns)
{
	if (kind->slow_requests || !kind->requests ||
	    !is_far_slower(latency_ns, kind->in_disk_ns / kind->requests + 1))
		return;
	keep_if_best(pace, kind);
	if (kind->best_ns)
		begin_window(pace, kind, max_u64(entered_ns, kind->window.end_ns));
}

bool pace_add(struct pace *pace, const struct io_request *request, uint64_t service_ns,
	      struct slowdown *found)
{
	enum io_op op = request->type.op;
	uint64_t latency_ns = request->latency_ns;
	struct pace_kind *kind;
	bool is_slow;

	if (op > IO_WRITE || request->error) {
		pace->busy_ns += service_ns;
		pace->slow_busy_ns += op == IO_FLUSH && pace->writes_are_slow ? service_ns : 0;
		return false;
	}
	kind = &pace->kinds[op][min_u64(log2_floor(request->bytes / (4 * KIB)) / 2, PACE_SIZES - 1)]
			   [request->sector == pace->next_sector[op]];
	pace->next_sector[op] = request->sector + request->bytes / SECTOR_BYTES;
	if (unlikely(!kind->window.start_ns))
		begin_window(pace, kind, request->issued_ns);
	if (unlikely(latency_ns >= SLOW_WAIT_NS))
		note_slow_request(pace, kind, request->issued_ns, latency_ns);
	is_slow = is_far_slower(latency_ns, kind->best_ns);
	work_add(&pace->work,
		 (struct work){ .amount = { [BY_REQUESTS] = 1, [BY_BYTES] = request->bytes } });
	kind->requests++;
	kind->slow_requests += is_slow;
	kind->in_disk_ns += latency_ns;
	kind->window.end_ns = request->done_ns;
	pace->busy_ns += service_ns;
	pace->slow_busy_ns += is_slow ? service_ns : 0;
	if (op == IO_WRITE)
		pace->writes_are_slow = is_slow;
	return unlikely(span_length_ns(kind->window) >= WINDOW_NS) && kind->requests >= REPEATED &&
	       end_window(pace, kind, found);
}
