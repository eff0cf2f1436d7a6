/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rows of a report, from our own reading of the metadata and the kernel. */
#pragma once

#include "report/lvs/request.h"

struct lvwc_inventory {
	struct dm_list rows;     /* of lvwc_row: what the request lists */
	struct dm_list caches;   /* of lvwc_row: every LV with a cache in the VGs that were read */
	bool differs_from_stock; /* stock lvs has special rules for something in these VGs */
	int failure;             /* the error of a VG or LV that could not be read, or 0 */
	char failures[LVWC_MESSAGE_SIZE];
	struct lvwc_status *status; /* only if the health is asked for */
	struct lvwc_vg **vgs;
	size_t vg_count;
};

/* Goes on past a VG or LV that cannot be read. It holds no lock when it returns. */
int lvwc_inventory_read(struct lvwc_lvs_request *request, struct lvwc_inventory *inventory);
void lvwc_inventory_release(struct lvwc_inventory *inventory);
