/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The devices beneath one side of a cache that are gone or offline. */
#pragma once

#include "core/context.h"
#include "system/device/device.h"

#define LVWC_MOST_LOST_DEVICES 8

struct lvwc_outage {
	bool is_dead; /* Otherwise each lost device is a leg or a path that others stand in for. */
	size_t count;
	struct lvwc_lost_device {
		char path[LVWC_NAME_SIZE + 16]; /* the last that it had */
		const char *state;              /* "gone", "offline" or "dead" */
	} lost[LVWC_MOST_LOST_DEVICES];
	char words[LVWC_DEVICE_LIST_SIZE]; /* such as "/dev/sda is gone and /dev/sdb is offline" */
};

/* What to do about a side that is out of reach. */
struct lvwc_words lvwc_way_out_of_outage(enum lvwc_side side, const char *volume);
