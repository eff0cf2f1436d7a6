/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that a planner knows: one volume in the metadata and in the kernel, under its VG's lock. */
#pragma once

#include "dm/mapping.h"
#include "format/segment/status_line.h"
#include "plan/device_facts.h"
#include "plan/facts.h"
#include "system/device/outage.h"

struct lvwc_returned;
struct lvwc_step;

/* A device-mapper device that has to do with the volume. */
struct lvwc_mapped {
	struct lvwc_dm_device dm;
	bool udev_has_left;                 /* Its open count is not due to a probe by udev. */
	struct lvwc_table_line left_loaded; /* Only a dry run reads a killed command's table. */
	struct lvwc_mapped *next;
};

struct lvwc_snapshot {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;  /* for all that is gathered or planned */
	struct lvwc_vg *vg;    /* NULL for an operation that asks the kernel alone */
	struct lvwc_lv *named; /* the LV as users know it; NULL before it is created */
	struct lvwc_lv *lv;    /* the one that has or gets the cache: a thin pool's data */
	enum lvwc_role role;
	char volume[2 * LVWC_NAME_SIZE]; /* "vg/lv", for messages */
	char fresh_id[LVWC_ID_SIZE];     /* a UUID for a new origin */

	bool cached; /* The metadata has a cache. The next four members hold only then. */
	struct lvwc_lv *origin;
	struct lvwc_lv *cachevol;
	struct lvwc_settings settings;
	enum lvwc_mode mode;

	bool has_kernel; /* Device-mapper is there, and the PVs are not image files. */
	struct lvwc_mapped *mapped;
	/* The next three are never NULL, but need not exist. */
	const struct lvwc_dm_device *device; /* the one that has or gets the writecache table */
	const struct lvwc_dm_device *origin_device;
	const struct lvwc_dm_device *cache_device; /* that of the cachevol in the metadata */

	bool active;
	bool active_for_users; /* So is the device of the snapshot origin or thin pool above it. */
	bool temporary;        /* It is active only because lvwc needed it. */
	bool is_dax;
	bool raid_is_busy; /* Its table or its origin's would start a rebuild or reshape again. */
	unsigned sector_size;    /* of the active device */
	uint64_t mapped_sectors; /* the size of the origin's extents in the kernel */

	struct lvwc_instance instance;
	bool running; /* The live table is a writecache. The rest of this group holds only then. */
	bool draining;
	bool origin_rotates;
	bool flush_pass; /* One may be running, or writeback may be stuck. */
	char failed_device[LVWC_DEVICE_LIST_SIZE]; /* if the instance has failed */
	bool cache_is_live;              /* It runs on the cachevol that the metadata names. */
	struct lvwc_outage cache_outage; /* This and the next two hold only then. */
	struct lvwc_outage origin_outage;
	struct lvwc_returned *returned;

	struct lvwc_facts facts;
	struct lvwc_device_facts on_device; /* This is all that an operation on a device has. */

	/* Only a dry run uses these. */
	const struct lvwc_step *loaded;
	struct lvwc_dm_device nowhere; /* It takes the changes to a device that does not exist. */
	bool size_is_a_guess;
};

/* Fills in what the metadata says about the LV. */
int lvwc_snapshot_set_lv(struct lvwc_snapshot *snapshot, struct lvwc_lv *lv);
/* Adds a device to the list if it exists, or renews its entry. */
int lvwc_snapshot_add_device(struct lvwc_snapshot *snapshot, const struct lvwc_dm_device *device);
/* Finds the origin's and the cache's devices in the list, and what follows from them. */
void lvwc_snapshot_link_devices(struct lvwc_snapshot *snapshot);

/* These never give NULL: a device that is not in the list does not exist. */
const struct lvwc_dm_device *lvwc_device_by_uuid(const struct lvwc_snapshot *snapshot,
						 const char *uuid);
const struct lvwc_dm_device *lvwc_device_by_number(const struct lvwc_snapshot *snapshot,
						   dev_t number);
/* The device that has the LV's own table, whatever its UUID ends in. */
const struct lvwc_dm_device *lvwc_device_of_lv(const struct lvwc_snapshot *snapshot,
					       const struct lvwc_lv *lv);

/* The LV that has the volume's extents: its origin, or itself when it has no cache. */
struct lvwc_lv *lvwc_origin_or_self(const struct lvwc_snapshot *snapshot);
/* The first unseen PV of that LV, if it is linear or striped and so needs them all; else NULL. */
const struct lvwc_pv *lvwc_pv_that_origin_lacks(const struct lvwc_snapshot *snapshot);
/* The logical sector size that the volume has, or would have if it were activated. */
unsigned lvwc_sector_size_now(const struct lvwc_snapshot *snapshot);

/* `about` is the name of the cachevol that the fact is about, or "". */
void lvwc_facts_mark_known(struct lvwc_facts *facts, enum lvwc_fact fact, const char *about);
