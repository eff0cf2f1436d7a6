/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a program to its end, cut off from the caller's input, descriptors, signals and locale. */
#pragma once

#include "core/context.h"

struct lvwc_child {
	int status; /* as from waitpid */
	char *output;
	char *errors;
};

/* The caller frees both texts, whatever the result. An interrupt is passed on to the child. */
int lvwc_child_run(struct lvwc_ctx *ctx, const char *path, const char *const *argv,
		   struct lvwc_child *child);
