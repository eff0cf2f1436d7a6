/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/image_partitions.h"

#include <blkid.h>
#include <stdlib.h>

#include "device/direct_io.h"
#include "metadata/label.h"

void lvwc_places_release(struct lvwc_places *places)
{
	free(places->items);
}

static int add(struct lvwc_ctx *ctx, struct lvwc_places *places, const struct lvwc_device *place)
{
	struct lvwc_device *grown = reallocarray(places->items, places->count + 1, sizeof(*grown));

	if (!grown)
		return lvwc_fail_memory(ctx);
	places->items = grown;
	places->items[places->count++] = *place;
	return 0;
}

/* A damaged label counts, so that it gets reported. */
static bool has_label(struct lvwc_disk *disk, uint64_t start)
{
	uint8_t head[LVWC_LABEL_SPAN];
	struct lvwc_label label;
	const char *damage;

	return lvwc_disk_read(disk, start, head, sizeof(head)) == 0 &&
	       lvwc_label_parse(head, &label, &damage) != 0;
}

static int add_partitions(struct lvwc_ctx *ctx, struct lvwc_places *places, const char *path,
			  struct lvwc_disk *disk, unsigned sector_size)
{
	blkid_probe probe = blkid_new_probe();
	blkid_partlist list = NULL;
	int rc = 0;

	if (!probe)
		return lvwc_fail_memory(ctx);
	if (blkid_probe_set_device(probe, disk->fd, 0, 0) == 0 &&
	    blkid_probe_set_sectorsize(probe, sector_size) == 0)
		list = blkid_probe_get_partitions(probe);
	for (int i = 0; list && rc == 0 && i < blkid_partlist_numof_partitions(list); i++) {
		blkid_partition partition = blkid_partlist_get_partition(list, i);
		const struct lvwc_device place = {
			.path = path,
			.partition = (unsigned)blkid_partition_get_partno(partition),
			.start_bytes = (uint64_t)blkid_partition_get_start(partition) * LVWC_SECTOR,
			.size_bytes = (uint64_t)blkid_partition_get_size(partition) * LVWC_SECTOR,
		};

		if (!blkid_partition_is_extended(partition) && has_label(disk, place.start_bytes))
			rc = add(ctx, places, &place);
	}
	blkid_free_probe(probe);
	return rc;
}

int lvwc_places_add(struct lvwc_ctx *ctx, struct lvwc_places *places, const char *path)
{
	/* A file does not tell the sector size of its disk, in which the table counts. */
	static const unsigned sector_sizes[] = { 512, 4096 };
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	const size_t before = places->count;
	struct stat status;
	bool is_image = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
			lvwc_disk_open(&disk, path, false) == 0;
	int rc = 0;

	for (size_t i = 0; is_image && rc == 0 && i < LVWC_COUNT(sector_sizes); i++)
		if (places->count == before)
			rc = add_partitions(ctx, places, path, &disk, sector_sizes[i]);
	if (rc < 0 || (places->count > before && !has_label(&disk, 0)))
		return rc;
	return add(ctx, places, &(struct lvwc_device){ .path = path });
}
