/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving a cache to another cachevol, keeping its settings and the volume's sector size. */
#include <string.h>

#include "convert/attach.h"
#include "convert/bridge.h"
#include "convert/checks.h"
#include "convert/empty.h"
#include "convert/stack.h"
#include "convert/tidy.h"
#include "metadata/refusals.h"
#include "segment/layers.h"
#include "segment/layers_edit.h"

struct replacement {
	bool done; /* the volume has the cachevol that was asked for */
	struct lvwc_cachevol cachevol;
	struct lvwc_order order; /* while cachevol.lv is NULL */
	struct lvwc_contents contents;
	struct lvwc_settings settings;
};

static int choose_by_order(struct lvwc_job *job, struct replacement *r)
{
	const struct lvwc_lv *present = job->state.cachevol;
	struct lvwc_lv *made = lvwc_claim_made(job);
	bool has_devices = job->options.cachedevices && job->options.cachedevices[0];
	int rc = has_devices ? 0 : lvwc_order_same_devices(job, &r->order);

	if (rc == 0)
		rc = lvwc_order_read(job, &r->order);
	if (rc < 0)
		return rc;
	r->done = !lvwc_is_bridge(present) && lvwc_order_matches(&r->order, present);
	if (made && (r->done || !(lvwc_is_bridge(made) || lvwc_order_matches(&r->order, made))))
		return lvwc_add_lvremove(job, made->name);
	if (made)
		return lvwc_cachevol_describe(made, &r->cachevol);
	return r->done || lvwc_rest_can_wait(job) ? 0
						  : lvwc_order_settle(job, &r->order, &r->cachevol);
}

static int choose_cachevol(struct lvwc_job *job, struct replacement *r)
{
	if (!job->options.cachevol)
		return choose_by_order(job, r);
	r->done = lvwc_names_current_cachevol(job);
	return r->done ? 0 : lvwc_find_cachevol(job, &r->cachevol);
}

static bool removes_old_cachevol(const struct lvwc_job *job)
{
	return lvwc_is_bridge(job->state.cachevol) ||
	       !(job->options.cachevol || job->options.keep_cachevol);
}

static int edit_swap(struct lvwc_job *job, const struct lvwc_step *step)
{
	bool remove_old = removes_old_cachevol(job);
	int rc = lvwc_untag(step->lv);

	if (rc == 0)
		rc = lvwc_layers_swap_cachevol(job->state.lv, step->lv);
	if (rc == 0)
		rc = lvwc_edit_settings(job, step);
	return rc < 0 || !remove_old ? rc : lvwc_mark_for_removal(job, job->state.cachevol);
}

/*
 * The kernel moves to the new cachevol without caching on it, so both are empty, and a crash may
 * bring up either, until the metadata has followed. The next round then turns caching on.
 */
static int plan_swap(struct lvwc_job *job, const struct replacement *r,
		     const struct lvwc_stack *stack)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_stack not_caching = *stack;
	struct lvwc_step *step;
	int rc = 0;

	if (state->running) {
		lvwc_setting_set(&not_caching.settings, LVWC_SETTING_CLEANER, 1);
		rc = lvwc_check_settings(job, &not_caching.settings, stack->mode, true);
		if (rc == 0)
			rc = lvwc_plan_prepare_cachevol(job, &r->cachevol, &r->contents, stack);
		lvwc_add_load(job, &not_caching);
		lvwc_add_switch(
			job, &stack->holder,
			"write back the rest, prove the old cache empty, switch to that table");
	} else {
		rc = lvwc_plan_prepare_cachevol(job, &r->cachevol, &r->contents, stack);
		if (state->kernel)
			lvwc_add_unmap(job, &stack->cachevol);
	}
	step = lvwc_add_step(job, LVWC_DO_COMMIT, "store %s as the cache of %s", r->cachevol.name,
			     state->lv->name);
	step->edit = edit_swap;
	step->lv = r->cachevol.lv;
	step->stack = *stack;
	lvwc_end_round(job);
	if (state->running)
		lvwc_add_switch(job, &stack->holder, "start caching again");
	if (rc == 0 && removes_old_cachevol(job) && !state->vg->on_images) {
		char freed[LVWC_NAME_SIZE];

		lvwc_layers_freed_name(state->cachevol, freed);
		rc = lvwc_add_lvremove(job, freed);
	}
	return rc;
}

