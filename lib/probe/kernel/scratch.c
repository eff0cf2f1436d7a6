/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/kernel/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/files.h"
#include "format/metadata/lock.h"
#include "format/metadata/pv_read.h"
#include "system/device/direct_io.h"
#include "system/device/holder.h"

static bool is_blank(struct lvwc_ctx *ctx, const char *path)
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	LVWC_AUTO(lvwc_free_release) char *head = malloc(LVWC_MIB);
	int fd = lvwc_open_unused(ctx, path, false);

	return fd >= 0 && lvwc_disk_adopt(&disk, fd) == 0 && head &&
	       lvwc_disk_read(&disk, 0, head, LVWC_MIB) == 0 && head[0] == 0 &&
	       memcmp(head, head + 1, LVWC_MIB - 1) == 0;
}

/* LVM uses nothing between the sectors that may have the label and the end of the first page. */
static bool find_after_label(const struct lvwc_label *label, uint64_t page, uint64_t bytes,
			     struct lvwc_scratch *out)
{
	for (size_t i = 0; i < label->area_count; i++)
		if (label->areas[i].start < page)
			return false;
	out->start = page - bytes;
	return bytes + LVWC_LABEL_SPAN <= page && (label->area_count || page == 4 * LVWC_KIB);
}

/* Larger sectors do not fit there, so they go where LVM would write its next text. */
static bool find_in_ring(const struct lvwc_area *area, uint64_t page, uint64_t bytes,
			 struct lvwc_scratch *out)
{
	uint64_t next;
	uint64_t end;

	/* With this much room, either the part before the ring's end or the part after it does. */
	if (area->span.start % page || !lvwc_area_place(area, 2 * (bytes + 2 * page), &next))
		return false;
	end = (next + bytes + page - 1) / page * page;
	if (end > area->span.size)
		end = (LVWC_SECTOR + bytes + page - 1) / page * page;
	out->start = area->span.start + end - bytes;
	return true;
}

static bool read_pv(struct lvwc_ctx *ctx, const char *path, struct lvwc_pv_on_disk *pv)
{
	return lvwc_pv_read_path(ctx, path, pv) == 0 && !pv->damage[0] && pv->device.dax &&
	       !pv->device.read_only;
}

static bool search(struct lvwc_ctx *ctx, const char *path, bool may_be_blank,
		   struct lvwc_scratch *out)
{
	const uint64_t page = (uint64_t)getpagesize();
	const struct lvwc_copy *text;
	struct lvwc_pv_on_disk pv;
	uint64_t bytes;

	if (!read_pv(ctx, path, &pv))
		return false;
	out->device = pv.device.number;
	out->block_size = pv.device.sector_size;
	bytes = (uint64_t)LVWC_SCRATCH_BLOCKS * out->block_size;
	if (!pv.device.pv_id[0]) {
		/* This is never the first sector, which could be taken for a signature. */
		out->start = (bytes / page + 1) * page - bytes;
		return may_be_blank && is_blank(ctx, path);
	}
	if (find_after_label(&pv.label, page, bytes, out))
		return true;
	text = lvwc_pv_newest_copy(&pv);
	if (text && !ctx->locks_held) {
		out->vg_lock = lvwc_lock_vg_for_handing_on(ctx, text->summary.name);
		if (out->vg_lock < 0 || !read_pv(ctx, path, &pv))
			return false;
	}
	return text && pv.areas[0].usable && find_in_ring(&pv.areas[0].area, page, bytes, out);
}

bool lvwc_find_scratch(struct lvwc_ctx *ctx, const char *path, bool may_be_blank,
		       struct lvwc_scratch *out)
{
	*out = (struct lvwc_scratch){ .vg_lock = -1 };
	if (search(ctx, path, may_be_blank, out))
		return true;
	lvwc_fd_release(&out->vg_lock);
	return false;
}
