/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/free_device.h"

#include <string.h>

#include "execute/operations.h"
#include "format/gpt/gpt.h"
#include "format/gpt/room.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/on_device.h"
#include "format/metadata/open.h"
#include "format/metadata/unlisted_pv.h"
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
	struct lvwc_device_facts facts;

	/* These last for one look. */
	struct lvwc_job *job;
	struct lvwc_gpt gpt;      /* of the device, or of its disk if it is a partition */
	const struct lvwc_vg *vg; /* of a walk */
	bool has_partitions;
	int rc; /* of a walk, or of running out of memory */
};

static const char *keep(struct freeing *freeing, const char *text)
{
	const char *copy = dm_pool_strdup(freeing->job->snapshot.pool, text);

	if (!copy)
		freeing->rc = lvwc_fail_memory(freeing->job->ctx);
	return copy ? copy : "";
}

static void add_name(struct freeing *freeing, struct dm_list *list, const char *name)
{
	struct dm_str_list *item = dm_pool_alloc(freeing->job->snapshot.pool, sizeof(*item));

	if (!item) {
		freeing->rc = lvwc_fail_memory(freeing->job->ctx);
		return;
	}
	item->str = keep(freeing, name);
	dm_list_add(list, &item->list);
}

static bool has_part(const struct freeing *freeing, dev_t number)
{
	const struct lvwc_device_part *part;

	dm_list_iterate_items(part, &freeing->facts.parts)
		if (number && part->found.device.number == number)
			return true;
	return false;
}

/* A partition that the kernel lacks has the number 0, and is known only by its `entry`. */
static int add_part(struct freeing *freeing, dev_t number, const char *path,
		    const struct lvwc_partition *entry, struct lvwc_device_part **out)
{
	struct lvwc_job *job = freeing->job;
	struct lvwc_device_part *part = *out = dm_pool_zalloc(job->snapshot.pool, sizeof(*part));

	if (!part)
		return lvwc_fail_memory(job->ctx);
	for (size_t i = 0; number && i < freeing->gpt.count; i++)
		if (lvwc_partition_device(&freeing->gpt.partitions[i]) == number)
			entry = &freeing->gpt.partitions[i];
	if (entry)
		lvwc_partition_describe(&freeing->gpt, entry, &part->found);
	if (path)
		part->found.device = (struct lvwc_device){ keep(freeing, path), .number = number };
	part->found.is_in_devices_file = lvwc_devices_file_lists(job->ctx, part->found.device.path);
	part->is_freed = lvwc_journal_has_tried(&job->journal, LVWC_DO_PVREMOVE, number);
	dm_list_add(&freeing->facts.parts, &part->list);
	return 0;
}

