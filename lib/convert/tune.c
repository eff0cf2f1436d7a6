/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changing the settings of a cache, live and lasting. */
#include "convert/attach.h"
#include "convert/checks.h"
#include "convert/stack.h"
#include "convert/tidy.h"
#include "lvm/command.h"
#include "metadata/refusals.h"
#include "segment/settings_store.h"

int lvwc_merge_settings(struct lvwc_job *job, struct lvwc_settings *wanted)
{
	const struct lvwc_settings *stored = &job->state.settings;
	const char *fixed = NULL;

	*wanted = *stored;
	lvwc_settings_apply(wanted, &job->change);
	if (wanted->block_size != stored->block_size)
		fixed = LVWC_BLOCK_SIZE_KEY;
	if (wanted->value[LVWC_SETTING_START_SECTOR] != stored->value[LVWC_SETTING_START_SECTOR])
		fixed = lvwc_setting_key(LVWC_SETTING_START_SECTOR);
	if (!fixed)
		return 0;
	return lvwc_fail(
		job->ctx, -EINVAL,
		"%s shapes the cache of %s and cannot change; detach the cache, and attach "
		"it with the new value",
		fixed, job->volume);
}

void lvwc_warn_of_portability(struct lvwc_job *job, const struct lvwc_settings *settings)
{
	if (!job->warned_of_portability && !job->state.cached)
		lvwc_settings_warn_start_sector(job->volume, settings, job->ctx->log,
						job->ctx->log_data);
	if (!job->warned_of_portability)
		lvwc_settings_warn_portability(job->volume, settings,
					       lvwc_stock_has_newer_keys(job->ctx), job->ctx->log,
					       job->ctx->log_data);
	job->warned_of_portability = true;
}

int lvwc_plan_keep_cachevol(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_settings wanted;
	struct lvwc_cachevol cachevol;
	int rc = lvwc_merge_settings(job, &wanted);
	bool differs = !lvwc_settings_equal(&wanted, &state->settings);

	if (rc == 0 && job->change_given)
		rc = lvwc_check_settings(job, &wanted, state->mode, false);
	if (rc == 0 && differs)
		rc = lvwc_lv_check_changeable(state->lv);
	if (rc == 0 && differs)
		lvwc_warn_of_portability(job, &wanted);
	if (rc == 0)
		rc = lvwc_plan_converge(job, &wanted, false);
	if (rc == 0)
		rc = lvwc_plan_leave_inactive(job);
	if (rc == 0)
		rc = lvwc_cachevol_describe(state->cachevol, &cachevol);
	if (rc == 0)
		lvwc_expect_cached(job, &cachevol, &wanted);
	return rc;
}

static int plan_tune(struct lvwc_job *job)
{
	int rc = lvwc_check_cached(job);

	if (rc == 0)
		rc = lvwc_plan_tidy(job);
	return rc < 0 ? rc : lvwc_plan_keep_cachevol(job);
}

int lvwc_tune(struct lvwc_ctx *ctx, const char *volume, const struct lvwc_change_options *options,
	      struct lvwc_plan **plan)
{
	static const struct lvwc_operation tune = { .name = "tune", .plan = plan_tune };

	return lvwc_job_perform(ctx, &tune, volume, options, plan);
}
