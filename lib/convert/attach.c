/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attaching a cache to a volume, live or inactive. */
#include "convert/attach.h"

#include "convert/checks.h"
#include "convert/order.h"
#include "convert/stack.h"
#include "convert/tidy.h"
#include "metadata/edit.h"
#include "segment/layers.h"
#include "segment/layers_edit.h"
#include "segment/presets.h"

struct attachment {
	struct lvwc_cachevol cachevol;
	struct lvwc_order order; /* while cachevol.lv is NULL */
	struct lvwc_contents on_cachevol;
	struct lvwc_contents on_volume;
	bool volume_seen;
	struct lvwc_stack stack;
	char origin_id[LVWC_ID_SIZE];
};

int lvwc_initial_settings(struct lvwc_job *job, struct lvwc_settings *settings)
{
	struct lvwc_settings_change change = job->change;
	int rc = 0;

	if (!job->change_given)
		rc = lvwc_settings_change_from_config(job->ctx, job->options.metadata_profile,
						      &change);
	*settings = (struct lvwc_settings){ 0 };
	lvwc_settings_apply(settings, &change);
	return rc;
}

static int plan_already_cached(struct lvwc_job *job)
{
	struct lvwc_order order = { 0 };
	int rc = job->options.cachevol ? 0 : lvwc_order_read(job, &order);

	if (rc < 0)
		return rc;
	if (job->options.cachevol ? lvwc_names_current_cachevol(job)
				  : lvwc_order_matches(&order, job->state.cachevol))
		return lvwc_plan_keep_cachevol(job);
	return lvwc_fail(job->ctx, -EEXIST,
			 "%s already has another cache, %s; \"lvwc replace\" moves or resizes it",
			 job->volume, lvwc_full_name(job->state.cachevol));
}

static int choose_cachevol(struct lvwc_job *job, struct attachment *a)
{
	struct lvwc_lv *made;
	int rc;

	if (job->options.cachevol)
		return lvwc_find_cachevol(job, &a->cachevol);
	made = lvwc_claim_made(job);
	if (lvwc_rest_can_wait(job))
		return 0;
	rc = lvwc_order_read(job, &a->order);
	if (rc < 0)
		return rc;
	if (made) {
		rc = lvwc_cachevol_describe(made, &a->cachevol);
		return rc < 0 || lvwc_order_matches(&a->order, made)
			       ? rc
			       : lvwc_add_lvremove(job, made->name);
	}
	rc = lvwc_order_settle(job, &a->order, &a->cachevol);
	return rc < 0 || lvwc_order_fits(&a->order, false)
		       ? rc
		       : lvwc_order_fail_no_room(job, &a->order);
}

/* What a RAID volume holds can only be seen through its mapping. */
static int plan_activate_to_look(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	const char *const args[] = { "lvchange",           "-ay",       "-K",
				     "--ignoremonitoring", job->volume, NULL };
	int rc;

	if (state->active || !state->kernel || state->role != LVWC_ROLE_TOP ||
	    lvwc_lv_is_linear_or_striped(state->lv))
		return 0;
	rc = lvwc_add_lvm(job, args);
	lvwc_last_step(job)->incidental = true;
	lvwc_last_step(job)->succeeded = &job->activated_to_look;
	return rc;
}

static int check_not_swapped(struct lvwc_job *job, const struct attachment *a)
{
	const struct lvwc_state *state = &job->state;
	enum lvwc_mode volume_mode = LVWC_MODE_UNKNOWN;
	bool larger = a->cachevol.sectors > lvwc_lv_sectors(state->lv);
	const char *hint = NULL;

	if (!job->options.cachevol || job->options.force)
		return 0;
	lvwc_cachevol_mode(state->lv, &volume_mode);
	if (volume_mode == LVWC_MODE_PMEM && a->cachevol.mode == LVWC_MODE_SSD)
		hint = "is not on persistent memory, and the volume to be cached is";
	else if (larger && !a->on_cachevol.blank && a->on_cachevol.signatures[0] &&
		 !(a->volume_seen && a->on_volume.signatures[0]))
		hint = "is larger than the volume to be cached, and of the two only it holds data";
	if (!hint)
		return 0;
	return lvwc_fail(
		job->ctx, -EOPNOTSUPP,
		"the cachevol %s %s. Did you mean \"--cachevol %s %s\"? If not, add --force",
		lvwc_full_name(a->cachevol.lv), hint, state->named->name,
		lvwc_full_name(a->cachevol.lv));
}

static int check_all(struct lvwc_job *job, struct attachment *a)
{
	struct lvwc_settings *settings = &a->stack.settings;
	int rc = lvwc_initial_settings(job, settings);

	if (rc == 0)
		rc = choose_cachevol(job, a);
	if (rc < 0 || lvwc_rest_can_wait(job))
		return rc;
	rc = check_not_swapped(job, a);
	if (rc == 0)
		rc = lvwc_check_origin(job);
	if (rc == 0)
		rc = lvwc_check_settings(job, settings, a->cachevol.mode, true);
	if (rc == 0 && a->cachevol.lv)
		rc = lvwc_layers_check_names(job->state.lv, a->cachevol.lv);
	if (rc == 0)
		rc = plan_activate_to_look(job);
	if (rc == 0)
		rc = lvwc_check_cachevol_contents(job, &a->cachevol, settings, &a->on_cachevol);
	if (rc == 0)
		rc = lvwc_probe_volume(job, &a->on_volume);
	if (rc < 0)
		return rc;
	a->volume_seen = rc == 1;
	/* Whatever lies on the extents of a volume that we have just made is nobody's. */
	if (job->made_origin) {
		a->on_volume = (struct lvwc_contents){ .blank = true };
		a->volume_seen = true;
	}
	rc = check_not_swapped(job, a);
	/* The rest depends on what a later round will see. */
	if (rc < 0 || lvwc_rest_can_wait(job))
		return rc;
	rc = lvwc_choose_block_size(job, &a->cachevol, a->volume_seen ? &a->on_volume : NULL,
				    settings);
	return rc < 0 ? rc : lvwc_check_cache_media(job, &a->cachevol, settings);
}

