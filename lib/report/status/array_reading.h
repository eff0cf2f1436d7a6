/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a status reading holds of the md array above a cache. Types only. */
#pragma once

#include "format/metadata/names.h"
#include "system/device/device.h"
#include "system/device/partition.h"

/* One that is out of the array, or needs a cache. It has no pointers, so a pipe can carry it. */
struct lvwc_array_side {
	char path[2 * LVWC_NAME_SIZE + 16]; /* "" when there is none, or it was not found */
	struct lvwc_volume_name name;       /* empty unless it is an LV */
	enum lvwc_side_state {
		LVWC_SIDE_IS_SOUND,
		LVWC_SIDE_HAS_NO_CACHE,
		LVWC_SIDE_HAS_ERROR,
		LVWC_SIDE_LOST_CACHE,
		LVWC_SIDE_LOST_ORIGIN,
	} state;
	char why[LVWC_DEVICE_LIST_SIZE + 64]; /* names the device, like "/dev/sda is gone" */
	dev_t member;                         /* 0 unless the array holds it */
	unsigned sector_size;
	bool is_active;
	bool is_cached;
	bool lacks_pv;   /* Its VG does. */
	bool ran_alone;  /* Its superblock is from a time without the side that the array has. */
	bool is_newer;   /* It has writes that the array lacks. */
	bool is_a_guess; /* Only its size speaks for it. */
};

struct lvwc_array_above {
	dev_t number; /* 0 when there is none */
	char path[LVWC_NODE_SIZE];
	dev_t member; /* the cached volume, or what lies between it and the array */
	uint64_t member_bytes;
	unsigned sides;
	unsigned whole_sides; /* in sync, and with nothing amiss beneath */
	bool is_stopped;
	bool drops_flushes; /* It was told that it has no write cache. */
	bool survives;      /* The whole sides have all the data. */

	struct lvwc_array_side lost;
	struct lvwc_array_side uncached;
	char rebuilding[2 * LVWC_NAME_SIZE + 16];
	unsigned rebuilt_percent;
	char shared[2 * LVWC_NAME_SIZE];  /* what another side depends on too */
	char free_device[LVWC_NODE_SIZE]; /* blank persistent memory for a new cache, or "" */
};
