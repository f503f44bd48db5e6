/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/syncs.h"

#include <stdlib.h>
#include <string.h>

#include "track/wait/waits.h"

#define LONG_CHECK_NS (100 * NS_PER_MS)

struct open_call {
	struct io_task task;
	struct filesystem *fs; /* NULL until it is known */
	uint64_t writing_ns;   /* the total of fs->writing at that time */
	uint64_t own_flush_ns; /* when the thread itself asked for a flush; 0 if it has not */
	bool by_syscall;       /* else by ext4's events */
	bool on_btrfs;	       /* whose event names no device */
	bool has_queued;       /* a bio */
	bool told_long;
	struct sync_call times;
};

void syncs_init(struct syncs *syncs, struct dispatch *dispatch, struct selection *selection,
		const struct trace_info *info, struct error *err)
{
	*syncs = (struct syncs){ .dispatch = dispatch, .selection = selection, .info = info };
	filesystems_init(&syncs->filesystems, &info->devices, err);
}

void syncs_free(struct syncs *syncs)
{
	filesystems_free(&syncs->filesystems);
	free(syncs->tids);
	free(syncs->calls);
}

static struct open_call *find_call(const struct syncs *syncs, uint32_t tid)
{
	for (uint32_t i = 0; i < syncs->count; i++) {
		if (syncs->tids[i] == tid)
			return &syncs->calls[i];
	}
	return NULL;
}

bool syncs_has_call(const struct syncs *syncs, uint32_t tid)
{
	return find_call(syncs, tid);
}

static void remove_call(struct syncs *syncs, struct open_call *call)
{
	uint32_t index = (uint32_t)(call - syncs->calls);

	if (call->fs)
		call->fs->calls--;
	if (index == --syncs->count)
		return;
	syncs->tids[index] = syncs->tids[syncs->count];
	*call = syncs->calls[syncs->count];
}

static void set_filesystem(struct open_call *call, struct filesystem *fs)
{
	if (call->fs || !fs)
		return;
	call->fs = fs;
	call->writing_ns = fs->writing.total_ns;
	fs->calls++;
}

static bool is_selected(const struct syncs *syncs, const struct open_call *call)
{
	const struct device_table *devices = &syncs->info->devices;

	if (!selection_has_pid(syncs->selection, call->task.pid) ||
	    !selection_has_cause(syncs->selection, causes_of_task(syncs->causes, &call->task)))
		return false;
	if (!call->fs)
		return call->on_btrfs && !any_device_is_chosen(devices);
	if (meets_chosen_device(devices, call->fs->dev))
		return true;
	return !device_table_find(devices, call->fs->dev) &&
	       meets_chosen_device(devices, call->fs->bio_dev);
}

/* Returns false if the call is not on a selected device. */
static bool describe_call(const struct syncs *syncs, const struct open_call *call,
			  enum sync_state state, struct io_sync *result)
{
	const struct filesystem *fs = call->fs;
	const struct sync_call *times = &call->times;
	struct sync_call so_far;
	bool has_io;

	if (!is_selected(syncs, call))
		return false;
	*result = (struct io_sync){ .task = call->task, .state = state, .has_dev = fs };
	result->start_ns = result->end_ns = syncs->dispatch->now_ns;
	if (fs)
		result->dev = fs->dev;
	if (state == SYNC_UNTIMED)
		return true;
	result->start_ns = min_u64(times->start_ns, result->end_ns);
	/* What a running call is waiting for has not ended, and so is not yet counted. */
	has_io = fs && state == SYNC_RETURNED &&
		 (syncs->saw_bios || (syncs->info->features & TRACE_BIOS));
	/* Requests alone show when the disk was busy, but not what the rest of the time was. */
	result->has_parts = has_io && times->start_ns >= syncs->bios_since_ns;
	if (!has_io) {
		sync_call_start(&so_far, result->start_ns);
		times = &so_far;
	}
	sync_call_split(times, has_io ? fs->writing.total_ns - call->writing_ns : 0, result);
	return true;
}

