/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one executor. */
#include "convert/job.h"

#include <stdlib.h>
#include <string.h>

#include "activate/flush_pass.h"
#include "convert/drain.h"
#include "convert/tidy.h"
#include "core/clock.h"
#include "core/files.h"
#include "lvm/config.h"
#include "lvm/config_load.h"
#include "metadata/backup.h"
#include "metadata/commit.h"
#include "metadata/import.h"
#include "metadata/open.h"
#include "metadata/refusals.h"
#include "segment/presets.h"

/* Far more than any job needs: only another command undoing our steps gets here. */
#define MAX_ROUNDS 40
/* An answer that took this long came from a person, and the snapshot may be old. */
#define SLOW_ANSWER_MS 500

static int parse_target(struct lvwc_job *job, const char *volume)
{
	/* For a volume yet to be made, the VG alone will do. */
	if (job->operation->may_lack_lv && !strchr(volume, '/')) {
		lvwc_format(job->name.vg, sizeof(job->name.vg), "%s", volume);
		return 0;
	}
	return lvwc_volume_name_parse(job->ctx, volume, NULL, &job->name);
}

int lvwc_job_new(struct lvwc_ctx *ctx, const struct lvwc_operation *operation, const char *volume,
		 const struct lvwc_change_options *options, struct lvwc_job **out)
{
	struct lvwc_job *job = calloc(1, sizeof(*job));
	int rc;

	*out = job;
	if (!job)
		return lvwc_fail_memory(ctx);
	job->ctx = ctx;
	job->operation = operation;
	rc = lvwc_plan_new(ctx, &job->plan);
	if (rc == 0 && !volume)
		rc = lvwc_fail(ctx, -EINVAL, "name a volume as VG/LV");
	if (rc == 0)
		rc = lvwc_copy_options(ctx, &job->options, sizeof(job->options), options);
	if (rc == 0)
		rc = lvwc_config_load(ctx);
	if (rc == 0)
		rc = parse_target(job, volume);
	if (rc < 0)
		return rc;
	job->options.test |= lvwc_config_bool(ctx, "global/test", false);
	job->plan->test = job->options.test;
	lvwc_format(job->volume, sizeof(job->volume), "%s/%s", job->name.vg, job->name.lv);
	lvwc_format(job->plan->volume, sizeof(job->plan->volume), "%s", job->volume);
	job->change_given =
		job->options.preset || (job->options.settings && job->options.settings[0]);
	return lvwc_settings_change_parse(ctx, job->options.preset, job->options.settings,
					  &job->change);
}

void lvwc_job_release(struct lvwc_job **job)
{
	if (!*job)
		return;
	lvwc_vg_release(&(*job)->state.vg);
	lvwc_plan_free((*job)->plan);
	lvwc_check_free((*job)->check);
	free(*job);
	*job = NULL;
}

static int find_volume(struct lvwc_job *job, struct lvwc_lv **lv)
{
	struct lvwc_vg *vg = job->state.vg;

	if (job->lv_id[0]) {
		*lv = lvwc_vg_find_lv_by_id(vg, job->lv_id);
		return *lv || job->undoing ? 0
					   : lvwc_fail(job->ctx, -ENOENT,
						       "%s was removed meanwhile", job->volume);
	}
	*lv = lvwc_vg_find_lv(vg, job->name.lv);
	return *lv || job->operation->may_lack_lv ? 0 : lvwc_vg_need_lv(vg, job->name.lv, lv);
}

int lvwc_job_look(struct lvwc_job *job)
{
	bool writes = !job->options.test && !job->operation->reads_only;
	struct lvwc_state *state = &job->state;
	struct lvwc_lv *lv = NULL;
	int rc;

	memset(state, 0, sizeof(*state));
	rc = lvwc_vg_open(job->ctx, job->name.vg, writes ? LVWC_VG_EXCLUSIVE : LVWC_VG_SHARED,
			  &state->vg);
	if (rc == 0)
		rc = find_volume(job, &lv);
	if (rc == 0 && lv)
		rc = lvwc_state_read(state, lv);
	if (rc < 0 || !lv)
		return rc;
	lvwc_format(job->lv_id, sizeof(job->lv_id), "%s", state->lv->id);
	lvwc_format(job->volume, sizeof(job->volume), "%s", lvwc_full_name(state->named));
	lvwc_format(job->plan->volume, sizeof(job->plan->volume), "%s", job->volume);
	state->temporary |= state->active && (job->activated_to_look ||
					      (state->maybe_temporary && job->operation->drains));
	if (state->kernel)
		lvwc_udev_init(&job->udev, job->ctx);
	return 0;
}

