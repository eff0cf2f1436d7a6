/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/cache/stray_cache.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>

#include "format/cache/check.h"
#include "format/cache/layout.h"
#include "format/cache/superblock.h"
#include "format/contents/displaced_pv.h"
#include "system/device/direct_io.h"
#include "system/device/stack.h"

#define SEARCHED_BYTES (16 * LVWC_MIB)
#define CHUNK_BYTES LVWC_MIB
#define MOST_SUPERBLOCKS 16
#define LVM_SEGMENT "type = \"writecache" /* in the metadata text of a former PV */

static bool is_superblock(const char *sector)
{
	struct lvwc_disk_superblock disk;

	memcpy(&disk, sector, sizeof(disk));
	return le32toh(disk.magic) == LVWC_CACHE_MAGIC &&
	       le32toh(disk.version) == LVWC_CACHE_VERSION;
}

int lvwc_search_caches(struct lvwc_ctx *ctx, struct lvwc_volume *volume, uint64_t bytes,
		       enum lvwc_cache_search kind, struct lvwc_stray_cache *out)
{
	LVWC_AUTO(lvwc_free_release) char *chunk = lvwc_aligned_buffer(CHUNK_BYTES);
	struct lvwc_image image = { .name = lvwc_volume_label(volume), .cache = volume };
	uint64_t end = LVWC_MIN(bytes, lvwc_volume_bytes(volume));
	unsigned superblocks = 0;

	if (!chunk)
		return lvwc_fail_memory(ctx);
	if (kind == LVWC_SEARCH_START)
		end = LVWC_MIN(end, SEARCHED_BYTES + LVWC_SECTOR);
	for (uint64_t at = 0; at < end && !out->dirty_blocks;
	     at += at < SEARCHED_BYTES ? LVWC_SECTOR : CHUNK_BYTES) {
		const uint64_t wanted = at < SEARCHED_BYTES ? CHUNK_BYTES : LVWC_SECTOR;
		const char *sector = chunk + at % CHUNK_BYTES;
		struct lvwc_superblock superblock;
		int rc;

		if (sector == chunk)
			LVWC_TRY(lvwc_volume_read(volume, at, chunk, LVWC_MIN(wanted, end - at)));
		if (!is_superblock(sector)) {
			if (memmem(sector, LVWC_SECTOR, LVM_SEGMENT, strlen(LVM_SEGMENT)))
				out->made_by_lvm = true;
			continue;
		}
		if (kind == LVWC_SEARCH_START && superblocks++ == MOST_SUPERBLOCKS)
			break;
		out->start_sector = image.start_sector = at / LVWC_SECTOR;
		image.may_be_cut_short = at == 0;
		rc = kind == LVWC_ERASE_THROUGHOUT
			     ? lvwc_image_erase(ctx, &image)
			     : lvwc_image_count_dirty(ctx, &image, &superblock, &out->dirty_blocks);
		/* A superblock further in may be of a cache that continued on other devices. */
		if (rc < 0 && (rc != -EBADMSG || at == 0))
			return rc;
	}
	return 0;
}

static int search_device(struct lvwc_ctx *ctx, dev_t device, struct lvwc_stray_cache *out)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_stray_cache found = { 0 };
	int fd;

	lvwc_stack_node(device, found.device, sizeof(found.device));
	fd = open(found.device, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return lvwc_fail_errno(ctx, "cannot open %s", found.device);
	LVWC_TRY(lvwc_volume_open_fd(ctx, found.device, fd, &volume));
	LVWC_TRY(lvwc_search_caches(ctx, volume, UINT64_MAX, LVWC_SEARCH_START, &found));
	if (found.dirty_blocks)
		*out = found;
	if (found.dirty_blocks && !found.made_by_lvm)
		return 0;
	return lvwc_check_no_displaced_pv(ctx, device, found.device);
}

int lvwc_probe_stray_cache(struct lvwc_ctx *ctx, dev_t device, struct lvwc_stray_cache *out)
{
	*out = (struct lvwc_stray_cache){ 0 };
	lvwc_foreach_device(partition, LVWC_PARTITIONS_OF, device) {
		LVWC_TRY(search_device(ctx, partition.device, out));
		if (out->dirty_blocks && !out->made_by_lvm)
			return 0;
	}
	return search_device(ctx, device, out);
}
