/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/allocate.h"

#include <inttypes.h>

#include "format/segment/layers.h"
#include "plan/cachevol/initramfs.h"
#include "plan/cachevol/join_vg.h"
#include "plan/cachevol/partition.h"
#include "plan/cachevol/tags.h"

static int check_partition_options(struct lvwc_round *round)
{
	const struct lvwc_change_options *options = &round->request->options;
	const char *const *devices = options->cachedevices;

	if (!devices || !devices[0] || devices[1] || devices[0][0] == '@' || !options->cachesize ||
	    options->cachestripes > 1)
		return lvwc_fail(round->ctx, -EINVAL,
				 "--partition cuts one partition, so give it one --cachedevice, by "
				 "its path, and a --cachesize");
	if (round->ctx->options[LVWC_OPTION_DEVICES])
		return lvwc_fail(
			round->ctx, -EINVAL,
			"--devices cannot name the device that --partition makes; leave it "
			"out");
	return 0;
}

int lvwc_check_cache_options(struct lvwc_round *round, bool size_alone_will_do)
{
	const struct lvwc_change_options *options = &round->request->options;
	bool has_devices = options->cachedevices && options->cachedevices[0];

	if (options->cachevol && (has_devices || options->cachesize || options->cachestripes))
		return lvwc_fail(round->ctx, -EINVAL,
				 "--cachevol names an LV as it is, so it does not go with "
				 "--cachedevice, --cachesize or --cachestripes");
	if (options->partition)
		return check_partition_options(round);
	if (options->cachevol || has_devices || (size_alone_will_do && options->cachesize))
		return 0;
	return lvwc_fail(round->ctx, -EINVAL,
			 "name the cache with --cachevol LV or --cachedevice PV%s",
			 size_alone_will_do ? ", or give its new size with --cachesize" : "");
}

static int add_source(struct lvwc_round *round, struct lvwc_allocation *allocation,
		      const struct lvwc_source *source)
{
	for (size_t i = 0; i < allocation->count; i++)
		if (allocation->sources[i].device->number == source->device->number)
			return 0;
	if (allocation->count == LVWC_MAX_CACHE_DEVICES)
		return lvwc_fail(round->ctx, -E2BIG,
				 "there are more than %d cache devices; make the LV with lvcreate, "
				 "and name it with --cachevol",
				 LVWC_MAX_CACHE_DEVICES);
	allocation->sources[allocation->count++] = *source;
	return 0;
}

int lvwc_allocation_add_pv(struct lvwc_round *round, struct lvwc_allocation *allocation,
			   const struct lvwc_pv *pv)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_source source = {
		.device = pv->device,
		.pv = pv,
		.free_extents = lvwc_pv_free_extents(now->vg, pv),
		.reusable_extents = now->cached ? lvwc_lv_extents_on(now->cachevol, pv) : 0,
		.all_extents = pv->pe_count,
	};

	if (!pv->device)
		return lvwc_fail(round->ctx, -ENODEV, "the cache device %s is missing", pv->name);
	return add_source(round, allocation, &source);
}

static int add_tagged(struct lvwc_round *round, struct lvwc_allocation *allocation, const char *tag)
{
	const struct lvwc_vg *vg = round->snapshot->vg;
	bool found = false;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		if (!lvwc_node_lists(pv->node, "tags", tag))
			continue;
		LVWC_TRY(lvwc_allocation_add_pv(round, allocation, pv));
		found = true;
	}
	return found ? 0
		     : lvwc_fail(round->ctx, -ENOENT, "no PV of %s has the tag @%s", vg->name, tag);
}

