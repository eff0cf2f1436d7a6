/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which block devices count as PVs: what lvm sees, what is only a leg, and what it does not see. */
#pragma once

#include "metadata/pv_read.h"

/* The PVs that lvm sees, then the duplicates that it sets aside. The caller frees *paths. */
int lvwc_visible_pvs(struct lvwc_ctx *ctx, struct dm_pool *pool, const char ***paths,
		     size_t *count);

/* "an md array" or "a multipath device" when it is part of one, else NULL. */
const char *lvwc_leg_of(struct lvwc_ctx *ctx, const struct lvwc_pv_on_disk *on_disk);
