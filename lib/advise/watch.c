/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the volume, and watches its counters. */
#include <string.h>

#include "activate/query.h"
#include "advise/rules.h"
#include "core/clock.h"
#include "core/log.h"
#include "device/media.h"
#include "device/ram.h"
#include "lvm/config_load.h"
#include "metadata/import.h"
#include "metadata/label_scan.h"
#include "metadata/names.h"
#include "metadata/open.h"
#include "segment/layers.h"

#define DEFAULT_DURATION_MS 10000
#define SLICE_MS 250

static int check_type(const struct lvwc_lv *lv, const char *volume)
{
	const struct lvwc_lv *pool = lvwc_lv_link(lv, "thin_pool");
	struct lvwc_ctx *ctx = lv->vg->ctx;
	const char *type =
		lvwc_lv_user(lv, "snapshot", "cow_store") ? "snapshot" : lvwc_lv_type(lv);

	if (pool)
		return lvwc_fail(ctx, -EMEDIUMTYPE,
				 "%s is a thin volume, which is cached through its pool: ask about "
				 "%s/%s",
				 volume, lv->vg->name, pool->name);
	if (strcmp(type, "striped") == 0 || strcmp(type, "writecache") == 0 ||
	    lvwc_starts_with(type, "raid"))
		return 0;
	return lvwc_fail(ctx, -EMEDIUMTYPE, "%s is of type %s, which cannot have a writecache",
			 volume, type);
}

static void find_pmem(const struct lvwc_vg *vg, struct lvwc_subject *subject)
{
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		struct lvwc_media media;
		uint64_t room;

		if (pv->missing || lvwc_probe_media(vg->ctx, pv->device->number, &media) < 0 ||
		    !media.dax || media.volatile_why[0])
			continue;
		room = lvwc_pv_free_extents(vg, pv) * vg->extent_sectors * LVWC_SECTOR;
		if (room < LVWC_MIB || room <= subject->pmem_free_bytes)
			continue;
		subject->pmem_free_bytes = room;
		lvwc_format(subject->pmem_pv, sizeof(subject->pmem_pv), "%s", pv->device->path);
	}
}

static int find_subject(struct lvwc_ctx *ctx, const char *volume, struct lvwc_subject *subject,
			struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	uint64_t sector_size = LVWC_SECTOR;
	const struct lvwc_lv *bearer;
	struct lvwc_volume_name name;
	struct lvwc_memory memory;
	struct lvwc_lv *lv;
	int rc;

	LVWC_TRY(lvwc_config_load(ctx));
	LVWC_TRY(lvwc_volume_name_parse(ctx, volume, NULL, &name));
	if (!lvwc_scan_is_images(ctx) && (rc = lvwc_dm_available(ctx)) < 0)
		return rc;
	LVWC_TRY(lvwc_vg_open(ctx, name.vg, LVWC_VG_SHARED, &vg));
	LVWC_TRY(lvwc_vg_need_lv(vg, name.lv, &lv));
	lvwc_format(subject->volume, sizeof(subject->volume), "%s/%s", name.vg, name.lv);

	bearer = lvwc_lv_cache_bearer(lv);
	LVWC_TRY(check_type(bearer, subject->volume));
	if (lvwc_dm_available(ctx) > 0)
		LVWC_TRY(lvwc_find_volume_device(bearer, device));
	if (!device->live_table)
		return lvwc_fail(ctx, -ENODEV, "%s is not active, so it has no load to watch",
				 subject->volume);

	(void)lvwc_sysfs_u64(device->number, "queue/logical_block_size", &sector_size);
	subject->sector_size = (uint32_t)sector_size;
	subject->bytes = lvwc_lv_sectors(bearer) * LVWC_SECTOR;
	subject->cached = lvwc_lv_is_cached(bearer);
	subject->on_pmem = lvwc_device_is_dax(device->number);
	if (lvwc_probe_memory(ctx, &memory) == 0)
		subject->memory_bytes = memory.total_bytes;
	find_pmem(vg, subject);
	return 0;
}

static int take_reading(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			struct lvwc_subject *subject, struct lvwc_activity *reading)
{
	struct lvwc_instance instance;
	int cached = lvwc_dm_instance(ctx, device, &instance);

	if (cached < 0)
		return cached;
	lvwc_activity_read(device->number, cached ? &instance : NULL, reading);
	if (!reading->has_io || cached != subject->cached)
		return lvwc_fail(ctx, -EAGAIN,
				 "%s was deactivated, or a cache came or went, during the watch; "
				 "run this again",
				 subject->volume);
	if (cached)
		lvwc_facts_from_instance(ctx, device, &instance, &subject->cache);
	subject->rotates = lvwc_sysfs_number(cached ? instance.line.origin : device->number,
					     "queue/rotational");
	return 0;
}

static int watch(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, uint64_t duration_ms,
		 struct lvwc_advice *advice)
{
	struct lvwc_subject *subject = &advice->subject;
	struct lvwc_activity before;
	struct lvwc_activity after;

	LVWC_TRY(take_reading(ctx, device, subject, &before));
	lvwc_notice(ctx, "watching %s for %s", subject->volume,
		    lvwc_format_duration(duration_ms).text);
	while (advice->load.total.ms < duration_ms && !ctx->interrupted) {
		lvwc_sleep_ms(LVWC_MIN(SLICE_MS, duration_ms - advice->load.total.ms));
		LVWC_TRY(take_reading(ctx, device, subject, &after));
		lvwc_load_add_slice(&advice->load, &before, &after,
				    subject->cached ? &subject->cache.status : NULL);
		before = after;
	}
	return 0;
}

int lvwc_advise(struct lvwc_ctx *ctx, const char *volume, const struct lvwc_advise_options *options,
		struct lvwc_advice **out)
{
	LVWC_AUTO(lvwc_free_release) struct lvwc_advice *advice = calloc(1, sizeof(*advice));
	struct lvwc_advise_options ours;
	struct lvwc_dm_device device = { 0 };

	if (!advice)
		return lvwc_fail_memory(ctx);
	LVWC_TRY(lvwc_copy_options(ctx, &ours, sizeof(ours), options));
	LVWC_TRY(find_subject(ctx, volume, &advice->subject, &device));
	LVWC_TRY(watch(ctx, &device, ours.duration_ms ? ours.duration_ms : DEFAULT_DURATION_MS,
		       advice));
	lvwc_advice_decide(advice);
	*out = advice;
	advice = NULL;
	return 0;
}
