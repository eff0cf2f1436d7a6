/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert/empty.h"

#include <inttypes.h>
#include <string.h>

#include "activate/policy.h"
#include "activate/query.h"
#include "cache_format/check.h"
#include "convert/drain.h"
#include "convert/stack.h"

int lvwc_count_dirty(struct lvwc_job *job, uint64_t *blocks)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	enum lvwc_image_state state = LVWC_IMAGE_FRESH;
	int rc = lvwc_state_open_image(&job->state, job->volume, false, &image);

	*blocks = 0;
	if (rc < 0)
		return rc;
	rc = lvwc_image_count_dirty(job->ctx, &image, &state, blocks);
	if (rc == 0 && state == LVWC_IMAGE_FOREIGN)
		rc = lvwc_fail(job->ctx, -EUCLEAN, "the cache superblock on %s is destroyed",
			       lvwc_full_name(job->state.cachevol));
	if (rc == 0 || rc == -EINTR)
		return rc;
	return lvwc_fail(
		job->ctx, rc,
		"%s. \"lvwc check %s\" shows the damage; if the superblock is sound, "
		"\"lvwc rescue\" saves what can be read. --discard-cached-writes gives it up",
		job->ctx->error, job->volume);
}

int lvwc_check_failed_cache_is_readable(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	uint64_t dirty;

	if (!state->cache_is_live || !state->instance.status.error || job->preview)
		return 0;
	return lvwc_count_dirty(job, &dirty);
}

bool lvwc_can_copy_ourselves(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;

	return job->options.force && strcmp(job->operation->name, "detach") == 0 &&
	       state->cache_is_live && !lvwc_dm_is_in_use(job->ctx, &state->holder);
}

int lvwc_check_cachevol_closed(struct lvwc_job *job)
{
	const struct lvwc_dm_device *device = &job->state.cache_device;

	if (job->preview || device->open_count == 0)
		return 0;
	return lvwc_fail(job->ctx, -EBUSY, "%s is inactive, but something holds %s open",
			 job->volume, device->name);
}

int lvwc_plan_reach_cachevol(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_mapping mapping;
	size_t before = job->step_count;
	int rc;

	if (lvwc_lv_is_linear_or_striped(state->cachevol) || !state->kernel)
		return 0;
	lvwc_mapping_of(&mapping, state->cachevol, LVWC_ROLE_CACHEVOL);
	job->incidental = true;
	rc = lvwc_plan_map_layer(job, state->cachevol, &mapping);
	job->incidental = false;
	if (job->step_count > before)
		lvwc_end_round(job);
	return rc;
}

int lvwc_check_bypassed_cache_is_empty(struct lvwc_job *job)
{
	uint64_t dirty = 0;
	int rc = lvwc_plan_reach_cachevol(job);

	if (rc == 0 && !job->preview)
		rc = lvwc_count_dirty(job, &dirty);
	if (rc < 0 || dirty == 0)
		return rc;
	return lvwc_fail(
		job->ctx, -ESTALE,
		"%s is running without its cache, which holds %" PRIu64 " blocks that the "
		"origin lacks or has overwritten since. Deactivate it; then \"lvwc rescue\" "
		"writes those blocks over the origin, and \"lvwc lvconvert --splitcache "
		"--discard-cached-writes\" drops them",
		job->volume, dirty);
}

int lvwc_plan_write_back(struct lvwc_job *job, uint64_t blocks)
{
	const struct lvwc_state *state = &job->state;
	char amount[64] = "what the cache holds";
	struct lvwc_mapping origin;
	int rc = 0;

	if (!lvwc_lv_is_linear_or_striped(state->origin) && state->kernel) {
		lvwc_mapping_of(&origin, state->origin, LVWC_ROLE_ORIGIN);
		origin.read_only = false;
		job->incidental = true;
		rc = lvwc_plan_map_layer(job, state->origin, &origin);
		job->incidental = false;
	}
	if (blocks)
		lvwc_format(amount, sizeof(amount), "%" PRIu64 " blocks", blocks);
	lvwc_add_step(job, LVWC_DO_WRITE_BACK, "write %s to the origin, and sync it", amount)
		->discard = job->options.discard_cached_writes;
	/* Left there, the blocks would one day be replayed over newer data. */
	lvwc_add_erase(job, state->cachevol, state->cachevol->name, &state->settings)->may_fail =
		job->copy_ourselves;
	return rc;
}

/* The kernel drains with the VG unlocked, which our own copy cannot. */
static int plan_drain_inactive(struct lvwc_job *job, uint64_t dirty)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_stack stack;
	int rc = lvwc_stack_as_stored(job, &state->settings, &stack);

	if (state->role == LVWC_ROLE_TOP)
		stack.holder.udev_flags = LVWC_UDEV_UNPROBED | DM_SUBSYSTEM_UDEV_FLAG0;
	/* lvm activates a live device anew only if its permission is wrong. That ends our claim. */
	stack.holder.read_only = !stack.holder.read_only;
	stack.origin.read_only = stack.cachevol.read_only = false;
	lvwc_setting_set(&stack.settings, LVWC_SETTING_HIGH_WATERMARK, 0);
	lvwc_setting_set(&stack.settings, LVWC_SETTING_LOW_WATERMARK, 0);
	job->incidental = true;
	if (rc == 0)
		rc = lvwc_plan_start(job, &stack);
	job->incidental = false;
	lvwc_end_round(job);
	lvwc_add_step(job, LVWC_DO_DRAIN, "wait, unlocked, for %s to be written back",
		      lvwc_format_size(dirty * state->settings.block_size).text);
	return rc;
}

static int plan_empty_inactive(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_pv *absent = lvwc_lv_unseen_pv(state->origin);
	struct lvwc_target_version version;
	uint64_t dirty = 0;
	int rc = state->vg->on_images ? 0 : lvwc_policy_check_volume_list(state->named);

	if (rc == 0)
		rc = lvwc_check_cachevol_closed(job);
	if (rc == 0)
		rc = lvwc_plan_reach_cachevol(job);
	if (rc < 0 || (job->preview && !lvwc_lv_is_linear_or_striped(state->cachevol)))
		return rc;
	rc = lvwc_count_dirty(job, &dirty);
	if (rc < 0 || dirty == 0)
		return rc;
	if (absent && lvwc_lv_is_linear_or_striped(state->origin))
		return lvwc_fail(job->ctx, -ENODEV,
				 "the cache of %s holds %" PRIu64
				 " blocks for an origin that lacks "
				 "its PV %s; bring that back first",
				 job->volume, dirty, absent->name);
	if (state->kernel && state->mode != LVWC_MODE_UNKNOWN && !job->copy_ourselves &&
	    lvwc_dm_target_version(job->ctx, &version) == 0)
		return plan_drain_inactive(job, dirty);
	return lvwc_plan_write_back(job, dirty);
}

int lvwc_plan_empty(struct lvwc_job *job, bool lasting)
{
	const struct lvwc_state *state = &job->state;
	int rc = 0;

	if (!state->active)
		return state->cached ? plan_empty_inactive(job) : 0;
	if (state->cached && !state->cache_is_live)
		rc = lvwc_check_bypassed_cache_is_empty(job);
	return rc < 0 || !state->running ? rc : lvwc_plan_drain(job, lasting);
}
