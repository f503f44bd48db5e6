/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/write_calls.h"

#include <sys/syscall.h>

#include "kernel/fs/file_mappings.h"

/* The root directory and the count of free clusters come before it. */
#define FIRST_FAT_INODE 3

static const uint32_t numbers[] = { SYS_write, SYS_pwrite64, SYS_writev, SYS_pwritev,
				    SYS_pwritev2 };

void write_calls_filter(char *text, size_t size)
{
	for (size_t i = 0, used = 0; i < ARRAY_SIZE(numbers) && used < size; i++)
		used += (size_t)snprintf(text + used, size - used, "%sid == %u", i ? " || " : "",
					 numbers[i]);
}

static bool is_write(uint64_t number)
{
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i] == number)
			return true;
	}
	return false;
}

static void tell_call(struct file_finder *finder, struct facts *facts, const struct io_event *event,
		      const struct write_call *call)
{
	const struct volume *volume = page_cache_find_volume(finder, call->bdi, call->inode);

	if (!volume || (volume->state.fs != &fs_vfat && volume->state.fs != &fs_msdos) ||
	    !volume->notes.is_traced || event->time_ns < volume->notes.since_ns)
		return;
	mapping_tell_write(
		&(struct mapping){
			finder, facts, event, volume, { volume->notes.serial, 0, call->inode } },
		event->syscall.result);
}

void write_calls_observe(struct file_finder *finder, struct facts *facts,
			 const struct io_event *event)
{
	uint32_t tid = event->task.tid;
	struct write_call *call = &finder->write_calls.calls[tid % WRITE_CALLS_MAX];

	if (event->kind == IO_EVENT_SYSCALL_ENTER) {
		if (is_write(event->syscall.number))
			*call = (struct write_call){ .tid = tid };
	} else if (call->tid != tid) {
		return;
	} else if (event->kind == IO_EVENT_SYSCALL_EXIT) {
		call->tid = 0;
		if (call->inode && (int64_t)event->syscall.result > 0)
			tell_call(finder, facts, event, call);
	} else if (!call->inode && event->mapping.inode >= FIRST_FAT_INODE &&
		   io_dev_scan(event->text, &call->bdi)) {
		call->inode = event->mapping.inode;
	}
}