static int record(struct lvwc_job *job, const struct lvwc_step *step)
{
	job->plan->changed |= !step->incidental;
	return lvwc_plan_record(job->ctx, job->plan, lvwc_action_name(step->action), step->text);
}

static int ask(struct lvwc_job *job)
{
	uint64_t start = lvwc_now_ms();
	int rc = job->question[0] ? lvwc_confirm(job->ctx, job->question) : 0;

	job->question[0] = '\0';
	return rc == 0 && lvwc_now_ms() - start > SLOW_ANSWER_MS ? LVWC_LOOK_AGAIN : rc;
}

static int take_step(struct lvwc_job *job, const struct lvwc_step *step)
{
	/* A round that only looks comes before the checks that need its result. */
	int rc = step->incidental || job->undoing ? 0 : ask(job);

	if (rc != 0)
		return rc;
	lvwc_verbose(job->ctx, "%s: %s", job->volume, step->text);
	job->tried = true;
	rc = record(job, step);
	if (rc == 0)
		rc = lvwc_step_apply(job, step);
	if (rc == 0 && step->succeeded)
		*step->succeeded = true;
	if (rc < 0 && step->may_fail) {
		lvwc_warn(job->ctx, "%s; going on without that", job->ctx->error);
		rc = 0;
	}
	if (rc == 0 && step->need_closed && lvwc_dm_is_in_use(job->ctx, &job->state.holder))
		return LVWC_LOOK_AGAIN;
	return rc == 0 && step->look_again ? LVWC_LOOK_AGAIN : rc;
}

static int apply(struct lvwc_job *job)
{
	/* Steps under one lock are brief, so a round that has begun is better finished. */
	int rc = job->step_count ? lvwc_check_interrupt(job->ctx) : 0;

	for (size_t i = 0; rc == 0 && i < job->step_count; i++)
		rc = take_step(job, &job->steps[i]);
	return rc;
}

static bool commits(const struct lvwc_job *job)
{
	for (size_t i = 0; i < LVWC_MIN(job->step_count, LVWC_MAX_STEPS); i++)
		if (job->steps[i].action == LVWC_DO_COMMIT)
			return true;
	return false;
}

/* Gives a descriptor that keeps lvwc from starting a pass, or plans to wait for the one there is.
 */
static int keep_clear_of_passes(struct lvwc_job *job, int *excluded)
{
	int rc = job->state.flush_pass ? -EAGAIN
		 : job->options.test   ? 0
				       : lvwc_flush_pass_exclude(job->ctx, &job->state.holder);

	if (rc > 0)
		*excluded = rc;
	if (rc != -EAGAIN && !lvwc_is_failing(&job->state.instance))
		return LVWC_MIN(rc, 0);
	if (job->options.test && !job->state.instance.status.error)
		return 0;
	job->step_count = 0;
	if (job->undoing)
		return 0;
	lvwc_add_step(job, LVWC_DO_WAIT, "wait, unlocked, for the kernel to end its writeback")
		->incidental = true;
	lvwc_end_round(job);
	return 0;
}

