/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/crc32.h"

#include "base/bytes.h"

#define POLYNOMIAL 0xedb88320U
#define STRIDE 16

/* table[n][b] is the remainder of byte b followed by n zero bytes. */
static uint32_t table[STRIDE][256];

static void build_table(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (uint32_t zeros = 0; zeros < STRIDE; zeros++) {
			for (uint32_t bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
			table[zeros][byte] = crc;
		}
	}
}

/* The remainder of four bytes, the first in the low bits, followed by "zeros" zero bytes. */
static inline uint32_t fold(uint32_t word, uint32_t zeros)
{
	return table[zeros + 3][word & 0xff] ^ table[zeros + 2][word >> 8 & 0xff] ^
	       table[zeros + 1][word >> 16 & 0xff] ^ table[zeros][word >> 24];
}

uint32_t crc32_of(const void *data, size_t length)
{
	const uint8_t *p = data;
	uint32_t crc = UINT32_MAX;

	if (!table[0][1])
		build_table();
	for (; length >= STRIDE; p += STRIDE, length -= STRIDE)
		crc = fold(load_le32(p + 4), 8) ^ fold(load_le32(p + 8), 4) ^
		      fold(load_le32(p + 12), 0) ^ fold(load_le32(p) ^ crc, 12);
	for (; length; p++, length--)
		crc = crc >> 8 ^ table[0][(crc ^ *p) & 0xff];
	return ~crc;
}
