/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/executor.h"

#include <string.h>

#include "core/clock.h"
#include "core/log.h"
#include "dm/query.h"
#include "execute/abandon.h"
#include "execute/apply.h"
#include "execute/dry_run.h"
#include "execute/estimate.h"
#include "execute/gather.h"
#include "execute/look.h"
#include "format/metadata/ask.h"
#include "format/metadata/backup.h"
#include "format/metadata/commit.h"
#include "format/segment/transit_tags.h"
#include "plan/ops/safeguards.h"
#include "plan/ops/undo.h"
#include "system/lvm/devices_option.h"
#include "system/lvm/notify.h"

/* No operation needs nearly this many, unless another command keeps undoing its steps. */
#define MAX_ROUNDS 60
#define MAX_FACTS_A_ROUND 64

static bool is_dry_run(const struct lvwc_job *job)
{
	return job->request.options.test;
}

static bool changes_volume(const struct lvwc_operation *operation)
{
	return !operation->reads_only && !operation->kernel_only && !operation->look;
}

static int fail_restless(struct lvwc_job *job)
{
	return lvwc_fail(job->ctx, -EBUSY,
			 "%s keeps changing under this command; let other commands on it end, and "
			 "run this one again",
			 job->snapshot.volume);
}

static void deliver_messages(struct lvwc_job *job)
{
	for (const struct lvwc_message *at = job->round.messages; at; at = at->next) {
		if (dm_hash_lookup(job->said, at->text))
			continue;
		(void)!dm_hash_insert(job->said, at->text, job);
		if (at->kind == LVWC_MESSAGE_ERASURE)
			lvwc_result_add_erasure(job->result, at->text);
		else if (at->kind == LVWC_MESSAGE_QUESTION)
			lvwc_append(job->question, sizeof(job->question), "%s%s",
				    job->question[0] ? " " : "", at->text);
		else
			lvwc_log(job->ctx, at->level, "%s", at->text);
	}
}

/* Runs the planner, again after each fact that it asks for. */
static int plan(struct lvwc_job *job, lvwc_planner planner)
{
	lvwc_safeguard safeguard = job->undoing ? lvwc_plan_undo_safeguards : lvwc_plan_safeguards;
	struct lvwc_round *round = &job->round;

	if (!changes_volume(job->operation))
		safeguard = NULL;
	for (unsigned count = 0; count < MAX_FACTS_A_ROUND; count++) {
		int rc = lvwc_round_plan(round, planner, safeguard, &job->request, &job->snapshot,
					 &job->journal);

		if (rc != LVWC_WANTS_FACT) {
			deliver_messages(job);
			if (!job->undoing)
				lvwc_result_add_round(job->result, round);
			return rc;
		}
		round->step_count = 0;
		rc = lvwc_gather(job, &round->wanted);
		/* A dry run changes nothing, so it can go on with an unlocked snapshot. */
		if (rc < 0 || (rc == LVWC_LOOK_AGAIN && !is_dry_run(job)))
			return rc;
	}
	return fail_restless(job);
}

static int ask(struct lvwc_job *job)
{
	int rc;

	if (!job->question[0])
		return 0;
	/* Without the lock, it would have no right to act. */
	lvwc_guardian_dismiss(&job->guardian);
	rc = job->snapshot.vg
		     ? lvwc_vg_confirm(job->snapshot.vg, job->result->questions, job->question)
		     : lvwc_confirm(job->ctx, job->result->questions, job->question);
	job->question[0] = '\0';
	return rc > 0 ? LVWC_LOOK_AGAIN : rc;
}

/* If a round changes no PV but one partition, the rest of the scan still holds. */
static int apply(struct lvwc_job *job, const struct lvwc_step *step)
{
	const bool is_first = !job->pvs_have_changed && !job->changed_partition.path[0];

	LVWC_TRY(lvwc_apply(job, step));
	if (!is_first || !job->pvs_have_changed || !step->partition || job->operation->look)
		return 0;
	job->pvs_have_changed = false;
	memcpy(job->changed_partition.path, step->partition->path, LVWC_NODE_SIZE);
	job->changed_partition.lvm_sees_it =
		step->action == LVWC_DO_VGEXTEND || step->action == LVWC_DO_VGREDUCE;
	return 0;
}

static int take_step(struct lvwc_job *job, const struct lvwc_step *step)
{
	int rc;

	/* A round that only looks comes before the checks that need its result. */
	if (!step->incidental && !job->undoing)
		LVWC_TRY(ask(job));
	LVWC_TRY(lvwc_ensure_guardian(job, step));
	if (step->text[0])
		lvwc_verbose(job->ctx, "%s: %s", job->snapshot.volume, step->text);
	lvwc_result_add_step(job->result, step);
	job->snapshot.facts.known[LVWC_FACT_ORIGIN_RATE] = false;
	rc = apply(job, step);
	lvwc_journal_add(&job->journal, step, rc != 0);
	if (rc < 0 && step->may_fail) {
		lvwc_warn(job->ctx, "%s; going on without that", job->ctx->error);
		return 0;
	}
	if (rc == 0 && step->if_closed && lvwc_dm_is_in_use(job->ctx, job->snapshot.device))
		return LVWC_LOOK_AGAIN;
	return rc;
}

