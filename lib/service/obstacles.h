/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What keeps the writeback service from a cache. Each check fails with the reason. */
#pragma once

#include "format/segment/status_line.h"
#include "service/deep_queue.h"
#include "system/device/device.h"

/* Of any sorting. `has_failed` tells of an earlier error, whose flag a refresh has cleared. */
int lvwc_check_may_sort(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			const struct lvwc_instance *instance, bool has_failed);
/* Of a deep queue, besides those and the settings of the disks. */
int lvwc_check_may_deepen(struct lvwc_ctx *ctx, const struct lvwc_instance *instance,
			  const struct lvwc_queues *queues);
/* Whether the table must first be reloaded with nofua. */
bool lvwc_forces_writes(const struct lvwc_instance *instance);
