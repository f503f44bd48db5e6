/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cursors are passed by value wherever a call is not inlined, so that they stay in registers. */
#include "capture/decode.h"

#include "base/text/number.h"

static COLD struct cursor define_pattern(struct capture_state *state, struct cursor in,
					 uint32_t slot)
{
	struct capture_pattern *pattern = &state->patterns[slot];
	struct cursor type;

	pattern->dev = take_dev(&in);
	pattern->sectors = take_u32(&in);
	pattern->command_bytes = take_u32(&in);
	type = take_span(&in);
	io_type_parse(&pattern->type, (const char *)type.next, span_length(type),
		      !pattern->sectors);
	state->defined.patterns[slot] = true;
	return in;
}

static inline void take_pattern(struct capture_state *state, struct cursor *in)
{
	uint8_t byte = take_byte(in);
	uint32_t slot = byte % CAPTURE_SLOTS;

	if (unlikely(byte & SLOT_DEFINED_HERE))
		*in = define_pattern(state, *in, slot);
	state->pattern = state->defined.patterns[slot] ? &state->patterns[slot] : NULL;
}

static COLD struct cursor define_task(struct capture_state *state, struct cursor in, uint32_t slot)
{
	uint32_t tid = take_u32(&in);
	uint32_t pid = take_u32(&in);
	struct cursor comm = take_span(&in);

	io_task_set(&state->tasks[slot], tid, pid, (const char *)comm.next, span_length(comm));
	state->defined.tasks[slot] = true;
	return in;
}

static inline void take_task(struct capture_state *state, struct cursor *in)
{
	uint8_t byte = take_byte(in);
	uint32_t slot = byte % CAPTURE_SLOTS;

	if (unlikely(byte & SLOT_DEFINED_HERE))
		*in = define_task(state, *in, slot);
	state->task = state->defined.tasks[slot] ? &state->tasks[slot] : NULL;
}

static COLD struct cursor define_kind(struct capture_state *state, struct cursor in, uint32_t slot)
{
	struct capture_kind *kind = &state->kinds[slot];
	struct cursor name = take_span(&in);

	*kind = (struct capture_kind){ .parts = take_u32(&in) };
	kind->value_count = (uint32_t)take_at_most(&in, CAPTURE_VALUES_MAX);
	kind->known = event_table_find((const char *)name.next, span_length(name), &kind->kind) &&
		      !io_event_is(kind->kind, EVENT_IS_MARK);
	state->defined.kinds[slot] = true;
	return in;
}

/* Returns NULL if the slot is empty. */
static inline struct capture_kind *take_kind(struct capture_state *state, struct cursor *in)
{
	uint8_t byte = take_byte(in);
	uint32_t slot = byte % CAPTURE_SLOTS;

	if (unlikely(byte & SLOT_DEFINED_HERE))
		*in = define_kind(state, *in, slot);
	return state->defined.kinds[slot] ? &state->kinds[slot] : NULL;
}

static inline void take_sector(struct capture_state *state, struct cursor *in, uint32_t coding)
{
	if (coding == SECTOR_NEW) {
		state->sector += unzigzag(take_number(in));
		state->recent[state->recent_count++ % RECENT_SECTORS] = state->sector;
	} else if (coding == SECTOR_RECENT) {
		uint8_t slot = take_byte(in);

		if (unlikely(slot >= state->recent_count))
			in->bad = true;
		state->sector = state->recent[slot];
	} else if (unlikely(coding != SECTOR_SAME)) {
		in->bad = true;
	}
}

/* What events of every kind start with. */
static ALWAYS_INLINE void take_head(struct capture_state *state, struct cursor *in, uint8_t tag,
				    uint32_t sector_coding, struct io_event *event)
{
	event->time_ns = state->time_ns += unzigzag(take_number(in));
	if (unlikely(state->time_ns >= SCALED_MAX))
		in->bad = true;
	take_sector(state, in, sector_coding);
	event->sector = state->sector;
	event->error = 0;
	if (!(tag & (TAG_PATTERN | TAG_TASK | TAG_ERROR)))
		return;
	if (tag & TAG_PATTERN)
		take_pattern(state, in);
	if (tag & TAG_TASK)
		take_task(state, in);
	if (unlikely(tag & TAG_ERROR))
		event->error = (int32_t)unzigzag(take_number(in));
}

