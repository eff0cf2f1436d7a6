/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which LVs can become a cachevol, and what would be lost on them. */
#include <inttypes.h>
#include <string.h>

#include "activate/policy.h"
#include "activate/verify.h"
#include "cache_format/check.h"
#include "cache_format/history.h"
#include "contents/signatures.h"
#include "convert/checks.h"
#include "metadata/refusals.h"
#include "segment/layers.h"

static int find_named(struct lvwc_job *job, struct lvwc_lv **out)
{
	struct lvwc_vg *vg = job->state.vg;
	struct lvwc_volume_name name;
	int rc = lvwc_volume_name_parse(job->ctx, job->options.cachevol, vg->name, &name);

	if (rc < 0)
		return rc;
	if (strcmp(name.vg, vg->name) != 0)
		return lvwc_fail(job->ctx, -EXDEV,
				 "the cachevol %s/%s must be in the volume group of %s; vgextend "
				 "adds its device there",
				 name.vg, name.lv, job->volume);
	/* Attaching renamed it, and its old name may have gone to a new LV since. */
	*out = lvwc_vg_find_lv(vg, lvwc_cachevol_name(name.lv).text);
	if (*out && (*out == job->state.cachevol || !lvwc_vg_find_lv(vg, name.lv)))
		return 0;
	return lvwc_vg_need_lv(vg, name.lv, out);
}

bool lvwc_names_current_cachevol(struct lvwc_job *job)
{
	struct lvwc_lv *lv;

	return find_named(job, &lv) == 0 && lv == job->state.cachevol;
}

static const char *unfit_because(const struct lvwc_state *state, const struct lvwc_lv *lv)
{
	if (lv == state->lv || lv == state->named)
		return "cannot be its own cache";
	if (lvwc_lv_has_flag(lv, "CACHE_VOL"))
		return "is the cache of another volume; detach it there first";
	if (!lvwc_lv_has_flag(lv, "VISIBLE"))
		return "is a hidden part of another LV";
	if (lvwc_lv_user(lv, "snapshot", "cow_store") || lvwc_lv_user(lv, "snapshot", "origin") ||
	    lvwc_lv_user(lv, "snapshot", "merging_store") ||
	    lvwc_lv_user(lv, "thin", "external_origin"))
		return "is a snapshot or has snapshots, so it cannot be a cache";
	if (!lvwc_lv_is_linear_or_striped(lv) && strcmp(lvwc_lv_type(lv), "raid1") != 0)
		return "is not linear, striped or raid1, as a cachevol must be";
	if (!lvwc_lv_has_flag(lv, "WRITE"))
		return "is read-only; \"lvchange -prw\" changes that";
	return NULL;
}

int lvwc_find_cachevol(struct lvwc_job *job, struct lvwc_cachevol *out)
{
	struct lvwc_lv *lv = NULL;
	const char *reason;
	int rc = find_named(job, &lv);

	if (rc < 0)
		return rc;
	reason = unfit_because(&job->state, lv);
	if (reason)
		return lvwc_fail(job->ctx, -EOPNOTSUPP, "%s %s", lvwc_full_name(lv), reason);
	rc = lvwc_lv_check_changeable(lv);
	if (rc == 0)
		rc = lvwc_cachevol_describe(lv, out);
	return rc < 0 ? rc : lvwc_cachevol_mode(lv, &out->mode);
}

static int check_no_dirty_blocks(struct lvwc_job *job, const struct lvwc_lv *lv,
				 const struct lvwc_image *image)
{
	struct lvwc_removed_volume removed;
	enum lvwc_image_state state;
	uint64_t dirty = 0;
	int rc = lvwc_image_count_dirty(job->ctx, image, &state, &dirty);

	/* A cachevol smaller than the old one makes the superblock look damaged. */
	if ((rc == -EBADMSG || (rc == 0 && dirty)) &&
	    lvwc_past_cache_was_removed(lv, image->start_sector, &removed)) {
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "%s still holds cached writes of an earlier %s, which was removed; "
			    "attaching erases them",
			    image->name, removed.name);
		return 0;
	}
	if (rc == 0 && dirty)
		rc = lvwc_fail(job->ctx, -ENOTEMPTY,
			       "%s was a cache and holds %" PRIu64
			       " blocks that never reached their "
			       "volume; vgcfgrestore can attach it there again",
			       image->name, dirty);
	if (rc == 0 || rc == -EINTR)
		return rc;
	if (!job->options.discard_cached_writes)
		return lvwc_fail(job->ctx, rc,
				 "%s. To erase it anyway, add --discard-cached-writes",
				 job->ctx->error);
	lvwc_remark(job, LVWC_LOG_WARNING, "the cached writes on %s will be lost", image->name);
	return 0;
}

static int plan_activate(struct lvwc_job *job, const struct lvwc_lv *lv)
{
	const char *const args[] = { "lvchange",         "-ay", "-K", "--ignoremonitoring",
				     lvwc_full_name(lv), NULL };
	int rc = lvwc_add_lvm(job, args);

	lvwc_last_step(job)->incidental = true;
	lvwc_format(job->activated_cachevol, sizeof(job->activated_cachevol), "%s", lv->id);
	return rc;
}

int lvwc_check_cachevol_contents(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
				 const struct lvwc_settings *settings,
				 struct lvwc_contents *contents)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_lv *lv = cachevol->lv;
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	struct lvwc_dm_device device = { 0 };
	uint64_t start_sector = settings->value[LVWC_SETTING_START_SECTOR];
	bool ours;
	int rc;

	memset(contents, 0, sizeof(*contents));
	if (!lv)
		return 0;
	image.name = lvwc_full_name(lv);
	ours = !job->options.cachevol;
	rc = lvwc_check_cachevol_extents(job, lv);
	if (rc == 0)
		rc = lvwc_state_find_device(state, lv, &device);
	if (rc == 0 && !job->preview)
		rc = lvwc_verify_extents(lv, &device);
	if (rc == 0 && !job->preview && lvwc_dm_is_in_use(job->ctx, &device))
		rc = lvwc_fail(job->ctx, -EBUSY,
			       "%s is open, so it cannot be erased to become a cache; is it the "
			       "right LV?",
			       image.name);
	if (rc == 0 && !device.live_table && !state->vg->on_images && !ours)
		rc = lvwc_policy_check_volume_list(lv);
	if (rc < 0)
		return rc;
	if (!ours)
		lvwc_ask(job, "Erase all data on %s and make it the cache of %s?", image.name,
			 job->volume);
	if (!lvwc_lv_is_linear_or_striped(lv) && !device.live_table && state->kernel)
		return plan_activate(job, lv);

	rc = lvwc_state_open(state, lv, false, &image.cache);
	if (rc == 0)
		rc = lvwc_probe_contents(job->ctx, image.cache, lvwc_lv_sector_size(lv), contents);
	if (rc < 0 || ours)
		return rc;
	/* A cache that began at sector 0 would be overwritten as well. */
	rc = check_no_dirty_blocks(job, lv, &image);
	image.start_sector = start_sector;
	if (rc == 0 && start_sector && start_sector < cachevol->sectors)
		rc = check_no_dirty_blocks(job, lv, &image);
	return rc;
}
