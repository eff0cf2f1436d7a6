/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A snapshot of one volume, in the metadata and in the kernel, taken under its VG's lock. */
#pragma once

#include "activate/mapping.h"
#include "cache_format/image.h"
#include "segment/status_line.h"

struct lvwc_state {
	struct lvwc_vg *vg;
	struct lvwc_lv *named; /* as users know it */
	struct lvwc_lv *lv;    /* has or gets the cache: differs for a thin pool */
	enum lvwc_role role;
	bool kernel; /* device-mapper is there, and these are no image files */

	bool tolerant; /* a commit may go on without a PV */
	bool found_writable;
	bool cached; /* says the metadata; the next four hold only then */
	struct lvwc_lv *origin;
	struct lvwc_lv *cachevol;
	struct lvwc_settings settings;
	enum lvwc_mode mode;

	struct lvwc_dm_device holder;
	struct lvwc_dm_device origin_device;
	struct lvwc_dm_device cache_device; /* of the cachevol in the metadata */
	bool active;
	bool temporary;       /* active only because we needed it */
	bool maybe_temporary; /* the same, unless lvm has been asked to activate it since */
	bool promoting;       /* it was temporary, and is to be active for users */
	bool passes_through;  /* a detach has switched it to its origin's device, and no further */
	bool flush_pass;      /* the kernel is running one */
	bool running;         /* the live table is a writecache; the next three hold only then */
	struct lvwc_instance instance;
	bool draining;
	bool cache_is_live; /* it runs on the cachevol that the metadata names */
};

/* Fills in the rest for a VG that is open and one of its LVs. */
int lvwc_state_read(struct lvwc_state *state, struct lvwc_lv *lv);

/* Refuses devices that are not where the metadata says, or in a shape that we do not know. */
int lvwc_state_verify(const struct lvwc_state *state);
/* Describes a device for the note that says that it is temporary. */
const char *lvwc_permission_name(bool read_only);
/* The LV's own device under whichever UUID suffix it has. */
int lvwc_state_find_device(const struct lvwc_state *state, const struct lvwc_lv *lv,
			   struct lvwc_dm_device *out);
/* A plain LV through its PVs; any other through its device, which must be there. */
int lvwc_state_open(const struct lvwc_state *state, const struct lvwc_lv *lv, bool writable,
		    struct lvwc_volume **out);
/* The cachevol of the metadata. Release image->cache afterwards. */
int lvwc_state_open_image(const struct lvwc_state *state, const char *volume, bool writable,
			  struct lvwc_image *image);
void lvwc_image_release(struct lvwc_image *image);

/* lvwc_vg_check_writable(), remembered for the commit. */
int lvwc_state_check_writable(struct lvwc_state *state, bool allow_missing_pvs);
