/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A circular, doubly linked list, as in Linux. Its head must not move once it is initialised. */
#ifndef BLKSNOOP_BASE_CONTAINERS_LIST_H
#define BLKSNOOP_BASE_CONTAINERS_LIST_H

#include <stddef.h>

struct list_head {
	struct list_head *next, *prev;
};

static inline void list_init(struct list_head *head)
{
	head->next = head->prev = head;
}

static inline void list_add_tail(struct list_head *link, struct list_head *head)
{
	struct list_head *last = head->prev;

	link->prev = last;
	last->next = link;
	link->next = head;
	head->prev = link;
}

static inline void list_del(const struct list_head *link)
{
	struct list_head *next = link->next, *prev = link->prev;

	prev->next = next;
	next->prev = prev;
}

/* The link after this one, or NULL at the end. After the head comes the first. */
static inline struct list_head *list_next(const struct list_head *link,
					  const struct list_head *head)
{
	return link->next == head ? NULL : link->next;
}

#endif
