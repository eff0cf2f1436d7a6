/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "activate/holder.h"

#include <string.h>

#include "activate/table.h"

#define UUID_PREFIX "LVM-"
#define ID_LENGTH (LVWC_ID_SIZE - 1)

#define DO_NOT_SCAN DM_SUBSYSTEM_UDEV_FLAG0

static const struct {
	const char *name_suffix;
	const char *uuid_suffix;
	uint16_t udev_flags;
} roles[] = {
	[LVWC_ROLE_TOP] = { "", "", 0 },
	[LVWC_ROLE_TEMPORARY] = { "", "", LVWC_UDEV_UNPROBED | DO_NOT_SCAN },
	[LVWC_ROLE_REAL] = { "-real", "-real", LVWC_UDEV_HIDDEN },
	[LVWC_ROLE_POOL_DATA] = { "", "-tdata", LVWC_UDEV_HIDDEN },
	[LVWC_ROLE_ORIGIN] = { "", "-real", LVWC_UDEV_HIDDEN },
	[LVWC_ROLE_CACHEVOL] = { "", "-cvol", LVWC_UDEV_HIDDEN },
	[LVWC_ROLE_SUB_LV] = { "", "", LVWC_UDEV_HIDDEN },
	[LVWC_ROLE_TRIAL] = { LVWC_TRIAL_SUFFIX, LVWC_TRIAL_SUFFIX, LVWC_UDEV_HIDDEN },
};

static void build_uuid(char uuid[LVWC_UUID_SIZE], const struct lvwc_vg *vg, const char *lv_id,
		       enum lvwc_role role)
{
	lvwc_format(uuid, LVWC_UUID_SIZE, UUID_PREFIX "%s%s%s", vg->id, lv_id,
		    roles[role].uuid_suffix);
}

void lvwc_mapping_init(struct lvwc_mapping *out, const struct lvwc_vg *vg, const char *lv_name,
		       const char *lv_id, enum lvwc_role role)
{
	const char *name = dm_build_dm_name(vg->pool, vg->name, lv_name, NULL);
	const char *suffix = roles[role].name_suffix;

	*out = (struct lvwc_mapping){
		.udev_flags = roles[role].udev_flags,
		.minor = -1,
		.read_ahead = DM_READ_AHEAD_AUTO,
	};
	/* Without memory the name stays empty, which the kernel refuses. */
	if (name)
		lvwc_format(out->name, sizeof(out->name), "%.*s%s",
			    (int)(sizeof(out->name) - 1 - strlen(suffix)), name, suffix);
	build_uuid(out->uuid, vg, lv_id, role);
	if (!(out->udev_flags & DM_UDEV_DISABLE_SUBSYSTEM_RULES_FLAG))
		lvwc_format(out->link, sizeof(out->link), "%s/%s", vg->name, lv_name);
}

static int raise_to_first_pv(const struct lvwc_lv *lv, void *data)
{
	uint32_t *sectors = data;
	const struct lvwc_run *runs;
	const struct lvwc_device *device;
	uint64_t kibibytes;
	size_t count;

	if (!lvwc_lv_is_plain(lv) || lvwc_lv_runs(lv, &runs, &count) < 0 || count == 0)
		return 0;
	device = runs[0].stripes[0].pv->device;
	if (device && lvwc_sysfs_u64(device->number, "queue/read_ahead_kb", &kibibytes) == 0)
		*sectors = LVWC_MAX(*sectors, (uint32_t)kibibytes * 2);
	return 0;
}

static uint32_t automatic_read_ahead(const struct lvwc_lv *lv)
{
	const struct lvwc_run *runs;
	uint32_t sectors = 0;
	size_t count = 0;

	if (lvwc_lv_is_plain(lv) && lvwc_lv_runs(lv, &runs, &count) < 0)
		count = 0;
	for (size_t i = 0; i < count; i++)
		sectors = LVWC_MAX(sectors, (uint32_t)(2 * runs[i].chunk * runs[i].stripe_count));
	if (sectors == 0)
		lvwc_lv_walk(lv, raise_to_first_pv, &sectors);
	return sectors;
}

void lvwc_mapping_of(struct lvwc_mapping *out, const struct lvwc_lv *lv, enum lvwc_role role)
{
	int64_t read_ahead = dm_config_find_int64(lv->node->child, "read_ahead", 0);

	lvwc_mapping_init(out, lv->vg, lv->name, lv->id, role);
	out->read_only = !lvwc_lv_has_flag(lv, "WRITE");
	if (out->link[0] && lvwc_lv_has_flag(lv, "FIXED_MINOR"))
		out->minor = dm_config_find_int(lv->node->child, "minor", -1);
	out->read_ahead_is_minimum = read_ahead == 0;
	if (read_ahead == 0)
		out->read_ahead = automatic_read_ahead(lv);
	else
		out->read_ahead = read_ahead < 0 ? DM_READ_AHEAD_NONE : (uint32_t)read_ahead;
}

