/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a volume would still come up at boot with a cache on it. */
#pragma once

#include "core/context.h"

/*
 * If the initramfs activates `volume` ("vg/lv") and lacks a module that a cache on `cache_pvs`
 * needs, warns with the command that fixes it. It activates every volume group under /, /usr and
 * the resume device. For such a volume this takes seconds; for any other, a few system calls.
 *
 * `device` is the volume's own, or 0 while it is inactive. `cache_pvs` may also name a device that
 * is stacked on them.
 */
void lvwc_probe_warn_boot(struct lvwc_ctx *ctx, const char *volume, dev_t device,
			  const dev_t *cache_pvs, size_t count);
