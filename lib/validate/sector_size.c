/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "validate/sector_size.h"

#include "cache_format/layout.h"

#define LARGE_BLOCK 4096U

int lvwc_volume_contents(struct lvwc_round *round, const struct lvwc_contents **contents)
{
	static const struct lvwc_contents blank = { .blank = true };
	const struct lvwc_facts *facts = &round->snapshot->facts;

	/* Whatever lies on the extents of a volume that we have just made is nobody's. */
	*contents = &blank;
	if (lvwc_has_done(round, LVWC_DO_CREATE_VOLUME))
		return 0;
	*contents = facts->volume_is == LVWC_CONTENTS_SEEN ? &facts->volume_contents : NULL;
	return lvwc_need(round, LVWC_FACT_VOLUME_CONTENTS);
}

static int check_requested(struct lvwc_round *round, const struct lvwc_contents *contents,
			   uint32_t size)
{
	const struct lvwc_snapshot *now = round->snapshot;
	unsigned present = lvwc_sector_size_now(now);

	if (size < present)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "block_size=%u is smaller than the %u-byte sectors of the disks "
				 "under %s; leave block_size out",
				 size, present, round->volume);
	if (lvwc_lv_sectors(now->lv) * LVWC_SECTOR % size)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "the size of %s is not a multiple of block_size=%u, so its end "
				 "would be out of reach; extend it, or leave block_size out",
				 round->volume, size);
	if (size == present)
		return 0;
	if (contents && contents->block_size && contents->block_size < size)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s holds %s, which uses sectors of %u bytes and would break with "
				 "block_size=%u; leave block_size out",
				 round->volume, contents->signatures, contents->block_size, size);
	if (!contents && now->facts.volume_is == LVWC_CONTENTS_HIDDEN &&
	    now->role != LVWC_ROLE_POOL_DATA && !round->request->options.force)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "cannot see whether what %s holds works with block_size=%u; "
				 "activate it first, leave block_size out, or add --force",
				 round->volume, size);
	if (!contents || (!contents->blank && !contents->block_size) || now->device->open_count)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "the sectors of %s grow from %u to %u bytes: any smaller I/O will fail",
			 round->volume, present, size);
	return 0;
}

/* Why the volume cannot have large sectors, or NULL. */
static const char *needs_small_sectors_because(const struct lvwc_snapshot *now,
					       const struct lvwc_contents *contents)
{
	if (now->role == LVWC_ROLE_POOL_DATA)
		return "it is a thin pool";
	if (lvwc_lv_sectors(now->lv) * LVWC_SECTOR % LARGE_BLOCK)
		return "its size is not a multiple of 4096";
	if (contents && contents->block_size && contents->block_size < LARGE_BLOCK)
		return contents->partition_table[0] ? "its partition table counts in them"
						    : "what it holds uses them";
	return NULL;
}

/* Why it might not, apart from being open; or NULL. */
static const char *may_need_small_sectors_because(const struct lvwc_snapshot *now,
						  const struct lvwc_contents *contents)
{
	if (!contents || (!contents->blank && !contents->block_size))
		return "what it holds may use them";
	return now->role == LVWC_ROLE_REAL ? "its snapshots may use them" : NULL;
}

static struct lvwc_text index_size(const struct lvwc_cachevol *cachevol, uint32_t block_size)
{
	uint64_t blocks = lvwc_image_block_count(cachevol->sectors * LVWC_SECTOR, block_size);

	return lvwc_format_size(lvwc_index_bytes(blocks, cachevol->mode));
}

int lvwc_choose_block_size(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			   struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	unsigned present = lvwc_sector_size_now(now);
	const char *grows_because = "block_size asks for that";
	const struct lvwc_contents *contents;
	const char *kept_because = NULL;
	char saving[128] = "";

	LVWC_TRY(lvwc_volume_contents(round, &contents));
	if (settings->block_size) {
		LVWC_TRY(check_requested(round, contents, settings->block_size));
	} else if (present < LARGE_BLOCK) {
		kept_because = needs_small_sectors_because(now, contents);
		if (!kept_because) {
			lvwc_format(saving, sizeof(saving),
				    "; if all its I/O is in multiples of 4 KiB, block_size=4096 "
				    "needs %s",
				    index_size(cachevol, LARGE_BLOCK).text);
			kept_because = may_need_small_sectors_because(now, contents);
		}
		if (!kept_because)
			LVWC_TRY(lvwc_need_open_count(round, now->device));
		if (!kept_because && now->device->open_count)
			kept_because = "it is open, and a program may be using them";
		grows_because = "nothing on it needs smaller ones";
	}
	if (!settings->block_size)
		settings->block_size = kept_because ? present : LARGE_BLOCK;
	/* The size of a cachevol that is yet to be made may still change. */
	if (!cachevol->lv)
		return 0;
	if (kept_because)
		lvwc_say(round, LVWC_LOG_NOTICE,
			 "%s keeps its %u-byte sectors, because %s. The cache takes %s of RAM%s",
			 round->volume, present, kept_because, index_size(cachevol, present).text,
			 saving);
	else if (settings->block_size != present && !lvwc_has_done(round, LVWC_DO_CREATE_VOLUME))
		lvwc_say(round, LVWC_LOG_NOTICE,
			 "the sector size of %s changes from %u to %u bytes, because %s. The cache "
			 "takes %s of RAM",
			 round->volume, present, settings->block_size, grows_because,
			 index_size(cachevol, settings->block_size).text);
	return 0;
}

int lvwc_check_detached_sector_size(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	uint32_t size = now->settings.block_size;
	const struct lvwc_contents *contents;

	/* Once the cache has drained on our account, this has been settled. */
	if (!now->cached || (now->active && !now->running) || lvwc_has_done(round, LVWC_DO_DRAIN) ||
	    lvwc_has_done(round, LVWC_DO_STOP_CACHING))
		return 0;
	if (size <= lvwc_lv_sector_size(now->origin) || now->instance.status.error)
		return 0;
	LVWC_TRY(lvwc_volume_contents(round, &contents));
	/* What cannot be read now is no reason to keep a cache. */
	if (!contents || !contents->partition_table[0])
		return 0;
	if (!round->request->options.force)
		return lvwc_fail(
			round->ctx, -EOPNOTSUPP,
			"%s holds a %s partition table that counts in the cache's %u-byte sectors, "
			"and would have sectors of %u bytes without it. \"lvwc replace\" moves a "
			"cache and keeps them; --force detaches anyway, losing no data",
			round->volume, contents->partition_table, size,
			lvwc_lv_sector_size(now->origin));
	lvwc_say(round, LVWC_LOG_WARNING,
		 "the %s partition table on %s counts in sectors of %u bytes; reach it with "
		 "\"losetup -P -b %u\"",
		 contents->partition_table, round->volume, size, size);
	return 0;
}
