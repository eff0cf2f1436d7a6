/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one device holds: its label, its metadata areas and the copies of the text in them. */
#pragma once

#include "format/metadata/area.h"
#include "format/metadata/text.h"
#include "system/device/device.h"

#define LVWC_DAMAGE_SIZE 320

/* A text that has passed its checksum. */
struct lvwc_copy {
	uint64_t size; /* 0 when there is none */
	uint32_t crc;
	struct lvwc_summary summary;
	struct lvwc_copy *next;
};

struct lvwc_pv_on_disk {
	struct lvwc_device device;
	struct stat status;
	struct lvwc_label label;
	struct lvwc_pv_area {
		struct lvwc_area area;
		bool usable;           /* its header is sound, and it is not ignored */
		struct lvwc_copy copy; /* none when it is empty or damaged */
	} areas[LVWC_MAX_AREAS];
	char damage[LVWC_DAMAGE_SIZE]; /* what is wrong, in words that follow its path */
	bool over_limit; /* it has a text too large to read, which may be the newest */
};

/* Reads many devices, and each different text once. */
struct lvwc_reader {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool; /* remembers the copies; without it, each is read */
	struct lvwc_copy *copies;
	unsigned rechecks; /* how many repeats of a text to read all the same */
	bool is_scan; /* A PV of a VG is read again under its lock, so sysfs need not be yet. */

	const char *vg_id; /* keep the newest text of this VG, unless NULL; the caller frees it */
	struct lvwc_summary newest;
	const char *newest_path;
	char *newest_text;
};

/*
 * `place` gives the path, and the partition if any. Fails only if the device cannot be opened or
 * memory runs out; damage is described in the result.
 */
int lvwc_pv_read(struct lvwc_reader *reader, const struct lvwc_device *place,
		 struct lvwc_pv_on_disk *on_disk);
/* Reads a device by itself. */
int lvwc_pv_read_path(struct lvwc_ctx *ctx, const char *path, struct lvwc_pv_on_disk *on_disk);

/* The newest copy on it, or NULL. */
const struct lvwc_copy *lvwc_pv_newest_copy(const struct lvwc_pv_on_disk *on_disk);
#define lvwc_pv_add_damage(on_disk, format, ...)                                                   \
	lvwc_append((on_disk)->damage, LVWC_DAMAGE_SIZE, "%s" format,                              \
		    (on_disk)->damage[0] ? "; " : "", __VA_ARGS__)
