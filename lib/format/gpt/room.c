/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/room.h"

#include <fcntl.h>
#include <string.h>

#include "format/cache/stray_cache.h"
#include "format/contents/displaced_pv.h"
#include "format/contents/signatures.h"
#include "format/gpt/gpt.h"
#include "format/gpt/place.h"
#include "format/metadata/on_device.h"
#include "system/device/holder.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

static int open_part(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt, uint64_t start,
		     uint64_t size, struct lvwc_volume **out)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(gpt->path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? lvwc_fail_errno(ctx, "cannot open %s", gpt->path)
		      : lvwc_volume_open_part(ctx, gpt->path, fd, start, size, out);
}

static bool has_only_gpt(const struct lvwc_contents *contents)
{
	const char *rest = contents->signatures;

	while (lvwc_starts_with(rest, "gpt") || lvwc_starts_with(rest, "PMBR")) {
		rest += strcspn(rest, ",");
		rest += strspn(rest, ", ");
	}
	return !rest[0];
}

static int check_contents(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *whole = NULL;
	struct lvwc_contents contents;
	char pv[LVWC_PV_WORDS_SIZE];

	LVWC_TRY(open_part(ctx, gpt, 0, gpt->size_bytes, &whole));
	LVWC_TRY(lvwc_probe_contents(ctx, whole, gpt->sector_size, &contents));
	if (gpt->is_whole || lvwc_gpt_is_ours(gpt) ? has_only_gpt(&contents)
						   : !contents.signatures[0])
		return 0;
	if (strstr(contents.signatures, "LVM2_member") && lvwc_describe_pv_on(ctx, gpt->disk, pv))
		return lvwc_fail(ctx, -EEXIST,
				 "all of %s %s, so it cannot be divided; once it is unused, "
				 "vgreduce and pvremove free it",
				 gpt->path, pv);
	if (gpt->is_whole || has_only_gpt(&contents) || contents.partition_table[0])
		return lvwc_fail(
			ctx, -EEXIST,
			"%s holds %s, and lvwc cuts partitions only in a whole GPT with "
			"nothing beside it; make a partition yourself, and name it without "
			"--partition",
			gpt->path, contents.signatures);
	return lvwc_fail(ctx, -EEXIST,
			 "%s holds %s; if that may go, erase it with \"wipefs -a %s\"", gpt->path,
			 contents.signatures, gpt->path);
}

int lvwc_check_divisible(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt)
{
	LVWC_AUTO(lvwc_fd_release) int claim = -1;
	char user[LVWC_MESSAGE_SIZE / 2];

	if (!lvwc_takes_partitions(gpt->disk))
		return lvwc_fail(ctx, -EOPNOTSUPP,
				 "%s is %s, so it cannot be divided; name a whole device, or leave "
				 "out --partition",
				 gpt->path,
				 lvwc_stack_disk_of(gpt->disk)
					 ? "a partition"
					 : "a device that takes no partitions");
	if (lvwc_sysfs_number(gpt->disk, "ro"))
		return lvwc_fail(ctx, -EROFS, "%s is read-only; name another device", gpt->path);
	/* The partitions of a whole table may be in use, but never the device itself. */
	if (!gpt->is_whole || lvwc_stack_has_holder(gpt->disk)) {
		claim = lvwc_open_unused(ctx, gpt->path, false);
		if (claim < 0)
			return claim;
	}
	/* A virtual machine or an iSCSI client would take our partition for free space. */
	if (gpt->is_foreign && lvwc_find_user_of_whole(gpt->disk, user, sizeof(user)))
		return lvwc_fail(
			ctx, -EBUSY,
			"all of %s %s, so its free space is not ours to take; name another device",
			gpt->path, user);
	LVWC_TRY(lvwc_check_no_displaced_pv(ctx, gpt->disk, gpt->path));
	LVWC_TRY(check_contents(ctx, gpt));
	if (gpt->is_foreign && gpt->is_damaged)
		return lvwc_fail(ctx, -EUCLEAN,
				 "the GPT of %s is damaged, or its two copies differ; see what "
				 "\"sfdisk --verify %s\" says, and mend it first",
				 gpt->path, gpt->path);
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, gpt->disk)
		if (!lvwc_gpt_entry_of(gpt, at.device))
			return lvwc_fail(
				ctx, -ESTALE,
				"the kernel has partitions of %s that its table lacks; once they "
				"are unused, \"partx -u %s\" drops them",
				gpt->path, gpt->path);
	return 0;
}

