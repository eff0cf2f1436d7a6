/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/tags.h"

#include <string.h>

#include "format/segment/legs.h"

struct lvwc_lv *lvwc_find_tagged(const struct lvwc_snapshot *snapshot, const char *prefix)
{
	return snapshot->lv ? lvwc_lv_tagged_for(snapshot->lv, prefix) : NULL;
}

int lvwc_plan_lvremove(struct lvwc_round *round, struct lvwc_lv *lv)
{
	lvwc_note_erasure(round, "the cachevol %s, which by then holds no cached writes",
			  lvwc_full_name(lv));
	lvwc_add_lvm(round, LVWC_DO_LVREMOVE, LVWC_ARGS("lvremove", "-y", lvwc_full_name(lv)))->lv =
		lv;
	return LVWC_LOOK_AGAIN;
}

/* Between a killed run and this one, someone may have found a use for the LV. It is theirs then. */
static int plan_leave_if_used(struct lvwc_round *round, struct lvwc_lv *lv)
{
	const struct lvwc_dm_device *device = lvwc_device_of_lv(round->snapshot, lv);
	struct lvwc_cachevol leftover;

	LVWC_TRY(lvwc_cachevol_describe(lv, &leftover));
	LVWC_TRY(lvwc_need_open_count(round, device));
	LVWC_TRY(lvwc_need_about(round, LVWC_FACT_LEFTOVER_USE, &leftover, NULL));
	if (device->open_count == 0 && !round->snapshot->facts.leftover_holds_data)
		return 0;
	lvwc_say(round, LVWC_LOG_WARNING,
		 "%s was left by an interrupted command on %s, but may be in use now, and is kept; "
		 "lvremove removes it",
		 lvwc_full_name(lv), round->volume);
	lvwc_add_step(round, LVWC_DO_STORE_UNTAG, "take our tag off %s", lvwc_full_name(lv))->lv =
		lv;
	return LVWC_LOOK_AGAIN;
}

int lvwc_claim_new_cachevol(struct lvwc_round *round, struct lvwc_lv **lv)
{
	*lv = lvwc_find_tagged(round->snapshot, LVWC_TAG_NEW);
	if (!*lv || lvwc_has_done(round, LVWC_DO_CREATE_CACHEVOL) ||
	    lvwc_journal_find(round->journal, LVWC_DO_ERASE, *lv))
		return 0;
	LVWC_TRY(plan_leave_if_used(round, *lv));
	return lvwc_mirror_is_half_made(*lv) ? lvwc_plan_lvremove(round, *lv) : 0;
}

static bool was_tagged_by_this_run(const struct lvwc_journal *journal, const struct lvwc_lv *lv)
{
	for (size_t i = 0; i < journal->count; i++)
		if (journal->steps[i].removes_lv && strcmp(journal->steps[i].lv_id, lv->id) == 0)
			return true;
	return false;
}

int lvwc_plan_remove_tagged(struct lvwc_round *round, struct lvwc_lv *lv)
{
	if (!was_tagged_by_this_run(round->journal, lv))
		LVWC_TRY(plan_leave_if_used(round, lv));
	return lvwc_plan_lvremove(round, lv);
}
