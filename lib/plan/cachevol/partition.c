/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/partition.h"

#include <inttypes.h>
#include <string.h>

#include "format/segment/cachevol.h"
#include "plan/cachevol/join_vg.h"
#include "plan/cachevol/release.h"
#include "plan/cachevol/tags.h"

static uint64_t bytes_for(const struct lvwc_vg *vg, uint64_t extents)
{
	uint64_t bytes = extents * vg->extent_sectors * LVWC_SECTOR;

	return LVWC_PV_OVERHEAD + (bytes + LVWC_MIB - 1) / LVWC_MIB * LVWC_MIB;
}

static bool has_all_of(const struct lvwc_pv *pv, const struct lvwc_lv *lv, uint64_t extents)
{
	return extents && lvwc_extents_if_all_on(lv, pv) == extents;
}

static bool has_wanted_size(const struct lvwc_vg *vg, const struct lvwc_found_partition *partition,
			    const struct lvwc_wanted_partition *wanted)
{
	return partition->entry.size_bytes >= bytes_for(vg, wanted->least) &&
	       partition->entry.size_bytes <= bytes_for(vg, wanted->most);
}

static bool has_cachevol(const struct lvwc_snapshot *now,
			 const struct lvwc_found_partition *partition, const struct lvwc_lv *lv,
			 const struct lvwc_wanted_partition *wanted)
{
	const struct lvwc_pv *pv = lvwc_partition_pv(now, partition);

	if (!wanted->is_for_leg)
		return has_all_of(pv, lv, wanted->extents);
	return pv && lv && lvwc_cachevol_belongs_on(lv, pv) &&
	       has_wanted_size(now->vg, partition, wanted);
}

/* Whether this run or a killed one cut it for this very cachevol. */
static bool awaits_cachevol(const struct lvwc_snapshot *now,
			    const struct lvwc_found_partition *partition,
			    const struct lvwc_wanted_partition *wanted)
{
	const struct lvwc_pv *pv = lvwc_partition_pv(now, partition);

	if (!lvwc_partition_is_own(now, partition) || !has_wanted_size(now->vg, partition, wanted))
		return false;
	if (!pv)
		return partition->use == LVWC_PARTITION_BLANK;
	return lvwc_pv_free_extents(now->vg, pv) >= wanted->least ||
	       has_cachevol(now, partition, lvwc_find_tagged(now, LVWC_TAG_NEW), wanted);
}

int lvwc_find_partition(struct lvwc_round *round, const struct lvwc_wanted_partition *wanted,
			struct lvwc_found_partition **out)
{
	const struct lvwc_snapshot *now = round->snapshot;

	*out = NULL;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_PARTITIONS));
	for (struct lvwc_found_partition *at = now->facts.partitions; at; at = at->next) {
		if (at->entry.disk != now->facts.divisions[wanted->division].disk)
			continue;
		if (now->cached && has_cachevol(now, at, now->cachevol, wanted)) {
			*out = at;
			break;
		}
		if (awaits_cachevol(now, at, wanted))
			*out = at;
	}
	return 0;
}

static int fail_no_room(struct lvwc_round *round, const struct lvwc_wanted_partition *wanted)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_division *division = &now->facts.divisions[wanted->division];
	const uint64_t extents = wanted->extents;
	const struct lvwc_device largest = { .size_bytes = division->room.largest_bytes };
	uint64_t extent_bytes = now->vg->extent_sectors * LVWC_SECTOR;

	if (division->room.reached_limit)
		return lvwc_fail(
			round->ctx, -ENOSPC,
			"%s has reached the limit of %u partitions; uncache a volume there, "
			"or name another device%s",
			division->new_partition->disk_path, division->room.reached_limit,
			division->room.remedies);
	return lvwc_fail(
		round->ctx, -ENOSPC,
		"%s has room for a new %s of %s, not of %s; give a smaller --cachesize or "
		"another device%s%s",
		division->new_partition->disk_path,
		wanted->is_for_leg ? "leg and its superblock" : "cache",
		lvwc_format_size(lvwc_extents_of_new_pv(now->vg, &largest) * extent_bytes).text,
		lvwc_format_size(extents * extent_bytes).text,
		now->cached && !division->new_partition->replaces
			? ". If the old cache is in the way, --uncache frees its room"
			: "",
		division->room.remedies);
}

