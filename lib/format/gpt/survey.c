/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/survey.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "format/cache/stray_cache.h"
#include "format/cache/superblock.h"
#include "format/contents/signatures.h"
#include "format/gpt/edit.h"
#include "format/gpt/gpt.h"
#include "format/gpt/room.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/on_device.h"
#include "format/metadata/open.h"
#include "format/metadata/refusals.h"
#include "format/segment/cachevol.h"
#include "format/segment/layers.h"
#include "format/segment/transit_tags.h"
#include "system/device/raid_levels.h"

LVWC_PRINTF(3, 4)
static void judge(struct lvwc_surveyed *at, enum lvwc_standing standing, const char *format, ...)
{
	va_list args;

	at->standing = standing;
	va_start(args, format);
	(void)vsnprintf(at->why, sizeof(at->why), format, args);
	va_end(args);
}

static bool is_beyond_use(const struct lvwc_lv *origin)
{
	struct lvwc_raid_set set = { 0 };

	if (!lvwc_lv_unseen_pv(origin))
		return false;
	for (; set.count < LVWC_MOST_LEGS; set.count++) {
		const struct lvwc_lv *leg = lvwc_vg_find_lv(
			origin->vg, lvwc_words("%s_rimage_%zu", origin->name, set.count).text);

		if (!leg)
			break;
		set.is_whole[set.count] = !lvwc_lv_unseen_pv(leg);
	}
	return !lvwc_raid_survives(lvwc_lv_type(origin), &set);
}

static void note_cachevol(struct lvwc_surveyed *at, const struct lvwc_lv *cachevol)
{
	memcpy(at->cachevol_id, cachevol->id, sizeof(at->cachevol_id));
	lvwc_format(at->cachevol, sizeof(at->cachevol), "%s",
		    lvwc_cachevol_stem(lvwc_full_name(cachevol)).text);
}

static void judge_cache(struct lvwc_surveyed *at, const struct lvwc_lv *lv,
			const struct lvwc_pv *pv)
{
	const struct lvwc_lv *cachevol = lvwc_cached_cachevol(lv);
	const struct lvwc_lv *origin = lvwc_cached_origin(lv);

	lvwc_format(at->volume, sizeof(at->volume), "%s", lvwc_full_name(lvwc_lv_as_named(lv)));
	note_cachevol(at, cachevol);
	at->extent_bytes = lv->vg->extent_sectors * LVWC_SECTOR;
	if (!at->lacks_pv && !lvwc_is_interim(cachevol))
		at->cache_bytes = lvwc_extents_if_all_on(cachevol, pv) * at->extent_bytes;
	if (is_beyond_use(origin))
		judge(at, LVWC_STANDING_STRANDED,
		      "holds the cache of %s, whose origin lacks its PV %s", at->volume,
		      lvwc_lv_unseen_pv(origin)->name);
	else
		judge(at, LVWC_STANDING_IN_USE, "holds the cache of %s", at->volume);
}

/* A cachevol has lvwc's name for one, and a cache's superblock or the mark of an erased one. */
static bool is_detached_cachevol(const struct lvwc_lv *lv, uint64_t *dirty_blocks)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_ctx *ctx = lv->vg->ctx;
	struct lvwc_stray_cache cache = { 0 };
	struct lvwc_superblock superblock;
	struct lvwc_contents contents;

	if (!strstr(lv->name, "_cache") || !lvwc_lv_is_linear_or_striped(lv) ||
	    lvwc_volume_open_lv(lv, false, &volume) < 0 ||
	    lvwc_probe_contents(ctx, volume, LVWC_SECTOR, &contents) < 0 ||
	    contents.signatures[0] ||
	    lvwc_superblock_need(ctx, &(struct lvwc_image){ .name = lv->name, .cache = volume },
				 &superblock) < 0 ||
	    superblock.is_blank ||
	    lvwc_search_caches(ctx, volume, UINT64_MAX, LVWC_SEARCH_START, &cache) < 0)
		return false;
	*dirty_blocks = cache.dirty_blocks;
	return true;
}

