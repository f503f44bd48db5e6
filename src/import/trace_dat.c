/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libtracecmd trusts its input, prints, and drives the reading itself. So it runs in a child,
 * which sends events down a pipe, and a damaged file costs an error message instead of a crash.
 */
#include "import/trace_dat.h"

#ifdef HAVE_TRACECMD

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/outbuf.h"
#include "base/stop.h"
#include "base/subprocess.h"
#include "base/text/number.h"
#include "import/overlap.h"
#include "kernel/tracefs/decoder.h"

/* The library exports these without declaring them. */
#ifdef HAVE_TRACECMD_GET_CPUSTATS
const char *tracecmd_get_cpustats(struct tracecmd_input *handle);
#endif
#ifdef HAVE_TRACECMD_GET_TRACE_CLOCK
const char *tracecmd_get_trace_clock(struct tracecmd_input *handle);
#endif

#define INSTANCES_MAX 256

/* In memory that both processes share. */
struct outcome {
	struct error err;
	bool finished;
	bool overlapped;
	uint32_t hides; /* as in struct decoder; set before the first event is sent */
	uint64_t events;
};

struct child {
	const char *name;
	struct outcome *outcome;
	struct tracecmd_input *handles[INSTANCES_MAX];
	int handle_count;
	struct decoder decoder;
	struct overlap overlap;
	char text[IO_TEXT_SIZE];
	uint64_t marked_lost;
	bool marked_uncounted;
	struct outbuf out;
};

struct trace_dat {
	struct source source;
	const char *name;
	struct outcome *outcome;
	pid_t child;
	FILE *pipe;
};

/* An event is followed by the whole buffer of its text, if it has one. */
static void send_event(struct child *child, const struct io_event *event)
{
	outbuf_write(&child->out, event, sizeof(*event));
	if (event->text == child->text)
		outbuf_write(&child->out, child->text, sizeof(child->text));
}

static void send_loss(struct child *child, struct io_loss loss)
{
	struct io_event event;

	io_event_lost(&event, 0, loss);
	send_event(child, &event);
}

static int on_record(struct tracecmd_input *handle, struct tep_record *record, int cpu, void *data)
{
	struct child *child = data;
	struct io_event event = { .time_ns = record->ts };
	uint32_t instance = 0;
	enum decoded decoded;

	(void)cpu;
	if (record->missed_events) {
		uint64_t count = record->missed_events > 0 ? (uint64_t)record->missed_events : 0;

		child->marked_lost += count;
		child->marked_uncounted |= !count;
		send_loss(child, (struct io_loss){ .events = count });
	}
	decoded = decoder_decode(&child->decoder, record->data, (size_t)record->size, &event,
				 child->text);
	if (decoded == DECODED_TOO_SHORT || record->ts >= SCALED_MAX)
		send_loss(child, (struct io_loss){ .events = 1 });
	else if (decoded == DECODED_EVENT) {
		while (instance + 1 < (uint32_t)child->handle_count &&
		       child->handles[instance] != handle)
			instance++;
		child->outcome->events += io_event_is(event.kind, EVENT_OF_REQUEST);
		if (!overlap_is_copy(&child->overlap, &event, instance, &child->outcome->err))
			send_event(child, &event);
	}
	return child->out.error ? -1 : 0;
}

/* Sums the statistics' lines that start with the label. */
static uint64_t sum_statistics(const struct child *child, const char *label)
{
	const char *stats = NULL;
	uint64_t total = 0, count;

#ifdef HAVE_TRACECMD_GET_CPUSTATS
	stats = tracecmd_get_cpustats(child->handles[0]);
#endif
	for (const char *p = stats; child && p && (p = strstr(p, label)); p++)
		total += p > stats && p[-1] == '\n' && scan_after(p, label, &count) ? count : 0;
	return total;
}

/* Events that were dropped, not overwritten, leave no mark, and may be missing anywhere. */
static void send_dropped(struct child *child)
{
	uint64_t count =
		sum_statistics(child, "dropped events:") + sum_statistics(child, "commit overrun:");

	if (count)
		send_loss(child, (struct io_loss){ .events = count });
}

/* What the marks left uncounted. */
static void send_overwritten(struct child *child)
{
	uint64_t total = sum_statistics(child, "overrun:");

	if (total > child->marked_lost || (child->marked_uncounted && !total))
		send_loss(child, (struct io_loss){ .events = sub_or_zero(total, child->marked_lost),
						   .uncounted = !total });
}

static int check_clock(const struct child *child, struct tracecmd_input *handle, struct error *err)
{
	static const char *const ticking[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };
	const char *clock = NULL;

#ifdef HAVE_TRACECMD_GET_TRACE_CLOCK
	clock = tracecmd_get_trace_clock(handle);
#endif
	for (size_t i = 0; handle && clock && i < ARRAY_SIZE(ticking); i++) {
		if (!strcmp(clock, ticking[i]))
			return error_set(err,
					 "%s: the timestamps are in unknown units (the %s clock); "
					 "record with 'trace-cmd record -C mono'",
					 child->name, ticking[i]);
	}
	return 0;
}

static int add_layout(struct decoder *decoder, struct tep_handle *tep, enum io_event_kind kind,
		      struct error *err)
{
	const struct event_descriptor *wanted = &event_table[kind];
	struct tep_event *event = tep_find_event_by_name(tep, wanted->system, wanted->name);

	if (!event && wanted->other_name)
		event = tep_find_event_by_name(tep, wanted->system, wanted->other_name);
	if (!event)
		return 0;
	if (io_event_is(kind, EVENT_OF_REQUEST))
		return decoder_add(decoder, event, kind, err);
	/* The file is still of use without any other kind. */
	decoder_add(decoder, event, kind, &(struct error){ 0 });
	return 0;
}

