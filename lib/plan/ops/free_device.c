/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/free_device.h"

#include <string.h>

#include "plan/cachevol/give_back.h"

static bool is_kept(const struct lvwc_device_part *pv)
{
	return pv->other_extents || pv->is_all_of_vg;
}

static void explain_kept(struct lvwc_round *round, const struct lvwc_device_part *pv)
{
	const char *path = pv->found.device.path;

	/* The kernel would go on writing to the old memory of a cache that pvmove has moved. */
	if (pv->is_under_cache || pv->is_all_of_vg)
		lvwc_say(round, LVWC_LOG_WARNING, "%s stays in the volume group %s, which has %s",
			 path, pv->vg,
			 pv->is_under_cache ? "an LV there under a running cache"
					    : "no PV elsewhere");
	else
		lvwc_say(round, LVWC_LOG_WARNING,
			 "%s stays in the volume group %s, because other LVs are on it. %sThis "
			 "moves them, and the evacuation can then be run again:%s\n  pvmove %s",
			 path, pv->vg,
			 pv->dax_remedies[0]
				 ? "The kernel lets an LV leave persistent memory only if it was "
				   "activated with an extent on another kind of device. "
				 : "",
			 pv->dax_remedies, path);
}

static void add_metadata_update(struct lvwc_round *round, const char *vg)
{
	lvwc_add_lvm(round, LVWC_DO_UPDATE_METADATA, LVWC_ARGS("vgck", "--updatemetadata", vg));
}

static int plan_pv(struct lvwc_round *round, struct lvwc_device_part *pv)
{
	struct lvwc_found_partition *found = &pv->found;

	if (pv->cache_extents && !round->request->options.test)
		return lvwc_fail(round->ctx, -EBUSY,
				 "another command has put a cache on %s; run this one again",
				 found->device.path);
	if (is_kept(pv)) {
		explain_kept(round, pv);
		return 0;
	}
	/* The move of a cache gives its partition back, and the dry run of that move says so. */
	if (pv->cache_extents && found->entry.is_ours)
		return 0;
	if (pv->is_outdated)
		add_metadata_update(round, pv->vg);
	else if (pv->vg[0])
		lvwc_add_vgreduce(round, pv->vg, &found->device, found);
	lvwc_note_erasure(round, "the unused PV %s", found->device.path);
	lvwc_add_pvremove(round, &found->device, found);
	lvwc_add_unlisting(round, found);
	return 0;
}

static int plan_pvs(struct lvwc_round *round)
{
	const struct lvwc_device_facts *device = &round->snapshot->on_device;

	/* A kill within a move's last commit leaves no move that would complete it. */
	if (!lvwc_has_done(round, LVWC_DO_UPDATE_METADATA))
		for (size_t i = 0; i < device->stale_count; i++)
			add_metadata_update(round, device->stale_vgs[i]);
	for (struct lvwc_device_part *part = device->parts; part; part = part->next)
		if (part->is_pv)
			LVWC_TRY(plan_pv(round, part));
	return round->step_count ? LVWC_LOOK_AGAIN : 0;
}

static int plan_partitions(struct lvwc_round *round)
{
	for (struct lvwc_device_part *part = round->snapshot->on_device.parts; part;
	     part = part->next) {
		if (!part->found.entry.is_ours || part->is_pv || part->is_deleted ||
		    part->contents.signatures[0] || part->holder[0])
			continue;
		if (!part->is_freed)
			lvwc_add_unlisting(round, &part->found);
		lvwc_add_deletion(round, &part->found);
	}
	return round->step_count ? LVWC_LOOK_AGAIN : 0;
}

/* Says what keeps a part in use that is no PV of a volume group in sight. */
static int check_rest(struct lvwc_round *round, const struct lvwc_device_part *part, bool *is_used)
{
	const char *path = part->found.device.path;

	if (part->hidden_pv[0])
		return lvwc_fail(round->ctx, -EBUSY,
				 "%s %s, but a filter or the devices file of LVM hides it. It may "
				 "hold a cache; make it visible, and run this again",
				 path, part->hidden_pv);
	if (part->holder[0])
		lvwc_say(round, LVWC_LOG_WARNING, "%s %s", path, part->holder);
	else if (part->contents.signatures[0] &&
		 !(round->request->options.test && part->has_only_our_table))
		lvwc_say(round, LVWC_LOG_WARNING, "%s still holds %s", path,
			 part->contents.signatures);
	else
		return 0;
	*is_used = true;
	return 0;
}

int lvwc_plan_free_device(struct lvwc_round *round)
{
	const struct lvwc_device_facts *device = &round->snapshot->on_device;
	bool is_used = device->has_other_cache;
	struct lvwc_outcome *outcome = &round->outcome;

	LVWC_TRY(plan_pvs(round));
	LVWC_TRY(plan_partitions(round));
	for (struct lvwc_device_part *part = device->parts; part; part = part->next) {
		if (part->is_pv)
			is_used |= is_kept(part);
		else if (!part->is_deleted && (!part->is_freed || part->found.entry.is_ours))
			LVWC_TRY(check_rest(round, part, &is_used));
	}
	lvwc_summarise(round, NULL, "%s",
		       is_used ? "without caches of LVM's, but still in use" : "free");
	memcpy(outcome->summary_unchanged, outcome->summary, sizeof(outcome->summary));
	return 0;
}
