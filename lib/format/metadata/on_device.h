/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What LVM has on a block device: by the stack beneath each PV, and by the device's label. */
#pragma once

#include "format/metadata/vg.h"
#include "system/device/raid_levels.h"

bool lvwc_pv_lies_on(const struct lvwc_pv *pv, dev_t device);
/* Whether the VG has a PV on the device. If `lv` is given, only the PVs that it uses count. */
bool lvwc_has_pv_on(const struct lvwc_vg *vg, const struct lvwc_lv *lv, dev_t device);
/* Whether it has one anywhere else, or one that is missing. */
bool lvwc_has_pv_beside(const struct lvwc_vg *vg, const struct lvwc_lv *lv, dev_t device);
/* The level of a redundant md array, if each PV of the LV lies on one; else "". */
struct lvwc_raid_level lvwc_lv_array_level(const struct lvwc_lv *lv);
/* The first disk under the LV, or 0. */
dev_t lvwc_lv_first_disk(const struct lvwc_lv *lv);
/*
 * Whether the device has left the VG but still has its older metadata, as a vgreduce that was cut
 * short leaves it. lvm lists no such PV, so no scan has it.
 */
bool lvwc_is_outdated_pv(const struct lvwc_vg *vg, const char *path);
/*
 * Whether a device that has a lost PV's UUID can be the device that was lost. Gives words that
 * follow the PV's name if its metadata speaks against that, and otherwise NULL.
 */
const char *lvwc_doubt_of_returned_pv(const struct lvwc_vg *vg, const struct lvwc_pv *pv);

#define LVWC_PV_WORDS_SIZE 320

/*
 * Reads the label of the device, or else those of its partitions. Gives whether it found a PV, and
 * words that follow the device's path, such as "is a PV of the volume group vg".
 */
bool lvwc_describe_pv_on(struct lvwc_ctx *ctx, dev_t device, char words[LVWC_PV_WORDS_SIZE]);
