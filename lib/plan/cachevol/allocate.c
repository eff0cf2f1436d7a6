/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/allocate.h"

#include <inttypes.h>
#include <string.h>

#include "format/segment/layers.h"
#include "format/segment/legs.h"
#include "plan/cachevol/initramfs.h"
#include "plan/cachevol/join_vg.h"
#include "plan/cachevol/partition.h"
#include "plan/cachevol/shortage.h"
#include "plan/cachevol/tags.h"

static int check_partition_options(struct lvwc_round *round, size_t most_devices, bool has_size)
{
	const struct lvwc_change_options *options = &round->request->options;
	size_t count = 0;

	while (options->cachedevices && options->cachedevices[count] &&
	       options->cachedevices[count][0] != '@')
		count++;
	if (!count || count > most_devices || options->cachedevices[count] ||
	    !(has_size || options->cachesize) || options->cachestripes > 1)
		return lvwc_fail(
			round->ctx, -EINVAL,
			"--partition cuts one partition for each copy of the cache, so give "
			"it one --cachedevice for each, by its path, and a --cachesize");
	if (round->ctx->options[LVWC_OPTION_DEVICES])
		return lvwc_fail(
			round->ctx, -EINVAL,
			"--devices cannot name the device that --partition makes; leave it "
			"out");
	return 0;
}

static int check_mirror_options(struct lvwc_round *round, size_t legs)
{
	const struct lvwc_change_options *options = &round->request->options;

	if (legs > LVWC_MAX_CACHE_DEVICES)
		return lvwc_fail(round->ctx, -EINVAL, "a cache has at most %d legs, not %zu",
				 LVWC_MAX_CACHE_DEVICES, legs);
	if (legs > 1 && options->cachestripes > 1)
		return lvwc_fail(round->ctx, -EINVAL,
				 "a cache is mirrored or striped, but not both; leave out "
				 "--cachestripes, or give --cachemirrors 0");
	if (legs > 1 && options->alloc && strcmp(options->alloc, "anywhere") == 0)
		return lvwc_fail(round->ctx, -EINVAL,
				 "--alloc anywhere could put two legs of the cache on one device; "
				 "leave it out");
	return 0;
}

int lvwc_check_cache_options(struct lvwc_round *round, bool size_alone_will_do)
{
	const struct lvwc_change_options *options = &round->request->options;
	bool has_devices = options->cachedevices && options->cachedevices[0];

	if (options->cachevol &&
	    (has_devices || options->cachesize || options->cachestripes || options->cachelegs))
		return lvwc_fail(round->ctx, -EINVAL,
				 "--cachevol names an LV as it is, so it does not go with "
				 "--cachedevice, --cachesize, --cachestripes or --cachemirrors");
	LVWC_TRY(check_mirror_options(round, options->cachelegs));
	if (options->partition)
		return check_partition_options(round, LVWC_MAX_CACHE_DEVICES, size_alone_will_do);
	if (options->cachevol || has_devices ||
	    (size_alone_will_do && (options->cachesize || options->cachelegs)))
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
	if (!round->request->implied_disk[0])
		lvwc_ask(round, LVWC_QUESTION_PARTITION | LVWC_QUESTION_JOIN_VG,
			 "Add a partition of %s to the volume group %s?", partition->disk_path,
			 vg->name);
	source.free_extents = source.all_extents;
	return add_source(round, allocation, &source);
}

static int read_size(struct lvwc_round *round, struct lvwc_allocation *allocation, bool keeps_size)
{
	uint64_t extent_bytes = round->snapshot->vg->extent_sectors * LVWC_SECTOR;
	uint64_t cachesize = round->request->options.cachesize;

	allocation->extents =
		!cachesize && keeps_size ? allocation->former_extents : cachesize / extent_bytes;
	allocation->size_may_give =
		!cachesize && (allocation->mirrors || allocation->former_extents);
	allocation->extents -= allocation->extents % LVWC_MAX(allocation->stripes, 1);
	if (cachesize && allocation->extents == 0)
		return lvwc_fail(
			round->ctx, -EINVAL, "--cachesize %s is below the smallest, %s",
			lvwc_format_size(cachesize).text,
			lvwc_format_size(extent_bytes * LVWC_MAX(allocation->stripes, 1)).text);
	return 0;
}

