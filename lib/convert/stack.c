/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert/stack.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

#include "activate/dmeventd.h"
#include "activate/policy.h"
#include "activate/query.h"
#include "device/dm_task.h"
#include "lvm/config.h"
#include "segment/layers.h"

struct lvwc_mapping lvwc_holder_mapping(const struct lvwc_state *state)
{
	enum lvwc_role role = state->role;
	struct lvwc_mapping mapping;

	if (state->active)
		role = lvwc_ends_with(state->holder.uuid, "-real") ? LVWC_ROLE_REAL
		       : role == LVWC_ROLE_REAL                    ? LVWC_ROLE_TOP
								   : role;
	if (role == LVWC_ROLE_TOP && state->temporary)
		role = LVWC_ROLE_TEMPORARY;
	lvwc_mapping_of(&mapping, state->lv, role);
	mapping.read_only |= lvwc_policy_read_only(state->named);
	if (!state->active)
		return mapping;
	lvwc_format(mapping.uuid, sizeof(mapping.uuid), "%s", state->holder.uuid);
	if (!state->promoting)
		mapping.read_only = state->holder.read_only;
	mapping.read_ahead = DM_READ_AHEAD_AUTO;
	return mapping;
}

struct lvwc_mapping lvwc_cachevol_mapping(const struct lvwc_state *state,
					  const struct lvwc_cachevol *cachevol)
{
	struct lvwc_mapping mapping;
	struct lvwc_mapping own;

	lvwc_mapping_init(&mapping, state->vg, lvwc_cachevol_name(cachevol->name).text,
			  cachevol->lv ? cachevol->lv->id : "", LVWC_ROLE_CACHEVOL);
	if (cachevol->lv) {
		lvwc_mapping_of(&own, cachevol->lv, LVWC_ROLE_CACHEVOL);
		mapping.read_ahead = own.read_ahead;
		mapping.read_ahead_is_minimum = own.read_ahead_is_minimum;
	}
	return mapping;
}

int lvwc_stack_as_stored(struct lvwc_job *job, const struct lvwc_settings *settings,
			 struct lvwc_stack *out)
{
	const struct lvwc_state *state = &job->state;
	int rc;

	out->holder = lvwc_holder_mapping(state);
	lvwc_mapping_of(&out->origin, state->origin, LVWC_ROLE_ORIGIN);
	lvwc_mapping_of(&out->cachevol, state->cachevol, LVWC_ROLE_CACHEVOL);
	out->sectors = lvwc_lv_sectors(state->lv);
	out->settings = *settings;
	rc = lvwc_cachevol_mode(state->cachevol, &out->mode);
	if (out->mode == LVWC_MODE_UNKNOWN && state->cache_is_live) {
		out->mode = state->instance.line.mode;
		return 0;
	}
	return rc;
}

int lvwc_stack_as_running(struct lvwc_job *job, struct lvwc_stack *out)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_dm_device cache;
	int rc = lvwc_dm_find_number(job->ctx, state->instance.line.cache, &cache);

	*out = (struct lvwc_stack){
		.holder = lvwc_holder_mapping(state),
		.origin = lvwc_hidden_mapping(&state->origin_device),
		.cachevol = lvwc_hidden_mapping(&cache),
		.sectors = state->instance.sectors,
		.mode = state->instance.line.mode,
		.settings = state->instance.line.settings,
	};
	return rc;
}

static void describe_device(struct lvwc_job *job, const struct lvwc_mapping *mapping, char *text,
			    size_t size)
{
	struct lvwc_dm_device device;

	if (job->state.kernel && lvwc_dm_find_uuid(job->ctx, mapping->uuid, &device) == 0 &&
	    device.exists)
		lvwc_format(text, size, "%u:%u", major(device.number), minor(device.number));
	else
		lvwc_format(text, size, "%s/%s", dm_dir(), mapping->name);
}

void lvwc_stack_describe(struct lvwc_job *job, const struct lvwc_stack *stack, char *line,
			 size_t size)
{
	char arguments[LVWC_TABLE_LINE_SIZE];
	char origin[2 * LVWC_NAME_SIZE];
	char cache[2 * LVWC_NAME_SIZE];

	describe_device(job, &stack->origin, origin, sizeof(origin));
	describe_device(job, &stack->cachevol, cache, sizeof(cache));
	lvwc_table_line_format(stack->mode, origin, cache, &stack->settings, arguments);
	lvwc_format(line, size, "0 %" PRIu64 " writecache %s", stack->sectors, arguments);
}

void lvwc_stack_announce(struct lvwc_job *job, const struct lvwc_stack *stack)
{
	lvwc_stack_describe(job, stack, job->plan->table, sizeof(job->plan->table));
}

struct lvwc_step *lvwc_add_load(struct lvwc_job *job, const struct lvwc_stack *stack)
{
	struct lvwc_step *step =
		lvwc_add_step(job, LVWC_DO_LOAD, "load a writecache table on %s into %s",
			      stack->cachevol.name, stack->holder.name);

	step->stack = *stack;
	return step;
}

struct lvwc_step *lvwc_add_switch(struct lvwc_job *job, const struct lvwc_mapping *holder,
				  const char *purpose)
{
	struct lvwc_step *step =
		lvwc_add_step(job, LVWC_DO_SWITCH, "suspend %s, %s, resume", holder->name, purpose);

	step->mapping = *holder;
	return step;
}

