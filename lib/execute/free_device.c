/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/free_device.h"

#include <string.h>

#include "core/log.h"
#include "execute/operations.h"
#include "format/gpt/gpt.h"
#include "format/gpt/room.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/on_device.h"
#include "format/metadata/open.h"
#include "format/segment/layers.h"
#include "format/segment/other_caches.h"
#include "format/segment/transit_tags.h"
#include "plan/ops/free_device.h"
#include "system/device/holder.h"
#include "system/device/stack.h"
#include "system/lvm/devices_file.h"

struct freeing {
	dev_t device;
	dev_t successor;
};

struct search {
	struct lvwc_job *job;
	dev_t device;
	struct lvwc_device_facts *facts;
	struct lvwc_gpt gpt; /* of the device, or of its disk if it is a partition */
};

static bool has_part(const struct search *search, dev_t number)
{
	for (const struct lvwc_device_part *at = search->facts->parts; at; at = at->next)
		if (number && at->found.device.number == number)
			return true;
	return false;
}

/* It is given by its `device`, or by its `entry` if it is a partition that the kernel may lack. */
static int add_part(struct search *search, const struct lvwc_device *device,
		    const struct lvwc_partition *entry, struct lvwc_device_part **out)
{
	struct lvwc_device_part **end = &search->facts->parts;
	struct lvwc_job *job = search->job;
	const char *path = dm_pool_strdup(job->snapshot.pool, device ? device->path : "");
	struct lvwc_found_partition *found;

	while (*end)
		end = &(*end)->next;
	*out = *end = dm_pool_zalloc(job->snapshot.pool, sizeof(**end));
	if (!*end || !path)
		return lvwc_fail_memory(job->ctx);
	found = &(*end)->found;
	if (device)
		entry = lvwc_gpt_entry_of(&search->gpt, device->number);
	if (entry)
		lvwc_partition_describe(&search->gpt, entry, found);
	if (device)
		found->device = (struct lvwc_device){ path, .number = device->number };
	found->is_in_devices_file = lvwc_devices_file_lists(job->ctx, found->device.path);
	(*end)->is_freed =
		lvwc_journal_has_tried(&job->journal, LVWC_DO_PVREMOVE, found->device.number);
	return 0;
}

static int add_pv(struct search *search, const struct lvwc_device *device, const char *vg,
		  struct lvwc_device_part **out)
{
	LVWC_TRY(add_part(search, device, NULL, out));
	(*out)->is_pv = true;
	lvwc_format((*out)->vg, sizeof((*out)->vg), "%s", vg);
	return 0;
}

static uint64_t extents_of_caches(const struct lvwc_vg *vg, const struct lvwc_pv *pv)
{
	uint64_t extents = 0;

	lvwc_vg_foreach_lv(lv, vg) {
		const struct lvwc_lv *old;

		if (!lvwc_lv_is_cached(lv))
			continue;
		old = lvwc_lv_tagged_for(lv, LVWC_TAG_REMOVE);
		extents += lvwc_lv_extents_on(lvwc_cached_cachevol(lv), pv) +
			   (old ? lvwc_lv_extents_on(old, pv) : 0);
	}
	return extents;
}

static bool is_without_dax(const struct lvwc_pv *pv)
{
	return pv->device && !pv->device->dax;
}

static bool is_all_on_dax(const struct lvwc_lv *lv)
{
	for (size_t i = 0; i < lv->vg->pv_count; i++)
		if (is_without_dax(&lv->vg->pvs[i]) && lvwc_lv_uses_pv(lv, &lv->vg->pvs[i]))
			return false;
	return true;
}

