/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/resize.h"

#include <string.h>

#include "plan/cachevol/release.h"
#include "plan/cachevol/tags.h"
#include "plan/checks/origin.h"
#include "plan/checks/sector_size.h"
#include "plan/drain/drain.h"
#include "plan/ops/attach.h"
#include "plan/ops/detach.h"
#include "plan/recovery.h"
#include "plan/tables.h"

static int fail_needs_interim(struct lvwc_round *round, const char *reason)
{
	return lvwc_fail(
		round->ctx, -ENOSPC,
		"the new cache of %s needs the room of the old one, %s has no spare extent "
		"to hold it meanwhile, and it cannot be taken off for that time, because %s; "
		"free one extent, or add a PV with vgextend",
		round->volume, round->snapshot->vg->name, reason);
}

static int check_going_without(struct lvwc_round *round, const struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const unsigned bare_size = lvwc_lv_sector_size(now->origin);
	const struct lvwc_contents *contents = NULL;

	if (settings->other_key[0])
		return fail_needs_interim(round, "it has a setting that only stock LVM can give");
	if (settings->block_size > bare_size)
		LVWC_TRY(lvwc_volume_contents(round, &contents));
	if (contents && contents->partition_table[0])
		return fail_needs_interim(round,
					  "the volume's partition table counts in its sectors");
	if (lvwc_lv_tag(now->lv, LVWC_TAG_ACCEPT, 0))
		lvwc_refuse_unless_forced(round, LVWC_RISK_KERNEL_FAULT,
					  "the cache of %s is attached anew, and the fault of this "
					  "kernel was accepted only for the present one",
					  round->volume);
	lvwc_say(round, LVWC_LOG_NOTICE,
		 "%s has no spare extent, so %s runs without a cache%s while its partition is "
		 "resized",
		 now->vg->name, round->volume,
		 settings->block_size > bare_size ? ", and with the smaller sectors of its disk,"
						  : "");
	if (now->running)
		LVWC_TRY(lvwc_check_table_movable(round));
	/* An attach refuses more than a replace does, and must do so while the cache is still on.
	 */
	return round->request->options.test ? 0 : lvwc_need(round, LVWC_FACT_REHEARSAL);
}

/* Nothing that was allowed for the new cache may give up what the old one holds. */
static int plan_uncache(struct lvwc_round *round)
{
	const struct lvwc_request *asked = round->request;
	struct lvwc_request request = *asked;
	int rc;

	request.options.remove_cachevol = true;
	request.options.force = request.options.discard_cached_writes = false;
	round->request = &request;
	rc = lvwc_plan_detach(round);
	round->request = asked;
	round->outcome.reattach_command[0] = '\0';
	return rc;
}

int lvwc_plan_cache_off(struct lvwc_round *round, const struct lvwc_settings *settings,
			const struct lvwc_index *index)
{
	const size_t first = round->step_count;
	int rc;

	LVWC_TRY(check_going_without(round, settings));
	/* The drain of a detach would store cleaner=1, and so change the settings to be kept. */
	LVWC_TRY(lvwc_plan_empty(round, index));
	round->step_count = first;
	rc = plan_uncache(round);
	for (struct lvwc_step **at = round->steps; at < round->steps + round->step_count; at++) {
		if ((*at)->action != LVWC_DO_STORE_DETACH)
			continue;
		(*at)->starts_resize = true;
		(*at)->table.settings = *settings;
	}
	return rc;
}

/* A program that has begun since the cache came off has seen small sectors, and may use them. */
static int spare_newcomers(struct lvwc_round *round, struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const unsigned present = lvwc_sector_size_now(now);
	const struct lvwc_contents *contents;

	if (settings->block_size <= present || round->request->change.set.block_size)
		return 0;
	LVWC_TRY(lvwc_need_open_count(round, now->device));
	if (now->device->open_count == 0)
		return 0;
	LVWC_TRY(lvwc_volume_contents(round, &contents));
	LVWC_TRY(lvwc_need(round, LVWC_FACT_NEW_DIRECT_IO));
	if (!now->facts.new_direct_io[0] ||
	    (contents && strcmp(contents->signatures, "ceph_bluestore") == 0))
		return 0;
	lvwc_say(round, LVWC_LOG_WARNING,
		 "the new cache of %s has blocks of %u bytes in place of %u: it has had such "
		 "sectors since its cache came off, and %s",
		 round->volume, present, settings->block_size, now->facts.new_direct_io);
	settings->block_size = present;
	return 0;
}

int lvwc_plan_cache_on(struct lvwc_round *round)
{
	const struct lvwc_request *asked = round->request;
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_request request = *asked;
	int rc;

	if (lvwc_find_tagged(now, LVWC_TAG_REMOVE)) {
		lvwc_plan_rename_legs(round, now->lv->name);
		LVWC_TRY(lvwc_plan_leave_inactive(round));
		LVWC_TRY(lvwc_plan_remove_cachevol(round));
	}
	LVWC_TRY(lvwc_read_resize_tag(now->lv, &request.initial_settings));
	lvwc_settings_apply(&request.initial_settings, &asked->change);
	LVWC_TRY(spare_newcomers(round, &request.initial_settings));
	round->request = &request;
	rc = lvwc_plan_attach(round);
	round->request = asked;
	/* The replace then ends as any other does. */
	return rc ? rc : LVWC_LOOK_AGAIN;
}
