/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/remap.h"

#include "dm/control.h"
#include "dm/switch.h"
#include "format/metadata/on_device.h"
#include "plan/returned.h"
#include "system/device/dm_task.h"
#include "system/device/presence.h"

static bool has_all_its_pvs(const struct lvwc_lv *lv)
{
	for (const struct lvwc_pv *pv = lv->vg->pvs; pv < lv->vg->pvs + lv->vg->pv_count; pv++)
		if (lvwc_lv_uses_pv(lv, pv) &&
		    (!pv->device || lvwc_device_is_dead(pv->device->number)))
			return false;
	return true;
}

/* A PV is known by the UUID in its label, whatever its device is called now. */
static int note_if_returned(struct lvwc_snapshot *now, const struct lvwc_lv *lv)
{
	const struct lvwc_dm_device *device = lvwc_device_of_lv(now, lv);
	struct lvwc_returned *returned;

	if (!lvwc_lv_is_linear_or_striped(lv) || !device->live_table ||
	    !lvwc_device_is_dead(device->number) || !has_all_its_pvs(lv))
		return 0;
	returned = dm_pool_alloc(now->pool, sizeof(*returned));
	if (!returned)
		return lvwc_fail_memory(now->ctx);
	*returned = (struct lvwc_returned){ .lv = lv, .next = now->returned };
	for (const struct lvwc_pv *pv = lv->vg->pvs;
	     !returned->doubt && pv < lv->vg->pvs + lv->vg->pv_count; pv++) {
		returned->doubt =
			lvwc_lv_uses_pv(lv, pv) ? lvwc_doubt_of_returned_pv(lv->vg, pv) : NULL;
		returned->doubted = returned->doubt ? pv : NULL;
	}
	now->returned = returned;
	return 0;
}

int lvwc_read_outages(struct lvwc_snapshot *snapshot)
{
	if (!snapshot->running)
		return 0;
	lvwc_probe_outage(snapshot->instance.line.cache, &snapshot->cache_outage);
	lvwc_probe_outage(snapshot->instance.line.origin, &snapshot->origin_outage);
	if (snapshot->cache_is_live &&
	    (snapshot->cache_outage.count || snapshot->origin_outage.count))
		for (struct lvwc_descent part = { .lv = snapshot->lv }; part.lv;
		     lvwc_descend(&part))
			LVWC_TRY(note_if_returned(snapshot, part.lv));
	return 0;
}

static int give_table(struct lvwc_job *job, const struct lvwc_dm_device *device,
		      const struct lvwc_dm_table *table)
{
	const struct lvwc_mapping mapping = lvwc_hidden_mapping(device);

	LVWC_TRY(lvwc_dm_load(job->ctx, device, table, device->read_only));
	return lvwc_dm_resume(&job->udev, device, &mapping);
}

/* The kernel refuses a device that has the name of one in the live table, so that goes first. */
static int remap_layer(struct lvwc_job *job, const struct lvwc_lv *lv)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table errors = { 0 };
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	const struct lvwc_dm_device *device = lvwc_device_of_lv(&job->snapshot, lv);

	LVWC_TRY(lvwc_dm_table_of_lv(lv, &table));
	LVWC_TRY(lvwc_dm_table_add(job->ctx, &errors, lvwc_dm_table_sectors(&table), "error", ""));
	LVWC_TRY(give_table(job, device, &errors));
	return give_table(job, device, &table);
}

/* A RAID set takes a failed leg back when its table is loaded again, and then rebuilds that leg. */
static int renew_raid_set(struct lvwc_job *job, const struct lvwc_lv *set)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	const struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_dm_device *device = lvwc_device_of_lv(now, set);

	if (!lvwc_has_returned_part(now, set) || lvwc_lv_is_linear_or_striped(set) ||
	    (set == now->origin && now->raid_is_busy))
		return 0;
	LVWC_TRY(lvwc_dm_table_read(job->ctx, device, LVWC_TABLE_LIVE, &table));
	return give_table(job, device, &table);
}

static int remap_layers(void *data)
{
	struct lvwc_job *job = data;

	for (const struct lvwc_returned *at = job->snapshot.returned; at; at = at->next)
		LVWC_TRY(remap_layer(job, at->lv));
	LVWC_TRY(renew_raid_set(job, job->snapshot.cachevol));
	return renew_raid_set(job, job->snapshot.origin);
}

/*
 * The old instance is suspended while it still cannot reach its cache. It would otherwise commit
 * the entries of writes whose data never arrived.
 */
int lvwc_remap(struct lvwc_job *job, const struct lvwc_step *step)
{
	return lvwc_switch_remap(&job->udev, &step->mapping, remap_layers, job);
}
