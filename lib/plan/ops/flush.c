/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/flush.h"

#include "plan/ops/tune.h"
#include "plan/recovery.h"
#include "plan/returned.h"

/* Only a reload makes a cache take new data again, so it must be known to work beforehand. */
static int choose_to_stop_caching(struct lvwc_round *round, bool *may_stop)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const bool is_long = lvwc_used_blocks(&now->instance.status) > LVWC_ORDINARY_BLOCKS;

	*may_stop = now->instance.line.mode == LVWC_MODE_SSD &&
		    (now->draining || is_long || now->device->open_count);
	if (!*may_stop || now->draining)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_RELOAD));
	*may_stop = !now->facts.reload.text[0];
	if (!*may_stop && is_long && now->device->open_count)
		lvwc_refuse_unless_forced(round, LVWC_RISK_HANG,
					  "a flush could hold the writes to %s until it ends. "
					  "Preventing that takes a reload, but %s",
					  round->volume, now->facts.reload.text);
	return 0;
}

int lvwc_plan_flush(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	uint64_t bytes =
		lvwc_used_blocks(&now->instance.status) * now->instance.line.settings.block_size;
	struct lvwc_step *step;
	bool may_stop;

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
	LVWC_TRY(choose_to_stop_caching(round, &may_stop));
	lvwc_summarise(round, "already has nothing in its cache", "written back to its origin");
	round->outcome.after.settings = now->instance.line.settings;
	step = lvwc_add_step(round, LVWC_DO_FLUSH, "write back %s%s", lvwc_format_size(bytes).text,
			     may_stop ? "; if room could run out, stop caching meanwhile and then "
					"reload the table"
				      : "");
	step->may_stop_caching = may_stop;
	/* With nothing cached, the step still flushes the origin, but is not worth listing. */
	step->incidental = bytes == 0;
	if (step->incidental)
		step->text[0] = '\0';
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
