/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/label.h"

#include "metadata/bytes.h"
#include "metadata/names.h"

enum {
	AT_SECTOR_NUMBER = 8,
	AT_CRC = 16,
	AT_PV_HEADER_OFFSET = 20,
	AT_TYPE = 24,
	LABEL_HEADER_SIZE = 32,

	IN_PV_DEVICE_SIZE = 32,
	IN_PV_LISTS = 40,
	ENTRY_SIZE = 16,
};

static const char *read_areas(const uint8_t *sector, size_t at, struct lvwc_label *label)
{
	/* First the data areas, which the metadata text overrules; an offset of 0 ends a list. */
	for (int list = 0; list < 2; at += ENTRY_SIZE) {
		struct lvwc_span span;

		if (at + ENTRY_SIZE > LVWC_SECTOR)
			return "has a list of areas that does not end";
		span.start = lvwc_get_le64(sector + at);
		span.size = lvwc_get_le64(sector + at + 8);
		if (span.start == 0)
			list++;
		else if (list == 1 && label->area_count == LVWC_MAX_AREAS)
			return "lists more than two metadata areas";
		else if (list == 1)
			label->areas[label->area_count++] = span;
	}
	return NULL;
}

static bool overlap(const struct lvwc_span *a, const struct lvwc_span *b)
{
	return a->start <= b->start ? b->start - a->start < a->size : a->start - b->start < b->size;
}

static const char *read_sector(const uint8_t *sector, uint64_t number, struct lvwc_label *label)
{
	size_t at = lvwc_get_le32(sector + AT_PV_HEADER_OFFSET);
	bool header_fits = at >= LABEL_HEADER_SIZE && at <= LVWC_SECTOR - IN_PV_LISTS;
	const char *damage;

	*label = (struct lvwc_label){ 0 };
	if (header_fits)
		lvwc_id_parse((const char *)sector + at, LVWC_ID_SIZE - 1, label->pv_id);
	if (lvwc_get_le32(sector + AT_CRC) !=
	    lvwc_crc(sector + AT_PV_HEADER_OFFSET, LVWC_SECTOR - AT_PV_HEADER_OFFSET))
		return "has a wrong checksum";
	if (lvwc_get_le64(sector + AT_SECTOR_NUMBER) != number)
		return "is not in the sector that it names";
	if (memcmp(sector + AT_TYPE, "LVM2 001", 8) != 0)
		return "is not of the type LVM2 001";
	if (!header_fits)
		return "puts the PV header outside its sector";
	if (!label->pv_id[0])
		return "has an invalid UUID";
	label->device_size = lvwc_get_le64(sector + at + IN_PV_DEVICE_SIZE);
	damage = read_areas(sector, at + IN_PV_LISTS, label);
	if (!damage && label->area_count == 2 && overlap(&label->areas[0], &label->areas[1]))
		return "lists metadata areas that overlap";
	return damage;
}

int lvwc_label_parse(const uint8_t head[LVWC_LABEL_SPAN], struct lvwc_label *label,
		     const char **damage)
{
	*label = (struct lvwc_label){ 0 };
	*damage = NULL;
	for (uint64_t number = 0; number < LVWC_LABEL_SPAN / LVWC_SECTOR; number++) {
		const uint8_t *sector = head + number * LVWC_SECTOR;

		if (memcmp(sector, "LABELONE", 8) != 0)
			continue;
		*damage = read_sector(sector, number, label);
		if (!*damage)
			return 1;
		label->area_count = 0;
	}
	return *damage ? -EBADMSG : 0;
}
