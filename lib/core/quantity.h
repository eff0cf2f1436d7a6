/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes and durations, as people type and read them. */
#pragma once

#include "core/context.h"

/* Units that may follow a number; the list ends with a NULL name, whose factor is the default. */
struct lvwc_unit {
	const char *name;
	uint64_t factor;
};

/* Parses text such as "1.5 GiB" in any case. Returns -ERANGE or -EINVAL without a message. */
int lvwc_parse_quantity(const char *text, const struct lvwc_unit *units, uint64_t *value);

/* Formats a number that is not negative with a decimal point, whatever the caller's locale. */
struct lvwc_text lvwc_decimal(double number, unsigned most_digits);