static int check_room(struct lvwc_round *round, const struct lvwc_room *room, const char *disk)
{
	if (room->is_foreign)
		lvwc_ask(
			round, LVWC_QUESTION_PARTITION,
			"The partition table of %s is not lvwc's own. Cut a partition of %s in its "
			"free space, overwriting whatever lies there?",
			disk, lvwc_format_size(room->entry.size_bytes).text);
	if (room->is_foreign && room->is_first) {
		round->question_kinds |= LVWC_QUESTION_ERASE;
		lvwc_note_erasure(round,
				  "whatever lies in the free space of %s, whose partition table is "
				  "not lvwc's own",
				  disk);
	}
	if (room->cache.dirty_blocks && !round->request->options.discard_cached_writes)
		return lvwc_fail(
			round->ctx, -ENOTEMPTY,
			"%s holds a writecache outside its partitions, at sector %" PRIu64
			", with %" PRIu64 " blocks that never reached their volume; bring "
			"its partition back, or see lvwc-rescue(8). To erase it anyway, add "
			"--discard-cached-writes",
			disk, room->cache.start_sector, room->cache.dirty_blocks);
	if (room->cache.dirty_blocks)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "the cached writes in the free room of %s will be lost", disk);
	else if (!room->contents.signatures[0])
		return 0;
	else if (!round->request->options.discard_cached_writes)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_WRONG_DEVICE,
			"the free room of %s holds %s at sector %" PRIu64 ", which the new "
			"partition erases; if the table has lost a partition, bring that back",
			disk, room->contents.signatures,
			(uint64_t)(room->contents_start_bytes / LVWC_SECTOR));
	round->question_kinds |=
		LVWC_QUESTION_ERASE | (room->cache.dirty_blocks ? LVWC_QUESTION_LOSE_WRITES : 0);
	lvwc_note_erasure(
		round, "%s in the free room of %s",
		room->cache.dirty_blocks ? "the cached writes" : room->contents.signatures, disk);
	return 0;
}

static bool has_only(const struct lvwc_snapshot *now, const struct lvwc_found_partition *partition,
		     const struct lvwc_lv *lv)
{
	const struct lvwc_pv *pv = lvwc_partition_pv(now, partition);

	return pv && has_all_of(pv, lv, pv->pe_count - lvwc_pv_free_extents(now->vg, pv));
}

/* It is the old partition until that is vacated, and then the new one. */
static bool is_being_resized(const struct lvwc_snapshot *now,
			     const struct lvwc_found_partition *partition)
{
	const struct lvwc_pv *pv = lvwc_partition_pv(now, partition);

	if (has_only(now, partition, lvwc_find_tagged(now, LVWC_TAG_REMOVE)) ||
	    has_only(now, partition, lvwc_find_tagged(now, LVWC_TAG_NEW)))
		return true;
	return (lvwc_partition_is_noted(now, partition) || lvwc_partition_is_own(now, partition)) &&
	       (pv ? lvwc_pv_free_extents(now->vg, pv) == pv->pe_count
		   : partition->use != LVWC_PARTITION_TAKEN);
}

struct lvwc_found_partition *lvwc_partition_of_cache(const struct lvwc_snapshot *now)
{
	const bool is_resizing = lvwc_is_resizing(now->lv);

