/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a device's GPT, and finds its partitions in the kernel. */
#pragma once

#include "core/context.h"
#include "system/device/partition.h"

/* These are stored: the type of our partitions, and what precedes the owner in their names. */
#define LVWC_PARTITION_TYPE "108fb24f-ae25-4cce-92bd-795c41fb8b94"
#define LVWC_PARTITION_PREFIX "lvwc"

/* The table is read even if only one of its two copies is left. */
int lvwc_gpt_read(struct lvwc_ctx *ctx, dev_t disk, struct lvwc_gpt *out);
/* Whether it has partitions, and all of them are ours. */
bool lvwc_gpt_is_ours(const struct lvwc_gpt *gpt);
const struct lvwc_partition *lvwc_gpt_find(const struct lvwc_gpt *gpt, const char *guid);

/* Whether the kernel would make devices of its partitions. */
bool lvwc_takes_partitions(dev_t device);
/* The kernel's device with that partition's number and bounds, or 0. */
dev_t lvwc_partition_device(const struct lvwc_partition *partition);
/* The entry for which the kernel has that device, or NULL. */
const struct lvwc_partition *lvwc_gpt_entry_of(const struct lvwc_gpt *gpt, dev_t device);
/* Fills in all but its use and the link to the next. */
void lvwc_partition_describe(const struct lvwc_gpt *gpt, const struct lvwc_partition *partition,
			     struct lvwc_found_partition *out);
