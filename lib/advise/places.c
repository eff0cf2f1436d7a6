/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/places.h"

#include <string.h>

#include "format/segment/cachevol.h"
#include "format/segment/layers.h"
#include "probe/pmem/vacancy.h"
#include "system/device/backing.h"
#include "system/device/encryption.h"
#include "system/device/hardware.h"
#include "system/device/media.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

/* A device with less is not worth preferring to a slower one that has more. */
#define USEFUL_BYTES (64 * LVWC_MIB)

struct search {
	const struct lvwc_vg *vg;
	const struct lvwc_lv *origin;
	dev_t disk; /* the first one under the origin */
	struct lvwc_subject *subject;
	struct lvwc_place *best;
	dev_t first_leg; /* in a search for the second */
};

static bool is_under_origin(const struct search *search, dev_t device)
{
	const struct lvwc_vg *vg = search->vg;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device && lvwc_lv_uses_pv(search->origin, pv) &&
		    lvwc_stack_find_disk(device, pv->device->number, true))
			return true;
	return false;
}

static bool can_have_second_leg(const struct search *search, dev_t device)
{
	char shared[LVWC_NODE_SIZE];

	/* --partition applies to both devices, and a partition takes none unless it is a PV. */
	if (!search->subject->cached && search->subject->place.is_divided &&
	    lvwc_stack_disk_of(device) && !lvwc_vg_find_pv_on(search->vg, device))
		return false;
	return !lvwc_find_shared_hardware(search->first_leg, device, shared);
}

static enum lvwc_place_kind kind_of(const struct search *search, dev_t device)
{
	struct lvwc_media media;
	uint64_t disk_node;
	uint64_t node;

	if (lvwc_probe_media(search->vg->ctx, device, &media) < 0 || media.volatile_why[0] ||
	    media.asynchronous || lvwc_sysfs_number(device, "ro") ||
	    is_under_origin(search, device) ||
	    (search->first_leg && !can_have_second_leg(search, device)) ||
	    (search->subject->is_encrypted && !lvwc_is_wholly_encrypted(device)))
		return LVWC_PLACE_NONE;
	if (!media.dax)
		return media.slow_mode[0] || !lvwc_is_solid_state(device) ? LVWC_PLACE_NONE
									  : LVWC_PLACE_SSD;
	return lvwc_sysfs_numa_node(search->disk, &disk_node) &&
			       lvwc_sysfs_numa_node(media.pmem_disk, &node) && node != disk_node
		       ? LVWC_PLACE_REMOTE_PMEM
		       : LVWC_PLACE_PMEM;
}

static unsigned merit_of(const struct lvwc_place *place)
{
	return (place->free_bytes >= USEFUL_BYTES) << 4 | place->kind << 2 | place->is_member << 1 |
	       !place->may_hold_data;
}

/* lvm allocates whole extents, and the advice is in whole MiB. */
static void consider(const struct search *search, struct lvwc_place *place)
{
	const uint64_t unit = LVWC_MAX(search->vg->extent_sectors * LVWC_SECTOR, LVWC_MIB);
	struct lvwc_place *best = search->best;

	place->free_bytes -= place->free_bytes % unit;
	if (place->kind && place->free_bytes &&
	    (merit_of(place) > merit_of(best) ||
	     (merit_of(place) == merit_of(best) && place->free_bytes > best->free_bytes)))
		*best = *place;
}

/* The extents of the present cache, of either kind, are free once the command has run. */
static void consider_pv(const struct search *search, const struct lvwc_pv *pv,
			const struct lvwc_lv *present)
{
	const struct lvwc_vg *vg = search->vg;
	uint64_t extents =
		lvwc_pv_free_extents(vg, pv) + (present ? lvwc_lv_extents_on(present, pv) : 0);
	struct lvwc_place place = { .kind = kind_of(search, pv->device->number),
				    .free_bytes = extents * vg->extent_sectors * LVWC_SECTOR,
				    .is_member = true };

	lvwc_format(place.path, sizeof(place.path), "%s", pv->device->path);
	consider(search, &place);
}

