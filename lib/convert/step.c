/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of actions, and those that work on disks or through lvm. */
#include "convert/step.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cache_format/check.h"
#include "cache_format/superblock.h"
#include "cache_format/write_back.h"
#include "contents/signatures.h"
#include "convert/drain.h"
#include "lvm/command.h"
#include "metadata/commit.h"
#include "metadata/import.h"

/* Best through the LV's hidden device: a PV that was opened for writing is probed by udev. */
static int open_to_erase(struct lvwc_job *job, const struct lvwc_lv *lv, struct lvwc_volume **out)
{
	struct lvwc_dm_device device;
	int rc = lvwc_state_find_device(&job->state, lv, &device);
	bool in_use_as_cache = job->state.cache_is_live && lv == job->state.cachevol;

	/* Only a device that is known to match the metadata: a stale one could lie anywhere. */
	if (rc < 0 || !device.live_table || device.suspended || device.read_only ||
	    !(in_use_as_cache || strcmp(device.uuid, job->mapped_uuid) == 0))
		return lvwc_state_open(&job->state, lv, true, out);
	rc = lvwc_dm_open(job->ctx, &device, true);
	return rc < 0 ? rc : lvwc_volume_open_fd(job->ctx, device.name, rc, out);
}

static int do_wipe(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	int rc = open_to_erase(job, step->lv, &volume);

	return rc < 0 ? rc : lvwc_probe_wipe(job->ctx, volume);
}

static int do_erase(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_image_release)
	struct lvwc_image image = {
		.name = job->volume,
		.start_sector = step->stack.settings.value[LVWC_SETTING_START_SECTOR],
	};
	int rc = open_to_erase(job, step->lv, &image.cache);

	lvwc_format(job->erased_id, sizeof(job->erased_id), "%s", step->lv->id);
	return rc < 0 ? rc : lvwc_image_erase(job->ctx, &image);
}

static int do_write_back(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *origin = NULL;
	struct lvwc_write_back_result result = { 0 };
	int rc = lvwc_state_open_image(&job->state, job->volume, false, &image);

	if (rc == 0)
		rc = lvwc_state_open(&job->state, job->state.origin, true, &origin);
	if (rc == 0)
		rc = lvwc_image_write_back(job->ctx, &image, origin, lvwc_deadline(job), &result);
	if (rc < 0)
		return rc;
	lvwc_notice(job->ctx, "%s: wrote %" PRIu64 " blocks (%s) to the origin", job->volume,
		    result.written_blocks,
		    lvwc_format_size(result.written_blocks * image.block_size).text);
	if (result.lost_blocks && !step->discard)
		return lvwc_fail(job->ctx, -EIO,
				 "%" PRIu64 " blocks of %s could not be read from its cache, which "
				 "is kept as it is. To give them up, run \"lvwc rescue "
				 "--discard-cached-writes %s\"",
				 result.lost_blocks, job->volume, job->volume);
	if (result.lost_blocks)
		lvwc_warn(job->ctx, "%" PRIu64 " blocks of %s are lost: check its filesystem",
			  result.lost_blocks, job->volume);
	return 0;
}

static int do_check(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	int rc = lvwc_state_open_image(&job->state, job->volume, false, &image);

	(void)step;
	return rc < 0 ? rc : lvwc_image_check(job->ctx, &image, &job->check);
}

static int do_commit(struct lvwc_job *job, const struct lvwc_step *step)
{
	char description[3 * LVWC_NAME_SIZE];
	int rc = step->edit ? step->edit(job, step) : 0;

	lvwc_format(description, sizeof(description), "lvwc %s %s", job->operation->name,
		    job->volume);
	if (rc == 0)
		rc = step->edit ? lvwc_vg_commit(job->state.vg, description, job->state.tolerant)
				: lvwc_vg_rewrite(job->state.vg, description, job->state.tolerant);
	job->committed |= rc == 0;
	return rc;
}

static int do_lvm(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	LVWC_AUTO(lvwc_free_release) char *errors = NULL;

	int rc;

	lvwc_udev_wait(&job->udev);
	lvwc_vg_unlock(job->state.vg);
	job->rescan = !lvwc_starts_with(step->argv[0], "lv");
	/* Its warnings are about our own choice of options, such as not zeroing. */
	rc = lvwc_stock_capture(job->ctx, step->argv, &output, &errors);
	if (rc == 0 && errors && errors[0])
		lvwc_verbose(job->ctx, "lvm %s said: %s", step->argv[0], errors);
	return rc;
}

static const struct {
	const char *name;
	int (*apply)(struct lvwc_job *job, const struct lvwc_step *step);
} actions[] = {
	[LVWC_DO_RECOVER] = { "resume", lvwc_do_recover },
	[LVWC_DO_CLEAR] = { "clear", lvwc_do_clear },
	[LVWC_DO_MAP] = { "map", lvwc_do_map },
	[LVWC_DO_MAP_COPY] = { "map", lvwc_do_map },
	[LVWC_DO_ADOPT] = { "map", lvwc_do_map },
	[LVWC_DO_UNMAP] = { "unmap", lvwc_do_unmap },
	[LVWC_DO_TRY_LOAD] = { "try_load", lvwc_do_try_load },
	[LVWC_DO_LOAD] = { "load", lvwc_do_load },
	[LVWC_DO_LOAD_PLAIN] = { "load", lvwc_do_load_plain },
	[LVWC_DO_SWITCH] = { "switch", lvwc_do_switch },
	[LVWC_DO_START] = { "start", lvwc_do_start },
	[LVWC_DO_RENAME] = { "rename", lvwc_do_rename },
	[LVWC_DO_MONITOR] = { "monitor", lvwc_do_monitor },
	[LVWC_DO_STOP_CACHING] = { "stop_caching", lvwc_do_stop_caching },
	[LVWC_DO_DRAIN] = { "drain", lvwc_do_drain },
	[LVWC_DO_WAIT] = { "wait", lvwc_do_wait },
	[LVWC_DO_WIPE] = { "wipe", do_wipe },
	[LVWC_DO_ERASE] = { "erase", do_erase },
	[LVWC_DO_WRITE_BACK] = { "write_back", do_write_back },
	[LVWC_DO_CHECK] = { "check", do_check },
	[LVWC_DO_COMMIT] = { "commit", do_commit },
	[LVWC_DO_LVM] = { "lvm", do_lvm },
};

const char *lvwc_action_name(enum lvwc_action action)
{
	return actions[action].name;
}

int lvwc_step_apply(struct lvwc_job *job, const struct lvwc_step *step)
{
	return actions[step->action].apply(job, step);
}