static const struct lvwc_source *find_source(const struct lvwc_allocation *allocation,
					     const struct lvwc_pv *pv)
{
	for (size_t i = 0; i < allocation->count; i++)
		if (allocation->sources[i].pv == pv)
			return &allocation->sources[i];
	return NULL;
}

static int fail_leg_count(struct lvwc_round *round, const struct lvwc_allocation *allocation,
			  size_t devices)
{
	const unsigned legs = allocation->mirrors + 1;

	if (allocation->mirrors != allocation->former_mirrors)
		return lvwc_fail(round->ctx, -EINVAL,
				 "--cachemirrors %u keeps %u copies of the cache, so it needs %u "
				 "different devices, not %zu; name each with --cachedevice",
				 allocation->mirrors, legs, legs, devices);
	if (devices < legs && allocation->staying_count < legs)
		return lvwc_fail(round->ctx, -ENODEV,
				 "the mirrored cache of %s needs another device for a leg; name it "
				 "with --cachedevice, or go on without with --cachemirrors %zu",
				 round->volume, LVWC_MAX(devices, 1) - 1);
	return lvwc_fail(
		round->ctx, -EINVAL,
		"the cache of %s is mirrored on %u devices; name %u with --cachedevice, or "
		"give another number of copies with --cachemirrors, where 0 is unmirrored",
		round->volume, legs, legs);
}

static size_t device_count(const struct lvwc_allocation *allocation)
{
	return allocation->count + (size_t)__builtin_popcount(allocation->uncut);
}

/* The legs that are not named stay where they are, unless that leaves open which ones those are. */
static int add_staying_legs(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	const size_t legs = allocation->mirrors + 1;
	const size_t named = device_count(allocation);
	size_t devices = named;

	for (size_t i = 0; i < allocation->staying_count; i++)
		devices += !find_source(allocation, allocation->staying[i]);
	if (devices < legs)
		return fail_leg_count(round, allocation, devices);
	if (devices > legs && named && allocation->mirrors >= allocation->former_mirrors)
		return fail_leg_count(round, allocation, named);
	for (size_t i = 0; device_count(allocation) < legs; i++)
		LVWC_TRY(lvwc_allocation_add_pv(round, allocation, allocation->staying[i]));
	return 0;
}

/* Those that have a leg come first, so that the same command chooses the same ones again. */
static uint64_t merit(const struct lvwc_snapshot *now, const struct lvwc_source *source)
{
	const struct lvwc_lv *made = lvwc_find_tagged(now, LVWC_TAG_NEW);

	if (made && !lvwc_is_interim(made) && lvwc_lv_uses_pv(made, source->pv))
		return UINT64_MAX;
	if (now->cached && lvwc_cachevol_belongs_on(now->cachevol, source->pv))
		return UINT64_MAX - 1;
	return source->free_extents;
}

/* lvm gets one PV for each leg, because with more it could spread the legs over the same ones. */
static int choose_among_pvs(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	struct lvwc_source *sources = allocation->sources;

	if (find_source(allocation, NULL))
		return fail_leg_count(round, allocation, allocation->count);
	while (allocation->count > allocation->mirrors + 1) {
		size_t worst = 0;

		for (size_t i = 1; i < allocation->count; i++)
			if (merit(round->snapshot, &sources[i]) <=
			    merit(round->snapshot, &sources[worst]))
				worst = i;
		sources[worst] = sources[--allocation->count];
	}
	return 0;
}

static int settle_legs(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	if (device_count(allocation) > allocation->mirrors)
		return allocation->mirrors && allocation->count > allocation->mirrors + 1
			       ? choose_among_pvs(round, allocation)
			       : 0;
	return add_staying_legs(round, allocation);
}

/* A size that was not given makes way for a leg's superblock, and for an interim cachevol. */
static uint64_t least_extents(const struct lvwc_allocation *allocation)
{
	const uint64_t extents = allocation->extents;
	const uint64_t most_given = lvwc_extents_of_leg(allocation->vg, extents) - extents + 1;

	if (!allocation->size_may_give)
		return extents;
	return extents > most_given ? extents - most_given : 1;
}

