/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the probes of hibernation and of the initramfs find. Types only. */
#pragma once

#include "core/util.h"

#define LVWC_RESUME_NAME_SIZE 384

/* Each text names a resume device and how it was chosen, or is "". */
struct lvwc_hibernation {
	char held[LVWC_RESUME_NAME_SIZE];      /* one that lies on the volume */
	char absent[LVWC_RESUME_NAME_SIZE];    /* one that is not there, and so may lie anywhere */
	char unguarded[LVWC_RESUME_NAME_SIZE]; /* any, if nothing empties the caches first */
};

struct lvwc_initramfs {
	char need[3 * LVWC_NAME_SIZE]; /* such as "vg/root holds /"; "" if it has no part in this */
	bool only_fstab_waits; /* The need is that of a later mount, and the cache is on CXL. */
	const char *generator; /* NULL when the images cannot be examined */
	char obstacle[1024];   /* what no rebuild mends, with the way out; or "" */
	char lack[512];        /* why it has to be rebuilt, or "" */
	bool has_devices_file; /* It sees only the PVs that existed when it was built. */
};
