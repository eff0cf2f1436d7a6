/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/media.h"

#include "format/segment/transit_tags.h"
#include "plan/checks/boot.h"
#include "plan/checks/encryption.h"
#include "plan/checks/kernel.h"
#include "plan/checks/origin.h"
#include "plan/checks/settings.h"
#include "plan/drain/pause.h"

static int check_memory(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			uint64_t blocks, uint32_t block_size)
{
	uint64_t needed = lvwc_index_bytes(blocks, cachevol->mode);
	uint64_t available = round->snapshot->facts.memory.available_bytes;
	/* Changing a setting builds a second index beside the first. */
	uint64_t fits = available / 2 / lvwc_index_bytes(1, cachevol->mode) * block_size;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_MEMORY));
	if (!lvwc_index_fits(round, needed))
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_RAM,
			"a cache of %s in blocks of %u bytes needs %s of RAM, and %s is "
			"available; a cache of %s would fit%s",
			lvwc_format_size(cachevol->sectors * LVWC_SECTOR).text, block_size,
			lvwc_format_size(needed).text, lvwc_format_size(available).text,
			lvwc_format_size(fits - fits % LVWC_MIB).text,
			block_size < 4096 ? ", or eight times that with block_size=4096" : "");
	else if (needed > available / 2)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "the cache of %s takes %s of RAM, more than half of what is available, "
			 "and tuning it takes as much again for a moment",
			 round->volume, lvwc_format_size(needed).text);
	return 0;
}

static void warn_of_ssd_mode(struct lvwc_round *round, const struct lvwc_device *device,
			     const struct lvwc_cache_medium *medium)
{
	const struct lvwc_media *media = &medium->media;
	char advice[256];

	if (medium->may_hold_own_cache)
		lvwc_format(advice, sizeof(advice),
			    "Leave %s in that mode while it may hold another cache's writes",
			    media->namespace_name);
	else
		lvwc_format(advice, sizeof(advice),
			    "This gives it DAX, and erases it: ndctl create-namespace -f -e %s -m "
			    "fsdax",
			    media->namespace_name);
	lvwc_say(round, LVWC_LOG_WARNING,
		 "%s is persistent memory in %s mode, so the cache runs in the slower ssd mode. %s",
		 device->path, media->slow_mode, advice);
}

/* A mirror that the user has made is theirs to place. */
static int check_twin(struct lvwc_round *round, const struct lvwc_device *device,
		      const struct lvwc_cache_medium *medium)
{
	const struct lvwc_words twins =
		lvwc_words("the legs on %s and %s would both be lost with %s", medium->twin->path,
			   device->path, medium->twins_share);

	if (!round->request->options.cachevol)
		return lvwc_fail(round->ctx, -EXDEV,
				 "%s; give each leg of the cache a device of its own", twins.text);
	lvwc_say(round, LVWC_LOG_WARNING, "the cache of %s is not redundant: %s", round->volume,
		 twins.text);
	return 0;
}

static int check_device(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			size_t index, uint32_t block_size)
{
	const struct lvwc_cache_medium *medium = &round->snapshot->facts.media[index];
	const struct lvwc_device *device = cachevol->devices[index];
	const struct lvwc_media *media = &medium->media;

	if (device->sector_size > block_size)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s has sectors of %u bytes, too large for the %u-byte sectors of "
				 "%s; use another device%s",
				 device->path, device->sector_size, block_size, round->volume,
				 round->snapshot->cached
					 ? ""
					 : ", or block_size=4096 if all its I/O is in 4 KiB");
	if (media->volatile_why[0])
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_VOLATILE_CACHE,
			"%s is %s: a reboot or power cut would lose the newest data of %s; use a "
			"device that \"lvwc devices\" lists",
			device->path, media->volatile_why, round->volume);
	if (cachevol->mode == LVWC_MODE_PMEM && !media->page_aligned)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s does not start and end on a page boundary, so the kernel "
				 "cannot map it; partition it in whole MiB",
				 device->path);
	if (cachevol->mode == LVWC_MODE_PMEM && media->asynchronous)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s is virtio-pmem, whose asynchronous DAX the kernel refuses for "
				 "a cache; use another device, or a namespace in sector mode",
				 device->path);
	if (medium->cxl_command[0])
		lvwc_say(round, LVWC_LOG_WARNING,
			 "%s is in a CXL region, which Linux does not assemble at boot. %s starts "
			 "only once it is back, so have each boot run this before LVM:\n  %s",
			 device->path, round->volume, medium->cxl_command);
	if (media->slow_mode[0] && !cachevol->mirrors)
		warn_of_ssd_mode(round, device, medium);
	if (media->dax && cachevol->mirrors)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "the cache of %s is mirrored, and RAID has no DAX, so it runs in ssd mode",
			 round->volume);
	return medium->twin ? check_twin(round, device, medium) : 0;
}

static void warn_if_unmirrored(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_lv *origin = lvwc_origin_or_self(round->snapshot);
	const char *type = origin ? lvwc_lv_type(origin) : "";

	if (!lvwc_raid_is_redundant(type))
		type = round->snapshot->facts.origin_array.text;
	if (type[0] && !cachevol->mirrors && !lvwc_is_interim(cachevol->lv))
		lvwc_say(round, LVWC_LOG_WARNING,
			 "%s is redundant (%s) but its cache is not: one failed cache device loses "
			 "its newest data. With a second device, \"lvwc replace --cachemirrors 1 "
			 "--cachedevice DEVICE%s %s\" avoids that",
			 round->volume, type,
			 round->request->options.partition ? " --partition" : "", round->volume);
}

int lvwc_check_cache_media(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			   const struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool has_offset = settings->value[LVWC_SETTING_START_SECTOR] > 0;
	uint64_t blocks = lvwc_empty_index(cachevol, settings).blocks;

	LVWC_TRY(lvwc_check_settings(round, settings, cachevol->mode, true));
	if (blocks == 0)
		return lvwc_fail(round->ctx, -ENOSPC, "%s/%s has no room for a single block%s",
				 now->vg->name, cachevol->name,
				 has_offset ? " after start_sector" : "");
	if (!now->vg->on_images)
		LVWC_TRY(lvwc_need_about(round, LVWC_FACT_CACHEVOL_MEDIA, cachevol, NULL));
	warn_if_unmirrored(round, cachevol);
	if (now->vg->on_images)
		return 0;
	for (size_t i = 0; i < cachevol->device_count; i++)
		LVWC_TRY(check_device(round, cachevol, i, settings->block_size));
	LVWC_TRY(check_memory(round, cachevol, blocks, settings->block_size));
	LVWC_TRY(lvwc_check_kernel(round, cachevol, settings));
	if (now->lv && !now->cached)
		LVWC_TRY(lvwc_check_grub(round));
	LVWC_TRY(lvwc_check_encryption(round, cachevol));
	LVWC_TRY(lvwc_check_hibernation(round, cachevol));
	return lvwc_check_initramfs(round, cachevol);
}

void lvwc_warn_of_shared_disk(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_snapshot *now = round->snapshot;

	for (size_t i = 0; !now->vg->on_images && i < cachevol->device_count; i++)
		if (now->facts.media[i].shared_disk[0])
			lvwc_say(round, LVWC_LOG_WARNING,
				 "the cache of %s shares %s with its origin, so that disk takes "
				 "each "
				 "write twice; a cache belongs on a faster device",
				 round->volume, now->facts.media[i].shared_disk);
}
