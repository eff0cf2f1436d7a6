/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running writecache tables that LVM did not make. */
#pragma once

#include "core/text.h"

/* Names the mappings with such a cache on the device, and then NULL. Only root can see them. */
int lvwc_other_caches_on(struct lvwc_ctx *ctx, struct dm_pool *pool, dev_t device,
			 const char *const **names);
/* Whether the device is a mapping of LVM's. */
bool lvwc_device_is_lvms(dev_t device);
