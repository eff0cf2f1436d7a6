/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A writecache on a device that no metadata describes, as dmsetup makes one. */
#pragma once

#include "core/context.h"
#include "device/findings.h"

/*
 * Finds the first dirty cache that begins in the first 16 MiB of the device or of a partition.
 * Fails if that cannot be read, or if a cache there is too damaged to count.
 */
int lvwc_probe_stray_cache(struct lvwc_ctx *ctx, dev_t device, struct lvwc_stray_cache *out);