static int add_pv(struct freeing *freeing, const struct lvwc_device *device, const char *vg,
		  struct lvwc_device_part **out)
{
	LVWC_TRY(add_part(freeing, device->number, device->path, NULL, out));
	(*out)->is_pv = true;
	(*out)->vg = vg ? keep(freeing, vg) : NULL;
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

static void note_cache(const char *name, void *has_cache)
{
	(void)name;
	*(bool *)has_cache = true;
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

static int look_at_pv(struct freeing *freeing, const struct lvwc_vg *vg, const struct lvwc_pv *pv)
{
	char remedies[LVWC_MESSAGE_SIZE / 2] = "";
	struct lvwc_device_part *part;
	uint64_t used = pv->pe_count - lvwc_pv_free_extents(vg, pv);

	LVWC_TRY(add_pv(freeing, pv->device, vg->name, &part));
	part->cache_extents = extents_of_caches(vg, pv);
	part->other_extents = used - LVWC_MIN(used, part->cache_extents);
	part->is_all_of_vg = !lvwc_has_pv_beside(vg, NULL, freeing->device);
	list_dax_remedies(vg, pv, remedies, sizeof(remedies));
	part->dax_remedies = keep(freeing, remedies);
	return lvwc_other_caches_on(vg->ctx, pv->device->number, note_cache, &part->is_under_cache);
}

static bool note_if_outdated(dev_t number, void *data)
{
	struct freeing *freeing = data;
	struct lvwc_device_part *part;
	char path[LVWC_NODE_SIZE];

	if (freeing->rc < 0 || has_part(freeing, number) ||
	    !lvwc_stack_node(number, path, sizeof(path)) || !lvwc_is_outdated_pv(freeing->vg, path))
		return false;
	if (add_pv(freeing, &(struct lvwc_device){ path, .number = number }, freeing->vg->name,
		   &part) < 0)
		freeing->rc = -ENOMEM;
	else
		part->is_outdated = true;
	return false;
}

static int look_at_vg(struct freeing *freeing, const char *name)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

	LVWC_TRY(lvwc_vg_open(freeing->job->ctx, name, LVWC_VG_SHARED, &vg));
	lvwc_vg_unlock(vg);
	if (vg->has_older_copies && lvwc_has_pv_on(vg, NULL, freeing->successor))
		add_name(freeing, &freeing->facts.stale_vgs, vg->name);
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (lvwc_pv_lies_on(pv, freeing->device))
			LVWC_TRY(look_at_pv(freeing, vg, pv));
	freeing->vg = vg;
	note_if_outdated(freeing->device, freeing);
	lvwc_stack_each_partition(freeing->device, note_if_outdated, freeing);
	return freeing->rc;
}

static int look_at_pvs(struct freeing *freeing)
{
	const struct lvwc_device *const *scanned;
	struct lvwc_device_part *part;
	const char *const *names;
	size_t count;

	LVWC_TRY(lvwc_scan_vg_names(freeing->job->ctx, &names, &count));
	for (size_t i = 0; i < count; i++)
		LVWC_TRY(look_at_vg(freeing, names[i]));
	/* What is left is in no VG, and pvremove refuses it otherwise. */
	LVWC_TRY(lvwc_scan_devices(freeing->job->ctx, &scanned, &count));
	for (size_t i = 0; i < count; i++)
		if (scanned[i]->pv_id[0] && !has_part(freeing, scanned[i]->number) &&
		    lvwc_stack_lies_on(scanned[i]->number, freeing->device))
			LVWC_TRY(add_pv(freeing, scanned[i], NULL, &part));
	return 0;
}

/* Reads what is on a part that is no PV in sight, which is `place` on the device of `gpt`. */
static int look_inside(struct freeing *freeing, struct lvwc_device_part *part,
		       const struct lvwc_gpt *gpt, const struct lvwc_partition *place)
{
	struct stat node = { .st_mode = S_IFBLK, .st_rdev = part->found.device.number };
	struct lvwc_ctx *ctx = freeing->job->ctx;
	char words[LVWC_MESSAGE_SIZE];

	LVWC_TRY(lvwc_partition_contents(ctx, gpt, place, &part->contents));
	if (strstr(part->contents.signatures, "LVM2_member") && node.st_rdev &&
	    lvwc_describe_pv_on(ctx, node.st_rdev, words))
		part->hidden_pv = keep(freeing, words);
	if (lvwc_find_holder(&node, words, sizeof(words)))
		part->holder = keep(freeing, words);
	return 0;
}

static int look_at_our_partition(struct freeing *freeing, const struct lvwc_partition *entry)
{
	const dev_t number = lvwc_partition_device(entry);
	struct lvwc_device_part *part;

	if (!entry->is_ours || has_part(freeing, number) ||
	    (entry->disk != freeing->device && number != freeing->device))
		return 0;
	LVWC_TRY(add_part(freeing, number, NULL, entry, &part));
	return look_inside(freeing, part, &freeing->gpt, entry);
}

static int look_at_rest(struct freeing *freeing, dev_t number)
{
	struct lvwc_device_part *part;
	struct lvwc_gpt gpt;

	if (has_part(freeing, number))
		return 0;
	LVWC_TRY(lvwc_gpt_read(freeing->job->ctx, number, &gpt));
	LVWC_TRY(add_part(freeing, number, gpt.path, NULL, &part));
	if (part->is_freed)
		return 0;
	part->has_only_our_table = lvwc_gpt_is_ours(&gpt);
	return look_inside(freeing, part, &gpt,
			   &(struct lvwc_partition){ .size_bytes = gpt.size_bytes });
}

static bool look_at_partition(dev_t number, void *data)
{
	struct freeing *freeing = data;
	int rc = look_at_rest(freeing, number);

	freeing->has_partitions = true;
	freeing->rc = rc < 0 ? rc : freeing->rc;
	return freeing->rc < 0;
}

static void note_other_cache(const char *name, void *data)
{
	struct freeing *freeing = data;

	add_name(freeing, &freeing->facts.other_caches, name);
}

static int look(struct lvwc_job *job)
{
	struct freeing *freeing = job->operation->subject;
	const dev_t disk = lvwc_stack_disk_of(freeing->device);

	freeing->job = job;
	freeing->has_partitions = false;
	job->snapshot.on_device = &freeing->facts;
	dm_list_init(&freeing->facts.parts);
	dm_list_init(&freeing->facts.other_caches);
	dm_list_init(&freeing->facts.stale_vgs);
	LVWC_TRY(lvwc_other_caches_on(job->ctx, freeing->device, note_other_cache, freeing));
	/* If the device was the partition of a cache, it has gone with that. */
	if (!lvwc_stack_node(freeing->device, freeing->gpt.path, sizeof(freeing->gpt.path)))
		return freeing->rc;
	LVWC_TRY(lvwc_gpt_read(job->ctx, disk ? disk : freeing->device, &freeing->gpt));
	LVWC_TRY(look_at_pvs(freeing));
	for (size_t i = 0; i < freeing->gpt.count; i++)
		LVWC_TRY(look_at_our_partition(freeing, &freeing->gpt.partitions[i]));
	/* The device is judged by its partitions, if it has any. */
	lvwc_stack_each_partition(freeing->device, look_at_partition, freeing);
	if (!freeing->has_partitions)
		LVWC_TRY(look_at_rest(freeing, freeing->device));
	return freeing->rc;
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
