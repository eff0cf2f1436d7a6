/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/mend.h"

#include "format/metadata/refusals.h"
#include "format/segment/legs.h"
#include "plan/cachevol/attach_command.h"
#include "plan/cachevol/initramfs.h"
#include "plan/cachevol/mirror.h"
#include "plan/cachevol/missing_pv.h"
#include "plan/checks/media.h"
#include "plan/ops/tune.h"

static uint64_t broken_legs(const struct lvwc_snapshot *now)
{
	return lvwc_lost_legs(now->cachevol) | lvwc_mirror_state(now).failed;
}

static bool has_leg(const struct lvwc_snapshot *now, const struct lvwc_source *source)
{
	return lvwc_legs_on(now->cachevol, source->pv);
}

/* The device of a leg that lvm has just replaced, although its PV is still there. */
static const struct lvwc_device *replaced_device(const struct lvwc_round *round)
{
	const struct lvwc_past_step *repair =
		lvwc_journal_find(round->journal, LVWC_DO_REPAIR_LEGS, NULL);
	const struct lvwc_pv *pv =
		repair && repair->device.number
			? lvwc_vg_find_pv_on(round->snapshot->vg, repair->device.number)
			: NULL;

	return pv ? pv->device : NULL;
}

static const struct lvwc_device *failed_device(const struct lvwc_snapshot *now)
{
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++)
		if (pv->device && lvwc_legs_on(now->cachevol, pv) & broken_legs(now))
			return pv->device;
	return NULL;
}

static bool has_nothing_but(const struct lvwc_vg *vg, const struct lvwc_pv *pv,
			    const struct lvwc_lv *lv)
{
	return lvwc_pv_free_extents(vg, pv) + (lv ? lvwc_lv_extents_on(lv, pv) : 0) == pv->pe_count;
}

/* Asks about those that have nothing on them, or nothing but `cachevol`. Gives their names. */
static struct lvwc_words ask_about_lost_pvs(struct lvwc_round *round,
					    const struct lvwc_device *failed,
					    const struct lvwc_lv *cachevol)
{
	const struct lvwc_vg *vg = round->snapshot->vg;
	struct lvwc_words pvs = { "" };

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		if (pv->device && pv->device != failed)
			continue;
		if (has_nothing_but(vg, pv, cachevol))
			lvwc_append(pvs.text, sizeof(pvs.text), "%s%s", pvs.text[0] ? " and " : "",
				    pv->name);
		else
			lvwc_say(round, LVWC_LOG_WARNING,
				 "other LVs of %s are on the lost PV %s too, and need mending as "
				 "well",
				 vg->name, pv->name);
	}
	if (pvs.text[0])
		lvwc_ask(round, LVWC_QUESTION_GIVE_UP_PV, "Take the lost PV %s out of %s?",
			 pvs.text, vg->name);
	return pvs;
}

/* A VG that lacks a PV is not activated at boot, and one that fails writes takes no change. */
static int plan_dropping_lost_pvs(struct lvwc_round *round)
{
	const struct lvwc_device *failed = replaced_device(round);
	const struct lvwc_words pvs = ask_about_lost_pvs(round, failed, NULL);
	struct lvwc_step *step;

	if (!pvs.text[0])
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_UNSEEN_PVS));
	step = lvwc_add_step(round, LVWC_DO_STORE_LOST_PVS, "store %s without the PV %s",
			     round->snapshot->vg->name, pvs.text);
	step->device = failed;
	step->despite_missing_pvs = true;
	return LVWC_LOOK_AGAIN;
}

static int plan_after_repair(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const unsigned in_sync = (unsigned)__builtin_popcountll(lvwc_mirror_state(now).in_sync);

	LVWC_TRY(plan_dropping_lost_pvs(round));
	if (!now->cache_is_live || lvwc_has_done(round, LVWC_DO_WAIT_FOR_LEGS) ||
	    (in_sync > lvwc_mirror_count(now->cachevol) &&
	     !lvwc_has_done(round, LVWC_DO_REPAIR_LEGS)))
		return 0;
	/* lvm may have left out settings that it does not know, and knows nothing of the guard. */
	LVWC_TRY(lvwc_plan_settings(round, &now->settings, LVWC_RELOAD_IF_NEEDED));
	lvwc_add_step(round, LVWC_DO_WAIT_FOR_LEGS,
		      "wait, unlocked and with I/O running, for every leg to be in sync");
	return LVWC_LOOK_AGAIN;
}

