/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/mapping.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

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

void lvwc_role_uuid(char uuid[LVWC_UUID_SIZE], const struct lvwc_vg *vg, const char *lv_id,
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
	lvwc_role_uuid(out->uuid, vg, lv_id, role);
	if (!(out->udev_flags & DM_UDEV_DISABLE_SUBSYSTEM_RULES_FLAG))
		lvwc_format(out->link, sizeof(out->link), "%s/%s", vg->name, lv_name);
}

/* As in LVM, it is two rows of stripes, or else the most that the first PV of any part has. */
static uint32_t automatic_read_ahead(const struct lvwc_lv *lv)
{
	const struct lvwc_segment *segments;
	struct lvwc_stretch first;
	uint32_t sectors = 0;
	size_t count = 0;

	if (lvwc_lv_is_linear_or_striped(lv) && lvwc_lv_segments(lv, &segments, &count) < 0)
		count = 0;
	for (size_t i = 0; i < count; i++)
		sectors = LVWC_MAX(sectors,
				   (uint32_t)(2 * segments[i].chunk * segments[i].stripe_count));
	if (sectors > 0)
		return sectors;
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part))
		if (lvwc_lv_locate(part.lv, 0, &first) && first.pv->device)
			sectors = LVWC_MAX(sectors, first.pv->device->read_ahead_sectors);
	return sectors;
}

void lvwc_mapping_of(struct lvwc_mapping *out, const struct lvwc_lv *lv, enum lvwc_role role)
{
	lvwc_mapping_init(out, lv->vg, lv->name, lv->id, role);
	out->read_only = !lvwc_lv_has_flag(lv, "WRITE");
	if (out->link[0] && lvwc_lv_has_flag(lv, "FIXED_MINOR"))
		out->minor = dm_config_find_int(lv->node->child, "minor", -1);
	lvwc_mapping_set_read_ahead(out, lv);
}

void lvwc_mapping_make_temporary(struct lvwc_mapping *mapping)
{
	if (mapping->link[0])
		mapping->udev_flags = roles[LVWC_ROLE_TEMPORARY].udev_flags;
}

void lvwc_mapping_set_read_ahead(struct lvwc_mapping *out, const struct lvwc_lv *lv)
{
	int64_t read_ahead = dm_config_find_int64(lv->node->child, "read_ahead", 0);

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

struct lvwc_lv *lvwc_uuid_lv(const struct lvwc_vg *vg, const char *uuid)
{
	char id[LVWC_ID_SIZE];

	return lvwc_uuid_lv_id(vg, uuid, id) ? lvwc_vg_find_lv_by_id(vg, id) : NULL;
}

enum lvwc_role lvwc_volume_role(const struct lvwc_lv *lv)
{
	if (lvwc_lv_user(lv, "snapshot", "origin") || lvwc_lv_user(lv, "thin", "external_origin"))
		return LVWC_ROLE_REAL;
	return lvwc_lv_user(lv, "thin-pool", "pool") ? LVWC_ROLE_POOL_DATA : LVWC_ROLE_TOP;
}

struct lvwc_mapping lvwc_hidden_mapping(const struct lvwc_dm_device *device)
{
	struct lvwc_mapping mapping = {
		.udev_flags = LVWC_UDEV_HIDDEN,
		.read_only = device->read_only,
		.minor = -1,
		.read_ahead = DM_READ_AHEAD_AUTO,
	};

	lvwc_format(mapping.name, sizeof(mapping.name), "%s", device->name);
	lvwc_format(mapping.uuid, sizeof(mapping.uuid), "%s", device->uuid);
	return mapping;
}

struct lvwc_words lvwc_device_number_text(dev_t device)
{
	return lvwc_words("%u:%u", major(device), minor(device));
}

#define STRIPE_TEXT_SIZE 48

static int add_segment(const struct lvwc_lv *lv, const struct lvwc_segment *segment,
		       struct lvwc_dm_table *out)
{
	struct lvwc_ctx *ctx = lv->vg->ctx;
	size_t size = (segment->stripe_count + 1) * STRIPE_TEXT_SIZE;
	LVWC_AUTO(lvwc_free_release) char *arguments = calloc(1, size);
	bool striped = segment->stripe_count > 1;

	if (!arguments)
		return lvwc_fail_memory(ctx);
	if (striped)
		lvwc_append(arguments, size, "%zu %" PRIu64, segment->stripe_count, segment->chunk);
	for (size_t i = 0; i < segment->stripe_count; i++) {
		const struct lvwc_pv *pv = segment->stripes[i].pv;

		if (!pv->device)
			return lvwc_fail(ctx, -ENODEV, "cannot map %s/%s: its PV %s is missing",
					 lv->vg->name, lv->name, pv->name);
		lvwc_append(arguments, size, "%s%u:%u %" PRIu64, striped ? " " : "",
			    major(pv->device->number), minor(pv->device->number),
			    segment->stripes[i].offset);
	}
	return lvwc_dm_table_add(ctx, out, segment->length, striped ? "striped" : "linear",
				 arguments);
}

int lvwc_dm_table_of_lv(const struct lvwc_lv *lv, struct lvwc_dm_table *out)
{
	const struct lvwc_segment *segments;
	size_t count;
	int rc = lvwc_lv_segments(lv, &segments, &count);

	for (size_t i = 0; rc == 0 && i < count; i++)
		rc = add_segment(lv, &segments[i], out);
	return rc;
}