/* While detail is shed, a quick call is counted but makes no wait, like a quick request. */
static bool is_shed(const struct syncs *syncs, const struct io_sync *sync)
{
	return syncs->bios_since_ns == UINT64_MAX && io_sync_length_ns(sync) < WAIT_LEAST_NS;
}

static void end_call(struct syncs *syncs, struct open_call *call, enum sync_state state)
{
	struct io_sync result;

	if (describe_call(syncs, call, state, &result)) {
		DISPATCH(syncs->dispatch, SINK_WAITS, sync, &result);
		if (state == SYNC_RETURNED && (syncs->dispatch->flags & SINK_WAITS) &&
		    !is_shed(syncs, &result))
			waits_add_sync(syncs->waits, &result, WAIT_ENDED, NULL);
	}
	remove_call(syncs, call);
}

/* Returns NULL if the call cannot be followed. */
static struct open_call *begin_call(struct syncs *syncs, const struct io_event *event)
{
	struct open_call *call = find_call(syncs, event->task.tid);

	if (call)
		end_call(syncs, call, SYNC_UNTIMED);
	if (!syncs->calls) {
		syncs->tids =
			alloc_zeroed(SYNC_CALLS_MAX, sizeof(*syncs->tids), syncs->filesystems.err);
		if (syncs->tids)
			syncs->calls =
				alloc_zeroed(SYNC_CALLS_MAX, sizeof(*call), syncs->filesystems.err);
	}
	if (!syncs->calls || syncs->count == SYNC_CALLS_MAX ||
	    event->time_ns < syncs->doubt_until_ns)
		return NULL;
	syncs->tids[syncs->count] = event->task.tid;
	call = &syncs->calls[syncs->count++];
	*call = (struct open_call){ .task = event->task };
	sync_call_start(&call->times, event->time_ns);
	return call;
}

static void enter_syscall(struct syncs *syncs, const struct io_event *event)
{
	struct open_call *call = begin_call(syncs, event);

	if (call)
		call->by_syscall = true;
}

static void enter_filesystem(struct syncs *syncs, const struct io_event *event)
{
	struct open_call *call = find_call(syncs, event->task.tid);
	bool on_btrfs = event->kind == IO_EVENT_BTRFS_SYNC;
	struct filesystem *fs = on_btrfs ? NULL : filesystems_get(&syncs->filesystems, event->dev);
	struct io_sync result;

	if (fs)
		fs->has_log = event->kind == IO_EVENT_XFS_SYNC;
	if (!call || !call->by_syscall)
		call = event->kind == IO_EVENT_EXT4_SYNC_ENTER ? begin_call(syncs, event) : NULL;
	if (call) {
		call->on_btrfs = on_btrfs;
		set_filesystem(call, fs);
	} else if (describe_call(syncs,
				 &(struct open_call){
					 .task = event->task, .fs = fs, .on_btrfs = on_btrfs },
				 SYNC_UNTIMED, &result)) {
		DISPATCH(syncs->dispatch, SINK_WAITS, sync, &result);
	}
}

static void leave(struct syncs *syncs, const struct io_event *event, bool by_syscall)
{
	struct open_call *call = find_call(syncs, event->task.tid);

	if (call && call->by_syscall == by_syscall)
		end_call(syncs, call, SYNC_RETURNED);
}

/* Once a call has asked for a flush itself, it has no more to wait for from other tasks. */
static bool waits_for_others(const struct open_call *call, const struct filesystem *fs)
{
	return call->fs == fs && !call->own_flush_ns;
}

static void on_commit(struct syncs *syncs, const struct io_event *event)
{
	struct filesystem *fs = filesystems_get(&syncs->filesystems, event->dev);
	struct span commit = { fs ? fs->commit_ns : 0, event->time_ns };

	if (!fs)
		return;
	fs->journal_tid = event->task.tid;
	fs->commit_ns = event->kind == IO_EVENT_COMMIT_START ? event->time_ns : 0;
	for (uint32_t i = 0; commit.start_ns && !fs->commit_ns && i < syncs->count; i++) {
		if (waits_for_others(&syncs->calls[i], fs))
			sync_call_add_commit(&syncs->calls[i].times, commit);
	}
}

