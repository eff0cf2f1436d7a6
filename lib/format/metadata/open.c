/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/open.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/log.h"
#include "core/text.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/store.h"

/* This many repeats of a text are read to notice a damaged one. More would slow a large VG. */
#define RECHECKED_COPIES 7

struct opening {
	struct lvwc_label_scan *scan;
	struct lvwc_reader reader;
	struct lvwc_lock *lock;
	struct candidate {
		struct lvwc_scanned_pv *seen;
		struct lvwc_pv_on_disk on_disk; /* as it is under the lock */
	} * pvs;
	size_t count; /* of the scanned PVs that may be this VG's */
};

static void opening_release(struct opening *opening)
{
	lvwc_lock_release(&opening->lock);
	free(opening->reader.newest_text);
	free(opening->pvs);
	lvwc_pool_release(&opening->reader.pool);
}

static int by_identity(const void *a, const void *b)
{
	return lvwc_compare_identity(&(*(const struct lvwc_pv_on_disk *const *)a)->status,
				     &(*(const struct lvwc_pv_on_disk *const *)b)->status);
}

static int lock_images(struct lvwc_ctx *ctx, struct opening *opening, bool exclusive)
{
	size_t count = opening->scan->count;
	size_t file_count = 0;
	LVWC_AUTO(lvwc_free_release)
	const struct lvwc_pv_on_disk **order = calloc(count, sizeof(void *));
	LVWC_AUTO(lvwc_free_release) const char **paths = calloc(count, sizeof(*paths));

	if (!order || !paths)
		return lvwc_fail_memory(ctx);
	for (size_t i = 0; i < count; i++)
		order[i] = &opening->scan->pvs[i].on_disk;
	qsort(order, count, sizeof(void *), by_identity);
	/* Partitions share their file, and a second lock on it would wait for the first. */
	for (size_t i = 0; i < count; i++)
		if (i == 0 || by_identity(&order[i - 1], &order[i]) != 0)
			paths[file_count++] = order[i]->device.path;
	return lvwc_lock_images(ctx, paths, file_count, exclusive, &opening->lock);
}

static bool is_of_other_vg(const struct lvwc_pv_on_disk *on_disk, const char *vg_id)
{
	for (size_t i = 0; i < LVWC_MAX_AREAS; i++)
		if (on_disk->areas[i].copy.size &&
		    strcmp(on_disk->areas[i].copy.summary.id, vg_id) != 0)
			return true;
	return false;
}

static bool may_belong(const struct lvwc_scanned_pv *seen, const char *vg_id)
{
	return !seen->is_leg && !is_of_other_vg(&seen->on_disk, vg_id);
}

static int read_pvs(struct opening *opening)
{
	struct lvwc_label_scan *scan = opening->scan;
	struct lvwc_reader *reader = &opening->reader;
	size_t room = 1;

	for (size_t i = 0; i < scan->count; i++)
		room += may_belong(&scan->pvs[i], reader->vg_id);
	opening->pvs = calloc(room, sizeof(*opening->pvs));
	if (!opening->pvs)
		return lvwc_fail_memory(reader->ctx);
	for (struct lvwc_scanned_pv *seen = scan->pvs; seen < scan->pvs + scan->count; seen++) {
		int rc;

		if (!may_belong(seen, reader->vg_id))
			continue;
		opening->pvs[opening->count].seen = seen;
		rc = lvwc_pv_read(reader, &seen->on_disk.device,
				  &opening->pvs[opening->count++].on_disk);
		if (rc == -ENODEV)
			lvwc_warn(reader->ctx, "%s", lvwc_ctx_error(reader->ctx));
		else if (rc < 0)
			return rc;
	}
	return 0;
}

static int explain_absence(const struct opening *opening, const char *name)
{
	struct lvwc_ctx *ctx = opening->reader.ctx;

	for (const struct candidate *at = opening->pvs; at < opening->pvs + opening->count; at++)
		if (at->on_disk.damage[0])
			return lvwc_fail(ctx, -EBADMSG, "volume group %s cannot be read; %s: %s",
					 name, at->on_disk.device.path, at->on_disk.damage);
	return lvwc_fail(ctx, -ENOENT, "volume group %s has just been removed or renamed", name);
}

