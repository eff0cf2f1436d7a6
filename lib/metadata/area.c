/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/area.h"

#include <errno.h>
#include <stdlib.h>

#include "metadata/bytes.h"

#define MAGIC " LVM2 x[5A%r0N*>"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define RING_START LVWC_SECTOR
#define SLOT_IGNORED 1U

enum {
	AT_MAGIC = 4,
	AT_VERSION = 20,
	AT_START = 24,
	AT_SIZE = 32,
	AT_SLOT_OFFSET = 40,
	AT_SLOT_SIZE = 48,
	AT_SLOT_CRC = 56,
	AT_SLOT_FLAGS = 60,
};

static uint64_t padded(uint64_t size)
{
	return (size + LVWC_SECTOR - 1) / LVWC_SECTOR * LVWC_SECTOR;
}

const char *lvwc_area_parse_header(struct lvwc_area *area, const uint8_t header[LVWC_SECTOR])
{
	uint64_t size = lvwc_get_le64(header + AT_SIZE);
	struct lvwc_slot slot = {
		.offset = lvwc_get_le64(header + AT_SLOT_OFFSET),
		.size = lvwc_get_le64(header + AT_SLOT_SIZE),
		.crc = lvwc_get_le32(header + AT_SLOT_CRC),
	};

	area->slot = (struct lvwc_slot){ 0 };
	if (memcmp(header + AT_MAGIC, MAGIC, MAGIC_SIZE) != 0)
		return "lacks LVM's signature";
	if (lvwc_get_le32(header) != lvwc_crc(header + AT_MAGIC, LVWC_SECTOR - AT_MAGIC))
		return "has a wrong checksum";
	if (lvwc_get_le32(header + AT_VERSION) != 1)
		return "has an unknown version";
	if (lvwc_get_le64(header + AT_START) != area->span.start)
		return "belongs at another offset";
	if (size > area->span.size || size < 4 * LVWC_SECTOR)
		return "gives the area another size than the label does";
	area->span.size = size;
	area->ignored = lvwc_get_le32(header + AT_SLOT_FLAGS) & SLOT_IGNORED;
	if (area->ignored || (slot.offset == 0 && slot.size == 0))
		return NULL;
	if (slot.offset < RING_START || slot.offset >= size || slot.size == 0 ||
	    slot.size > size - RING_START)
		return "puts the text outside the area";
	area->slot = slot;
	return NULL;
}

/* The second slot, for a text that is not yet committed, stays zero. */
void lvwc_area_format_header(const struct lvwc_area *area, uint8_t header[LVWC_SECTOR])
{
	memset(header, 0, LVWC_SECTOR);
	memcpy(header + AT_MAGIC, MAGIC, MAGIC_SIZE);
	lvwc_put_le32(header + AT_VERSION, 1);
	lvwc_put_le64(header + AT_START, area->span.start);
	lvwc_put_le64(header + AT_SIZE, area->span.size);
	lvwc_put_le64(header + AT_SLOT_OFFSET, area->slot.offset);
	lvwc_put_le64(header + AT_SLOT_SIZE, area->slot.size);
	lvwc_put_le32(header + AT_SLOT_CRC, area->slot.crc);
	lvwc_put_le32(header + AT_SLOT_FLAGS, area->ignored ? SLOT_IGNORED : 0);
	lvwc_put_le32(header, lvwc_crc(header + AT_MAGIC, LVWC_SECTOR - AT_MAGIC));
}

uint64_t lvwc_area_capacity(const struct lvwc_area *area)
{
	return (area->span.size - RING_START) / 2 - LVWC_SECTOR;
}

bool lvwc_area_place(const struct lvwc_area *area, uint64_t size, uint64_t *offset)
{
	const struct lvwc_slot *old = &area->slot;
	uint64_t ring = area->span.size - RING_START;
	uint64_t old_end = old->offset + old->size;
	uint64_t distance;

	*offset = RING_START;
	if (size > lvwc_area_capacity(area))
		return false;
	if (old->offset == 0)
		return true;
	if (old_end > area->span.size)
		old_end -= ring;
	if (padded(old_end) + LVWC_SECTOR <= area->span.size)
		*offset = padded(old_end);
	/* Both texts, and the gap between them, must fit in one turn of the ring. */
	distance = (*offset + ring - old->offset) % ring;
	return distance >= old->size && distance + padded(size) <= ring;
}

int lvwc_area_read_text(struct lvwc_disk *disk, const struct lvwc_area *area, char *text)
{
	size_t first = LVWC_MIN(area->slot.size, area->span.size - area->slot.offset);
	int rc = lvwc_disk_read(disk, area->span.start + area->slot.offset, text, first);

	if (rc < 0 || first == area->slot.size)
		return rc;
	return lvwc_disk_read(disk, area->span.start + RING_START, text + first,
			      area->slot.size - first);
}

int lvwc_area_write_text(struct lvwc_disk *disk, const struct lvwc_area *area, const char *text)
{
	size_t size = padded(area->slot.size);
	size_t first = LVWC_MIN(size, area->span.size - area->slot.offset);
	LVWC_AUTO(lvwc_free_release) char *sectors = calloc(1, size);
	int rc;

	if (!sectors)
		return -ENOMEM;
	memcpy(sectors, text, area->slot.size);
	rc = lvwc_disk_write(disk, area->span.start + area->slot.offset, sectors, first);
	if (rc < 0 || first == size)
		return rc;
	return lvwc_disk_write(disk, area->span.start + RING_START, sectors + first, size - first);
}
