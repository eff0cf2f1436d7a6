/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looking for a PV that LVM does not see, whatever its filters say. */
#ifndef LVWC_PROBE_HIDDEN_PV_H
#define LVWC_PROBE_HIDDEN_PV_H

#include "metadata/vg.h"

struct lvwc_hidden_pv {
	/* From the weakest finding to the strongest. */
	enum lvwc_whereabouts {
		LVWC_PV_GONE,
		LVWC_PV_PERHAPS_INSIDE, /* something that is large enough cannot be looked into */
		LVWC_PV_INSIDE,         /* its label is in something that is not opened */
		LVWC_PV_IN_SIGHT,       /* a device or file starts with its label */
	} whereabouts;
	char place[512];   /* its path if in sight; else like "/dev/sdb, a locked LUKS device" */
	char remedy[1024]; /* unless in sight: like "open it with cryptsetup" */
};

/*
 * Searches every block device and pmem namespace; for a VG on images, those that --devices names
 * and the files beside them. Without `inside`, it looks only at the start of each.
 */
int lvwc_find_hidden_pv(const struct lvwc_vg *vg, const struct lvwc_pv *pv, bool inside,
			struct lvwc_hidden_pv *out);

#endif