/* A device whose first table had DAX takes no table without it, such as the mirror of pvmove. */
static void list_dax_remedies(const struct lvwc_vg *vg, const struct lvwc_pv *pv, char *text,
			      size_t size)
{
	const char *disk = "DISK";

	for (size_t i = 0; i < vg->pv_count; i++)
		if (is_without_dax(&vg->pvs[i]) && lvwc_pv_free_extents(vg, &vg->pvs[i]))
			disk = vg->pvs[i].name;
	lvwc_vg_foreach_lv(lv, vg)
		if (lvwc_lv_has_flag(lv, "VISIBLE") && lvwc_lv_is_linear_or_striped(lv) &&
		    lvwc_lv_uses_pv(lv, pv) && is_all_on_dax(lv))
			lvwc_append(text, size, "\n  lvchange -an %s\n  lvextend -i1 -l +1 %s %s",
				    lvwc_full_name(lv), lvwc_full_name(lv), disk);
}

static int look_at_pv(struct search *search, const struct lvwc_vg *vg, const struct lvwc_pv *pv)
{
	uint64_t used = pv->pe_count - lvwc_pv_free_extents(vg, pv);
	const char *const *caches;
	struct lvwc_device_part *part;

	LVWC_TRY(add_pv(search, pv->device, vg->name, &part));
	part->cache_extents = extents_of_caches(vg, pv);
	part->other_extents = used - LVWC_MIN(used, part->cache_extents);
	part->is_all_of_vg = !lvwc_has_pv_beside(vg, NULL, search->device);
	list_dax_remedies(vg, pv, part->dax_remedies, sizeof(part->dax_remedies));
	LVWC_TRY(lvwc_other_caches_on(vg->ctx, vg->pool, pv->device->number, &caches));
	part->is_under_cache = caches[0];
	return 0;
}

static int add_if_outdated(struct search *search, const struct lvwc_vg *vg, dev_t number)
{
	struct lvwc_device_part *part;
	char path[LVWC_NODE_SIZE];

	if (has_part(search, number) || !lvwc_stack_node(number, path, sizeof(path)) ||
	    !lvwc_is_outdated_pv(vg, path))
		return 0;
	LVWC_TRY(add_pv(search, &(struct lvwc_device){ path, .number = number }, vg->name, &part));
	part->is_outdated = true;
	return 0;
}

static int look_at_vg(struct search *search, const char *name, dev_t successor)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

	LVWC_TRY(lvwc_vg_open(search->job->ctx, name, LVWC_VG_SHARED, &vg));
	lvwc_vg_unlock(vg);
	if (vg->has_older_copies && lvwc_has_pv_on(vg, NULL, successor))
		search->facts->stale_vgs[search->facts->stale_count++] = name;
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (lvwc_pv_lies_on(pv, search->device))
			LVWC_TRY(look_at_pv(search, vg, pv));
	LVWC_TRY(add_if_outdated(search, vg, search->device));
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, search->device)
		LVWC_TRY(add_if_outdated(search, vg, at.device));
	return 0;
}

static int look_at_pvs(struct search *search, dev_t successor)
{
	struct lvwc_job *job = search->job;
	struct lvwc_label_scan *scan;
	struct lvwc_device_part *part;
	const char *const *names;
	size_t count;

	LVWC_TRY(lvwc_scan_vg_names(job->ctx, &names, &count));
	search->facts->stale_vgs = dm_pool_alloc(job->snapshot.pool, (count + 1) * sizeof(*names));
	if (!search->facts->stale_vgs)
		return lvwc_fail_memory(job->ctx);
	for (size_t i = 0; i < count; i++)
		LVWC_TRY(look_at_vg(search, names[i], successor));
	/* What is left is in no VG, and pvremove refuses it otherwise. */
	LVWC_TRY(lvwc_label_scan_get(job->ctx, &scan));
	for (size_t i = 0; i < scan->count; i++)
		if (scan->devices[i]->pv_id[0] && !has_part(search, scan->devices[i]->number) &&
		    lvwc_stack_lies_on(scan->devices[i]->number, search->device))
			LVWC_TRY(add_pv(search, scan->devices[i], "", &part));
	return 0;
}

