/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a volume and its cache did between two readings. */
#pragma once

#include "core/json.h"
#include "format/segment/status_line.h"
#include "system/device/sysfs.h"

#define LVWC_RATE_COUNT (LVWC_RATE_ORIGIN_READ_BYTES + 1)

/* Running totals, or the difference of two. */
struct lvwc_activity {
	uint64_t ms;
	bool has_io; /* for `volume` and `origin` */
	struct lvwc_io_counters volume;
	struct lvwc_io_counters origin;
	bool has_counters;
	enum lvwc_mode mode;
	uint64_t counters[LVWC_COUNTER_COUNT];
};

/* `instance` is NULL for a volume without a cache, whose origin then stays at zero. */
void lvwc_activity_read(dev_t volume, const struct lvwc_instance *instance,
			struct lvwc_activity *out);
/* Adds what happened in between. A counter that was reset counts from zero. */
void lvwc_activity_add_since(struct lvwc_activity *sum, const struct lvwc_activity *before,
			     const struct lvwc_activity *after);

/* A mapped device counts each flush as a write. Only a cache's counter lets us subtract them. */
uint64_t lvwc_activity_data_writes(const struct lvwc_activity *activity);
/* Computes a rate from a difference of two readings. Returns false when it is unknown. */
bool lvwc_activity_rate(const struct lvwc_activity *activity, enum lvwc_rate rate, double *value);
/* Adds the rate `first` and all that follow it. */
void lvwc_json_add_rates(struct json_object *object, const struct lvwc_activity *activity,
			 enum lvwc_rate first);