static int add_named(struct lvwc_round *round, struct lvwc_allocation *allocation,
		     const struct lvwc_named_device *named)
{
	const struct lvwc_vg *vg = round->snapshot->vg;
	const struct lvwc_pv *pv = lvwc_vg_find_pv_on(vg, named->device.number);
	uint64_t cachesize = round->request->options.cachesize;
	struct lvwc_source source = { .device = &named->device };

	if (pv)
		return lvwc_allocation_add_pv(round, allocation, pv);
	LVWC_TRY(lvwc_check_joining(round, named, &source.all_extents));
	if (!named->device.pv_id[0] && !named->contents.blank) {
		round->question_kinds |= LVWC_QUESTION_ERASE;
		lvwc_note_erasure(round, "what is on %s, which has no signature but is not empty",
				  named->device.path);
	}
	lvwc_ask(round, LVWC_QUESTION_JOIN_VG, "Add %s to the volume group %s?", named->device.path,
		 vg->name);
	if (cachesize && cachesize <= named->device.size_bytes / 2 && !round->snapshot->cached)
		lvwc_say(round, LVWC_LOG_NOTICE,
			 "all of %s joins %s; --partition would leave the rest to other volume "
			 "groups",
			 named->device.path, vg->name);
	source.free_extents = source.all_extents;
	return add_source(round, allocation, &source);
}

static int add_partition(struct lvwc_round *round, struct lvwc_allocation *allocation,
			 struct lvwc_found_partition *partition)
{
	const struct lvwc_vg *vg = round->snapshot->vg;
	const struct lvwc_named_device named = { .device = partition->device };
	const struct lvwc_pv *pv = lvwc_vg_find_pv_on(vg, partition->device.number);
	struct lvwc_source source = { .device = &partition->device, .partition = partition };

	if (pv)
		return lvwc_allocation_add_pv(round, allocation, pv);
	LVWC_TRY(lvwc_check_joining(round, &named, &source.all_extents));
	lvwc_ask(round, LVWC_QUESTION_PARTITION | LVWC_QUESTION_JOIN_VG,
		 "Add a partition of %s to the volume group %s?", partition->disk_path, vg->name);
	source.free_extents = source.all_extents;
	return add_source(round, allocation, &source);
}

static int read_size(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	uint64_t extent_bytes = round->snapshot->vg->extent_sectors * LVWC_SECTOR;
	uint64_t cachesize = round->request->options.cachesize;

	allocation->extents = cachesize / extent_bytes;
	allocation->extents -= allocation->extents % LVWC_MAX(allocation->stripes, 1);
	if (cachesize && allocation->extents == 0)
		return lvwc_fail(
			round->ctx, -EINVAL, "--cachesize %s is below the smallest, %s",
			lvwc_format_size(cachesize).text,
			lvwc_format_size(extent_bytes * LVWC_MAX(allocation->stripes, 1)).text);
	return 0;
}

/* If the partition is yet to be cut, the allocation has no device until it is settled. */
static int read_partition(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	struct lvwc_found_partition *partition;

	LVWC_TRY(read_size(round, allocation));
	LVWC_TRY(lvwc_find_partition(round, allocation->extents, &partition));
	return partition ? add_partition(round, allocation, partition) : 0;
}

int lvwc_allocation_read(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	const struct lvwc_change_options *options = &round->request->options;
	const struct lvwc_snapshot *now = round->snapshot;
	const char *const *names = options->cachedevices;

	if (now->vg->on_images)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "only lvm allocates extents, and it does not work on image files; "
				 "name an existing LV with --cachevol");
	if (options->partition)
		return read_partition(round, allocation);
	LVWC_TRY(lvwc_need(round, LVWC_FACT_NAMED_DEVICES));
	for (size_t i = 0; names && names[i]; i++)
		LVWC_TRY(names[i][0] == '@'
				 ? add_tagged(round, allocation, names[i] + 1)
				 : add_named(round, allocation, &now->facts.named_devices[i]));
	if (options->cachestripes)
		allocation->stripes = options->cachestripes;
	if (allocation->stripes > allocation->count)
		return lvwc_fail(round->ctx, -EINVAL,
				 "%u stripes need as many cache devices, not %zu",
				 allocation->stripes, allocation->count);
	return read_size(round, allocation);
}