/* Reads what is on a part that is no PV in sight, which is `place` on the device of `gpt`. */
static int look_inside(struct lvwc_ctx *ctx, struct lvwc_device_part *part,
		       const struct lvwc_gpt *gpt, const struct lvwc_partition *place)
{
	struct stat node = { .st_mode = S_IFBLK, .st_rdev = part->found.device.number };

	LVWC_TRY(lvwc_partition_contents(ctx, gpt, place, &part->contents));
	if (!strstr(part->contents.signatures, "LVM2_member") || !node.st_rdev ||
	    !lvwc_describe_pv_on(ctx, node.st_rdev, part->hidden_pv))
		part->hidden_pv[0] = '\0';
	if (!lvwc_find_holder(&node, part->holder, sizeof(part->holder)))
		part->holder[0] = '\0';
	return 0;
}

static int look_at_entry(struct search *search, const struct lvwc_partition *entry)
{
	const dev_t number = lvwc_partition_device(entry);
	struct lvwc_device_part *part;

	if (!entry->is_ours || has_part(search, number) ||
	    (entry->disk != search->device && number != search->device))
		return 0;
	LVWC_TRY(add_part(search, NULL, entry, &part));
	return look_inside(search->job->ctx, part, &search->gpt, entry);
}

static int look_at_rest(struct search *search, dev_t number)
{
	struct lvwc_device_part *part;
	struct lvwc_gpt gpt;

	if (has_part(search, number) ||
	    lvwc_journal_has_tried(&search->job->journal, LVWC_DO_PVREMOVE, number))
		return 0;
	LVWC_TRY(lvwc_gpt_read(search->job->ctx, number, &gpt));
	LVWC_TRY(
		add_part(search, &(struct lvwc_device){ gpt.path, .number = number }, NULL, &part));
	part->has_only_our_table = lvwc_gpt_is_ours(&gpt);
	return look_inside(search->job->ctx, part, &gpt,
			   &(struct lvwc_partition){ .size_bytes = gpt.size_bytes });
}

/* The evacuation passes each warning on only once, however many looks give it. */
static int look(struct lvwc_job *job)
{
	const struct freeing *freeing = job->operation->subject;
	const dev_t device = freeing->device;
	const dev_t disk = lvwc_stack_disk_of(device);
	struct search search = { job, device, .facts = &job->snapshot.on_device };
	bool has_partitions = false;
	const char *const *caches;

	LVWC_TRY(lvwc_other_caches_on(job->ctx, job->snapshot.pool, device, &caches));
	search.facts->has_other_cache = caches[0];
	for (; *caches; caches++)
		lvwc_warn(job->ctx,
			  "the cache of /dev/mapper/%s stays on %s, because LVM did not make it; "
			  "flush and remove it with dmsetup before the device goes",
			  *caches, job->snapshot.volume);
	/* If the device was the partition of a cache, it has gone with that. */
	if (!lvwc_stack_node(device, search.gpt.path, sizeof(search.gpt.path)))
		return 0;
	LVWC_TRY(lvwc_gpt_read(job->ctx, disk ? disk : device, &search.gpt));
	LVWC_TRY(look_at_pvs(&search, freeing->successor));
	for (size_t i = 0; i < search.gpt.count; i++)
		LVWC_TRY(look_at_entry(&search, &search.gpt.partitions[i]));
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, device) {
		LVWC_TRY(look_at_rest(&search, at.device));
		has_partitions = true;
	}
	/* The device is judged by its partitions, if it has any. */
	return has_partitions ? 0 : look_at_rest(&search, device);
}

int lvwc_free_device(struct lvwc_ctx *ctx, const char *path, dev_t device, dev_t successor,
		     bool test, struct lvwc_plan **plan)
{
	const struct lvwc_change_options options = { .struct_size = sizeof(options), .test = test };
	struct freeing freeing = { .device = device, .successor = successor };
	const struct lvwc_operation operation = {
		.name = "evacuate", .plan = lvwc_plan_free_device, .look = look, .subject = &freeing
	};

	lvwc_ctx_rescan(ctx);
	return lvwc_perform(ctx, &operation, path, &options, plan);
}
