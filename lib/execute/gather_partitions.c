/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/gather_partitions.h"

#include <string.h>

#include "core/log.h"
#include "core/text.h"
#include "format/gpt/gpt.h"
#include "format/gpt/make_room.h"
#include "format/gpt/place.h"
#include "format/gpt/room.h"
#include "format/gpt/survey.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/lock.h"
#include "format/metadata/on_device.h"
#include "format/segment/transit_tags.h"
#include "plan/cachevol/partition.h"
#include "plan/cachevol/release.h"
#include "system/device/media.h"
#include "system/device/stack.h"
#include "system/lvm/devices_file.h"

/* What stands in for the device of a partition that the kernel lacks, in the checks. */
static void borrow_disk(struct lvwc_found_partition *partition)
{
	if (partition->device.number)
		return;
	partition->device.number = partition->entry.disk;
	partition->device.start_bytes = partition->entry.start_bytes;
}

static int find_use(struct lvwc_job *job, const struct lvwc_gpt *gpt,
		    struct lvwc_found_partition *partition)
{
	struct lvwc_contents contents;
	const struct lvwc_device *pv;

	LVWC_TRY(lvwc_partition_contents(job->ctx, gpt, &partition->entry, &contents));
	LVWC_TRY(lvwc_scan_find_pv(job->ctx, partition->device.number, &pv));
	if (!contents.signatures[0])
		partition->use = LVWC_PARTITION_BLANK;
	if (strcmp(contents.signatures, "LVM2_member") != 0 || !partition->device.number)
		return 0;
	if (pv && pv->is_orphan)
		partition->use = LVWC_PARTITION_ORPHAN;
	if (lvwc_is_outdated_pv(job->snapshot.vg, partition->path))
		partition->use = LVWC_PARTITION_ORPHAN;
	return 0;
}

static void mark_pvs(const struct lvwc_snapshot *now, const struct lvwc_gpt *gpt, bool *is_pv)
{
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++) {
		const struct lvwc_partition *entry =
			pv->device ? lvwc_gpt_entry_of(gpt, pv->device->number) : NULL;

		if (entry)
			is_pv[entry - gpt->partitions] = true;
	}
}

static int add_partition(struct lvwc_job *job, const struct lvwc_gpt *gpt,
			 const struct lvwc_partition *entry, bool is_pv)
{
	struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_found_partition *found = dm_pool_zalloc(now->pool, sizeof(*found));
	bool is_wanted;

	if (!found)
		return lvwc_fail_memory(job->ctx);
	found->entry = *entry;
	is_wanted =
		is_pv || lvwc_partition_is_own(now, found) || lvwc_partition_is_noted(now, found);
	/* Of those of other volume groups, the entry is all that matters. */
	if (is_wanted)
		lvwc_partition_describe(gpt, entry, found);
	found->use = LVWC_PARTITION_TAKEN;
	found->is_in_devices_file = is_wanted && lvwc_devices_file_lists(job->ctx, found->path);
	found->next = now->facts.partitions;
	now->facts.partitions = found;
	if (is_wanted && !is_pv)
		LVWC_TRY(find_use(job, gpt, found));
	if (found->use == LVWC_PARTITION_BLANK)
		borrow_disk(found);
	return 0;
}

/* A disk that cannot be read has no partition that could be given back. */
static int read_disk(struct lvwc_job *job, struct dm_hash_table *seen, dev_t disk)
{
	bool is_pv[LVWC_MAX_PARTITIONS] = { 0 };
	struct lvwc_gpt gpt;

	if (!disk || !lvwc_takes_partitions(disk) ||
	    dm_hash_lookup_binary(seen, &disk, sizeof(disk)))
		return 0;
	if (!dm_hash_insert_binary(seen, &disk, sizeof(disk), job))
		return lvwc_fail_memory(job->ctx);
	if (lvwc_gpt_read(job->ctx, disk, &gpt) < 0)
		lvwc_verbose(job->ctx, "%s", lvwc_ctx_error(job->ctx));
	mark_pvs(&job->snapshot, &gpt, is_pv);
	for (size_t i = 0; i < gpt.count; i++)
		if (gpt.partitions[i].is_ours)
			LVWC_TRY(add_partition(job, &gpt, &gpt.partitions[i], is_pv[i]));
	return 0;
}

static bool lacks_noted_partition(const struct lvwc_snapshot *now)
{
	size_t found = 0;

	for (const struct lvwc_found_partition *at = now->facts.partitions; at; at = at->next)
		found += lvwc_partition_is_noted(now, at);
	return now->lv && lvwc_lv_tag(now->lv, LVWC_TAG_RELEASE, found);
}

static void imply_partition(struct lvwc_job *job)
{
	const struct lvwc_found_partition *own = lvwc_partition_of_cache(&job->snapshot);
	struct lvwc_request *request = &job->request;

	if (!own || !lvwc_asks_for_size_alone(job->ctx, request))
		return;
	memcpy(request->implied_disk, own->disk_path, sizeof(request->implied_disk));
	request->implied_devices[0] = request->implied_disk;
	request->options.cachedevices = request->implied_devices;
	request->options.partition = true;
	job->snapshot.facts.divisions[0].disk = own->entry.disk;
}

