/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A flush pass that is watched. A sorted one makes other commands wait at the VG's lock, before
 * they suspend the volume.
 */
#pragma once

#include "core/context.h"
#include "format/segment/status_line.h"
#include "system/device/device.h"

/*
 * Works like lvwc_flush_pass_start(). Its processes keep copies of `vg_lock` until the pass ends,
 * even if they are killed, so the caller closes its own at once. -1 keeps nobody out.
 */
int lvwc_sorted_pass_start(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, int vg_lock);

/*
 * In ssd mode a pass frees its blocks only at its end, and a write to one of them needs a free one.
 * None can run out while at most half of the cache is in use, or if it stops caching at that point.
 */
bool lvwc_pass_may_hold_writes(const struct lvwc_instance *instance);
/* Whether a writer could bring it to that point before the pass's process has looked again. */
bool lvwc_pass_must_stop_caching(const struct lvwc_instance *instance);
/* Starts a pass in ssd mode, with no lock. Its process stops the caching if it comes to that. */
int lvwc_ssd_pass_start(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device);
/* Sends "cleaner". No other lvwc may be changing the device. */
int lvwc_stop_caching(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
		      const struct lvwc_instance *instance);

/* Gives 1 if the VG has an active snapshot or pool, for which dmeventd may need the lock. */
int lvwc_vg_may_need_extending(struct lvwc_ctx *ctx, const char *vg);
