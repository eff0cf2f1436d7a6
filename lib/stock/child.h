/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a program to its end, cut off from the caller's input, descriptors, signals and locale. */
#ifndef LVWC_STOCK_CHILD_H
#define LVWC_STOCK_CHILD_H

#include "core/context.h"

struct lvwc_child {
	int status; /* as from waitpid */
	char *output;
	char *errors;
};

/*
 * The caller frees both texts, whatever the result. An interrupt meanwhile is passed on.
 *
 * `ending`, unless NULL, is how the whole output ends. A program that gets that far without a
 * complaint has succeeded, and is left to exit as ctx->exiting_child.
 */
int lvwc_child_run(struct lvwc_ctx *ctx, const char *path, const char *const *argv,
		   const char *ending, struct lvwc_child *child);

#endif
