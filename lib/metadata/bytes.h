/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The integers and the checksum of LVM's on-disk structures. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

uint32_t lvwc_crc(const void *data, size_t size);

static inline uint32_t lvwc_get_le32(const uint8_t *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return le32toh(value);
}

static inline uint64_t lvwc_get_le64(const uint8_t *at)
{
	return lvwc_get_le32(at) | (uint64_t)lvwc_get_le32(at + 4) << 32;
}

static inline void lvwc_put_le32(uint8_t *at, uint32_t value)
{
	value = htole32(value);
	memcpy(at, &value, sizeof(value));
}

static inline void lvwc_put_le64(uint8_t *at, uint64_t value)
{
	lvwc_put_le32(at, (uint32_t)value);
	lvwc_put_le32(at + 4, (uint32_t)(value >> 32));
}