/* An open LUKS device may do as well as hardware. */
static bool find_path(const struct search *search, dev_t device, struct lvwc_place *place)
{
	if (search->subject->is_encrypted && lvwc_device_encrypts(device))
		return lvwc_format(place->path, sizeof(place->path), "/dev/mapper/%s",
				   lvwc_sysfs_string(device, "dm/name").text);
	return lvwc_is_hardware(device) &&
	       lvwc_stack_node(device, place->path, sizeof(place->path));
}

static void consider_outside(const struct search *search, dev_t device)
{
	struct lvwc_place place = { 0 };
	struct lvwc_vacancy vacancy;

	if (!find_path(search, device, &place) || !(place.kind = kind_of(search, device)) ||
	    lvwc_sysfs_number(device, "queue/logical_block_size") !=
		    lvwc_lv_sector_size(search->origin) ||
	    !lvwc_find_vacancy(search->vg->ctx, device, place.path, &vacancy))
		return;
	place.free_bytes = vacancy.bytes;
	place.is_divided = vacancy.needs_partition;
	place.may_hold_data = vacancy.may_hold_data;
	consider(search, &place);
}

static bool has_unfit_pmem(struct lvwc_ctx *ctx)
{
	struct lvwc_pmem_list *list = NULL;
	const struct lvwc_pmem *pmem;
	bool found = false;

	if (lvwc_pmem_list(ctx, 0, &list) < 0)
		return false;
	for (size_t i = 0; (pmem = lvwc_pmem_get(list, i)); i++)
		found |= !pmem->enabled || !pmem->mode || strcmp(pmem->mode, "fsdax") != 0;
	lvwc_pmem_list_free(list);
	return found;
}

static void consider_all(const struct search *search, const struct lvwc_lv *present)
{
	const struct lvwc_vg *vg = search->vg;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device && !pv->missing &&
		    lvwc_node_lists(pv->node, "status", "ALLOCATABLE"))
			consider_pv(search, pv, present);
	/* lvm could not take in a device that --devices leaves out. */
	if (!vg->ctx->options[LVWC_OPTION_DEVICES])
		lvwc_foreach_device(at, LVWC_EVERY_DEVICE, 0)
			consider_outside(search, at.device);
}

static void find_second_place(struct search *search, const struct lvwc_lv *lv)
{
	struct lvwc_subject *subject = search->subject;
	struct lvwc_cachevol cachevol;

	subject->extent_bytes = LVWC_MAX(lv->vg->extent_sectors * LVWC_SECTOR, LVWC_MIB);
	if (!subject->cached) {
		search->first_leg = subject->place.kind ? lvwc_device_at(subject->place.path) : 0;
	} else if (lvwc_lv_is_cached(lv) &&
		   lvwc_cachevol_describe(lvwc_cached_cachevol(lv), &cachevol) == 0 &&
		   cachevol.device_count == 1) {
		search->first_leg = cachevol.devices[0]->number;
		subject->cachevol_bytes = cachevol.sectors * LVWC_SECTOR;
	}
	search->best = &subject->second_place;
	if (search->first_leg)
		consider_all(search, NULL);
}

void lvwc_find_place(const struct lvwc_lv *lv, struct lvwc_subject *subject)
{
	const struct lvwc_lv *present =
		lvwc_lv_is_cached(lv) ? lvwc_cached_cachevol(lv) : lvwc_lv_link(lv, "cache_pool");
	struct search search = { .vg = lv->vg,
				 .origin = present ? lvwc_lv_link(lv, "origin") : lv,
				 .subject = subject,
				 .best = &subject->place };
	const struct lvwc_vg *vg = lv->vg;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		if (!pv->device || !lvwc_lv_uses_pv(search.origin, pv))
			continue;
		if (!search.disk)
			search.disk = lvwc_stack_find_disk(pv->device->number, 0, false);
		subject->is_encrypted |= lvwc_is_partly_encrypted(pv->device->number);
	}
	consider_all(&search, present);
	if (subject->lacks_mirror)
		find_second_place(&search, lv);
	subject->has_unfit_pmem = !subject->is_encrypted && subject->place.kind <= LVWC_PLACE_SSD &&
				  has_unfit_pmem(vg->ctx);
}
