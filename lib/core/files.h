/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Descriptors, small files and folders. */
#pragma once

#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "core/util.h"

#define LVWC_RUN_DIR "/run/lvwc"

struct lvwc_path {
	char text[PATH_MAX];
};

/* Formats a path. One that is too long comes out as "", which names no file. */
struct lvwc_path lvwc_path(const char *format, ...) LVWC_PRINTF(1, 2);

/* Closes the descriptor unless it is negative, and sets it to -1. Fits LVWC_AUTO. */
void lvwc_fd_release(int *fd);
/* Closes the stream unless it is NULL. Fits LVWC_AUTO. */
void lvwc_file_release(FILE **file);
/* Whether this many more files can be open at once. If not, errno says why. */
bool lvwc_can_open_files(size_t count);

/* Reads a small file without its last newline. Returns a negative errno, and sets no message. */
int lvwc_read_text(const char *path, char *buffer, size_t size);

/* Makes a folder and its parents, for root alone as LVM does. A failure shows on first use. */
void lvwc_make_folder(const char *path);

/* The paths that match a pattern, which may have braces. They come sorted. */
glob_t lvwc_glob(const char *pattern);
bool lvwc_has_match(const char *pattern);
