/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the frames of status --watch, and keeps the history that their charts show. */
#pragma once

#include "cli/cli.h"
#include "ui/screen.h"

struct watch {
	struct cli *cli;
	struct screen screen;
	uint64_t interval_ms;
	struct track *tracks;
};

void watch_draw_frame(struct watch *watch, const struct lvwc_status *status);
