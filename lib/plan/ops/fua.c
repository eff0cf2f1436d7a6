/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/fua.h"

#include "plan/drain/pause.h"
#include "plan/returned.h"
#include "plan/tables.h"

static bool is_unsettled(const struct lvwc_dm_device *device)
{
	return device->suspended || device->inactive_table;
}

/*
 * A cache in any other state is another command's, whose next table will be the stored one. A
 * switch would also make the table live that a killed pvmove has left beneath it.
 */
static bool is_caching(const struct lvwc_snapshot *now)
{
	return now->cache_is_live && now->instance.line.mode == LVWC_MODE_PMEM && !now->draining &&
	       !now->temporary && !now->instance.status.error && !is_unsettled(now->device) &&
	       !is_unsettled(now->origin_device) && !is_unsettled(now->cache_device);
}

static int plan_reload(struct lvwc_round *round, bool nofua)
{
	struct lvwc_cache_table table = lvwc_running_table(round->snapshot);
	struct lvwc_index index = lvwc_running_index(round);

	if (table.settings.given[LVWC_SETTING_NOFUA] == nofua)
		return 0;
	LVWC_TRY(lvwc_check_in_reach(round, LVWC_SIDE_CACHE));
	LVWC_TRY(lvwc_check_in_reach(round, LVWC_SIDE_ORIGIN));
	if (nofua)
		lvwc_setting_set(&table.settings, LVWC_SETTING_NOFUA, 1);
	else
		lvwc_setting_unset(&table.settings, LVWC_SETTING_NOFUA);
	LVWC_TRY(lvwc_check_pause(round, lvwc_blocks_to_suspend(&round->snapshot->instance),
				  &index));
	lvwc_expect_table(round, &table);
	lvwc_add_reload(round, &table, "switch to that table");
	return 0;
}

int lvwc_plan_drop_fua(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (!is_caching(now))
		return lvwc_fail(round->ctx, -EBUSY, "%s is not simply caching now", round->volume);
	if (now->settings.given[LVWC_SETTING_FUA])
		return lvwc_fail(round->ctx, -EPERM, "fua=1 is stored for %s", round->volume);
	return plan_reload(round, true);
}

int lvwc_plan_restore_fua(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	return is_caching(now) && !now->settings.given[LVWC_SETTING_NOFUA]
		       ? plan_reload(round, false)
		       : 0;
}
