/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Surveys a device for a release, and has one question cover all that would go. */
#include "plan/ops/release_partitions.h"
#include "execute/apply_partition.h"
#include "execute/consent.h"
#include "execute/operations.h"
#include "format/gpt/survey.h"
#include "format/metadata/import.h"
#include "system/device/media.h"
#include "system/device/stack.h"
#include "system/lvm/devices_file.h"

struct release {
	struct dm_pool *pool;
	struct lvwc_device_facts facts;
};

/* The planner refuses only if that partition is to go. */
static int note_refusal(struct lvwc_ctx *ctx, struct dm_pool *pool, struct lvwc_surveyed *at)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

	at->vg_error = lvwc_open_surveyed_vg(ctx, at, false, &vg);
	at->vg_refusal = dm_pool_strdup(pool, lvwc_ctx_error(ctx));
	return at->vg_refusal ? 0 : lvwc_fail_memory(ctx);
}

static int survey(struct lvwc_job *job, struct release *release)
{
	struct lvwc_device_facts *facts = &release->facts;
	const dev_t disk = lvwc_stack_disk_of(facts->number);

	facts->is_partition = disk != 0;
	lvwc_ctx_rescan(job->ctx);
	LVWC_TRY(lvwc_survey_partitions(job->ctx, release->pool, disk ? disk : facts->number,
					&facts->survey));
	for (struct lvwc_surveyed *at = facts->survey; at; at = at->next) {
		at->partition.is_in_devices_file =
			lvwc_devices_file_lists(job->ctx, at->partition.path);
		if (at->vg[0] && at->standing != LVWC_STANDING_IN_USE)
			LVWC_TRY(note_refusal(job->ctx, release->pool, at));
	}
	return 0;
}

/* The real run goes by the survey of the last trial, so that it erases only what was agreed to. */
static int look(struct lvwc_job *job)
{
	struct release *release = job->operation->subject;

	if (job->request.options.test)
		LVWC_TRY(survey(job, release));
	job->snapshot.on_device = release->facts;
	return 0;
}

/* The last trial comes after the answer. */
static int ask(struct lvwc_consent *consent, const struct lvwc_operation *operation,
	       const char *device, struct lvwc_change_options trial)
{
	trial.test = true;
	for (;;) {
		struct lvwc_plan *plan;
		int rc;

		consent->ctx->in_trial = true;
		rc = lvwc_perform(consent->ctx, operation, device, &trial, &plan);
		LVWC_TRY(lvwc_consent_end_trial(consent, plan, rc));
		if (!lvwc_consent_is_lacking(consent))
			return 0;
		LVWC_TRY(lvwc_consent_ask(
			consent, trial.discard_cached_writes ? LVWC_QUESTION_LOSE_WRITES : 0,
			"Give that room back?"));
	}
}

int lvwc_release(struct lvwc_ctx *ctx, const char *device,
		 const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	LVWC_AUTO(lvwc_pool_release)
	struct dm_pool *pool = dm_pool_create("release", 16 * LVWC_KIB);
	LVWC_AUTO(lvwc_consent_release) struct lvwc_consent consent = { 0 };
	struct release release = { .pool = pool };
	const struct lvwc_operation operation = { .name = "release",
						  .plan = lvwc_plan_release_partitions,
						  .look = look,
						  .subject = &release,
						  .detach = lvwc_detach };
	struct lvwc_change_options ours;

	if (plan)
		*plan = NULL;
	if (!pool)
		return lvwc_fail_memory(ctx);
	if (!device)
		return lvwc_fail(ctx, -EINVAL,
				 "name a partition, or a device that lvwc has divided");
	if (ctx->options[LVWC_OPTION_DEVICES])
		return lvwc_fail(ctx, -EINVAL,
				 "a release must see every volume group; leave out --devices");
	LVWC_TRY(lvwc_read_options(ctx, options, &ours));
	LVWC_TRY(lvwc_cache_device_number(ctx, device, &release.facts.number));
	LVWC_TRY(lvwc_consent_begin(&consent, ctx));
	if (!ours.test)
		LVWC_TRY(ask(&consent, &operation, device, ours));
	return lvwc_perform(ctx, &operation, device, &ours, plan);
}
