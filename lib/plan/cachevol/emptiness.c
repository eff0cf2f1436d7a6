/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/emptiness.h"

#include "format/metadata/refusals.h"
#include "plan/checks/array.h"

int lvwc_is_proven_empty(struct lvwc_round *round, bool *proven)
{
	const struct lvwc_snapshot *now = round->snapshot;

	*proven = false;
	if (!now->cached || !now->settings.given[LVWC_SETTING_CLEANER] ||
	    lvwc_used_blocks(&now->instance.status))
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_COMPLETENESS));
	*proven = now->facts.completeness.is_proven;
	return 0;
}

/* With cleaner in its table, only a block that is cached already can be cached again. */
static int stays_empty(struct lvwc_round *round, bool *empty)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_dirty_count *dirty = &now->facts.dirty;
	const struct lvwc_instance *instance = &now->instance;

	if (now->active) {
		*empty = now->cache_is_live && !now->device->inactive_table &&
			 instance->line.settings.given[LVWC_SETTING_CLEANER] &&
			 !instance->status.error && lvwc_used_blocks(&instance->status) == 0;
		return 0;
	}
	LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRTY_BLOCKS));
	*empty = !dirty->error && !dirty->blocks && !dirty->blank;
	return 0;
}

int lvwc_plan_proof(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	/* A dry run has only foreseen the operation that empties the cache. */
	bool empty = round->request->options.test;
	bool proven;

	LVWC_TRY(lvwc_is_proven_empty(round, &proven));
	if (proven || !now->cached || !now->settings.given[LVWC_SETTING_CLEANER] ||
	    lvwc_vg_check_writable(now->vg, false) < 0)
		return 0;
	if (!empty)
		LVWC_TRY(stays_empty(round, &empty));
	if (empty)
		lvwc_add_step(round, LVWC_DO_STORE_PROOF,
			      "store that the cache is empty, so that it can be detached without "
			      "its device");
	return 0;
}

int lvwc_warn_if_blank(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (now->active || !now->facts.dirty.blank)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_COMPLETENESS));
	if (!now->facts.completeness.is_proven)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "the cache of %s is blank. If the volume has been active since the cache "
			 "was attached, something has erased it, and writes may be lost: check its "
			 "filesystem. %s",
			 round->volume, now->facts.completeness.text);
	return 0;
}

int lvwc_plan_leave_blank(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(lvwc_warn_if_blank(round));
	if (now->active || !now->facts.dirty.blank || now->facts.completeness.is_proven)
		return 0;
	LVWC_TRY(lvwc_plan_mark_stale_side(round));
	lvwc_add_step(round, LVWC_DO_RECORD_LOSS, "record that %s may have lost writes",
		      round->volume);
	return 0;
}