static int foresee_step(struct lvwc_job *job, const struct lvwc_step *step)
{
	lvwc_result_add_step(job->result, step);
	if (job->estimates)
		lvwc_estimate_step(job, step);
	lvwc_journal_add(&job->journal, step, false);
	if (job->operation->foreseen)
		lvwc_note_foreseen_use(job->operation->foreseen, &job->snapshot, &job->request,
				       step);
	/* Waiting changes nothing, and is the only way to tell whether the kernel is stuck. */
	if (step->action == LVWC_DO_WAIT && job->snapshot.instance.status.error)
		LVWC_TRY(lvwc_apply(job, step));
	/* That step is an operation of its own, and so has a dry run of its own. */
	if (step->action == LVWC_DO_DISCARD_CACHE)
		LVWC_TRY(lvwc_apply(job, step));
	return job->operation->kernel_only ? 0 : lvwc_foresee(&job->snapshot, step);
}

static int take_steps(struct lvwc_job *job)
{
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < job->round.step_count; i++)
		rc = (is_dry_run(job) ? foresee_step : take_step)(job, job->round.steps[i]);
	if (rc != 0)
		lvwc_abandon_round(job);
	return rc;
}

static bool recovers(const struct lvwc_round *round)
{
	return round->step_count && lvwc_step_recovers(round->steps[round->step_count - 1]);
}

static int run_round(struct lvwc_job *job, lvwc_planner planner)
{
	const struct lvwc_operation *operation = job->operation;
	const struct lvwc_round *round = &job->round;
	bool may_write = job->snapshot.vg && !operation->reads_only;
	int planned = plan(job, planner);

	if (planned < 0)
		return planned;
	/* A recovery writes no file, and the archive may be on the suspended volume. */
	if (round->step_count && may_write && !job->undoing)
		LVWC_TRY(lvwc_vg_check_ready(
			job->snapshot.vg, operation->only_activates,
			!recovers(round) && (operation->commits || lvwc_round_must_commit(round))));
	/* The steps under one lock are brief, so a round that has begun is better finished. */
	if (round->step_count && !recovers(round))
		LVWC_TRY(lvwc_check_interrupt(job->ctx));
	LVWC_TRY(take_steps(job));
	if (planned == 0 && may_write && !is_dry_run(job) && !job->journal.has_commit)
		lvwc_vg_renew_backup(job->snapshot.vg);
	return planned;
}

static int look(struct lvwc_job *job)
{
	const struct lvwc_foreseen_use *foreseen = job->operation->foreseen;
	uint64_t start = lvwc_now_ms();

	LVWC_TRY(lvwc_look(job));
	job->look_ms = lvwc_now_ms() - start;
	job->result->estimated_ms = job->look_ms;
	return foreseen ? lvwc_foresee_earlier_use(&job->snapshot, foreseen) : 0;
}

static int run_rounds(struct lvwc_job *job, lvwc_planner planner)
{
	for (unsigned count = 0; count < MAX_ROUNDS; count++) {
		int rc;

		if (count == 0 || !is_dry_run(job)) {
			lvwc_forget_snapshot(job);
			LVWC_TRY(look(job));
		}
		rc = run_round(job, planner);
		if (rc != LVWC_LOOK_AGAIN)
			return rc;
	}
	return fail_restless(job);
}

static bool has_stopped_caching(const struct lvwc_journal *journal)
{
	return lvwc_journal_has_tried(journal, LVWC_DO_STOP_CACHING, 0) ||
	       lvwc_journal_has_tried(journal, LVWC_DO_DRAIN, 0) ||
	       lvwc_journal_has_tried(journal, LVWC_DO_STORE_CLEANER, 0);
}

static bool has_only_waited(const struct lvwc_journal *journal)
{
	for (size_t i = 0; i < journal->count; i++)
		if (journal->steps[i].action != LVWC_DO_WAIT)
			return false;
	return true;
}

