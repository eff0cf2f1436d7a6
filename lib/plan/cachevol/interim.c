/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/interim.h"

#include <inttypes.h>

#include "format/segment/transit_tags.h"
#include "plan/cachevol/attach_command.h"
#include "plan/cachevol/release.h"
#include "plan/checks/encryption.h"

int lvwc_allocation_add_present_devices(struct lvwc_round *round,
					struct lvwc_allocation *allocation)
{
	const struct lvwc_lv *cachevol = round->snapshot->cachevol;
	const uint64_t stripes = lvwc_interim_recalls(cachevol, LVWC_TAG_STRIPES);
	const struct lvwc_vg *vg = cachevol->vg;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (lvwc_cachevol_belongs_on(cachevol, pv))
			LVWC_TRY(lvwc_allocation_add_pv(round, allocation, pv));
	allocation->stripes = stripes && stripes <= allocation->count
				      ? (unsigned)stripes
				      : lvwc_lv_stripe_count(cachevol);
	if (allocation->count == 0)
		return lvwc_fail(round->ctx, -ENODEV,
				 "name the device for the cache of %s with --cachedevice",
				 round->volume);
	return 0;
}

const struct lvwc_pv *lvwc_pv_in_the_way(const struct lvwc_snapshot *now,
					 const struct lvwc_allocation *final)
{
	const struct lvwc_found_partition *partition = final->sources[0].partition;

	return partition && partition->replaces ? lvwc_partition_pv(now, partition->replaces)
						: NULL;
}

static bool can_carry_interim(struct lvwc_round *round, const struct lvwc_allocation *final,
			      const struct lvwc_settings *settings, const struct lvwc_pv *pv)
{
	struct lvwc_allocation rest = *final;

	if (!pv->device || pv == lvwc_pv_in_the_way(round->snapshot, final) ||
	    !lvwc_node_lists(pv->node, "status", "ALLOCATABLE") ||
	    pv->device->sector_size > settings->block_size ||
	    (lvwc_would_expose(round, pv->device) && !round->request->options.force) ||
	    lvwc_pv_free_extents(round->snapshot->vg, pv) == 0)
		return false;
	for (size_t i = 0; i < rest.count; i++)
		rest.sources[i].free_extents -= rest.sources[i].pv == pv;
	return lvwc_allocation_fits(&rest, true) &&
	       lvwc_settings_validate(round->ctx, round->volume, settings,
				      pv->device->dax ? LVWC_MODE_PMEM : LVWC_MODE_SSD, NULL) == 0;
}

/*
 * It goes best beside the origin. Among the cache's own extents it may split the new cachevol in
 * two, and the kernel maps a cache in pieces only if that is smaller than the RAM.
 */
const struct lvwc_pv *lvwc_pv_for_interim(struct lvwc_round *round,
					  const struct lvwc_allocation *final,
					  const struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_pv *best = NULL;

	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++) {
		if (!can_carry_interim(round, final, settings, pv))
			continue;
		if (lvwc_lv_uses_pv(now->origin, pv))
			return pv;
		if (!best || lvwc_lv_uses_pv(now->cachevol, pv))
			best = pv;
	}
	return best;
}

static int fail_no_spare_extent(struct lvwc_round *round, const struct lvwc_allocation *final,
				const struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_device *devices[LVWC_MAX_CACHE_DEVICES] = { 0 };
	const struct lvwc_cachevol cachevol = { .sectors = final->extents * now->vg->extent_sectors,
						.devices = devices,
						.device_count = final->count,
						.mirrors = final->mirrors };
	char command[LVWC_MESSAGE_SIZE];

	for (size_t i = 0; i < final->count; i++)
		devices[i] = final->sources[i].device;
	LVWC_TRY(lvwc_command_to_make_cache(round, &cachevol, final->stripes, settings, command));
	return lvwc_fail(
		round->ctx, -ENOSPC,
		"the new cache of %s needs the extents of the old one, and %s has no spare "
		"extent to hold the cache meanwhile. These do it in two steps, while the "
		"volume is in use:\n  lvwc lvconvert --uncache %s\n  %s",
		round->volume, now->vg->name, round->volume, command);
}

static int plan_on(struct lvwc_round *round, const struct lvwc_allocation *final,
		   const struct lvwc_pv *pv)
{
	struct lvwc_allocation allocation = {
		.vg = final->vg, .extents = 1, .tags = { LVWC_TAG_INTERIM }, .is_interim = true
	};
	struct lvwc_words tags[LVWC_MAX_CACHE_DEVICES + 2];
	struct lvwc_cachevol interim;
	size_t count = 0;

	for (size_t i = 0; i < final->count; i++)
		if (final->sources[i].pv)
			tags[count++] = lvwc_tag(LVWC_TAG_HOME, final->sources[i].pv->id);
	if (final->stripes > 1)
		tags[count++] = lvwc_words(LVWC_TAG_STRIPES "%u", final->stripes);
	if (final->mirrors)
		tags[count++] = lvwc_words(LVWC_TAG_MIRRORS "%u", final->mirrors);
	if (final->former_extents)
		tags[count++] = lvwc_words(LVWC_TAG_EXTENTS "%" PRIu64, final->extents);
	for (size_t i = 0; i < count; i++)
		allocation.tags[i + 1] = tags[i].text;
	LVWC_TRY(lvwc_allocation_add_pv(round, &allocation, pv));
	LVWC_TRY(lvwc_allocation_settle(round, &allocation, &interim));
	return lvwc_plan_allocation(round, &allocation, &interim);
}

int lvwc_plan_interim(struct lvwc_round *round, const struct lvwc_allocation *final,
		      const struct lvwc_settings *settings)
{
	const struct lvwc_pv *pv = lvwc_pv_for_interim(round, final, settings);
	struct lvwc_allocation smaller = *final;

	if (pv)
		return plan_on(round, final, pv);
	smaller.extents--;
	pv = final->size_may_give ? lvwc_pv_for_interim(round, &smaller, settings) : NULL;
	if (!pv)
		return fail_no_spare_extent(round, final, settings);
	lvwc_say(round, LVWC_LOG_NOTICE,
		 "the cache of %s becomes one extent smaller, because %s has no other to hold it "
		 "meanwhile",
		 round->volume, final->vg->name);
	return plan_on(round, &smaller, pv);
}