/* If a label put an area among the extents and we believed it, a commit would overwrite data. */
static void check_placement(const struct lvwc_vg *vg, const struct lvwc_pv *pv,
			    struct lvwc_pv_on_disk *on_disk)
{
	uint64_t start = pv->pe_start * LVWC_SECTOR;
	uint64_t end = start + pv->pe_count * vg->extent_sectors * LVWC_SECTOR;

	for (size_t i = 0; i < LVWC_MAX_AREAS; i++) {
		const struct lvwc_span *span = &on_disk->areas[i].area.span;

		if (!on_disk->areas[i].usable || span->start >= end ||
		    span->start + span->size <= start)
			continue;
		on_disk->areas[i].usable = false;
		lvwc_pv_add_damage(on_disk,
				   "the metadata area at byte %" PRIu64 " overlaps the extents",
				   span->start);
	}
	if (end > on_disk->device.size_bytes)
		lvwc_pv_add_damage(on_disk, "it has only %s, but its extents reach to %s",
				   lvwc_format_size(on_disk->device.size_bytes).text,
				   lvwc_format_size(end).text);
}

static void find_older_copies(struct lvwc_vg *vg, struct lvwc_pv_on_disk *on_disk)
{
	for (size_t i = 0; i < LVWC_MAX_AREAS; i++) {
		const struct lvwc_copy *copy = &on_disk->areas[i].copy;

		if (!on_disk->areas[i].usable || (copy->size && copy->summary.seqno >= vg->seqno))
			continue;
		vg->has_older_copies = true;
		if (!copy->size)
			continue;
		lvwc_pv_add_damage(on_disk,
				   "it has an older copy of the metadata (seqno %" PRIu64
				   ", not %" PRIu64 "), until the next change",
				   copy->summary.seqno, vg->seqno);
		return;
	}
}

static const char *name_of(struct lvwc_vg *vg, const struct lvwc_device *device)
{
	const char *name = NULL;

	if (device->partition)
		name = lvwc_pool_printf(vg->pool, "%s (partition %u)", device->path,
					device->partition);
	return name ? name : device->path;
}

/* Matches a device with its PV. Gives the record with its damage, or NULL if it is unrelated. */
static struct lvwc_pv_on_disk *adopt(struct lvwc_vg *vg, struct lvwc_pv_on_disk *on_disk)
{
	struct lvwc_open_pv *open_pv = &vg->store->open_pvs[vg->store->open_pv_count];
	struct lvwc_pv *pv = dm_hash_lookup(vg->store->pvs_by_id, on_disk->device.pv_id);

	if (is_of_other_vg(on_disk, vg->id) || (!pv && !lvwc_pv_newest_copy(on_disk)))
		return NULL;
	if (!pv) {
		lvwc_pv_add_damage(on_disk,
				   "it is an outdated PV, no longer part of volume group %s; "
				   "vgck --updatemetadata %s clears it",
				   vg->name, vg->name);
		return on_disk;
	}
	if (pv->device) {
		vg->store->duplicate[0] = pv->name;
		vg->store->duplicate[1] = name_of(vg, &on_disk->device);
		lvwc_pv_add_damage(on_disk, "it is a duplicate of PV %s, and is not used",
				   pv->name);
		return on_disk;
	}
	vg->store->open_pv_count++;
	*open_pv = (struct lvwc_open_pv){ .on_disk = *on_disk, .writer.fd = -1 };
	memcpy(open_pv->on_disk.device.vg_name, vg->name, strlen(vg->name) + 1);
	pv->device = &open_pv->on_disk.device;
	pv->name = name_of(vg, pv->device);
	pv->missing = lvwc_node_lists(pv->node, "flags", "MISSING") ||
		      lvwc_node_lists(pv->node, "status", "MISSING");
	check_placement(vg, pv, &open_pv->on_disk);
	find_older_copies(vg, &open_pv->on_disk);
	return &open_pv->on_disk;
}

