/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/status/absent_side.h"

#include <fcntl.h>
#include <string.h>

#include "core/bounded.h"
#include "core/clock.h"
#include "dm/query.h"
#include "format/contents/md_superblock.h"
#include "format/contents/signatures.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/open.h"
#include "format/segment/layers.h"
#include "report/status/array_above.h"
#include "system/device/array.h"
#include "system/device/hardware.h"
#include "system/device/holder.h"
#include "system/device/presence.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

/* This is well within the time that lvwc health allows itself. */
#define PATIENCE_MS 6000

struct search {
	struct lvwc_ctx *ctx;
	const struct lvwc_array_above *array;
	struct lvwc_md_superblock md; /* of the side that the array has */
	struct lvwc_array_side *found;
	unsigned guesses;
};

static int open_device(struct lvwc_ctx *ctx, dev_t device, struct lvwc_volume **out)
{
	const struct lvwc_path path = lvwc_stack_name(device);
	const int fd = open(path.text, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -EIO : lvwc_volume_open_fd(ctx, "a side", fd, out);
}

static void describe_inactive(const struct lvwc_lv *lv, struct lvwc_array_side *side)
{
	const bool is_cached = lvwc_lv_is_cached(lv);
	const struct lvwc_lv *origin = is_cached ? lvwc_cached_origin(lv) : lv;
	const struct lvwc_pv *unseen = lvwc_lv_unseen_pv(origin);

	*side = (struct lvwc_array_side){ .is_cached = is_cached };
	lvwc_format(side->name.vg, sizeof(side->name.vg), "%s", lv->vg->name);
	lvwc_format(side->name.lv, sizeof(side->name.lv), "%s", lv->name);
	lvwc_format(side->path, sizeof(side->path), "/dev/%s", lvwc_full_name(lv));
	if (unseen && lvwc_lv_is_linear_or_striped(origin))
		side->state = LVWC_SIDE_LOST_ORIGIN;
	else if (!is_cached)
		side->state = LVWC_SIDE_HAS_NO_CACHE;
	else if (lvwc_lv_is_linear_or_striped(lvwc_cached_cachevol(lv)) &&
		 (unseen = lvwc_lv_unseen_pv(lvwc_cached_cachevol(lv))))
		side->state = LVWC_SIDE_LOST_CACHE;
	if (unseen && side->state >= LVWC_SIDE_LOST_CACHE)
		lvwc_format(side->why, sizeof(side->why), "the PV of its %s, %s, is missing",
			    side->state == LVWC_SIDE_LOST_CACHE ? "cache" : "origin", unseen->name);
}

/*
 * md rewrites its superblock so often that it may never have left the cache. Where that cannot be
 * read, a cached volume of the same size, with nothing else on it, is the best that can be told.
 */
static bool may_be_side(struct search *search, const struct lvwc_lv *lv,
			const struct lvwc_array_side *side, struct lvwc_volume *volume)
{
	struct lvwc_contents contents;

	if (!side->is_cached || (side->is_active && !side->why[0]) ||
	    lvwc_lv_sectors(lv) * LVWC_SECTOR != search->array->member_bytes)
		return false;
	return side->state == LVWC_SIDE_LOST_ORIGIN ||
	       (volume && lvwc_probe_contents(search->ctx, volume, LVWC_SECTOR, &contents) == 0 &&
		!contents.signatures[0]);
}

static void compare_superblocks(const struct lvwc_md_superblock *ours,
				const struct lvwc_md_superblock *theirs,
				struct lvwc_array_side *side)
{
	/* An origin under a cache may have a superblock from long ago. */
	const bool is_current = !side->is_cached || (side->is_active && !side->why[0]);

	if (theirs->is_marked)
		return;
	side->ran_alone = ours->number < 64 && theirs->left_numbers >> ours->number & 1;
	/* md itself takes a difference of one for none. */
	side->is_newer = theirs->events > ours->events + 1 || (side->ran_alone && is_current);
}

/* Gives whether the LV is certain to be a side. */
static bool examine(struct search *search, const struct lvwc_lv *lv)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_md_superblock md = { 0 };
	struct lvwc_dm_device device;
	struct lvwc_array_side side;

	if (!lvwc_lv_has_flag(lv, "VISIBLE") ||
	    !(lvwc_lv_is_cached(lv) || lvwc_lv_is_linear_or_striped(lv)) ||
	    lvwc_lv_user(lv, "snapshot", "cow_store") || lvwc_find_volume_device(lv, &device) < 0 ||
	    (device.exists && lvwc_stack_has_holder(device.number)))
		return false;
	if (device.live_table)
		lvwc_describe_side(search->ctx, device.number, &side);
	else
		describe_inactive(lv, &side);
	for (size_t i = 0; i < lv->vg->pv_count; i++)
		side.lacks_pv |= !lv->vg->pvs[i].device;
	if ((side.is_active && !side.why[0]
		     ? open_device(search->ctx, device.number, &volume)
		     : lvwc_volume_open_lv(side.is_cached ? lvwc_cached_origin(lv) : lv, false,
					   &volume)) == 0)
		(void)lvwc_md_superblock_read(volume, &md);

	if (md.is_side && memcmp(md.uuid, search->md.uuid, sizeof(md.uuid)) == 0) {
		compare_superblocks(&search->md, &md, &side);
		*search->found = side;
		return true;
	}
	if (!md.is_side && may_be_side(search, lv, &side, volume)) {
		side.is_a_guess = true;
		*search->found = search->guesses++ ? (struct lvwc_array_side){ 0 } : side;
	}
	return false;
}