static void forget_commits(struct syncs *syncs)
{
	struct device_states *states = &syncs->filesystems.states;

	for (uint32_t i = 0; i < states->count; i++)
		((struct filesystem *)states->blocks[i])->commit_ns = 0;
}

static void on_gap(struct syncs *syncs, const struct io_loss *loss)
{
	while (syncs->count)
		end_call(syncs, &syncs->calls[syncs->count - 1], SYNC_UNTIMED);
	forget_commits(syncs);
	syncs->doubt_until_ns = max_u64(syncs->doubt_until_ns, loss->until_ns);
}

static bool describe_running(const struct syncs *syncs, const struct open_call *call,
			     struct io_sync *result)
{
	bool exit_would_show = syncs->info->has_start ||
			       (call->by_syscall ? syncs->saw_syscall_exit : syncs->saw_ext4_exit);

	return describe_call(syncs, call, exit_would_show ? SYNC_RUNNING : SYNC_UNTIMED, result);
}

static void tell_of_long_calls(struct syncs *syncs)
{
	uint64_t now_ns = syncs->dispatch->now_ns;
	struct io_sync result;

	syncs->long_check_ns = now_ns + LONG_CHECK_NS;
	for (uint32_t i = 0; i < syncs->count; i++) {
		struct open_call *call = &syncs->calls[i];

		if (call->told_long || sub_or_zero(now_ns, call->times.start_ns) < STUCK_NS ||
		    !describe_running(syncs, call, &result) || result.state != SYNC_RUNNING)
			continue;
		call->told_long = true;
		waits_add_sync(syncs->waits, &result, WAIT_LONG, NULL);
	}
}

void syncs_event(struct syncs *syncs, const struct io_event *event)
{
	switch (event->kind) {
	case IO_EVENT_FSYNC_ENTER:
	case IO_EVENT_FDATASYNC_ENTER:
		enter_syscall(syncs, event);
		break;
	case IO_EVENT_FSYNC_EXIT:
	case IO_EVENT_FDATASYNC_EXIT:
		syncs->saw_syscall_exit = true;
		leave(syncs, event, true);
		break;
	case IO_EVENT_EXT4_SYNC_ENTER:
	case IO_EVENT_XFS_SYNC:
	case IO_EVENT_BTRFS_SYNC:
		enter_filesystem(syncs, event);
		break;
	case IO_EVENT_EXT4_SYNC_EXIT:
		syncs->saw_ext4_exit = true;
		leave(syncs, event, false);
		break;
	case IO_EVENT_COMMIT_START:
	case IO_EVENT_COMMIT_END:
		on_commit(syncs, event);
		break;
	case IO_EVENT_LOST:
		on_gap(syncs, &event->loss);
		break;
	case IO_EVENT_SHEDDING:
		forget_commits(syncs);
		syncs->bios_since_ns = event->shedding.is_on ?
					       UINT64_MAX :
					       event->time_ns + event->shedding.lag_ns;
		break;
	default:
		break;
	}
	if (syncs->dispatch->now_ns >= syncs->long_check_ns)
		tell_of_long_calls(syncs);
}

NOINLINE void syncs_bio_queued(struct syncs *syncs, const struct io_event *event)
{
	struct open_call *call = find_call(syncs, event->task.tid);
	struct io_position position = { event->dev, event->sector, !event->sectors };

	/* A read may be of the program's own text, from any disk. */
	if (!call || event->type.op == IO_READ)
		return;
	syncs->saw_bios = true;
	if (event->type.op == IO_FLUSH && !call->own_flush_ns)
		call->own_flush_ns = event->time_ns;
	if (call->has_queued)
		return;
	call->has_queued = true;
	memcpy(call->task.comm, event->task.comm, IO_COMM_SIZE);
	if (!call->fs)
		set_filesystem(call, filesystems_get_at(&syncs->filesystems, position));
	if (call->fs) {
		call->fs->bio_dev = event->dev;
		call->fs->has_log |= call->on_btrfs;
	}
}

