/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert/state.h"

#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "activate/flush_pass.h"
#include "activate/query.h"
#include "activate/run_flags.h"
#include "activate/udev.h"
#include "activate/verify.h"
#include "contents/raid1.h"
#include "core/files.h"
#include "device/dm_task.h"
#include "metadata/refusals.h"
#include "segment/cachevol.h"
#include "segment/layers.h"
#include "segment/settings_store.h"

static bool is_image_of(const struct lvwc_vg *vg, const char *path)
{
	struct stat file;
	struct stat image;

	if (stat(path, &file) < 0)
		return false;
	for (size_t i = 0; i < vg->pv_count; i++)
		if (vg->pvs[i].device && stat(vg->pvs[i].device->path, &image) == 0 &&
		    image.st_dev == file.st_dev && image.st_ino == file.st_ino)
			return true;
	return false;
}

/* A copy of a live VG is harmless. The very file that a live VG runs on is not. */
static bool is_in_use_here(const struct lvwc_state *state, const char *uuid_path)
{
	char text[PATH_MAX];
	char path[PATH_MAX];
	char id[LVWC_ID_SIZE];

	if (!state->vg->on_images)
		return lvwc_read_text(uuid_path, text, sizeof(text)) == 0 &&
		       lvwc_uuid_lv_id(state->vg, text, id) && strcmp(id, state->lv->id) == 0;
	lvwc_format(path, sizeof(path), "%.*s/loop/backing_file",
		    (int)(strstr(uuid_path, "/holders/") - uuid_path), uuid_path);
	return lvwc_read_text(path, text, sizeof(text)) == 0 && is_image_of(state->vg, text);
}

/* Where we may not ask device-mapper, sysfs still tells whether the volume is really inactive. */
static int check_unmapped(const struct lvwc_state *state)
{
	const char *pattern =
		state->vg->on_images ? "/sys/block/loop*/holders/*" : "/sys/block/dm-*/dm/uuid";
	bool in_use = false;
	glob_t found;

	if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
		return 0;
	for (size_t i = 0; !in_use && i < found.gl_pathc; i++)
		in_use = is_in_use_here(state, found.gl_pathv[i]);
	globfree(&found);
	if (!in_use)
		return 0;
	return lvwc_fail(state->vg->ctx, -EBUSY, "%s/%s is in use through device-mapper: %s",
			 state->vg->name, state->named->name,
			 state->vg->on_images
				 ? "name the loop devices, not their files"
				 : "leave out --driverloaded n and global/activation=0");
}

static int read_layer(const struct lvwc_lv *lv, enum lvwc_role role, struct lvwc_dm_device *out)
{
	struct lvwc_mapping mapping;

	lvwc_mapping_init(&mapping, lv->vg, lv->name, lv->id, role);
	return lvwc_dm_find_uuid(lv->vg->ctx, mapping.uuid, out);
}

static int read_origin_device(struct lvwc_state *state)
{
	struct lvwc_ctx *ctx = state->vg->ctx;
	struct lvwc_mapping mapping;
	char id[LVWC_ID_SIZE];
	int rc;

	if (state->running)
		return lvwc_dm_find_number(ctx, state->instance.line.origin, &state->origin_device);
	if (state->cached)
		return read_layer(state->origin, LVWC_ROLE_ORIGIN, &state->origin_device);
	/* What a killed command left has a UUID that no metadata knows. */
	lvwc_mapping_init(&mapping, state->vg, lvwc_origin_name(state->lv->name).text,
			  state->lv->id, LVWC_ROLE_ORIGIN);
	rc = lvwc_dm_find_name(ctx, mapping.name, &state->origin_device);
	if (!lvwc_uuid_lv_id(state->vg, state->origin_device.uuid, id))
		memset(&state->origin_device, 0, sizeof(state->origin_device));
	return rc;
}

const char *lvwc_permission_name(bool read_only)
{
	return read_only ? "read-only" : "writable";
}

