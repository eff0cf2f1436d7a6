/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detaching a cache: only once it is empty, unless it is gone or the user gives it up. */
#include <string.h>

#include "convert/checks.h"
#include "convert/empty.h"
#include "convert/stack.h"
#include "convert/tidy.h"
#include "metadata/edit.h"
#include "metadata/refusals.h"
#include "segment/layers.h"
#include "segment/layers_edit.h"

/* Stock LVM detaches in two commits. Between them the old layers are there, but used by nothing. */
static struct lvwc_lv *find_leftover_origin(const struct lvwc_state *state)
{
	struct lvwc_lv *lv = lvwc_vg_find_lv(state->vg, lvwc_origin_name(state->lv->name).text);

	return !state->cached && lv && strcmp(lvwc_lv_type(lv), "error") == 0 ? lv : NULL;
}

static bool is_leftover_cachevol(const struct lvwc_lv *lv)
{
	return lvwc_lv_has_flag(lv, "CACHE_VOL") && !lvwc_lv_user(lv, "writecache", "writecache") &&
	       !lvwc_lv_user(lv, "cache", "cache_pool");
}

static int edit_leftovers(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_lv *last = NULL;
	size_t count = 0;

	lvwc_lv_drop(step->lv);
	lvwc_vg_foreach_lv(lv, job->state.vg) {
		int rc;

		if (!is_leftover_cachevol(lv))
			continue;
		rc = lvwc_layers_free_cachevol(lv);
		if (rc < 0)
			return rc;
		last = lv;
		count++;
	}
	/* Nothing says whose cache such an LV was. Of several, none is removed. */
	return count == 1 && job->options.remove_cachevol ? lvwc_mark_for_removal(job, last) : 0;
}

static int edit_detach(struct lvwc_job *job, const struct lvwc_step *step)
{
	int rc = lvwc_layers_detach(job->state.lv);

	job->stored_cleaner = false;
	return rc < 0 || !job->options.remove_cachevol ? rc : lvwc_mark_for_removal(job, step->lv);
}

static int plan_giving_up(struct lvwc_job *job, bool lost)
{
	const struct lvwc_state *state = &job->state;

	if (state->running && lvwc_dm_is_in_use(job->ctx, &state->holder))
		return lvwc_fail(job->ctx, -EBUSY,
				 "%s is open, and giving up its cache would change its data under "
				 "whoever uses it; unmount or deactivate it first",
				 job->volume);
	if (lost)
		lvwc_remark(job, LVWC_LOG_WARNING, "the cache device of %s, %s, is gone",
			    job->volume, lvwc_lv_unseen_pv(state->cachevol)->name);
	lvwc_remark(
		job, LVWC_LOG_WARNING,
		"every write to %s that was only in its cache is lost by this detach. Check its "
		"filesystem (fsck, xfs_repair) before using it",
		job->volume);
	lvwc_ask(job, "Detach the cache of %s and lose those writes?", job->volume);
	return 0;
}

/* A cache that still runs without error can be drained, whatever became of its PV's label. */
static int decide(struct lvwc_job *job, bool *lost, bool *giving_up)
{
	const struct lvwc_state *state = &job->state;
	bool can_drain = state->cache_is_live && !state->instance.status.error;
	int rc = state->cached ? lvwc_is_cache_lost(job, lost) : 0;

	*giving_up = job->options.discard_cached_writes;
	if (rc < 0 || *giving_up || !*lost || can_drain)
		return rc;
	*giving_up = true;
	rc = lvwc_check_nothing_to_rescue(job);
	return rc < 0 || job->options.force ? rc : lvwc_check_cache_present(job);
}

/*
 * A volume must never take writes while the metadata names a dirty cache that it bypasses: one
 * day those blocks would be replayed. So it is inactive until the commit.
 */
static void plan_stop(struct lvwc_job *job, const struct lvwc_mapping *holder)
{
	job->reactivate = !job->state.temporary && job->state.role == LVWC_ROLE_TOP;
	lvwc_add_unmap(job, holder);
	lvwc_end_round(job);
}

/*
 * Stock LVM makes any table that it finds loaded live, even in a pvmove. So while the metadata has
 * the cache, the table that we load names the origin's device, which follows such a move, and not
 * its extents. A RAID table names its legs' devices anyway.
 */
static int plan_switch(struct lvwc_job *job, const struct lvwc_mapping *holder)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_dm_device *origin = &state->origin_device;
	struct lvwc_step *step = lvwc_add_step(
		job, LVWC_DO_LOAD_PLAIN, "load a table without the cache into %s", holder->name);

	step->through = state->cached && lvwc_lv_is_linear_or_striped(state->origin);
	job->state.passes_through = step->through;
	lvwc_format(step->source, sizeof(step->source), "%s", origin->uuid);
	lvwc_add_switch(job, holder,
			"write back the rest, prove the cache empty, switch to that table");
	return lvwc_check_table_movable(job, origin);
}

