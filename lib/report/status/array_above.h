/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the md array that has a cached volume as one of its sides. */
#pragma once

#include "report/status/reading.h"

/* This asks only the kernel. */
void lvwc_read_array_above(struct lvwc_ctx *ctx, struct lvwc_cache_status *cache);
/* Describes an active volume. */
void lvwc_describe_side(struct lvwc_ctx *ctx, dev_t device, struct lvwc_array_side *side);
/* Whether it is short of a side that is not being rebuilt. */
bool lvwc_array_lacks_side(const struct lvwc_array_above *array);
