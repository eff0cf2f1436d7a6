/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks and rescues a cache that no metadata describes, so that there are no rounds to plan. */
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/log.h"
#include "execute/apply.h"
#include "format/cache/check.h"
#include "format/cache/entry_table.h"
#include "format/cache/stray_cache.h"
#include "format/cache/superblock.h"
#include "format/cache/write_back.h"
#include "format/contents/signatures.h"
#include "system/device/direct_io.h"
#include "system/device/holder.h"
#include "system/lvm/config.h"
#include "system/lvm/config_load.h"

struct pair {
	struct lvwc_ctx *ctx;
	struct lvwc_image image;
	struct lvwc_volume *origin; /* or NULL */
};

static void pair_release(struct pair *pair)
{
	lvwc_volume_release(&pair->image.cache);
	lvwc_volume_release(&pair->origin);
}

/* The claim on a block device keeps the kernel off it. A file can only be looked at, and locked. */
static int open_side(struct lvwc_ctx *ctx, const char *path, bool writable,
		     struct lvwc_volume **out)
{
	int fd = lvwc_open_unused(ctx, path, writable);
	char holder[LVWC_MESSAGE_SIZE / 2] = "is locked by another command";
	struct stat status;

	if (fd < 0)
		return fd;
	LVWC_TRY(lvwc_volume_open_fd(ctx, path, fd, out));
	if (fstat(fd, &status) < 0)
		return lvwc_fail_errno(ctx, "cannot examine %s", path);
	if ((S_ISREG(status.st_mode) && flock(fd, (writable ? LOCK_EX : LOCK_SH) | LOCK_NB) < 0) ||
	    lvwc_find_holder(&status, holder, sizeof(holder)))
		return lvwc_fail(ctx, -EBUSY, "%s is busy: it %s; release it first", path, holder);
	return 0;
}

