/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which devices are PVs, and of which volume group. Read once for each context. */
#pragma once

#include "format/metadata/pv_read.h"

struct lvwc_scanned_pv {
	struct lvwc_pv_on_disk on_disk;
	bool is_leg; /* of an md array or a multipath device, and so no PV */
	bool warned; /* A drain opens a VG many times, and one warning is enough. */
};

struct lvwc_label_scan {
	struct dm_pool *pool;
	bool on_images;
	bool for_report;
	bool is_patched;   /* One device was read later than lvm listed the others. */
	uint64_t asked_ms; /* when the devices were listed */
	char system_id[LVWC_NAME_SIZE + 1]; /* this host's, or "" */
	struct lvwc_scanned_pv *pvs;
	const struct lvwc_device **devices;
	size_t count;
	const struct lvwc_summary **vgs; /* the newest of each VG, by name */
	size_t vg_count;
	const char **vg_names; /* each once */
	size_t vg_name_count;
	struct lvwc_label_scan *older; /* callers may still hold its devices */
};

int lvwc_label_scan_get(struct lvwc_ctx *ctx, struct lvwc_label_scan **out);
int lvwc_label_scan_renew(struct lvwc_ctx *ctx, struct lvwc_label_scan **out);
/*
 * Does for a change to one device what lvwc_ctx_rescan() does, without reading all the others.
 * `lvm_sees_it` says that lvm has just worked on it, so that no filter hides it.
 */
void lvwc_label_scan_update(struct lvwc_ctx *ctx, const char *path, bool lvm_sees_it);
/*
 * Gives a context that has no scan one that may do without running lvm. It must end with the
 * report, so that no change rests on it: the second function fits LVWC_AUTO.
 */
int lvwc_report_scan_begin(struct lvwc_ctx *ctx);
void lvwc_report_scan_end(struct lvwc_ctx **ctx);
/* The UUID of the one VG that the name stands for. */
int lvwc_label_scan_find_vg(struct lvwc_ctx *ctx, const struct lvwc_label_scan *scan,
			    const char *name, const char **id);
/* Warns of each damaged device that cannot be told to belong to any VG. */
void lvwc_label_scan_warn(struct lvwc_ctx *ctx, struct lvwc_label_scan *scan);

/* Finds the PV that is this block device, or NULL. It is valid until lvwc_ctx_rescan(). */
int lvwc_scan_find_pv(struct lvwc_ctx *ctx, dev_t number, const struct lvwc_device **pv);
/* Lists the names of the volume groups in order. It too is valid until lvwc_ctx_rescan(). */
int lvwc_scan_vg_names(struct lvwc_ctx *ctx, const char *const **names, size_t *count);

/* Whether --devices names image files. Mixing them with block devices is refused by the scan. */
bool lvwc_scan_is_images(struct lvwc_ctx *ctx);
