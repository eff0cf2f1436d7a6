/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The time in which a device is suspended. It may be the root volume, or swap. */
#ifndef LVWC_ACTIVATE_CRITICAL_H
#define LVWC_ACTIVATE_CRITICAL_H

#include "core/context.h"

struct lvwc_critical {
	struct lvwc_ctx *ctx;
	sigset_t signals;
	char oom_score[16];
	bool unlock_memory;
};

/* Holds signals and messages, locks memory, and steps out of the OOM killer's reach. */
void lvwc_critical_enter(struct lvwc_critical *critical, struct lvwc_ctx *ctx);
void lvwc_critical_leave(struct lvwc_critical *critical);

#endif
