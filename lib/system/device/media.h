/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What kind of storage a device is. */
#pragma once

#include "core/context.h"
#include "system/device/findings.h"

int lvwc_probe_media(struct lvwc_ctx *ctx, dev_t device, struct lvwc_media *out);
bool lvwc_is_in_memory(const char *path);
/* Finds the block device that a user has named for a cache. */
int lvwc_cache_device_number(struct lvwc_ctx *ctx, const char *path, dev_t *out);