static int read_passing_through(struct lvwc_state *state)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	int rc = lvwc_dm_table_read(state->vg->ctx, &state->holder, LVWC_TABLE_LIVE, &table);

	state->passes_through = lvwc_dm_table_passes_through(&table, state->origin_device.number);
	return rc;
}

static int read_kernel(struct lvwc_state *state)
{
	struct lvwc_ctx *ctx = state->vg->ctx;
	enum lvwc_run_flag_state temporary;
	int rc = lvwc_find_volume_device(state->lv, &state->holder);

	state->active = state->holder.live_table;
	if (rc == 0 && state->active)
		rc = lvwc_dm_instance(ctx, &state->holder, &state->instance);
	if (rc < 0)
		return rc;
	state->running = rc == 1;
	/* Stock LVM stores cleaner and sends the message, of which there is no other trace. */
	state->draining = state->running && (state->settings.given[LVWC_SETTING_CLEANER] ||
					     lvwc_instance_is_draining(ctx, &state->instance));
	temporary = lvwc_run_flag_get(LVWC_RUN_FLAG_TEMPORARY, &state->holder,
				      lvwc_permission_name(state->holder.read_only));
	state->temporary = temporary == LVWC_RUN_FLAG_SET;
	state->maybe_temporary = temporary == LVWC_RUN_FLAG_UNQUALIFIED;
	state->flush_pass =
		state->running &&
		(state->instance.status.error || state->instance.status.writeback_blocks) &&
		lvwc_flush_pass_is_running(&state->holder);
	rc = read_origin_device(state);
	if (rc == 0 && state->active && !state->running && state->origin_device.exists)
		rc = read_passing_through(state);
	if (rc == 0 && state->cached)
		rc = read_layer(state->cachevol, LVWC_ROLE_CACHEVOL, &state->cache_device);
	state->cache_is_live = state->running && state->cache_device.exists &&
			       state->cache_device.number == state->instance.line.cache;
	return rc;
}

int lvwc_state_read(struct lvwc_state *state, struct lvwc_lv *lv)
{
	struct lvwc_lv *pool = lvwc_lv_user(lv, "thin-pool", "pool");
	int rc = 0;

	state->named = pool ? pool : lv;
	state->lv = lvwc_lv_cache_bearer(lv);
	state->role = lvwc_volume_role(state->lv);
	state->cached = lvwc_lv_is_cached(state->lv);
	if (state->cached) {
		state->origin = lvwc_cached_origin(state->lv);
		state->cachevol = lvwc_cached_cachevol(state->lv);
		rc = lvwc_settings_import(state->lv, &state->settings);
		/* Mixed devices have no mode. That stops an activation, but not a rescue. */
		if (lvwc_cachevol_mode(state->cachevol, &state->mode) < 0)
			state->mode = LVWC_MODE_UNKNOWN;
	}
	if (rc == 0 && !state->vg->on_images)
		rc = lvwc_dm_available(state->vg->ctx);
	if (rc < 0)
		return rc;
	state->kernel = rc == 1;
	return state->kernel ? read_kernel(state) : check_unmapped(state);
}

static bool has_visible_pv(const struct lvwc_lv *lv)
{
	for (size_t i = 0; i < lv->vg->pv_count; i++)
		if (lv->vg->pvs[i].device && lvwc_lv_uses_pv(lv, &lv->vg->pvs[i]))
			return true;
	return false;
}

/* A closed linear or striped device is mapped anew from the metadata before it is used. */
static int verify_leftover(const struct lvwc_lv *lv, const struct lvwc_dm_device *device)
{
	return lvwc_lv_is_linear_or_striped(lv) && device->open_count == 0
		       ? 0
		       : lvwc_verify_extents(lv, device);
}

