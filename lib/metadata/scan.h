/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which devices are PVs, and of which volume group. Read once for each context. */
#ifndef LVWC_METADATA_SCAN_H
#define LVWC_METADATA_SCAN_H

#include "core/context.h"

struct lvwc_device {
	const char *path;
	dev_t number;         /* 0 for an image file */
	unsigned partition;   /* of a whole-disk image at `path`; 0 for all of the file or device */
	uint64_t start_bytes; /* of that partition */
	uint64_t size_bytes;
	unsigned sector_size;         /* logical; 512 for an image file */
	char pv_id[LVWC_ID_SIZE];     /* "" for a listed device that is no PV */
	char vg_name[LVWC_NAME_SIZE]; /* "" for an orphan, or a PV without a metadata area */
};

/* From --devices, or else from one run of lvm. Valid until lvwc_ctx_rescan(). */
int lvwc_scan_devices(struct lvwc_ctx *ctx, const struct lvwc_device *const **devices,
		      size_t *count);
/* The names of the volume groups on them, sorted. Valid as long. */
int lvwc_scan_vg_names(struct lvwc_ctx *ctx, const char *const **names, size_t *count);

/* Whether --devices names image files. Mixing them with block devices is refused by the scan. */
bool lvwc_scan_is_images(struct lvwc_ctx *ctx);

#endif
