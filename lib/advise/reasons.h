/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the rules for volumes with and without a cache share: the wording, and a cache's size. */
#pragma once

#include "advise/subject.h"
#include "core/quantity.h"

#define STREAM_REQUEST_BYTES (256 * LVWC_KIB)
#define LEAST_WRITE_SHARE 0.25 /* of the time spent waiting */
#define LEAST_GAIN 2
#define ALL_THE_TIME 0.8
#define SECONDS_HELD 60 /* of the peak write rate */

#define NUMBER(value) lvwc_decimal(value, (value) < 1 ? 2 : (value) < 10 ? 1 : 0).text
#define PERCENT(share) lvwc_decimal(100 * (share), 0).text
#define SIZE(bytes) lvwc_format_size((uint64_t)(bytes)).text

/* Adds "lvwc ARGUMENTS VG/LV" to the command. */
#define RECOMMEND(advice, format, ...)                                                             \
	lvwc_append((advice)->command, sizeof((advice)->command), "lvwc " format " %s",            \
		    ##__VA_ARGS__, (advice)->subject.volume)

/* Gives 0 for a whole of 0. */
double lvwc_ratio(uint64_t part, uint64_t whole);

void lvwc_because(struct lvwc_advice *advice, const char *format, ...) LVWC_PRINTF(2, 3);
void lvwc_conclude(struct lvwc_advice *advice, enum lvwc_verdict verdict, const char *pattern,
		   const char *summary);

/* Rounds up to a power of two, within the volume's size, the RAM and the room on the device. */
uint64_t lvwc_choose_size(struct lvwc_advice *advice, uint64_t wanted, uint32_t block_size);

/* The options that make a cache of that size in the subject's place. It says why there. */
struct lvwc_words lvwc_choose_place(struct lvwc_advice *advice, uint64_t bytes);
