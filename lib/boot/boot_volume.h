/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether the initramfs would still bring a volume up with a cache on it. */
#pragma once

#include "core/context.h"

/*
 * Whether the initramfs activates `volume` ("vg/lv"), as it does every volume group under /, /usr
 * and the resume device. `device` is the volume's own, or 0 while it is inactive.
 */
bool lvwc_boot_needs_volume(const char *volume, dev_t device, char *reason, size_t size);
/*
 * Warns if the initramfs of the running kernel, or of the newest one, lacks a module for a cache on
 * these PVs. The warning starts with `reason` and ends with the fix. This takes seconds.
 */
void lvwc_boot_warn_of_modules(struct lvwc_ctx *ctx, const char *reason, const dev_t *cache_pvs,
			       size_t pv_count);
