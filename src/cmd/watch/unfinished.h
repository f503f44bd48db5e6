/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symptoms that have begun and not ended, in bounded memory. */
#ifndef BLKSNOOP_CMD_WATCH_UNFINISHED_H
#define BLKSNOOP_CMD_WATCH_UNFINISHED_H

#include "cmd/watch/symptom.h"

#define UNFINISHED_MAX 256

/* A stuck request, a blocked thread or a hung disk. It keeps its incident open until it ends. */
struct unfinished {
	struct symptom symptom;
	bool in_incident; /* that is open */
	bool is_told;	  /* so that it need be followed no longer */
};

/* A zeroed struct is empty. */
struct unfinished_table {
	uint32_t count;
	struct unfinished list[UNFINISHED_MAX];
};

/* In a full table, a device that has several entries gives one up for a device that has none. */
void unfinished_add(struct unfinished_table *table, const struct unfinished *added);
/* The last entry takes its index. */
void unfinished_drop(struct unfinished_table *table, uint32_t index);
/* A request may have been noticed by any of its bios, or by its creation: so within "start". */
void unfinished_forget(struct unfinished_table *table, enum symptom_kind kind, struct io_dev dev,
		       struct span start);
/* A wait of this thread has ended. It may turn out to have begun before its sleep did. */
void unfinished_forget_thread(struct unfinished_table *table, uint32_t tid, uint64_t end_ns);
/* After a loss, which may hold their ends. The counters still tell which disks hang. */
void unfinished_forget_traced(struct unfinished_table *table);
/* A symptom cannot say this itself: its end may be told late, as a shorter one, or not at all. */
bool unfinished_goes_on(const struct unfinished_table *table, const struct device_table *devices,
			const struct symptom *symptom);
/* Those in the open incident have now been told. */
void unfinished_close_incident(struct unfinished_table *table);
bool unfinished_are_in_incident(const struct unfinished_table *table);
/* UINT64_MAX if the table is empty. */
uint64_t unfinished_earliest_ns(const struct unfinished_table *table);

#endif