static int design_stack(struct lvwc_job *job, struct attachment *a)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_stack *stack = &a->stack;
	struct lvwc_mapping own;
	int rc = lvwc_id_generate(job->ctx, a->origin_id);

	lvwc_mapping_init(&stack->origin, state->vg, lvwc_origin_name(state->lv->name).text,
			  a->origin_id, LVWC_ROLE_ORIGIN);
	lvwc_mapping_of(&own, state->lv, LVWC_ROLE_ORIGIN);
	stack->holder = lvwc_holder_mapping(state);
	stack->origin.read_only = stack->holder.read_only;
	stack->origin.read_ahead = own.read_ahead;
	stack->origin.read_ahead_is_minimum = own.read_ahead_is_minimum;
	stack->cachevol = lvwc_cachevol_mapping(state, &a->cachevol);
	stack->sectors = lvwc_lv_sectors(state->lv);
	stack->mode = a->cachevol.mode;
	return rc;
}

static int edit_attach(struct lvwc_job *job, const struct lvwc_step *step)
{
	int rc = lvwc_untag(step->lv);

	if (rc == 0)
		rc = lvwc_untag(job->state.lv);
	return rc < 0 ? rc
		      : lvwc_layers_attach(job->state.lv, step->lv, step->source,
					   &step->stack.settings, job->options.metadata_profile);
}

static void add_commit(struct lvwc_job *job, const struct attachment *a)
{
	struct lvwc_step *step = lvwc_add_step(
		job, LVWC_DO_COMMIT, "store %s as the cache of %s, in blocks of %u bytes",
		a->cachevol.name, job->state.lv->name, a->stack.settings.block_size);

	step->edit = edit_attach;
	step->lv = a->cachevol.lv;
	step->stack = a->stack;
	lvwc_format(step->source, sizeof(step->source), "%s", a->origin_id);
}

/*
 * The metadata names the cache before the kernel uses it. In between, writes still go straight to
 * the origin and the cache is empty, so a crash there loses nothing. Not even the load may come
 * before the commit: stock LVM's next refresh makes any table that it finds loaded live.
 */
static int plan_live(struct lvwc_job *job, const struct attachment *a)
{
	const struct lvwc_stack *stack = &a->stack;
	bool sectors_grow = stack->settings.block_size > lvwc_sector_size_now(&job->state);
	struct lvwc_step *trial = lvwc_add_trial(job, &a->cachevol, stack);
	int rc;

	/* A device of its own would be slow. The origin's is new, and no metadata names it. */
	trial->mapping = stack->origin;
	trial->deferred = true;
	rc = lvwc_plan_origin_from_holder(job, stack);
	lvwc_last_step(job)->need_closed =
		sectors_grow && !job->change.set.block_size && job->state.holder.open_count == 0;
	add_commit(job, a);
	lvwc_add_load(job, stack);
	lvwc_add_switch(job, &stack->holder, "switch to that table");
	lvwc_plan_follow_origin(job, stack->holder.uuid, &stack->origin, true);
	return rc < 0 ? rc : lvwc_plan_leave_inactive(job);
}

int lvwc_plan_attach(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct attachment a = { 0 };
	int rc = lvwc_check_cache_options(job->ctx, &job->options, false);

	if (rc == 0)
		rc = lvwc_plan_tidy(job);
	if (rc < 0 || state->cached)
		return rc < 0 ? rc : plan_already_cached(job);
	rc = check_all(job, &a);
	if (rc < 0 || lvwc_rest_can_wait(job))
		return rc;

	lvwc_warn_of_portability(job, &a.stack.settings);
	rc = design_stack(job, &a);
	if (rc == 0 && !a.cachevol.lv)
		rc = lvwc_plan_order(job, &a.order, &a.cachevol);
	if (rc == 0)
		rc = lvwc_plan_prepare_cachevol(job, &a.cachevol, &a.on_cachevol, &a.stack);
	if (rc < 0)
		return rc;
	lvwc_stack_announce(job, &a.stack);
	lvwc_expect_cached(job, &a.cachevol, &a.stack.settings);
	if (state->active)
		return plan_live(job, &a);
	lvwc_plan_trial(job, &a.cachevol, &a.stack);
	add_commit(job, &a);
	return 0;
}

int lvwc_attach(struct lvwc_ctx *ctx, const char *volume, const struct lvwc_change_options *options,
		struct lvwc_plan **plan)
{
	static const struct lvwc_operation attach = { .name = "attach", .plan = lvwc_plan_attach };

	return lvwc_job_perform(ctx, &attach, volume, options, plan);
}
