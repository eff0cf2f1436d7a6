/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/clock.h"

uint64_t lvwc_clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

uint64_t lvwc_now_ms(void)
{
	return lvwc_clock_ms(CLOCK_MONOTONIC);
}

void lvwc_sleep_ms(uint64_t milliseconds)
{
	const struct timespec span = {
		.tv_sec = (time_t)(milliseconds / 1000),
		.tv_nsec = (long)(milliseconds % 1000) * 1000000,
	};

	nanosleep(&span, NULL);
}
