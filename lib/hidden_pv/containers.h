/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The formats that can have a whole block device inside them, which shows only once opened. */
#pragma once

#include "core/util.h"

#define LVWC_CONTAINER_HEAD_BYTES (8 * LVWC_KIB)

struct lvwc_container {
	const char *what;   /* "a locked LUKS device" */
	const char *remedy; /* "open it with cryptsetup" */
	enum {
		LVWC_HOLDS_ITS_SIZE,
		LVWC_HOLDS_WITH_OTHERS, /* as much as all such devices together */
		LVWC_HOLDS_ANY_SIZE,    /* it is thin or compressed */
	} capacity;
};

/* By libblkid's TYPE. NULL for what is no container. */
const struct lvwc_container *lvwc_container_by_type(const char *type);
/* For those that libblkid does not know. */
const struct lvwc_container *lvwc_container_by_magic(const uint8_t head[LVWC_CONTAINER_HEAD_BYTES]);
