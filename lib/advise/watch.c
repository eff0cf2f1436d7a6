/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the volume, watches its counters, and tries the command that is advised. */
#include <string.h>

#include "advise/examine.h"
#include "advise/places.h"
#include "advise/reasons.h"
#include "advise/rules.h"
#include "advise/volume_at.h"
#include "core/clock.h"
#include "core/log.h"
#include "dm/mapping.h"
#include "dm/query.h"
#include "execute/result.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/names.h"
#include "format/metadata/on_device.h"
#include "format/metadata/open.h"
#include "format/segment/layers.h"
#include "probe/boot/grub.h"
#include "probe/boot/resume.h"
#include "probe/kernel/exposure.h"
#include "service/deep_queue.h"
#include "system/device/ram.h"
#include "system/lvm/config_load.h"

#define DEFAULT_DURATION_MS 10000
#define SLICE_MS 250

struct devices {
	struct lvwc_dm_device own;  /* with the volume's own table */
	struct lvwc_dm_device used; /* by applications; above the other if it has snapshots */
};

struct reading {
	struct lvwc_activity activity;
	struct lvwc_io_counters own;
	struct lvwc_io_counters cachevol;
};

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
	if (lvwc_is_among("striped writecache cache", type, strlen(type)) ||
	    lvwc_starts_with(type, "raid"))
		return 0;
	return lvwc_fail(ctx, -EMEDIUMTYPE, "%s is of type %s, which cannot have a writecache",
			 volume, type);
}

/* No dry run gets past a dm-cache, and that must not go for a cache that is then refused. */
static void find_obstacle(const struct lvwc_lv *lv, dev_t device, struct lvwc_subject *subject)
{
	struct lvwc_hibernation hibernation;
	struct lvwc_grub_use grub;

	lvwc_probe_hibernation(lv, device, &hibernation);
	lvwc_probe_grub(lv, device, &grub);
	if (hibernation.held[0])
		lvwc_format(subject->obstacle, sizeof(subject->obstacle),
			    "the volume holds the resume device, %s", hibernation.held);
	else if (grub.verdict == LVWC_GRUB_READS_IT)
		lvwc_format(subject->obstacle, sizeof(subject->obstacle),
			    "the volume %s, and GRUB cannot read a writecache", grub.evidence);
}

static int find_snapshots(const struct lvwc_lv *origin, struct lvwc_subject *subject,
			  struct devices *devices)
{
	char uuid[LVWC_UUID_SIZE];

	devices->used = devices->own;
	lvwc_vg_foreach_lv(lv, origin->vg)
		if (strcmp(lvwc_lv_type(lv), "snapshot") == 0 &&
		    lvwc_lv_link(lv, "origin") == origin && lvwc_lv_link(lv, "cow_store"))
			lvwc_append(subject->snapshots, sizeof(subject->snapshots), "%s%s/%s",
				    subject->snapshots[0] ? " and " : "", lv->vg->name,
				    lvwc_lv_link(lv, "cow_store")->name);
	if (!subject->snapshots[0])
		return 0;
	lvwc_role_uuid(uuid, origin->vg, origin->id, LVWC_ROLE_TOP);
	return lvwc_dm_find_uuid(origin->vg->ctx, uuid, &devices->used);
}

static bool lacks_mirror(const struct lvwc_lv *lv)
{
	const struct lvwc_lv *origin = lvwc_lv_link(lv, "origin") ? lvwc_lv_link(lv, "origin") : lv;

	if (lvwc_lv_is_cached(lv) && lvwc_lv_is_mirror(lvwc_cached_cachevol(lv)))
		return false;
	return lvwc_raid_is_redundant(lvwc_lv_type(origin)) || lvwc_lv_array_level(origin).text[0];
}

static int find_subject(struct lvwc_ctx *ctx, const char *volume, struct lvwc_subject *subject,
			struct devices *devices)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	struct lvwc_dm_device *device = &devices->own;
	uint64_t sector_size = LVWC_SECTOR;
	const struct lvwc_lv *bearer;
	struct lvwc_volume_name name;
	struct lvwc_memory memory;
	struct lvwc_lv *lv;
	int rc;

	LVWC_TRY(lvwc_config_load(ctx));
	LVWC_TRY(lvwc_volume_at(ctx, volume, &name));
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
	subject->has_dm_cache = strcmp(lvwc_lv_type(bearer), "cache") == 0;
	if (subject->has_dm_cache)
		find_obstacle(bearer, device->number, subject);
	subject->cachevol_is_linear = subject->cached &&
				      lvwc_lv_is_linear_or_striped(lvwc_cached_cachevol(bearer)) &&
				      lvwc_lv_stripe_count(lvwc_cached_cachevol(bearer)) == 1;
	subject->lacks_mirror = lacks_mirror(bearer);
	return find_snapshots(bearer, subject, devices);
}

