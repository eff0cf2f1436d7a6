/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Activating, deactivating and refreshing a cached volume, and its table line. */
#include <stdlib.h>
#include <string.h>

#include "activate/policy.h"
#include "activate/query.h"
#include "convert/checks.h"
#include "convert/empty.h"
#include "convert/stack.h"
#include "convert/tidy.h"

static int plan_start_of_job(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	int rc = lvwc_check_cached(job);

	if (rc == 0 && !state->kernel)
		return lvwc_fail(
			job->ctx, -ENODEV, "cannot %s %s: %s", job->operation->name, job->volume,
			state->vg->on_images ? "it is on image files; set up loop devices"
					     : "device-mapper is not available, or is turned off "
					       "by --driverloaded n or global/activation=0");
	return rc < 0 ? rc : lvwc_plan_tidy(job);
}

/* Snapshots, pools and RAID have mappings and monitoring that are lvm's to set up. */
static bool is_ours_alone(const struct lvwc_state *state)
{
	return state->role == LVWC_ROLE_TOP && lvwc_lv_is_linear_or_striped(state->origin) &&
	       lvwc_lv_is_linear_or_striped(state->cachevol);
}

static bool is_active_for_users(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_mapping top;
	struct lvwc_dm_device device;

	if (state->role == LVWC_ROLE_TOP)
		return state->active;
	lvwc_mapping_init(&top, state->vg, state->named->name, state->named->id, LVWC_ROLE_TOP);
	return lvwc_dm_find_name(job->ctx, top.name, &device) == 0 && device.live_table;
}

static int plan_through_lvm(struct lvwc_job *job, const char *option, const char *value)
{
	const char *const args[] = { "lvchange", job->volume, option, value, NULL };

	if (job->ran_stock_activation)
		return lvwc_fail(job->ctx, -EIO, "\"lvm lvchange %s %s\" had no effect", option,
				 job->volume);
	job->ran_stock_activation = !job->preview;
	return lvwc_add_lvm(job, args);
}

static int plan_first_activation(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_pv *absent = lvwc_lv_unseen_pv(state->origin);
	struct lvwc_stack stack;
	int rc = lvwc_policy_check_volume_list(state->named);

	if (rc == 0)
		rc = lvwc_check_cache_present(job);
	if (rc == 0)
		rc = lvwc_policy_check_activation_mode(state->named);
	if (rc == 0 && absent && lvwc_lv_is_linear_or_striped(state->origin))
		rc = lvwc_fail(job->ctx, -ENODEV, "%s lacks its PV %s; bring that back first",
			       job->volume, absent->name);
	if (rc == 0)
		rc = lvwc_stack_as_stored(job, &state->settings, &stack);
	if (rc == 0)
		rc = lvwc_check_settings(job, &state->settings, stack.mode, true);
	if (rc < 0)
		return rc == -EINVAL ? -EOPNOTSUPP : rc;
	lvwc_stack_announce(job, &stack);
	if (is_ours_alone(state))
		return lvwc_plan_start(job, &stack);
	/* lvm refuses a cached volume with a degraded RAID set, but will map the set by itself. */
	if (state->role != LVWC_ROLE_TOP || !lvwc_lv_unseen_or_flagged_pv(state->lv))
		return plan_through_lvm(job, "-ay", "-K");
	lvwc_remark(job, LVWC_LOG_WARNING, "%s is degraded: its PV %s is missing", job->volume,
		    lvwc_lv_unseen_or_flagged_pv(state->lv)->name);
	rc = lvwc_plan_start(job, &stack);
	return rc < 0 ? rc : lvwc_add_monitoring(job);
}

