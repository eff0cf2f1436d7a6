/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/lvs/rows.h"

#include <stdlib.h>
#include <string.h>

#include "core/log.h"
#include "dm/query.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/open.h"
#include "format/metadata/refusals.h"
#include "format/segment/cachevol.h"
#include "format/segment/layers.h"
#include "format/segment/settings_store.h"
#include "report/status/reading.h"
#include "report/targets.h"

struct reader {
	struct lvwc_lvs_request *request;
	struct lvwc_ctx *ctx;
	struct lvwc_inventory *inventory;
	struct lvwc_targets targets;
	bool has_kernel;
};

/* Keeps the context's error, if `rc` is one, so that the other volumes are still listed. */
static void note_failure(struct reader *reader, int rc)
{
	struct lvwc_inventory *inventory = reader->inventory;

	if (rc == 0)
		return;
	lvwc_append(inventory->failures, sizeof(inventory->failures), "%s%s",
		    inventory->failure ? "; " : "", lvwc_ctx_error(reader->ctx));
	inventory->failure = rc;
}

static void add_health(const struct reader *reader, dev_t number, struct lvwc_cache_facts *facts)
{
	const struct lvwc_status *status = reader->inventory->status;
	const struct lvwc_cache_status *cache;

	for (size_t i = 0; status && (cache = lvwc_status_cache(status, i)); i++) {
		if (cache->number != number)
			continue;
		facts->health = cache->facts.health;
		facts->health_unknown = cache->facts.health_unknown;
		facts->array = cache->facts.array;
		memcpy(facts->lost_devices, cache->facts.lost_devices, sizeof(facts->lost_devices));
		/* The column has room only for the condition's code. */
		if (facts->lost_devices[0])
			lvwc_warn(reader->ctx, "%s has lost %s; see \"lvwc status %s\"",
				  cache->volume, facts->lost_devices, cache->volume);
	}
}

static int read_facts(const struct reader *reader, const struct lvwc_lv *lv,
		      struct lvwc_cache_facts *facts)
{
	struct lvwc_dm_device device = { 0 };
	struct lvwc_instance instance;
	int rc = reader->has_kernel ? lvwc_find_volume_device(lv, &device) : 0;

	if (rc == 0 && device.exists)
		rc = lvwc_dm_instance(reader->ctx, &device, &instance);
	if (rc > 0) {
		lvwc_facts_from_instance(reader->ctx, &device, &instance, facts);
		add_health(reader, device.number, facts);
		return 0;
	}
	facts->cachevol_bytes = lvwc_lv_sectors(lvwc_cached_cachevol(lv)) * LVWC_SECTOR;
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

	if (!reader->request->per_segment)
		return append_row(reader, &reader->inventory->rows, row);
	for (row.segment = lv->node->child; row.segment; row.segment = row.segment->sib)
		if (!row.segment->v && row.segment->child)
			LVWC_TRY(append_row(reader, &reader->inventory->rows, row));
	return 0;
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

	/* An LV of this type only ties an old-style snapshot to its origin. */
	if (strcmp(lvwc_lv_type(lv), "snapshot") == 0) {
		reader->inventory->differs_from_stock = true;
		return 0;
	}
	if (lvwc_lv_is_cached(bearer)) {
		cache = dm_pool_zalloc(request->pool, sizeof(*cache));
		if (!cache)
			return lvwc_fail_memory(reader->ctx);
		LVWC_TRY(read_facts(reader, bearer, cache));
		LVWC_TRY(append_row(reader, &reader->inventory->caches,
				    (struct lvwc_row){ .lv = lv, .cache = cache }));
	}
	if (!is_listed(reader, lv, cache, vg_is_ours))
		return 0;
	LVWC_TRY(list_lv(reader, lv, cache));
	if (!cache || !request->caches_only)
		return 0;
	if (cache->status.error)
		lvwc_warn(reader->ctx, "the cache of %s has failed; \"lvwc status\" says more",
			  lvwc_full_name(lv));
	if (!request->options.all)
		return 0;
	if (bearer != lv)
		LVWC_TRY(list_lv(reader, bearer, cache));
	LVWC_TRY(list_lv(reader, lvwc_cached_origin(bearer), NULL));
	return list_lv(reader, lvwc_cached_cachevol(bearer), NULL);
}

static int read_vg(const char *name, void *data)
{
	struct reader *reader = data;
	struct lvwc_inventory *inventory = reader->inventory;
	void *grown = reallocarray(inventory->vgs, inventory->vg_count + 1, sizeof(void *));
	struct lvwc_vg *vg = NULL;
	bool ours;
	int rc;

	if (!grown)
		return lvwc_fail_memory(reader->ctx);
	inventory->vgs = grown;
	rc = lvwc_vg_open(reader->ctx, name, LVWC_VG_SHARED, &vg);
	if (rc == -EINTR || rc == -ENOMEM)
		return rc;
	note_failure(reader, rc);
	if (rc < 0)
		return 0;
	inventory->vgs[inventory->vg_count++] = vg;
	ours = vg->on_images || lvwc_vg_check_usable(vg) == 0;
	inventory->differs_from_stock |= !ours;
	for (size_t i = 0; i < vg->pv_count; i++)
		inventory->differs_from_stock |= vg->pvs[i].missing;
	for (size_t i = 0; i < reader->targets.count; i++)
		note_failure(reader, lvwc_target_check(&reader->targets.items[i], vg));
	for (struct lvwc_lv *lv = vg->lvs; rc == 0 && lv; lv = lv->next)
		rc = read_lv(reader, lv, ours);
	lvwc_vg_unlock(vg);
	return rc;
}

int lvwc_inventory_read(struct lvwc_lvs_request *request, struct lvwc_inventory *inventory)
{
	const struct lvwc_status_options as_health = { .struct_size = sizeof(as_health),
						       .ask_dimms = true };
	struct reader reader = { .request = request, .ctx = request->ctx, .inventory = inventory };
	struct lvwc_targets *targets = &reader.targets;
	LVWC_AUTO(lvwc_report_scan_end) struct lvwc_ctx *scanner = request->ctx;
	const char *const *scanned;
	size_t count;
	int rc;

	dm_list_init(&inventory->rows);
	dm_list_init(&inventory->caches);
	LVWC_TRY(lvwc_targets_parse(reader.ctx, request->pool, request->options.volumes, false,
				    targets));
	rc = request->on_images ? 0 : lvwc_dm_available(reader.ctx);
	if (rc < 0)
		return rc;
	reader.has_kernel = rc > 0;
	LVWC_TRY(lvwc_report_scan_begin(scanner));
	if (reader.has_kernel && request->wants_health)
		note_failure(&reader, lvwc_status_read(reader.ctx, &as_health, &inventory->status));
	/* This warns of damaged devices, also when the VGs are named. */
	LVWC_TRY(lvwc_scan_vg_names(reader.ctx, &scanned, &count));
	return lvwc_targets_each_vg(reader.ctx, targets, read_vg, &reader);
}

void lvwc_inventory_release(struct lvwc_inventory *inventory)
{
	lvwc_status_free(inventory->status);
	while (inventory->vg_count > 0)
		lvwc_vg_release(&inventory->vgs[--inventory->vg_count]);
	free(inventory->vgs);
}
