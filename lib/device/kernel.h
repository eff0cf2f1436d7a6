/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Faults of a kernel that the version of its target does not show. */
#pragma once

#include <stdbool.h>

/*
 * From Linux 6.0, a read in pmem mode that meets cached blocks, then uncached ones, and then cached
 * ones again leaves the end of its buffer unfilled. 7.4 has the fix, and the stable series got it
 * in November 2026. The arguments are those fields of uname(2).
 */
bool lvwc_kernel_misreads_pmem(const char *release, const char *version);
bool lvwc_running_kernel_misreads_pmem(void);