/*
 * The kernel lets go of the cache before the metadata does. In between the cache is empty, so a
 * crash there only attaches it again.
 */
static int plan_commit(struct lvwc_job *job, struct lvwc_lv *leftover, bool lost)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_step *step;

	if (leftover) {
		step = lvwc_add_step(job, LVWC_DO_COMMIT, "finish the detach that lvm began");
		step->edit = edit_leftovers;
		step->lv = leftover;
	} else if (state->cached) {
		if (!lost &&
		    (lvwc_lv_is_linear_or_striped(state->cachevol) ||
		     state->cache_device.live_table) &&
		    (!job->step_count || lvwc_last_step(job)->action != LVWC_DO_ERASE))
			lvwc_add_erase(job, state->cachevol, state->cachevol->name,
				       &state->settings)
				->may_fail = true;
		step = lvwc_add_step(job, LVWC_DO_COMMIT, "store %s without its cache",
				     state->lv->name);
		step->edit = edit_detach;
		step->lv = state->cachevol;
	}
	return lvwc_state_check_writable(&job->state, true);
}

static int plan_removal(struct lvwc_job *job, const struct lvwc_mapping *holder)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_dm_device *layers[] = { &state->origin_device, &state->cache_device };
	char freed[LVWC_NAME_SIZE];
	int rc;

	if (state->passes_through)
		lvwc_plan_leave_origin_device(job);
	if (state->active)
		lvwc_plan_follow_origin(job, state->origin_device.uuid, holder, true);
	for (size_t i = 0; state->active && i < LVWC_COUNT(layers); i++) {
		struct lvwc_mapping mapping = lvwc_hidden_mapping(layers[i]);

		if (layers[i]->exists)
			lvwc_add_unmap(job, &mapping);
	}
	rc = lvwc_plan_leave_inactive(job);
	/* The next round finds the freed cachevol by its tag, and any device that is left. */
	if (job->options.remove_cachevol || job->reactivate ||
	    (state->active && !state->cache_is_live))
		lvwc_end_round(job);
	if (rc < 0 || !job->options.remove_cachevol || !state->cached || state->vg->on_images)
		return rc;
	lvwc_layers_freed_name(state->cachevol, freed);
	return lvwc_add_lvremove(job, freed);
}

static int plan_finish(struct lvwc_job *job, const struct lvwc_mapping *holder)
{
	const char *const activate[] = { "lvchange", "-ay", "-K", job->volume, NULL };
	int rc;

	if (job->reactivate) {
		job->reactivate = false;
		return lvwc_add_lvm(job, activate);
	}
	if (lvwc_has_misnamed_devices(job))
		lvwc_plan_follow_origin(job, "", holder, true);
	rc = lvwc_plan_leave_inactive(job);
	return rc < 0 || !job->options.remove_cachevol ? rc : lvwc_plan_remove_marked(job);
}

static int plan_detach(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_lv *leftover = find_leftover_origin(state);
	struct lvwc_mapping holder = lvwc_holder_mapping(state);
	bool giving_up = false;
	bool lost = false;
	bool stopping;
	int rc = lvwc_check_no_other_cache(job);

	lvwc_summarise(job, "already has no writecache", "without a cache, and the cachevol %s",
		       job->options.remove_cachevol ? "removed" : "kept");
	lvwc_plan_expect(job->plan, state->active && !state->temporary, NULL, NULL);
	if (rc == 0)
		rc = decide(job, &lost, &giving_up);
	/* A cache that is to be given up may be past getting to run again. */
	stopping = state->running &&
		   (giving_up || (state->instance.status.error && lvwc_can_copy_ourselves(job)));
	job->copy_ourselves |= stopping && !giving_up;
	if (rc == 0 && !stopping)
		rc = lvwc_plan_tidy(job);
	if (rc < 0 || lvwc_rest_can_wait(job))
		return rc;
	if (!state->cached && !state->running && !leftover)
		return plan_finish(job, &holder);

	rc = lvwc_lv_check_changeable(state->lv);
	if (rc == 0)
		rc = giving_up ? plan_giving_up(job, lost) : lvwc_check_detached_sector_size(job);
	if (rc == 0 && !giving_up && !stopping)
		rc = lvwc_plan_empty(job, true);
	if (rc == 0 && stopping)
		plan_stop(job, &holder);
	else if (rc == 0 && state->running)
		rc = plan_switch(job, &holder);
	if (rc == 0)
		rc = plan_commit(job, leftover, lost);
	return rc < 0 ? rc : plan_removal(job, &holder);
}

int lvwc_detach(struct lvwc_ctx *ctx, const char *volume, const struct lvwc_change_options *options,
		struct lvwc_plan **plan)
{
	static const struct lvwc_operation detach = { .name = "detach",
						      .plan = plan_detach,
						      .drains = true };

	return lvwc_job_perform(ctx, &detach, volume, options, plan);
}
