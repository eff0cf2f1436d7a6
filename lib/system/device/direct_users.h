/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks for direct I/O on a filesystem, which may be in sectors smaller than its blocks. */
#pragma once

#include "core/util.h"

/*
 * Says who uses direct I/O on the open device or in its filesystem, or why that cannot be told, in
 * words that can follow "because". It gives "" only after it has seen every process.
 */
void lvwc_find_direct_io(dev_t device, char *reason, size_t size);
/* If that time of day lies within the last minute, only the processes that began after it count. */
void lvwc_find_new_direct_io(dev_t device, uint64_t since_ms, char *reason, size_t size);