/* Otherwise a cache that starts further in would pass for an empty or a destroyed one. */
static int check_start(const struct pair *pair)
{
	struct lvwc_stray_cache found = { 0 };
	struct lvwc_superblock superblock;
	struct lvwc_contents contents;
	const char *cache = pair->image.name;

	if (lvwc_superblock_read(pair->ctx, &pair->image, &superblock) < 0 ||
	    superblock.state == LVWC_IMAGE_FORMATTED)
		return 0;
	LVWC_TRY(lvwc_probe_contents(pair->ctx, pair->image.cache, LVWC_SECTOR, &contents));
	if (contents.signatures[0])
		return lvwc_fail(pair->ctx, -ENODATA,
				 "%s holds %s, and no cache at sector %" PRIu64 "; name the cache "
				 "device itself, or for a cache of LVM's its volume as VG/LV",
				 cache, contents.signatures, pair->image.start_sector);
	LVWC_TRY(lvwc_search_caches(pair->ctx, pair->image.cache, UINT64_MAX, LVWC_SEARCH_START,
				    &found));
	if (found.dirty_blocks)
		return lvwc_fail(
			pair->ctx, -ENODATA,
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
static int check_cut_short(struct pair *pair)
{
	struct lvwc_entry_table table = { .ctx = pair->ctx, .image = &pair->image };

	pair->image.may_be_cut_short = true;
	if (lvwc_superblock_read(pair->ctx, &pair->image, &table.superblock) == 0 &&
	    table.superblock.is_cut_short)
		LVWC_TRY(lvwc_entry_table_count(&table));
	pair->image.may_be_cut_short = table.counts.damaged == 0;
	return 0;
}

static int open_pair(struct pair *pair, const char *cache, const char *origin, bool writable)
{
	struct stat sides[2];

	if (!cache)
		return lvwc_fail(pair->ctx, -EINVAL, "name the cache device with --cache");
	if (origin && stat(cache, &sides[0]) == 0 && stat(origin, &sides[1]) == 0 &&
	    lvwc_compare_identity(&sides[0], &sides[1]) == 0)
		return lvwc_fail(pair->ctx, -EINVAL,
				 "%s and %s are the same; name the cache and its origin", cache,
				 origin);
	pair->image.name = cache;
	LVWC_TRY(open_side(pair->ctx, cache, writable, &pair->image.cache));
	LVWC_TRY(check_cut_short(pair));
	if (origin) {
		LVWC_TRY(open_side(pair->ctx, origin, writable, &pair->origin));
		pair->image.origin_bytes = lvwc_volume_bytes(pair->origin);
		if (pair->image.origin_bytes == 0)
			return lvwc_fail(pair->ctx, -ENOSPC, "the origin %s is empty; name another",
					 origin);
	}
	return check_start(pair);
}

int lvwc_check_devices(struct lvwc_ctx *ctx, const char *cache, uint64_t start_sector,
		       const char *origin, struct lvwc_check **out)
{
	LVWC_AUTO(pair_release)
	struct pair pair = { .ctx = ctx, .image.start_sector = start_sector };

	LVWC_TRY(open_pair(&pair, cache, origin, false));
	return lvwc_image_check(ctx, &pair.image, out);
}

/* Entries that cannot be read or be right stop neither the count nor the copy of the others. */
static int count_blocks(const struct pair *pair, uint64_t origin_bytes, int64_t *dirty,
			int64_t *lost)
{
	struct lvwc_image image = pair->image;
	struct lvwc_check *check;
	int rc = 0;

	image.origin_bytes = origin_bytes;
	LVWC_TRY(lvwc_image_check(pair->ctx, &image, &check));
	*dirty = lvwc_check_get(check, LVWC_CHECK_DIRTY_BLOCKS);
	*lost = lvwc_check_get(check, LVWC_CHECK_DAMAGED_ENTRIES) +
		lvwc_check_get(check, LVWC_CHECK_UNREADABLE_ENTRIES);
	if (*dirty < 0)
		rc = lvwc_fail(pair->ctx, -EBADMSG, "%s. Is it the cache, and not the origin?",
			       lvwc_check_problem(check, 0));
	lvwc_check_free(check);
	return rc;
}

static int write_back(const struct pair *pair, const struct lvwc_change_options *options,
		      struct lvwc_plan *plan, int64_t blocks)
{
	uint64_t deadline = options->timeout_ms ? lvwc_now_ms() + options->timeout_ms : 0;
	struct lvwc_write_back_result result = { 0 };
	const char *cache = pair->image.name;

	lvwc_result_add_change(plan, lvwc_action_word(LVWC_DO_WRITE_BACK),
			       "write %" PRId64 " blocks to %s, and sync it", blocks,
			       lvwc_volume_label(pair->origin));
	if (options->discard_cached_writes)
		lvwc_result_add_erasure(plan, "any cached writes that cannot be read or placed");
	if (!plan->test)
		LVWC_TRY(lvwc_image_write_back(pair->ctx, &pair->image, pair->origin, deadline,
					       &result));
	if (result.lost_blocks && !options->discard_cached_writes)
		return lvwc_fail(pair->ctx, -EIO,
				 "%" PRIu64
				 " blocks could not be read from %s, which is kept as it "
				 "is; the others were written. To give them up, add "
				 "--discard-cached-writes",
				 result.lost_blocks, cache);
	if (result.lost_blocks)
		lvwc_warn(pair->ctx, "%" PRIu64 " blocks of %s are lost: check its filesystem",
			  result.lost_blocks, lvwc_volume_label(pair->origin));
	lvwc_result_add_change(plan, lvwc_action_word(LVWC_DO_ERASE), "erase the cache on %s",
			       cache);
	return plan->test ? 0 : lvwc_image_erase(pair->ctx, &pair->image);
}

static int rescue(const struct pair *pair, const struct lvwc_change_options *options,
		  struct lvwc_plan *plan)
{
	const char *origin = lvwc_volume_label(pair->origin);
	char question[LVWC_MESSAGE_SIZE];
	int64_t lost_anyway;
	int64_t dirty;
	int64_t lost;

	LVWC_TRY(count_blocks(pair, 0, &dirty, &lost_anyway));
	LVWC_TRY(count_blocks(pair, pair->image.origin_bytes, &dirty, &lost));
	if (dirty == 0 && lost == 0)
		return 0;
	if (lost > lost_anyway && !options->discard_cached_writes)
		return lvwc_fail(
			pair->ctx, -ERANGE,
			"%" PRId64 " blocks of %s lie past the end of %s, so that may be "
			"the wrong origin. If it is the right one, --discard-cached-writes "
			"gives those up",
			lost - lost_anyway, pair->image.name, origin);
	lvwc_format(question, sizeof(question),
		    "A cache does not record its origin. Write the %" PRId64 " blocks of %s to %s?",
		    dirty, pair->image.name, origin);
	plan->questions = LVWC_QUESTION_WRITE_BACK | (lost ? LVWC_QUESTION_LOSE_WRITES : 0);
	if (!plan->test)
		LVWC_TRY(lvwc_confirm(pair->ctx, plan->questions, question));
	return write_back(pair, options, plan, dirty);
}

int lvwc_rescue_devices(struct lvwc_ctx *ctx, const char *cache, uint64_t start_sector,
			const char *origin, const struct lvwc_change_options *options,
			struct lvwc_plan **plan)
{
	LVWC_AUTO(pair_release)
	struct pair pair = { .ctx = ctx, .image.start_sector = start_sector };
	struct lvwc_change_options ours;
	struct lvwc_plan *result;
	int rc;

	if (plan)
		*plan = NULL;
	if (!origin)
		return lvwc_fail(ctx, -EINVAL, "name the cache's origin with --origin");
	LVWC_TRY(lvwc_copy_options(ctx, &ours, sizeof(ours), options));
	LVWC_TRY(lvwc_config_load(ctx));
	ours.test |= lvwc_config_bool(ctx, "global/test", false);
	LVWC_TRY(open_pair(&pair, cache, origin, true));
	if (!(result = lvwc_result_new()))
		return lvwc_fail_memory(ctx);
	result->test = ours.test;
	lvwc_format(result->volume, sizeof(result->volume), "%s", origin);
	lvwc_format(result->summary, sizeof(result->summary),
		    "%s %s written back to %s, and its cache is empty", cache,
		    ours.test ? "would be" : "is now", origin);
	lvwc_format(result->summary_unchanged, sizeof(result->summary),
		    "%s already has nothing in its cache", cache);
	rc = rescue(&pair, &ours, result);
	lvwc_result_end(result, rc);
	if (plan)
		*plan = result;
	else
		lvwc_plan_free(result);
	return rc;
}
