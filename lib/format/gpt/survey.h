/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each of our partitions on a device is used for, by all the volume groups that LVM shows. */
#pragma once

#include "format/gpt/standing.h"
#include "format/metadata/vg.h"

/* Locks each volume group in turn, so the caller must hold no lock. The pool owns the list. */
int lvwc_survey_partitions(struct lvwc_ctx *ctx, struct dm_pool *pool, dev_t disk,
			   struct lvwc_surveyed **out);
size_t lvwc_count_present_pvs(const struct lvwc_vg *vg);
