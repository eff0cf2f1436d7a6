/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the frames of status --watch, and keeps the history that their charts show. */
#ifndef LVWC_TOOLS_WATCH_H
#define LVWC_TOOLS_WATCH_H

#include "ui/screen.h"

struct watch {
	struct screen screen;
	uint64_t interval_ms;
	struct track *tracks;
};

void watch_draw_frame(struct watch *watch, const struct lvwc_status *status);
void watch_release(struct watch *watch);

#endif
