/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the volumes that names, volume groups, tags and a selection stand for. */
#include <string.h>

#include "core/log.h"
#include "core/text.h"
#include "dm/query.h"
#include "format/metadata/import.h"
#include "format/metadata/on_device.h"
#include "format/metadata/open.h"
#include "format/metadata/refusals.h"
#include "format/segment/layers.h"
#include "format/segment/transit_tags.h"
#include "report/targets.h"
#include "system/lvm/command.h"
#include "system/lvm/config_load.h"

struct entry {
	struct dm_list list;
	struct lvwc_listed_volume volume;
};

struct listing {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct lvwc_targets targets;
	bool only_caches;
	struct dm_hash_table *selected; /* NULL without a selection */
	struct dm_list entries;
};

static void listing_release(struct listing *listing)
{
	lvwc_hash_release(&listing->selected);
	lvwc_pool_release(&listing->pool);
}

static int read_selection(struct listing *listing, const char *selection)
{
	const struct lvwc_report_options options = {
		.struct_size = sizeof(options),
		.fields = (const char *const[]){ "lv_full_name", NULL },
		.select = selection,
		.format = "basic",
		.all = true,
		.noheadings = true,
	};
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	char *rest = NULL;

	LVWC_TRY(lvwc_report_lvs(listing->ctx, &options, &output));
	listing->selected = dm_hash_create(1024);
	if (!listing->selected)
		return lvwc_fail_memory(listing->ctx);
	/* report/prefixes may wrap each name as LVM2_LV_FULL_NAME='vg/lv'. */
	for (char *name = strtok_r(output, " \n='", &rest); name;
	     name = strtok_r(NULL, " \n='", &rest))
		if (!dm_hash_insert(listing->selected, name, listing))
			return lvwc_fail_memory(listing->ctx);
	return 0;
}

static enum lvwc_cache_kind cache_kind(struct lvwc_lv *lv)
{
	const struct lvwc_lv *bearer = lvwc_lv_cache_bearer(lv);

	if (lvwc_lv_is_cached(bearer))
		return LVWC_CACHE_WRITECACHE;
	/* This matches both "cache" and "cache-pool". */
	return lvwc_starts_with(lvwc_lv_type(bearer), "cache") ? LVWC_CACHE_OTHER : LVWC_CACHE_NONE;
}

/* A detach that was killed after its commit leaves tags, or the device of the origin. */
static bool is_half_detached(const struct lvwc_lv *lv)
{
	const struct lvwc_vg *vg = lv->vg;
	const char *name =
		dm_build_dm_name(vg->pool, vg->name, lvwc_origin_name(lv->name).text, NULL);
	struct lvwc_dm_device origin;

	return lvwc_lv_has_leftovers(lv) ||
	       (name && !vg->on_images && lvwc_dm_available(vg->ctx) == 1 &&
		lvwc_dm_find_name(vg->ctx, name, &origin) == 0 && origin.exists);
}

/* `device` is the cache device that a target names, or 0. */
static bool has_wanted_cache(const struct listing *listing, const struct lvwc_lv *bearer,
			     dev_t device)
{
	if (lvwc_lv_is_cached(bearer))
		return !device || lvwc_has_pv_on(bearer->vg, lvwc_cached_cachevol(bearer), device);
	if (!listing->only_caches)
		return false;
	/* A partition that is being given back may have left the VG. */
	return lvwc_lv_tag(bearer, LVWC_TAG_RELEASE, 0) ||
	       ((!device || lvwc_has_pv_on(bearer->vg, NULL, device)) && is_half_detached(bearer));
}

static bool is_cached_on_target(const struct listing *listing, const struct lvwc_lv *bearer)
{
	const struct lvwc_targets *targets = &listing->targets;

	for (const struct lvwc_target *at = targets->items; at < targets->items + targets->count;
	     at++)
		if (at->device && has_wanted_cache(listing, bearer, at->device))
			return true;
	return false;
}

