/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/label_scan.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/log.h"
#include "format/metadata/places.h"
#include "format/metadata/refusals.h"
#include "format/metadata/system_id.h"
#include "system/lvm/config_load.h"
#include "system/lvm/devices_option.h"

/* A long series of changes asks lvm this often what other commands have done to the PVs. */
#define TRUSTED_MS 30000

bool lvwc_scan_is_images(struct lvwc_ctx *ctx)
{
	const struct lvwc_label_scan *scan = ctx->scan.data;

	return scan ? scan->on_images : lvwc_device_list_has_image(ctx);
}

static bool is_repeat(const struct lvwc_label_scan *scan, const struct lvwc_pv_on_disk *on_disk)
{
	for (size_t i = 0; i < scan->count; i++)
		if (lvwc_compare_identity(&scan->pvs[i].on_disk.status, &on_disk->status) == 0 &&
		    scan->devices[i]->start_bytes == on_disk->device.start_bytes)
			return true;
	return false;
}

static void set_aside_leg(struct lvwc_ctx *ctx, struct lvwc_scanned_pv *scanned)
{
	struct lvwc_pv_on_disk *on_disk = &scanned->on_disk;
	const char *whole = on_disk->device.pv_id[0] ? lvwc_leg_of(ctx, on_disk) : NULL;

	if (!whole)
		return;
	scanned->is_leg = true;
	on_disk->device.pv_id[0] = on_disk->damage[0] = '\0';
	memset(on_disk->areas, 0, sizeof(on_disk->areas));
	lvwc_pv_add_damage(on_disk, "it is one leg of %s; give that to --devices instead", whole);
}

static int add_device(struct lvwc_reader *reader, struct lvwc_label_scan *scan,
		      const struct lvwc_device *place)
{
	struct lvwc_ctx *ctx = reader->ctx;
	struct lvwc_scanned_pv *scanned = &scan->pvs[scan->count];
	bool listed = ctx->options[LVWC_OPTION_DEVICES];
	int rc = lvwc_pv_read(reader, place, &scanned->on_disk);

	/* Without the lock, we may have caught a commit halfway. */
	if (rc == 0 && scanned->on_disk.damage[0])
		rc = lvwc_pv_read(reader, place, &scanned->on_disk);
	if (rc == -ENODEV && !listed) { /* it has gone since lvm saw it */
		lvwc_warn(ctx, "%s", lvwc_ctx_error(ctx));
		return 0;
	}
	if (rc < 0 || is_repeat(scan, &scanned->on_disk))
		return rc;
	if (scan->on_images && scanned->on_disk.device.number)
		return lvwc_fail(ctx, -EINVAL,
				 "--devices mixes image files with the block device %s; copy that "
				 "to a file, or attach the files with losetup",
				 place->path);
	if (listed)
		set_aside_leg(ctx, scanned);
	scan->devices[scan->count++] = &scanned->on_disk.device;
	return 0;
}

static const struct lvwc_summary **entry_for(struct lvwc_label_scan *scan, const char *vg_id)
{
	const struct lvwc_summary **entry = scan->vgs;

	while (*entry && strcmp((*entry)->id, vg_id) != 0)
		entry++;
	return entry;
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct lvwc_summary *const *)a)->name,
		      (*(const struct lvwc_summary *const *)b)->name);
}

/* A PV that was away during a vgrename still has the old name, so the UUID decides. */
static void name_vgs(struct lvwc_label_scan *scan)
{
	for (size_t i = 0; i < scan->count; i++) {
		const struct lvwc_copy *copy = lvwc_pv_newest_copy(&scan->pvs[i].on_disk);
		const struct lvwc_summary **entry = copy ? entry_for(scan, copy->summary.id) : NULL;

		if (!entry || (*entry && (*entry)->seqno >= copy->summary.seqno))
			continue;
		scan->vg_count += !*entry;
		*entry = &copy->summary;
	}
	for (size_t i = 0; i < scan->count; i++) {
		struct lvwc_pv_on_disk *on_disk = &scan->pvs[i].on_disk;
		const struct lvwc_copy *copy = lvwc_pv_newest_copy(on_disk);

		on_disk->device.is_orphan = !copy && on_disk->areas[0].usable;
		if (copy)
			memcpy(on_disk->device.vg_name, (*entry_for(scan, copy->summary.id))->name,
			       LVWC_NAME_SIZE);
	}
	qsort(scan->vgs, scan->vg_count, sizeof(void *), by_name);
	for (size_t i = 0; i < scan->vg_count; i++)
		if (i == 0 || by_name(&scan->vgs[i - 1], &scan->vgs[i]) != 0)
			scan->vg_names[scan->vg_name_count++] = scan->vgs[i]->name;
}

static int make_room(struct lvwc_ctx *ctx, struct lvwc_label_scan *scan, size_t count)
{
	scan->pvs = dm_pool_zalloc(scan->pool, (count + 1) * sizeof(*scan->pvs));
	scan->devices = dm_pool_zalloc(scan->pool, (count + 1) * sizeof(void *));
	scan->vgs = dm_pool_zalloc(scan->pool, (count + 1) * sizeof(void *));
	scan->vg_names = dm_pool_zalloc(scan->pool, (count + 1) * sizeof(void *));
	return scan->pvs && scan->devices && scan->vgs && scan->vg_names ? 0
									 : lvwc_fail_memory(ctx);
}

