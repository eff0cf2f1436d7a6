/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/gather.h"

#include <string.h>
#include <unistd.h>

#include "core/log.h"
#include "dm/dmeventd.h"
#include "dm/query.h"
#include "execute/array_side.h"
#include "execute/gather_mirrors.h"
#include "execute/gather_partitions.h"
#include "execute/initramfs.h"
#include "execute/plaintext.h"
#include "execute/rate.h"
#include "format/cache/backlog.h"
#include "format/cache/check.h"
#include "format/cache/former_owner.h"
#include "format/cache/stray_cache.h"
#include "format/contents/raid1.h"
#include "format/contents/signatures.h"
#include "format/gpt/gpt.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/on_device.h"
#include "format/segment/empty_proof.h"
#include "format/segment/transit_tags.h"
#include "probe/boot/grub.h"
#include "probe/boot/resume.h"
#include "probe/hidden_pv/cxl.h"
#include "probe/hidden_pv/search.h"
#include "probe/hidden_pv/unseen.h"
#include "probe/kernel/verdicts.h"
#include "report/files/records.h"
#include "system/device/bad_sectors.h"
#include "system/device/direct_users.h"
#include "system/device/holder.h"
#include "system/device/media.h"
#include "system/device/ram.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"
#include "system/lvm/installed.h"

/* Keeps a failure for the planner to decide on, unless it has to end the operation. */
static int keep_error(struct lvwc_job *job, struct lvwc_dirty_count *dirty, int rc)
{
	dirty->error = rc;
	dirty->why = rc < 0 ? dm_pool_strdup(job->snapshot.pool, job->ctx->error) : "";
	if (!dirty->why)
		return lvwc_fail_memory(job->ctx);
	return rc == -EINTR || rc == -ENOMEM ? rc : 0;
}

static bool is_monitored(const struct lvwc_dm_device *device)
{
	return device->exists && lvwc_monitor_is_watching(device->uuid);
}

static int gather_dirty_blocks(struct lvwc_job *job)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	struct lvwc_dirty_count *dirty = &job->snapshot.facts.dirty;
	struct lvwc_superblock superblock = { .state = LVWC_IMAGE_FRESH };
	int rc = lvwc_job_open_cache(job, &image);

	if (rc == 0)
		rc = lvwc_image_count_dirty(job->ctx, &image, &superblock, &dirty->blocks);
	if (rc == 0 && superblock.state == LVWC_IMAGE_FOREIGN)
		rc = lvwc_fail(job->ctx, -EUCLEAN, "the cache superblock on %s is destroyed",
			       lvwc_full_name(job->snapshot.cachevol));
	dirty->formatted = superblock.state == LVWC_IMAGE_FORMATTED;
	dirty->blank = rc == 0 && superblock.is_blank;
	return keep_error(job, dirty, rc);
}

static int gather_backlog(struct lvwc_job *job)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };

	LVWC_TRY(lvwc_job_open_cache(job, &image));
	return lvwc_image_backlog(job->ctx, &image, &job->snapshot.facts.backlog);
}

static int gather_volume_contents(struct lvwc_job *job)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_lv *lv = lvwc_origin_or_self(now);
	int rc;

	/* A pool's data is the chunks of many volumes, in no order. */
	if (now->role == LVWC_ROLE_POOL_DATA || now->device->suspended ||
	    now->cache_outage.is_dead || (now->running && now->origin_device->suspended) ||
	    (!now->active && !lvwc_lv_is_linear_or_striped(lv)))
		return 0;
	rc = now->active ? lvwc_job_open_device(job, now->device, false, &volume)
			 : lvwc_volume_open_lv(lv, false, &volume);
	if (rc == 0)
		rc = lvwc_probe_contents(job->ctx, volume, lvwc_sector_size_now(now),
					 &now->facts.volume_contents);
	if (rc == 0)
		now->facts.volume_is = LVWC_CONTENTS_SEEN;
	/* A volume that cannot be read is no candidate for a cache, but may well lose one. */
	return now->cached ? 0 : rc;
}

