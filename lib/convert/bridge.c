/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert/bridge.h"

#include "convert/tidy.h"
#include "device/sysfs.h"

#define TAG_BRIDGE "lvwc_bridge"
#define TAG_HOME "lvwc_home="
#define TAG_STRIPES "lvwc_stripes="

bool lvwc_is_bridge(const struct lvwc_lv *lv)
{
	return lvwc_node_lists(lv->node, "tags", TAG_BRIDGE);
}

static struct lvwc_tag home_tag(const struct lvwc_pv *pv)
{
	struct lvwc_tag tag;

	lvwc_format(tag.text, sizeof(tag.text), TAG_HOME "%s", pv->id);
	return tag;
}

static struct lvwc_tag stripes_tag(unsigned stripes)
{
	struct lvwc_tag tag;

	lvwc_format(tag.text, sizeof(tag.text), TAG_STRIPES "%u", stripes);
	return tag;
}

int lvwc_order_same_devices(struct lvwc_job *job, struct lvwc_order *order)
{
	const struct lvwc_lv *cachevol = job->state.cachevol;
	const struct lvwc_vg *vg = cachevol->vg;
	bool bridge = lvwc_is_bridge(cachevol);
	int rc = 0;

	if (!lvwc_lv_is_linear_or_striped(cachevol))
		return lvwc_fail(job->ctx, -EOPNOTSUPP,
				 "the cache of %s is mirrored; make a mirror of the new size with "
				 "lvcreate, and name it with --cachevol",
				 job->volume);
	order->stripes = (unsigned)dm_config_find_int(lvwc_lv_first_segment(cachevol)->child,
						      "stripe_count", 1);
	for (size_t i = 0; rc == 0 && i < vg->pv_count; i++)
		if (bridge ? lvwc_node_lists(cachevol->node, "tags", home_tag(&vg->pvs[i]).text)
			   : lvwc_lv_uses_pv(cachevol, &vg->pvs[i]))
			rc = lvwc_order_add_pv(job, order, &vg->pvs[i]);
	for (unsigned stripes = 2; stripes <= order->count; stripes++)
		if (lvwc_node_lists(cachevol->node, "tags", stripes_tag(stripes).text))
			order->stripes = stripes;
	if (rc == 0 && order->count == 0)
		return lvwc_fail(job->ctx, -ENODEV,
				 "name the device for the cache of %s with --cachedevice",
				 job->volume);
	return rc;
}

static bool can_carry_bridge(struct lvwc_job *job, const struct lvwc_order *final,
			     const struct lvwc_settings *settings, const struct lvwc_pv *pv)
{
	struct lvwc_order rest = *final;
	enum lvwc_mode mode;

	if (!pv->device || !lvwc_node_lists(pv->node, "status", "ALLOCATABLE") ||
	    pv->device->sector_size > settings->block_size ||
	    lvwc_pv_free_extents(job->state.vg, pv) == 0)
		return false;
	for (size_t i = 0; i < rest.count; i++)
		rest.sources[i].free_extents -= rest.sources[i].pv == pv;
	mode = lvwc_device_is_dax(pv->device->number) ? LVWC_MODE_PMEM : LVWC_MODE_SSD;
	return lvwc_order_fits(&rest, true) &&
	       lvwc_settings_validate(job->ctx, job->volume, settings, mode, NULL) == 0;
}

/*
 * Best beside the origin. Among the cache's own extents the bridge may split the new cachevol in
 * two, and the kernel maps a cache in pieces only if it is smaller than the RAM.
 */
static const struct lvwc_pv *choose_pv(struct lvwc_job *job, const struct lvwc_order *final,
				       const struct lvwc_settings *settings)
{
	const struct lvwc_vg *vg = job->state.vg;
	const struct lvwc_pv *best = NULL;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		if (!can_carry_bridge(job, final, settings, pv))
			continue;
		if (lvwc_lv_uses_pv(job->state.origin, pv))
			return pv;
		if (!best || lvwc_lv_uses_pv(job->state.cachevol, pv))
			best = pv;
	}
	return best;
}

int lvwc_plan_bridge(struct lvwc_job *job, const struct lvwc_order *final,
		     const struct lvwc_settings *settings)
{
	const struct lvwc_pv *pv = choose_pv(job, final, settings);
	struct lvwc_order order = { .extents = 1, .tags = { TAG_BRIDGE } };
	struct lvwc_tag tags[LVWC_MAX_CACHE_DEVICES + 1];
	struct lvwc_cachevol bridge;
	size_t count = 0;
	int rc;

	if (!pv)
		return lvwc_fail(
			job->ctx, -ENOSPC,
			"the new cache of %s needs the extents of the old one, and %s has no "
			"spare extent to hold the cache meanwhile; free one, or ask for one "
			"extent less",
			job->volume, job->state.vg->name);
	for (size_t i = 0; i < final->count; i++)
		if (final->sources[i].pv)
			tags[count++] = home_tag(final->sources[i].pv);
	if (final->stripes > 1)
		tags[count++] = stripes_tag(final->stripes);
	for (size_t i = 0; i < count; i++)
		order.tags[i + 1] = tags[i].text;
	rc = lvwc_order_add_pv(job, &order, pv);
	if (rc == 0)
		rc = lvwc_order_settle(job, &order, &bridge);
	if (rc == 0)
		rc = lvwc_plan_order(job, &order, &bridge);
	if (rc == 0)
		lvwc_add_step(job, LVWC_DO_COMMIT,
			      "move the cache to %s for a moment, and remove the old cachevol",
			      bridge.name);
	return rc;
}
