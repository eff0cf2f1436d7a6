/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An md array and its members, by sysfs. */
#pragma once

#include "core/util.h"

enum lvwc_member_state {
	LVWC_MEMBER_IN_SYNC,
	LVWC_MEMBER_REBUILDING,
	LVWC_MEMBER_SPARE, /* So is every member of an array that has not been started. */
	LVWC_MEMBER_FAULTY,
};

/* The array that has the device as a member, or 0. */
dev_t lvwc_array_holding(dev_t device);
/* The same, but the member may also be a device that lies on this one. It is put in *member. */
dev_t lvwc_array_above(dev_t device, dev_t *member);
/* Whether it holds members, but has not been started. */
bool lvwc_array_is_stopped(dev_t array);
enum lvwc_member_state lvwc_member_state(dev_t array, dev_t member);
/* Whether those of these members that are in sync have all of its data. */
bool lvwc_array_survives(dev_t array, const dev_t *members, size_t count);
