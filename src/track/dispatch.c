/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/dispatch.h"

void dispatch_add(struct dispatch *dispatch, struct sink *sink)
{
	dispatch->sinks[dispatch->count++] = sink;
	dispatch->flags |= sink->ops->flags;
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++)
		dispatch->heard[kind] |= sink_hears(sink, kind);
}

void dispatch_remove(struct dispatch *dispatch, uint32_t index)
{
	dispatch->count--;
	for (uint32_t i = index; i < dispatch->count; i++)
		dispatch->sinks[i] = dispatch->sinks[i + 1];
}

void dispatch_begin(struct dispatch *dispatch, uint64_t start_ns)
{
	dispatch->now_ns = start_ns;
	for (uint32_t i = 0; i < dispatch->count; i++)
		dispatch->sinks[i]->start_ns = dispatch->sinks[i]->now_ns = start_ns;
	DISPATCH(dispatch, 0, advance, start_ns);
}

void dispatch_advance(struct dispatch *dispatch, uint64_t time_ns)
{
	dispatch->now_ns = max_u64(dispatch->now_ns, time_ns);
	for (uint32_t i = 0; i < dispatch->count; i++) {
		struct sink *sink = dispatch->sinks[i];

		if (dispatch->now_ns >= sink->wake_ns)
			DISPATCH_TO(dispatch, sink, advance, dispatch->now_ns);
	}
}

void dispatch_update(struct dispatch *dispatch)
{
	for (uint32_t i = 0; i < dispatch->count; i++) {
		struct sink *sink = dispatch->sinks[i];

		sink->now_ns = dispatch->now_ns;
		sink->joins = dispatch->joins;
		sink->tick_ns = dispatch->tick_ns;
	}
}

uint64_t dispatch_wake_ns(const struct dispatch *dispatch)
{
	uint64_t wake_ns = UINT64_MAX;

	for (uint32_t i = 0; i < dispatch->count; i++)
		wake_ns = min_u64(wake_ns, dispatch->sinks[i]->wake_ns);
	return wake_ns;
}

bool dispatch_all_done(const struct dispatch *dispatch)
{
	for (uint32_t i = 0; i < dispatch->count; i++) {
		if (!dispatch->sinks[i]->done)
			return false;
	}
	return true;
}
