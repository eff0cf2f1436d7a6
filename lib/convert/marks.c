/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LVs that we make and remove through lvm, and the tags that keep track of them. */
#include <string.h>

#include "cache_format/check.h"
#include "contents/signatures.h"
#include "convert/stack.h"
#include "convert/tidy.h"
#include "metadata/edit.h"
#include "metadata/node_edit.h"

struct lvwc_tag lvwc_tag_for(const struct lvwc_job *job, const char *prefix)
{
	struct lvwc_tag tag;

	lvwc_format(tag.text, sizeof(tag.text), "%s%s", prefix, job->lv_id);
	return tag;
}

struct lvwc_lv *lvwc_find_tagged(const struct lvwc_job *job, const char *prefix)
{
	struct lvwc_tag tag = lvwc_tag_for(job, prefix);

	lvwc_vg_foreach_lv(lv, job->state.vg)
		if (lvwc_node_lists(lv->node, "tags", tag.text) && lvwc_lv_has_flag(lv, "VISIBLE"))
			return lv;
	return NULL;
}

static const char *first_mark(const struct lvwc_lv *lv)
{
	const struct dm_config_node *tags = dm_config_find_node(lv->node->child, "tags");

	for (const struct dm_config_value *tag = tags ? tags->v : NULL; tag; tag = tag->next)
		if (tag->type == DM_CFG_STRING && (lvwc_starts_with(tag->v.str, LVWC_TAG_NEW) ||
						   lvwc_starts_with(tag->v.str, LVWC_TAG_REMOVE) ||
						   strcmp(tag->v.str, LVWC_TAG_UNFINISHED) == 0))
			return tag->v.str;
	return NULL;
}

int lvwc_untag(struct lvwc_lv *lv)
{
	int rc = 0;

	for (const char *tag; rc == 0 && (tag = first_mark(lv));)
		rc = lvwc_node_set_listed(lv->vg, lv->node, "tags", tag, false);
	return rc;
}

int lvwc_mark_for_removal(struct lvwc_job *job, struct lvwc_lv *lv)
{
	lvwc_format(job->marked_id, sizeof(job->marked_id), "%s", lv->id);
	if (!lv->vg->on_images)
		return lvwc_node_set_listed(lv->vg, lv->node, "tags",
					    lvwc_tag_for(job, LVWC_TAG_REMOVE).text, true);
	lvwc_lv_drop(lv);
	return 0;
}

int lvwc_add_lvremove(struct lvwc_job *job, const char *name)
{
	char full_name[2 * LVWC_NAME_SIZE];
	const char *const args[] = { "lvremove", "-y", full_name, NULL };

	lvwc_format(full_name, sizeof(full_name), "%s/%s", job->state.vg->name, name);
	return lvwc_add_lvm(job, args);
}

/* Only zeros or an empty cache prove otherwise. What lay on a new LV's extents counts as use. */
static bool was_put_to_use(struct lvwc_job *job, const struct lvwc_lv *lv)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { .name = lv->name };
	enum lvwc_image_state state = LVWC_IMAGE_FOREIGN;
	struct lvwc_dm_device device;
	struct lvwc_contents contents = { 0 };
	uint64_t dirty = 0;

	if (lvwc_state_find_device(&job->state, lv, &device) < 0 ||
	    (!job->preview && lvwc_dm_is_in_use(job->ctx, &device)))
		return true;
	if (lvwc_lv_unseen_pv(lv))
		return false;
	return lvwc_state_open(&job->state, lv, false, &image.cache) < 0 ||
	       lvwc_probe_contents(job->ctx, image.cache, LVWC_SECTOR, &contents) < 0 ||
	       contents.signatures[0] ||
	       lvwc_image_count_dirty(job->ctx, &image, &state, &dirty) < 0 ||
	       state == LVWC_IMAGE_FOREIGN || dirty;
}

