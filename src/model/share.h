/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A finished request, cut into the shares of each cause and file. They add up to its data bytes. */
#ifndef BLKSNOOP_MODEL_SHARE_H
#define BLKSNOOP_MODEL_SHARE_H

#include "model/bio.h"
#include "model/cause.h"
#include "model/request.h"

struct io_share {
	const struct io_cause *cause; /* never NULL */
	const struct io_file *file;
	uint64_t bytes;
	bool is_first;

	const struct io_bio *next_bio;
	uint64_t bytes_left;
};

/* Starts with a zeroed share. Returns false after the last; there is always a first. */
static inline bool io_share_next(struct io_share *share, const struct io_request *request)
{
	const struct io_bio *bio;

	share->is_first = !share->cause;
	if (share->is_first) {
		share->next_bio = request->bios;
		share->bytes_left = io_request_data_bytes(request);
	} else if (!share->bytes_left) {
		return false;
	}
	bio = share->next_bio;
	share->cause = bio ? bio->origin.cause : share->is_first ? request->cause : NULL;
	share->file = bio ? bio->origin.file : NULL;
	share->bytes = bio ? 0 : share->bytes_left;
	for (; bio && bio->origin.cause == share->cause && bio->origin.file == share->file;
	     bio = bio->next)
		share->bytes += (uint64_t)bio->sectors * SECTOR_BYTES;
	share->next_bio = bio;
	share->bytes = min_u64(share->bytes, share->bytes_left);
	share->bytes_left -= share->bytes;
	if (!share->cause)
		share->cause = io_cause_of_kind(CAUSE_UNKNOWN);
	return true;
}

#endif
