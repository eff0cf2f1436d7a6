/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* After the watch, finds out what the counters of a cached volume do not show. */
#pragma once

#include "advise/subject.h"
#include "system/device/device.h"

/* What cannot be found out is left unknown. */
void lvwc_examine_cache(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			struct lvwc_advice *advice);
