/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Descriptors, small files and folders. */
#pragma once

#include "core/util.h"

/* For LVWC_AUTO: a descriptor that is negative when closed. */
void lvwc_fd_release(int *fd);

/* The start of a small file, without the final newline. Negative errno; sets no message. */
int lvwc_read_text(const char *path, char *buffer, size_t size);

/* Makes it and its parents, for root alone as LVM does. A failure shows when it is used. */
void lvwc_make_folder(const char *path);
