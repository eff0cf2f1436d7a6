/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/lvs/volume_fields.h"

#include <string.h>

#include "core/text.h"
#include "format/metadata/names.h"
#include "format/segment/layers.h"
#include "system/lvm/config.h"

enum owner {
	OF_LV,
	OF_VG
};

static bool name_value(const struct lvwc_row *row, const struct lvwc_lv *lv,
		       struct lvwc_value *value)
{
	if (!lv)
		return false;
	value->text = value->bare = lv->name;
	if (!lvwc_lv_has_flag(lv, "VISIBLE") &&
	    lvwc_config_bool(lv->vg->ctx, "report/mark_hidden_devices", true))
		value->text = lvwc_pool_printf(row->pool, "[%s]", lv->name);
	return true;
}

static bool get_name(const struct lvwc_row *row, unsigned owner, struct lvwc_value *value)
{
	value->text = row->lv->vg->name;
	return owner == OF_VG || name_value(row, row->lv, value);
}

static bool get_full_name(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	(void)index;
	value->text = lvwc_pool_printf(row->pool, "%s/%s", row->lv->vg->name, row->lv->name);
	return true;
}

static bool get_uuid(const struct lvwc_row *row, unsigned owner, struct lvwc_value *value)
{
	const char *id = owner == OF_VG ? row->lv->vg->id : row->lv->id;
	char text[LVWC_ID_TEXT_SIZE];

	lvwc_id_format(id, text);
	value->text = dm_pool_strdup(row->pool, text);
	return true;
}

static bool get_size(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	(void)index;
	value->number = lvwc_lv_sectors(row->lv) * LVWC_SECTOR;
	return true;
}

static bool get_segment_count(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	(void)index;
	return dm_config_get_uint64(row->lv->node->child, "segment_count", &value->number);
}

static bool get_seqno(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	(void)index;
	value->number = row->lv->vg->seqno;
	return true;
}

static bool get_tags(const struct lvwc_row *row, unsigned owner, struct lvwc_value *value)
{
	const struct dm_config_node *node = owner == OF_VG ? row->lv->vg->node : row->lv->node;
	const struct dm_config_node *tags = dm_config_find_node(node->child, "tags");

	for (const struct dm_config_value *tag = tags ? tags->v : NULL; tag; tag = tag->next)
		if (tag->type == DM_CFG_STRING)
			lvwc_value_add_item(row, value, tag->v.str);
	return true;
}

static bool get_pool(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	static const char *const keys[] = { "writecache", "thin_pool", "cache_pool", "vdo_pool" };

	(void)index;
	for (size_t i = 0; i < LVWC_COUNT(keys); i++)
		if (name_value(row, lvwc_lv_link(row->lv, keys[i]), value))
			return true;
	return false;
}

static bool get_origin(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	const struct lvwc_lv *lv = row->lv;
	const struct lvwc_lv *snapshot = lvwc_lv_user(lv, "snapshot", "cow_store");

	(void)index;
	return name_value(row, lvwc_lv_link(snapshot ? snapshot : lv, "origin"), value) ||
	       name_value(row, lvwc_lv_link(lv, "external_origin"), value);
}

/* Image files are never active. */
static bool get_unknown(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	(void)row, (void)index, (void)value;
	return false;
}

static bool get_segment_type(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	const char *type = dm_config_find_str(row->segment->child, "type", "");

	(void)index;
	value->text = dm_pool_strndup(row->pool, type, strcspn(type, "+"));
	if (value->text && strcmp(value->text, "striped") == 0 &&
	    dm_config_find_int(row->segment->child, "stripe_count", 0) == 1)
		value->text = "linear";
	return true;
}

/* `name` is the name of an LV, or the key of a PV in the metadata, such as pv0. */
static void add_device(const struct lvwc_row *row, const char *name, int64_t extent,
		       struct lvwc_value *value)
{
	const struct lvwc_vg *vg = row->lv->vg;

	for (size_t i = 0; i < vg->pv_count; i++) {
		if (strcmp(vg->pvs[i].node->key, name) == 0) {
			name = vg->pvs[i].device ? vg->pvs[i].device->path : "[unknown]";
			break;
		}
	}
	lvwc_value_add_item(row, value,
			    lvwc_pool_printf(row->pool, "%s(%" PRId64 ")", name, extent));
}

