/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an LV to its device-mapper devices, named as stock LVM names them. */
#pragma once

#include "format/metadata/vg.h"
#include "system/device/dm_table.h"

#define LVWC_UDEV_UNPROBED (DM_UDEV_DISABLE_DISK_RULES_FLAG | DM_UDEV_DISABLE_OTHER_RULES_FLAG)
#define LVWC_UDEV_HIDDEN (LVWC_UDEV_UNPROBED | DM_UDEV_DISABLE_SUBSYSTEM_RULES_FLAG)

enum lvwc_role {
	LVWC_ROLE_TOP,       /* what users open */
	LVWC_ROLE_TEMPORARY, /* the same, kept from udev's probing */
	LVWC_ROLE_REAL,      /* under snapshots, or thin volumes that have it as their origin */
	LVWC_ROLE_POOL_DATA,
	LVWC_ROLE_ORIGIN,
	LVWC_ROLE_CACHEVOL,
	LVWC_ROLE_SUB_LV,
	LVWC_ROLE_TRIAL, /* never resumed: only proves that a table loads */
};

/* A device as it should be, whether or not it exists. */
struct lvwc_mapping {
	char name[LVWC_NAME_SIZE];
	char uuid[LVWC_UUID_SIZE];
	char link[2 * LVWC_NAME_SIZE]; /* "vg/lv" under /dev, or "" */
	uint16_t udev_flags;
	bool read_only;
	int minor;                  /* -1 for any */
	uint32_t read_ahead;        /* sectors, or DM_READ_AHEAD_AUTO to leave it alone */
	bool read_ahead_is_minimum; /* only ever raises it */
};

#define LVWC_TRIAL_SUFFIX "-trial"

/* Describes the device of an LV with that name and UUID, which need not exist yet. */
void lvwc_mapping_init(struct lvwc_mapping *out, const struct lvwc_vg *vg, const char *lv_name,
		       const char *lv_id, enum lvwc_role role);
/* Describes the device of an existing LV, with its permission, minor number and read-ahead. */
void lvwc_mapping_of(struct lvwc_mapping *out, const struct lvwc_lv *lv, enum lvwc_role role);
void lvwc_mapping_set_read_ahead(struct lvwc_mapping *out, const struct lvwc_lv *lv);
/* Keeps a visible device from udev's probing. */
void lvwc_mapping_make_temporary(struct lvwc_mapping *mapping);
void lvwc_role_uuid(char uuid[LVWC_UUID_SIZE], const struct lvwc_vg *vg, const char *lv_id,
		    enum lvwc_role role);
/* The LV's id within a device's UUID. False when the device is not of this VG. */
bool lvwc_uuid_lv_id(const struct lvwc_vg *vg, const char *uuid, char id[LVWC_ID_SIZE]);
/* The LV with that id. NULL when the device is of no LV of this VG. */
struct lvwc_lv *lvwc_uuid_lv(const struct lvwc_vg *vg, const char *uuid);

/* The role in which stock LVM would map the LV's own table. */
enum lvwc_role lvwc_volume_role(const struct lvwc_lv *lv);

/* Describes a hidden device as it is now. */
struct lvwc_mapping lvwc_hidden_mapping(const struct lvwc_dm_device *device);

/* The device as a table names it: "major:minor". */
struct lvwc_words lvwc_device_number_text(dev_t device);
/* Builds the table that the metadata gives for a linear or striped LV. */
int lvwc_dm_table_of_lv(const struct lvwc_lv *lv, struct lvwc_dm_table *out);