static int take_reading(struct lvwc_ctx *ctx, const struct devices *devices,
			struct lvwc_subject *subject, struct reading *reading)
{
	const struct lvwc_dm_device *device = &devices->own;
	struct lvwc_instance instance;
	int cached = lvwc_dm_instance(ctx, device, &instance);

	if (cached < 0)
		return cached;
	*reading = (struct reading){ 0 };
	lvwc_activity_read(devices->used.number, cached ? &instance : NULL, &reading->activity);
	lvwc_sysfs_io_counters(device->number, &reading->own);
	if (!reading->activity.has_io || cached != subject->cached)
		return lvwc_fail(ctx, -EAGAIN,
				 "%s was deactivated, or a cache came or went, during the watch; "
				 "run this again",
				 subject->volume);
	if (cached) {
		lvwc_facts_from_instance(ctx, device, &instance, &subject->cache);
		lvwc_sysfs_io_counters(instance.line.cache, &reading->cachevol);
		subject->is_sorted |=
			subject->cache.pass_running || lvwc_queues_are_deep(instance.line.origin);
	}
	subject->rotates = lvwc_sysfs_number(cached ? instance.line.origin : device->number,
					     "queue/rotational");
	return 0;
}

/* That opens every disk that might do, so it waits until the advice is known to need one. */
static int decide_with_place(struct lvwc_ctx *ctx, struct lvwc_advice *advice)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	struct lvwc_volume_name name;
	struct lvwc_lv *lv;

	LVWC_TRY(lvwc_volume_name_parse(ctx, advice->subject.volume, NULL, &name));
	LVWC_TRY(lvwc_vg_open(ctx, name.vg, LVWC_VG_SHARED, &vg));
	LVWC_TRY(lvwc_vg_need_lv(vg, name.lv, &lv));
	lvwc_vg_unlock(vg);
	lvwc_find_place(lvwc_lv_cache_bearer(lv), &advice->subject);
	lvwc_advice_decide(advice);
	return 0;
}

static void list_place(struct lvwc_probe_places *places, const void *place)
{
	lvwc_add_probe_place(places, ((const struct lvwc_place *)place)->path, true);
}

/* A dry run cannot probe, and cannot see past a dm-cache that has to go first. */
static int check_kernel(struct lvwc_ctx *ctx, const struct lvwc_place *place)
{
	const enum lvwc_mode mode = place->kind == LVWC_PLACE_SSD ? LVWC_MODE_SSD : LVWC_MODE_PMEM;
	struct lvwc_target_version version;

	LVWC_TRY(lvwc_dm_target_version(ctx, &version));
	lvwc_foreach_fault(fault, lvwc_faults_of(mode, &(struct lvwc_settings){ 0 })) {
		const struct lvwc_fault_verdict verdict =
			lvwc_kernel_verdict(ctx, fault, LVWC_PROBE_FULLY, list_place, place);

		if (verdict.is != LVWC_FAULT_ABSENT && verdict.is != LVWC_FAULT_NO_PLACE)
			return lvwc_fail(ctx, -EOPNOTSUPP, "%s; " LVWC_KERNEL_REMEDY,
					 lvwc_fault_describe(fault, &verdict).text);
	}
	return 0;
}

/* The advice is made again, with the block size that an attach would choose and its cost. */
static int try_attach(struct lvwc_ctx *ctx, struct lvwc_advice *advice,
		      const struct lvwc_change_options *options)
{
	struct lvwc_subject *subject = &advice->subject;
	struct lvwc_plan *plan;
	int rc = lvwc_attach(ctx, subject->volume, options, &plan);

	if (rc == 0) {
		subject->tried_block_size = plan->block_size;
		subject->tried_ram_bytes = plan->index_bytes;
		lvwc_advice_decide(advice);
	}
	lvwc_plan_free(plan);
	return rc;
}

