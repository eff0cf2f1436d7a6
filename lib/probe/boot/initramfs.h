/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether the initramfs would still bring a volume up with a cache on it, and making it so. */
#pragma once

#include "core/context.h"
#include "probe/boot/boot_volume.h"
#include "probe/boot/findings.h"

struct lvwc_boot_cache {
	enum lvwc_boot_role role; /* of its volume */
	const dev_t *pvs;
	size_t pv_count;
	bool joins; /* One of them is not in the volume group yet. */
	bool is_mirrored;
};

/* Fills in all of `out` but the need. It lists every image, which takes seconds. */
void lvwc_initramfs_examine(struct lvwc_ctx *ctx, const struct lvwc_boot_cache *cache,
			    struct lvwc_initramfs *out);
/* Rebuilds every image, and fails if one still lacks something. */
int lvwc_initramfs_rebuild(struct lvwc_ctx *ctx, const struct lvwc_boot_cache *cache);
