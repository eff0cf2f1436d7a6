/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a volume would still come up at boot with a cache on it. */
#ifndef LVWC_PROBE_BOOT_H
#define LVWC_PROBE_BOOT_H

#include "core/context.h"

/*
 * If the initramfs has to activate `device` (it is under /, /usr or the resume device) and lacks a
 * module that a cache on `cache_pvs` needs, warns with the command that fixes it.
 */
void lvwc_probe_warn_boot(struct lvwc_ctx *ctx, const char *volume, dev_t device,
			  const dev_t *cache_pvs, size_t count);

#endif