static int edit_untag(struct lvwc_job *job, const struct lvwc_step *step)
{
	(void)job;
	return lvwc_untag(step->lv);
}

/* Between a killed run and this one, someone may have found a use for the LV. It is theirs then. */
static struct lvwc_lv *claim(struct lvwc_job *job, struct lvwc_lv *lv, bool from_this_run)
{
	struct lvwc_step *step;

	if (!lv || from_this_run || !was_put_to_use(job, lv))
		return lv;
	lvwc_remark(job, LVWC_LOG_WARNING,
		    "%s was left by an interrupted command on %s, but may be in use now, and is "
		    "kept; lvremove removes it",
		    lvwc_full_name(lv), job->volume);
	step = lvwc_add_step(job, LVWC_DO_COMMIT, "take our tag off %s", lvwc_full_name(lv));
	step->edit = edit_untag;
	step->lv = lv;
	lvwc_end_round(job);
	return NULL;
}

struct lvwc_lv *lvwc_claim_made(struct lvwc_job *job)
{
	struct lvwc_lv *lv = claim(job, lvwc_find_tagged(job, LVWC_TAG_NEW), job->made_cachevol);

	job->made_cachevol |= lv != NULL;
	return lv;
}

int lvwc_plan_remove_marked(struct lvwc_job *job)
{
	struct lvwc_lv *lv =
		job->state.vg->on_images ? NULL : lvwc_find_tagged(job, LVWC_TAG_REMOVE);

	lv = claim(job, lv, lv && strcmp(lv->id, job->marked_id) == 0);
	return lv ? lvwc_add_lvremove(job, lv->name) : 0;
}

static int plan_take_out_device(struct lvwc_job *job)
{
	struct lvwc_joined *joined = &job->joined[job->joined_count - 1];
	const struct lvwc_vg *vg = job->state.vg;

	for (size_t i = 0; i < vg->pv_count; i++) {
		const struct lvwc_pv *pv = &vg->pvs[i];
		const char *const args[] = { "vgreduce", vg->name, joined->path, NULL };

		if (!pv->device || pv->device->number != joined->number)
			continue;
		joined->seen = true;
		if (lvwc_pv_free_extents(vg, pv) == pv->pe_count)
			return lvwc_add_lvm(job, args);
		joined->was_blank = false;
	}
	job->joined_count--;
	if (joined->was_blank && joined->seen) {
		const char *const args[] = { "pvremove", "-y", joined->path, NULL };

		return lvwc_add_lvm(job, args);
	}
	return 0;
}

int lvwc_plan_undo(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_lv *made;
	int rc = state->lv ? lvwc_plan_tidy(job) : 0;

	if (rc < 0 || job->preview)
		return rc;
	if (job->reactivate && state->lv && !state->active) {
		job->reactivate = false;
		return lvwc_add_lvm(job,
				    (const char *[]){ "lvchange", "-ay", "-K", job->volume, NULL });
	}
	made = job->made_cachevol ? lvwc_find_tagged(job, LVWC_TAG_NEW) : NULL;
	if (made)
		return lvwc_add_lvremove(job, made->name);
	if (job->made_origin && state->lv &&
	    lvwc_node_lists(state->lv->node, "tags", LVWC_TAG_UNFINISHED))
		return lvwc_add_lvremove(job, state->lv->name);
	while (rc == 0 && !job->preview && job->joined_count)
		rc = plan_take_out_device(job);
	if (rc < 0 || job->preview || !state->lv)
		return rc;

	made = lvwc_vg_find_lv_by_id(state->vg, job->activated_cachevol);
	if (made && lvwc_lv_has_flag(made, "VISIBLE")) {
		struct lvwc_mapping mapping;

		lvwc_mapping_of(&mapping, made, LVWC_ROLE_TOP);
		lvwc_add_unmap(job, &mapping);
	}
	/* Removing a draining cache would write it all back first, beyond any interrupt. */
	return state->running ? 0 : lvwc_plan_leave_inactive(job);
}
