/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A new cachevol may need the extents of the old one. The cache then moves twice: first to a
 * bridge of one extent, which keeps its settings and sector size in place meanwhile.
 */
#pragma once

#include "convert/order.h"

bool lvwc_is_bridge(const struct lvwc_lv *lv);
/* The devices and stripes of the present cachevol or, for a bridge, of the one before it. */
int lvwc_order_same_devices(struct lvwc_job *job, struct lvwc_order *order);
/* Plans making a bridge towards `final`. */
int lvwc_plan_bridge(struct lvwc_job *job, const struct lvwc_order *final,
		     const struct lvwc_settings *settings);
