/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The only place that runs lvm. It refuses to while the context holds a lock. */
#ifndef LVWC_STOCK_STOCK_H
#define LVWC_STOCK_STOCK_H

#include "core/context.h"

/*
 * Runs `lvm ARGS`, with those of the context's options that the command takes and no input.
 * `args` ends with NULL. On success, *output (if asked for; the caller frees it) has its standard
 * output and its warnings are logged. On failure the error quotes what it said.
 */
int lvwc_stock_run(struct lvwc_ctx *ctx, const char *const *args, char **output);

#endif