static int fill(struct lvwc_ctx *ctx, struct lvwc_label_scan *scan)
{
	struct lvwc_reader reader = { .ctx = ctx, .pool = scan->pool, .is_scan = true };
	LVWC_AUTO(lvwc_places_release)
	struct lvwc_places places = { .ctx = ctx,
				      .pool = scan->pool,
				      .for_report = scan->for_report };

	LVWC_TRY(lvwc_host_system_id(ctx, scan->system_id));
	scan->on_images = lvwc_device_list_has_image(ctx);
	/* lvm would list no PVs, which passes for a machine without any. */
	if (!ctx->options[LVWC_OPTION_DEVICES] && geteuid() != 0)
		return lvwc_fail(ctx, -EACCES,
				 "only root may read LVM's devices: run this with sudo");
	LVWC_TRY(lvwc_places_find(&places));
	scan->asked_ms = lvwc_now_ms();
	LVWC_TRY(make_room(ctx, scan, places.count));
	for (size_t i = 0; i < places.count; i++)
		LVWC_TRY(add_device(&reader, scan, &places.items[i]));
	name_vgs(scan);
	return 0;
}

static void release(void *data)
{
	struct lvwc_label_scan *scan = data;

	if (scan->older)
		release(scan->older);
	dm_pool_destroy(scan->pool);
	free(scan);
}

static struct lvwc_label_scan *new_scan(void)
{
	struct lvwc_label_scan *scan = calloc(1, sizeof(*scan));

	if (scan && (scan->pool = dm_pool_create("scan", 16 * LVWC_KIB)))
		return scan;
	free(scan);
	return NULL;
}

static int add_scan(struct lvwc_ctx *ctx, bool for_report, struct lvwc_label_scan **out)
{
	struct lvwc_label_scan *scan;
	int rc;

	LVWC_TRY(lvwc_config_load(ctx));
	scan = new_scan();
	if (!scan)
		return lvwc_fail_memory(ctx);
	scan->for_report = for_report;
	rc = fill(ctx, scan);
	if (rc < 0) {
		release(scan);
		return rc;
	}
	scan->older = ctx->scan.data;
	ctx->scan = (struct lvwc_kept){ scan, release };
	*out = scan;
	return 0;
}

int lvwc_label_scan_renew(struct lvwc_ctx *ctx, struct lvwc_label_scan **out)
{
	return add_scan(ctx, false, out);
}

static bool copy_pv(struct lvwc_label_scan *scan, const struct lvwc_scanned_pv *scanned)
{
	struct lvwc_device *device = &scan->pvs[scan->count].on_disk.device;

	scan->pvs[scan->count] = *scanned;
	scan->devices[scan->count++] = device;
	return (device->path = dm_pool_strdup(scan->pool, device->path));
}

/* Gives false unless the result is sure to be what lvm would list. */
static bool fill_from(struct lvwc_ctx *ctx, struct lvwc_label_scan *scan,
		      const struct lvwc_label_scan *old, const char *path, bool lvm_sees_it)
{
	struct lvwc_scanned_pv changed = { 0 };
	const struct lvwc_device *device = &changed.on_disk.device;
	const bool is_gone = access(path, F_OK) < 0 && errno == ENOENT;

	if ((!is_gone && lvwc_pv_read_path(ctx, path, &changed.on_disk) < 0) ||
	    changed.on_disk.damage[0] || (device->pv_id[0] && !lvm_sees_it) ||
	    make_room(ctx, scan, old->count + 1) < 0)
		return false;
	for (size_t i = 0; i < old->count; i++) {
		const struct lvwc_device *other = old->devices[i];

		if (strcmp(other->path, path) == 0)
			continue;
		/* lvm has another name for it, or it is a duplicate. */
		if (other->number == device->number ||
		    (device->pv_id[0] && strcmp(other->pv_id, device->pv_id) == 0) ||
		    !copy_pv(scan, &old->pvs[i]))
			return false;
	}
	if (device->pv_id[0] && !copy_pv(scan, &changed))
		return false;
	memcpy(scan->system_id, old->system_id, sizeof(scan->system_id));
	scan->asked_ms = old->asked_ms;
	scan->is_patched = true;
	name_vgs(scan);
	return true;
}

void lvwc_label_scan_update(struct lvwc_ctx *ctx, const char *path, bool lvm_sees_it)
{
	const struct lvwc_label_scan *old = ctx->scan.data;
	struct lvwc_label_scan *scan = new_scan();
	const bool is_whole = scan && old && !ctx->options[LVWC_OPTION_DEVICES] &&
			      lvwc_now_ms() - old->asked_ms < TRUSTED_MS &&
			      fill_from(ctx, scan, old, path, lvm_sees_it);

	lvwc_ctx_rescan(ctx);
	if (is_whole)
		ctx->scan = (struct lvwc_kept){ scan, release };
	else if (scan)
		release(scan);
}

