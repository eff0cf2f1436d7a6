/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an LV to its device-mapper devices, named as stock LVM names them. */
#ifndef LVWC_ACTIVATE_HOLDER_H
#define LVWC_ACTIVATE_HOLDER_H

#include "activate/dm.h"
#include "metadata/vg.h"

/*
 * The device that holds the LV's own table: its -real layer under snapshots, a thin pool's
 * -tdata, or else the one that users open. On image files there is none.
 */
int lvwc_holder_find(const struct lvwc_lv *lv, struct lvwc_dm_device *out);

/* The mode that stock LVM would load this cachevol in: unknown if a PV is missing or an image. */
int lvwc_cachevol_mode(const struct lvwc_lv *cachevol, enum lvwc_mode *mode);

#endif
