/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables of mounts and of swap, through libmount. */
#pragma once

#include <libmount.h>

#include "core/util.h"

#define LVWC_MOUNTS "/proc/self/mountinfo"
#define LVWC_SWAPS "/proc/swaps"
#define LVWC_FSTAB "/etc/fstab"

/* A loop over the lines of a table. Start it with only `path` set. */
struct lvwc_mounts {
	const char *path;
	struct libmnt_fs *line;
	int error; /* -errno if the table cannot be read */
	struct libmnt_table *table;
	struct libmnt_iter *place;
};

bool lvwc_mounts_next(struct lvwc_mounts *loop);
void lvwc_mounts_release(struct lvwc_mounts *loop);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `at` */
#define lvwc_foreach_mount(at, file)                                                               \
	for (LVWC_AUTO(lvwc_mounts_release) struct lvwc_mounts at = { .path = file };              \
	     lvwc_mounts_next(&at);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The block device that is mounted over a file, or 0. */
dev_t lvwc_source_of_mount(const char *file);