static int fail_without_device(struct lvwc_round *round, const struct lvwc_cachevol *wanted)
{
	const struct lvwc_snapshot *now = round->snapshot;
	char command[LVWC_MESSAGE_SIZE];

	LVWC_TRY(lvwc_command_to_make_cache(round, wanted, 1, &now->settings, command));
	return lvwc_fail(
		round->ctx, -ENXIO,
		"while %s lacks the PV %s, lvm allocates only a leg in place of a lost one. "
		"These go on with fewer legs, while the volume is in use:\n"
		"  lvwc lvconvert --uncache %s\n  vgreduce --removemissing %s\n  %s",
		now->vg->name, lvwc_lv_unseen_pv(now->cachevol)->name, round->volume, now->vg->name,
		command);
}

static int check_running(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (!now->cache_is_live || now->temporary)
		return lvwc_fail(round->ctx, -ENXIO,
				 "a leg is rebuilt only while its volume is active; run \"lvwc "
				 "lvchange -ay %s\" first",
				 round->volume);
	/* lvm would resume that instance, which then serves stale data. */
	if (now->instance.status.error)
		return lvwc_fail(
			round->ctx, -EIO,
			"the cache of %s has met an I/O error; repair that device, and run "
			"\"lvwc lvchange --refresh %s\" first",
			round->volume, round->volume);
	LVWC_TRY(lvwc_lv_check_changeable(now->lv));
	LVWC_TRY(lvwc_vg_check_writable(now->vg, true));
	return lvwc_need(round, LVWC_FACT_UNSEEN_PVS);
}

/* A leg that stays has its extents already. */
static void count_own_extents(struct lvwc_allocation *allocation)
{
	for (size_t i = 0; i < allocation->count; i++) {
		allocation->sources[i].free_extents += allocation->sources[i].reusable_extents;
		allocation->sources[i].reusable_extents = 0;
	}
}

/* The mirror as the repair leaves it: a new device for each broken leg, and then the sound legs. */
static int describe_repair(struct lvwc_round *round, const struct lvwc_allocation *asked,
			   size_t broken, struct lvwc_allocation *out)
{
	*out = *asked;
	out->mirrors = asked->former_mirrors;
	out->count = 0;
	for (size_t i = 0; out->count < broken; i++)
		if (!has_leg(round->snapshot, &asked->sources[i]))
			out->sources[out->count++] = asked->sources[i];
	for (size_t i = 0; i < asked->staying_count; i++)
		LVWC_TRY(lvwc_allocation_add_pv(round, out, asked->staying[i]));
	count_own_extents(out);
	return lvwc_allocation_check_fits(round, out, false);
}

/* A failed device that has only one leg on it can be given up as a whole. */
static const struct lvwc_device *device_to_give_up(const struct lvwc_snapshot *now, size_t broken)
{
	const struct lvwc_device *failed = failed_device(now);
	const struct lvwc_pv *pv = failed ? lvwc_vg_find_pv_on(now->vg, failed->number) : NULL;

	return pv && broken == 1 && has_nothing_but(now->vg, pv, now->cachevol) ? failed : NULL;
}

/*
 * --repair knows a leg only by a PV that is stored as missing. Given one that has failed on any
 * other, it throws away the last leg instead, even if that is the only sound one. --replace is
 * told the PV, but needs that to take the new metadata.
 */
static struct lvwc_step *plan_lvconvert(struct lvwc_round *round, size_t broken)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const uint64_t failed = broken_legs(now) & ~lvwc_lost_legs(now->cachevol);
	const struct lvwc_device *given_up = device_to_give_up(now, broken);
	struct lvwc_step *step = lvwc_add_step(round, LVWC_DO_STORE_FOR_REPAIR,
					       "store which legs of the cache are to be replaced");
	bool is_named = false;

	step->device = given_up;
	step->despite_missing_pvs = true;
	step = lvwc_add_lvm(round, LVWC_DO_REPAIR_LEGS, LVWC_ARGS("lvconvert", "-y"));
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++) {
		if (pv->missing || !pv->device || pv->device == given_up ||
		    !(lvwc_legs_on(now->cachevol, pv) & failed))
			continue;
		lvwc_add_args(round, step, LVWC_ARGS("--replace", pv->device->path));
		is_named = true;
	}
	if (!is_named)
		lvwc_add_args(round, step, LVWC_ARGS("--repair"));
	return step;
}

