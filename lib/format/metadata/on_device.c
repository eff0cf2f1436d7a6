/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/on_device.h"

#include <string.h>

#include "format/metadata/store.h"
#include "system/device/partition.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

bool lvwc_pv_lies_on(const struct lvwc_pv *pv, dev_t device)
{
	return pv->device && lvwc_stack_lies_on(pv->device->number, device);
}

static const struct lvwc_pv *find_pv(const struct lvwc_vg *vg, const struct lvwc_lv *lv,
				     dev_t device, bool is_on_it)
{
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if ((!lv || lvwc_lv_uses_pv(lv, pv)) && lvwc_pv_lies_on(pv, device) == is_on_it)
			return pv;
	return NULL;
}

bool lvwc_has_pv_on(const struct lvwc_vg *vg, const struct lvwc_lv *lv, dev_t device)
{
	return find_pv(vg, lv, device, true);
}

bool lvwc_has_pv_beside(const struct lvwc_vg *vg, const struct lvwc_lv *lv, dev_t device)
{
	return find_pv(vg, lv, device, false);
}

static bool find_array(dev_t device, struct lvwc_raid_level *level)
{
	lvwc_foreach_device(at, LVWC_STACK_OF, device)
		if (lvwc_sysfs_text(at.device, "md/level", level->text, sizeof(level->text)) == 0 &&
		    lvwc_raid_is_redundant(level->text))
			return true;
	return false;
}

struct lvwc_raid_level lvwc_lv_array_level(const struct lvwc_lv *lv)
{
	struct lvwc_raid_level level = { "" };

	for (const struct lvwc_pv *pv = lv->vg->pvs; pv < lv->vg->pvs + lv->vg->pv_count; pv++)
		if (lvwc_lv_uses_pv(lv, pv) &&
		    !(pv->device && find_array(pv->device->number, &level)))
			return (struct lvwc_raid_level){ "" };
	return level;
}

dev_t lvwc_lv_first_disk(const struct lvwc_lv *lv)
{
	const struct lvwc_pv *pv = find_pv(lv->vg, lv, 0, false);

	return pv && pv->device && pv->device->number
		       ? lvwc_stack_find_disk(pv->device->number, 0, false)
		       : 0;
}

bool lvwc_is_outdated_pv(const struct lvwc_vg *vg, const char *path)
{
	struct lvwc_pv_on_disk on_disk;
	const struct lvwc_copy *copy;

	if (lvwc_pv_read_path(vg->ctx, path, &on_disk) < 0 || on_disk.damage[0])
		return false;
	for (size_t i = 0; i < vg->pv_count; i++)
		if (strcmp(vg->pvs[i].id, on_disk.device.pv_id) == 0)
			return false;
	copy = lvwc_pv_newest_copy(&on_disk);
	return copy && strcmp(copy->summary.id, vg->id) == 0 && copy->summary.seqno < vg->seqno;
}

static bool was_just_restored(const struct lvwc_vg *vg)
{
	const char *line = strstr(vg->store->text, "\ndescription = ");

	return line &&
	       memmem(line, strcspn(line + 1, "\n"), "vgcfgrestore", strlen("vgcfgrestore"));
}

const char *lvwc_doubt_of_returned_pv(const struct lvwc_vg *vg, const struct lvwc_pv *pv)
{
	struct lvwc_reader reader = { .ctx = vg->ctx, .pool = vg->pool };
	struct lvwc_pv_on_disk on_disk;
	const struct lvwc_copy *copy;

	if (was_just_restored(vg))
		return "may be a new disk, since the last change to its group was a vgcfgrestore";
	if (lvwc_pv_read(&reader, pv->device, &on_disk) < 0)
		return "cannot be read";
	copy = lvwc_pv_newest_copy(&on_disk);
	if (!copy && on_disk.areas[0].usable)
		return "has none of its group's metadata, like a new disk that was given the UUID";
	/* A change while it was away has marked it as missing. */
	if (copy && copy->summary.seqno < vg->seqno && !pv->missing)
		return "has older metadata than it left with, like an older copy of the disk";
	return NULL;
}

static bool describe(struct lvwc_ctx *ctx, dev_t device, bool is_partition,
		     char words[LVWC_PV_WORDS_SIZE])
{
	struct lvwc_pv_on_disk on_disk;
	const struct lvwc_copy *copy;
	char path[LVWC_NODE_SIZE];

	if (!lvwc_stack_node(device, path, sizeof(path)) ||
	    lvwc_pv_read_path(ctx, path, &on_disk) < 0 || !on_disk.label.pv_id[0])
		return false;
	if (is_partition)
		lvwc_format(words, LVWC_PV_WORDS_SIZE, "has the partition %s, which ", path);
	copy = lvwc_pv_newest_copy(&on_disk);
	lvwc_append(words, LVWC_PV_WORDS_SIZE, "is a PV%s%s", copy ? " of the volume group " : "",
		    copy ? copy->summary.name : "");
	return true;
}

bool lvwc_describe_pv_on(struct lvwc_ctx *ctx, dev_t device, char words[LVWC_PV_WORDS_SIZE])
{
	words[0] = '\0';
	if (describe(ctx, device, false, words))
		return true;
	lvwc_foreach_device(partition, LVWC_PARTITIONS_OF, device)
		if (describe(ctx, partition.device, true, words))
			return true;
	return false;
}
