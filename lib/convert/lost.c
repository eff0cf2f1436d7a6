/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Telling a cache device that is gone from one that is only out of sight. */
#include <string.h>

#include "cache_format/superblock.h"
#include "convert/empty.h"
#include "hidden_pv/search.h"

static int is_whole_leg(const struct lvwc_lv *lv, void *data)
{
	(void)data;
	return strstr(lv->name, "_rimage_") && !lvwc_lv_unseen_pv(lv);
}

static bool has_whole_copy(const struct lvwc_lv *cachevol)
{
	return !lvwc_lv_unseen_pv(cachevol) || (!lvwc_lv_is_linear_or_striped(cachevol) &&
						lvwc_lv_walk(cachevol, is_whole_leg, NULL));
}

static int fail_hidden(struct lvwc_job *job, const struct lvwc_pv *pv,
		       const struct lvwc_hidden_pv *found)
{
	if (found->whereabouts == LVWC_PV_IN_SIGHT)
		return lvwc_fail(
			job->ctx, -ENODEV,
			"the cache of %s is on %s, which is there but hidden by %s; make it "
			"visible and try again",
			job->volume, found->place,
			job->ctx->options[LVWC_OPTION_DEVICES]
				? "--devices"
				: "a filter, scan_lvs or the devices file of LVM");
	if (found->whereabouts == LVWC_PV_INSIDE)
		return lvwc_fail(
			job->ctx, -ENODEV,
			"the cache device of %s, %s, is not gone: it is in %s; %s, and try "
			"again",
			job->volume, pv->name, found->place, found->remedy);
	return lvwc_fail(job->ctx, -ENODEV,
			 "the cache device of %s, %s, is missing, but may be in %s; %s, and try "
			 "again. If it is not there, \"lvwc lvconvert --uncache "
			 "--discard-cached-writes %s\" gives the cache up",
			 job->volume, pv->name, found->place, found->remedy, job->volume);
}

/* `inside`: also in what is present but not opened, which matters only before giving up. */
static int check_not_hidden(struct lvwc_job *job, bool inside)
{
	const struct lvwc_vg *vg = job->state.vg;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		struct lvwc_hidden_pv found;
		int rc;

		if (pv->device || !lvwc_lv_uses_pv(job->state.cachevol, pv))
			continue;
		rc = lvwc_find_hidden_pv(vg, pv, inside, &found);
		if (rc < 0)
			return rc;
		if (found.whereabouts >= (inside ? LVWC_PV_PERHAPS_INSIDE : LVWC_PV_INSIDE))
			return fail_hidden(job, pv, &found);
	}
	return 0;
}

int lvwc_is_cache_lost(struct lvwc_job *job, bool *lost)
{
	*lost = !has_whole_copy(job->state.cachevol);
	return check_not_hidden(job, false);
}

int lvwc_check_nothing_to_rescue(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	struct lvwc_superblock superblock;
	uint64_t dirty;
	int rc = check_not_hidden(job, true);

	if (rc < 0)
		return rc;
	if (!lvwc_lv_is_linear_or_striped(state->cachevol) ||
	    lvwc_state_open_image(state, job->volume, false, &image) < 0 ||
	    lvwc_superblock_read(job->ctx, &image, &superblock) < 0 ||
	    superblock.state != LVWC_IMAGE_FORMATTED ||
	    (lvwc_count_dirty(job, &dirty) == 0 && dirty == 0))
		return 0;
	return lvwc_fail(
		job->ctx, -ENODEV,
		"the cache of %s lacks its PV %s, but the rest can be read. Bring that "
		"device back; if it is gone for good, deactivate the volume and run \"lvwc "
		"rescue --discard-cached-writes %s\" before you detach",
		job->volume, lvwc_lv_unseen_pv(state->cachevol)->name, job->volume);
}

int lvwc_check_cache_present(struct lvwc_job *job)
{
	bool lost;
	int rc = lvwc_is_cache_lost(job, &lost);

	if (rc == 0 && lost)
		rc = check_not_hidden(job, true);
	if (rc < 0 || !lost)
		return rc;
	return lvwc_fail(
		job->ctx, -ENODEV,
		"the cache of %s is on the missing PV %s, and may hold its newest data. "
		"Bring that device back; if it is gone for good, \"lvwc lvconvert --uncache "
		"--force %s\" gives that data up",
		job->volume, lvwc_lv_unseen_pv(job->state.cachevol)->name, job->volume);
}
