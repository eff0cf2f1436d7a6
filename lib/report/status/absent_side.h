/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks on the disks for what the kernel cannot tell about an array that needs repair. */
#pragma once

#include "report/status/reading.h"

/* Fills in each array's lost side and a device for its cache, as far as it can in a few seconds. */
void lvwc_find_absent_sides(struct lvwc_ctx *ctx, struct lvwc_status *status);
