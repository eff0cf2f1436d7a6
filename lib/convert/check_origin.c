/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which volumes can have a cache. */
#include <string.h>

#include "activate/policy.h"
#include "convert/checks.h"
#include "device/dm_task.h"
#include "device/sysfs.h"
#include "metadata/refusals.h"

int lvwc_check_no_other_cache(struct lvwc_job *job)
{
	const char *type = lvwc_lv_type(job->state.lv);

	if (strcmp(type, "cache") != 0 && strcmp(type, "cache-pool") != 0)
		return 0;
	return lvwc_fail(job->ctx, -EMEDIUMTYPE, "%s uses dm-cache, which lvm itself manages",
			 job->volume);
}

int lvwc_check_cached(struct lvwc_job *job)
{
	int rc = lvwc_check_no_other_cache(job);

	if (rc < 0 || job->state.cached)
		return rc;
	return lvwc_fail(job->ctx, -ENODATA,
			 "%s has no writecache; attach one with \"lvwc lvconvert --type writecache "
			 "--cachevol LV %s\"",
			 job->volume, job->volume);
}

static int has_integrity(const struct lvwc_lv *lv, void *data)
{
	(void)data;
	return strcmp(lvwc_lv_type(lv), "integrity") == 0;
}

static const char *unfit_because(const struct lvwc_state *state)
{
	const struct lvwc_lv *lv = state->lv;
	const char *type = lvwc_lv_type(lv);

	if (lvwc_lv_user(lv, "snapshot", "cow_store") ||
	    lvwc_lv_user(lv, "snapshot", "merging_store"))
		return "is a snapshot; cache its origin instead";
	if (!lvwc_lv_has_flag(state->named, "VISIBLE"))
		return "is a hidden part of another LV; name that LV instead";
	if (lvwc_lv_user(lv, "thin", "external_origin"))
		return "is the external origin of thin volumes, so it takes no writes";
	if (state->role == LVWC_ROLE_REAL &&
	    lvwc_lv_link(lvwc_lv_user(lv, "snapshot", "origin"), "merging_store"))
		return "has a snapshot merging into it; wait for the merge to end";
	if (strcmp(type, "thin") == 0)
		return "is a thin volume; cache its pool instead";
	if (lvwc_starts_with(type, "cache"))
		return "already uses dm-cache; run \"lvconvert --splitcache\" on it first";
	if (strcmp(type, "mirror") == 0)
		return "is an old-style mirror; run \"lvconvert --type raid1\" on it first";
	if (lvwc_lv_walk(lv, has_integrity, NULL))
		return "is RAID with integrity, over which LVM 2.03.16 has no writecache";
	if (!lvwc_lv_is_linear_or_striped(lv) && !lvwc_starts_with(type, "raid"))
		return "is not a linear, striped or RAID volume, nor a thin pool on one";
	if (state->running)
		return "still runs a cache that a killed command detached; finish that with "
		       "\"lvwc lvconvert --splitcache\"";
	if (state->active && lvwc_device_is_dax(state->holder.number))
		return "lies on persistent memory itself, so the kernel cannot put a cache on it "
		       "while it is active";
	return NULL;
}

int lvwc_check_origin(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	const char *reason = unfit_because(state);
	int rc = lvwc_lv_check_changeable(state->lv);

	if (rc == 0 && reason)
		rc = lvwc_fail(job->ctx, -EOPNOTSUPP, "%s %s", job->volume, reason);
	if (rc == 0)
		rc = lvwc_state_check_writable(&job->state, false);
	if (rc < 0 || state->vg->on_images)
		return rc;
	return state->active ? lvwc_check_table_movable(job, &state->holder)
			     : lvwc_policy_check_volume_list(state->named);
}

static bool mentions(const struct lvwc_dm_table *table, const char *word)
{
	for (size_t i = 0; i < table->count; i++)
		if (strstr(table->targets[i].arguments, word))
			return true;
	return false;
}

int lvwc_check_table_movable(struct lvwc_job *job, const struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table status = { 0 };
	int rc = lvwc_dm_table_read(job->ctx, device, LVWC_TABLE_LIVE, &table);

	if (rc < 0 || !lvwc_dm_table_has_state(&table))
		return rc;
	rc = lvwc_dm_table_read(job->ctx, device, LVWC_TABLE_STATUS, &status);
	/* These are orders to the kernel, which a copy of the table would give a second time. */
	if (rc == 0 && (mentions(&table, " rebuild ") || mentions(&table, " delta_disks ") ||
			mentions(&status, " reshape ")))
		return lvwc_fail(
			job->ctx, -EBUSY,
			"the RAID set of %s is being reshaped or rebuilt; wait for that to "
			"end, then run \"lvm lvchange --refresh %s\"",
			job->volume, job->volume);
	return rc;
}