static int gather_hidden_pv(struct lvwc_job *job, bool inside, struct lvwc_pv_search *search)
{
	const struct lvwc_snapshot *now = &job->snapshot;

	for (const struct lvwc_pv *pv = now->vg->pvs;
	     !search->pv && pv < now->vg->pvs + now->vg->pv_count; pv++) {
		if (pv->device || !lvwc_lv_uses_pv(now->cachevol, pv))
			continue;
		LVWC_TRY(lvwc_find_hidden_pv(now->vg, pv, inside, &search->found));
		if (search->found.whereabouts >= (inside ? LVWC_PV_PERHAPS_INSIDE : LVWC_PV_INSIDE))
			search->pv = pv;
	}
	return 0;
}

static int examine_outside_device(struct lvwc_job *job, struct lvwc_named_device *named)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_former_cache *former = &named->former;
	struct lvwc_device *device = &named->device;
	struct lvwc_position at = { .device = device };
	struct lvwc_stray_cache cache = { 0 };
	int rc;

	if (!device->pv_id[0]) {
		struct lvwc_gpt gpt;
		int fd;

		LVWC_TRY(lvwc_gpt_read(job->ctx, device->number, &gpt));
		named->is_divided = gpt.is_whole && gpt.count;
		if (named->is_divided && gpt.is_foreign)
			lvwc_describe_pv_on(job->ctx, device->number, named->pv_words);
		if (named->is_divided)
			return 0;
		fd = lvwc_open_unused(job->ctx, device->path, false);
		LVWC_TRY(lvwc_volume_open_fd(job->ctx, device->path, fd, &volume));
		device->size_bytes = lvwc_volume_bytes(volume);
		device->sector_size = lvwc_volume_sector_size(volume);
		device->dax = lvwc_device_is_dax(device->number);
		LVWC_TRY(lvwc_probe_contents(job->ctx, volume, device->sector_size,
					     &named->contents));
		if (named->contents.signatures[0])
			lvwc_describe_pv_on(job->ctx, device->number, named->pv_words);
	}
	rc = lvwc_probe_stray_cache(job->ctx, device->number, &cache);
	*former = (struct lvwc_former_cache){ .dirty.blocks = cache.dirty_blocks,
					      .start_sector = cache.start_sector,
					      .made_by_lvm = cache.made_by_lvm };
	at.sector = cache.start_sector;
	former->volume_was_removed =
		rc == 0 && cache.dirty_blocks && cache.made_by_lvm &&
		lvwc_past_cache_was_removed(job->snapshot.vg, at, former->removed);
	return keep_error(job, &former->dirty, rc);
}

static int examine_named_device(struct lvwc_job *job, const char *path,
				struct lvwc_named_device *named)
{
	const struct lvwc_device *pv;
	dev_t number;

	LVWC_TRY(lvwc_cache_device_number(job->ctx, path, &number));
	named->device.number = number;
	if (lvwc_vg_find_pv_on(job->snapshot.vg, number))
		return 0;
	LVWC_TRY(lvwc_scan_find_pv(job->ctx, number, &pv));
	if (pv)
		named->device = *pv;
	named->device.path = path;
	return named->device.vg_name[0] ? 0 : examine_outside_device(job, named);
}

static int gather_named_devices(struct lvwc_job *job)
{
	const char *const *names = job->request.options.cachedevices;
	struct lvwc_facts *facts = &job->snapshot.facts;
	size_t count = 0;

	while (names && names[count])
		count++;
	facts->named_devices =
		dm_pool_zalloc(job->snapshot.pool, (count + 1) * sizeof(*facts->named_devices));
	if (!facts->named_devices)
		return lvwc_fail_memory(job->ctx);
	for (size_t i = 0; i < count; i++)
		if (names[i][0] != '@')
			LVWC_TRY(examine_named_device(job, names[i], &facts->named_devices[i]));
	return 0;
}

static int add_bad_sectors(const struct lvwc_lv *lv, const struct lvwc_device *device,
			   uint64_t *sum)
{
	const struct lvwc_segment *segments;
	size_t segment_count = 0;

	if (lvwc_lv_is_linear_or_striped(lv))
		LVWC_TRY(lvwc_lv_segments(lv, &segments, &segment_count));
	for (size_t i = 0; i < segment_count; i++)
		for (size_t j = 0; j < segments[i].stripe_count; j++)
			if (segments[i].stripes[j].pv->device == device)
				*sum += lvwc_probe_bad_sectors(
					device->number,
					device->start_bytes / LVWC_SECTOR +
						segments[i].stripes[j].offset,
					segments[i].length / segments[i].stripe_count);
	return 0;
}

