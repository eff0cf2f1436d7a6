/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether GRUB, which cannot read a writecache, has to read a volume. */
#ifndef LVWC_PROBE_GRUB_H
#define LVWC_PROBE_GRUB_H

#include "metadata/vg.h"

struct lvwc_grub_use {
	enum {
		LVWC_GRUB_NO_SIGN,
		LVWC_GRUB_PERHAPS,
		LVWC_GRUB_READS_IT
	} verdict;
	char evidence[512]; /* words that follow the volume's name */
};

/* `device` is the one that has the LV's data, or 0 while it is inactive. */
void lvwc_probe_grub(const struct lvwc_lv *lv, dev_t device, struct lvwc_grub_use *out);

#endif