static inline void apply_pattern(struct io_event *event, const struct capture_pattern *pattern)
{
	event->dev = pattern->dev;
	event->sectors = pattern->sectors;
	event->command_bytes = pattern->command_bytes;
	event->type = pattern->type;
}

static ALWAYS_INLINE bool take_tagged_event(struct capture_state *restrict state, struct cursor *in,
					    uint8_t tag, struct io_event *restrict event)
{
	static const enum io_event_kind kinds[] = { IO_EVENT_TICK, TAGGED_KINDS };

	take_head(state, in, tag, (uint32_t)(tag & TAG_SECTOR) >> TAG_SECTOR_SHIFT, event);
	if (unlikely(in->bad || !(tag & TAG_KIND) || !state->pattern))
		return false;
	event->kind = kinds[tag & TAG_KIND];
	apply_pattern(event, state->pattern);
	if (unlikely(!state->task))
		return !io_event_has_task(event->kind);
	event->task = *state->task;
	return true;
}

static void take_values(struct capture_kind *kind, struct cursor *in, struct io_event *event)
{
	for (uint32_t i = 0; i < kind->value_count; i++) {
		uint64_t difference;

		/* Most are the same as last time. */
		if (in->next < in->end && !*in->next) {
			in->next++;
			continue;
		}
		difference = unzigzag(take_number(in));
		/* A later release may have added more. */
		if (i < IO_EVENT_VALUES)
			kind->values[i] += difference;
	}
	memcpy(event->values, kind->values, sizeof(event->values));
}

/* Returns the event's kind, or NULL if it is damaged. */
static const struct capture_kind *take_named_event(struct capture_state *state, struct cursor *in,
						   uint8_t tag, struct io_event *event,
						   struct batch *batch)
{
	static const struct capture_pattern no_pattern = { .type.op = IO_OTHER };
	struct capture_kind *kind = take_kind(state, in);

	take_head(state, in, tag, tag & TAG_KIND, event);
	if (unlikely(!kind || (!state->pattern && (kind->parts & HAS_PATTERN)) ||
		     (!state->task && (kind->parts & HAS_TASK))))
		return NULL;
	event->kind = kind->kind;
	if (!(kind->parts & HAS_SECTOR))
		event->sector = 0;
	apply_pattern(event, kind->parts & HAS_PATTERN ? state->pattern : &no_pattern);
	event->task = kind->parts & HAS_TASK ? *state->task : (struct io_task){ 0 };
	take_values(kind, in, event);
	event->text = "";
	if (kind->parts & HAS_TEXT) {
		struct cursor text = take_span(in);

		event->text = io_text_set(batch->texts[event - batch->events],
					  (const char *)text.next, span_length(text));
	}
	return in->bad ? NULL : kind;
}

FLATTEN uint32_t capture_decode_events(struct capture_state *state, struct cursor *payload,
				       struct batch *batch)
{
	struct io_event *first = batch->events + batch->event_count, *event = first;
	struct cursor in = { payload->next, payload->end, false };
	uint32_t skipped = 0;

	while (event < batch->events + BATCH_SIZE && in.next < in.end && *in.next) {
		uint8_t tag = *in.next++;
		const struct capture_kind *kind;

		if ((tag & TAG_SECTOR) != TAG_NAMED_KIND) {
			if (unlikely(!take_tagged_event(state, &in, tag, event))) {
				payload->bad = true;
				break;
			}
			event++;
			continue;
		}
		kind = take_named_event(state, &in, tag, event, batch);
		if (unlikely(!kind)) {
			payload->bad = true;
			break;
		}
		event += kind->known;
		skipped += !kind->known;
	}
	payload->next = in.next;
	batch->event_count = (uint32_t)(event - batch->events);
	return (uint32_t)(event - first) + skipped;
}
