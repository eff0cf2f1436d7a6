/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/apply.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "core/log.h"
#include "dm/control.h"
#include "dm/query.h"
#include "execute/apply_device.h"
#include "execute/apply_loss.h"
#include "execute/apply_partition.h"
#include "execute/array_side.h"
#include "execute/edit.h"
#include "execute/initramfs.h"
#include "execute/plaintext.h"
#include "execute/prove_repair.h"
#include "execute/remap.h"
#include "execute/wait.h"
#include "execute/wait_for_legs.h"
#include "format/cache/check.h"
#include "format/cache/superblock.h"
#include "format/contents/signatures.h"
#include "format/gpt/edit.h"
#include "format/metadata/commit.h"
#include "probe/hidden_pv/unseen.h"
#include "system/device/direct_users.h"
#include "system/lvm/command.h"

static int stop_caching(struct lvwc_job *job, const struct lvwc_step *step)
{
	(void)step;
	LVWC_TRY(lvwc_instance_flag_draining(job->ctx, &job->snapshot.instance));
	return lvwc_dm_message(job->ctx, job->snapshot.device, "cleaner");
}

static struct lvwc_wait unlock_to_wait(struct lvwc_job *job)
{
	struct lvwc_wait wait = { .ctx = job->ctx,
				  .volume = job->snapshot.volume,
				  .device = job->snapshot.device,
				  .timeout_ms = job->request.options.timeout_ms,
				  .deadline_ms = lvwc_job_deadline(job) };

	lvwc_job_unlock(job);
	return wait;
}

static int flush(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_wait wait = unlock_to_wait(job);
	const time_t start = time(NULL);

	wait.may_stop_caching = step->may_stop_caching;
	LVWC_TRY(lvwc_wait_for_flush(&wait));
	lvwc_job_note_flushed(job, start);
	job->must_cache_again = wait.has_stopped_caching;
	return 0;
}

static int wait_for_quiet(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_wait wait = unlock_to_wait(job);

	(void)step;
	lvwc_notice(job->ctx, "%s: waiting for the kernel to end a flush or its failed writeback",
		    wait.volume);
	return lvwc_wait_for_quiet(&wait);
}

static int drain(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_wait wait = unlock_to_wait(job);
	int rc;

	wait.vg = now->vg->name;
	wait.sorted = step->sorted;
	wait.may_sort = job->operation->drains && !job->request.options.sorted && !now->temporary;
	rc = lvwc_wait_for_drain(&wait, now->instance.sectors);
	job->journal.settled_blocks = wait.settled_blocks;
	now->facts.origin_rate = wait.origin_rate;
	now->facts.known[LVWC_FACT_ORIGIN_RATE] = wait.origin_rate > 0;
	return rc == -EIO && step->outlives_error ? 0 : rc;
}

/* Prefers the LV's own device, because udev probes a PV that was opened for writing. */
static int open_to_erase(struct lvwc_job *job, const struct lvwc_step *step,
			 struct lvwc_volume **out)
{
	struct lvwc_dm_device device;

	if (!step->mapping.uuid[0])
		return lvwc_job_open_lv(job, step->lv, true, out);
	LVWC_TRY(lvwc_need_device(job, step->mapping.uuid, &device));
	return lvwc_job_open_device(job, &device, true, out);
}

static int erase(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_image_release)
	struct lvwc_image image = lvwc_job_image(job, &step->table.settings);

	if (job->operation->pair)
		return lvwc_image_erase(job->ctx, &job->operation->pair->image);
	LVWC_TRY(open_to_erase(job, step, &image.cache));
	return step->action == LVWC_DO_WIPE ? lvwc_probe_wipe(job->ctx, image.cache)
					    : lvwc_image_erase(job->ctx, &image);
}

static int check(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };

	(void)step;
	LVWC_TRY(lvwc_job_open_cache(job, &image));
	return lvwc_image_check(job->ctx, &image, job->operation->check);
}

static int check_direct_io(struct lvwc_job *job, const struct lvwc_step *step)
{
	char *reason = job->snapshot.facts.direct_io;

	(void)step;
	lvwc_find_direct_io(job->snapshot.device->number, reason,
			    sizeof(job->snapshot.facts.direct_io));
	return reason[0] ? LVWC_LOOK_AGAIN : 0;
}

static int unlabel_partition(struct lvwc_job *job, const struct lvwc_step *step)
{
	job->pvs_have_changed = true;
	return lvwc_partition_unlabel(job->ctx, step->partition->path);
}

static int clear_partition(struct lvwc_job *job, const struct lvwc_step *step)
{
	job->pvs_have_changed = true;
	return lvwc_partition_clear(job->ctx, step->surveyed->partition.path, step->label);
}

static int delete_partition(struct lvwc_job *job, const struct lvwc_step *step)
{
	job->pvs_have_changed = true;
	return lvwc_partition_delete(job->ctx, &step->partition->entry);
}

static int cut_partition(struct lvwc_job *job, const struct lvwc_step *step)
{
	const struct lvwc_found_partition *old = step->partition->replaces;
	struct lvwc_partition partition = step->partition->entry;
	int rc;

	job->pvs_have_changed = true;
	memcpy(partition.owner, job->snapshot.lv->id, sizeof(partition.owner));
	rc = lvwc_partition_cut(job->ctx, &partition, old ? &old->entry : NULL,
				job->request.options.discard_cached_writes);
	return rc == -EAGAIN ? LVWC_LOOK_AGAIN : rc;
}

static int commit(struct lvwc_job *job, const struct lvwc_step *step)
{
	const struct lvwc_words call =
		lvwc_words("%s, calling lvwc_%s() on %s", program_invocation_short_name,
			   job->operation->name, job->snapshot.volume);
	const char *description = job->ctx->command_line[0] ? job->ctx->command_line : call.text;

	if (step->action == LVWC_DO_STORE_AGAIN)
		return lvwc_vg_rewrite(job->snapshot.vg, description, step->despite_missing_pvs);
	/* A planner asks for this sooner, so as to refuse before its first step. */
	if (!job->snapshot.facts.known[LVWC_FACT_UNSEEN_PVS])
		LVWC_TRY(lvwc_account_for_unseen_pvs(job->snapshot.vg));
	LVWC_TRY(lvwc_edit_metadata(&job->snapshot, step));
	job->pvs_have_changed |= step->device != NULL;
	return lvwc_vg_commit(job->snapshot.vg, description, step->despite_missing_pvs);
}

static int run_lvm(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	LVWC_AUTO(lvwc_free_release) char *errors = NULL;
	int rc;

	/* A round on a device may run lvm many times, so it can be interrupted in between. */
	if (job->operation->look)
		LVWC_TRY(lvwc_check_interrupt(job->ctx));
	lvwc_job_unlock(job);
	rc = lvwc_stock_capture(job->ctx, step->argv, &output, &errors);
	/* Its warnings are about our own choice of options, such as not zeroing. */
	if (rc == 0 && errors && errors[0])
		lvwc_verbose(job->ctx, "lvm %s said: %s", step->argv[0], errors);
	job->pvs_have_changed |= step->device || job->operation->look;
	return rc;
}

int lvwc_apply(struct lvwc_job *job, const struct lvwc_step *step)
{
	static int (*const column[])(struct lvwc_job *, const struct lvwc_step *) = {
#define ACTION(name, kind, word, apply, foresee, estimate, undo) apply,
#include "plan/actions.def"
	};

	return column[step->action](job, step);
}
