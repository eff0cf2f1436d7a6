/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The only code that suspends a device. It reads both tables from the kernel and applies the
 * safeguards that the pair calls for, so that no plan can leave one out.
 */
#pragma once

#include "activate/udev.h"

/*
 * Makes the device's loaded table live. A cache that it leaves behind must prove empty while
 * suspended. On failure the old layout runs again, or the message says that it does not. Gives
 * -EAGAIN when the cache is sound, but was not empty yet.
 */
int lvwc_switch(struct lvwc_udev *udev, const struct lvwc_mapping *mapping);

/*
 * Switches to a copy of the origin's table. Stock LVM makes any table that it finds loaded live in
 * place of its own, even in a pvmove. So this one is loaded only after the proof, while suspended.
 */
int lvwc_switch_to_origin(struct lvwc_udev *udev, const struct lvwc_mapping *mapping);
/*
 * Gets a suspended device running on the layout of its live table. `origin_uuid` names the device
 * that may be running a second copy of that table.
 */
int lvwc_switch_recover(struct lvwc_udev *udev, const struct lvwc_mapping *mapping,
			const char *origin_uuid);

/* Starts a device that has a loaded writecache table and no live one. */
int lvwc_switch_start(struct lvwc_udev *udev, const struct lvwc_mapping *mapping);
