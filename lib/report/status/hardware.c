/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/status/hardware.h"

#include "core/log.h"
#include "dm/query.h"
#include "probe/boot/resume.h"
#include "system/device/bad_sectors.h"
#include "system/device/encryption.h"
#include "system/device/media.h"
#include "system/device/presence.h"
#include "system/device/sides.h"
#include "system/device/stack.h"

static void keep_if_gone(const char *path, dev_t member, void *data)
{
	char *name = data;

	if (!member)
		lvwc_append(name, LVWC_NAME_SIZE, "%s%s", name[0] ? " or " : "", path);
}

static void find_outage(struct lvwc_cache_status *cache, enum lvwc_side side, dev_t device)
{
	struct lvwc_outage *outage = &cache->hardware.outages[side];
	char name[LVWC_NAME_SIZE] = "";

	lvwc_probe_outage(device, outage);
	/* A disk that was right beneath the cache has left its name only there. */
	if (outage->count && outage->lost[0].path[0] != '/')
		lvwc_stack_each_member(cache->number, keep_if_gone, name);
	if (name[0]) {
		lvwc_format(outage->lost[0].path, sizeof(outage->lost[0].path), "%s", name);
		lvwc_format(outage->words, sizeof(outage->words), "%s is gone", name);
	}
	for (size_t i = 0; i < outage->count; i++)
		lvwc_append(cache->facts.lost_devices, sizeof(cache->facts.lost_devices), "%s%s",
			    cache->facts.lost_devices[0] ? "," : "", outage->lost[i].path);
}

static int read_mirror(struct lvwc_ctx *ctx, dev_t cachevol, struct lvwc_cache_hardware *hardware)
{
	struct lvwc_dm_legs legs;

	LVWC_TRY(lvwc_dm_legs(ctx, cachevol, &legs));
	hardware->legs = legs.count;
	for (unsigned i = 0; i < legs.count; i++) {
		const bool is_gone = !legs.images[i] || lvwc_device_is_dead(legs.images[i]);
		const bool has_failed = legs.failed & LVWC_LEG_BIT(i);

		hardware->failed_legs += is_gone || has_failed;
		if (is_gone)
			continue;
		if (!(legs.in_sync & LVWC_LEG_BIT(i)))
			lvwc_list_pvs_under(legs.images[i], " and ",
					    has_failed ? hardware->failed_pvs
						       : hardware->rebuilding_pvs);
		lvwc_foreach_device(pv, LVWC_MEMBERS_OF, legs.images[i])
			hardware->has_leg_on_partition |= lvwc_stack_disk_of(pv.device) != 0;
	}
	return 0;
}

static int look_under(struct lvwc_ctx *ctx, struct lvwc_cache_status *cache)
{
	struct lvwc_cache_hardware *hardware = &cache->hardware;
	dev_t shared = lvwc_stack_find_disk(cache->cache_device, cache->origin_device, true);

	lvwc_read_exposure(ctx,
			   &(struct lvwc_table_line){ cache->facts.mode, cache->origin_device,
						      cache->cache_device, cache->facts.settings },
			   LVWC_PROBE_FULLY, &cache->exposure);
	find_outage(cache, LVWC_SIDE_CACHE, cache->cache_device);
	find_outage(cache, LVWC_SIDE_ORIGIN, cache->origin_device);
	if (hardware->outages[LVWC_SIDE_CACHE].is_dead)
		return 0;
	LVWC_TRY(lvwc_probe_media(ctx, cache->cache_device, &hardware->media));
	cache->facts.health_unknown = hardware->media.health_unknown;
	hardware->bad_sectors = lvwc_probe_bad_sectors(cache->cache_device, 0, UINT64_MAX);
	hardware->holds_plaintext = lvwc_is_partly_encrypted(cache->origin_device) &&
				    !lvwc_is_wholly_encrypted(cache->cache_device);
	lvwc_probe_hibernation(NULL, cache->number, &hardware->hibernation);
	lvwc_foreach_device(at, LVWC_STACK_OF, cache->cache_device)
		if (!hardware->degraded_array[0] && lvwc_sysfs_number(at.device, "md/degraded"))
			lvwc_stack_node(at.device, hardware->degraded_array,
					sizeof(hardware->degraded_array));
	if (shared)
		lvwc_stack_node(shared, hardware->shared_disk, sizeof(hardware->shared_disk));
	hardware->origin_has_own_disk =
		shared && lvwc_stack_find_disk(cache->origin_device, cache->cache_device, false);
	/* dmeventd does not monitor a cachevol, so nothing else reports a failed leg. */
	if (cache->facts.mode == LVWC_MODE_SSD)
		return read_mirror(ctx, cache->cache_device, hardware);
	return 0;
}

static void note_dimms(const struct lvwc_pmem *pmem, struct lvwc_cache_status *cache)
{
	if (pmem->health == LVWC_PMEM_OK || !lvwc_pmem_is_under(pmem, cache->cache_device))
		return;
	cache->facts.health_unknown |= pmem->health == LVWC_PMEM_UNKNOWN;
	for (const struct lvwc_dimm *const *at = pmem->dimms; *at; at++) {
		const struct lvwc_dimm *dimm = *at;
		const bool only_unarmed =
			dimm->unarmed && dimm->health == LVWC_PMEM_CRITICAL && !dimm->failures[0];

		if (dimm->health >= LVWC_PMEM_CRITICAL &&
		    !(only_unarmed && cache->hardware.media.unarmed))
			cache->hardware.failed_dimm = dimm->name;
		else if (dimm->health == LVWC_PMEM_NON_CRITICAL)
			cache->hardware.degraded_dimm = dimm->name;
	}
}

int lvwc_status_read_hardware(struct lvwc_ctx *ctx, struct lvwc_status *status)
{
	const struct lvwc_pmem *pmem;

	for (size_t i = 0; i < lvwc_status_all_count(status); i++) {
		struct lvwc_cache_status *cache = status->caches[i];
		struct lvwc_dm_device device;
		int rc = look_under(ctx, cache);

		/* The cache may have been detached this instant. */
		if (rc == 0 ||
		    (lvwc_dm_find_number(ctx, cache->cache_device, &device) == 0 && !device.exists))
			continue;
		/* A caller that asked about the hardware must not be told that all is well. */
		if (status->asked_dimms)
			return rc;
		lvwc_warn(ctx, "%s", lvwc_ctx_error(ctx));
		cache->facts.health_unknown = cache->hardware.media.unmonitored = true;
	}
	if (!status->asked_dimms || lvwc_status_all_count(status) == 0)
		return 0;
	LVWC_TRY(lvwc_pmem_list(ctx, 0, &status->pmem));
	for (size_t n = 0; (pmem = lvwc_pmem_get(status->pmem, n)); n++)
		for (size_t i = 0; i < lvwc_status_all_count(status); i++)
			note_dimms(pmem, status->caches[i]);
	return 0;
}
