/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/release.h"

#include <string.h>

#include "format/metadata/refusals.h"
#include "plan/cachevol/give_back.h"
#include "plan/cachevol/tags.h"

static const struct lvwc_device *const none_kept[] = { NULL };

const struct lvwc_pv *lvwc_partition_pv(const struct lvwc_snapshot *snapshot,
					const struct lvwc_found_partition *partition)
{
	return partition->device.number ? lvwc_vg_find_pv_on(snapshot->vg, partition->device.number)
					: NULL;
}

bool lvwc_partition_is_own(const struct lvwc_snapshot *snapshot,
			   const struct lvwc_found_partition *partition)
{
	return snapshot->lv && strcmp(partition->entry.owner, snapshot->lv->id) == 0;
}

bool lvwc_partition_is_noted(const struct lvwc_snapshot *snapshot,
			     const struct lvwc_found_partition *partition)
{
	return snapshot->lv &&
	       lvwc_node_lists(snapshot->lv->node, "tags",
			       lvwc_tag(LVWC_TAG_RELEASE, partition->entry.guid).text);
}

static void plan_note(struct lvwc_round *round, struct lvwc_found_partition *partition)
{
	struct lvwc_step *step;

	if (lvwc_partition_is_noted(round->snapshot, partition))
		return;
	step = lvwc_add_step(round, LVWC_DO_STORE_RELEASE, "store that %s is to be given back",
			     partition->path);
	step->partition = partition;
	step->despite_missing_pvs = true;
}

int lvwc_plan_remove_cachevol(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_lv *old = lvwc_find_tagged(now, LVWC_TAG_REMOVE);

	if (!old || now->vg->on_images)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_PARTITIONS));
	for (struct lvwc_found_partition *at = now->facts.partitions; at; at = at->next)
		if (lvwc_partition_pv(now, at) && lvwc_lv_uses_pv(old, lvwc_partition_pv(now, at)))
			plan_note(round, at);
	return lvwc_plan_remove_tagged(round, old);
}

/* A leg that stays gets its partition again. An interim cachevol that is in place recalls it. */
static bool is_for_leg(const struct lvwc_snapshot *now,
		       const struct lvwc_found_partition *partition)
{
	const struct lvwc_pv *pv = lvwc_partition_pv(now, partition);

	return pv && now->cached && lvwc_cachevol_belongs_on(now->cachevol, pv);
}

static bool is_to_go(const struct lvwc_snapshot *now, const struct lvwc_found_partition *partition,
		     const struct lvwc_device *const *kept)
{
	const struct lvwc_pv *pv = lvwc_partition_pv(now, partition);

	for (; *kept; kept++)
		if ((*kept)->number == partition->device.number)
			return false;
	if (lvwc_interim_recalls(now->cachevol, LVWC_TAG_EXTENTS) && is_for_leg(now, partition))
		return false;
	if (!lvwc_partition_is_noted(now, partition) && !lvwc_partition_is_own(now, partition))
		return false;
	return pv ? lvwc_pv_free_extents(now->vg, pv) == pv->pe_count
		  : partition->use != LVWC_PARTITION_TAKEN;
}

static bool goes_on_resizing(const struct lvwc_round *round)
{
	return lvwc_is_resizing(round->snapshot->lv) &&
	       strcmp(round->request->operation, "replace") == 0;
}

struct lvwc_found_partition *lvwc_vacated_partition(const struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_found_partition *at = now->facts.partitions;

	if (!goes_on_resizing(round) || now->facts.divisions[1].disk)
		return NULL;
	while (at &&
	       (at->entry.disk != now->facts.divisions[0].disk || !is_to_go(now, at, none_kept)))
		at = at->next;
	return at;
}

/* Plans the next step that the partition needs before it can go, if there is one. */
static int plan_unlabel(struct lvwc_round *round, struct lvwc_found_partition *partition)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_device *device = &partition->device;
	struct lvwc_step *step;

	if (lvwc_partition_pv(now, partition)) {
		plan_note(round, partition);
		lvwc_add_vgreduce(round, now->vg->name, device, partition);
	} else if (partition->use == LVWC_PARTITION_BLANK) {
		if (!partition->is_in_devices_file ||
		    lvwc_journal_has_tried(round->journal, LVWC_DO_DELDEV, device->number))
			return 0;
		lvwc_add_unlisting(round, partition);
	} else if (lvwc_journal_has_tried(round->journal, LVWC_DO_VGREDUCE, device->number)) {
		lvwc_add_pvremove(round, device, partition);
	} else {
		/* A vgextend or vgreduce that was cut short leaves a PV that lvm refuses. */
		step = lvwc_add_step(round, LVWC_DO_UNLABEL_PARTITION, "erase the unused PV on %s",
				     partition->path);
		step->partition = partition;
		step->device = device;
	}
	return LVWC_LOOK_AGAIN;
}

/* lvm takes no PV out of a VG that lacks one, and a partition without a label may be that one. */
static bool must_wait(struct lvwc_round *round, const struct lvwc_found_partition *partition)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if ((!lvwc_partition_pv(now, partition) && lvwc_partition_is_noted(now, partition)) ||
	    lvwc_vg_check_writable(now->vg, false) == 0)
		return false;
	if (lvwc_partition_pv(now, partition) && lvwc_lv_unseen_pv(lvwc_origin_or_self(now)))
		lvwc_say(
			round, LVWC_LOG_WARNING,
			"%s is kept while the origin of %s could return; if that is gone for good, "
			"run \"lvwc release --discard-cached-writes %s\"",
			partition->path, round->volume, partition->path);
	else
		lvwc_say(round, LVWC_LOG_WARNING, "%s is kept until this command is run again: %s",
			 partition->path, lvwc_ctx_error(round->ctx));
	return true;
}

int lvwc_plan_release_except(struct lvwc_round *round, const struct lvwc_device *const *kept)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_found_partition *vacated;
	struct lvwc_step *step;
	bool ends_resize;

	if (!now->lv || now->vg->on_images)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_PARTITIONS));
	vacated = lvwc_vacated_partition(round);
	for (struct lvwc_found_partition *at = now->facts.partitions; at; at = at->next) {
		if (!is_to_go(now, at, kept))
			continue;
		if (must_wait(round, at))
			return 0;
		LVWC_TRY(plan_unlabel(round, at));
	}
	for (struct lvwc_found_partition *at = now->facts.partitions; at; at = at->next) {
		if (at == vacated)
			continue;
		if (is_to_go(now, at, kept))
			lvwc_add_deletion(round, at);
		else if (lvwc_partition_is_noted(now, at) && !is_for_leg(now, at))
			lvwc_say(round, LVWC_LOG_NOTICE, "%s still holds data, and is kept",
				 at->path);
	}
	ends_resize = lvwc_lv_tag(now->lv, LVWC_TAG_RESIZE, 0) && !goes_on_resizing(round);
	if (vacated || !(ends_resize || lvwc_lv_tag(now->lv, LVWC_TAG_RELEASE, 0)))
		return 0;
	step = lvwc_add_step(round, LVWC_DO_STORE_RELEASED,
			     "store that no partition is left to give back");
	step->despite_missing_pvs = true;
	step->ends_resize = ends_resize;
	return 0;
}

int lvwc_plan_release(struct lvwc_round *round)
{
	return lvwc_plan_release_except(round, none_kept);
}
