/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bringing a cached volume's metadata and table to the same settings. */
#include "convert/drain.h"
#include "convert/empty.h"
#include "convert/stack.h"
#include "lvm/command.h"
#include "segment/settings_store.h"

int lvwc_edit_settings(struct lvwc_job *job, const struct lvwc_step *step)
{
	return lvwc_settings_export(job->state.lv, &step->stack.settings,
				    lvwc_stock_has_newer_keys(job->state.lv->vg->ctx));
}

static bool runs_as(const struct lvwc_state *state, const struct lvwc_stack *stack)
{
	const struct lvwc_instance *instance = &state->instance;

	return state->cache_is_live && !instance->status.error &&
	       instance->sectors == stack->sectors && instance->line.mode == stack->mode &&
	       lvwc_settings_equal(&instance->line.settings, &stack->settings) &&
	       (!state->draining || stack->settings.given[LVWC_SETTING_CLEANER]);
}

/* A killed attach, detach or replace: the metadata names a cache that the kernel is not using. */
static int plan_rejoin(struct lvwc_job *job, const struct lvwc_stack *stack)
{
	const struct lvwc_state *state = &job->state;
	int rc = lvwc_check_cache_present(job);

	if (rc == 0)
		rc = lvwc_check_bypassed_cache_is_empty(job);
	if (rc == 0 && state->running)
		rc = lvwc_plan_drain(job, false);
	if (rc == 0)
		rc = lvwc_plan_map_layer(job, state->cachevol, &stack->cachevol);
	if (rc == 0 && !state->running && !state->passes_through)
		rc = lvwc_plan_origin_from_holder(job, stack);
	return rc;
}

static int plan_reload(struct lvwc_job *job, const struct lvwc_stack *stack, bool new_instance)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_instance *instance = &state->instance;
	int rc;

	/* The suspend of a draining cache writes all of it back. Better to do that with I/O on. */
	if (instance->status.error)
		rc = lvwc_check_failed_cache_is_readable(job);
	else if (state->draining)
		rc = lvwc_plan_drain(job, false);
	else
		rc = lvwc_check_pause(job, lvwc_blocks_to_suspend(instance));
	if (rc == 0 && (new_instance || instance->sectors != stack->sectors) &&
	    lvwc_lv_is_linear_or_striped(state->origin) && !lvwc_lv_unseen_pv(state->origin)) {
		rc = lvwc_plan_map_layer(job, state->origin, &stack->origin);
		lvwc_last_step(job)->deferred = true;
	}
	return rc;
}

static int plan_store(struct lvwc_job *job, const struct lvwc_settings *wanted)
{
	char text[LVWC_SETTINGS_TEXT_SIZE];
	struct lvwc_step *step;

	lvwc_settings_describe(wanted, text, sizeof(text));
	step = lvwc_add_step(job, LVWC_DO_COMMIT, "store the settings: %s",
			     text[0] ? text : "none");
	step->edit = lvwc_edit_settings;
	step->stack.settings = *wanted;
	return lvwc_state_check_writable(&job->state,
					 wanted->given[LVWC_SETTING_CLEANER] !=
						 job->state.settings.given[LVWC_SETTING_CLEANER]);
}

/* A command killed between a header and its flush leaves metadata that a power cut would undo. */
static bool may_rest_on_unflushed_commit(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;

	return !job->committed && (!state->cache_is_live || state->draining) &&
	       lvwc_state_check_writable(&job->state, true) == 0;
}

int lvwc_plan_converge(struct lvwc_job *job, const struct lvwc_settings *wanted, bool new_instance)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_stack stack;
	int rc = lvwc_stack_as_stored(job, wanted, &stack);
	bool reload = state->active && (new_instance || !runs_as(state, &stack));

	if (rc == 0 && reload)
		rc = state->cache_is_live ? plan_reload(job, &stack, new_instance)
					  : plan_rejoin(job, &stack);
	if (rc < 0)
		return rc;
	lvwc_stack_announce(job, &stack);
	if (reload)
		lvwc_add_load(job, &stack);
	if (!lvwc_settings_equal(wanted, &state->settings))
		rc = plan_store(job, wanted);
	else if (reload && may_rest_on_unflushed_commit(job))
		lvwc_add_step(job, LVWC_DO_COMMIT, "make sure that every PV has the metadata");
	if (reload)
		lvwc_add_switch(job, &stack.holder, "switch to that table");
	/* The next round removes the device of a cachevol that a killed replace was moving to. */
	if (reload && state->running && !state->cache_is_live)
		lvwc_end_round(job);
	if (state->active)
		lvwc_plan_follow_origin(job, stack.holder.uuid, &stack.origin, false);
	return rc;
}
