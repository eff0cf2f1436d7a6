/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/refusals.h"

#include <string.h>

#include "format/metadata/segment_types.h"
#include "format/metadata/store.h"
#include "system/lvm/config.h"

#define READ_ONLY_LOCKING 4

static int check_owner(struct lvwc_vg *vg)
{
	const char *owner = lvwc_node_string(vg->node, "system_id");
	const char *host = vg->store->host_system_id;

	if (lvwc_system_id_allows(vg->ctx, host, owner))
		return 0;
	lvwc_set_error(vg->ctx,
		       "volume group %s is foreign: its system ID is %.128s, and this host %s%s",
		       vg->name, owner, *host ? "has " : "has none", host);
	if (vg->on_images)
		return lvwc_fail(
			vg->ctx, -EPERM,
			"%s; to work on these copies, add --config "
			"'global/system_id_source=\"lvmlocal\" local/system_id=\"%.128s\"'",
			lvwc_ctx_error(vg->ctx), owner);
	return lvwc_fail(vg->ctx, -EPERM,
			 "%s; use its owner, or see lvmsystemid(7) to take it over",
			 lvwc_ctx_error(vg->ctx));
}

int lvwc_vg_check_usable(struct lvwc_vg *vg)
{
	const char *lock_type = lvwc_node_string(vg->node, "lock_type");
	const char *const *duplicate = vg->store->duplicate;

	if (lock_type && *lock_type && strcmp(lock_type, "none") != 0)
		return lvwc_fail(vg->ctx, -EPERM,
				 "volume group %s is shared (lock_type %.32s), and lvwc takes no "
				 "lvmlockd locks; use lvm",
				 vg->name, lock_type);
	if (lvwc_node_lists(vg->node, "status", "CLUSTERED"))
		return lvwc_fail(
			vg->ctx, -EPERM,
			"volume group %s is clustered, and lvwc takes no cluster locks; if "
			"no other host uses it, run vgchange --locktype none --lockopt force %s",
			vg->name, vg->name);
	/* The other words there, autostart and ptpl, only say how a reservation is taken. */
	if (lvwc_node_lists(vg->node, "pr", "require"))
		return lvwc_fail(vg->ctx, -EPERM,
				 "volume group %s requires a persistent reservation, and lvwc "
				 "cannot tell whether this host holds one; use lvm",
				 vg->name);
	if (lvwc_node_lists(vg->node, "status", "EXPORTED"))
		return lvwc_fail(vg->ctx, -EPERM,
				 "volume group %s is exported; run vgimport %s first", vg->name,
				 vg->name);
	if (duplicate[0] &&
	    !lvwc_config_bool(vg->ctx, "devices/allow_changes_with_duplicate_pvs", false))
		return lvwc_fail(vg->ctx, -ENOTUNIQ,
				 "volume group %s has a duplicate PV: %s and %s carry the same "
				 "UUID; leave one out with --devices or a filter, or run "
				 "vgimportclone on the copy",
				 vg->name, duplicate[0], duplicate[1]);
	return check_owner(vg);
}

/* LVM adds a new word to the status of a VG or LV that older programs must not touch. */
static const char *unknown_status(const struct dm_config_node *node)
{
	for (const struct dm_config_value *at = lvwc_node_get(node, "status")->v; at; at = at->next)
		if (at->type == DM_CFG_STRING &&
		    !lvwc_status_is_known(at->v.str, strlen(at->v.str)))
			return at->v.str;
	return NULL;
}

static int check_pvs_present(struct lvwc_vg *vg)
{
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		if (!pv->device)
			return lvwc_fail(
				vg->ctx, -ENXIO,
				"volume group %s cannot be changed while PV %s is missing; "
				"bring it back, or give it up with vgreduce --removemissing",
				vg->name, pv->name);
		if (pv->missing && lvwc_pv_free_extents(vg, pv) < pv->pe_count)
			return lvwc_fail(vg->ctx, -ENXIO,
					 "volume group %s cannot be changed while PV %s is marked "
					 "as missing; run vgextend --restoremissing %s %s",
					 vg->name, pv->name, vg->name, pv->name);
	}
	return 0;
}

