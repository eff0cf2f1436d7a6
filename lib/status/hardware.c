/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "status/hardware.h"

#include "activate/query.h"
#include "core/log.h"
#include "device/bad_sectors.h"
#include "device/media.h"
#include "pmem/item.h"

static bool keep(struct dm_pool *pool, const char **place, const char *text)
{
	*place = dm_pool_strdup(pool, text);
	return *place != NULL;
}

static bool note_media(struct dm_pool *pool, const struct lvwc_media *media,
		       struct lvwc_cache_status *cache)
{
	struct lvwc_cache_hardware *hardware = &cache->hardware;

	hardware->bad_sectors = lvwc_probe_bad_sectors(cache->cache_device, 0, UINT64_MAX);
	hardware->unarmed = media->unarmed;
	if (media->volatile_why[0] && !keep(pool, &hardware->volatile_why, media->volatile_why))
		return false;
	/* A mirror over fsdax namespaces gives up pmem mode on purpose, and is not listed. */
	if (media->namespace_name[0] && (media->slow_mode[0] || media->dax))
		return keep(pool, &hardware->slow_namespace, media->namespace_name);
	return true;
}

static int look_under(struct lvwc_ctx *ctx, struct lvwc_status *status,
		      struct lvwc_cache_status *cache)
{
	struct lvwc_dm_device device;
	struct lvwc_media media;
	int rc = lvwc_probe_media(ctx, cache->cache_device, &media);

	if (rc == 0 && !note_media(status->pool, &media, cache))
		return lvwc_fail_memory(ctx);
	/* dmeventd does not monitor a cachevol, so nothing else reports a failed leg. */
	if (rc == 0 && cache->facts.mode == LVWC_MODE_SSD)
		rc = lvwc_dm_failed_legs(ctx, cache->cache_device, &cache->hardware.failed_legs);
	if (rc == 0)
		return 0;
	/* The cache may have been detached this instant. */
	if (lvwc_dm_find_number(ctx, cache->cache_device, &device) == 0 && !device.exists)
		return 0;
	/* A caller that asked about the hardware must not be told that all is well. */
	if (status->asked_dimms)
		return rc;
	lvwc_warn(ctx, "%s", lvwc_ctx_error(ctx));
	return 0;
}

static bool note_dimms(struct dm_pool *pool, const struct lvwc_pmem *pmem,
		       struct lvwc_cache_hardware *hardware)
{
	bool kept = true;

	for (const struct lvwc_dimm *const *at = pmem->dimms; kept && *at; at++) {
		const struct lvwc_dimm *dimm = *at;
		const bool only_unarmed =
			dimm->unarmed && dimm->health == LVWC_PMEM_CRITICAL && !dimm->failures[0];

		if (dimm->health >= LVWC_PMEM_CRITICAL && !(only_unarmed && hardware->unarmed))
			kept = keep(pool, &hardware->failed_dimm, dimm->name);
		else if (dimm->health == LVWC_PMEM_NON_CRITICAL)
			kept = keep(pool, &hardware->degraded_dimm, dimm->name);
	}
	return kept;
}

static int ask_dimms(struct lvwc_ctx *ctx, struct lvwc_status *status)
{
	struct lvwc_pmem_list *list = NULL;
	const struct lvwc_pmem *pmem;
	int rc = lvwc_pmem_list(ctx, 0, &list);

	for (size_t n = 0; rc == 0 && (pmem = lvwc_pmem_get(list, n)); n++) {
		for (size_t i = 0; pmem->health > LVWC_PMEM_UNKNOWN && i < status->cache_count;
		     i++) {
			struct lvwc_cache_status *cache = status->caches[i];

			if (lvwc_pmem_is_under(pmem, cache->cache_device) &&
			    !note_dimms(status->pool, pmem, &cache->hardware))
				rc = lvwc_fail_memory(ctx);
		}
	}
	lvwc_pmem_list_free(list);
	return rc;
}

int lvwc_status_read_hardware(struct lvwc_ctx *ctx, struct lvwc_status *status)
{
	for (size_t i = 0; i < status->cache_count; i++) {
		int rc = look_under(ctx, status, status->caches[i]);

		if (rc < 0)
			return rc;
	}
	return status->asked_dimms && status->cache_count > 0 ? ask_dimms(ctx, status) : 0;
}
