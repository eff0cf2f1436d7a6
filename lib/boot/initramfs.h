/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This machine's initramfs images, and the tools that make them. */
#pragma once

#include "boot/modules.h"
#include "core/context.h"

/*
 * Warns unless the running kernel's image and the newest kernel's both hold the modules. `reason`
 * opens the warning, and says why they matter.
 */
void lvwc_initramfs_warn(struct lvwc_ctx *ctx, const char *reason,
			 const struct lvwc_modules *needed);
