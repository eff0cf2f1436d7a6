/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the time, and waiting. */
#pragma once

#include "core/util.h"

uint64_t lvwc_now_ms(void); /* monotonic */

void lvwc_sleep_ms(uint64_t milliseconds); /* a signal ends it early */
