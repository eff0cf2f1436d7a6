/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that give a PV or a partition back, in their order. Each operation plans them here. */
#pragma once

#include "plan/round.h"

/* `partition` is the one that the device is, or NULL. */
void lvwc_add_vgreduce(struct lvwc_round *round, const char *vg, const struct lvwc_device *device,
		       struct lvwc_found_partition *partition);
/* Without --force, lvm refuses a PV that belongs to any VG. */
void lvwc_add_pvremove(struct lvwc_round *round, const struct lvwc_device *device,
		       struct lvwc_found_partition *partition);
/* Takes its line out of the devices file, if it has one, whether or not that file is in use. */
void lvwc_add_unlisting(struct lvwc_round *round, struct lvwc_found_partition *partition);
void lvwc_add_deletion(struct lvwc_round *round, struct lvwc_found_partition *partition);
