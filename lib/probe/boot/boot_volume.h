/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which volumes and devices the initramfs brings up. */
#pragma once

#include "core/util.h"

enum lvwc_boot_role {
	LVWC_BOOT_NONE,
	LVWC_BOOT_RESUMES,  /* Its volume group has the resume device, and no more than that. */
	LVWC_BOOT_IN_GROUP, /* Its volume group has a filesystem that the initramfs mounts. */
	LVWC_BOOT_MOUNTED,  /* It has such a filesystem itself. */
};

/* `volume` is "vg/lv", and `device` is its own, or 0 while it is inactive. */
enum lvwc_boot_role lvwc_boot_role(const char *volume, dev_t device, char *reason, size_t size);
/* Whether a filesystem that the initramfs mounts lies on the device. */
bool lvwc_boot_rests_on(dev_t device);
/* Whether a line of fstab stops the boot while that volume group lacks a PV. */
bool lvwc_boot_waits_for_group(const char *group, char *reason, size_t size);
