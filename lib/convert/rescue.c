/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checking and rescuing the cache of an inactive volume, without the kernel target. */
#include "activate/policy.h"
#include "convert/checks.h"
#include "convert/empty.h"
#include "convert/tidy.h"

static int plan_reach(struct lvwc_job *job, const char *instead)
{
	const struct lvwc_state *state = &job->state;
	int rc = lvwc_check_cached(job);

	if (rc == 0 && state->active)
		rc = lvwc_fail(job->ctx, -EBUSY,
			       "%s is active, so its cache is changing; deactivate it, or use "
			       "\"lvwc %s\"",
			       job->volume, instead);
	if (rc == 0 && !job->operation->reads_only)
		rc = lvwc_plan_tidy(job);
	if (rc == 0 && !job->operation->reads_only)
		rc = lvwc_check_cachevol_closed(job);
	/* Of a cachevol on several PVs, the part that is left is worth reading. */
	if (rc == 0 && lvwc_lv_unseen_pv(state->cachevol)) {
		struct lvwc_cachevol cachevol;
		bool lost;

		rc = lvwc_cachevol_describe(state->cachevol, &cachevol);
		if (rc == 0)
			rc = cachevol.device_count ? lvwc_is_cache_lost(job, &lost)
						   : lvwc_check_cache_present(job);
	}
	return rc < 0 || job->operation->reads_only ? rc : lvwc_plan_reach_cachevol(job);
}

/* For layers that were mapped only to be read, in this round or the last. */
static void plan_unmap_layers(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;

	if (!lvwc_lv_is_linear_or_striped(state->cachevol) ||
	    !lvwc_lv_is_linear_or_striped(state->origin))
		lvwc_plan_leave_inactive(job);
}

static int plan_rescue(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	uint64_t dirty = 0;
	int rc = plan_reach(job, "flush");
	bool countable;

	if (rc == 0 && !state->vg->on_images)
		rc = lvwc_policy_check_volume_list(state->named);
	if (rc < 0)
		return rc;
	lvwc_summarise(job, "already has nothing in its cache",
		       "whole on its origin, and its cache empty");
	/* Entries that cannot be read stop the count, but not the copy of all the others. */
	countable = !job->preview && lvwc_count_dirty(job, &dirty) == 0;
	if (!countable || dirty)
		rc = lvwc_plan_write_back(job, dirty);
	if (job->options.discard_cached_writes)
		lvwc_summarise(
			job, "already has nothing in its cache",
			"written back as far as its cache could be read, and the cache empty");
	plan_unmap_layers(job);
	return rc;
}

int lvwc_rescue(struct lvwc_ctx *ctx, const char *volume, const struct lvwc_change_options *options,
		struct lvwc_plan **plan)
{
	static const struct lvwc_operation rescue = { .name = "rescue", .plan = plan_rescue };

	return lvwc_job_perform(ctx, &rescue, volume, options, plan);
}

static int plan_check(struct lvwc_job *job)
{
	int rc = plan_reach(job, "status");

	if (rc < 0)
		return rc;
	lvwc_add_step(job, LVWC_DO_CHECK, "read the cache")->incidental = true;
	return 0;
}

int lvwc_check(struct lvwc_ctx *ctx, const char *volume, struct lvwc_check **out)
{
	static const struct lvwc_operation check = { .name = "check",
						     .plan = plan_check,
						     .reads_only = true };
	LVWC_AUTO(lvwc_job_release) struct lvwc_job *job = NULL;
	int rc = lvwc_job_new(ctx, &check, volume, NULL, &job);

	if (rc == 0)
		rc = lvwc_job_run(job);
	if (rc < 0)
		return rc;
	*out = job->check;
	job->check = NULL;
	return 0;
}
