/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/plaintext.h"

#include <string.h>

#include "core/files.h"
#include "core/log.h"
#include "dm/query.h"
#include "format/cache/scrub.h"
#include "format/cache/superblock.h"
#include "system/device/backing.h"
#include "system/device/encryption.h"

/* Whether lvcreate may put the new volume there. It may use any PV unless some are named. */
static bool may_get_volume(const struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			   const struct lvwc_pv *pv)
{
	const char *before = "";
	bool names_pvs = false;

	for (const char *const *arg = job->request.options.lvcreate_args; arg && *arg;
	     before = *arg++) {
		const struct lvwc_path without_range =
			lvwc_path("%.*s", (int)strcspn(*arg, ":"), *arg);
		const bool is_tag = **arg == '@' && strcmp(before, "--addtag") != 0;

		if (**arg != '/' && !is_tag)
			continue;
		names_pvs = true;
		if (is_tag ? lvwc_node_lists(pv->node, "tags", *arg + 1)
			   : lvwc_device_at(*arg) == pv->device->number ||
				     lvwc_device_at(without_range.text) == pv->device->number)
			return true;
	}
	for (size_t i = 0; i < cachevol->device_count; i++)
		if (cachevol->devices[i]->number == pv->device->number)
			return false;
	return !names_pvs && lvwc_node_lists(pv->node, "status", "ALLOCATABLE");
}

/* An unseen PV may have been encrypted, unless it was last seen on a disk itself. */
static const char *find_closed_pv(const struct lvwc_lv *origin)
{
	static const char *const made[] = { "/dev/mapper/", "/dev/dm-", "/dev/md", "/dev/loop" };
	const struct lvwc_vg *vg = origin->vg;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		const char *path = lvwc_node_string(pv->node, "device");

		if (pv->device || !lvwc_lv_uses_pv(origin, pv))
			continue;
		for (size_t i = 0; i < LVWC_COUNT(made); i++)
			if (!path || path[0] != '/' || lvwc_starts_with(path, made[i]))
				return pv->name;
	}
	return NULL;
}

int lvwc_gather_encryption(struct lvwc_job *job, const struct lvwc_cachevol *cachevol)
{
	struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_lv *origin = lvwc_origin_or_self(now);
	const struct lvwc_vg *vg = now->vg;
	dev_t *next;

	now->facts.encrypted_origin_pv = NULL;
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device &&
		    (origin ? lvwc_lv_uses_pv(origin, pv) : may_get_volume(job, cachevol, pv)) &&
		    lvwc_is_partly_encrypted(pv->device->number))
			now->facts.encrypted_origin_pv = pv->device->path;
	if (!now->facts.encrypted_origin_pv && origin &&
	    strcmp(job->operation->name, "detach") == 0)
		now->facts.encrypted_origin_pv = find_closed_pv(origin);
	if (!now->facts.encrypted_origin_pv)
		return 0;
	next = dm_pool_zalloc(now->pool,
			      (vg->pv_count + cachevol->device_count + 1) * sizeof(*next));
	if (!next)
		return lvwc_fail_memory(job->ctx);
	now->facts.encrypted_devices = next;
	for (size_t i = 0; i < vg->pv_count + cachevol->device_count; i++) {
		const struct lvwc_device *device =
			i < vg->pv_count ? vg->pvs[i].device : cachevol->devices[i - vg->pv_count];

		if (device && lvwc_is_wholly_encrypted(device->number))
			*next++ = device->number;
	}
	return 0;
}

typedef int (*image_action)(struct lvwc_ctx *ctx, const struct lvwc_image *image);

static int act_on_lv(struct lvwc_job *job, const struct lvwc_lv *lv, image_action act)
{
	LVWC_AUTO(lvwc_image_release)
	struct lvwc_image image = lvwc_job_image(job, &job->snapshot.settings);

	LVWC_TRY(lvwc_job_open_lv(job, lv, true, &image.cache));
	return act(job->ctx, &image);
}

/* The legs of a mirror that is not running stay alike only if each has its turn. */
static int act_on_each_copy(struct lvwc_job *job, const struct lvwc_lv *lv, image_action act)
{
	struct lvwc_dm_device device = { 0 };
	int failure = 0;

	if (!lvwc_lv_is_linear_or_striped(lv) && job->snapshot.has_kernel)
		LVWC_TRY(lvwc_find_lv_device(lv, &device));
	if (lvwc_lv_is_linear_or_striped(lv) || device.live_table)
		return act_on_lv(job, lv, act);
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part)) {
		const char *name = part.lv->name;
		const bool is_leg = strstr(name, "_rimage_") && !strstr(name, "_imeta") &&
				    !lvwc_ends_with(name, "_iorig") &&
				    !lvwc_lv_is_given_up(part.lv);
		const int rc = is_leg ? act_on_lv(job, part.lv, act) : 0;

		failure = rc < 0 ? rc : failure;
	}
	return failure;
}

int lvwc_scrub(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_ctx *ctx = job->ctx;
	/* Under the superblock of one leg, the zeros of another would read as cached data. */
	int rc = act_on_each_copy(job, step->lv, lvwc_image_erase);

	if (rc == 0 || job->request.options.force)
		rc = act_on_each_copy(job, step->lv, lvwc_image_scrub);
	if (rc == 0 || rc == -EINTR)
		return rc;
	lvwc_append(ctx->error, sizeof(ctx->error),
		    "; so %s may still hold data of %s in the clear", lvwc_full_name(step->lv),
		    job->snapshot.volume);
	job->result->risks |= 1U << LVWC_RISK_PLAINTEXT;
	job->result->needs_force = !job->request.options.force;
	if (job->result->needs_force)
		return lvwc_fail(ctx, -EOPNOTSUPP,
				 "%s. Run this again once that device works. To accept that, and "
				 "destroy the device yourself, add --force",
				 ctx->error);
	lvwc_warn(ctx, "%s", ctx->error);
	return 0;
}
