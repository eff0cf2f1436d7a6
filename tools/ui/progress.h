/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows progress as a bar on a terminal, and as an occasional line anywhere else. */
#pragma once

#include <lvwc.h>

void progress_show(void *data, const struct lvwc_progress *progress);
/* Shows lines on a terminal too, for a process that shares it with others. */
void progress_use_lines(void);
/* Takes the bar off the screen, to make way for other text. */
void progress_clear(void);