int lvwc_check_remnant(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt)
{
	struct lvwc_stray_cache cache;

	if (gpt->is_whole)
		return 0;
	LVWC_TRY(lvwc_check_divisible(ctx, gpt));
	LVWC_TRY(lvwc_probe_stray_cache(ctx, gpt->disk, &cache));
	if (cache.dirty_blocks)
		return lvwc_fail(ctx, -ENOTEMPTY,
				 "%s has the rest of a partition table, but also a writecache with "
				 "dirty blocks; lvwc-rescue(8) says how to save those",
				 cache.device);
	return 0;
}

static int search_caches(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt, uint64_t start,
			 uint64_t end, struct lvwc_stray_cache *cache)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *rest = NULL;

	if (cache->dirty_blocks || start >= end)
		return 0;
	/* A cache that starts in the room may reach beyond it. */
	LVWC_TRY(open_part(ctx, gpt, start, gpt->size_bytes, &rest));
	LVWC_TRY(lvwc_search_caches(ctx, rest, end - start, LVWC_SEARCH_THROUGHOUT, cache));
	cache->start_sector += start / LVWC_SECTOR;
	return 0;
}

/* The part of the room that lies before the old partition, which without one is all of it. */
static uint64_t end_of_front(const struct lvwc_partition *new, const struct lvwc_partition *old)
{
	const uint64_t end = new->start_bytes + new->size_bytes;

	return old && new->start_bytes < old->start_bytes + old->size_bytes
		       ? LVWC_MIN(end, old->start_bytes)
		       : end;
}

static int search_room(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt,
		       const struct lvwc_partition *old, struct lvwc_room *room)
{
	const uint64_t end = room->entry.start_bytes + room->entry.size_bytes;
	const uint64_t front_end = end_of_front(&room->entry, old);

	/* A new table overwrites the start of the device. */
	if (!gpt->is_whole)
		LVWC_TRY(lvwc_probe_stray_cache(ctx, gpt->disk, &room->cache));
	LVWC_TRY(search_caches(ctx, gpt, room->entry.start_bytes, front_end, &room->cache));
	if (!old || front_end == end)
		return 0;
	return search_caches(ctx, gpt, old->start_bytes + old->size_bytes, end, &room->cache);
}

static int probe_room(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt, uint64_t start,
		      uint64_t end, struct lvwc_room *room)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;

	if (room->contents.signatures[0] || start >= end)
		return 0;
	room->contents_start_bytes = start;
	room->is_foreign = gpt->is_foreign;
	LVWC_TRY(open_part(ctx, gpt, start, end - start, &volume));
	return lvwc_probe_contents(ctx, volume, gpt->sector_size, &room->contents);
}

int lvwc_find_room(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt,
		   const struct lvwc_partition *old, uint64_t size_bytes,
		   bool discards_cached_writes, struct lvwc_room *out)
{
	uint64_t front_end;
	int rc;

	lvwc_gpt_place_instead(gpt, old, size_bytes, out);
	if (!out->entry.number)
		return 0;
	out->is_first = true;
	for (size_t i = 0; i < gpt->count; i++)
		out->is_first &= !gpt->partitions[i].is_ours;
	rc = search_room(ctx, gpt, old, out);
	if (rc == -EBADMSG && !discards_cached_writes)
		return lvwc_fail(ctx, rc, "%s. To erase it anyway, add --discard-cached-writes",
				 lvwc_ctx_error(ctx));
	if (rc < 0 && rc != -EBADMSG)
		return rc;
	front_end = end_of_front(&out->entry, old);
	LVWC_TRY(probe_room(ctx, gpt, out->entry.start_bytes, front_end, out));
	if (!old || front_end == out->entry.start_bytes + size_bytes)
		return 0;
	return probe_room(ctx, gpt, old->start_bytes + old->size_bytes,
			  out->entry.start_bytes + size_bytes, out);
}

int lvwc_partition_contents(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt,
			    const struct lvwc_partition *partition, struct lvwc_contents *out)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_stray_cache cache = { 0 };

	LVWC_TRY(open_part(ctx, gpt, partition->start_bytes, partition->size_bytes, &volume));
	LVWC_TRY(lvwc_probe_contents(ctx, volume, gpt->sector_size, out));
	LVWC_TRY(lvwc_search_caches(ctx, volume, UINT64_MAX, LVWC_SEARCH_START, &cache));
	if (cache.dirty_blocks)
		lvwc_append(out->signatures, sizeof(out->signatures), "%s" LVWC_DIRTY_CACHE_WORDS,
			    out->signatures[0] ? ", " : "");
	return 0;
}