static int plan_activate(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	int rc = plan_start_of_job(job);

	if (rc < 0 || lvwc_rest_can_wait(job))
		return rc;
	if ((!is_active_for_users(job) || state->temporary) &&
	    lvwc_lv_has_flag(state->named, "ACTIVATION_SKIP") && !job->options.ignore_skip) {
		lvwc_summarise(job,
			       "stays inactive: it has the activation skip flag, which -K ignores",
			       "tidied up, but inactive: it has the activation skip flag");
		return 0;
	}
	lvwc_summarise(job, NULL, "active");
	lvwc_plan_expect_active(job->plan, true);
	if (!is_active_for_users(job))
		return plan_first_activation(job);
	if (state->temporary || state->maybe_temporary) {
		rc = lvwc_policy_check_volume_list(state->named);
		job->state.temporary = false;
		job->state.promoting = true;
		return rc < 0 ? rc : lvwc_plan_converge(job, &state->settings, true);
	}
	/* lvm may have left out settings that it does not know. */
	if (state->cache_is_live && !job->ran_stock_activation)
		return 0;
	return lvwc_plan_converge(job, &state->settings, false);
}

static int plan_deactivate(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	uint64_t used = lvwc_used_blocks(&state->instance.status);
	int rc = plan_start_of_job(job);

	if (rc < 0 || lvwc_rest_can_wait(job))
		return rc;
	lvwc_summarise(job, NULL, "inactive");
	lvwc_plan_expect_active(job->plan, false);
	if (state->draining && used && !state->instance.status.error)
		lvwc_remark(job, LVWC_LOG_NOTICE,
			    "%s is draining, so the kernel writes all of it back first",
			    job->volume);
	if (!is_ours_alone(state) && is_active_for_users(job))
		return plan_through_lvm(job, "-an", NULL);
	if (state->active && lvwc_dm_is_in_use(job->ctx, &state->holder)) {
		/* As with lvm, a pool goes only with the last of its thin volumes. */
		if (state->role == LVWC_ROLE_POOL_DATA)
			return 0;
		return lvwc_fail(job->ctx, -EBUSY, "%s is open; unmount it or stop what uses it",
				 job->volume);
	}
	lvwc_plan_unmap_all(job);
	return 0;
}

static int plan_refresh(struct lvwc_job *job)
{
	int rc = plan_start_of_job(job);

	lvwc_summarise(job, "is inactive, so there is nothing to refresh",
		       "running on a new instance of its table");
	return rc < 0 ? rc : lvwc_plan_converge(job, &job->state.settings, true);
}

int lvwc_activate(struct lvwc_ctx *ctx, const char *volume,
		  const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	static const struct lvwc_operation activate = { .name = "activate",
							.plan = plan_activate,
							.only_activates = true };

	return lvwc_job_perform(ctx, &activate, volume, options, plan);
}

int lvwc_deactivate(struct lvwc_ctx *ctx, const char *volume,
		    const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	static const struct lvwc_operation deactivate = { .name = "deactivate",
							  .plan = plan_deactivate,
							  .only_activates = true };

	return lvwc_job_perform(ctx, &deactivate, volume, options, plan);
}

int lvwc_refresh(struct lvwc_ctx *ctx, const char *volume,
		 const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	static const struct lvwc_operation refresh = { .name = "refresh", .plan = plan_refresh };

	return lvwc_job_perform(ctx, &refresh, volume, options, plan);
}

int lvwc_table(struct lvwc_ctx *ctx, const char *volume, char **line)
{
	static const struct lvwc_operation table = { .name = "table", .reads_only = true };
	LVWC_AUTO(lvwc_job_release) struct lvwc_job *job = NULL;
	struct lvwc_stack stack = { 0 };
	int rc = lvwc_job_new(ctx, &table, volume, NULL, &job);

	if (rc == 0)
		rc = lvwc_job_look(job);
	if (rc == 0)
		rc = lvwc_check_cached(job);
	if (rc == 0)
		rc = lvwc_stack_as_stored(job, &job->state.settings, &stack);
	if (rc < 0)
		return rc;
	if (stack.mode == LVWC_MODE_UNKNOWN)
		lvwc_verbose(ctx, "the mode of %s shows as s: only its real device can tell",
			     job->volume);
	lvwc_stack_announce(job, &stack);
	*line = strdup(job->plan->table);
	return *line ? 0 : lvwc_fail_memory(ctx);
}