static void judge_lv(struct lvwc_surveyed *at, const struct lvwc_lv *lv, uint64_t extents_here)
{
	uint64_t dirty;

	if (lvwc_lv_sectors(lv) != extents_here * lv->vg->extent_sectors ||
	    !is_detached_cachevol(lv, &dirty)) {
		judge(at, LVWC_STANDING_IN_USE, "holds the LV %s", lvwc_full_name(lv));
		return;
	}
	note_cachevol(at, lv);
	judge(at, dirty ? LVWC_STANDING_STRANDED : LVWC_STANDING_UNUSED,
	      "holds only the detached cachevol %s%s", lvwc_full_name(lv),
	      dirty ? ", with blocks that never reached their volume" : "");
}

size_t lvwc_count_present_pvs(const struct lvwc_vg *vg)
{
	size_t count = 0;

	for (size_t i = 0; i < vg->pv_count; i++)
		count += vg->pvs[i].device != NULL;
	return count;
}

static void judge_pv(struct lvwc_surveyed *at, struct lvwc_vg *vg, const struct lvwc_pv *pv)
{
	uint64_t used = pv->pe_count - lvwc_pv_free_extents(vg, pv);

	lvwc_format(at->vg, sizeof(at->vg), "%s", vg->name);
	memcpy(at->pv_id, pv->id, sizeof(at->pv_id));
	at->present_pvs = lvwc_count_present_pvs(vg);
	at->lacks_pv = at->present_pvs < vg->pv_count;
	judge(at, used ? LVWC_STANDING_IN_USE : LVWC_STANDING_UNUSED,
	      "is %s PV of the volume group %s", used ? "a used" : "an empty", vg->name);
	if (lvwc_vg_check_usable(vg) < 0) {
		at->standing = LVWC_STANDING_IN_USE;
		return;
	}
	lvwc_vg_foreach_lv(lv, vg)
		if (used && lvwc_lv_is_cached(lv) &&
		    lvwc_lv_extents_on(lvwc_cached_cachevol(lv), pv) == used)
			judge_cache(at, lv, pv);
	lvwc_vg_foreach_lv(lv, vg)
		if (used && !at->volume[0] && lvwc_lv_has_flag(lv, "VISIBLE") &&
		    lvwc_lv_extents_on(lv, pv) == used)
			judge_lv(at, lv, used);
	/* A missing PV does not learn of a change, and would come back to a damaged group. */
	lvwc_vg_foreach_lv(lv, vg) {
		if (at->standing != LVWC_STANDING_UNUSED || !lvwc_lv_unseen_pv(lv))
			continue;
		at->standing = LVWC_STANDING_STRANDED;
		lvwc_append(at->why, sizeof(at->why), ", and %s lacks its PV %s",
			    lvwc_full_name(lv), lvwc_lv_unseen_pv(lv)->name);
	}
}

static void judge_by_vg(struct lvwc_surveyed *at, struct lvwc_vg *vg)
{
	const struct lvwc_found_partition *partition = &at->partition;
	const struct lvwc_lv *owner = lvwc_vg_find_lv_by_id(vg, partition->entry.owner);
	const struct lvwc_pv *pv =
		partition->device.number ? lvwc_vg_find_pv_on(vg, partition->device.number) : NULL;

	at->owner_exists |= owner != NULL;
	if (pv)
		judge_pv(at, vg, pv);
	else if (at->standing || !owner)
		return;
	else if (lvwc_lv_is_cached(owner) && lvwc_lv_unseen_pv(lvwc_cached_cachevol(owner)))
		judge(at, LVWC_STANDING_IN_USE, "may be the missing PV of the cache of %s",
		      lvwc_full_name(lvwc_lv_as_named(owner)));
	else if (partition->device.number && lvwc_is_outdated_pv(vg, partition->path))
		judge(at, LVWC_STANDING_UNUSED, "has left the volume group %s", vg->name);
}

