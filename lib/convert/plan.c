/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert/plan.h"

#include <stdlib.h>

#include "core/json.h"

int lvwc_plan_new(struct lvwc_ctx *ctx, struct lvwc_plan **out)
{
	*out = calloc(1, sizeof(**out));
	if (*out)
		(*out)->steps = json_object_new_array();
	return *out && (*out)->steps ? 0 : lvwc_fail_memory(ctx);
}

void lvwc_plan_free(struct lvwc_plan *plan)
{
	if (!plan)
		return;
	json_object_put(plan->steps);
	json_object_put(plan->before);
	json_object_put(plan->after);
	json_object_put(plan->json);
	free(plan);
}

int lvwc_plan_record(struct lvwc_ctx *ctx, struct lvwc_plan *plan, const char *action,
		     const char *text)
{
	struct json_object *step = json_object_new_object();

	if (!step || json_object_array_add(plan->steps, step) < 0) {
		json_object_put(step);
		return lvwc_fail_memory(ctx);
	}
	lvwc_json_add_text(step, "action", action);
	lvwc_json_add_text(step, "text", text);
	return 0;
}

static struct json_object *settings_json(const struct lvwc_settings *settings)
{
	struct json_object *object = json_object_new_object();

	for (enum lvwc_setting_id id = 0; object && id < LVWC_SETTING_COUNT; id++)
		if (settings->given[id])
			json_object_object_add(
				object, lvwc_setting_key(id),
				lvwc_setting_is_flag(id)
					? json_object_new_boolean(true)
					: json_object_new_uint64(settings->value[id]));
	return object;
}

static struct json_object *outline(bool active, const struct lvwc_cachevol *cachevol,
				   const struct lvwc_settings *settings)
{
	struct json_object *object = json_object_new_object();
	struct json_object *devices;

	if (!object)
		return NULL;
	json_object_object_add(object, "cached", json_object_new_boolean(cachevol != NULL));
	json_object_object_add(object, "active", json_object_new_boolean(active));
	if (!cachevol)
		return object;
	devices = json_object_new_array();
	for (size_t i = 0; devices && i < cachevol->device_count; i++)
		json_object_array_add(devices, json_object_new_string(cachevol->devices[i]->path));
	lvwc_json_add_text(object, "cachevol", cachevol->name);
	json_object_object_add(object, "cache_size",
			       json_object_new_uint64(cachevol->sectors * LVWC_SECTOR));
	json_object_object_add(object, "cache_devices", devices);
	lvwc_json_add_text(object, "mode", lvwc_mode_name(cachevol->mode));
	json_object_object_add(object, "block_size",
			       settings->block_size ? json_object_new_int64(settings->block_size)
						    : NULL);
	json_object_object_add(object, "settings", settings_json(settings));
	return object;
}

void lvwc_plan_expect(struct lvwc_plan *plan, bool active, const struct lvwc_cachevol *cachevol,
		      const struct lvwc_settings *settings)
{
	json_object_put(plan->after);
	plan->after = outline(active, cachevol, settings);
}

void lvwc_plan_expect_active(struct lvwc_plan *plan, bool active)
{
	if (plan->after)
		json_object_object_add(plan->after, "active", json_object_new_boolean(active));
}

int lvwc_plan_observe(struct lvwc_plan *plan, const struct lvwc_state *state)
{
	bool active = state->active && !state->temporary;
	struct lvwc_cachevol cachevol;
	int rc = state->cached ? lvwc_cachevol_describe(state->cachevol, &cachevol) : 0;

	if (rc < 0)
		return rc;
	if (!plan->before)
		plan->before = outline(active, state->cached ? &cachevol : NULL, &state->settings);
	lvwc_plan_expect(plan, active, state->cached ? &cachevol : NULL, &state->settings);
	return 0;
}

bool lvwc_plan_changed(const struct lvwc_plan *plan)
{
	return plan->changed;
}

bool lvwc_plan_is_test(const struct lvwc_plan *plan)
{
	return plan->test;
}

const char *lvwc_plan_summary(const struct lvwc_plan *plan)
{
	if (!plan->succeeded)
		return NULL;
	return plan->changed ? plan->summary : plan->summary_unchanged;
}

const char *lvwc_plan_table(const struct lvwc_plan *plan)
{
	return plan->table[0] ? plan->table : NULL;
}

size_t lvwc_plan_step_count(const struct lvwc_plan *plan)
{
	return json_object_array_length(plan->steps);
}

static const char *step_field(const struct lvwc_plan *plan, size_t index, const char *key)
{
	return json_object_get_string(
		json_object_object_get(json_object_array_get_idx(plan->steps, index), key));
}

const char *lvwc_plan_step_action(const struct lvwc_plan *plan, size_t index)
{
	return step_field(plan, index, "action");
}

const char *lvwc_plan_step_text(const struct lvwc_plan *plan, size_t index)
{
	return step_field(plan, index, "text");
}

const char *lvwc_plan_json(struct lvwc_plan *plan)
{
	struct json_object *json = plan->json ? plan->json : json_object_new_object();

	if (!json)
		return NULL;
	plan->json = json;
	lvwc_json_add_text(json, "volume", plan->volume);
	json_object_object_add(json, "changed", json_object_new_boolean(plan->changed));
	json_object_object_add(json, "test", json_object_new_boolean(plan->test));
	lvwc_json_add_text(json, "summary", lvwc_plan_summary(plan));
	lvwc_json_add_text(json, "table", lvwc_plan_table(plan));
	json_object_object_add(json, "steps", json_object_get(plan->steps));
	json_object_object_add(json, "before", json_object_get(plan->before));
	json_object_object_add(json, "after",
			       plan->succeeded ? json_object_get(plan->after) : NULL);
	return lvwc_json_text(json);
}
