/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel's answer to the "flush" message is one pass over the cache. It cannot be interrupted,
 * a suspend that meets it holds all I/O until it ends, and after a write error it may never end.
 */
#pragma once

#include "core/context.h"
#include "dm/sleepers.h"
#include "format/segment/status_line.h"

/* How long after its last write a failed pass may take to end before we call it stuck. */
#define LVWC_STUCK_AFTER_MS 3000

/*
 * Starts a pass in a process of its own. Gives a descriptor from which its result can be read as
 * an int, or -EAGAIN while another lvwc is changing the device.
 */
int lvwc_flush_pass_start(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device);

/* Sends the message in that process, and gives the result. `vg_lock` is a descriptor, or -1. */
typedef int (*lvwc_pass_fn)(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, int vg_lock);
int lvwc_flush_pass_start_with(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			       lvwc_pass_fn run, int vg_lock);
/* Only that process may call this. */
void lvwc_flush_pass_set_stalled(const struct lvwc_dm_device *device);

/* Whether lvwc has a pass running, which is quick to tell. */
bool lvwc_flush_pass_is_ours(const struct lvwc_dm_device *device);
bool lvwc_flush_pass_has_stalled(const struct lvwc_dm_device *device);
/* Looks for a pass of any program. */
enum lvwc_sighting lvwc_flush_pass_find(const struct lvwc_dm_device *device);
/* Whether one is seen. That it is not is no proof. */
bool lvwc_flush_pass_is_running(const struct lvwc_dm_device *device);

/* Keeps lvwc from starting a pass until the descriptor is closed. Gives -EAGAIN during one. */
int lvwc_flush_pass_exclude(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device);