static int add_if_wanted(struct listing *listing, struct lvwc_lv *lv)
{
	const enum lvwc_match match = lvwc_targets_match(&listing->targets, lv);
	const struct lvwc_lv *bearer = lvwc_lv_cache_bearer(lv);
	const bool named = match == LVWC_MATCH_LV;
	const char *name = lvwc_full_name(lv);
	struct entry *entry;

	if ((!named && !lvwc_lv_has_flag(lv, "VISIBLE")) ||
	    (listing->selected && !dm_hash_lookup(listing->selected, name)))
		return 0;
	if (match == LVWC_MATCH_NONE
		    ? !is_cached_on_target(listing, bearer)
		    : listing->only_caches && !named && !has_wanted_cache(listing, bearer, 0))
		return 0;

	entry = dm_pool_zalloc(listing->pool, sizeof(*entry));
	if (!entry)
		return lvwc_fail_memory(listing->ctx);
	entry->volume.name = dm_pool_strdup(listing->pool, name);
	entry->volume.cache = cache_kind(lv);
	entry->volume.named = named;
	if (lvwc_lv_is_cached(bearer))
		entry->volume.disk = lvwc_lv_first_disk(lvwc_cached_origin(bearer));
	dm_list_add(&listing->entries, &entry->list);
	return entry->volume.name ? 0 : lvwc_fail_memory(listing->ctx);
}

static int add_vg(const char *name, void *data)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	struct listing *listing = data;
	int rc;

	LVWC_TRY(lvwc_vg_open(listing->ctx, name, LVWC_VG_SHARED, &vg));
	/* Like lvm, pass over another host's VG unless it was asked for. */
	rc = lvwc_vg_check_usable(vg);
	if (rc < 0)
		return lvwc_targets_name_vg(&listing->targets, name) ? rc : 0;

	for (size_t i = 0; i < listing->targets.count; i++)
		LVWC_TRY(lvwc_target_check(&listing->targets.items[i], vg));
	lvwc_vg_foreach_lv(lv, vg)
		LVWC_TRY(add_if_wanted(listing, lv));
	return 0;
}

static int walk(struct listing *listing, const char *const *targets, const char *selection,
		int (*visit)(const struct lvwc_listed_volume *volume, void *data), void *data)
{
	struct lvwc_ctx *ctx = listing->ctx;
	const struct entry *entry;

	LVWC_TRY(lvwc_config_load(ctx));
	dm_list_init(&listing->entries);
	listing->pool = dm_pool_create("volumes", 4096);
	if (!listing->pool)
		return lvwc_fail_memory(ctx);

	LVWC_TRY(lvwc_targets_parse(ctx, listing->pool, targets, true, &listing->targets));
	if (selection)
		LVWC_TRY(read_selection(listing, selection));
	LVWC_TRY(lvwc_targets_each_vg(ctx, &listing->targets, add_vg, listing));
	dm_list_iterate_items(entry, &listing->entries)
		LVWC_TRY(visit(&entry->volume, data));
	return 0;
}

int lvwc_volumes_walk(struct lvwc_ctx *ctx, const char *const *targets, const char *selection,
		      int (*visit)(const struct lvwc_listed_volume *volume, void *data), void *data)
{
	LVWC_AUTO(listing_release) struct listing listing = { .ctx = ctx };

	return walk(&listing, targets, selection, visit, data);
}

int lvwc_caches_walk(struct lvwc_ctx *ctx, const char *target,
		     int (*visit)(const struct lvwc_listed_volume *volume, void *data), void *data)
{
	LVWC_AUTO(listing_release) struct listing listing = { .ctx = ctx, .only_caches = true };

	return walk(&listing, (const char *const[]){ target ? target : "", NULL }, NULL, visit,
		    data);
}

int lvwc_run_lvm(struct lvwc_ctx *ctx, const char *const *args)
{
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	char *rest = NULL;

	LVWC_TRY(lvwc_stock_run(ctx, args, &output));
	for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		lvwc_notice(ctx, "%s", line + strspn(line, " "));
	return 0;
}