int lvwc_gather_partitions(struct lvwc_job *job)
{
	LVWC_AUTO(lvwc_hash_release) struct dm_hash_table *seen = dm_hash_create(16);
	const struct lvwc_change_options *options = &job->request.options;
	struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_lv *origin = lvwc_origin_or_self(now);

	if (!seen)
		return lvwc_fail_memory(job->ctx);
	for (size_t i = 0; options->partition && options->cachedevices &&
			   options->cachedevices[i] && i < LVWC_MAX_CACHE_DEVICES;
	     i++) {
		dev_t *disk = &now->facts.divisions[i].disk;

		LVWC_TRY(lvwc_cache_device_number(job->ctx, options->cachedevices[i], disk));
		LVWC_TRY(read_disk(job, seen, *disk));
	}
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++)
		if (pv->device && !(origin && lvwc_lv_uses_pv(origin, pv)))
			LVWC_TRY(read_disk(job, seen, lvwc_stack_disk_of(pv->device->number)));
	for (size_t i = 0; i < job->journal.count; i++)
		if (job->journal.steps[i].device.number)
			LVWC_TRY(
				read_disk(job, seen,
					  lvwc_stack_disk_of(job->journal.steps[i].device.number)));
	/* Only a kill leaves no other trace of where it is. */
	if (lvwc_is_resizing(now->lv) ? !lvwc_partition_of_cache(now) : lacks_noted_partition(now))
		lvwc_foreach_device(at, LVWC_EVERY_DEVICE, 0)
			LVWC_TRY(read_disk(job, seen, at.device));
	imply_partition(job);
	return 0;
}

/* The table that the steps of a dry run would have left. */
static void foresee_table(const struct lvwc_job *job, struct lvwc_gpt *gpt)
{
	const struct lvwc_foreseen_use *foreseen = job->operation->foreseen;
	size_t kept = 0;

	for (size_t i = 0; i < gpt->count; i++) {
		const struct lvwc_found_partition *at = job->snapshot.facts.partitions;

		while (at && (at->entry.disk != gpt->disk ||
			      at->entry.number != gpt->partitions[i].number))
			at = at->next;
		if (at || !gpt->partitions[i].is_ours)
			gpt->partitions[kept++] = at ? at->entry : gpt->partitions[i];
	}
	gpt->count = kept;
	for (size_t i = 0; foreseen && i < foreseen->cut_count && gpt->count < LVWC_MAX_PARTITIONS;
	     i++)
		gpt->partitions[gpt->count++] = foreseen->cut[i];
}

static bool is_in_a_partition(const struct lvwc_gpt *gpt, uint64_t byte)
{
	for (const struct lvwc_partition *at = gpt->partitions; at < gpt->partitions + gpt->count;
	     at++)
		if (byte >= at->start_bytes && byte - at->start_bytes < at->size_bytes)
			return true;
	return false;
}

/* Room that is still a partition's is one that the dry run has given back, and so erased. */
static void foresee_room(const struct lvwc_gpt *real, struct lvwc_room *room)
{
	if (is_in_a_partition(real, room->contents_start_bytes))
		room->contents = (struct lvwc_contents){ .blank = true };
	if (is_in_a_partition(real, room->cache.start_sector * LVWC_SECTOR))
		room->cache.dirty_blocks = 0;
}

/* The planner is about to refuse, so the locks can make way for those of other volume groups. */
static int list_remedies(struct lvwc_job *job, const struct lvwc_gpt *gpt,
			 const struct lvwc_partition *own, struct lvwc_room *room)
{
	struct lvwc_surveyed *partitions;

	lvwc_job_unlock(job);
	LVWC_TRY(lvwc_survey_partitions(job->ctx, job->snapshot.pool, gpt->disk, &partitions));
	lvwc_list_unused_partitions(partitions, room);
	/* Room for one move of a series would not do for the rest. */
	if (!job->operation->foreseen)
		lvwc_list_ways_to_make_room(gpt, partitions, own, room);
	return 0;
}

/* A partition that has a cachevol makes way only if there is no other room. */
static struct lvwc_found_partition *choose_replaced(const struct lvwc_job *job,
						    const struct lvwc_gpt *gpt,
						    const struct lvwc_wanted_fact *wanted)
{
	struct lvwc_room beside;

	if (!wanted->reusable || !lvwc_partition_pv(&job->snapshot, wanted->reusable))
		return wanted->reusable;
	lvwc_gpt_place(gpt, wanted->bytes, &beside);
	return beside.entry.number ? NULL : wanted->reusable;
}

int lvwc_gather_room(struct lvwc_job *job, const struct lvwc_wanted_fact *wanted)
{
	LVWC_AUTO(lvwc_lock_release) struct lvwc_lock *lock = NULL;
	struct lvwc_division *division = &job->snapshot.facts.divisions[wanted->division];
	struct lvwc_found_partition *replaced;
	const struct lvwc_partition *old;
	struct lvwc_gpt real;
	struct lvwc_gpt gpt;

	division->new_partition =
		dm_pool_alloc(job->snapshot.pool, sizeof(*division->new_partition));
	if (!division->new_partition)
		return lvwc_fail_memory(job->ctx);
	LVWC_TRY(lvwc_lock_device(job->ctx, job->request.options.cachedevices[wanted->division],
				  &lock));
	LVWC_TRY(lvwc_gpt_read(job->ctx, division->disk, &gpt));
	LVWC_TRY(lvwc_check_divisible(job->ctx, &gpt));
	real = gpt;
	if (job->request.options.test)
		foresee_table(job, &gpt);
	replaced = choose_replaced(job, &gpt, wanted);
	old = replaced ? &replaced->entry : NULL;
	LVWC_TRY(lvwc_find_room(job->ctx, &gpt, old, wanted->bytes,
				job->request.options.discard_cached_writes, &division->room));
	foresee_room(&real, &division->room);
	lvwc_partition_describe(&gpt, &division->room.entry, division->new_partition);
	borrow_disk(division->new_partition);
	division->new_partition->replaces = replaced;
	lvwc_lock_release(&lock);
	return division->room.entry.number ? 0 : list_remedies(job, &gpt, old, &division->room);
}