static int run_round(struct lvwc_job *job, lvwc_planner planner)
{
	LVWC_AUTO(lvwc_fd_release) int passes_excluded = -1;
	int rc = lvwc_job_look(job);

	job->step_count = 0;
	job->preview = false;
	job->incidental = false;
	job->renew_metadata = false;
	job->mapped_uuid[0] = '\0';
	if (rc == 0)
		rc = lvwc_vg_check_usable(job->state.vg);
	if (rc == 0 && job->state.kernel)
		rc = lvwc_state_verify(&job->state);
	if (rc == 0)
		rc = lvwc_plan_observe(job->plan, &job->state);
	if (rc == 0)
		rc = planner(job);
	if (rc == 0 && job->renew_metadata && !commits(job))
		lvwc_add_step(job, LVWC_DO_COMMIT, "bring every copy of the metadata up to date")
			->may_fail = true;
	if (rc == 0 && job->step_count && job->state.running)
		rc = keep_clear_of_passes(job, &passes_excluded);
	if (rc == 0 && job->step_count > LVWC_MAX_STEPS)
		rc = lvwc_fail(job->ctx, -E2BIG, "the plan for %s has too many steps", job->volume);
	if (rc == 0 && job->step_count && !job->undoing && !job->operation->reads_only)
		rc = lvwc_vg_check_ready(job->state.vg, job->operation->only_activates,
					 job->state.found_writable);

	for (size_t i = 0; rc == 0 && job->options.test && i < job->step_count; i++)
		rc = record(job, &job->steps[i]);
	if (rc == 0 && !job->options.test)
		rc = apply(job);
	if (rc == 0 && !job->options.test && !job->operation->reads_only && !job->committed)
		lvwc_vg_renew_backup(job->state.vg);

	lvwc_udev_wait(&job->udev);
	lvwc_vg_release(&job->state.vg);
	if (job->rescan)
		lvwc_ctx_rescan(job->ctx);
	job->rescan = false;
	return rc;
}

static int run_rounds(struct lvwc_job *job, lvwc_planner planner)
{
	for (unsigned round = 0; round < MAX_ROUNDS; round++) {
		int rc = run_round(job, planner);

		if (rc != LVWC_LOOK_AGAIN)
			return rc;
	}
	return lvwc_fail(job->ctx, -EBUSY,
			 "%s keeps changing under this command; let other commands on it end, and "
			 "run this one again",
			 job->volume);
}

static void clean_up_after_failure(struct lvwc_job *job)
{
	sig_atomic_t interrupted = job->ctx->interrupted;
	char cause[LVWC_MESSAGE_SIZE];

	if (job->stopped_caching)
		lvwc_explain_stopped_drain(job);
	else if (job->committed)
		lvwc_append(job->ctx->error, sizeof(job->ctx->error),
			    "\nThe change to %s is stored, and nothing is lost. The same command "
			    "finishes it",
			    job->volume);
	lvwc_format(cause, sizeof(cause), "%s", job->ctx->error);
	job->ctx->interrupted = 0;
	job->undoing = true;
	/* Reading the metadata again could hang on the very disk that made a drain stall. */
	if ((!job->stopped_caching || job->reactivate || job->made_cachevol ||
	     job->activated_cachevol[0]) &&
	    run_rounds(job, lvwc_plan_undo) < 0)
		lvwc_warn(job->ctx, "cannot clean up: %s", job->ctx->error);
	job->ctx->interrupted |= interrupted;
	lvwc_set_error(job->ctx, "%s", cause);
}

int lvwc_job_run(struct lvwc_job *job)
{
	const struct lvwc_operation *operation = job->operation;
	int rc = operation->instead_of_rounds ? operation->instead_of_rounds(job)
					      : run_rounds(job, operation->plan);

	job->plan->succeeded = rc == 0;
	if (rc < 0 && rc != -ENOTRECOVERABLE && job->tried)
		clean_up_after_failure(job);
	/* -EINVAL promises that nothing was changed. */
	return rc == -EINVAL && job->committed ? -EIO : rc;
}

int lvwc_job_perform(struct lvwc_ctx *ctx, const struct lvwc_operation *operation,
		     const char *volume, const struct lvwc_change_options *options,
		     struct lvwc_plan **plan)
{
	LVWC_AUTO(lvwc_job_release) struct lvwc_job *job = NULL;
	int rc = lvwc_job_new(ctx, operation, volume, options, &job);

	if (rc == 0)
		rc = lvwc_job_run(job);
	if (plan)
		*plan = job && job->plan && job->plan->steps ? job->plan : NULL;
	if (plan && *plan)
		job->plan = NULL;
	return rc;
}