static int plan_making(struct lvwc_job *job, const struct replacement *r)
{
	int rc = 0;

	if (!lvwc_order_fits(&r->order, !job->options.keep_cachevol))
		return lvwc_order_fail_no_room(job, &r->order);
	if (!lvwc_order_fits(&r->order, false))
		rc = lvwc_plan_bridge(job, &r->order, &r->settings);
	return rc < 0 ? rc : lvwc_plan_order(job, &r->order, &r->cachevol);
}

static int check_all(struct lvwc_job *job, struct replacement *r)
{
	const struct lvwc_state *state = &job->state;
	int rc = lvwc_check_cache_present(job);

	if (rc == 0)
		rc = lvwc_lv_check_changeable(state->lv);
	if (rc == 0)
		rc = lvwc_state_check_writable(&job->state, true);
	if (rc == 0 && r->cachevol.lv)
		rc = lvwc_layers_check_cachevol_name(state->vg, r->cachevol.lv->name);
	if (rc == 0 && r->cachevol.lv && lvwc_lv_unseen_or_flagged_pv(r->cachevol.lv))
		rc = lvwc_fail(job->ctx, -ENODEV, "%s lacks its PV %s",
			       lvwc_full_name(r->cachevol.lv),
			       lvwc_lv_unseen_or_flagged_pv(r->cachevol.lv)->name);
	if (rc == 0)
		rc = lvwc_merge_settings(job, &r->settings);
	if (rc == 0)
		rc = lvwc_check_cache_media(job, &r->cachevol, &r->settings);
	return rc < 0 ? rc
		      : lvwc_check_cachevol_contents(job, &r->cachevol, &r->settings, &r->contents);
}

static int plan_move(struct lvwc_job *job, struct replacement *r)
{
	const struct lvwc_lv *lv = r->cachevol.lv;
	struct lvwc_stack stack;
	int rc = check_all(job, r);

	if (rc == 0 && !lv)
		rc = plan_making(job, r);
	if (rc == 0)
		rc = lvwc_stack_as_stored(job, &r->settings, &stack);
	if (rc < 0 || lvwc_rest_can_wait(job))
		return rc;
	stack.cachevol = lvwc_cachevol_mapping(&job->state, &r->cachevol);
	stack.mode = r->cachevol.mode;
	lvwc_stack_announce(job, &stack);
	lvwc_expect_cached(job, &r->cachevol, &r->settings);

	/* The kernel has its say on the new cache before the old one is touched. */
	if (!lv || strcmp(job->erased_id, lv->id) != 0) {
		rc = lvwc_plan_prepare_cachevol(job, &r->cachevol, &r->contents, &stack);
		lvwc_plan_trial(job, &r->cachevol, &stack);
		lvwc_end_round(job);
		r->contents.signatures[0] = '\0';
	}
	if (rc == 0 && !lvwc_rest_can_wait(job))
		rc = lvwc_plan_empty(job, false);
	return rc < 0 ? rc : plan_swap(job, r, &stack);
}

static int plan_replace(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct replacement r = { 0 };
	int rc = lvwc_check_cache_options(job->ctx, &job->options, true);

	if (rc == 0)
		rc = lvwc_check_cached(job);
	if (rc == 0)
		rc = lvwc_plan_tidy(job);
	if (rc == 0 && !job->preview && state->active && !state->cache_is_live) {
		rc = lvwc_plan_converge(job, &state->settings, false);
		lvwc_end_round(job);
	}
	/* After a swap: cache again, and free the old extents, which the next move may need. */
	if (rc == 0 && !job->preview && lvwc_find_tagged(job, LVWC_TAG_REMOVE)) {
		rc = lvwc_plan_converge(job, &state->settings, false);
		if (rc == 0)
			rc = lvwc_plan_remove_marked(job);
	}
	if (rc < 0 || lvwc_rest_can_wait(job))
		return rc;
	rc = choose_cachevol(job, &r);
	if (rc == 0 && r.done)
		rc = lvwc_plan_keep_cachevol(job);
	if (rc < 0 || r.done || !r.cachevol.name[0] || lvwc_rest_can_wait(job))
		return rc;
	return plan_move(job, &r);
}

int lvwc_replace(struct lvwc_ctx *ctx, const char *volume,
		 const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	static const struct lvwc_operation replace = { .name = "replace",
						       .plan = plan_replace,
						       .drains = true };

	return lvwc_job_perform(ctx, &replace, volume, options, plan);
}
