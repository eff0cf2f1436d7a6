/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/snapshot.h"

#include <string.h>

#include "format/segment/layers.h"
#include "format/segment/settings_store.h"

static const struct lvwc_dm_device no_device;

int lvwc_snapshot_set_lv(struct lvwc_snapshot *snapshot, struct lvwc_lv *lv)
{
	struct lvwc_lv *pool = lvwc_lv_user(lv, "thin-pool", "pool");

	snapshot->named = pool ? pool : lv;
	snapshot->lv = lvwc_lv_cache_bearer(lv);
	snapshot->role = lvwc_volume_role(snapshot->lv);
	snapshot->cached = lvwc_lv_is_cached(snapshot->lv);
	snapshot->origin = lvwc_cached_origin(snapshot->lv);
	snapshot->cachevol = lvwc_cached_cachevol(snapshot->lv);
	snapshot->settings = (struct lvwc_settings){ 0 };
	lvwc_format(snapshot->volume, sizeof(snapshot->volume), "%s/%s", lv->vg->name,
		    snapshot->named->name);
	if (!snapshot->cached)
		return 0;
	/* Mixed devices have no mode. That stops an activation, but not a rescue. */
	lvwc_cachevol_mode(snapshot->cachevol, &snapshot->mode);
	return lvwc_settings_import(snapshot->lv, &snapshot->settings);
}

int lvwc_snapshot_add_device(struct lvwc_snapshot *snapshot, const struct lvwc_dm_device *device)
{
	struct lvwc_mapped **at = &snapshot->mapped;

	if (!device->exists)
		return 0;
	while (*at && strcmp((*at)->dm.uuid, device->uuid) != 0)
		at = &(*at)->next;
	if (!*at && !(*at = dm_pool_zalloc(snapshot->pool, sizeof(**at))))
		return lvwc_fail_memory(snapshot->ctx);
	(*at)->dm = *device;
	return 0;
}

const struct lvwc_dm_device *lvwc_device_by_uuid(const struct lvwc_snapshot *snapshot,
						 const char *uuid)
{
	for (const struct lvwc_mapped *at = snapshot->mapped; at; at = at->next)
		if (at->dm.exists && strcmp(at->dm.uuid, uuid) == 0)
			return &at->dm;
	return &no_device;
}

const struct lvwc_dm_device *lvwc_device_by_number(const struct lvwc_snapshot *snapshot,
						   dev_t number)
{
	for (const struct lvwc_mapped *at = snapshot->mapped; at; at = at->next)
		if (at->dm.exists && at->dm.number == number)
			return &at->dm;
	return &no_device;
}

const struct lvwc_dm_device *lvwc_device_of_lv(const struct lvwc_snapshot *snapshot,
					       const struct lvwc_lv *lv)
{
	char id[LVWC_ID_SIZE];

	for (const struct lvwc_mapped *at = snapshot->mapped; at; at = at->next)
		if (at->dm.exists && lvwc_uuid_lv_id(lv->vg, at->dm.uuid, id) &&
		    strcmp(id, lv->id) == 0)
			return &at->dm;
	return &no_device;
}

static const struct lvwc_dm_device *layer_device(const struct lvwc_snapshot *snapshot,
						 const struct lvwc_lv *lv, enum lvwc_role role)
{
	struct lvwc_mapping mapping;

	lvwc_mapping_init(&mapping, lv->vg, lv->name, lv->id, role);
	return lvwc_device_by_uuid(snapshot, mapping.uuid);
}

/* What a killed command left has a UUID that no metadata knows, so it goes by its name. */
static const struct lvwc_dm_device *leftover_origin_device(const struct lvwc_snapshot *snapshot)
{
	struct lvwc_mapping mapping;

	lvwc_mapping_init(&mapping, snapshot->vg, lvwc_origin_name(snapshot->lv->name).text, "",
			  LVWC_ROLE_ORIGIN);
	for (const struct lvwc_mapped *at = snapshot->mapped; at; at = at->next)
		if (at->dm.exists && strcmp(at->dm.name, mapping.name) == 0)
			return &at->dm;
	return &no_device;
}

void lvwc_snapshot_link_devices(struct lvwc_snapshot *snapshot)
{
	const struct lvwc_table_line *line = &snapshot->instance.line;

	if (!snapshot->device || !snapshot->device->exists)
		snapshot->device = &no_device;
	snapshot->active = snapshot->device->live_table;
	snapshot->origin_device = snapshot->cache_device = &no_device;
	if (snapshot->running)
		snapshot->origin_device = lvwc_device_by_number(snapshot, line->origin);
	else if (snapshot->cached)
		snapshot->origin_device =
			layer_device(snapshot, snapshot->origin, LVWC_ROLE_ORIGIN);
	else if (snapshot->lv)
		snapshot->origin_device = leftover_origin_device(snapshot);
	if (snapshot->cached)
		snapshot->cache_device =
			layer_device(snapshot, snapshot->cachevol, LVWC_ROLE_CACHEVOL);
	snapshot->cache_is_live = snapshot->running && snapshot->cache_device->exists &&
				  snapshot->cache_device->number == line->cache;
}

struct lvwc_lv *lvwc_origin_or_self(const struct lvwc_snapshot *snapshot)
{
	return snapshot->cached ? snapshot->origin : snapshot->lv;
}

const struct lvwc_pv *lvwc_pv_that_origin_lacks(const struct lvwc_snapshot *snapshot)
{
	const struct lvwc_lv *origin = lvwc_origin_or_self(snapshot);

	return lvwc_lv_is_linear_or_striped(origin) ? lvwc_lv_unseen_pv(origin) : NULL;
}

unsigned lvwc_sector_size_now(const struct lvwc_snapshot *snapshot)
{
	if (snapshot->active && snapshot->sector_size)
		return snapshot->sector_size;
	return snapshot->cached ? snapshot->settings.block_size : lvwc_lv_sector_size(snapshot->lv);
}

void lvwc_facts_mark_known(struct lvwc_facts *facts, enum lvwc_fact fact, const char *about)
{
	facts->known[fact] = true;
	lvwc_format(facts->about[fact], sizeof(facts->about[fact]), "%s", about);
}