int lvwc_report_scan_begin(struct lvwc_ctx *ctx)
{
	struct lvwc_label_scan *scan;

	return ctx->scan.data ? 0 : add_scan(ctx, !ctx->options[LVWC_OPTION_DEVICES], &scan);
}

void lvwc_report_scan_end(struct lvwc_ctx **ctx)
{
	const struct lvwc_label_scan *scan = (*ctx)->scan.data;

	if (scan && scan->for_report)
		lvwc_ctx_rescan(*ctx);
}

int lvwc_label_scan_get(struct lvwc_ctx *ctx, struct lvwc_label_scan **out)
{
	*out = ctx->scan.data;
	return *out ? 0 : lvwc_label_scan_renew(ctx, out);
}

/* Whether it is too damaged to tell which VG it belongs to. */
static bool is_unplaced_damage(const struct lvwc_pv_on_disk *on_disk)
{
	return on_disk->damage[0] && !lvwc_pv_newest_copy(on_disk);
}

void lvwc_label_scan_warn(struct lvwc_ctx *ctx, struct lvwc_label_scan *scan)
{
	for (size_t i = 0; i < scan->count; i++) {
		struct lvwc_scanned_pv *scanned = &scan->pvs[i];
		const struct lvwc_pv_on_disk *on_disk = &scanned->on_disk;

		if (scanned->warned)
			continue;
		if (is_unplaced_damage(on_disk))
			lvwc_warn(ctx, "%s: %s", on_disk->device.path, on_disk->damage);
		else if (scan->on_images && !on_disk->device.pv_id[0])
			lvwc_warn(ctx,
				  "%s is not used: it has no LVM label, at its start or in a "
				  "partition; convert a packed image, such as qcow2, to a raw one",
				  on_disk->device.path);
		else
			continue;
		scanned->warned = true;
	}
}

/* Adds to the error the devices that may hide a VG, and says whether any is damaged. */
static bool add_reasons(struct lvwc_ctx *ctx, const struct lvwc_label_scan *scan)
{
	bool damaged = false;

	for (size_t i = 0; i < scan->count; i++) {
		const struct lvwc_pv_on_disk *on_disk = &scan->pvs[i].on_disk;

		if (is_unplaced_damage(on_disk))
			lvwc_append(ctx->error, sizeof(ctx->error), "; %s: %s",
				    on_disk->device.path, on_disk->damage);
		else if (!on_disk->device.pv_id[0])
			lvwc_append(ctx->error, sizeof(ctx->error), "; %s has no LVM label",
				    on_disk->device.path);
		damaged |= is_unplaced_damage(on_disk);
	}
	return damaged;
}

int lvwc_label_scan_find_vg(struct lvwc_ctx *ctx, const struct lvwc_label_scan *scan,
			    const char *name, const char **id)
{
	size_t named = 0;
	size_t ours = 0;
	const char *near;

	for (size_t i = 0; i < scan->vg_count; i++) {
		const struct lvwc_summary *vg = scan->vgs[i];
		bool is_ours = lvwc_system_id_allows(ctx, scan->system_id, vg->system_id);

		if (strcmp(vg->name, name) != 0)
			continue;
		if (named++ == 0 || is_ours)
			*id = vg->id;
		ours += is_ours;
	}
	if (named == 1 || ours == 1)
		return 0;
	if (named > 1)
		return lvwc_fail(ctx, -ENOTUNIQ,
				 "%zu volume groups are named %s; choose the PVs of one with "
				 "--devices, or rename one by its UUID with vgrename",
				 named, name);
	near = lvwc_suggest(name, scan->vg_names, scan->vg_name_count);
	lvwc_set_error(ctx, "volume group %s not found", name);
	if (near)
		lvwc_append(ctx->error, sizeof(ctx->error), " (did you mean %s?)", near);
	return add_reasons(ctx, scan) ? -EBADMSG : -ENOENT;
}

int lvwc_scan_find_pv(struct lvwc_ctx *ctx, dev_t number, const struct lvwc_device **pv)
{
	struct lvwc_label_scan *scan;

	*pv = NULL;
	LVWC_TRY(lvwc_label_scan_get(ctx, &scan));
	for (size_t i = 0; i < scan->count; i++)
		if (scan->devices[i]->number == number && scan->devices[i]->pv_id[0])
			*pv = scan->devices[i];
	return 0;
}

int lvwc_scan_vg_names(struct lvwc_ctx *ctx, const char *const **names, size_t *count)
{
	struct lvwc_label_scan *scan;

	LVWC_TRY(lvwc_label_scan_get(ctx, &scan));
	/* An empty list would pass for "no caches here". */
	if (scan->vg_count == 0) {
		lvwc_set_error(ctx, "no volume group can be read");
		if (add_reasons(ctx, scan) || scan->on_images)
			return -EBADMSG;
	}
	lvwc_label_scan_warn(ctx, scan);
	*names = scan->vg_names;
	*count = scan->vg_name_count;
	return 0;
}
