/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the commands of stock lvm. It refuses to while the context holds a lock. */
#pragma once

#include "core/context.h"

/*
 * Runs `lvm ARGS`, with those of the context's options that the command takes and no input. `args`
 * ends with NULL; a "--config" in it is merged over the context's. *output, if asked for, has its
 * standard output, or NULL if it never ran; the caller frees it, after a failure too. On success
 * its warnings are logged, and on failure the error quotes what it said.
 */
int lvwc_stock_run(struct lvwc_ctx *ctx, const char *const *args, char **output);
/* Runs lvm like lvwc_stock_run(), but the caller gets and frees stderr, which is not logged. */
int lvwc_stock_capture(struct lvwc_ctx *ctx, const char *const *args, char **output, char **errors);
/* Logs each line of that as a warning. */
void lvwc_stock_warn(struct lvwc_ctx *ctx, const char *errors);
