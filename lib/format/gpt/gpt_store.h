/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a device's GPT, so that the kernel finds its partitions wherever the power is cut. */
#pragma once

#include "core/context.h"
#include "system/device/direct_io.h"
#include "system/device/partition.h"

/*
 * Stores the table that was read as `gpt` with one partition more or less. Either may be NULL, and
 * if both have one number, the one takes the place of the other in a single write.
 */
int lvwc_gpt_store(struct lvwc_ctx *ctx, struct lvwc_disk *disk, const struct lvwc_gpt *gpt,
		   const struct lvwc_partition *added, const struct lvwc_partition *deleted);
/* Until its last write, lvwc_gpt_read() still finds the partitions. */
int lvwc_gpt_erase(struct lvwc_ctx *ctx, struct lvwc_disk *disk, const struct lvwc_gpt *gpt);
