/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/sector_filter.h"

bool sector_filter_adopt(struct sector_filter *filter, const struct filter_spec *spec,
			 enum io_event_kind kind)
{
	if (!spec->extent_count || spec->type_glob || spec->has_tid ||
	    !io_event_is(kind, EVENT_OF_REQUEST | EVENT_OF_BIO) || kind == IO_EVENT_BIO_REMAP)
		return false;
	filter->spec = spec;
	filter->applies[kind] = true;
	return true;
}

bool sector_filter_is_overtaken(struct sector_filter *filter, uint64_t now_ns)
{
	if (!filter->in_kernel && filter->strays > max_u64(filter->passed, STRAY_EVENTS_MAX)) {
		filter->in_kernel = true;
		return true;
	}
	if (now_ns >= filter->since_ns + NS_PER_S) {
		filter->since_ns = now_ns;
		filter->passed = filter->strays = 0;
	}
	return false;
}