bool lvwc_allocation_matches(const struct lvwc_allocation *allocation, const struct lvwc_lv *lv)
{
	unsigned stripes = lvwc_lv_stripe_count(lv);
	const struct lvwc_vg *vg = lv->vg;
	size_t used = 0;
	size_t used_and_named = 0;

	for (size_t i = 0; i < vg->pv_count; i++)
		used += lvwc_lv_uses_pv(lv, &vg->pvs[i]);
	for (size_t i = 0; i < allocation->count; i++)
		used_and_named += lvwc_lv_uses_pv(lv, allocation->sources[i].pv);
	if (used != used_and_named || (allocation->stripes && stripes != allocation->stripes))
		return false;
	if (allocation->extents)
		return lvwc_lv_sectors(lv) == allocation->extents * vg->extent_sectors;
	return used == (allocation->stripes > 1 ? allocation->stripes : allocation->count);
}

/* The most extents that the devices can give. A stripe cannot share a device with another. */
static uint64_t room(const struct lvwc_allocation *allocation, bool reusing)
{
	uint64_t extents[LVWC_MAX_CACHE_DEVICES];
	uint64_t total = 0;
	uint64_t widest = 0;

	for (size_t i = 0; i < allocation->count; i++) {
		const struct lvwc_source *source = &allocation->sources[i];

		extents[i] = source->free_extents + (reusing ? source->reusable_extents : 0);
		total += extents[i];
	}
	for (size_t i = 0; i < allocation->count; i++) {
		size_t as_large = 0;

		for (size_t j = 0; j < allocation->count; j++)
			as_large += extents[j] >= extents[i];
		if (as_large >= allocation->stripes)
			widest = LVWC_MAX(widest, extents[i]);
	}
	return allocation->stripes > 1 ? widest * allocation->stripes : total;
}

bool lvwc_allocation_fits(const struct lvwc_allocation *allocation, bool reusing)
{
	return allocation->extents && allocation->extents <= room(allocation, reusing);
}

int lvwc_allocation_check_fits(struct lvwc_round *round, const struct lvwc_allocation *allocation,
			       bool reusing)
{
	uint64_t extent_bytes = round->snapshot->vg->extent_sectors * LVWC_SECTOR;
	const struct lvwc_found_partition *partition;

	if (lvwc_allocation_fits(allocation, reusing))
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_PARTITIONS));
	partition = lvwc_partition_at(round->snapshot, allocation->sources[0].device);
	if (partition)
		return lvwc_fail(
			round->ctx, -ENOSPC,
			"the partition %s has no room for a cache of %s; \"--cachedevice %s "
			"--partition\" cuts a new one",
			partition->path, lvwc_format_size(allocation->extents * extent_bytes).text,
			partition->disk_path);
	return lvwc_fail(round->ctx, -ENOSPC,
			 "%s%s has room for a cache of %s, not of %s; give a smaller --cachesize "
			 "or more devices",
			 allocation->sources[0].device->path,
			 allocation->count > 1 ? ", with the others," : "",
			 lvwc_format_size(room(allocation, reusing) * extent_bytes).text,
			 lvwc_format_size(allocation->extents * extent_bytes).text);
}

static int take_whole(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	uint64_t extent_bytes = round->snapshot->vg->extent_sectors * LVWC_SECTOR;

	for (size_t i = 0; i < allocation->count; i++) {
		const struct lvwc_source *source = &allocation->sources[i];

		if (source->free_extents + source->reusable_extents < source->all_extents)
			return lvwc_fail(
				round->ctx, -EINVAL,
				"%s is partly in use; say how much of its free %s to take, with "
				"--cachesize",
				source->device->path,
				lvwc_format_size(source->free_extents * extent_bytes).text);
		lvwc_ask(round, LVWC_QUESTION_WHOLE_DEVICE, "Use all of %s for the cache of %s?",
			 source->device->path, round->volume);
	}
	allocation->extents = room(allocation, true);
	return 0;
}