/* A worn-out SSD turns read-only, and must not keep its cache from being detached. */
static int check_areas(struct lvwc_vg *vg, bool allow_missing_pvs)
{
	const char *read_only = NULL;
	bool any_writable = false;

	for (size_t i = 0; i < vg->store->open_pv_count; i++) {
		const struct lvwc_pv_on_disk *on_disk = &vg->store->open_pvs[i].on_disk;

		if (!on_disk->areas[0].usable && !on_disk->areas[1].usable)
			continue;
		if (!on_disk->device.read_only)
			any_writable = true;
		else if (!read_only)
			read_only = on_disk->device.path;
	}
	if (any_writable && (!read_only || (allow_missing_pvs && !vg->on_images)))
		return 0;
	if (read_only)
		return lvwc_fail(vg->ctx, -EROFS,
				 "volume group %s cannot be changed: %s is read-only%s", vg->name,
				 read_only, vg->on_images ? "; work on a writable copy" : "");
	return lvwc_fail(vg->ctx, -ENODATA,
			 "volume group %s has no usable metadata area; see pvck(8)", vg->name);
}

int lvwc_vg_check_locking_type(struct lvwc_vg *vg)
{
	if (lvwc_config_int(vg->ctx, "global/locking_type", 1) != READ_ONLY_LOCKING)
		return 0;
	return lvwc_fail(vg->ctx, -EROFS,
			 "volume group %s is read-only while global/locking_type is %d; to change "
			 "it, add --config global/locking_type=1",
			 vg->name, READ_ONLY_LOCKING);
}

int lvwc_vg_check_writable(struct lvwc_vg *vg, bool allow_missing_pvs)
{
	LVWC_TRY(lvwc_vg_check_usable(vg));
	LVWC_TRY(lvwc_vg_check_locking_type(vg));
	if (!lvwc_node_lists(vg->node, "status", "WRITE") &&
	    !lvwc_node_lists(vg->node, "flags", "WRITE_LOCKED"))
		return lvwc_fail(vg->ctx, -EROFS,
				 "volume group %s is read-only: its status lacks WRITE", vg->name);
	if (lvwc_config_bool(vg->ctx, "global/metadata_read_only", false))
		return lvwc_fail(
			vg->ctx, -EROFS,
			"volume group %s is read-only while global/metadata_read_only is set",
			vg->name);
	if (unknown_status(vg->node))
		return lvwc_fail(
			vg->ctx, -ENOTSUP,
			"volume group %s has the status %.64s, which lvwc does not know; use lvm",
			vg->name, unknown_status(vg->node));
	if (!allow_missing_pvs)
		LVWC_TRY(check_pvs_present(vg));
	return check_areas(vg, allow_missing_pvs);
}

static int check_layer(const struct lvwc_lv *lv)
{
	struct lvwc_vg *vg = lv->vg;
	const struct lvwc_lv *origin = lvwc_lv_link(lv, "origin");
	const char *unknown = lv->facts->unknown_type;

	if (unknown || unknown_status(lv->node))
		return lvwc_fail(vg->ctx, -ENOTSUP,
				 "%s/%s has the %s %.64s, which lvwc does not know; use lvm",
				 vg->name, lv->name, unknown ? "segment type" : "status",
				 unknown ? unknown : unknown_status(lv->node));
	for (const struct lvwc_ref *ref = lv->facts->users; ref; ref = ref->next_user)
		if (!ref->type)
			return lvwc_fail(vg->ctx, -ENOTSUP,
					 "%s/%s is used by %s, whose segment type %.64s lvwc does "
					 "not know; use lvm",
					 vg->name, lv->name, ref->from->name,
					 ref->from->facts->unknown_type);
	if (lvwc_lv_has_flag(lv, "LOCKED") || lvwc_lv_has_flag(lv, "PVMOVE"))
		return lvwc_fail(vg->ctx, -EBUSY,
				 "%s/%s is locked by a pvmove; wait for it, or run pvmove --abort",
				 vg->name, lv->name);
	if (strcmp(lvwc_lv_type(lv), "writecache") == 0 &&
	    origin->facts->extents < lv->facts->extents)
		return lvwc_vg_damaged(vg, "%s is larger than its origin %s", lv->name,
				       origin->name);
	return 0;
}

int lvwc_lv_check_changeable(const struct lvwc_lv *lv)
{
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part))
		LVWC_TRY(check_layer(part.lv));
	return 0;
}

bool lvwc_system_id_allows(struct lvwc_ctx *ctx, const char *host_id, const char *vg_id)
{
	const struct dm_config_node *extra = lvwc_config_node(ctx, "local/extra_system_ids");

	if (!vg_id || !*vg_id || strcmp(host_id, vg_id) == 0)
		return true;
	return *host_id && extra && lvwc_node_lists(extra->parent, extra->key, vg_id);
}