static int adopt_all(struct opening *opening, struct lvwc_vg *vg)
{
	vg->store->open_pvs = dm_pool_alloc(vg->pool, opening->count * sizeof(struct lvwc_open_pv));
	if (!vg->store->open_pvs)
		return lvwc_fail_memory(vg->ctx);
	for (struct candidate *at = opening->pvs; at < opening->pvs + opening->count; at++) {
		struct lvwc_pv_on_disk *on_disk = &at->on_disk;

		if (!on_disk->device.pv_id[0])
			continue;
		/* The VG may outlive the scan. */
		on_disk->device.path = dm_pool_strdup(vg->pool, on_disk->device.path);
		if (!on_disk->device.path)
			return lvwc_fail_memory(vg->ctx);
		on_disk = adopt(vg, on_disk);
		if (on_disk && on_disk->over_limit)
			return lvwc_fail(vg->ctx, -EBADMSG,
					 "volume group %s cannot be read; %s: %s", vg->name,
					 on_disk->device.path, on_disk->damage);
		if (on_disk && on_disk->damage[0] && !at->seen->warned) {
			lvwc_warn(vg->ctx, "%s: %s", on_disk->device.path, on_disk->damage);
			at->seen->warned = true;
		}
	}
	return 0;
}

/* A PV may have joined since the scan, and would then only seem to be missing. */
static bool scan_may_be_stale(const struct lvwc_label_scan *scan, const struct lvwc_vg *vg)
{
	bool unexplained = false;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		unexplained |= !pv->device && !lvwc_node_lists(pv->node, "flags", "MISSING");
	for (size_t i = 0; unexplained && i < scan->vg_count; i++)
		if (strcmp(scan->vgs[i]->id, vg->id) == 0)
			return scan->is_patched || scan->vgs[i]->seqno != vg->seqno;
	return false;
}

static int open_scanned(struct lvwc_ctx *ctx, struct lvwc_label_scan *scan, const char *name,
			bool exclusive, struct lvwc_vg **out)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	LVWC_AUTO(opening_release) struct opening opening = { .scan = scan };
	struct lvwc_reader *reader = &opening.reader;

	*reader = (struct lvwc_reader){ .ctx = ctx, .rechecks = RECHECKED_COPIES };
	reader->pool = dm_pool_create("copies", 4 * LVWC_KIB);
	if (!reader->pool)
		return lvwc_fail_memory(ctx);
	LVWC_TRY(lvwc_label_scan_find_vg(ctx, scan, name, &reader->vg_id));
	LVWC_TRY(scan->on_images ? lock_images(ctx, &opening, exclusive)
				 : lvwc_lock_vg(ctx, name, exclusive, &opening.lock));
	LVWC_TRY(read_pvs(&opening));
	if (!reader->newest_text || strcmp(reader->newest.name, name) != 0)
		return explain_absence(&opening, name);
	LVWC_TRY(lvwc_vg_from_text(ctx, reader->newest_text, reader->newest_path, &vg));
	if (strcmp(vg->name, name) != 0 || strcmp(vg->id, reader->vg_id) != 0)
		return lvwc_vg_damaged(vg, "it describes more than one volume group");

	vg->on_images = scan->on_images;
	vg->store->committable = exclusive;
	vg->store->lock = opening.lock;
	vg->store->text = reader->newest_text;
	opening.lock = NULL;
	reader->newest_text = NULL;
	memcpy(vg->store->host_system_id, scan->system_id, sizeof(scan->system_id));
	LVWC_TRY(adopt_all(&opening, vg));
	*out = vg;
	vg = NULL;
	return 0;
}

int lvwc_vg_open(struct lvwc_ctx *ctx, const char *name, enum lvwc_vg_lock lock,
		 struct lvwc_vg **out)
{
	bool exclusive = lock == LVWC_VG_EXCLUSIVE;
	bool may_rescan = ctx->locks_held == 0 && !ctx->holding_messages;
	struct lvwc_label_scan *scan;

	*out = NULL;
	LVWC_TRY(lvwc_label_scan_get(ctx, &scan));
	LVWC_TRY(open_scanned(ctx, scan, name, exclusive, out));
	if (may_rescan && *out && scan_may_be_stale(scan, *out)) {
		lvwc_vg_release(out);
		LVWC_TRY(lvwc_label_scan_renew(ctx, &scan));
		LVWC_TRY(open_scanned(ctx, scan, name, exclusive, out));
	}
	lvwc_label_scan_warn(ctx, scan);
	return 0;
}