	/* An interim cachevol without that tag recalls its devices itself. */
	if (!is_resizing && (!now->cached || lvwc_is_interim(now->cachevol)))
		return NULL;
	for (struct lvwc_found_partition *at = now->facts.partitions; at; at = at->next)
		if (is_resizing ? is_being_resized(now, at) : has_only(now, at, now->cachevol))
			return at;
	return NULL;
}

bool lvwc_asks_for_size_alone(const struct lvwc_ctx *ctx, const struct lvwc_request *request)
{
	const struct lvwc_change_options *options = &request->options;

	return strcmp(request->operation, "replace") == 0 && options->cachesize &&
	       !(options->cachedevices && options->cachedevices[0]) && options->cachelegs <= 1 &&
	       options->cachestripes <= 1 && !ctx->options[LVWC_OPTION_DEVICES];
}

static struct lvwc_found_partition *find_reusable(const struct lvwc_round *round,
						  const struct lvwc_wanted_partition *wanted)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_found_partition *present = lvwc_partition_of_cache(now);

	if (lvwc_is_resizing(now->lv))
		return lvwc_vacated_partition(round);
	if (!present || wanted->is_for_leg || round->request->options.keep_cachevol)
		return NULL;
	return present->entry.disk == now->facts.divisions[wanted->division].disk ? present : NULL;
}

int lvwc_design_partition(struct lvwc_round *round, const struct lvwc_wanted_partition *wanted,
			  struct lvwc_found_partition **out)
{
	const struct lvwc_division *division = &round->snapshot->facts.divisions[wanted->division];
	size_t first = round->step_count;

	/* A killed command may have left one of another size, whose room this one may need. */
	LVWC_TRY(lvwc_plan_release_except(round, wanted->others));
	if (round->step_count > first)
		return LVWC_LOOK_AGAIN;
	if (!division->new_partition) {
		round->wanted = (struct lvwc_wanted_fact){
			.fact = LVWC_FACT_ROOM,
			.bytes = bytes_for(round->snapshot->vg, wanted->extents),
			.division = wanted->division,
			.reusable = find_reusable(round, wanted),
		};
		return LVWC_WANTS_FACT;
	}
	if (!division->room.entry.number)
		return fail_no_room(round, wanted);
	*out = division->new_partition;
	return check_room(round, &division->room, division->new_partition->disk_path);
}

int lvwc_plan_partition(struct lvwc_round *round, struct lvwc_found_partition *partition)
{
	const struct lvwc_partition *entry = &partition->entry;
	struct lvwc_step *step;

	/* The partition has room for just this layout, whatever lvm.conf prefers. */
	if (partition->is_ready)
		step = lvwc_add_lvm(round, LVWC_DO_VGEXTEND,
				    LVWC_ARGS("vgextend", "--dataalignment", "1m",
					      "--dataalignmentoffset", "0", "--metadatasize",
					      "512k", "--pvmetadatacopies", "1",
					      round->snapshot->vg->name, partition->path));
	else if (partition->replaces)
		step = lvwc_add_step(round, LVWC_DO_CUT_PARTITION,
				     "cut the partition %s anew, of %s in place of %s",
				     partition->path, lvwc_format_size(entry->size_bytes).text,
				     lvwc_format_size(partition->replaces->entry.size_bytes).text);
	else
		step = lvwc_add_step(round, LVWC_DO_CUT_PARTITION, "%s the partition %s, of %s",
				     entry->guid[0] ? "finish" : "cut", partition->path,
				     lvwc_format_size(entry->size_bytes).text);
	step->partition = partition;
	step->device = &partition->device;
	step->undo = LVWC_UNDO_RELEASE_PARTITION;
	return LVWC_LOOK_AGAIN;
}

const struct lvwc_found_partition *lvwc_partition_at(const struct lvwc_snapshot *snapshot,
						     const struct lvwc_device *device)
{
	const struct lvwc_found_partition *at = snapshot->facts.partitions;

	while (at && at->device.number != device->number)
		at = at->next;
	return at;
}