static struct lvwc_wanted_partition wanted_partition(const struct lvwc_allocation *allocation,
						     size_t division)
{
	const uint64_t extents = allocation->extents;
	const uint64_t leg = lvwc_extents_of_leg(allocation->vg, extents);

	if (!allocation->mirrors)
		return (struct lvwc_wanted_partition){ division, extents, .least = extents,
						       .most = extents };
	return (struct lvwc_wanted_partition){ division, leg, .is_for_leg = true,
					       .least = lvwc_extents_of_leg(
						       allocation->vg, least_extents(allocation)),
					       .most = leg + 1 };
}

static int read_partitions(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(check_partition_options(round, allocation->mirrors + 1,
					 allocation->former_extents));
	LVWC_TRY(read_size(round, allocation, true));
	for (size_t i = 0; round->request->options.cachedevices[i]; i++) {
		const struct lvwc_wanted_partition wanted = wanted_partition(allocation, i);
		struct lvwc_found_partition *partition;
		const struct lvwc_pv *pv;

		LVWC_TRY(lvwc_find_partition(round, &wanted, &partition));
		pv = lvwc_vg_find_pv_on(now->vg, now->facts.divisions[i].disk);
		if (partition)
			LVWC_TRY(add_partition(round, allocation, partition));
		/* One leg may be on a PV while another needs a partition. */
		else if (pv && allocation->mirrors)
			LVWC_TRY(lvwc_allocation_add_pv(round, allocation, pv));
		else
			allocation->uncut |= 1U << i;
	}
	return settle_legs(round, allocation);
}

int lvwc_allocation_read(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	const struct lvwc_change_options *options = &round->request->options;
	const struct lvwc_snapshot *now = round->snapshot;
	const char *const *names = options->cachedevices;
	bool keeps_size;

	allocation->vg = now->vg;
	if (now->vg->on_images)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "only lvm allocates extents, and it does not work on image files; "
				 "name an existing LV with --cachevol");
	if (options->cachelegs)
		allocation->mirrors = (unsigned)options->cachelegs - 1;
	LVWC_TRY(check_mirror_options(round, allocation->mirrors + 1));
	if (options->partition)
		return read_partitions(round, allocation);
	LVWC_TRY(lvwc_need(round, LVWC_FACT_NAMED_DEVICES));
	for (size_t i = 0; names && names[i]; i++)
		LVWC_TRY(names[i][0] == '@'
				 ? add_tagged(round, allocation, names[i] + 1)
				 : add_named(round, allocation, &now->facts.named_devices[i]));
	keeps_size = allocation->count <= allocation->mirrors || lvwc_is_interim(now->cachevol);
	LVWC_TRY(settle_legs(round, allocation));
	if (options->cachestripes)
		allocation->stripes = options->cachestripes;
	if (allocation->stripes > allocation->count)
		return lvwc_fail(round->ctx, -EINVAL,
				 "%u stripes need as many cache devices, not %zu",
				 allocation->stripes, allocation->count);
	return read_size(round, allocation, keeps_size);
}

bool lvwc_allocation_matches(const struct lvwc_allocation *allocation, const struct lvwc_lv *lv)
{
	unsigned stripes = lvwc_lv_stripe_count(lv);
	const struct lvwc_vg *vg = lv->vg;
	const uint64_t extents = lvwc_lv_sectors(lv) / vg->extent_sectors;
	size_t used = 0;
	size_t used_and_named = 0;

	for (size_t i = 0; i < vg->pv_count; i++)
		used += lvwc_lv_uses_pv(lv, &vg->pvs[i]);
	for (size_t i = 0; i < allocation->count; i++)
		used_and_named += lvwc_lv_uses_pv(lv, allocation->sources[i].pv);
	if (used != used_and_named || (allocation->stripes && stripes != allocation->stripes))
		return false;
	if (lvwc_mirror_count(lv) != allocation->mirrors ||
	    (allocation->mirrors && (used != allocation->mirrors + 1 || lvwc_lost_legs(lv))))
		return false;
	if (allocation->extents)
		return extents >= least_extents(allocation) && extents <= allocation->extents;
	return used == (allocation->stripes > 1 ? allocation->stripes : allocation->count);
}

