/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Asks a question whose answer may never come, as when it waits for a dying disk or for a lock. */
#pragma once

#include "core/util.h"

/*
 * Runs `ask` in a process of its own, and copies what that leaves in `answer`, which has at most
 * PIPE_BUF bytes. If that has not happened by the deadline, `answer` stays as it is.
 */
void lvwc_run_bounded(void (*ask)(void *data, void *answer), void *data, void *answer, size_t size,
		      uint64_t deadline_ms);
