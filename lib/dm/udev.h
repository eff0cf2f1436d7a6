/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device nodes: udev's when it runs, ours when it does not. */
#pragma once

#include "dm/mapping.h"

/* A series of changes that udev is waited for once. */
struct lvwc_udev {
	struct lvwc_ctx *ctx;
	uint32_t cookie;
	uint16_t flags; /* added to every device's */
	bool pending;
	bool is_silent; /* A wait was given up. */
};

void lvwc_udev_init(struct lvwc_udev *udev, struct lvwc_ctx *ctx);
/* Creates udev's cookie ahead of a suspend, because that needs files. */
int lvwc_udev_prepare(struct lvwc_udev *udev);
bool lvwc_udev_tag(struct lvwc_udev *udev, struct dm_task *task, uint16_t flags);
/* Waits for a limited time. Never call it during a suspend: udev may be reading that device. */
void lvwc_udev_wait(struct lvwc_udev *udev);
/* From now on this process tells udev of its changes, but asks for no answer. */
void lvwc_udev_stop_waiting(struct lvwc_udev *udev);

/* Makes or removes /dev/vg/lv, unless udev does. */
void lvwc_udev_link(struct lvwc_udev *udev, const struct lvwc_mapping *mapping, bool present);

/* Whether someone other than udev, which looks in after every change, has the device open. */
bool lvwc_dm_is_in_use(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device);
/* Opens the device for direct I/O, whether or not udev has made its node yet. */
int lvwc_dm_open(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, bool writable);