/* lvm empties the metadata area of a PV only when it has removed all that was on it. */
static void judge_by_contents(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt,
			      struct lvwc_surveyed *at)
{
	struct lvwc_pv_on_disk on_disk = { 0 };
	struct lvwc_contents contents;
	const struct lvwc_copy *copy;

	if (at->partition.device.number)
		(void)lvwc_pv_read_path(ctx, at->partition.path, &on_disk);
	copy = lvwc_pv_newest_copy(&on_disk);
	if (copy)
		judge(at, LVWC_STANDING_IN_USE,
		      "is a PV of the volume group %s, which LVM does not show here",
		      copy->summary.name);
	else if (on_disk.areas[0].usable && !on_disk.damage[0])
		judge(at, LVWC_STANDING_UNUSED, "is a PV of no volume group");
	else if (lvwc_partition_contents(ctx, gpt, &at->partition.entry, &contents) < 0)
		judge(at, LVWC_STANDING_IN_USE, "cannot be examined: %s", lvwc_ctx_error(ctx));
	else if (!contents.signatures[0])
		judge(at, LVWC_STANDING_UNUSED, "is blank");
	else
		judge(at,
		      strcmp(contents.signatures, LVWC_DIRTY_CACHE_WORDS) == 0
			      ? LVWC_STANDING_STRANDED
			      : LVWC_STANDING_IN_USE,
		      "holds %s", contents.signatures);
}

/* Stock LVM can drop a dirty cache, whose blocks restoring the metadata would give back. */
static void judge_dropped_cache(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt,
				struct lvwc_surveyed *at)
{
	struct lvwc_contents contents;

	if (lvwc_partition_contents(ctx, gpt, &at->partition.entry, &contents) == 0 &&
	    !strstr(contents.signatures, LVWC_DIRTY_CACHE_WORDS))
		return;
	at->standing = LVWC_STANDING_STRANDED;
	lvwc_append(at->why, sizeof(at->why),
		    ", but may hold blocks that its volume lacks; see lvwc-history(8)");
}

int lvwc_survey_partitions(struct lvwc_ctx *ctx, struct dm_pool *pool, dev_t disk,
			   struct lvwc_surveyed **out)
{
	struct lvwc_surveyed **end = out;
	const char *const *names;
	struct lvwc_gpt gpt;
	size_t count = 0;

	*out = NULL;
	LVWC_TRY(lvwc_gpt_read(ctx, disk, &gpt));
	for (size_t i = 0; i < gpt.count; i++) {
		if (!gpt.partitions[i].is_ours)
			continue;
		*end = dm_pool_zalloc(pool, sizeof(**end));
		if (!*end)
			return lvwc_fail_memory(ctx);
		lvwc_partition_describe(&gpt, &gpt.partitions[i], &(*end)->partition);
		(*end)->label = lvwc_read_label_mark(ctx, (*end)->partition.path);
		end = &(*end)->next;
	}
	if (*out)
		LVWC_TRY(lvwc_scan_vg_names(ctx, &names, &count));
	for (size_t i = 0; i < count; i++) {
		LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

		/* The labels of its partitions then show that they are in use. */
		if (lvwc_vg_open(ctx, names[i], LVWC_VG_SHARED, &vg) < 0) {
			LVWC_TRY(lvwc_check_interrupt(ctx));
			continue;
		}
		for (struct lvwc_surveyed *at = *out; at; at = at->next)
			judge_by_vg(at, vg);
	}
	for (struct lvwc_surveyed *at = *out; at; at = at->next) {
		if (!at->standing)
			judge_by_contents(ctx, &gpt, at);
		if (at->standing == LVWC_STANDING_UNUSED && at->owner_exists)
			judge_dropped_cache(ctx, &gpt, at);
	}
	return 0;
}
