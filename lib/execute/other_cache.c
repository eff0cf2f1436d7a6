/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens a cache that no metadata describes, to check it or to have it rescued. */
#include <inttypes.h>
#include <sys/file.h>

#include "execute/operations.h"
#include "format/cache/check.h"
#include "format/cache/entry_table.h"
#include "format/cache/stray_cache.h"
#include "format/contents/signatures.h"
#include "plan/ops/rescue.h"
#include "system/device/direct_io.h"
#include "system/device/holder.h"

/* The claim on a block device keeps the kernel off it. A file can only be looked at, and locked. */
static int open_side(struct lvwc_ctx *ctx, const char *path, bool writable,
		     struct lvwc_volume **out)
{
	int fd = lvwc_open_unused(ctx, path, writable);
	char holder[LVWC_MESSAGE_SIZE / 2] = "is locked by another command";
	struct stat status;

	LVWC_TRY(lvwc_volume_open_fd(ctx, path, fd, out));
	if (fstat(fd, &status) < 0)
		return lvwc_fail_errno(ctx, "cannot examine %s", path);
	if ((S_ISREG(status.st_mode) && flock(fd, (writable ? LOCK_EX : LOCK_SH) | LOCK_NB) < 0) ||
	    lvwc_find_holder(&status, holder, sizeof(holder)))
		return lvwc_fail(ctx, -EBUSY, "%s is busy: it %s; release it first", path, holder);
	return 0;
}

/* Otherwise a cache that starts further in would pass for an empty or a destroyed one. */
static int check_start(struct lvwc_ctx *ctx, const struct lvwc_pair *pair)
{
	struct lvwc_stray_cache found = { 0 };
	struct lvwc_superblock superblock;
	struct lvwc_contents contents;
	const char *cache = pair->image.name;

	if (lvwc_superblock_read(ctx, &pair->image, &superblock) < 0 ||
	    superblock.state == LVWC_IMAGE_FORMATTED)
		return 0;
	LVWC_TRY(lvwc_probe_contents(ctx, pair->image.cache, LVWC_SECTOR, &contents));
	if (contents.signatures[0])
		return lvwc_fail(ctx, -ENODATA,
				 "%s holds %s, and no cache at sector %" PRIu64 "; name the cache "
				 "device itself, or for a cache of LVM's its volume as VG/LV",
				 cache, contents.signatures, pair->image.start_sector);
	LVWC_TRY(lvwc_search_caches(ctx, pair->image.cache, UINT64_MAX, LVWC_SEARCH_START, &found));
	if (found.dirty_blocks)
		return lvwc_fail(
			ctx, -ENODATA,
			"%s has no cache at sector %" PRIu64 ", but one with dirty blocks "
			"further on; if its table had that start_sector, add --start-sector "
			"%" PRIu64,
			cache, pair->image.start_sector, found.start_sector);
	return 0;
}

/*
 * A count of blocks that is too high looks like a copy that was cut short, but would shift every
 * block. It shows in the table, which then runs on into the blocks.
 */
static int check_cut_short(struct lvwc_ctx *ctx, struct lvwc_pair *pair)
{
	struct lvwc_entry_table table = { .ctx = ctx, .image = &pair->image };

	pair->image.may_be_cut_short = true;
	if (lvwc_superblock_read(ctx, &pair->image, &table.superblock) == 0 &&
	    table.superblock.is_cut_short)
		LVWC_TRY(lvwc_entry_table_count(&table));
	pair->image.may_be_cut_short = table.counts.damaged == 0;
	return 0;
}

static int open_pair(struct lvwc_ctx *ctx, struct lvwc_pair *pair, const char *cache,
		     const char *origin, bool writable)
{
	struct stat sides[2];

	if (!cache)
		return lvwc_fail(ctx, -EINVAL, "name the cache device with --cache");
	if (origin && stat(cache, &sides[0]) == 0 && stat(origin, &sides[1]) == 0 &&
	    lvwc_compare_identity(&sides[0], &sides[1]) == 0)
		return lvwc_fail(ctx, -EINVAL,
				 "%s and %s are the same; name the cache and its origin", cache,
				 origin);
	pair->image.name = cache;
	LVWC_TRY(open_side(ctx, cache, writable, &pair->image.cache));
	LVWC_TRY(check_cut_short(ctx, pair));
	if (origin) {
		LVWC_TRY(open_side(ctx, origin, writable, &pair->origin));
		pair->image.origin_bytes = lvwc_volume_bytes(pair->origin);
		if (pair->image.origin_bytes == 0)
			return lvwc_fail(ctx, -ENOSPC, "the origin %s is empty; name another",
					 origin);
	}
	return check_start(ctx, pair);
}

int lvwc_check_devices(struct lvwc_ctx *ctx, const char *cache, uint64_t start_sector,
		       const char *origin, struct lvwc_check **out)
{
	LVWC_AUTO(lvwc_pair_release) struct lvwc_pair pair = { .image.start_sector = start_sector };

	LVWC_TRY(open_pair(ctx, &pair, cache, origin, false));
	return lvwc_image_check(ctx, &pair.image, out);
}

/* Entries that cannot be read or be right stop neither the count nor the copy of the others. */
static int count_blocks(struct lvwc_ctx *ctx, const struct lvwc_pair *pair, uint64_t origin_bytes,
			int64_t *dirty, int64_t *lost)
{
	struct lvwc_image image = pair->image;
	struct lvwc_check *check;
	int rc = 0;

	image.origin_bytes = origin_bytes;
	LVWC_TRY(lvwc_image_check(ctx, &image, &check));
	*dirty = lvwc_check_get(check, LVWC_CHECK_DIRTY_BLOCKS);
	*lost = lvwc_check_get(check, LVWC_CHECK_DAMAGED_ENTRIES) +
		lvwc_check_get(check, LVWC_CHECK_UNREADABLE_ENTRIES);
	if (*dirty < 0)
		rc = lvwc_fail(ctx, -EBADMSG, "%s. Is it the cache, and not the origin?",
			       lvwc_check_problem(check, 0));
	lvwc_check_free(check);
	return rc;
}

static int look(struct lvwc_job *job)
{
	const struct lvwc_pair *pair = job->operation->pair;
	struct lvwc_pair_facts *facts = &job->snapshot.on_device.pair;
	int64_t lost_anyway;

	facts->cache = pair->image.name;
	facts->origin = lvwc_volume_label(pair->origin);
	LVWC_TRY(count_blocks(job->ctx, pair, 0, &facts->dirty_blocks, &lost_anyway));
	LVWC_TRY(count_blocks(job->ctx, pair, pair->image.origin_bytes, &facts->dirty_blocks,
			      &facts->lost_blocks));
	facts->blocks_past_end = facts->lost_blocks - lost_anyway;
	return 0;
}

/* Both sides stay claimed from the look to the last step. */
int lvwc_rescue_devices(struct lvwc_ctx *ctx, const char *cache, uint64_t start_sector,
			const char *origin, const struct lvwc_change_options *options,
			struct lvwc_plan **plan)
{
	LVWC_AUTO(lvwc_pair_release) struct lvwc_pair pair = { .image.start_sector = start_sector };
	const struct lvwc_operation operation = {
		.name = "rescue", .plan = lvwc_plan_rescue_devices, .look = look, .pair = &pair
	};

	if (plan)
		*plan = NULL;
	if (!origin)
		return lvwc_fail(ctx, -EINVAL, "name the cache's origin with --origin");
	LVWC_TRY(open_pair(ctx, &pair, cache, origin, true));
	return lvwc_perform(ctx, &operation, origin, options, plan);
}
