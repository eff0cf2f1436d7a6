/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the time, and waiting. */
#pragma once

#include <time.h>

#include "core/util.h"

uint64_t lvwc_clock_ms(clockid_t clock);
uint64_t lvwc_now_ms(void); /* monotonic */

void lvwc_sleep_ms(uint64_t milliseconds); /* a signal ends it early */