static void find_shared_disk(const struct lvwc_lv *origin, dev_t cache_device,
			     struct lvwc_cache_medium *medium)
{
	const struct lvwc_vg *vg = origin->vg;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		dev_t disk = pv->device && lvwc_lv_uses_pv(origin, pv)
				     ? lvwc_stack_find_disk(cache_device, pv->device->number, true)
				     : 0;

		if (disk)
			lvwc_stack_node(disk, medium->shared_disk, sizeof(medium->shared_disk));
	}
}

static int gather_media(struct lvwc_job *job, const struct lvwc_wanted_fact *wanted)
{
	const struct lvwc_cachevol *cachevol = &wanted->cachevol;
	struct lvwc_facts *facts = &job->snapshot.facts;

	facts->page_size = (unsigned)getpagesize();
	if (job->snapshot.lv)
		facts->origin_array = lvwc_lv_array_level(lvwc_origin_or_self(&job->snapshot));
	facts->media = dm_pool_zalloc(job->snapshot.pool,
				      (cachevol->device_count + 1) * sizeof(*facts->media));
	if (!facts->media)
		return lvwc_fail_memory(job->ctx);
	for (size_t i = 0; i < cachevol->device_count; i++) {
		struct lvwc_cache_medium *medium = &facts->media[i];
		const struct lvwc_device *device = cachevol->devices[i];
		struct lvwc_stray_cache cache;

		LVWC_TRY(lvwc_probe_media(job->ctx, device->number, &medium->media));
		lvwc_cxl_region_command(medium->media.pmem_disk, medium->cxl_command,
					sizeof(medium->cxl_command));
		medium->may_hold_own_cache =
			medium->media.slow_mode[0] &&
			(lvwc_probe_stray_cache(job->ctx, medium->media.pmem_disk, &cache) < 0 ||
			 (cache.dirty_blocks && !cache.made_by_lvm));
		if (job->snapshot.lv)
			find_shared_disk(lvwc_origin_or_self(&job->snapshot), device->number,
					 medium);
		lvwc_find_twin_leg(cachevol, i, medium);
		for (struct lvwc_descent part = { .lv = cachevol->lv }; part.lv;
		     lvwc_descend(&part))
			LVWC_TRY(add_bad_sectors(part.lv, device, &medium->bad_sectors));
	}
	return 0;
}

static int examine_former_cache(struct lvwc_job *job, const struct lvwc_lv *lv,
				const struct lvwc_image *image)
{
	struct lvwc_former_cache *former = &job->snapshot.facts.former_cache;
	const struct lvwc_position at = { .lv = lv, .sector = image->start_sector };
	struct lvwc_superblock superblock;
	int rc;

	*former = (struct lvwc_former_cache){ .start_sector = image->start_sector,
					      .made_by_lvm = true };
	rc = lvwc_image_count_former(job->ctx, image, &superblock, &former->dirty.blocks);
	former->volume_was_removed = (rc < 0 || former->dirty.blocks) &&
				     lvwc_past_cache_was_removed(lv->vg, at, former->removed);
	return keep_error(job, &former->dirty, rc);
}

static int gather_cachevol_contents(struct lvwc_job *job, const struct lvwc_wanted_fact *wanted)
{
	const struct lvwc_lv *lv = wanted->cachevol.lv;
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { .name = lvwc_full_name(lv) };
	uint64_t start_sector = wanted->settings.value[LVWC_SETTING_START_SECTOR];
	struct lvwc_facts *facts = &job->snapshot.facts;
	const struct lvwc_former_cache *former = &facts->former_cache;

	LVWC_TRY(lvwc_job_open_lv(job, lv, false, &image.cache));
	LVWC_TRY(lvwc_probe_contents(job->ctx, image.cache, lvwc_lv_sector_size(lv),
				     &facts->cachevol_contents));
	/* What lies on a cachevol that lvm has just allocated is of no living volume. */
	if (!job->request.options.cachevol && lv != job->snapshot.lv)
		return 0;
	/* A cache that began at sector 0 would be overwritten as well. */
	LVWC_TRY(examine_former_cache(job, lv, &image));
	if (!start_sector || start_sector >= wanted->cachevol.sectors ||
	    ((former->dirty.blocks || former->dirty.error) && !former->volume_was_removed))
		return 0;
	image.start_sector = start_sector;
	return examine_former_cache(job, lv, &image);
}

