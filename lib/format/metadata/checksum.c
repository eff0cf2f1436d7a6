/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reflected CRC-32, four bytes at a step. */
#include "format/metadata/checksum.h"

#include <pthread.h>

#define POLYNOMIAL 0xedb88320U
#define START_VALUE 0xf597a6cfU

static uint32_t tables[4][256];

static void fill_tables(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (size_t step = 0; step < 4; step++) {
			for (int bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
			tables[step][byte] = crc;
		}
	}
}

static uint32_t continue_crc(uint32_t crc, const void *data, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const uint8_t *at = data;

	pthread_once(&once, fill_tables);
	for (; size >= 4; at += 4, size -= 4) {
		crc ^= at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
		crc = tables[3][crc & 0xff] ^ tables[2][crc >> 8 & 0xff] ^
		      tables[1][crc >> 16 & 0xff] ^ tables[0][crc >> 24];
	}
	for (; size > 0; at++, size--)
		crc = tables[0][(crc ^ *at) & 0xff] ^ crc >> 8;
	return crc;
}

uint32_t lvwc_crc(const void *data, size_t size)
{
	return continue_crc(START_VALUE, data, size);
}

uint32_t lvwc_gpt_crc(const void *data, size_t size)
{
	return ~continue_crc(UINT32_MAX, data, size);
}

/* A CRC is linear, so running it backwards from the difference gives the change that causes it. */
void lvwc_gpt_crc_force(const void *data, size_t size, uint8_t *spare, uint32_t crc)
{
	uint32_t change = lvwc_gpt_crc(data, size) ^ crc;

	for (size_t bits = 8 * (size - (size_t)(spare - (const uint8_t *)data)); bits > 0; bits--)
		change = change >> 31 ? (change ^ POLYNOMIAL) << 1 | 1 : change << 1;
	for (size_t i = 0; i < sizeof(change); i++)
		spare[i] ^= (uint8_t)(change >> 8 * i);
}