static int read_all(struct child *child, int fd, struct error *err)
{
	struct tracecmd_input *top;
	struct tep_handle *tep;

	tracecmd_set_loglevel(TEP_LOG_NONE);
	top = lseek(fd, 0, SEEK_SET) ? NULL : tracecmd_open_fd(fd, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!top)
		return -1;
	child->handles[child->handle_count++] = top;
	for (int i = 0; i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *instance = tracecmd_buffer_instance_handle(top, i);

		if (child->handle_count == INSTANCES_MAX)
			return error_set(err, "%s has over %d instances, which is the limit",
					 child->name, INSTANCES_MAX - 1);
		if (!instance || check_clock(child, instance, err))
			return -1;
		child->handles[child->handle_count++] = instance;
	}
	if (check_clock(child, top, err))
		return -1;
	tep = tracecmd_get_tep(top);
	child->decoder.swap =
		tep_is_file_bigendian(tep) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (event_table[kind].system && add_layout(&child->decoder, tep, kind, err))
			return -1;
	}
	child->outcome->hides = child->decoder.hides;
	send_dropped(child);
	if (tracecmd_iterate_events_multi(child->handles, child->handle_count, on_record, child) <
	    0)
		return -1;
	send_overwritten(child);
	child->outcome->overlapped = child->overlap.noted;
	return outbuf_finish(&child->out, err);
}

static _Noreturn void run_child(const struct trace_dat *dat, int file, int pipe_fd)
{
	static struct child child;

	child.name = dat->name;
	child.outcome = dat->outcome;
	outbuf_init(&child.out, pipe_fd, "a pipe");
	dat->outcome->finished = !read_all(&child, file, &dat->outcome->err);
	_exit(0);
}

static bool receive_event(FILE *pipe, struct batch *batch)
{
	struct io_event *event = &batch->events[batch->event_count];

	if (!fread_unlocked(event, sizeof(*event), 1, pipe))
		return false;
	event->text = "";
	if (!event_has_field(event->kind, FIELD_TEXT))
		return true;
	event->text = batch->texts[batch->event_count];
	return fread_unlocked(batch->texts[batch->event_count], IO_TEXT_SIZE, 1, pipe);
}

static enum source_status dat_read(struct source *source, struct batch *batch, struct error *err)
{
	struct trace_dat *dat = container_of(source, struct trace_dat, source);
	const struct outcome *outcome = dat->outcome;

	while (batch->event_count < BATCH_SIZE && receive_event(dat->pipe, batch))
		trace_info_learn(&source->info, batch->events[batch->event_count++].kind);
	source->info.features |= outcome->hides;
	if (stop_requested)
		return SOURCE_END;
	if (batch->event_count)
		return SOURCE_MORE;
	if (outcome->err.failed)
		error_set(err, "%s", outcome->err.text);
	else if (!outcome->finished)
		error_set(err, "%s is a damaged or cut trace.dat, which libtracecmd cannot read",
			  dat->name);
	else if (!outcome->events)
		note("%s holds no block events; record with 'trace-cmd record -e block'",
		     dat->name);
	else if (outcome->overlapped)
		overlap_note();
	return err->failed ? SOURCE_FAILED : SOURCE_END;
}

static void dat_close(struct source *source)
{
	struct trace_dat *dat = container_of(source, struct trace_dat, source);

	subprocess_kill(dat->child);
	if (dat->pipe)
		fclose(dat->pipe);
	if (dat->outcome)
		munmap(dat->outcome, sizeof(*dat->outcome));
	free(dat);
}

static int start_child(struct trace_dat *dat, int file, struct error *err)
{
	int ends[2];

	dat->outcome = subprocess_share(sizeof(*dat->outcome), err);
	if (!dat->outcome || pipe2(ends, O_CLOEXEC))
		return error_set(err, "cannot read %s: %s", dat->name, strerror(errno));
	dat->child = subprocess_fork(SUBPROCESS_PREFIX "read", (int[]){ file, ends[1] }, 2);
	if (!dat->child)
		run_child(dat, file, ends[1]);
	close_fd(&ends[1]);
	dat->pipe = dat->child < 0 ? NULL : fdopen(ends[0], "r");
	if (dat->pipe)
		return 0;
	close_fd(&ends[0]);
	return error_set(err, "cannot read %s: %s", dat->name, strerror(errno));
}

struct source *trace_dat_open(struct stream *stream, struct error *err)
{
	static const struct source_ops ops = { .read = dat_read, .close = dat_close };
	struct trace_dat *dat = NULL;

	if (stream->regular && !stream->compressed)
		dat = alloc_zeroed(1, sizeof(*dat), err);
	else
		error_set(err,
			  "%s is a trace.dat, which can only be read from a plain file; %s first",
			  stream->name, stream->compressed ? "gunzip it" : "save it");
	if (dat) {
		dat->source.ops = &ops;
		dat->source.info.kind = "a trace.dat";
		dat->source.info.features = TRACE_TIMES | TRACE_INSERTS | TRACE_CREATIONS;
		dat->name = stream->name;
		if (start_child(dat, stream->fd, err)) {
			source_close(&dat->source);
			dat = NULL;
		}
	}
	stream_close(stream);
	return dat ? &dat->source : NULL;
}

#else

struct source *trace_dat_open(struct stream *stream, struct error *err)
{
	error_set(err,
		  "%s is a trace.dat, and this build has no libtracecmd; "
		  "pipe in the output of 'trace-cmd report' instead",
		  stream->name);
	stream_close(stream);
	return NULL;
}

#endif