/* The command must work as it is printed, and a dry run fails wherever it would. */
static void try_command(struct lvwc_ctx *ctx, struct lvwc_advice *advice)
{
	const struct lvwc_subject *subject = &advice->subject;
	const char *const devices[] = { subject->place.path,
					advice->is_mirrored ? subject->second_place.path : NULL,
					NULL };
	const char *const automatic[] = { "block_size=auto", NULL };
	const struct lvwc_change_options options = {
		.struct_size = sizeof(options),
		.test = true,
		.preset = advice->preset,
		.settings = subject->cached ? NULL : automatic,
		.cachedevices = devices,
		.cachesize = advice->cache_bytes,
		.partition = subject->place.is_divided ||
			     (advice->is_mirrored && subject->second_place.is_divided),
		.cachelegs = advice->is_mirrored ? 2 : 0,
	};
	lvwc_log_fn log = ctx->log;
	int rc;

	if (!advice->cache_bytes || !subject->place.kind)
		return;
	ctx->log = NULL;
	rc = subject->obstacle[0] ? lvwc_fail(ctx, -EOPNOTSUPP, "%s", subject->obstacle)
				  : check_kernel(ctx, &subject->place);
	/* A move within its mode is allowed on any kernel, which the dry run knows. */
	if (subject->cached)
		rc = lvwc_replace(ctx, subject->volume, &options, NULL);
	else if (rc == 0 && !subject->has_dm_cache)
		rc = try_attach(ctx, advice, &options);
	ctx->log = log;
	if (rc == 0 || rc == -EINTR)
		return;
	advice->command[0] = '\0';
	lvwc_because(advice, "That cache would be refused for now: %s.", lvwc_ctx_error(ctx));
}

static int watch(struct lvwc_ctx *ctx, const struct devices *devices, uint64_t duration_ms,
		 struct lvwc_advice *advice)
{
	struct lvwc_subject *subject = &advice->subject;
	struct reading before;
	struct reading after;

	LVWC_TRY(take_reading(ctx, devices, subject, &before));
	lvwc_notice(ctx, "watching %s for %s", subject->volume,
		    lvwc_format_duration(duration_ms).text);
	while (advice->load.total.ms < duration_ms && !ctx->interrupted) {
		lvwc_sleep_ms(LVWC_MIN(SLICE_MS, duration_ms - advice->load.total.ms));
		LVWC_TRY(take_reading(ctx, devices, subject, &after));
		lvwc_load_add_slice(&advice->load, &before.activity, &after.activity,
				    subject->cached ? &subject->cache.status : NULL);
		/* The kernel keeps these times in 32 bits. */
		advice->load.inner_write_ms += (uint32_t)(after.own.write_ms - before.own.write_ms);
		advice->load.cachevol_write_ms +=
			(uint32_t)(after.cachevol.write_ms - before.cachevol.write_ms);
		before = after;
	}
	return 0;
}

int lvwc_advise(struct lvwc_ctx *ctx, const char *volume, const struct lvwc_advise_options *options,
		struct lvwc_advice **out)
{
	LVWC_AUTO(lvwc_free_release) struct lvwc_advice *advice = calloc(1, sizeof(*advice));
	struct lvwc_advise_options ours;
	struct devices devices = { 0 };
	sig_atomic_t interrupted;
	int rc = 0;

	if (!advice)
		return lvwc_fail_memory(ctx);
	LVWC_TRY(lvwc_copy_options(ctx, &ours, sizeof(ours), options));
	LVWC_TRY(find_subject(ctx, volume, &advice->subject, &devices));
	LVWC_TRY(watch(ctx, &devices, ours.duration_ms ? ours.duration_ms : DEFAULT_DURATION_MS,
		       advice));

	/* An interrupt has only ended the watch. */
	interrupted = ctx->interrupted;
	ctx->interrupted = 0;
	lvwc_examine_cache(ctx, &devices.own, advice);
	lvwc_advice_decide(advice);
	if (advice->needs_place && (rc = decide_with_place(ctx, advice)) == 0)
		try_command(ctx, advice);
	ctx->interrupted |= interrupted;
	LVWC_TRY(rc);
	*out = advice;
	advice = NULL;
	return 0;
}
