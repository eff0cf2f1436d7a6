/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A resized cachevol may need the extents of the old one. The cache then moves twice: first to an
 * interim cachevol of one extent, which keeps its settings and its sector size in place meanwhile.
 */
#pragma once

#include "plan/cachevol/allocate.h"

/* Adds the devices and stripes of the present cachevol, or those that an interim one recalls. */
int lvwc_allocation_add_present_devices(struct lvwc_round *round,
					struct lvwc_allocation *allocation);
/* The PV of the old partition, if the new one is to take its place; else NULL. */
const struct lvwc_pv *lvwc_pv_in_the_way(const struct lvwc_snapshot *now,
					 const struct lvwc_allocation *final);
/* The PV that can spare an extent for an interim cachevol, or NULL. */
const struct lvwc_pv *lvwc_pv_for_interim(struct lvwc_round *round,
					  const struct lvwc_allocation *final,
					  const struct lvwc_settings *settings);
/* Plans making an interim cachevol on the way to `final`, which ends the round. */
int lvwc_plan_interim(struct lvwc_round *round, const struct lvwc_allocation *final,
		      const struct lvwc_settings *settings);
