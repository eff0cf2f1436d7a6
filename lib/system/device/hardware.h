/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether two block devices would be lost together. */
#pragma once

#include "system/device/partition.h"

/*
 * Names a disk, an NVMe drive or an NVDIMM that is beneath both, such as "sda" or "nmem0".
 * Gives false if there is none.
 */
bool lvwc_find_shared_hardware(dev_t one, dev_t other, char name[LVWC_NODE_SIZE]);
