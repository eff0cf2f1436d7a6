/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The superblock that makes a volume a side of a redundant md array. */
#pragma once

#include "format/contents/volume_io.h"
#include "system/device/findings.h"

/* A volume without one is no error: `out->is_side` is false. */
int lvwc_md_superblock_read(struct lvwc_volume *volume, struct lvwc_md_superblock *out);

/*
 * Makes md refuse the volume, and syncs, so that it can only be added as a new side. All else stays
 * as it is, and "mdadm --assemble --update=" with `out->update` takes the mark off.
 */
int lvwc_md_superblock_mark_stale(struct lvwc_volume *volume, struct lvwc_md_superblock *out);
