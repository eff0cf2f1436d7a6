/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes and durations, as people type and read them. */
#pragma once

#include "core/util.h"

/* Units that may follow a number; the list ends with a NULL name, whose factor is the default. */
struct lvwc_unit {
	const char *name;
	uint64_t factor;
};

/* "1.5 GiB" and the like, ignoring case. -ERANGE on overflow, else -EINVAL; sets no message. */
int lvwc_parse_quantity(const char *text, const struct lvwc_unit *units, uint64_t *value);
