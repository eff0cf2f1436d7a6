/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds out what keeps a block device or a file busy. */
#pragma once

#include <sys/stat.h>

#include "core/context.h"

/*
 * Whether it or a partition of it is mounted, is swap, lies under another device or is open for
 * writing in another process. `text` then has words that can follow its name.
 */
bool lvwc_find_holder(const struct stat *object, char *text, size_t size);
/* Does the same for a disk whose partitions may be in use, as long as it is not itself. */
bool lvwc_find_user_of_whole(dev_t disk, char *text, size_t size);

/* Whether someone has the block device open exclusively. */
bool lvwc_is_claimed(const char *node);
/* Opens a file, or claims a block device. Gives a descriptor, or fails and names the holder. */
int lvwc_open_unused(struct lvwc_ctx *ctx, const char *path, bool writable);
