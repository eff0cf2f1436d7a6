/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The end of an evacuation: looks at what is left on a device, and has that taken off it. */
#pragma once

#include "core/context.h"

/*
 * Its caches have moved to `successor`. In a test, those that are still on it count as moved. The
 * caller frees the plan.
 */
int lvwc_free_device(struct lvwc_ctx *ctx, const char *path, dev_t device, dev_t successor,
		     bool test, struct lvwc_plan **plan);
