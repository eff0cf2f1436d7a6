/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/flush.h"

#include "plan/ops/tune.h"
#include "plan/recovery.h"
#include "plan/returned.h"

int lvwc_plan_flush(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	uint64_t bytes =
		lvwc_used_blocks(&now->instance.status) * now->instance.line.settings.block_size;

	if (!now->running && now->device->live_table)
		return lvwc_fail(
			round->ctx, -ENODATA,
			"%s is active and not running a writecache, so there is nothing to flush",
			round->volume);
	if (!now->running)
		return lvwc_fail(round->ctx, -ENODATA,
				 "%s is inactive or does not exist. If it has a writecache, \"lvwc "
				 "rescue %s\" writes that back",
				 round->volume, round->volume);
	if (!now->flush_pass) {
		LVWC_TRY(lvwc_check_in_reach(round, LVWC_SIDE_CACHE));
		LVWC_TRY(lvwc_check_in_reach(round, LVWC_SIDE_ORIGIN));
	}
	if (now->instance.status.error || now->device->suspended)
		return lvwc_fail_flush(round->ctx, round->volume,
				       now->instance.status.error ? -EIO : -EBUSY, now->flush_pass,
				       now->failed_device);
	lvwc_summarise(round, "already has nothing in its cache", "written back to its origin");
	round->outcome.after.settings = now->instance.line.settings;
	/* With nothing cached, the step still flushes the origin, but is not worth listing. */
	if (bytes)
		lvwc_add_step(round, LVWC_DO_FLUSH, "write back %s%s", lvwc_format_size(bytes).text,
			      now->instance.line.mode == LVWC_MODE_SSD
				      ? "; stop caching meanwhile if room could run out"
				      : "");
	else
		lvwc_add_step(round, LVWC_DO_FLUSH, "%s", "")->incidental = true;
	return 0;
}

int lvwc_plan_cache_again(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	/* Another command may have taken the drain over. */
	if (!now->cache_is_live || now->settings.given[LVWC_SETTING_CLEANER])
		return 0;
	LVWC_TRY(lvwc_plan_recovery(round));
	return lvwc_plan_settings(round, &now->settings, LVWC_RELOAD_IF_NEEDED);
}
