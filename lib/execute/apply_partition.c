/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/apply_partition.h"

#include <string.h>

#include "format/gpt/edit.h"
#include "format/gpt/survey.h"
#include "format/metadata/commit.h"
#include "format/metadata/import.h"
#include "format/metadata/node_edit.h"
#include "format/metadata/open.h"
#include "format/metadata/refusals.h"
#include "probe/hidden_pv/unseen.h"
#include "system/lvm/command.h"

int lvwc_open_surveyed_vg(struct lvwc_ctx *ctx, const struct lvwc_surveyed *at, bool writes,
			  struct lvwc_vg **vg)
{
	LVWC_TRY(lvwc_vg_open(ctx, at->vg, writes ? LVWC_VG_EXCLUSIVE : LVWC_VG_SHARED, vg));
	LVWC_TRY(lvwc_vg_check_writable(*vg, lvwc_count_present_pvs(*vg) < (*vg)->pv_count));
	return lvwc_account_for_unseen_pvs(*vg);
}

/* An earlier step of the round may have changed the PVs. */
static int reopen_vg(struct lvwc_job *job, const struct lvwc_step *step, struct lvwc_vg **vg)
{
	if (job->pvs_have_changed)
		lvwc_ctx_rescan(job->ctx);
	job->pvs_have_changed = false;
	return lvwc_open_surveyed_vg(job->ctx, step->surveyed, true, vg);
}

int lvwc_apply_discard_cache(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	const struct lvwc_surveyed *at = step->surveyed;
	const struct lvwc_change_options options = { .struct_size = sizeof(options),
						     .test = job->request.options.test,
						     .discard_cached_writes = true };
	struct lvwc_plan *plan;
	int rc;

	if (!options.test) {
		LVWC_TRY(reopen_vg(job, step, &vg));
		if (!lvwc_vg_find_lv_by_id(vg, at->cachevol_id))
			return 0;
		lvwc_vg_release(&vg);
	}
	rc = job->operation->detach(job->ctx, at->volume, &options, &plan);
	lvwc_result_absorb(job->result, plan);
	return rc;
}

static int fail_changed(struct lvwc_job *job, const char *name)
{
	return lvwc_fail(job->ctx, -EBUSY, "another command has changed %s; run this one again",
			 name);
}

/*
 * It goes by the UUID, since the name is only settled by the detach. An attach after the unlocking
 * renames the cachevol, so lvm then does not find it.
 */
int lvwc_apply_remove_cachevol(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	const struct lvwc_lv *lv;

	LVWC_TRY(lvwc_check_interrupt(job->ctx));
	LVWC_TRY(reopen_vg(job, step, &vg));
	lvwc_vg_unlock(vg);
	lv = lvwc_vg_find_lv_by_id(vg, step->surveyed->cachevol_id);
	if (lv && !lvwc_lv_has_flag(lv, "VISIBLE"))
		return fail_changed(job, lvwc_full_name(lv));
	job->pvs_have_changed = true;
	return lv ? lvwc_stock_run(job->ctx, LVWC_ARGS("lvremove", "-y", lvwc_full_name(lv)), NULL)
		  : 0;
}

int lvwc_apply_check_pv(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	const struct lvwc_surveyed *at = step->surveyed;
	const char *path = at->partition.path;
	const struct lvwc_pv *pv;
	size_t present;

	LVWC_TRY(reopen_vg(job, step, &vg));
	pv = lvwc_vg_find_pv_on(vg, at->partition.device.number);
	present = lvwc_count_present_pvs(vg);
	if (!pv || strcmp(pv->id, at->pv_id) != 0 || lvwc_pv_free_extents(vg, pv) < pv->pe_count ||
	    present != step->staying_pvs + 1 || (present < vg->pv_count) != at->lacks_pv)
		return fail_changed(job, path);
	if (step->action != LVWC_DO_CLEAR_PV)
		return 0;
	job->pvs_have_changed = true;
	return lvwc_partition_clear(job->ctx, path, lvwc_read_label_mark(job->ctx, path));
}

/* vgreduce --removemissing does nothing while an LV is on any missing PV, or removes that LV. */
int lvwc_apply_drop_pv(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	const char *command = job->ctx->command_line;

	LVWC_TRY(reopen_vg(job, step, &vg));
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (strcmp(pv->id, step->surveyed->pv_id) == 0 &&
		    lvwc_pv_free_extents(vg, pv) == pv->pe_count)
			lvwc_node_unset(lvwc_node_get(vg->node, "physical_volumes"), pv->node->key);
	job->pvs_have_changed = true;
	return lvwc_vg_commit(vg, command[0] ? command : "lvwc_release()", true);
}
