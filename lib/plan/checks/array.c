/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/array.h"

#include "plan/drain/dirty.h"

static struct lvwc_words way_out_of_array(const struct lvwc_round *round)
{
	const struct lvwc_holding_array *array = &round->snapshot->facts.array;
	const char *path = array->path;

	if (!array->has_other_copy)
		return lvwc_words("close that and run \"mdadm --stop %s\"", path);
	return lvwc_words("take it out with \"mdadm %s --fail /dev/%s\" and \"mdadm %s --remove "
			  "/dev/%s\"",
			  path, round->volume, path, round->volume);
}

int lvwc_check_out_of_array(struct lvwc_round *round)
{
	const char *array = round->snapshot->facts.array.path;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_HOLDING_ARRAY));
	if (!array[0])
		return 0;
	return lvwc_fail(round->ctx, -EBUSY, "%s is a side of the array %s; %s first",
			 round->volume, array, way_out_of_array(round).text);
}

int lvwc_check_array_sectors(struct lvwc_round *round, uint32_t block_size)
{
	const char *array = round->snapshot->facts.array.path;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_HOLDING_ARRAY));
	if (!array[0])
		return 0;
	return lvwc_fail(round->ctx, -EBUSY,
			 "%s is a side of the array %s, which would go on writing sectors of %u "
			 "bytes, and fail it with block_size=%u; leave block_size out, or %s first",
			 round->volume, array, lvwc_sector_size_now(round->snapshot), block_size,
			 way_out_of_array(round).text);
}

int lvwc_fit_block_size_to_array(struct lvwc_round *round, struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const unsigned sector_size = lvwc_lv_sector_size(now->origin);

	if (!now->device->open_count || settings->block_size <= sector_size)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_HOLDING_ARRAY));
	if (!now->facts.array.path[0])
		return 0;
	lvwc_say(round, LVWC_LOG_NOTICE,
		 "%s is a side of the array %s, so it can have block_size=%u again only while that "
		 "is stopped, or after a rebuild; lvwc replace would keep it",
		 round->volume, now->facts.array.path, settings->block_size);
	settings->block_size = sector_size;
	return 0;
}

int lvwc_leaves_stale_side(struct lvwc_round *round, bool *stale)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_dirty_count *dirty = &now->facts.dirty;

	*stale = false;
	/* A pool's data is the chunks of many volumes. A bypassed cache holds nothing of md's. */
	if (!now->cached || now->role == LVWC_ROLE_POOL_DATA || (now->active && !now->running))
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MD_SUPERBLOCK));
	if (!now->facts.md.is_side)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRTY_BLOCKS));
	*stale = dirty->error || dirty->blocks || dirty->blank;
	return 0;
}

int lvwc_plan_mark_stale_side(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool is_unread;
	bool stale;

	LVWC_TRY(lvwc_leaves_stale_side(round, &stale));
	is_unread = now->facts.md_is_unread && !lvwc_lv_unseen_or_flagged_pv(now->origin);
	/* Most levels of LVM's RAID can only be read through their mapping. */
	if (stale || is_unread)
		LVWC_TRY(lvwc_plan_reach_origin(round));
	if (is_unread && lvwc_lv_is_linear_or_striped(now->origin))
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_STALE_SIDE,
			"the origin of %s cannot be read, so if it is a side of an md "
			"array, nothing keeps md from trusting it; repair that disk",
			round->volume);
	if (stale && !round->request->options.discard_cached_writes && now->facts.dirty.blank)
		lvwc_refuse_unless_forced(round, LVWC_RISK_STALE_SIDE,
					  "%s is a side of an md array, and must be rebuilt if its "
					  "blank cache was erased. "
					  "If it has never been active with that cache, run \"lvwc "
					  "lvchange -ay %s\" first",
					  round->volume, round->volume);
	if (stale)
		lvwc_add_step(
			round, LVWC_DO_MARK_STALE_SIDE,
			"mark %s as stale in its md superblock, so that it can only be rebuilt",
			round->volume);
	return 0;
}
