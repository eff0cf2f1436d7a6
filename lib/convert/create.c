/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A new cached volume: lvm makes the volume, and the rest is an attach. */
#include <string.h>

#include "activate/query.h"
#include "convert/attach.h"
#include "convert/checks.h"
#include "convert/order.h"
#include "convert/tidy.h"
#include "device/sysfs.h"
#include "segment/layers.h"

#define FIXED_ARGS 12

static const char *argument_after(const struct lvwc_job *job, const char *option)
{
	const char *const *args = job->options.lvcreate_args;

	for (size_t i = 0; args && args[i]; i++)
		if (strcmp(args[i], option) == 0)
			return args[i + 1];
	return NULL;
}

static bool has_size_asked_for(struct lvwc_job *job)
{
	const struct lvwc_lv *lv = job->state.lv;
	uint64_t extent_bytes = lv->vg->extent_sectors * LVWC_SECTOR;
	uint64_t bytes = lvwc_lv_sectors(lv) * LVWC_SECTOR;
	const char *size = argument_after(job, "--size");
	const char *extents = argument_after(job, "--extents");
	uint64_t asked;

	if (extents && lvwc_parse_u64(extents, &asked))
		return asked == bytes / extent_bytes;
	return size && lvwc_parse_size(job->ctx, "--size", size, &asked) == 0 && asked <= bytes &&
	       bytes - asked < extent_bytes;
}

/* All that can be known about the cache before the volume exists. */
static int check_cache(struct lvwc_job *job, struct lvwc_cachevol *cachevol)
{
	struct lvwc_order order = { 0 };
	struct lvwc_settings settings;
	struct lvwc_contents contents;
	int rc = lvwc_initial_settings(job, &settings);

	if (rc == 0 && job->options.cachevol) {
		rc = lvwc_find_cachevol(job, cachevol);
		if (rc == 0)
			rc = lvwc_layers_check_cachevol_name(job->state.vg, cachevol->name);
	} else if (rc == 0) {
		rc = lvwc_order_read(job, &order);
		if (rc == 0)
			rc = lvwc_order_settle(job, &order, cachevol);
		if (rc == 0 && !lvwc_order_fits(&order, false))
			rc = lvwc_order_fail_no_room(job, &order);
	}
	if (!settings.block_size)
		settings.block_size = 4096;
	if (rc == 0)
		rc = lvwc_check_cache_media(job, cachevol, &settings);
	if (rc == 0)
		rc = lvwc_check_cachevol_contents(job, cachevol, &settings, &contents);
	if (rc < 0)
		return rc;
	lvwc_warn_of_signatures(job, cachevol, &contents);
	lvwc_warn_of_portability(job, &settings);
	lvwc_expect_cached(job, cachevol, &settings);
	return 0;
}

static bool is_for_caching(const struct lvwc_cachevol *cachevol, const struct lvwc_device *device)
{
	for (size_t i = 0; i < cachevol->device_count; i++)
		if (cachevol->devices[i]->number == device->number)
			return true;
	return lvwc_device_is_dax(device->number);
}

/* Left to itself, lvm would as soon put the volume on the fast devices. */
static size_t add_slow_pvs(const struct lvwc_vg *vg, const struct lvwc_cachevol *cachevol,
			   const char **args)
{
	size_t count = 0;

	for (size_t i = 0; i < vg->pv_count; i++) {
		const struct lvwc_pv *pv = &vg->pvs[i];

		if (pv->device && lvwc_node_lists(pv->node, "status", "ALLOCATABLE") &&
		    !is_for_caching(cachevol, pv->device))
			args[count++] = pv->device->path;
	}
	return count;
}

static int plan_lvcreate(struct lvwc_job *job, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_vg *vg = job->state.vg;
	const char *const *given = job->options.lvcreate_args;
	bool names_pvs = false;
	size_t given_count = 0;
	size_t count = 0;
	const char **args;
	int rc;

	while (given && given[given_count])
		given_count++;
	args = dm_pool_zalloc(vg->pool, (FIXED_ARGS + given_count + vg->pv_count) * sizeof(*args));
	if (!args)
		return lvwc_fail_memory(job->ctx);
	args[count++] = "lvcreate";
	args[count++] = "-y";
	args[count++] = "--addtag";
	args[count++] = LVWC_TAG_UNFINISHED;
	args[count++] = "-n";
	args[count++] = job->name.lv;
	args[count++] = vg->name;
	for (size_t i = 0; i < given_count; i++) {
		names_pvs |=
			given[i][0] == '/' ||
			(given[i][0] == '@' && (i == 0 || strcmp(given[i - 1], "--addtag") != 0));
		args[count++] = given[i];
	}
	if (!names_pvs)
		add_slow_pvs(vg, cachevol, args + count);
	rc = lvwc_add_lvm(job, args);
	lvwc_last_step(job)->succeeded = &job->made_origin;
	return rc;
}

static int plan_new_volume(struct lvwc_job *job)
{
	struct lvwc_state *state = &job->state;
	struct lvwc_cachevol cachevol = { 0 };
	int rc = lvwc_check_cache_options(job->ctx, &job->options, false);

	for (unsigned number = 0; !job->name.lv[0] || lvwc_vg_find_lv(state->vg, job->name.lv);
	     number++)
		lvwc_format(job->name.lv, sizeof(job->name.lv), "lvol%u", number);
	lvwc_format(job->volume, sizeof(job->volume), "%s/%s", job->name.vg, job->name.lv);
	lvwc_format(job->plan->volume, sizeof(job->plan->volume), "%s", job->volume);
	if (rc == 0 && state->vg->on_images)
		rc = lvwc_fail(job->ctx, -EOPNOTSUPP,
			       "only lvm allocates extents, and it does not work on image files");
	if (rc == 0)
		rc = lvwc_state_check_writable(&job->state, false);
	if (rc == 0)
		rc = lvwc_layers_check_origin_name(state->vg, job->name.lv);
	if (rc == 0)
		rc = lvwc_dm_available(job->ctx);
	if (rc < 0)
		return rc;
	state->kernel = rc == 1;
	rc = check_cache(job, &cachevol);
	if (rc == 0)
		rc = plan_lvcreate(job, &cachevol);
	lvwc_add_step(job, LVWC_DO_COMMIT, "attach %s to it, as lvconvert would", cachevol.name);
	return rc;
}

static int plan_create(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	bool is_half_attached = state->active && (state->holder.suspended || !state->cache_is_live);

	if (!state->lv)
		return plan_new_volume(job);
	if (lvwc_node_lists(state->lv->node, "tags", LVWC_TAG_UNFINISHED) ||
	    (state->cached && (job->made_origin || is_half_attached || has_size_asked_for(job))))
		return lvwc_plan_attach(job);
	return lvwc_fail(
		job->ctx, -EEXIST,
		"%s already exists; \"lvwc lvconvert --type writecache\" caches an existing "
		"volume",
		job->volume);
}

int lvwc_create(struct lvwc_ctx *ctx, const char *volume, const struct lvwc_change_options *options,
		struct lvwc_plan **plan)
{
	static const struct lvwc_operation create = { .name = "create",
						      .plan = plan_create,
						      .may_lack_lv = true };

	return lvwc_job_perform(ctx, &create, volume, options, plan);
}
