/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cachevol: where it lies, the mode that follows from that, and its cost in RAM. */
#pragma once

#include "format/metadata/vg.h"
#include "format/segment/settings_table.h"

/* A cachevol, which may exist only as an intention. */
struct lvwc_cachevol {
	struct lvwc_lv *lv;        /* NULL until lvm has made it */
	char name[LVWC_NAME_SIZE]; /* without the suffix that it has while attached */
	uint64_t sectors;
	const struct lvwc_device **devices;
	size_t device_count;
	unsigned mirrors; /* the copies beyond the first */
	enum lvwc_mode mode;
};

int lvwc_cachevol_describe(struct lvwc_lv *lv, struct lvwc_cachevol *out);

/* The mode that stock LVM would load this cachevol in: unknown if a PV is missing or an image. */
int lvwc_cachevol_mode(const struct lvwc_lv *cachevol, enum lvwc_mode *mode);

/* The RAM that the kernel takes for a cache of so many blocks. */
uint64_t lvwc_index_bytes(uint64_t blocks, enum lvwc_mode mode);
/* Its extents, if it is unmirrored and all on that PV; else 0. Either may be NULL. */
uint64_t lvwc_extents_if_all_on(const struct lvwc_lv *lv, const struct lvwc_pv *pv);
