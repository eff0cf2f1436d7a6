/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/safeguards.h"

#include <string.h>

#include "format/metadata/refusals.h"
#include "plan/drain/pause.h"

static bool is_on_volume(const struct lvwc_round *round, const struct lvwc_step *step)
{
	return round->snapshot->device->exists &&
	       strcmp(step->mapping.uuid, round->snapshot->device->uuid) == 0;
}

static int replace_steps(struct lvwc_round *round, enum lvwc_action action, const char *text)
{
	round->step_count = 0;
	lvwc_add_step(round, action, "%s", text)->incidental = true;
	return LVWC_LOOK_AGAIN;
}

static int check_load(struct lvwc_round *round, const struct lvwc_cache_table *table)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_cachevol cachevol = { .mode = table->mode };
	struct lvwc_index index = lvwc_running_index(round);
	const struct lvwc_lv *lv = lvwc_uuid_lv(now->vg, table->cachevol.uuid);

	if (lv &&
	    (!now->running || lvwc_device_of_lv(now, lv)->number != now->instance.line.cache)) {
		cachevol.sectors = lvwc_lv_sectors(lv);
		index.blocks = lvwc_empty_index(&cachevol, &table->settings).blocks;
	}
	return lvwc_check_index_fits(round, lvwc_index_bytes(index.blocks, table->mode));
}

static int check_step(struct lvwc_round *round, const struct lvwc_step *step)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_index index = lvwc_running_index(round);
	bool renews = step->action == LVWC_DO_CLEAR && is_on_volume(round, step);
	bool stops = step->action == LVWC_DO_DEACTIVATE ||
		     (step->action == LVWC_DO_UNMAP && is_on_volume(round, step));

	/* How these are stored depends on the installed lvm. An undo may store the old ones. */
	if ((lvwc_action_commits(step->action) &&
	     lvwc_settings_have_newer_keys(&step->table.settings)) ||
	    (step->action == LVWC_DO_STORE_SETTINGS &&
	     lvwc_settings_have_newer_keys(&now->settings)))
		LVWC_TRY(lvwc_need(round, LVWC_FACT_INSTALLED_LVM));
	/* An attach has checked that before it changed anything. */
	if (step->action == LVWC_DO_LOAD && (now->cached || now->running))
		return check_load(round, &step->table);
	if (step->action == LVWC_DO_REMAP || step->action == LVWC_DO_REPAIR_LEGS)
		return lvwc_check_index_fits(round, lvwc_index_bytes(index.blocks, index.mode));
	if (!now->running || !(renews || stops) || now->device->suspended)
		return 0;
	/* The kernel would write all of it back beyond any interrupt, and hang on a write error. */
	if (now->draining && !now->instance.status.error && !lvwc_has_done(round, LVWC_DO_DRAIN) &&
	    lvwc_used_blocks(&now->instance.status))
		return replace_steps(round, LVWC_DO_DRAIN,
				     "wait, unlocked and with I/O running, for the drain to end");
	if (renews && round->request->options.max_pause_ms)
		return lvwc_check_pause(round, lvwc_blocks_to_suspend(&now->instance), &index);
	return 0;
}

/* A detach is refused before its drain. A recovery is not, because it ends a hang. */
static int check_memory_can_be_locked(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool suspends = false;

	for (size_t i = 0; i < round->step_count; i++)
		suspends |= round->steps[i]->action == LVWC_DO_SWITCH ||
			    round->steps[i]->action == LVWC_DO_BYPASS ||
			    round->steps[i]->action == LVWC_DO_DRAIN;
	if (!suspends || now->device->open_count == 0)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MEMORY));
	if (now->facts.memory.cannot_be_locked)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_HANG,
			"this process may not lock its memory, so a suspend of %s "
			"would hang if that holds its files or swap; give it "
			"CAP_IPC_LOCK, or close the volume",
			round->volume);
	return 0;
}

int lvwc_plan_safeguards(struct lvwc_round *round, int planned)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (planned < 0 || planned == LVWC_WANTS_FACT)
		return planned;
	/* A killed commit leaves older copies, which would rule if the newest were lost. */
	if (planned == 0 && now->vg->has_older_copies && !lvwc_round_must_commit(round) &&
	    lvwc_vg_check_writable(now->vg, false) == 0)
		lvwc_add_step(round, LVWC_DO_STORE_AGAIN,
			      "bring every copy of the metadata up to date")
			->may_fail = true;
	/* A suspend, or even dropping a table, would wait for the kernel, perhaps for ever. */
	if (round->step_count && now->running &&
	    (now->flush_pass || lvwc_instance_is_failing(&now->instance)))
		return replace_steps(round, LVWC_DO_WAIT,
				     "wait, unlocked, for the kernel to end its writeback");
	for (size_t i = 0; i < round->step_count; i++)
		LVWC_TRY(check_step(round, round->steps[i]));
	LVWC_TRY(check_memory_can_be_locked(round));
	return planned;
}

static bool disturbs_volume(const struct lvwc_round *round, const struct lvwc_step *step)
{
	return is_on_volume(round, step) || lvwc_step_recovers(step) ||
	       (step->action == LVWC_DO_LVREMOVE && step->lv == round->snapshot->lv);
}

int lvwc_plan_undo_safeguards(struct lvwc_round *round, int planned)
{
	for (size_t i = 0; i < round->step_count; i++) {
		if (!disturbs_volume(round, round->steps[i]))
			continue;
		planned = lvwc_plan_safeguards(round, planned);
		if (planned == LVWC_LOOK_AGAIN && (round->steps[0]->action == LVWC_DO_WAIT ||
						   round->steps[0]->action == LVWC_DO_DRAIN))
			return lvwc_fail(round->ctx, -EBUSY, "the kernel is still writing %s back",
					 round->volume);
		break;
	}
	return planned;
}