struct lvwc_step *lvwc_add_erase(struct lvwc_job *job, struct lvwc_lv *cachevol, const char *name,
				 const struct lvwc_settings *settings)
{
	struct lvwc_step *step =
		lvwc_add_step(job, LVWC_DO_ERASE, "zero the cache superblock on %s/%s",
			      job->state.vg->name, name);

	step->lv = cachevol;
	step->stack.settings = *settings;
	return step;
}

void lvwc_add_unmap(struct lvwc_job *job, const struct lvwc_mapping *mapping)
{
	lvwc_add_step(job, LVWC_DO_UNMAP, "remove the device %s", mapping->name)->mapping =
		*mapping;
}

int lvwc_plan_origin_from_holder(struct lvwc_job *job, const struct lvwc_stack *stack)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	const struct lvwc_dm_device *holder = &job->state.holder;
	struct lvwc_step *step = lvwc_add_step(job, LVWC_DO_MAP_COPY, "map %s with the table of %s",
					       stack->origin.name, stack->holder.name);
	int rc;

	step->mapping = stack->origin;
	lvwc_format(step->source, sizeof(step->source), "%s", stack->holder.uuid);
	if (!holder->live_table)
		return 0;
	rc = lvwc_dm_table_read(job->ctx, holder, LVWC_TABLE_LIVE, &table);
	step->deferred = lvwc_dm_table_has_state(&table);
	if (rc == 0 && lvwc_dm_table_sectors(&table) != stack->sectors)
		return lvwc_fail(job->ctx, -ESTALE,
				 "%s has another size in the kernel than in the metadata; run "
				 "\"lvm lvchange --refresh %s\" first",
				 job->volume, job->volume);
	return rc;
}

void lvwc_plan_leave_origin_device(struct lvwc_job *job)
{
	const struct lvwc_dm_device *origin = &job->state.origin_device;
	struct lvwc_mapping holder = lvwc_holder_mapping(&job->state);
	struct lvwc_step *step = lvwc_add_step(
		job, LVWC_DO_LOAD_PLAIN, "load the table of %s into %s", origin->name, holder.name);

	lvwc_format(step->source, sizeof(step->source), "%s", origin->uuid);
	lvwc_add_switch(job, &holder, "switch to that table");
}

void lvwc_plan_follow_origin(struct lvwc_job *job, const char *from_uuid,
			     const struct lvwc_mapping *to, bool moving)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_step *step;

	if (lvwc_lv_is_linear_or_striped(state->cached ? state->origin : state->lv))
		return;
	if (moving || lvwc_has_misnamed_devices(job))
		lvwc_add_step(job, LVWC_DO_RENAME, "rename the devices of the RAID legs");
	if (!from_uuid[0] || !lvwc_monitor_is_watching(from_uuid))
		return;
	step = lvwc_add_step(job, LVWC_DO_MONITOR, "have dmeventd watch %s", to->name);
	step->mapping = *to;
	lvwc_format(step->source, sizeof(step->source), "%s", from_uuid);
}

int lvwc_add_monitoring(struct lvwc_job *job)
{
	const char *const args[] = { "lvchange", "--monitor", "y", job->volume, NULL };
	int rc;

	if (!lvwc_config_bool(job->ctx, "activation/monitoring", true))
		return 0;
	rc = lvwc_add_lvm(job, args);
	lvwc_last_step(job)->may_fail = true;
	return rc;
}

int lvwc_plan_map_layer(struct lvwc_job *job, struct lvwc_lv *lv,
			const struct lvwc_mapping *mapping)
{
	struct lvwc_dm_device device;
	struct lvwc_step *step;
	int rc;

	if (lvwc_lv_is_linear_or_striped(lv)) {
		step = lvwc_add_step(job, LVWC_DO_MAP, "map %s", mapping->name);
		step->mapping = *mapping;
		step->lv = lv;
		return 0;
	}
	rc = lvwc_dm_find_uuid(job->ctx, mapping->uuid, &device);
	if (rc == 0 && !device.live_table) {
		const char *const args[] = { "lvchange",         "-ay", "-y", "--ignoremonitoring",
					     lvwc_full_name(lv), NULL };

		return lvwc_add_lvm(job, args);
	}
	if (rc < 0 || !(device.suspended || (device.read_only && !mapping->read_only)))
		return rc;
	/* lvm maps a hidden LV for reading only. */
	step = lvwc_add_step(job, LVWC_DO_MAP_COPY, "make %s writable", mapping->name);
	step->mapping = *mapping;
	lvwc_format(step->source, sizeof(step->source), "%s", mapping->uuid);
	return 0;
}

int lvwc_plan_start(struct lvwc_job *job, const struct lvwc_stack *stack)
{
	const struct lvwc_state *state = &job->state;
	int rc = lvwc_plan_map_layer(job, state->origin, &stack->origin);

	if (rc == 0)
		rc = lvwc_plan_map_layer(job, state->cachevol, &stack->cachevol);
	lvwc_add_load(job, stack);
	lvwc_add_step(job, LVWC_DO_START, "start %s", stack->holder.name)->mapping = stack->holder;
	return rc;
}