/* The most extents that the devices can give. No two stripes or legs share a device. */
static uint64_t room(const struct lvwc_allocation *allocation, bool reusing)
{
	uint64_t extents[LVWC_MAX_CACHE_DEVICES];
	uint64_t total = 0;
	uint64_t widest = 0;
	uint64_t least = UINT32_MAX;

	for (size_t i = 0; i < allocation->count; i++) {
		const struct lvwc_source *source = &allocation->sources[i];

		extents[i] = source->free_extents + (reusing ? source->reusable_extents : 0);
		total += extents[i];
		least = LVWC_MIN(least, extents[i]);
	}
	if (allocation->mirrors)
		return least - LVWC_MIN(least, lvwc_extents_of_leg(allocation->vg, least) - least);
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

static int fail_no_room_for_leg(struct lvwc_round *round, const struct lvwc_allocation *allocation,
				bool reusing)
{
	const uint64_t extent_bytes = allocation->vg->extent_sectors * LVWC_SECTOR;
	struct lvwc_allocation one = { .vg = allocation->vg, .mirrors = 1, .count = 1 };

	one.sources[0] = allocation->sources[0];
	for (size_t i = 1;
	     i < allocation->count && room(&one, reusing) != room(allocation, reusing); i++)
		one.sources[0] = allocation->sources[i];
	LVWC_TRY(lvwc_need(round, LVWC_FACT_PARTITIONS));
	return lvwc_fail(
		round->ctx, -ENOSPC,
		"%s has room for a leg of %s beside its RAID superblock, not of %s; give a "
		"smaller --cachesize, or %s",
		one.sources[0].device->path,
		lvwc_format_size(room(&one, reusing) * extent_bytes).text,
		lvwc_format_size(LVWC_MAX(allocation->extents, 1) * extent_bytes).text,
		lvwc_partition_at(round->snapshot, one.sources[0].device)
			? "name the whole device of each leg and add --partition"
			: "another device");
}

int lvwc_allocation_check_fits(struct lvwc_round *round, const struct lvwc_allocation *allocation,
			       bool reusing)
{
	uint64_t extent_bytes = round->snapshot->vg->extent_sectors * LVWC_SECTOR;
	const struct lvwc_found_partition *partition;

	if (lvwc_allocation_fits(allocation, reusing))
		return 0;
	if (allocation->mirrors)
		return fail_no_room_for_leg(round, allocation, reusing);
	LVWC_TRY(lvwc_need(round, LVWC_FACT_PARTITIONS));
	partition = lvwc_partition_at(round->snapshot, allocation->sources[0].device);
	if (partition)
		return lvwc_fail(
			round->ctx, -ENOSPC,
			"the partition %s has no room for a cache of %s; \"--cachedevice %s "
			"--partition\" cuts a new one",
			partition->path, lvwc_format_size(allocation->extents * extent_bytes).text,
			partition->disk_path);
	lvwc_set_error(round->ctx,
		       "%s%s has room for a cache of %s, not of %s; give a smaller --cachesize "
		       "or more devices",
		       allocation->sources[0].device->path,
		       allocation->count > 1 ? ", with the others," : "",
		       lvwc_format_size(room(allocation, reusing) * extent_bytes).text,
		       lvwc_format_size(allocation->extents * extent_bytes).text);
	if (allocation->count == 1 && allocation->sources[0].pv)
		lvwc_add_commands_to_free(round, allocation->sources[0].pv,
					  allocation->extents - room(allocation, reusing));
	return -ENOSPC;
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

/* An interim cachevol needs one extent, which a full volume group can only get with the partition.
 */
static bool needs_spare_extent(const struct lvwc_snapshot *now,
			       const struct lvwc_allocation *allocation)
{
	if (!allocation->mirrors || !now->cached || lvwc_allocation_fits(allocation, false))
		return false;
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++)
		if (lvwc_lv_uses_pv(now->origin, pv) && lvwc_pv_free_extents(now->vg, pv))
			return false;
	return true;
}

static int design_partitions(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	const struct lvwc_device *others[LVWC_MAX_CACHE_DEVICES + 1] = { 0 };
	const bool needs_spare =
		allocation->uncut && needs_spare_extent(round->snapshot, allocation);

	for (size_t i = 0; i < allocation->count; i++)
		others[i] = allocation->sources[i].device;
	for (size_t i = 0; allocation->uncut >> i; i++) {
		struct lvwc_wanted_partition wanted = wanted_partition(allocation, i);
		struct lvwc_found_partition *partition;

		if (!(allocation->uncut & 1U << i))
			continue;
		wanted.extents += needs_spare;
		wanted.others = others;
		LVWC_TRY(lvwc_design_partition(round, &wanted, &partition));
		LVWC_TRY(add_partition(round, allocation, partition));
	}
	allocation->uncut = 0;
	/* A device that was named twice has given one partition. */
	return allocation->count > allocation->mirrors
		       ? 0
		       : fail_leg_count(round, allocation, allocation->count);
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
	const struct lvwc_device *first;

	if (!allocation->extents)
		LVWC_TRY(take_whole(round, allocation));
	else if (allocation->count && room(allocation, true) >= least_extents(allocation))
		allocation->extents = LVWC_MIN(allocation->extents, room(allocation, true));
	LVWC_TRY(design_partitions(round, allocation));
	first = allocation->sources[0].device;
	*out = (struct lvwc_cachevol){
		.sectors = allocation->extents * now->vg->extent_sectors,
		.devices = dm_pool_alloc(now->pool, allocation->count * sizeof(void *)),
		.device_count = allocation->count,
		.mirrors = allocation->mirrors,
		.mode = first->dax && !allocation->mirrors ? LVWC_MODE_PMEM : LVWC_MODE_SSD,
	};
	if (!out->devices)
		return lvwc_fail_memory(round->ctx);
	for (size_t i = 0; i < allocation->count; i++) {
		out->devices[i] = allocation->sources[i].device;
		if (out->devices[i]->dax != first->dax && !allocation->mirrors)
			return lvwc_fail(
				round->ctx, -EXDEV,
				"of %s and %s only one has DAX; a cache needs devices of one kind",
				first->path, out->devices[i]->path);
	}
	lvwc_format(out->name, sizeof(out->name), "%s_cache", stem);
	for (unsigned number = 0; is_taken(now->vg, out->name); number++)
		lvwc_format(out->name, sizeof(out->name), "%s_cache%u", stem, number);
	if (allocation->mirrors)
		LVWC_TRY(lvwc_layers_check_name(now->vg, out->name, "_rimage_0"));
	return lvwc_layers_check_name(now->vg, out->name, LVWC_CACHEVOL_SUFFIX);
}

int lvwc_plan_joining(struct lvwc_round *round, const struct lvwc_allocation *allocation,
		      const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_source *source = find_source(allocation, NULL);

	if (!source)
		return 0;
	return lvwc_plan_initramfs_first(round, cachevol,
					 source->partition
						 ? lvwc_plan_partition(round, source->partition)
						 : lvwc_plan_join(round, source->device));
}

/*
 * A cache reads only what it has written, so its legs need no first synchronisation, and are as
 * good as each other from the start. lvm tells the kernel so only if it activates the mirror
 * itself.
 */
static struct lvwc_step *add_lvcreate(struct lvwc_round *round,
				      const struct lvwc_allocation *allocation)
{
	const struct lvwc_words mirrors = lvwc_words("-m%u", allocation->mirrors);

	if (allocation->mirrors)
		return lvwc_add_lvm(round, LVWC_DO_CREATE_CACHEVOL,
				    LVWC_ARGS("lvcreate", "--type", "raid1", mirrors.text,
					      "--nosync", "-ay", "-kn", "--ignoremonitoring", "-Zy",
					      "-Wy", "-y"));
	return lvwc_add_lvm(round, LVWC_DO_CREATE_CACHEVOL,
			    LVWC_ARGS("lvcreate", "--type",
				      allocation->stripes > 1 ? "striped" : "linear", "-an",
				      "-Zn"));
}

int lvwc_plan_allocation(struct lvwc_round *round, const struct lvwc_allocation *allocation,
			 const struct lvwc_cachevol *cachevol)
{
	struct lvwc_words tag = lvwc_tag(LVWC_TAG_NEW, round->snapshot->lv->id);
	struct lvwc_words extents = lvwc_words("%" PRIu64, allocation->extents);
	struct lvwc_step *step;

	LVWC_TRY(lvwc_plan_joining(round, allocation, cachevol));
	step = add_lvcreate(round, allocation);
	lvwc_add_args(round, step,
		      LVWC_ARGS("--readahead", "none", "-n", cachevol->name, "-l", extents.text,
				"--addtag", tag.text));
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
	step->is_interim = allocation->is_interim;
	step->stripes = LVWC_MAX(allocation->stripes, 1);
	return LVWC_LOOK_AGAIN;
}