/* Only zeros or an empty cache prove that it is unused. What lay on a new LV's extents counts. */
static bool holds_data(struct lvwc_job *job, const struct lvwc_lv *lv)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { .name = lv->name };
	struct lvwc_superblock superblock;
	struct lvwc_contents contents = { 0 };
	uint64_t dirty = 0;

	/* No leg has a superblock if lvm was cut short before the mirror first ran. */
	if (lvwc_lv_is_mirror(lv) && !lvwc_raid1_legs_in_sync(lv))
		return false;
	return !lvwc_lv_unseen_pv(lv) &&
	       (lvwc_job_open_lv(job, lv, false, &image.cache) < 0 ||
		lvwc_probe_contents(job->ctx, image.cache, LVWC_SECTOR, &contents) < 0 ||
		contents.signatures[0] ||
		lvwc_image_count_former(job->ctx, &image, &superblock, &dirty) < 0 ||
		superblock.state == LVWC_IMAGE_FOREIGN || dirty);
}

static void list_probe_places(struct lvwc_probe_places *places, const void *data)
{
	const struct lvwc_job *job = data;
	const struct lvwc_vg *vg = job->snapshot.vg;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device)
			lvwc_add_probe_place(places, pv->device->path, false);
	for (const char *const *path = job->request.options.cachedevices; path && *path; path++)
		lvwc_add_probe_place(places, *path, true);
}

static int gather_kernel_fault(struct lvwc_job *job, enum lvwc_fault fault)
{
	job->snapshot.facts.kernel[fault] = lvwc_kernel_verdict(
		job->ctx, fault,
		job->request.options.test && !job->ctx->in_trial ? LVWC_PROBE_IN_MEMORY
								 : LVWC_PROBE_FULLY,
		list_probe_places, job);
	return 0;
}

static int gather_reload(struct lvwc_job *job)
{
	struct lvwc_ctx *ctx = job->ctx;
	struct lvwc_change_options dry = job->request.options;
	const lvwc_log_fn log = ctx->log;
	char *advice;

	dry.test = true;
	dry.force = false;
	ctx->log = NULL;
	if (job->operation->refresh(ctx, job->snapshot.volume, &dry, NULL) < 0)
		lvwc_format(job->snapshot.facts.reload.text, LVWC_MESSAGE_SIZE, "%s", ctx->error);
	ctx->log = log;
	if ((advice = strstr(job->snapshot.facts.reload.text, LVWC_FORCE_ADVICE)))
		*advice = '\0';
	return lvwc_check_interrupt(ctx) < 0 ? -EINTR : LVWC_LOOK_AGAIN;
}

/* The real run says all that this one would. */
static int rehearse(struct lvwc_job *job)
{
	struct lvwc_change_options options = job->request.options;
	struct lvwc_ctx *ctx = job->ctx;
	const lvwc_log_fn log = ctx->log;
	int rc;

	lvwc_job_unlock(job);
	options.test = ctx->in_trial = true;
	lvwc_ctx_set_log(ctx, NULL, ctx->log_data);
	rc = job->operation->rehearse(ctx, job->snapshot.volume, &options, NULL);
	lvwc_ctx_set_log(ctx, log, ctx->log_data);
	ctx->in_trial = false;
	return rc < 0 ? rc : LVWC_LOOK_AGAIN;
}

static int gather_installed_lvm(struct lvwc_job *job)
{
	struct lvwc_facts *facts = &job->snapshot.facts;

	lvwc_job_unlock(job);
	LVWC_TRY(lvwc_stock_ask_version(job->ctx));
	facts->lvm.has_newer_keys = lvwc_stock_has_newer_keys(job->ctx);
	facts->lvm.version = job->ctx->lvm_version;
	return LVWC_LOOK_AGAIN;
}