static bool is_taken(const struct lvwc_vg *vg, const char *name)
{
	return lvwc_vg_find_lv(vg, name) || lvwc_vg_find_lv(vg, lvwc_cachevol_name(name).text);
}

int lvwc_allocation_settle(struct lvwc_round *round, struct lvwc_allocation *allocation,
			   struct lvwc_cachevol *out)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const char *stem = now->named ? now->named->name : round->request->volume.lv;
	struct lvwc_found_partition *partition;
	const struct lvwc_device *first;

	if (allocation->count == 0) {
		LVWC_TRY(lvwc_design_partition(round, allocation->extents, &partition));
		LVWC_TRY(add_partition(round, allocation, partition));
	}
	first = allocation->sources[0].device;
	if (!allocation->extents)
		LVWC_TRY(take_whole(round, allocation));
	*out = (struct lvwc_cachevol){
		.sectors = allocation->extents * now->vg->extent_sectors,
		.devices = dm_pool_alloc(now->pool, allocation->count * sizeof(void *)),
		.device_count = allocation->count,
		.mode = first->dax ? LVWC_MODE_PMEM : LVWC_MODE_SSD,
	};
	if (!out->devices)
		return lvwc_fail_memory(round->ctx);
	for (size_t i = 0; i < allocation->count; i++) {
		out->devices[i] = allocation->sources[i].device;
		if (out->devices[i]->dax != first->dax)
			return lvwc_fail(
				round->ctx, -EXDEV,
				"of %s and %s only one has DAX; a cache needs devices of one kind",
				first->path, out->devices[i]->path);
	}
	lvwc_format(out->name, sizeof(out->name), "%s_cache", stem);
	for (unsigned number = 0; is_taken(now->vg, out->name); number++)
		lvwc_format(out->name, sizeof(out->name), "%s_cache%u", stem, number);
	return lvwc_layers_check_name(now->vg, out->name, LVWC_CACHEVOL_SUFFIX);
}

int lvwc_plan_allocation(struct lvwc_round *round, const struct lvwc_allocation *allocation,
			 const struct lvwc_cachevol *cachevol)
{
	struct lvwc_words tag = lvwc_tag(LVWC_TAG_NEW, round->snapshot->lv->id);
	const char *type = allocation->stripes > 1 ? "striped" : "linear";
	struct lvwc_words extents = lvwc_words("%" PRIu64, allocation->extents);
	struct lvwc_step *step;

	if (allocation->sources[0].partition)
		return lvwc_plan_initramfs_first(
			round, cachevol,
			lvwc_plan_partition(round, allocation->sources[0].partition));
	for (size_t i = 0; i < allocation->count; i++)
		if (!allocation->sources[i].pv)
			return lvwc_plan_initramfs_first(
				round, cachevol,
				lvwc_plan_join(round, allocation->sources[i].device));
	step = lvwc_add_lvm(round, LVWC_DO_CREATE_CACHEVOL,
			    LVWC_ARGS("lvcreate", "--type", type, "-an", "-Zn", "--readahead",
				      "none", "-n", cachevol->name, "-l", extents.text, "--addtag",
				      tag.text));
	if (allocation->stripes > 1)
		lvwc_add_args(round, step, LVWC_ARGS(lvwc_words("-i%u", allocation->stripes).text));
	if (round->request->options.alloc)
		lvwc_add_args(round, step, LVWC_ARGS("--alloc", round->request->options.alloc));
	for (size_t i = 0; allocation->tags[i]; i++)
		lvwc_add_args(round, step, LVWC_ARGS("--addtag", allocation->tags[i]));
	lvwc_add_args(round, step, LVWC_ARGS(round->snapshot->vg->name));
	for (size_t i = 0; i < allocation->count; i++)
		lvwc_add_args(round, step, LVWC_ARGS(allocation->sources[i].device->path));
	step->cachevol = *cachevol;
	step->stripes = LVWC_MAX(allocation->stripes, 1);
	return LVWC_LOOK_AGAIN;
}
