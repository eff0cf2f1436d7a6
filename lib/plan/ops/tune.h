/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changing the settings of a cache, in the metadata and in the kernel. */
#pragma once

#include "plan/round.h"

/* Before a failed instance is renewed, refuses a device that still fails, unless forced. */
void lvwc_plan_prove_repair(struct lvwc_round *round);

int lvwc_plan_tune(struct lvwc_round *round);

/* For a volume that has the right cachevol: applies the requested settings, and finishes up. */
int lvwc_plan_keep_cachevol(struct lvwc_round *round);

enum lvwc_reload {
	LVWC_RELOAD_IF_NEEDED,
	LVWC_RELOAD_ALWAYS,
	/* This one also gives a temporary device its proper permission and links. */
	LVWC_RELOAD_FOR_USERS,
};

/* Brings a cached volume's metadata, and its table if it is active, to these settings. */
int lvwc_plan_settings(struct lvwc_round *round, const struct lvwc_settings *wanted,
		       enum lvwc_reload when);
/* Checks, or plans, what must come before the running cache is reloaded in that mode. */
int lvwc_plan_for_suspend(struct lvwc_round *round, enum lvwc_mode mode);
