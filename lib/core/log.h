/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Log lines, questions and progress: what reaches the caller while a call runs. */
#pragma once

#include "core/context.h"

void lvwc_log(struct lvwc_ctx *ctx, enum lvwc_log_level level, const char *format, ...)
	LVWC_PRINTF(3, 4);

#define lvwc_warn(ctx, ...) lvwc_log(ctx, LVWC_LOG_WARNING, __VA_ARGS__)

#define lvwc_notice(ctx, ...) lvwc_log(ctx, LVWC_LOG_NOTICE, __VA_ARGS__)

#define lvwc_verbose(ctx, ...) lvwc_log(ctx, LVWC_LOG_VERBOSE, __VA_ARGS__)

/* Keeps log lines back while a device is suspended, since the caller might write to it. */
void lvwc_hold_messages(struct lvwc_ctx *ctx);
void lvwc_release_messages(struct lvwc_ctx *ctx);

/* Asks the caller. Returns 0 for yes, and otherwise fails with -ECANCELED. */
int lvwc_confirm(struct lvwc_ctx *ctx, unsigned kinds, const char *question);

/* Fills in seconds_left from the rate, and tells the caller. */
void lvwc_report_progress(struct lvwc_ctx *ctx, struct lvwc_progress *progress);

/* Work on a known number of bytes, whose rate is the mean since its first report. */
struct lvwc_work {
	struct lvwc_progress progress;
	uint64_t started_ms;
	uint64_t reported_ms;
};

/* Reports its progress, unless that was done a moment ago and it has not finished. */
void lvwc_report_work(struct lvwc_ctx *ctx, struct lvwc_work *work, bool finished);
