/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert/tidy.h"

#include <string.h>

#include "activate/query.h"
#include "convert/stack.h"
#include "segment/layers.h"

/* Leaves room in the round for the rest. Any more go in the next. */
#define MOST_STRAYS (LVWC_MAX_STEPS / 4)

static bool may_be_stray(const struct lvwc_vg *vg, const char *name)
{
	char *vg_name;
	char *lv_name;
	char *layer;

	if (lvwc_ends_with(name, LVWC_TRIAL_SUFFIX))
		return true;
	if (!lvwc_ends_with(name, LVWC_ORIGIN_SUFFIX) &&
	    !lvwc_ends_with(name, LVWC_CACHEVOL_SUFFIX))
		return false;
	return dm_split_lvm_name(vg->pool, name, &vg_name, &lv_name, &layer) &&
	       strcmp(vg_name, vg->name) == 0 && !lvwc_vg_find_lv(vg, lv_name);
}

/* We hold the VG's lock, so no command is still about to use such a device. */
static int plan_remove_stray(const char *name, dev_t number, void *data)
{
	struct lvwc_job *job = data;
	const struct lvwc_state *state = &job->state;
	struct lvwc_dm_device device;
	struct lvwc_mapping mapping;
	char id[LVWC_ID_SIZE];
	int rc;

	if (job->step_count >= MOST_STRAYS || !may_be_stray(state->vg, name))
		return 0;
	rc = lvwc_dm_find_number(job->ctx, number, &device);
	if (rc < 0 || !lvwc_uuid_lv_id(state->vg, device.uuid, id) || device.open_count ||
	    lvwc_ends_with(name, LVWC_TRIAL_SUFFIX) !=
		    lvwc_ends_with(device.uuid, LVWC_TRIAL_SUFFIX))
		return rc;
	if (state->active && !state->running && number == state->origin_device.number) {
		mapping = lvwc_holder_mapping(state);
		lvwc_plan_follow_origin(job, device.uuid, &mapping, false);
	}
	mapping = lvwc_hidden_mapping(&device);
	lvwc_add_unmap(job, &mapping);
	return 0;
}

static void plan_recover(struct lvwc_job *job, const struct lvwc_mapping *holder)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_step *step;

	lvwc_remark(job, LVWC_LOG_WARNING, "%s was left suspended", state->holder.name);
	/* A reboot would not bring this cache back, so it must not take another write. */
	if (state->running && !state->cache_is_live)
		lvwc_add_step(job, LVWC_DO_STOP_CACHING, "stop caching new writes");
	step = lvwc_add_step(job, LVWC_DO_RECOVER, "get %s running again", state->holder.name);
	step->mapping = *holder;
	lvwc_format(step->source, sizeof(step->source), "%s", state->origin_device.uuid);
}

static void plan_clear(struct lvwc_job *job, const struct lvwc_dm_device *device)
{
	lvwc_add_step(job, LVWC_DO_CLEAR, "drop the table left loaded in %s", device->name)
		->mapping = lvwc_hidden_mapping(device);
}

static int plan_tidy_devices(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_mapping holder;
	int rc = 0;
	if (state->holder.exists && !state->active) {
		holder = lvwc_hidden_mapping(&state->holder);
		lvwc_add_unmap(job, &holder);
	} else if (state->holder.suspended) {
		holder = lvwc_holder_mapping(state);
		plan_recover(job, &holder);
	} else if (state->holder.inactive_table) {
		plan_clear(job, &state->holder);
	} else if (state->running && state->origin_device.inactive_table) {
		/* Of a killed pvmove, say. A switch would make it live. */
		plan_clear(job, &state->origin_device);
	} else if (state->passes_through && !state->cached) {
		lvwc_plan_leave_origin_device(job);
	} else {
		rc = lvwc_dm_walk(job->ctx, plan_remove_stray, job);
	}
	return rc;
}

int lvwc_plan_tidy(struct lvwc_job *job)
{
	struct lvwc_vg *vg = job->state.vg;
	int rc = job->state.kernel ? plan_tidy_devices(job) : 0;

	if (job->step_count)
		lvwc_end_round(job);
	/* A kill between two headers. If the newer one's PV went, the older would rule. */
	if (rc == 0 && vg->has_older_copies && !job->undoing &&
	    lvwc_state_check_writable(&job->state, false) == 0)
		job->renew_metadata = true;
	return rc;
}

static void plan_unmap_if_there(struct lvwc_job *job, const struct lvwc_lv *lv, enum lvwc_role role)
{
	struct lvwc_dm_device device;
	struct lvwc_mapping mapping;

	lvwc_mapping_of(&mapping, lv, role);
	if (lvwc_dm_find_uuid(job->ctx, mapping.uuid, &device) == 0 && device.exists)
		lvwc_add_unmap(job, &mapping);
}

static int plan_unmap_layer(const struct lvwc_lv *lv, void *data)
{
	struct lvwc_job *job = data;
	const struct lvwc_state *state = &job->state;

	if (lv != state->lv && job->step_count < LVWC_MAX_STEPS - 1)
		plan_unmap_if_there(job, lv,
				    lv == state->origin     ? LVWC_ROLE_ORIGIN
				    : lv == state->cachevol ? LVWC_ROLE_CACHEVOL
							    : LVWC_ROLE_SUB_LV);
	return 0;
}

void lvwc_plan_unmap_all(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_mapping holder;

	if (state->active) {
		holder = lvwc_holder_mapping(state);
		lvwc_add_unmap(job, &holder);
	} else if (state->kernel && state->cached) {
		lvwc_lv_walk(state->lv, plan_unmap_layer, job);
	}
}

int lvwc_plan_leave_inactive(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;

	if (state->active && !state->temporary)
		return 0;
	if (state->active && lvwc_dm_is_in_use(job->ctx, &state->holder)) {
		lvwc_remark(job, LVWC_LOG_NOTICE, "%s was opened meanwhile, so it stays active",
			    job->volume);
		if (state->role != LVWC_ROLE_TOP || job->activated_to_look ||
		    job->ran_stock_activation)
			return 0;
		job->ran_stock_activation = !job->preview;
		return lvwc_add_lvm(job,
				    (const char *[]){ "lvchange", "-ay", "-K", job->volume, NULL });
	}
	job->incidental = true;
	lvwc_plan_unmap_all(job);
	job->incidental = false;
	return 0;
}