static void search_groups(void *data, void *answer)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *member = NULL;
	struct search *search = data;
	const char *const *names;
	size_t count;

	search->found = answer;
	lvwc_ctx_set_log(search->ctx, NULL, NULL);
	lvwc_ctx_rescan(search->ctx);
	if (open_device(search->ctx, search->array->member, &member) < 0 ||
	    lvwc_md_superblock_read(member, &search->md) < 0 || !search->md.is_side ||
	    lvwc_scan_vg_names(search->ctx, &names, &count) < 0)
		return;
	for (size_t i = 0; i < count; i++) {
		LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

		if (lvwc_vg_open(search->ctx, names[i], LVWC_VG_SHARED, &vg) < 0)
			continue;
		lvwc_vg_unlock(vg);
		lvwc_vg_foreach_lv(lv, vg)
			if (examine(search, lv))
				return;
	}
}

/* lvm reads every array, and a read that meets persistent memory that is gone crashes the kernel.
 */
static bool arrays_can_be_read(void)
{
	lvwc_foreach_device(at, LVWC_EVERY_DEVICE, 0) {
		const dev_t array = lvwc_array_holding(at.device);

		if (array && lvwc_member_state(array, at.device) != LVWC_MEMBER_FAULTY &&
		    (lvwc_device_is_dead(at.device) || lvwc_stack_is_suspended(at.device)))
			return false;
	}
	return true;
}

static bool is_blank(struct lvwc_ctx *ctx, const char *path)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_contents contents;

	return lvwc_volume_open_fd(ctx, path, lvwc_open_unused(ctx, path, false), &volume) == 0 &&
	       lvwc_probe_contents(ctx, volume, LVWC_SECTOR, &contents) == 0 && contents.blank;
}

static bool serves_sound_side(const struct lvwc_array_above *array, dev_t device)
{
	char shared[LVWC_NODE_SIZE];

	lvwc_foreach_device(at, LVWC_MEMBERS_OF, array->number)
		if (at.device != array->lost.member &&
		    lvwc_find_shared_hardware(device, at.device, shared))
			return true;
	return false;
}

static void find_free_device(struct lvwc_ctx *ctx, struct lvwc_cache_status *cache)
{
	char *path = cache->hardware.array.free_device;
	struct lvwc_pmem_list *list;
	const struct lvwc_pmem *pmem;

	if (cache->facts.mode != LVWC_MODE_PMEM || lvwc_pmem_list(ctx, 0, &list) < 0)
		return;
	for (size_t i = 0; !path[0] && (pmem = lvwc_pmem_get(list, i)); i++)
		if (pmem->number && lvwc_device_is_dax(pmem->number) && !pmem->volatile_why &&
		    pmem->health <= LVWC_PMEM_UNKNOWN && pmem->bad_blocks <= 0 &&
		    pmem->size_bytes > (int64_t)cache->facts.cachevol_bytes &&
		    !serves_sound_side(&cache->hardware.array, pmem->number) &&
		    is_blank(ctx, pmem->device))
			lvwc_format(path, LVWC_NODE_SIZE, "%s", pmem->device);
	lvwc_pmem_list_free(list);
}

void lvwc_find_absent_sides(struct lvwc_ctx *ctx, struct lvwc_status *status)
{
	const uint64_t deadline_ms = lvwc_now_ms() + PATIENCE_MS;

	for (size_t i = 0; i < status->cache_count; i++) {
		struct lvwc_array_above *array = &status->caches[i]->hardware.array;
		struct search search = { .ctx = ctx, .array = array };
		const bool lacks_side = lvwc_array_lacks_side(array);

		if (lacks_side || array->uncached.path[0])
			find_free_device(ctx, status->caches[i]);
		if (lacks_side && !array->lost.path[0] && arrays_can_be_read())
			lvwc_run_bounded(search_groups, &search, &array->lost, sizeof(array->lost),
					 deadline_ms);
	}
}
