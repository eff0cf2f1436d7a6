/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/status/array_above.h"

#include <stdlib.h>
#include <string.h>

#include "dm/query.h"
#include "format/segment/other_caches.h"
#include "report/status/wanted.h"
#include "system/device/array.h"
#include "system/device/hardware.h"
#include "system/device/presence.h"
#include "system/device/raid_levels.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

static bool name_volume(dev_t device, struct lvwc_volume_name *name)
{
	return lvwc_device_is_lvms(device) &&
	       lvwc_volume_of_mapping(lvwc_sysfs_string(device, "dm/name").text, name);
}

/* The cache may lie under a snapshot's origin, a thin volume or LUKS. */
static dev_t find_cache(struct lvwc_ctx *ctx, dev_t upper, struct lvwc_instance *instance)
{
	struct lvwc_dm_device device;

	lvwc_foreach_device(at, LVWC_STACK_OF, upper)
		if (lvwc_sysfs_string(at.device, "dm/name").text[0] &&
		    lvwc_dm_find_number(ctx, at.device, &device) == 0 && device.exists &&
		    lvwc_dm_instance(ctx, &device, instance) == 1)
			return at.device;
	return 0;
}

static bool is_lost(dev_t device, struct lvwc_array_side *side)
{
	struct lvwc_outage outage;

	lvwc_probe_outage(device, &outage);
	if (outage.is_dead)
		lvwc_format(side->why, sizeof(side->why), "%s", outage.words);
	return outage.is_dead;
}

void lvwc_describe_side(struct lvwc_ctx *ctx, dev_t device, struct lvwc_array_side *side)
{
	char failed[LVWC_DEVICE_LIST_SIZE];
	struct lvwc_volume_name cached = { 0 };
	struct lvwc_instance instance;
	const dev_t cache = find_cache(ctx, device, &instance);

	*side = (struct lvwc_array_side){
		.is_active = true,
		.sector_size = (unsigned)lvwc_sysfs_number(device, "queue/logical_block_size"),
	};
	if (name_volume(device, &side->name))
		lvwc_format(side->path, sizeof(side->path), "/dev/%s/%s", side->name.vg,
			    side->name.lv);
	else
		lvwc_format(side->path, sizeof(side->path), "%s", lvwc_stack_name(device).text);
	/* The commands for a cache do not suit a device that only lies on one. */
	if (cache && !(name_volume(cache, &cached) && strcmp(cached.vg, side->name.vg) == 0 &&
		       strcmp(cached.lv, side->name.lv) == 0))
		side->name = (struct lvwc_volume_name){ 0 };

	if (is_lost(cache ? instance.line.origin : device, side)) {
		side->state = LVWC_SIDE_LOST_ORIGIN;
	} else if (!cache) {
		side->state = LVWC_SIDE_HAS_NO_CACHE;
	} else if (is_lost(instance.line.cache, side)) {
		side->state = LVWC_SIDE_LOST_CACHE;
	} else if (instance.status.error) {
		side->state = LVWC_SIDE_HAS_ERROR;
		lvwc_instance_failed_device(&instance, failed);
		lvwc_format(side->why, sizeof(side->why), "its cache met an I/O error on %s",
			    failed);
	}
	side->is_cached = cache != 0;
	side->lacks_pv = side->state >= LVWC_SIDE_LOST_CACHE;
}

static void note_progress(struct lvwc_array_above *array)
{
	struct lvwc_attribute progress = lvwc_sysfs_string(array->number, "md/sync_completed");
	char *rest = progress.text;
	uint64_t done;
	uint64_t all;

	/* It reads "DONE / ALL" once the copy is under way. */
	if (lvwc_next_number(&rest, &done) && strsep(&rest, " ") && lvwc_next_number(&rest, &all) &&
	    all)
		array->rebuilt_percent = (unsigned)(100 * done / all);
}

static void note_sharing(struct lvwc_array_above *array, const struct lvwc_array_side *side,
			 const char *own_vg)
{
	char hardware[LVWC_NODE_SIZE];

	if (lvwc_find_shared_hardware(array->member, side->member, hardware))
		lvwc_format(array->shared, sizeof(array->shared), "%s", hardware);
	else if (!array->shared[0] && strcmp(side->name.vg, own_vg) == 0)
		lvwc_format(array->shared, sizeof(array->shared), "the volume group %s", own_vg);
}

/* Gives whether the array can count on that member. md notices a loss only with the next I/O. */
static bool look_at_member(struct lvwc_ctx *ctx, struct lvwc_cache_status *cache, dev_t member)
{
	struct lvwc_array_above *array = &cache->hardware.array;
	const enum lvwc_member_state state = lvwc_member_state(array->number, member);
	struct lvwc_array_side side;

	lvwc_describe_side(ctx, member, &side);
	side.member = member;
	if (side.why[0] || state == LVWC_MEMBER_FAULTY) {
		if (!array->lost.path[0] || member == array->member)
			array->lost = side;
		return false;
	}
	if (member != array->member)
		note_sharing(array, &side, cache->name.vg);
	if (state == LVWC_MEMBER_REBUILDING)
		lvwc_format(array->rebuilding, sizeof(array->rebuilding), "%s", side.path);
	if (state == LVWC_MEMBER_IN_SYNC && side.state == LVWC_SIDE_HAS_NO_CACHE && side.name.lv[0])
		array->uncached = side;
	return state == LVWC_MEMBER_IN_SYNC;
}

void lvwc_read_array_above(struct lvwc_ctx *ctx, struct lvwc_cache_status *cache)
{
	struct lvwc_array_above *array = &cache->hardware.array;
	const dev_t number = lvwc_array_above(cache->number, &array->member);
	dev_t whole[LVWC_MOST_LEGS];

	/* A level without redundancy has no count of lost members. */
	array->is_stopped = number && lvwc_array_is_stopped(number);
	if (!number || !(array->is_stopped || lvwc_sysfs_string(number, "md/degraded").text[0]))
		return;
	array->number = number;
	lvwc_stack_node(number, array->path, sizeof(array->path));
	array->drops_flushes =
		!array->is_stopped &&
		strcmp(lvwc_sysfs_string(number, "queue/write_cache").text, "write through") == 0;
	array->member_bytes = lvwc_sysfs_number(array->member, "size") * LVWC_SECTOR;
	/* During a reshape, the old number follows. */
	array->sides = (unsigned)strtoul(lvwc_sysfs_string(number, "md/raid_disks").text, NULL, 10);
	lvwc_foreach_device(at, LVWC_MEMBERS_OF, number)
		if (look_at_member(ctx, cache, at.device) && array->whole_sides < LVWC_MOST_LEGS)
			whole[array->whole_sides++] = at.device;
	array->survives = lvwc_array_survives(number, whole, array->whole_sides);
	note_progress(array);
	cache->facts.array.sides = array->sides;
	cache->facts.array.whole_sides = array->whole_sides;
	lvwc_format(cache->facts.array.path, sizeof(cache->facts.array.path), "%s", array->path);
}

bool lvwc_array_lacks_side(const struct lvwc_array_above *array)
{
	return array->is_stopped || array->whole_sides + (array->rebuilding[0] != 0) < array->sides;
}
