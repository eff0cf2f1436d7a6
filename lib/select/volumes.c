/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the volumes that names, volume groups, tags and a selection stand for. */
#include <string.h>

#include "core/log.h"
#include "lvm/command.h"
#include "lvm/config_load.h"
#include "metadata/import.h"
#include "metadata/label_scan.h"
#include "metadata/open.h"
#include "metadata/refusals.h"
#include "report/targets.h"
#include "segment/layers.h"

struct entry {
	struct dm_list list;
	struct lvwc_listed_volume volume;
};

struct listing {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct lvwc_targets targets;
	struct dm_hash_table *selected; /* NULL without a selection */
	struct dm_hash_table *vgs_read;
	struct dm_list entries;
};

static void listing_release(struct listing *listing)
{
	if (listing->selected)
		dm_hash_destroy(listing->selected);
	if (listing->vgs_read)
		dm_hash_destroy(listing->vgs_read);
	if (listing->pool)
		dm_pool_destroy(listing->pool);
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

static int add_if_wanted(struct listing *listing, struct lvwc_lv *lv)
{
	const enum lvwc_match match = lvwc_targets_match(&listing->targets, lv);
	const bool named = match == LVWC_MATCH_LV;
	char name[2 * LVWC_NAME_SIZE];
	struct entry *entry;

	lvwc_format(name, sizeof(name), "%s/%s", lv->vg->name, lv->name);
	if (match == LVWC_MATCH_NONE || (!named && !lvwc_lv_has_flag(lv, "VISIBLE")) ||
	    (listing->selected && !dm_hash_lookup(listing->selected, name)))
		return 0;

	entry = dm_pool_zalloc(listing->pool, sizeof(*entry));
	if (!entry)
		return lvwc_fail_memory(listing->ctx);
	entry->volume.name = dm_pool_strdup(listing->pool, name);
	entry->volume.cache = cache_kind(lv);
	entry->volume.named = named;
	dm_list_add(&listing->entries, &entry->list);
	return entry->volume.name ? 0 : lvwc_fail_memory(listing->ctx);
}

static int add_vg(struct listing *listing, const char *name, bool named)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	int rc;

	if (dm_hash_lookup(listing->vgs_read, name))
		return 0;
	if (!dm_hash_insert(listing->vgs_read, name, listing))
		return lvwc_fail_memory(listing->ctx);
	LVWC_TRY(lvwc_vg_open(listing->ctx, name, LVWC_VG_SHARED, &vg));
	/* Like lvm, pass over another host's VG unless it was asked for. */
	rc = lvwc_vg_check_usable(vg);
	if (rc < 0)
		return named ? rc : 0;

	for (size_t i = 0; i < listing->targets.count; i++)
		LVWC_TRY(lvwc_target_check(&listing->targets.items[i], vg));
	lvwc_vg_foreach_lv(lv, vg)
		LVWC_TRY(add_if_wanted(listing, lv));
	return 0;
}

static int add_vgs(struct listing *listing)
{
	const char *const *names = NULL;
	size_t count = 0;

	for (size_t i = 0; i < listing->targets.count; i++)
		if (!listing->targets.items[i].tag)
			LVWC_TRY(add_vg(listing, listing->targets.items[i].name.vg, true));
	if (listing->targets.count == 0 || listing->targets.tag)
		LVWC_TRY(lvwc_scan_vg_names(listing->ctx, &names, &count));
	for (size_t i = 0; i < count; i++)
		LVWC_TRY(add_vg(listing, names[i], false));
	return 0;
}

int lvwc_volumes_walk(struct lvwc_ctx *ctx, const char *const *targets, const char *selection,
		      int (*visit)(const struct lvwc_listed_volume *volume, void *data), void *data)
{
	LVWC_AUTO(listing_release) struct listing listing = { .ctx = ctx };
	const struct entry *entry;

	LVWC_TRY(lvwc_config_load(ctx));
	dm_list_init(&listing.entries);
	listing.pool = dm_pool_create("volumes", 4096);
	listing.vgs_read = dm_hash_create(16);
	if (!listing.pool || !listing.vgs_read)
		return lvwc_fail_memory(ctx);

	LVWC_TRY(lvwc_targets_parse(ctx, listing.pool, targets, &listing.targets));
	if (selection)
		LVWC_TRY(read_selection(&listing, selection));
	LVWC_TRY(add_vgs(&listing));
	dm_list_iterate_items(entry, &listing.entries)
		LVWC_TRY(visit(&entry->volume, data));
	return 0;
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
