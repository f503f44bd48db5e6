/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps large blocks of memory from one input to the next. It is linked in with --wrap.
 *
 * AddressSanitizer maps each of them anew and faults in all of its shadow, which takes longer than
 * reading an input. A block that is kept is still its own, with its red zones; it is poisoned
 * while it is spare, and nothing here points to it while it is in use, so that a leak shows.
 */
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

#define LARGE_BYTES (128 * KIB)
#define SPARES 16

static struct spare {
	void *memory;
	size_t size;
} spares[SPARES];

/* Most pages of a large block are never touched, so it is quicker to drop them than to fill them.
 */
static void *clear(char *memory, size_t size)
{
	size_t page = (size_t)getpagesize();
	size_t head = -(uintptr_t)memory % page, tail = (size - head) % page;

	if (madvise(memory + head, size - head - tail, MADV_DONTNEED))
		abort();
	memset(memory + size - tail, 0, tail);
	return memset(memory, 0, head);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker dictates these names */
void *__real_calloc(size_t count, size_t size);
void __real_free(void *memory);
void *__wrap_calloc(size_t count, size_t size);
void __wrap_free(void *memory);

void *__wrap_calloc(size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total) || total < LARGE_BYTES)
		return __real_calloc(count, size);
	for (struct spare *spare = spares; spare < spares + SPARES; spare++) {
		void *memory = spare->memory;

		if (spare->size != total)
			continue;
		*spare = (struct spare){ 0 };
		__asan_unpoison_memory_region(memory, total);
		return clear(memory, total);
	}
	return __real_calloc(count, size);
}

void __wrap_free(void *memory)
{
	static size_t turn;
	struct spare *spare = &spares[turn];
	size_t size = malloc_usable_size(memory);

	if (size < LARGE_BYTES) {
		__real_free(memory);
		return;
	}
	/* It is being freed twice. */
	if (__asan_address_is_poisoned(memory))
		abort();
	turn = (turn + 1) % SPARES;
	__real_free(spare->memory);
	*spare = (struct spare){ memory, size };
	__asan_poison_memory_region(memory, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */
