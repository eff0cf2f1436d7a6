/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lvs/rows.h"

#include <string.h>

#include "activate/query.h"
#include "core/log.h"
#include "metadata/import.h"
#include "metadata/label_scan.h"
#include "metadata/open.h"
#include "metadata/refusals.h"
#include "report/targets.h"
#include "segment/cachevol.h"
#include "segment/layers.h"
#include "segment/settings_store.h"

struct reader {
	struct lvwc_lvs_request *request;
	struct lvwc_ctx *ctx;
	struct lvwc_inventory *inventory;
	struct lvwc_targets targets;
	bool per_segment;
	bool has_kernel;
};

/* Keeps the context's error for the end, so that the other volumes are still listed. */
static void note_failure(struct reader *reader, int code)
{
	struct lvwc_inventory *inventory = reader->inventory;

	lvwc_append(inventory->failures, sizeof(inventory->failures), "%s%s",
		    inventory->failure ? "; " : "", lvwc_ctx_error(reader->ctx));
	inventory->failure = code;
}

static int read_facts(const struct reader *reader, const struct lvwc_lv *lv,
		      struct lvwc_cache_facts *facts)
{
	struct lvwc_ctx *ctx = lv->vg->ctx;
	struct lvwc_dm_device device = { 0 };
	struct lvwc_instance instance;
	int rc = reader->has_kernel ? lvwc_find_volume_device(lv, &device) : 0;

	if (rc == 0 && device.exists)
		rc = lvwc_dm_instance(ctx, &device, &instance);
	if (rc > 0) {
		lvwc_facts_from_instance(ctx, &instance, facts);
		return 0;
	}
	if (rc == 0)
		rc = lvwc_settings_import(lv, &facts->settings);
	/* A cachevol that mixes DAX and other devices has no mode. Its other fields still show. */
	if (rc == 0 && lvwc_cachevol_mode(lvwc_cached_cachevol(lv), &facts->mode) < 0)
		facts->mode = LVWC_MODE_UNKNOWN;
	return rc;
}

static int append_row(struct reader *reader, struct dm_list *rows, struct lvwc_row row)
{
	struct lvwc_row *copy = dm_pool_alloc(reader->request->pool, sizeof(*copy));

	if (!copy)
		return lvwc_fail_memory(reader->ctx);
	*copy = row;
	copy->pool = reader->request->pool;
	dm_list_add(rows, &copy->list);
	return 0;
}

static int list_lv(struct reader *reader, const struct lvwc_lv *lv,
		   const struct lvwc_cache_facts *cache)
{
	struct lvwc_row row = { .lv = lv, .cache = cache };
	int rc = 0;

	if (!reader->per_segment)
		return append_row(reader, &reader->inventory->rows, row);
	for (row.segment = lv->node->child; rc == 0 && row.segment; row.segment = row.segment->sib)
		if (!row.segment->v && row.segment->child)
			rc = append_row(reader, &reader->inventory->rows, row);
	return rc;
}

static int list_layers(struct reader *reader, struct lvwc_lv *lv,
		       const struct lvwc_cache_facts *cache)
{
	const struct lvwc_lv *bearer = lvwc_lv_cache_bearer(lv);
	int rc = bearer == lv ? 0 : list_lv(reader, bearer, cache);

	if (rc == 0)
		rc = list_lv(reader, lvwc_cached_origin(bearer), NULL);
	return rc < 0 ? rc : list_lv(reader, lvwc_cached_cachevol(bearer), NULL);
}

static bool is_listed(const struct reader *reader, const struct lvwc_lv *lv,
		      const struct lvwc_cache_facts *cache, bool vg_is_ours)
{
	const enum lvwc_match match = lvwc_targets_match(&reader->targets, lv);

	if (match == LVWC_MATCH_NONE || match == LVWC_MATCH_LV)
		return match == LVWC_MATCH_LV;
	if (!reader->request->caches_only)
		return reader->request->options.all || lvwc_lv_has_flag(lv, "VISIBLE");
	/* A thin pool stands for its data LV. */
	return cache && !lvwc_ends_with(lv->name, "_tdata") &&
	       (vg_is_ours || match == LVWC_MATCH_VG || cache->running);
}

static int read_lv(struct reader *reader, struct lvwc_lv *lv, bool vg_is_ours)
{
	const struct lvwc_lvs_request *request = reader->request;
	const struct lvwc_lv *bearer = lvwc_lv_cache_bearer(lv);
	struct lvwc_cache_facts *cache = NULL;
	int rc = 0;

	/* An LV of this type only ties an old-style snapshot to its origin. */
	if (strcmp(lvwc_lv_type(lv), "snapshot") == 0) {
		reader->inventory->differs_from_stock = true;
		return 0;
	}
	if (lvwc_lv_is_cached(bearer)) {
		cache = dm_pool_zalloc(request->pool, sizeof(*cache));
		rc = cache ? read_facts(reader, bearer, cache) : lvwc_fail_memory(reader->ctx);
		if (rc == 0)
			rc = append_row(reader, &reader->inventory->caches,
					(struct lvwc_row){ .lv = lv, .cache = cache });
	}
	if (rc < 0 || !is_listed(reader, lv, cache, vg_is_ours))
		return rc;
	rc = list_lv(reader, lv, cache);
	if (rc < 0 || !cache || !request->caches_only)
		return rc;
	if (cache->status.error)
		lvwc_warn(reader->ctx, "the cache of %s/%s has failed; see lvwc status",
			  lv->vg->name, lv->name);
	return request->options.all ? list_layers(reader, lv, cache) : 0;
}

static void check_named_lvs(struct reader *reader, struct lvwc_vg *vg)
{
	for (size_t i = 0; i < reader->targets.count; i++) {
		const struct lvwc_volume_name *name = &reader->targets.items[i].name;
		struct lvwc_lv *lv;
		int rc;

		if (!name->lv[0] || strcmp(name->vg, vg->name) != 0)
			continue;
		rc = lvwc_vg_need_lv(vg, name->lv, &lv);
		if (rc < 0)
			note_failure(reader, rc);
	}
}

static int read_vg(struct reader *reader, const char *name)
{
	struct lvwc_inventory *inventory = reader->inventory;
	struct lvwc_vg *vg = NULL;
	bool ours;
	int rc = lvwc_vg_open(reader->ctx, name, LVWC_VG_SHARED, &vg);

	if (rc < 0 && rc != -EINTR && rc != -ENOMEM) {
		note_failure(reader, rc);
		return 0;
	}
	if (rc < 0)
		return rc;
	inventory->vgs[inventory->vg_count++] = vg;
	ours = vg->on_images || lvwc_vg_check_usable(vg) == 0;
	inventory->differs_from_stock |= !ours;
	for (size_t i = 0; i < vg->pv_count; i++)
		inventory->differs_from_stock |= vg->pvs[i].missing;
	check_named_lvs(reader, vg);
	for (struct lvwc_lv *lv = vg->lvs; rc == 0 && lv; lv = lv->next)
		rc = read_lv(reader, lv, ours);
	lvwc_vg_unlock(vg);
	return rc;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(names[i], name) == 0)
			return true;
	return false;
}

static bool is_per_segment(const struct lvwc_term *term)
{
	return term->field && term->field->per_segment;
}

int lvwc_inventory_read(struct lvwc_lvs_request *request, struct lvwc_inventory *inventory)
{
	struct reader reader = {
		.request = request,
		.ctx = request->ctx,
		.inventory = inventory,
		.per_segment = lvwc_request_find(request, is_per_segment) != NULL,
	};
	const char *const *scanned = NULL;
	const char **names;
	size_t count = 0;
	int rc = lvwc_targets_parse(request->ctx, request->pool, request->options.volumes,
				    &reader.targets);

	dm_list_init(&inventory->rows);
	dm_list_init(&inventory->caches);
	if (rc == 0 && !request->on_images)
		rc = lvwc_dm_available(request->ctx);
	reader.has_kernel = rc > 0;
	if (rc >= 0)
		rc = lvwc_scan_vg_names(request->ctx, &scanned, &count);
	if (rc < 0)
		return rc;
	if (reader.targets.count > 0 && !reader.targets.tag)
		count = 0;

	const size_t room = (count + reader.targets.count + 1) * sizeof(void *);

	names = dm_pool_alloc(request->pool, room);
	inventory->vgs = dm_pool_alloc(request->pool, room);
	if (!names || !inventory->vgs)
		return lvwc_fail_memory(request->ctx);
	for (size_t i = 0; i < count; i++)
		names[i] = scanned[i];
	for (size_t i = 0; i < reader.targets.count; i++)
		if (!reader.targets.items[i].tag &&
		    !is_among(reader.targets.items[i].name.vg, names, count))
			names[count++] = reader.targets.items[i].name.vg;
	for (size_t i = 0; rc == 0 && i < count; i++)
		rc = read_vg(&reader, names[i]);
	return rc;
}

void lvwc_inventory_release(struct lvwc_inventory *inventory)
{
	while (inventory->vg_count > 0)
		lvwc_vg_release(&inventory->vgs[--inventory->vg_count]);
}
