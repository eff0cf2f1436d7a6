/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/edit.h"

#include "core/clock.h"
#include "format/metadata/edit.h"
#include "format/metadata/node_edit.h"
#include "format/segment/empty_proof.h"
#include "format/segment/layers.h"
#include "format/segment/layers_edit.h"
#include "format/segment/legs.h"
#include "format/segment/settings_store.h"
#include "plan/cachevol/tags.h"
#include "plan/ops/detach.h"
#include "system/lvm/installed.h"

struct edit {
	const struct lvwc_snapshot *now;
	const struct lvwc_step *step;
};

static int add_tag(struct lvwc_lv *lv, struct lvwc_words tag)
{
	return lvwc_node_set_listed(lv->vg, lv->node, "tags", tag.text, true);
}

static int remove_tags(struct lvwc_lv *lv, const char *prefix)
{
	for (const char *tag; (tag = lvwc_lv_tag(lv, prefix, 0));)
		LVWC_TRY(lvwc_node_set_listed(lv->vg, lv->node, "tags", tag, false));
	return 0;
}

static int untag(struct lvwc_lv *lv)
{
	struct lvwc_leg leg;

	/* lvm has copied the tags of a new mirror to these. */
	for (unsigned i = 0; lvwc_mirror_leg(lv, i, &leg); i++)
		LVWC_TRY(remove_tags(leg.meta, LVWC_TAG_NEW));
	LVWC_TRY(remove_tags(lv, LVWC_TAG_NEW));
	LVWC_TRY(remove_tags(lv, LVWC_TAG_REMOVE));
	return lvwc_node_set_listed(lv->vg, lv->node, "tags", LVWC_TAG_UNFINISHED, false);
}

static int finish_stock_detach(const struct edit *edit)
{
	const struct lvwc_snapshot *now = edit->now;

	lvwc_lv_drop(lvwc_half_detached_origin(now));
	lvwc_vg_foreach_lv(lv, now->vg)
		if (lvwc_is_half_detached_cachevol(lv))
			LVWC_TRY(lvwc_layers_free_cachevol(lv));
	return 0;
}

static int no_edit(const struct edit *edit)
{
	(void)edit;
	return 0;
}

static int store_settings(const struct edit *edit)
{
	return lvwc_settings_export(edit->now->lv, &edit->step->table.settings,
				    lvwc_stock_has_newer_keys(edit->now->ctx));
}

static int attach(const struct edit *edit)
{
	const struct lvwc_step *step = edit->step;

	LVWC_TRY(untag(step->cachevol.lv));
	LVWC_TRY(untag(edit->now->lv));
	return lvwc_layers_attach(edit->now->lv, step->cachevol.lv, edit->now->fresh_id,
				  &step->table.settings, step->name);
}

static int replace(const struct edit *edit)
{
	LVWC_TRY(untag(edit->step->cachevol.lv));
	LVWC_TRY(lvwc_layers_swap_cachevol(edit->now->lv, edit->step->cachevol.lv));
	return store_settings(edit);
}

static int detach(const struct edit *edit)
{
	LVWC_TRY(remove_tags(edit->now->lv, LVWC_TAG_ACCEPT));
	return lvwc_layers_detach(edit->now->lv);
}

static int tag_for_release(const struct edit *edit)
{
	return add_tag(edit->now->lv,
		       lvwc_tag(LVWC_TAG_RELEASE, edit->step->partition->entry.guid));
}

static int untag_released(const struct edit *edit)
{
	return remove_tags(edit->now->lv, LVWC_TAG_RELEASE);
}

static int add_proof(const struct edit *edit)
{
	return lvwc_proof_add(edit->now->lv);
}

static int untag_lv(const struct edit *edit)
{
	return untag(edit->step->lv);
}

static int drop_lost_pvs(const struct edit *edit)
{
	struct lvwc_vg *vg = edit->now->vg;

	for (size_t i = vg->pv_count; i > 0; i--) {
		const struct lvwc_pv *pv = &vg->pvs[i - 1];

		if ((!pv->device || pv->device == edit->step->device) &&
		    lvwc_pv_free_extents(vg, pv) == pv->pe_count)
			LVWC_TRY(lvwc_vg_drop_pv(vg, pv));
	}
	return 0;
}

static int mark_stale_legs(const struct edit *edit)
{
	struct lvwc_vg *vg = edit->now->vg;

	for (struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if ((!pv->device || pv->device == edit->step->device) &&
		    lvwc_lv_uses_pv(edit->now->cachevol, pv))
			LVWC_TRY(lvwc_node_set_listed(vg, pv->node, "flags", "MISSING", true));
	return 0;
}

static int prepare_repair(const struct edit *edit)
{
	LVWC_TRY(mark_stale_legs(edit));
	return lvwc_layers_name_legs(edit->now->cachevol);
}

int lvwc_edit_metadata(const struct lvwc_snapshot *snapshot, const struct lvwc_step *step)
{
	static int (*const column[LVWC_ACTION_COUNT])(const struct edit *) = {
#define ACTION(name, kind, word, apply, foresee, estimate, undo)
#define COMMIT(name, edit) [LVWC_DO_##name] = (edit),
#include "plan/actions.def"
	};
	struct lvwc_lv *lv = snapshot->lv;

	LVWC_TRY(column[step->action](&(struct edit){ snapshot, step }));
	if (step->action == LVWC_DO_STORE_DETACH || step->starts_resize || step->ends_resize ||
	    !lvwc_is_resizing(lv))
		LVWC_TRY(remove_tags(lv, LVWC_TAG_RESIZE));
	if (step->starts_resize)
		LVWC_TRY(add_tag(
			lv, lvwc_resize_tag(&step->table.settings, lvwc_clock_ms(CLOCK_REALTIME))));
	lvwc_foreach_fault(fault, step->accepted_faults)
		LVWC_TRY(add_tag(lv, lvwc_acceptance_tag(fault, lvwc_cached_origin(lv)->id)));
	if (step->leaves_unfinished)
		LVWC_TRY(add_tag(lv, lvwc_tag(LVWC_TAG_UNFINISHED, "")));
	if (step->offers_lv)
		return add_tag(step->lv, lvwc_tag(LVWC_TAG_NEW, lv->id));
	if (!step->removes_lv)
		return 0;
	if (!snapshot->vg->on_images)
		return add_tag(step->lv, lvwc_tag(LVWC_TAG_REMOVE, lv->id));
	/* On image files there is no lvm to remove it later. */
	lvwc_lv_drop(step->lv);
	return 0;
}