/* lvm would take such a leg for the lost one. */
static int check_no_sound_leg_is_flagged(struct lvwc_round *round,
					 const struct lvwc_allocation *asked)
{
	for (size_t i = 0; i < asked->staying_count; i++) {
		const struct lvwc_pv *pv = asked->staying[i];

		if (pv->missing)
			return lvwc_fail(
				round->ctx, -ENXIO,
				"the cache of %s has a leg on %s, which is back but still "
				"stored as missing; run \"vgextend --restoremissing %s %s\" "
				"first",
				round->volume, pv->device->path, round->snapshot->vg->name,
				pv->device->path);
	}
	return 0;
}

static int plan_repair(struct lvwc_round *round, const struct lvwc_allocation *asked, size_t broken)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_allocation allocation;
	struct lvwc_cachevol mended;
	struct lvwc_step *step;

	LVWC_TRY(check_no_sound_leg_is_flagged(round, asked));
	LVWC_TRY(describe_repair(round, asked, broken, &allocation));
	LVWC_TRY(lvwc_allocation_settle(round, &allocation, &mended));
	LVWC_TRY(lvwc_check_cache_media(round, &mended, &now->settings));
	lvwc_warn_of_shared_disk(round, &mended);
	ask_about_lost_pvs(round, failed_device(now), now->cachevol);
	LVWC_TRY(lvwc_plan_for_suspend(round, LVWC_MODE_SSD));
	LVWC_TRY(lvwc_plan_joining(round, &allocation, &mended));
	LVWC_TRY(lvwc_plan_initramfs(round, &mended));
	step = plan_lvconvert(round, broken);
	lvwc_add_args(round, step, LVWC_ARGS(lvwc_full_name(now->cachevol)));
	for (size_t i = 0; i < broken; i++)
		lvwc_add_args(round, step, LVWC_ARGS(mended.devices[i]->path));
	step->cachevol = mended;
	step->device = failed_device(now);
	return LVWC_LOOK_AGAIN;
}

static int plan_new_legs(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const size_t broken = (size_t)__builtin_popcountll(broken_legs(now));
	struct lvwc_allocation asked = { 0 };
	struct lvwc_cachevol wanted;
	size_t new_devices;
	bool can_repair;

	LVWC_TRY(lvwc_allocation_start_from_legs(round, &asked));
	LVWC_TRY(lvwc_allocation_read(round, &asked));
	new_devices = (size_t)__builtin_popcount(asked.uncut);
	for (size_t i = 0; i < asked.count; i++)
		new_devices += !has_leg(now, &asked.sources[i]);
	can_repair = new_devices >= broken && asked.staying_count &&
		     asked.mirrors >= asked.former_mirrors;
	if (!can_repair && !lvwc_lv_unseen_pv(now->cachevol))
		return 0;
	if (can_repair)
		LVWC_TRY(check_running(round));
	count_own_extents(&asked);
	LVWC_TRY(lvwc_allocation_settle(round, &asked, &wanted));
	return can_repair ? plan_repair(round, &asked, broken)
			  : fail_without_device(round, &wanted);
}

int lvwc_plan_mending(struct lvwc_round *round)
{
	const struct lvwc_request *asked = round->request;
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_request of_same_size = *asked;
	int rc;

	if (asked->options.cachevol || !lvwc_lv_is_mirror(now->cachevol))
		return 0;
	LVWC_TRY(lvwc_check_cache_present(round));
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MIRRORS));
	if (!broken_legs(now))
		return plan_after_repair(round);
	if (lvwc_has_done(round, LVWC_DO_REPAIR_LEGS))
		return lvwc_fail(round->ctx, -EIO,
				 "the cache of %s lacks a leg even after a repair; \"lvwc status "
				 "%s\" says which",
				 round->volume, round->volume);
	/* Another size has to wait until the mirror is whole. */
	of_same_size.options.cachesize = lvwc_lv_sectors(now->cachevol) * LVWC_SECTOR;
	round->request = &of_same_size;
	rc = plan_new_legs(round);
	round->request = asked;
	return rc;
}
