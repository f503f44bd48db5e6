/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls the sinks of one set of trackers, and keeps their time. */
#ifndef BLKSNOOP_TRACK_DISPATCH_H
#define BLKSNOOP_TRACK_DISPATCH_H

#include "base/macros.h"
#include "model/sink.h"

/* A zeroed struct has no sinks. */
struct dispatch {
	uint64_t now_ns;
	uint64_t quiet_until_ns; /* before this time, no sink is to be woken or ended */
	uint64_t joins, tick_ns; /* as in struct sink */
	uint32_t flags;		 /* enum sink_flag: of any of the sinks */
	bool muted;		 /* the sinks have not started, so they are not called */
	uint32_t count;
	struct sink *sinks[SINKS_MAX];
	bool heard[IO_EVENT_KINDS]; /* by any of the sinks */
};

/* Calls an operation of one sink, which may ask to be woken sooner, or be done. */
#define DISPATCH_TO(dispatch, sink, operation, ...)                                         \
	do {                                                                                \
		if (!(sink)->ops->operation || (sink)->done || (dispatch)->muted)           \
			break;                                                              \
		(sink)->now_ns = (dispatch)->now_ns;                                        \
		(sink)->ops->operation(sink, __VA_ARGS__);                                  \
		if (unlikely((sink)->done || (sink)->wake_ns < (dispatch)->quiet_until_ns)) \
			(dispatch)->quiet_until_ns = 0;                                     \
	} while (0)

/* Calls it in each sink that has declared all of "sink_flags", and none of "except_flags". */
#define DISPATCH_EXCEPT(dispatch, sink_flags, except_flags, operation, ...)                     \
	do {                                                                                    \
		uint32_t except_ = (except_flags);                                              \
                                                                                                \
		for (uint32_t i_ = 0; i_ < (dispatch)->count; i_++) {                           \
			struct sink *sink_ = (dispatch)->sinks[i_];                             \
                                                                                                \
			if (sink_declares(sink_, sink_flags) && !(sink_->ops->flags & except_)) \
				DISPATCH_TO(dispatch, sink_, operation, __VA_ARGS__);           \
		}                                                                               \
	} while (0)

/* The flags 0 are for every sink. */
#define DISPATCH(dispatch, sink_flags, operation, ...) \
	DISPATCH_EXCEPT(dispatch, sink_flags, 0, operation, __VA_ARGS__)

static inline bool sink_declares(const struct sink *sink, uint32_t flags)
{
	return (sink->ops->flags & flags) == flags;
}

static inline bool sink_hears(const struct sink *sink, enum io_event_kind kind)
{
	return sink->hears == HEARS_ALL || (sink->hears & event_table[kind].feature) ||
	       (sink->hears && io_event_is(kind, EVENT_IS_MARK));
}

static inline void dispatch_event(struct dispatch *dispatch, const struct io_event *event)
{
	if (!dispatch->heard[event->kind])
		return;
	for (uint32_t i = 0; i < dispatch->count; i++) {
		struct sink *sink = dispatch->sinks[i];

		if (sink_hears(sink, event->kind))
			DISPATCH_TO(dispatch, sink, event, event);
	}
}

/* There must be fewer than SINKS_MAX. */
void dispatch_add(struct dispatch *dispatch, struct sink *sink);
void dispatch_remove(struct dispatch *dispatch, uint32_t index);

/* Tells the sinks when the trace begins. */
void dispatch_begin(struct dispatch *dispatch, uint64_t start_ns);
/* Moves time on, and wakes the sinks that are due. */
void dispatch_advance(struct dispatch *dispatch, uint64_t time_ns);
/* Copies the time, the joins and the tick to every sink. */
void dispatch_update(struct dispatch *dispatch);

/* The earliest time at which a sink wants to be woken. */
uint64_t dispatch_wake_ns(const struct dispatch *dispatch);
bool dispatch_all_done(const struct dispatch *dispatch);

#endif
