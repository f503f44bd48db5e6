/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/origin/extents.h"

#include <stdlib.h>

#include "base/containers/intern.h"
#include "base/containers/map.h"

static uint32_t priority(const struct extents *extents, const struct extent *extent)
{
	return hash_u64(hash_u64((uint64_t)(extent - extents->slots)));
}

/* Divides a tree into the ranges that start below a number, and the rest. */
static void split_tree(struct extent *tree, uint64_t number, struct extent **below,
		       struct extent **rest)
{
	while (tree) {
		if (tree->first < number) {
			*below = tree;
			below = &tree->right;
			tree = tree->right;
		} else {
			*rest = tree;
			rest = &tree->left;
			tree = tree->left;
		}
	}
	*below = *rest = NULL;
}

static void remove_extent(struct extents *extents, struct extent *extent)
{
	struct extent **link = &extents->root, *left = extent->left, *right = extent->right;

	while (*link && *link != extent)
		link = extent->first < (*link)->first ? &(*link)->left : &(*link)->right;
	while (left && right) {
		if (priority(extents, left) > priority(extents, right)) {
			*link = left;
			link = &left->right;
			left = left->right;
		} else {
			*link = right;
			link = &right->left;
			right = right->left;
		}
	}
	*link = left ? left : right;
	intern_release(extent->file);
	*extent = (struct extent){ 0 };
}

/* The range must be empty. */
static void insert_extent(struct extents *extents, struct extent value)
{
	struct extent *extent = &extents->slots[extents->next_slot++], **link = &extents->root;

	extents->used_slots = (uint32_t)max_u64(extents->used_slots, extents->next_slot);
	extents->next_slot %= extents->capacity;
	intern_hold(value.file);
	if (extent->file)
		remove_extent(extents, extent);
	*extent = value;
	while (*link && priority(extents, *link) > priority(extents, extent))
		link = extent->first < (*link)->first ? &(*link)->left : &(*link)->right;
	split_tree(*link, extent->first, &extent->left, &extent->right);
	*link = extent;
}

static struct extent *first_ending_after(const struct extents *extents, uint64_t number)
{
	struct extent *found = NULL;

	for (struct extent *at = extents->root; at; at = at->end > number ? at->left : at->right) {
		if (at->end > number)
			found = at;
	}
	return found;
}

static void empty_range(struct extents *extents, uint64_t first, uint64_t end)
{
	struct extent *at;

	while ((at = first_ending_after(extents, first)) && at->first < end) {
		struct extent tail = *at;

		tail.first = end;
		if (at->first < first) {
			at->end = first;
			if (tail.end > end)
				insert_extent(extents, tail);
		} else if (at->end > end) {
			at->first = end;
		} else {
			remove_extent(extents, at);
		}
	}
}

const struct extent *extents_find(struct extents *extents, uint64_t number)
{
	const struct extent *at = extents->last;

	if (!at || number < at->first || number >= at->end)
		at = extents->last = first_ending_after(extents, number);
	return at && at->first <= number ? at : NULL;
}

void extents_assign(struct extents *extents, uint64_t first, uint64_t end,
		    const struct io_file *file, bool reads_only, struct error *err)
{
	const struct extent *known = extents_find(extents, first);

	if (first >= end ||
	    (known && known->file == file && known->reads_only == reads_only && known->end >= end))
		return;
	if (!extents->slots)
		extents->slots = alloc_zeroed(extents->capacity, sizeof(*extents->slots), err);
	empty_range(extents, first, end);
	if (file && extents->slots)
		insert_extent(extents, (struct extent){ .first = first,
							.end = end,
							.file = file,
							.reads_only = reads_only });
}

void extents_clear(struct extents *extents)
{
	for (uint32_t i = 0; i < extents->used_slots; i++) {
		intern_release(extents->slots[i].file);
		extents->slots[i] = (struct extent){ 0 };
	}
	*extents = (struct extents){ .capacity = extents->capacity, .slots = extents->slots };
}

void extents_free(struct extents *extents)
{
	extents_clear(extents);
	free(extents->slots);
	extents->slots = NULL;
}
