/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Planning to empty a cache, whether its volume is active or not. */
#pragma once

#include "plan/round.h"

/*
 * Plans until the running cache holds so little that a suspend may write the rest. If `lasting`,
 * the metadata says so meanwhile, and the drain goes on after a reboot.
 */
int lvwc_plan_drain(struct lvwc_round *round, bool lasting);
/* Drains a running cache in that way, and empties an inactive one on its device. */
int lvwc_plan_empty(struct lvwc_round *round, bool lasting);
/* Refuses to empty a cache into an origin that lacks a PV. Only a rescue tries that. */
int lvwc_check_origin_present(struct lvwc_round *round);
/* Plans copying an inactive cache's blocks to the origin, and then erasing it. */
int lvwc_plan_write_back(struct lvwc_round *round, uint64_t blocks);