/* Adds to the error what state the volume is in, and the ways on from there. */
static void explain_stopped_drain(struct lvwc_job *job, char *error, size_t size)
{
	const char *volume = job->snapshot.volume;
	struct lvwc_instance now;

	if (!job->snapshot.device->exists ||
	    lvwc_dm_instance(job->ctx, job->snapshot.device, &now) != 1)
		return;
	lvwc_append(error, size, "\n%s is running with its cache attached, and ", volume);
	if (now.status.error)
		lvwc_append(error, size,
			    "what it holds is kept. It is not caching, and writes fail until the "
			    "disk is repaired and one of these is run.");
	else if (lvwc_instance_is_draining(job->ctx, &now) || job->snapshot.temporary)
		lvwc_append(error, size,
			    "nothing is lost. It is not caching new writes, and goes on draining.");
	else
		lvwc_append(error, size, "nothing is lost. It is still caching.");
	if (strcmp(job->operation->name, "detach") == 0)
		lvwc_append(error, size, "\nTo finish:          lvwc lvconvert %s %s",
			    job->request.options.remove_cachevol ? "--uncache" : "--splitcache",
			    volume);
	else
		lvwc_append(error, size, "\nTo finish:          the same command again");
	lvwc_append(error, size, "\nTo resume caching:  lvwc lvchange %s %s",
		    job->snapshot.temporary ? "-ay" : "--cachesettings cleaner=0", volume);
	if (now.status.error)
		lvwc_append(
			error, size,
			"\nIf it is the cache device that takes no writes, close the volume, and "
			"this copies every block off it:\n  lvwc lvconvert --splitcache --force %s",
			volume);
}

static void explain_what_is_left(const struct lvwc_journal *journal, char *error, size_t size)
{
	static const char *const left[] = {
		[LVWC_UNDO_LEAVE_VG] = "a new PV in the volume group",
		[LVWC_UNDO_RELEASE_PARTITION] = "a new partition",
		[LVWC_UNDO_REMOVE_VOLUME] = "the new volume",
		[LVWC_UNDO_REMOVE_CACHEVOL] = "a new cachevol",
		[LVWC_UNDO_UNMAP_CACHEVOL] = "the cachevol active",
		[LVWC_UNDO_REACTIVATE] = "the volume inactive",
		[LVWC_UNDO_RELOAD] = "settings in the kernel that are not stored",
	};
	const char *separator = "\nThis may have left ";

	for (size_t undo = 0; undo < LVWC_COUNT(left); undo++) {
		if (!left[undo] || !(journal->undos & 1U << undo))
			continue;
		lvwc_append(error, size, "%s%s", separator, left[undo]);
		separator = ", and ";
	}
	if (journal->undos)
		lvwc_append(error, size, ". The same command goes on from there");
}

static void clean_up_after_failure(struct lvwc_job *job)
{
	sig_atomic_t interrupted = job->ctx->interrupted;
	bool was_draining = has_stopped_caching(&job->journal);
	char cause[LVWC_MESSAGE_SIZE];

	memcpy(cause, job->ctx->error, sizeof(cause));
	if (!job->snapshot.cached && lvwc_is_resizing(job->snapshot.lv))
		lvwc_append(cause, sizeof(cause),
			    "\n%s has no cache for now, and nothing is lost. A replace gives it "
			    "one again, with its settings",
			    job->snapshot.volume);
	else if (was_draining)
		explain_stopped_drain(job, cause, sizeof(cause));
	else if (job->journal.has_commit)
		lvwc_append(cause, sizeof(cause),
			    "\nThe change to %s is stored. The same command finishes it",
			    job->snapshot.volume);
	job->ctx->interrupted = 0;
	job->undoing = true;
	/* Reading the metadata again could hang on the very disk that made a drain stall. */
	if ((!was_draining || job->journal.undos) && run_rounds(job, lvwc_plan_undo) < 0) {
		lvwc_warn(job->ctx, "cannot clean up: %s", job->ctx->error);
		explain_what_is_left(&job->journal, cause, sizeof(cause));
	}
	job->ctx->interrupted |= interrupted;
	lvwc_set_error(job->ctx, "%s", cause);
}

int lvwc_execute(struct lvwc_job *job)
{
	int rc = run_rounds(job, job->operation->plan);
	size_t count = job->journal.count;
	const bool may_have_changed = count && !is_dry_run(job) && changes_volume(job->operation);

	/* lvm could hang on a device that is suspended or stuck. */
	if (rc == -ENOTRECOVERABLE && may_have_changed)
		explain_what_is_left(&job->journal, job->ctx->error, sizeof(job->ctx->error));
	else if (rc < 0 && may_have_changed && !has_only_waited(&job->journal))
		clean_up_after_failure(job);
	lvwc_forget_snapshot(job);
	/* The lock is gone by now, so the daemon's lvm can read the volume group. */
	if (may_have_changed && !lvwc_device_list_has_image(job->ctx))
		lvwc_notify_lvmdbusd(job->ctx);
	/* -EINVAL promises that nothing was changed. */
	return rc == -EINVAL && !is_dry_run(job) && job->journal.has_commit ? -EIO : rc;
}