static bool get_devices(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	static const char *const keys[] = { "stripes", "mirrors", "raids", "raid0_lvs",
					    "origin",  "pool",    "data" };
	const struct dm_config_node *areas = NULL;

	(void)index;
	if (dm_config_find_node(row->segment->child, "thin_pool"))
		return true;
	for (size_t i = 0; !areas && i < LVWC_COUNT(keys); i++)
		areas = dm_config_find_node(row->segment->child, keys[i]);
	for (const struct dm_config_value *area = areas ? areas->v : NULL; area;
	     area = area->next) {
		const bool has_extent = area->next && area->next->type == DM_CFG_INT;

		if (area->type == DM_CFG_STRING && !strstr(area->v.str, "_rmeta_"))
			add_device(row, area->v.str, has_extent ? area->next->v.i : 0, value);
	}
	return true;
}

static bool get_cache_settings(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	(void)index;
	if (!lvwc_lv_is_cached(row->lv))
		return true;
	for (const struct dm_config_node *key = row->segment->child; key; key = key->sib) {
		for (unsigned id = 0; id < LVWC_SETTING_COUNT; id++) {
			if (strcmp(key->key, lvwc_setting_key(id)) != 0 || !key->v ||
			    key->v->type != DM_CFG_INT)
				continue;
			lvwc_value_add_item(
				row, value,
				lvwc_pool_printf(row->pool, "%s=%" PRId64, key->key, key->v->v.i));
		}
	}
	return true;
}

/* clang-format off */
#define FIELD(name, title, kind, getter, text, ...)                                                \
	{                                                                                          \
		.id = name, .heading = title, .type = LVWC_FIELD_##kind, .get = (getter),          \
		.help = (text), .in_stock = true, __VA_ARGS__                                      \
	}
/* clang-format on */

static const struct lvwc_field fields[] = {
	FIELD("lv_name", "LV", TEXT, get_name, "Name; in brackets if the LV is hidden", .width = 4),
	FIELD("lv_full_name", "LV", TEXT, get_full_name, "VG/LV", .width = 4),
	FIELD("lv_uuid", "LV UUID", TEXT, get_uuid, "UUID of the LV", .width = 38),
	FIELD("lv_size", "LSize", SIZE, get_size, "Size of the LV"),
	FIELD("lv_tags", "LV Tags", LIST, get_tags, "Tags of the LV"),
	FIELD("seg_count", "#Seg", NUMBER, get_segment_count, "Segments in the LV"),
	FIELD("vg_name", "VG", TEXT, get_name, "Name of the VG", .index = OF_VG),
	FIELD("vg_uuid", "VG UUID", TEXT, get_uuid, "UUID of the VG", .index = OF_VG, .width = 38),
	FIELD("vg_tags", "VG Tags", LIST, get_tags, "Tags of the VG", .index = OF_VG),
	FIELD("vg_seqno", "Seq", NUMBER, get_seqno, "Revision of the VG's metadata"),
	FIELD("pool_lv", "Pool", TEXT, get_pool, "The cachevol, or the pool that the LV is in",
	      .images_only = true),
	FIELD("origin", "Origin", TEXT, get_origin, "The LV behind a cache or a snapshot",
	      .images_only = true),
	FIELD("data_percent", "Data%", NUMBER, get_unknown, "How full an active cache or pool is",
	      .images_only = true, .width = 6),
	FIELD("segtype", "Type", TEXT, get_segment_type, "Type of the segment", .images_only = true,
	      .per_segment = true),
	FIELD("devices", "Devices", LIST, get_devices,
	      "What the segment lies on, from which extent", .images_only = true,
	      .per_segment = true),
	FIELD("cache_settings", "CacheSettings", LIST, get_cache_settings,
	      "Settings stored for a writecache", .images_only = true, .per_segment = true),
};

const struct lvwc_field *lvwc_volume_field(size_t index)
{
	return index < LVWC_COUNT(fields) ? &fields[index] : NULL;
}

const struct lvwc_field *lvwc_field_find(const char *name, size_t length)
{
	const struct lvwc_field *field = lvwc_field_search(lvwc_cache_field, name, length);

	return field ? field : lvwc_field_search(lvwc_volume_field, name, length);
}
