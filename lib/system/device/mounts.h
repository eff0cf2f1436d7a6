/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables of mounts and of swap, through libmount. */
#pragma once

#include <libmount.h>
#include <sys/types.h>

#define LVWC_MOUNTS "/proc/self/mountinfo"
#define LVWC_SWAPS "/proc/swaps"
#define LVWC_FSTAB "/etc/fstab"

/* Gives the first result of `visit` that is not 0, or -errno if the table cannot be read. */
int lvwc_each_mount(const char *table, int (*visit)(struct libmnt_fs *mount, void *data),
		    void *data);
/* The block device that is mounted over a file, or 0. */
dev_t lvwc_source_of_mount(const char *file);
