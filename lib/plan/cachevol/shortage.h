/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The commands that make room on a PV that the caches of several volumes fill. */
#pragma once

#include "plan/round.h"

/* Adds to the error the commands that free so many more extents, if shrinking caches can. */
void lvwc_add_commands_to_free(struct lvwc_round *round, const struct lvwc_pv *pv,
			       uint64_t extents);
