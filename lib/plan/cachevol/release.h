/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Giving a partition back: its PV leaves the VG, loses its label, and then the partition goes. From
 * the first of those on no metadata names it, so a tag on the volume leads a second run to it.
 */
#pragma once

#include "plan/round.h"

/* Its PV in the volume's VG, or NULL. */
const struct lvwc_pv *lvwc_partition_pv(const struct lvwc_snapshot *snapshot,
					const struct lvwc_found_partition *partition);
/* Whether it was cut for this volume. */
bool lvwc_partition_is_own(const struct lvwc_snapshot *snapshot,
			   const struct lvwc_found_partition *partition);
/* Whether the volume has the tag for it. */
bool lvwc_partition_is_noted(const struct lvwc_snapshot *snapshot,
			     const struct lvwc_found_partition *partition);

/* Removes the cachevol that is tagged for that, after noting the partitions under it. */
int lvwc_plan_remove_cachevol(struct lvwc_round *round);
/* Gives back each partition that was noted, or cut for this volume, and has no extent in use. */
int lvwc_plan_release(struct lvwc_round *round);
/* Does the same, but leaves the devices in a list, which NULL ends. */
int lvwc_plan_release_except(struct lvwc_round *round, const struct lvwc_device *const *kept);
/*
 * The partition that a resize has left, or NULL. A release only empties it, so that no other
 * command takes its room, and a second run finds its disk. It needs LVWC_FACT_PARTITIONS.
 */
struct lvwc_found_partition *lvwc_vacated_partition(const struct lvwc_round *round);
