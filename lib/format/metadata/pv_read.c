/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/pv_read.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/metadata/checksum.h"
#include "system/device/sysfs.h"
#include "system/lvm/syntax.h"

/* Gives 0, because damage is no failure of the read. */
static int note_area_damage(struct lvwc_pv_on_disk *on_disk, const struct lvwc_area *area,
			    const char *part, const char *damage, const char *detail)
{
	lvwc_pv_add_damage(on_disk, "the %s of the metadata area at byte %" PRIu64 " %s%s", part,
			   area->span.start, damage, detail);
	return 0;
}

static struct lvwc_copy *known_copy(const struct lvwc_reader *reader, const struct lvwc_slot *slot)
{
	struct lvwc_copy *copy = reader->copies;

	while (copy && (copy->crc != slot->crc || copy->size != slot->size))
		copy = copy->next;
	return copy;
}

static int add_copy(struct lvwc_reader *reader, struct lvwc_pv_on_disk *on_disk,
		    struct lvwc_pv_area *place, char **text)
{
	struct lvwc_copy copy = { .size = place->area.slot.size,
				  .crc = place->area.slot.crc,
				  .next = reader->copies };

	if (!lvwc_text_summarise(*text, &copy.summary))
		return note_area_damage(on_disk, &place->area, "text",
					"does not describe a volume group", "");
	place->copy = copy;
	if (reader->pool) {
		reader->copies = dm_pool_alloc(reader->pool, sizeof(copy));
		if (!reader->copies)
			return lvwc_fail_memory(reader->ctx);
		*reader->copies = copy;
	}
	if (!reader->vg_id || strcmp(reader->vg_id, copy.summary.id) != 0 ||
	    (reader->newest_text && reader->newest.seqno >= copy.summary.seqno))
		return 0;
	free(reader->newest_text);
	reader->newest = copy.summary;
	reader->newest_path = on_disk->device.path;
	reader->newest_text = *text;
	*text = NULL;
	return 0;
}

static int read_text(struct lvwc_reader *reader, struct lvwc_disk *disk,
		     struct lvwc_pv_on_disk *on_disk, struct lvwc_pv_area *place)
{
	const struct lvwc_area *area = &place->area;
	const struct lvwc_copy *known = known_copy(reader, &area->slot);
	LVWC_AUTO(lvwc_free_release) char *text = NULL;
	int rc;

	if (known && reader->rechecks == 0) {
		place->copy = *known;
		return 0;
	}
	reader->rechecks -= known != NULL;
	if (area->slot.size > LVWC_METADATA_MAX_BYTES) {
		on_disk->over_limit = true;
		return note_area_damage(on_disk, area, "text", "is larger than the limit of ",
					lvwc_format_size(LVWC_METADATA_MAX_BYTES).text);
	}
	text = calloc(1, area->slot.size + 1);
	rc = text ? lvwc_area_read_text(disk, area, text) : -ENOMEM;
	if (rc == -ENOMEM)
		return lvwc_fail_memory(reader->ctx);
	if (rc < 0)
		return note_area_damage(on_disk, area, "text", "cannot be read: ", strerror(-rc));
	if (lvwc_crc(text, area->slot.size) != area->slot.crc)
		return note_area_damage(on_disk, area, "text", "has a wrong checksum", "");
	if (known)
		place->copy = *known;
	return known ? 0 : add_copy(reader, on_disk, place, &text);
}

static int read_area(struct lvwc_reader *reader, struct lvwc_disk *disk,
		     struct lvwc_pv_on_disk *on_disk, struct lvwc_pv_area *place)
{
	struct lvwc_area *area = &place->area;
	uint8_t header[LVWC_SECTOR];
	const char *damage;
	int rc;

	if (area->span.start < LVWC_LABEL_SPAN)
		return note_area_damage(on_disk, area, "space", "covers the label", "");
	if (area->span.start > disk->size || area->span.size > disk->size - area->span.start)
		return note_area_damage(on_disk, area, "space",
					"reaches past the end of the device", "");
	rc = lvwc_disk_read(disk, area->span.start, header, sizeof(header));
	if (rc == -ENOMEM)
		return lvwc_fail_memory(reader->ctx);
	if (rc < 0)
		return note_area_damage(on_disk, area, "header", "cannot be read: ", strerror(-rc));
	damage = lvwc_area_parse_header(area, header);
	if (damage)
		return note_area_damage(on_disk, area, "header", damage, "");
	place->usable = !area->ignored;
	return area->slot.offset ? read_text(reader, disk, on_disk, place) : 0;
}