int lvwc_gather(struct lvwc_job *job, const struct lvwc_wanted_fact *wanted)
{
	const struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_facts *facts = &job->snapshot.facts;

	lvwc_facts_mark_known(facts, wanted->fact, wanted->cachevol.name);
	switch (wanted->fact) {
	case LVWC_FACT_TARGET:
		facts->has_target =
			now->has_kernel && lvwc_dm_target_version(job->ctx, &facts->target) == 0;
		facts->lvm.may_be_old = !lvwc_devmapper_is_at_least("1.02.173");
		return 0;
	case LVWC_FACT_KERNEL_FAULT ... LVWC_FACT_KERNEL_FAULT_LAST:
		return gather_kernel_fault(job, wanted->fact - LVWC_FACT_KERNEL_FAULT);
	case LVWC_FACT_MEMORY:
		return lvwc_probe_memory(job->ctx, &facts->memory);
	case LVWC_FACT_OPEN_COUNT:
		if (!lvwc_dm_is_in_use(job->ctx, &wanted->device->dm))
			wanted->device->dm.open_count = 0;
		wanted->device->udev_has_left = true;
		return 0;
	case LVWC_FACT_MONITORING:
		facts->device_is_monitored = is_monitored(now->device);
		facts->origin_is_monitored = is_monitored(now->origin_device);
		return 0;
	case LVWC_FACT_DIRTY_BLOCKS:
		return gather_dirty_blocks(job);
	case LVWC_FACT_BACKLOG:
		return gather_backlog(job);
	case LVWC_FACT_VOLUME_CONTENTS:
		return gather_volume_contents(job);
	case LVWC_FACT_DIRECT_IO:
		lvwc_find_direct_io(now->device->number, facts->direct_io,
				    sizeof(facts->direct_io));
		return 0;
	case LVWC_FACT_NEW_DIRECT_IO:
		lvwc_find_new_direct_io(now->device->number, lvwc_resize_began_ms(now->lv),
					facts->new_direct_io, sizeof(facts->new_direct_io));
		return 0;
	case LVWC_FACT_HOLDING_ARRAY:
		lvwc_gather_holding_array(job);
		return 0;
	case LVWC_FACT_MD_SUPERBLOCK:
		return lvwc_gather_md_superblock(job);
	case LVWC_FACT_GRUB:
		lvwc_probe_grub(now->lv, lvwc_real_device(now), &facts->grub);
		return 0;
	case LVWC_FACT_HIBERNATION:
		lvwc_probe_hibernation(now->lv, lvwc_real_device(now), &facts->hibernation);
		return 0;
	case LVWC_FACT_PV_IN_SIGHT:
		return gather_hidden_pv(job, false, &facts->in_sight);
	case LVWC_FACT_PV_INSIDE:
		return gather_hidden_pv(job, true, &facts->inside);
	case LVWC_FACT_UNSEEN_PVS:
		return lvwc_account_for_unseen_pvs(now->vg);
	case LVWC_FACT_COMPLETENESS:
		facts->completeness.is_proven = lvwc_proof_holds(now->lv);
		lvwc_describe_complete(lvwc_last_complete(now->lv), facts->completeness.text,
				       sizeof(facts->completeness.text));
		return 0;
	case LVWC_FACT_NAMED_DEVICES:
		return gather_named_devices(job);
	case LVWC_FACT_PARTITIONS:
		return lvwc_gather_partitions(job);
	case LVWC_FACT_ROOM:
		return lvwc_gather_room(job, wanted);
	case LVWC_FACT_MIRRORS:
		return lvwc_gather_mirrors(job);
	case LVWC_FACT_CACHEVOL_MEDIA:
		return gather_media(job, wanted);
	case LVWC_FACT_CACHEVOL_CONTENTS:
		return gather_cachevol_contents(job, wanted);
	case LVWC_FACT_LEFTOVER_USE:
		facts->leftover_holds_data = holds_data(job, wanted->cachevol.lv);
		return 0;
	case LVWC_FACT_ENCRYPTION:
		return lvwc_gather_encryption(job, &wanted->cachevol);
	case LVWC_FACT_INITRAMFS:
		return lvwc_gather_initramfs(job, &wanted->cachevol);
	case LVWC_FACT_INSTALLED_LVM:
		return gather_installed_lvm(job);
	case LVWC_FACT_ORIGIN_RATE:
		lvwc_job_unlock(job);
		facts->origin_rate = lvwc_sample_origin_rate(job->ctx, now->device, wanted->bytes);
		return LVWC_LOOK_AGAIN;
	case LVWC_FACT_REHEARSAL:
		return rehearse(job);
	case LVWC_FACT_OFFER_ANSWER:
		lvwc_job_unlock(job);
		facts->offer_accepted =
			lvwc_confirm(job->ctx, LVWC_QUESTION_SECTOR_SIZE, wanted->offer) == 0;
		return lvwc_check_interrupt(job->ctx) < 0 ? -EINTR : LVWC_LOOK_AGAIN;
	case LVWC_FACT_RELOAD:
		return gather_reload(job);
	default:
		return 0;
	}
}
