/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/origin.h"

#include <string.h>

#include "dm/policy.h"
#include "format/metadata/refusals.h"

#define OLDEST_LVM "2.03.10"

int lvwc_check_no_other_cache(struct lvwc_round *round)
{
	const char *type = lvwc_lv_type(round->snapshot->lv);

	if (strcmp(type, "cache") != 0 && strcmp(type, "cache-pool") != 0)
		return 0;
	return lvwc_fail(round->ctx, -EMEDIUMTYPE, "%s uses dm-cache, which lvm itself manages",
			 round->volume);
}

int lvwc_check_cached(struct lvwc_round *round)
{
	const struct lvwc_lv *lv = round->snapshot->lv;
	const struct lvwc_lv *user = lvwc_lv_user(lv, "writecache", "writecache");

	LVWC_TRY(lvwc_check_no_other_cache(round));
	if (round->snapshot->cached)
		return 0;
	if (user || (user = lvwc_lv_user(lv, "writecache", "origin")))
		return lvwc_fail(round->ctx, -ENODATA,
				 "%s is a part of the cached volume %s; name that instead",
				 round->volume, lvwc_full_name(lvwc_lv_as_named(user)));
	return lvwc_fail(round->ctx, -ENODATA,
			 "%s has no writecache; \"lvwc lvs\" lists the volumes that have one",
			 round->volume);
}

static const char *unfit_because(const struct lvwc_snapshot *now)
{
	const struct lvwc_lv *lv = now->lv;
	const char *type = lvwc_lv_type(lv);

	if (lvwc_lv_user(lv, "snapshot", "cow_store") ||
	    lvwc_lv_user(lv, "snapshot", "merging_store"))
		return "is a snapshot; cache its origin instead";
	if (!lvwc_lv_has_flag(now->named, "VISIBLE"))
		return "is a hidden part of another LV; name that LV instead";
	if (lvwc_lv_user(lv, "thin", "external_origin"))
		return "is the external origin of thin volumes, so it takes no writes";
	if (now->role == LVWC_ROLE_REAL &&
	    lvwc_lv_link(lvwc_lv_user(lv, "snapshot", "origin"), "merging_store"))
		return "has a snapshot merging into it; wait for the merge to end";
	if (strcmp(type, "thin") == 0)
		return "is a thin volume; cache its pool instead";
	if (!lvwc_lv_is_linear_or_striped(lv) && !lvwc_starts_with(type, "raid"))
		return "is not a linear, striped or RAID volume, nor a thin pool on one";
	if (now->is_dax)
		return "lies on persistent memory itself, so the kernel cannot put a cache on it "
		       "while it is active";
	return NULL;
}

/* Refuses a volume that one command would make fit. */
static int check_needs_nothing_first(struct lvwc_round *round)
{
	const char *type = lvwc_lv_type(round->snapshot->lv);
	const char *command = "lvwc lvconvert --splitcache";
	const char *state = "still runs a cache that a killed command detached";

	if (lvwc_starts_with(type, "cache")) {
		state = "already uses dm-cache";
		command = "lvconvert --splitcache";
	} else if (strcmp(type, "mirror") == 0) {
		state = "is an old-style mirror";
		command = "lvconvert --type raid1";
	} else if (!round->snapshot->running) {
		return 0;
	}
	return lvwc_fail(round->ctx, -EOPNOTSUPP, "%s %s; run \"%s %s\" first", round->volume,
			 state, command, round->volume);
}

/* The installed lvm activates the volume at boot, and older ones lack keys that we store. */
static int check_lvm_version(struct lvwc_round *round)
{
	const char *version = round->snapshot->facts.lvm.version.text;

	/* To ask lvm every time would make an attach slower than stock's. */
	LVWC_TRY(lvwc_need(round, LVWC_FACT_TARGET));
	if (round->snapshot->facts.lvm.may_be_old)
		LVWC_TRY(lvwc_need(round, LVWC_FACT_INSTALLED_LVM));
	if (!version[0] || round->snapshot->vg->on_images || strverscmp(version, OLDEST_LVM) >= 0)
		return 0;
	return lvwc_fail(round->ctx, -EOPNOTSUPP,
			 "a cache on %s needs LVM " OLDEST_LVM " or later, which activates it at "
			 "boot, and this machine has %s; upgrade LVM first",
			 round->volume, version);
}

/* Only a stack that the installed lvm would make itself is made. */
static int check_integrity(struct lvwc_round *round)
{
	struct lvwc_descent part = { .lv = round->snapshot->lv };

	while (part.lv && strcmp(lvwc_lv_type(part.lv), "integrity") != 0)
		lvwc_descend(&part);
	if (!part.lv)
		return 0;
	if (round->snapshot->role == LVWC_ROLE_REAL)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s is RAID with integrity, on which LVM allows snapshots or a "
				 "cache, but not both; remove its snapshots first",
				 round->volume);
	LVWC_TRY(lvwc_need(round, LVWC_FACT_INSTALLED_LVM));
	if (strverscmp(round->snapshot->facts.lvm.version.text, "2.03.21") >= 0)
		return 0;
	return lvwc_fail(round->ctx, -EOPNOTSUPP,
			 "%s is RAID with integrity, over which a writecache needs LVM 2.03.21 or "
			 "later; upgrade LVM, or give up the checksums with "
			 "\"lvconvert --raidintegrity n %s\"",
			 round->volume, round->volume);
}

int lvwc_check_origin(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const char *reason = unfit_because(now);

	LVWC_TRY(lvwc_lv_check_changeable(now->lv));
	LVWC_TRY(check_needs_nothing_first(round));
	if (reason)
		return lvwc_fail(round->ctx, -EOPNOTSUPP, "%s %s", round->volume, reason);
	LVWC_TRY(check_lvm_version(round));
	LVWC_TRY(check_integrity(round));
	LVWC_TRY(lvwc_vg_check_writable(now->vg, false));
	if (now->vg->on_images)
		return 0;
	return now->active ? lvwc_check_table_movable(round)
			   : lvwc_policy_check_volume_list(now->named);
}

int lvwc_check_table_movable(struct lvwc_round *round)
{
	if (!round->snapshot->raid_is_busy)
		return 0;
	return lvwc_fail(round->ctx, -EBUSY,
			 "the RAID set of %s is being reshaped or rebuilt; wait for that to end, "
			 "then run \"lvm lvchange --refresh %s\"",
			 round->volume, round->volume);
}

int lvwc_check_grub(struct lvwc_round *round)
{
	const struct lvwc_grub_use *use = &round->snapshot->facts.grub;

	if (round->snapshot->vg->on_images || lvwc_has_done(round, LVWC_DO_CREATE_VOLUME))
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_GRUB));
	if (use->verdict == LVWC_GRUB_READS_IT)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_BOOT,
			"%s %s, and GRUB cannot read a volume with a writecache, so the "
			"machine would not boot; move /boot to a volume of its own "
			"without a cache",
			round->volume, use->evidence);
	else if (use->verdict != LVWC_GRUB_NO_SIGN)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "%s %s. GRUB cannot read a volume with a writecache: if it boots from "
			 "this one, detach the cache before the next boot",
			 round->volume, use->evidence);
	return 0;
}
