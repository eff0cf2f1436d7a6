/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets of kernel modules: those that a device needs, and those that an initramfs lacks. */
#pragma once

#include "core/util.h"

#define LVWC_MODULES_MAX 16
#define LVWC_MODULE_NAME_SIZE 64

struct lvwc_modules {
	size_t count;
	char names[LVWC_MODULES_MAX][LVWC_MODULE_NAME_SIZE];
};

/* Leaves out a repeat, and any name past LVWC_MODULES_MAX. "-" and "_" count as the same. */
void lvwc_modules_add(struct lvwc_modules *modules, const char *name);
/* Returns the loadable ones among dm-writecache and the drivers that lead to these PVs. */
struct lvwc_modules lvwc_modules_needed(const dev_t *pvs, size_t count);
/* Adds the loadable ones that a mirrored cachevol needs. */
void lvwc_modules_add_mirror(struct lvwc_modules *modules);
/* Returns those that have no file in `listing`, which has a path at the end of each line. */
struct lvwc_modules lvwc_modules_missing(const struct lvwc_modules *modules, const char *listing);
/* Joins the names with blanks. */
struct lvwc_words lvwc_modules_format(const struct lvwc_modules *modules);
