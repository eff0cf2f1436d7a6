/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Examines the devices under each running cache. */
#pragma once

#include "status/reading.h"

/* Examines the devices under each cache. */
int lvwc_status_read_hardware(struct lvwc_ctx *ctx, struct lvwc_status *status);
