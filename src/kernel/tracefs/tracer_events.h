/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a tracer's events are on, and with which filters, at its start and while it runs. */
#ifndef BLKSNOOP_KERNEL_TRACEFS_TRACER_EVENTS_H
#define BLKSNOOP_KERNEL_TRACEFS_TRACER_EVENTS_H

#include "kernel/tracefs/tracer.h"

/* For tracer_open(), once the instances are there. */
int tracer_enable_events(struct tracer *tracer, const struct tracer_config *config,
			 struct error *err);
/*
 * Turns an event that tracer_open() left out on or off, at any time. "devices" is a filter that
 * joins the event's own, or empty. Returns false if it cannot be turned on.
 */
bool tracer_switch_event(struct tracer *tracer, enum io_event_kind kind, bool on,
			 const char *devices);
/*
 * Turns the events of detail off or on again, as the budget has decided. Where another tracer has
 * them too, the kernel waits for RCU as each goes off, and the rings would overflow. So this may
 * leave some "kinds_to_switch" for the second call, to be made once the rings have been read.
 */
void tracer_follow_budget(struct tracer *tracer);
void tracer_go_on_switching(struct tracer *tracer);
/* Whether someone has set a filter that hides events from us, as kernels that share them allow. */
bool tracer_has_foreign_filter(struct tracer *tracer);
/* Hands the choice of devices to the kernel, once that saves work. */
void tracer_review_filters(struct tracer *tracer, uint64_t now_ns);

#endif