int lvwc_state_verify(const struct lvwc_state *state)
{
	const struct lvwc_lv *origin = state->cached ? state->origin : state->lv;
	struct lvwc_ctx *ctx = state->vg->ctx;
	int rc = lvwc_verify_sole_user(ctx, &state->cache_device, &state->holder);

	if (rc == 0 && state->cached)
		rc = verify_leftover(state->cachevol, &state->cache_device);
	if (rc < 0 || !state->active)
		return rc < 0 || !state->cached ? rc
						: verify_leftover(origin, &state->origin_device);
	if (!has_visible_pv(state->lv))
		return lvwc_fail(
			ctx, -ENODEV,
			"%s is active, but none of its PVs can be seen, so it may belong to "
			"another copy of %s; make them visible, or name them with --devices",
			state->holder.name, state->vg->name);
	if (state->running && !state->origin_device.exists)
		return lvwc_fail(ctx, -ESTALE,
				 "%s runs a cache whose origin is no LV, so LVM did not make it; "
				 "see \"dmsetup table %s\"",
				 state->holder.name, state->holder.name);
	if (state->running && !state->cache_is_live)
		rc = lvwc_verify_cache_device(state->vg, state->instance.line.cache);
	/* Any other kind of LV is refused later, with a better reason. */
	if (rc < 0 || !(state->cached || state->running || lvwc_lv_is_linear_or_striped(origin) ||
			lvwc_starts_with(lvwc_lv_type(origin), "raid")))
		return rc;
	return lvwc_verify_extents(origin, state->running || state->passes_through
						   ? &state->origin_device
						   : &state->holder);
}

int lvwc_state_find_device(const struct lvwc_state *state, const struct lvwc_lv *lv,
			   struct lvwc_dm_device *out)
{
	int rc;

	memset(out, 0, sizeof(*out));
	if (!state->kernel)
		return 0;
	rc = lvwc_find_volume_device(lv, out);
	return rc < 0 || out->exists ? rc : read_layer(lv, LVWC_ROLE_CACHEVOL, out);
}

int lvwc_state_open(const struct lvwc_state *state, const struct lvwc_lv *lv, bool writable,
		    struct lvwc_volume **out)
{
	struct lvwc_ctx *ctx = state->vg->ctx;
	struct lvwc_dm_device device;
	int rc;

	if (lvwc_lv_is_linear_or_striped(lv))
		return lvwc_volume_open_lv(lv, writable, out);
	rc = lvwc_state_find_device(state, lv, &device);
	if (rc == 0 && !writable && !device.live_table && strcmp(lvwc_lv_type(lv), "raid1") == 0) {
		rc = lvwc_raid1_current_leg(lv, &lv);
		return rc < 0 ? rc : lvwc_volume_open_lv(lv, false, out);
	}
	if (rc == 0 && (!device.live_table || device.suspended))
		rc = lvwc_fail(ctx, -ENXIO,
			       "%s/%s is of type %s, which only a running device-mapper device can "
			       "reach%s",
			       state->vg->name, lv->name, lvwc_lv_type(lv),
			       state->vg->on_images ? ": set up loop devices for the images" : "");
	if (rc == 0)
		rc = lvwc_dm_open(ctx, &device, writable);
	return rc < 0 ? rc : lvwc_volume_open_fd(ctx, device.name, rc, out);
}

int lvwc_state_open_image(const struct lvwc_state *state, const char *volume, bool writable,
			  struct lvwc_image *image)
{
	*image = (struct lvwc_image){
		.name = volume,
		.start_sector = state->settings.value[LVWC_SETTING_START_SECTOR],
		.block_size = state->settings.block_size,
		.origin_bytes = lvwc_lv_sectors(state->lv) * LVWC_SECTOR,
		.cached = state->lv,
	};
	return lvwc_state_open(state, state->cachevol, writable, &image->cache);
}

void lvwc_image_release(struct lvwc_image *image)
{
	lvwc_volume_release(&image->cache);
}

int lvwc_state_check_writable(struct lvwc_state *state, bool allow_missing_pvs)
{
	state->tolerant = allow_missing_pvs;
	LVWC_TRY(lvwc_vg_check_writable(state->vg, allow_missing_pvs));
	state->found_writable = true;
	return 0;
}