/* 0 for the flush that the kernel sends to a disk. */
static uint32_t tid_of(const struct ended_io *io)
{
	return io->is_own ? io->submitter->tid : 0;
}

static bool is_journal(const struct filesystem *fs, const struct ended_io *io)
{
	if (!fs->has_log)
		return fs->journal_tid && tid_of(io) == fs->journal_tid;
	return io->type->op == IO_WRITE && io->type->meta && io->type->sync;
}

static enum sync_part own_part(const struct filesystem *fs, const struct ended_io *io)
{
	if (io->type->op == IO_FLUSH)
		return SYNC_FLUSH;
	if (is_journal(fs, io))
		return SYNC_JOURNAL;
	return io->type->op == IO_WRITE && !io->type->meta ? SYNC_DATA : SYNC_OTHER;
}

/* A flush or a write of the journal serves every call on the file system. */
static void share_io(struct syncs *syncs, const struct filesystem *fs, const struct ended_io *io)
{
	bool is_flush = io->type->op == IO_FLUSH;

	if (!is_flush && !is_journal(fs, io))
		return;
	for (uint32_t i = 0; i < syncs->count; i++) {
		struct open_call *call = &syncs->calls[i];

		if (is_flush ? call->fs == fs : waits_for_others(call, fs))
			sync_call_add_io(&call->times, is_flush ? SYNC_FLUSH : SYNC_JOURNAL,
					 &io->stages);
	}
}

void syncs_io_ended(struct syncs *syncs, const struct ended_io *io)
{
	const struct device_states *states = &syncs->filesystems.states;
	struct open_call *own = find_call(syncs, tid_of(io));

	if (!syncs->calls)
		return;
	if (own && own->fs && io->stages.span.start_ns >= own->times.start_ns)
		sync_call_add_io(&own->times, own_part(own->fs, io), &io->stages);
	for (uint32_t i = 0; io->type->op != IO_READ && i < states->count; i++) {
		struct filesystem *fs = states->blocks[i];

		/* A journal may be on a device of its own. */
		if (!fs->calls || !(filesystem_holds(&syncs->filesystems, fs, io->position) ||
				    (tid_of(io) && tid_of(io) == fs->journal_tid)))
			continue;
		interval_union_add(&fs->writing, io->stages.span, NULL);
		share_io(syncs, fs, io);
	}
}

void syncs_take_stock(struct syncs *syncs, struct sink *sink)
{
	struct io_sync result;

	for (uint32_t i = 0; i < syncs->count; i++) {
		if (describe_running(syncs, &syncs->calls[i], &result) &&
		    result.state == SYNC_RUNNING && io_sync_length_ns(&result) > STUCK_NS)
			waits_add_sync(syncs->waits, &result, WAIT_OPEN, sink);
	}
}

void syncs_finish(struct syncs *syncs, struct sink *sink)
{
	struct io_sync result;

	for (uint32_t i = 0; sink->ops->sync && i < syncs->count; i++) {
		if (describe_running(syncs, &syncs->calls[i], &result))
			sink->ops->sync(sink, &result);
	}
}

const struct io_task *syncs_sole_caller(const struct syncs *syncs, struct io_position position)
{
	const struct open_call *found = NULL;

	for (uint32_t i = 0; i < syncs->count; i++) {
		const struct open_call *call = &syncs->calls[i];

		if (!call->fs || !filesystem_holds(&syncs->filesystems, call->fs, position))
			continue;
		if (found)
			return NULL;
		found = call;
	}
	if (!found || (found->fs->commit_ns && found->fs->commit_ns < found->times.start_ns))
		return NULL;
	return &found->task;
}
