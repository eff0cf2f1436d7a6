/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/release_partitions.h"

#include <string.h>

#include "plan/cachevol/give_back.h"

static bool is_named(const struct lvwc_round *round, const struct lvwc_surveyed *at)
{
	const dev_t device = round->snapshot->on_device.number;

	return device == at->partition.entry.disk || device == at->partition.device.number;
}

static bool is_to_go(const struct lvwc_round *round, const struct lvwc_surveyed *at)
{
	return is_named(round, at) && (at->standing == LVWC_STANDING_UNUSED ||
				       (at->standing == LVWC_STANDING_STRANDED &&
					round->request->options.discard_cached_writes));
}

static void plan_remove_cachevol(struct lvwc_round *round, const struct lvwc_surveyed *at)
{
	/* It has gone already if it was also on an earlier partition. */
	for (const struct lvwc_surveyed *earlier = round->snapshot->on_device.survey; earlier != at;
	     earlier = earlier->next)
		if (is_to_go(round, earlier) && strcmp(earlier->cachevol_id, at->cachevol_id) == 0)
			return;
	if (at->volume[0])
		lvwc_add_step(round, LVWC_DO_DISCARD_CACHE, "%s", "");
	lvwc_note_erasure(round, "the cachevol %s", at->cachevol);
	lvwc_add_lvm(round, LVWC_DO_REMOVE_CACHEVOL, LVWC_ARGS("lvremove", "-y", at->cachevol));
}

/* The PVs that its volume group has in sight, once this one and the earlier ones have left. */
static size_t count_staying(const struct lvwc_round *round, const struct lvwc_surveyed *last)
{
	size_t staying = last->present_pvs;

	for (const struct lvwc_surveyed *at = round->snapshot->on_device.survey; at != last->next;
	     at = at->next)
		staying -= is_to_go(round, at) && strcmp(at->vg, last->vg) == 0;
	return staying;
}

static struct lvwc_step *add_erase(struct lvwc_round *round, enum lvwc_action action,
				   const struct lvwc_surveyed *at)
{
	return lvwc_add_step(round, action, "erase what is left on %s", at->partition.path);
}

static void plan_leave_vg(struct lvwc_round *round, struct lvwc_surveyed *at)
{
	struct lvwc_found_partition *partition = &at->partition;
	const size_t staying = count_staying(round, at);

	if (!staying)
		lvwc_note_erasure(round, "the volume group %s, which has no other PV here", at->vg);
	/* lvm takes no PV out of a VG that lacks another, so there the label goes first. */
	if (at->lacks_pv) {
		add_erase(round, LVWC_DO_CLEAR_PV, at)->staying_pvs = staying;
		if (staying)
			lvwc_add_step(round, LVWC_DO_DROP_PV, "store %s without its PV %s", at->vg,
				      partition->path);
		return;
	}
	lvwc_add_step(round, LVWC_DO_CHECK_PV, "%s", "")->staying_pvs = staying;
	if (staying)
		lvwc_add_vgreduce(round, at->vg, &partition->device, partition);
	else
		lvwc_add_lvm(round, LVWC_DO_VGREMOVE, LVWC_ARGS("vgremove", at->vg));
	lvwc_add_pvremove(round, &partition->device, partition);
	add_erase(round, LVWC_DO_CLEAR_PARTITION, at);
}

static int plan_give_back(struct lvwc_round *round, struct lvwc_surveyed *at)
{
	const size_t first = round->step_count;

	if (at->vg_error)
		return lvwc_fail(round->ctx, at->vg_error, "%s", at->vg_refusal);
	if (at->standing == LVWC_STANDING_STRANDED && !at->volume[0])
		lvwc_note_erasure(round, "any cached writes that are left on %s",
				  at->partition.path);
	if (at->cachevol_id[0])
		plan_remove_cachevol(round, at);
	if (at->vg[0])
		plan_leave_vg(round, at);
	else if (at->partition.device.number)
		add_erase(round, LVWC_DO_CLEAR_PARTITION, at)->label = at->label;
	lvwc_add_unlisting(round, &at->partition);
	lvwc_add_deletion(round, &at->partition);
	for (size_t i = first; i < round->step_count; i++)
		round->steps[i]->surveyed = at;
	return 0;
}

static int refuse(struct lvwc_ctx *ctx, const struct lvwc_surveyed *at)
{
	if (at->standing == LVWC_STANDING_STRANDED)
		return lvwc_fail(
			ctx, -EBUSY,
			"%s %s. The volume could still need it; if it will not, run \"%s\"",
			at->partition.path, at->why, lvwc_release_command(at).text);
	if (at->volume[0])
		return lvwc_fail(
			ctx, -EBUSY,
			"%s %s; \"lvwc lvconvert --uncache %s\" writes that back, and gives "
			"the partition back",
			at->partition.path, at->why, at->volume);
	return lvwc_fail(ctx, -EBUSY, "%s %s, so it is kept; see to that first", at->partition.path,
			 at->why);
}

/* Of a whole device, the partitions that are in use stay without a word. */
static int check_kept(struct lvwc_round *round)
{
	const struct lvwc_device_facts *device = &round->snapshot->on_device;
	bool any_is_named = false;
	bool any_goes = false;
	int rc = 0;

	for (const struct lvwc_surveyed *at = device->survey; at; at = at->next) {
		any_is_named |= is_named(round, at);
		any_goes |= is_to_go(round, at);
		if (!is_named(round, at) || is_to_go(round, at) ||
		    (!device->is_partition && at->standing == LVWC_STANDING_IN_USE))
			continue;
		if (rc < 0)
			lvwc_say(round, LVWC_LOG_WARNING, "%s", lvwc_ctx_error(round->ctx));
		rc = refuse(round->ctx, at);
	}
	if (device->is_partition && !any_is_named)
		return lvwc_fail(round->ctx, -EINVAL,
				 "lvwc did not cut the partition %s, and leaves it alone",
				 round->volume);
	if (rc < 0 && any_goes)
		lvwc_say(round, LVWC_LOG_WARNING, "%s", lvwc_ctx_error(round->ctx));
	return any_goes ? 0 : rc;
}

/* All is planned in one round, from the survey that was agreed to. Each step checks its part. */
int lvwc_plan_release_partitions(struct lvwc_round *round)
{
	struct lvwc_outcome *outcome = &round->outcome;
	char paths[LVWC_MESSAGE_SIZE / 2] = "";

	LVWC_TRY(check_kept(round));
	for (struct lvwc_surveyed *at = round->snapshot->on_device.survey; at; at = at->next) {
		if (!is_to_go(round, at))
			continue;
		LVWC_TRY(plan_give_back(round, at));
		lvwc_append(paths, sizeof(paths), "%s%s", paths[0] ? ", " : "", at->partition.path);
	}
	lvwc_format(outcome->summary, sizeof(outcome->summary), "the room of %s %s free", paths,
		    lvwc_is_or_would_be(round));
	lvwc_format(outcome->summary_unchanged, sizeof(outcome->summary_unchanged),
		    "%s has no partition to give back", round->volume);
	return 0;
}
