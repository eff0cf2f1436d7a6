/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a scan: every device as it was before any lock was taken. */
#ifndef LVWC_METADATA_SURVEY_H
#define LVWC_METADATA_SURVEY_H

#include "metadata/member.h"

struct lvwc_sighting {
	struct lvwc_member member;
	bool is_leg; /* of an md array or a multipath device, and so no PV */
	bool warned; /* drains open a VG again and again; once is enough */
};

struct lvwc_survey {
	struct dm_pool *pool;
	bool on_images;
	char system_id[LVWC_NAME_SIZE + 1]; /* this host's, or "" */
	struct lvwc_sighting *sightings;
	const struct lvwc_device **devices;
	size_t count;
	const struct lvwc_summary **vgs; /* the newest of each VG, by name */
	size_t vg_count;
	const char **vg_names; /* each once */
	size_t vg_name_count;
	struct lvwc_survey *older; /* callers may still hold its devices */
};

int lvwc_survey_get(struct lvwc_ctx *ctx, struct lvwc_survey **out);
int lvwc_survey_renew(struct lvwc_ctx *ctx, struct lvwc_survey **out);
/* The UUID of the one VG that the name stands for. */
int lvwc_survey_find_vg(struct lvwc_ctx *ctx, const struct lvwc_survey *survey, const char *name,
			const char **id);
/* Warns of each damaged device that cannot be told to belong to any VG. */
void lvwc_survey_warn(struct lvwc_ctx *ctx, struct lvwc_survey *survey);

/* The PVs that lvm sees, then the duplicates that it sets aside. The caller frees *paths. */
int lvwc_visible_pvs(struct lvwc_ctx *ctx, struct dm_pool *pool, const char ***paths,
		     size_t *count);
/* "an md array" or "a multipath device" when it is part of one, else NULL. */
const char *lvwc_leg_of(struct lvwc_ctx *ctx, const struct lvwc_member *member);
/* By global/system_id_source. May run lvm. */
int lvwc_host_system_id(struct lvwc_ctx *ctx, char id[LVWC_NAME_SIZE + 1]);
/* Whether a host with the first ID may use a VG with the second. */
bool lvwc_system_id_allows(struct lvwc_ctx *ctx, const char *host_id, const char *vg_id);

#endif