/* Reads the label, and then the areas that it lists. */
static int read_label(struct lvwc_reader *reader, struct lvwc_disk *disk,
		      struct lvwc_pv_on_disk *on_disk)
{
	uint8_t head[LVWC_LABEL_SPAN] = { 0 };
	const char *damage;
	int rc = lvwc_disk_read(disk, 0, head, LVWC_MIN(sizeof(head), disk->size));

	if (rc < 0)
		lvwc_pv_add_damage(on_disk, "the LVM label cannot be read: %s", strerror(-rc));
	else if (lvwc_label_parse(head, &on_disk->label, &damage) < 0)
		lvwc_pv_add_damage(on_disk, "the LVM label %s", damage);
	else
		memcpy(on_disk->device.pv_id, on_disk->label.pv_id, LVWC_ID_SIZE);
	for (size_t i = 0; i < on_disk->label.area_count; i++) {
		on_disk->areas[i].area.span = on_disk->label.areas[i];
		LVWC_TRY(read_area(reader, disk, on_disk, &on_disk->areas[i]));
	}
	return 0;
}

static void read_attributes(struct lvwc_device *device)
{
	uint64_t value;

	if (!device->number) {
		device->read_only = access(device->path, W_OK) < 0;
		return;
	}
	device->dax = lvwc_device_is_dax(device->number);
	device->read_only = lvwc_sysfs_u64(device->number, "ro", &value) == 0 && value;
	if (lvwc_sysfs_u64(device->number, "queue/read_ahead_kb", &value) == 0)
		device->read_ahead_sectors = (uint32_t)value * 2;
}

int lvwc_pv_read(struct lvwc_reader *reader, const struct lvwc_device *place,
		 struct lvwc_pv_on_disk *on_disk)
{
	const char *path = place->path;
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	int rc = lvwc_disk_open(&disk, path, false);

	*on_disk = (struct lvwc_pv_on_disk){ .device.path = path };
	/* A lack of descriptors or memory says nothing about the device. */
	if (rc < 0)
		return lvwc_fail(reader->ctx,
				 rc == -EMFILE || rc == -ENFILE || rc == -ENOMEM ? rc : -ENODEV,
				 "cannot open %s: %s", path,
				 rc == -ENOTBLK ? "it is neither a block device nor an image file"
						: strerror(-rc));
	if (place->partition)
		lvwc_disk_narrow(&disk, place->start_bytes, place->size_bytes);
	on_disk->status = disk.status;
	on_disk->device.partition = place->partition;
	on_disk->device.start_bytes = disk.start;
	on_disk->device.number = S_ISBLK(disk.status.st_mode) ? disk.status.st_rdev : 0;
	on_disk->device.size_bytes = disk.size;
	on_disk->device.sector_size = disk.sector_size;
	lvwc_disk_read_ahead(&disk);
	LVWC_TRY(read_label(reader, &disk, on_disk));
	if (!reader->is_scan || !lvwc_pv_newest_copy(on_disk))
		read_attributes(&on_disk->device);
	return 0;
}

int lvwc_pv_read_path(struct lvwc_ctx *ctx, const char *path, struct lvwc_pv_on_disk *on_disk)
{
	return lvwc_pv_read(&(struct lvwc_reader){ .ctx = ctx },
			    &(struct lvwc_device){ .path = path }, on_disk);
}

const struct lvwc_copy *lvwc_pv_newest_copy(const struct lvwc_pv_on_disk *on_disk)
{
	const struct lvwc_copy *newest = NULL;

	for (size_t i = 0; i < LVWC_MAX_AREAS; i++) {
		const struct lvwc_copy *copy = &on_disk->areas[i].copy;

		if (copy->size && (!newest || copy->summary.seqno > newest->summary.seqno))
			newest = copy;
	}
	return newest;
}
