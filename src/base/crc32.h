/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CRC-32 of gzip and PNG, which a build without zlib needs too. */
#ifndef BLKSNOOP_BASE_CRC32_H
#define BLKSNOOP_BASE_CRC32_H

#include <stddef.h>
#include <stdint.h>

uint32_t crc32_of(const void *data, size_t length);

#endif
