/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts and deletes partitions, in the table and in the kernel, while the others are in use. */
#pragma once

#include "core/context.h"
#include "format/gpt/standing.h"

/*
 * Each locks the device, and checks again all that the planner saw. A partition that has a GUID is
 * in the table already, and is only finished. -EAGAIN means that the room is no longer free.
 * A new one takes the place of `old`, unless that is NULL, and refuses it as a deletion would.
 */
int lvwc_partition_cut(struct lvwc_ctx *ctx, const struct lvwc_partition *partition,
		       const struct lvwc_partition *old, bool discards_cached_writes);
/* Erases the label of a PV that nothing has claimed. The caller has found it an orphan. */
int lvwc_partition_unlabel(struct lvwc_ctx *ctx, const char *path);

struct lvwc_label_mark lvwc_read_label_mark(struct lvwc_ctx *ctx, const char *path);
/* Erases its label and the superblock of each cache in it, unless it has changed since `seen`. */
int lvwc_partition_clear(struct lvwc_ctx *ctx, const char *path, struct lvwc_label_mark seen);
/* Refuses one that is open or holds anything. Our own table goes with its last partition. */
int lvwc_partition_delete(struct lvwc_ctx *ctx, const struct lvwc_partition *partition);
