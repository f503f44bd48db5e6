/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/priority.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/resource.h>

/* It then weighs as much as nine ordinary threads. blksnoop(8) and the systemd unit state this. */
#define READER_NICE (-10)

static atomic_bool was_raised;

/* On Linux, these calls concern one thread. */
void priority_raise(void)
{
	if (!getpriority(PRIO_PROCESS, 0) && !setpriority(PRIO_PROCESS, 0, READER_NICE))
		was_raised = true;
}

void priority_restore(void)
{
	if (was_raised && getpriority(PRIO_PROCESS, 0) == READER_NICE)
		setpriority(PRIO_PROCESS, 0, 0);
}
