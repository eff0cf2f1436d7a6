/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/initramfs.h"

#include "plan/cachevol/give_back.h"

static bool is_out_of_date(const struct lvwc_round *round)
{
	return round->snapshot->facts.initramfs.lack[0] &&
	       !lvwc_journal_has_tried(round->journal, LVWC_DO_REBUILD_INITRAMFS, 0);
}

static void add_rebuild(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_initramfs *found = &round->snapshot->facts.initramfs;
	struct lvwc_step *step =
		lvwc_add_step(round, LVWC_DO_REBUILD_INITRAMFS,
			      "rebuild the initramfs of every kernel with %s", found->generator);

	lvwc_say(round, LVWC_LOG_NOTICE, "%s, and %s, so the initramfs is rebuilt first",
		 found->need, found->lack);
	step->cachevol = *cachevol;
	/* --force has accepted only what a refusal has named. */
	step->may_fail = found->obstacle[0];
}

int lvwc_plan_initramfs(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	if (!is_out_of_date(round))
		return 0;
	add_rebuild(round, cachevol);
	return LVWC_LOOK_AGAIN;
}

/* It takes the options and the device of the vgextend, which come before and after the VG. */
static void add_pvcreate(struct lvwc_round *round, const struct lvwc_step *join)
{
	struct lvwc_step *step = lvwc_add_lvm(round, LVWC_DO_PVCREATE, LVWC_ARGS("pvcreate"));

	for (size_t i = 1; i + 2 < join->argc; i++)
		lvwc_add_args(round, step, LVWC_ARGS(join->argv[i]));
	lvwc_add_args(round, step, LVWC_ARGS(join->device->path));
	step->device = join->device;
	step->undo = join->partition ? join->undo : LVWC_UNDO_REMOVE_PV;
}

/*
 * An initramfs may wait for every PV of a VG, so it must know a PV before that joins. A devices
 * file can follow a device that changes its name only by its PV's UUID, so the label comes first.
 */
int lvwc_plan_initramfs_first(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			      int planned)
{
	const bool has_devices_file = round->snapshot->facts.initramfs.has_devices_file;
	struct lvwc_step *join = round->step_count ? round->steps[round->step_count - 1] : NULL;

	if (!join || join->action != LVWC_DO_VGEXTEND || round->out_of_room ||
	    !(has_devices_file || is_out_of_date(round)))
		return planned;
	round->step_count--;
	if (has_devices_file && !join->device->pv_id[0])
		add_pvcreate(round, join);
	add_rebuild(round, cachevol);
	*lvwc_add_step(round, join->action, "%s", join->text) = *join;
	return planned;
}

int lvwc_plan_remove_pv(struct lvwc_round *round, const struct lvwc_past_step *created)
{
	const struct lvwc_device *device = &created->device;

	if (created->failed || lvwc_vg_find_pv_on(round->snapshot->vg, device->number) ||
	    lvwc_journal_has_tried(round->journal, LVWC_DO_PVREMOVE, device->number))
		return 0;
	lvwc_add_pvremove(round, device, NULL);
	return LVWC_LOOK_AGAIN;
}
