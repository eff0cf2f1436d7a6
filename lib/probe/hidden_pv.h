/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looking for a PV that LVM does not see. */
#ifndef LVWC_PROBE_HIDDEN_PV_H
#define LVWC_PROBE_HIDDEN_PV_H

#include "core/context.h"

/* Looks at every block device, whatever the filters say. 1 and its path when found, else 0. */
int lvwc_scan_find_hidden_pv(struct lvwc_ctx *ctx, const char *pv_id, char *path, size_t size);

#endif