bool lvwc_uuid_lv_id(const struct lvwc_vg *vg, const char *uuid, char id[LVWC_ID_SIZE])
{
	if (!lvwc_starts_with(uuid, UUID_PREFIX))
		return false;
	uuid += strlen(UUID_PREFIX);
	if (!lvwc_starts_with(uuid, vg->id) || strlen(uuid + ID_LENGTH) < ID_LENGTH)
		return false;
	lvwc_format(id, LVWC_ID_SIZE, "%.*s", ID_LENGTH, uuid + ID_LENGTH);
	return true;
}

enum lvwc_role lvwc_holder_role(const struct lvwc_lv *lv)
{
	if (lvwc_lv_user(lv, "snapshot", "origin") || lvwc_lv_user(lv, "thin", "external_origin"))
		return LVWC_ROLE_REAL;
	return lvwc_lv_user(lv, "thin-pool", "pool") ? LVWC_ROLE_POOL_DATA : LVWC_ROLE_TOP;
}

/* A killed lvm can leave a -real device beside a top one that does not use it. */
static bool is_bypassed(const struct lvwc_lv *lv, const struct lvwc_dm_device *real)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	struct lvwc_dm_device top;
	char uuid[LVWC_UUID_SIZE];

	build_uuid(uuid, lv->vg, lv->id, LVWC_ROLE_TOP);
	return lvwc_dm_find_uuid(lv->vg->ctx, uuid, &top) == 0 && top.live_table &&
	       lvwc_dm_table_read(lv->vg->ctx, &top, LVWC_TABLE_LIVE, &table) == 0 &&
	       !lvwc_starts_with(table.targets[0].type, "snapshot") &&
	       !lvwc_dm_table_passes_through(&table, real->number);
}

int lvwc_holder_find(const struct lvwc_lv *lv, struct lvwc_dm_device *out)
{
	/* The kernel decides, not the metadata: a killed lvm can leave the two at odds. */
	static const enum lvwc_role innermost_first[] = { LVWC_ROLE_REAL, LVWC_ROLE_POOL_DATA,
							  LVWC_ROLE_TOP };
	struct lvwc_dm_device found;
	char uuid[LVWC_UUID_SIZE];

	memset(out, 0, sizeof(*out));
	for (size_t i = 0; !lv->vg->on_images && i < LVWC_COUNT(innermost_first); i++) {
		int rc;

		build_uuid(uuid, lv->vg, lv->id, innermost_first[i]);
		rc = lvwc_dm_find_uuid(lv->vg->ctx, uuid, &found);
		if (rc < 0)
			return rc;
		if (found.exists && innermost_first[i] == LVWC_ROLE_REAL && is_bypassed(lv, &found))
			continue;
		if (found.live_table || (found.exists && !out->exists))
			*out = found;
		if (found.live_table)
			break;
	}
	return 0;
}

bool lvwc_device_is_dax(dev_t device)
{
	uint64_t dax;

	return lvwc_sysfs_u64(device, "queue/dax", &dax) == 0 && dax != 0;
}

int lvwc_cachevol_mode(const struct lvwc_lv *cachevol, enum lvwc_mode *mode)
{
	const struct lvwc_vg *vg = cachevol->vg;
	const struct lvwc_pv *by_dax[2] = { NULL, NULL };

	*mode = LVWC_MODE_UNKNOWN;
	if (vg->on_images)
		return 0;
	/* RAID hides the memory beneath it. */
	if (!lvwc_lv_is_plain(cachevol)) {
		*mode = LVWC_MODE_SSD;
		return 0;
	}
	for (size_t i = 0; i < vg->pv_count; i++) {
		const struct lvwc_pv *pv = &vg->pvs[i];

		if (!lvwc_lv_uses_pv(cachevol, pv))
			continue;
		if (!pv->device)
			return 0;
		by_dax[lvwc_device_is_dax(pv->device->number)] = pv;
	}
	if (by_dax[false] && by_dax[true])
		return lvwc_fail(vg->ctx, -EXDEV,
				 "%s/%s lies on %s, which has DAX, and on %s, which has not; a "
				 "cache needs devices of one kind",
				 vg->name, cachevol->name, by_dax[true]->name, by_dax[false]->name);
	*mode = by_dax[true] ? LVWC_MODE_PMEM : LVWC_MODE_SSD;
	return 0;
}
