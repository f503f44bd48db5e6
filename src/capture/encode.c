/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/encode.h"

#include "base/containers/map.h"
#include "model/event_table.h"

_Static_assert(IO_EVENT_KINDS <= CAPTURE_SLOTS, "each kind takes the slot of its own number");

void capture_encoder_init(struct capture_encoder *encoder)
{
	static const enum io_event_kind kinds[] = { TAGGED_KINDS };

	memset(encoder, 0, sizeof(*encoder));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		encoder->tags[kinds[i]] = (uint8_t)(i + 1);
}

static uint8_t *put_time(struct capture_state *state, uint8_t *p, uint64_t time_ns)
{
	p = put_number(p, zigzag(time_ns - state->time_ns));
	state->time_ns = time_ns;
	return p;
}

static uint8_t *put_sector(struct capture_encoder *encoder, uint8_t *p, uint64_t sector,
			   enum sector_coding *coding)
{
	struct capture_state *state = &encoder->state;
	uint8_t *slot =
		&encoder->recent_by_hash[hash_u64(sector) % sizeof(encoder->recent_by_hash)];

	if (sector == state->sector) {
		*coding = SECTOR_SAME;
	} else if (*slot < state->recent_count && state->recent[*slot] == sector) {
		*coding = SECTOR_RECENT;
		*p++ = *slot;
	} else {
		*coding = SECTOR_NEW;
		p = put_number(p, zigzag(sector - state->sector));
		*slot = (uint8_t)(state->recent_count++ % RECENT_SECTORS);
		state->recent[*slot] = sector;
	}
	state->sector = sector;
	return p;
}

static uint32_t slot_of_pattern(const struct capture_pattern *pattern)
{
	uint64_t words[3], hash = 0;

	_Static_assert(sizeof(words) <= sizeof(*pattern),
		       "only the tail of a long type is left out");
	memcpy(words, pattern, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash + words[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return (uint32_t)(hash >> (64 - log2_floor(CAPTURE_SLOTS)));
}

/* Writes nothing if the last event had the same. */
static uint8_t *put_pattern(struct capture_state *state, uint8_t *p, const struct io_event *event,
			    uint8_t *tag)
{
	struct capture_pattern pattern = { event->dev, event->sectors, event->command_bytes,
					   event->type };
	uint32_t slot;

	if (state->pattern && !memcmp(state->pattern, &pattern, sizeof(pattern)))
		return p;
	*tag |= TAG_PATTERN;
	slot = slot_of_pattern(&pattern);
	state->pattern = &state->patterns[slot];
	if (state->defined.patterns[slot] && !memcmp(state->pattern, &pattern, sizeof(pattern)))
		return put_number(p, slot);
	state->patterns[slot] = pattern;
	state->defined.patterns[slot] = true;
	*p++ = (uint8_t)(slot | SLOT_DEFINED_HERE);
	p = put_number(put_number(p, pattern.dev.major), pattern.dev.minor);
	p = put_number(put_number(p, pattern.sectors), pattern.command_bytes);
	return put_string(p, pattern.type.text);
}

/* Writes nothing if the last event had the same. */
static uint8_t *put_task(struct capture_state *state, uint8_t *p, const struct io_task *task,
			 uint8_t *tag)
{
	/* A thread may take turns between events that name it and events that do not. */
	uint32_t slot = (task->tid + (task->comm[0] ? 0 : CAPTURE_SLOTS / 2)) % CAPTURE_SLOTS;

	if (state->task && !memcmp(state->task, task, sizeof(*task)))
		return p;
	*tag |= TAG_TASK;
	state->task = &state->tasks[slot];
	if (state->defined.tasks[slot] && !memcmp(state->task, task, sizeof(*task)))
		return put_number(p, slot);
	state->tasks[slot] = *task;
	state->defined.tasks[slot] = true;
	*p++ = (uint8_t)(slot | SLOT_DEFINED_HERE);
	return put_string(put_number(put_number(p, task->tid), task->pid), task->comm);
}

static uint8_t *put_error(uint8_t *p, int32_t error, uint8_t *tag)
{
	if (!error)
		return p;
	*tag |= TAG_ERROR;
	return put_number(p, zigzag((uint64_t)(int64_t)error));
}

static uint8_t *put_kind(struct capture_state *state, uint8_t *p, enum io_event_kind kind)
{
	struct capture_kind *slot = &state->kinds[kind];

	if (state->defined.kinds[kind])
		return put_number(p, kind);
	*slot = (struct capture_kind){
		.parts = (event_has_field(kind, FIELD_SECTOR) ? HAS_SECTOR : 0U) |
			 (event_has_field(kind, FIELD_DEV) ? HAS_PATTERN : 0U) |
			 (io_event_has_task(kind) ? HAS_TASK : 0U) |
			 (event_has_field(kind, FIELD_TEXT) ? HAS_TEXT : 0U),
		.value_count = event_value_count(kind),
	};
	state->defined.kinds[kind] = true;
	*p++ = (uint8_t)(kind | SLOT_DEFINED_HERE);
	p = put_string(p, event_table[kind].name);
	return put_number(put_number(p, slot->parts), slot->value_count);
}

static NOINLINE FLATTEN uint8_t *put_named_event(struct capture_encoder *encoder, uint8_t *tag,
						 const struct io_event *event)
{
	struct capture_state *state = &encoder->state;
	struct capture_kind *kind = &state->kinds[event->kind];
	enum sector_coding coding = SECTOR_SAME;
	uint8_t *p = put_time(state, put_kind(state, tag + 1, event->kind), event->time_ns);

	if (kind->parts & HAS_SECTOR)
		p = put_sector(encoder, p, event->sector, &coding);
	*tag = (uint8_t)(TAG_NAMED_KIND | coding);
	if (kind->parts & HAS_PATTERN)
		p = put_pattern(state, p, event, tag);
	if (kind->parts & HAS_TASK)
		p = put_task(state, p, &event->task, tag);
	p = put_error(p, event->error, tag);
	for (uint32_t i = 0; i < kind->value_count; i++) {
		p = put_number(p, zigzag(event->values[i] - kind->values[i]));
		kind->values[i] = event->values[i];
	}
	return kind->parts & HAS_TEXT ? put_string(p, event->text) : p;
}

uint8_t *capture_encode_event(struct capture_encoder *encoder, uint8_t *to,
			      const struct io_event *event)
{
	struct capture_state *state = &encoder->state;
	enum sector_coding coding;
	uint8_t *tag = to, *p;

	if (!encoder->tags[event->kind])
		return put_named_event(encoder, tag, event);
	p = put_sector(encoder, put_time(state, tag + 1, event->time_ns), event->sector, &coding);
	*tag = (uint8_t)(encoder->tags[event->kind] | coding << TAG_SECTOR_SHIFT);
	p = put_pattern(state, p, event, tag);
	if (io_event_has_task(event->kind))
		p = put_task(state, p, &event->task, tag);
	return put_error(p, event->error, tag);
}
