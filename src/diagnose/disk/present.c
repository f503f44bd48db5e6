/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/present.h"

#include "diagnose/thresholds.h"

/* About five seconds. The intervals are those of a backlog: a quarter second or more. */
#define CEILING_INTERVALS 20
#define BACKLOG_ENDED_NS (3 * NS_PER_S)

struct ceiling present_ceiling_find(struct present_ceiling *present, struct backlog *backlog,
				    uint64_t now_ns, uint64_t since_ns, bool is_complete)
{
	uint64_t lately_ns = max_u64(since_ns, sub_or_zero(now_ns, BACKLOG_ENDED_NS));
	struct ceiling found[2];
	bool has_ended;

	if (backlog->seen != present->seen)
		present->grew_ns = backlog->last_wait_ns;
	present->seen = backlog->seen;
	has_ended = present->grew_ns + BACKLOG_ENDED_NS < now_ns;
	if (!is_complete)
		backlog_break(backlog);
	backlog_keep_latest(backlog, has_ended || !is_complete ? 0 : CEILING_INTERVALS);
	ceiling_find(backlog, found);
	if (backlog->last_wait_ns < lately_ns || found[0].held_ns < LASTING_NS)
		return (struct ceiling){ .kind = CEILING_NONE };
	return found[0];
}
