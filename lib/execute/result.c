/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/result.h"

#include <json.h>
#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "plan/drain/pause.h"
#include "report/settings_json.h"

struct lvwc_plan *lvwc_result_new(void)
{
	struct lvwc_plan *plan = calloc(1, sizeof(*plan));

	if (plan && (plan->steps = json_object_new_array()) &&
	    (plan->erasures = json_object_new_array())) {
		plan->estimated_ms = UINT64_MAX;
		return plan;
	}
	lvwc_plan_free(plan);
	return NULL;
}

void lvwc_plan_free(struct lvwc_plan *plan)
{
	if (!plan)
		return;
	json_object_put(plan->erasures);
	json_object_put(plan->steps);
	json_object_put(plan->before);
	json_object_put(plan->after);
	json_object_put(plan->json);
	free(plan);
}

void lvwc_result_add_step(struct lvwc_plan *plan, const struct lvwc_step *step)
{
	struct json_object *entry =
		step->text[0] ? lvwc_json_nest(plan->steps, NULL, json_object_new_object()) : NULL;

	plan->changed |= !step->incidental;
	if (!entry)
		return;
	lvwc_json_add_text(entry, "action", lvwc_action_type(step->action)->word);
	lvwc_json_add_text(entry, "text", step->text);
}

void lvwc_result_add_erasure(struct lvwc_plan *plan, const char *text)
{
	lvwc_json_nest(plan->erasures, NULL, json_object_new_string(text));
}

static void append_all(struct json_object *to, const struct json_object *from)
{
	for (size_t i = 0; i < json_object_array_length(from); i++)
		lvwc_json_nest(to, NULL, json_object_get(json_object_array_get_idx(from, i)));
}

void lvwc_result_absorb(struct lvwc_plan *plan, struct lvwc_plan *inner)
{
	if (!inner)
		return;
	plan->changed |= lvwc_plan_step_count(inner) > 0;
	append_all(plan->steps, inner->steps);
	append_all(plan->erasures, inner->erasures);
	lvwc_plan_free(inner);
}

int lvwc_result_hand_over(struct lvwc_plan *plan, struct lvwc_plan **out, int rc)
{
	if (out)
		*out = plan;
	else
		lvwc_plan_free(plan);
	return rc;
}

static struct json_object *outline_json(const struct lvwc_outline *outline)
{
	const struct lvwc_cachevol *cachevol = &outline->cachevol;
	struct json_object *object = json_object_new_object();
	struct json_object *devices;

	if (!object)
		return NULL;
	lvwc_json_add_flag(object, "cached", outline->cached);
	lvwc_json_add_flag(object, "active", outline->active);
	if (!outline->cached)
		return object;
	lvwc_json_add_text(object, "cachevol", cachevol->name);
	lvwc_json_add_number(object, "cache_size", (int64_t)(cachevol->sectors * LVWC_SECTOR));
	devices = lvwc_json_nest(object, "cache_devices", json_object_new_array());
	for (size_t i = 0; devices && i < cachevol->device_count; i++)
		json_object_array_add(devices, json_object_new_string(cachevol->devices[i]->path));
	lvwc_json_add_number(object, "cache_mirrors", cachevol->mirrors);
	lvwc_json_add_text(object, "mode", lvwc_mode_name(cachevol->mode));
	lvwc_json_add_settings(object, &outline->settings);
	return object;
}

void lvwc_result_add_round(struct lvwc_plan *plan, const struct lvwc_round *round)
{
	const struct lvwc_outcome *outcome = &round->outcome;
	const struct lvwc_outline *after = &outcome->after;

	lvwc_format(plan->volume, sizeof(plan->volume), "%s", round->volume);
	plan->questions |= round->question_kinds;
	plan->risks |= round->risk_kinds;
	plan->needs_force = round->is_refused_for_risks;
	if (outcome->summary[0]) {
		memcpy(plan->summary, outcome->summary, sizeof(plan->summary));
		memcpy(plan->summary_unchanged, outcome->summary_unchanged, sizeof(plan->summary));
	}
	if (outcome->reattach_command[0])
		memcpy(plan->reattach_command, outcome->reattach_command,
		       sizeof(plan->reattach_command));
	if (outcome->table[0])
		memcpy(plan->table, outcome->table, sizeof(plan->table));
	if (!round->snapshot->vg)
		return;
	if (!plan->before) {
		plan->before = outline_json(&round->before);
		plan->began_uncached = !round->before.cached;
	}
	json_object_put(plan->after);
	plan->after = outline_json(after);
	plan->block_size = after->cached ? after->settings.block_size : 0;
	if (plan->block_size)
		plan->index_bytes = lvwc_index_bytes(
			lvwc_empty_index(&after->cachevol, &after->settings).blocks,
			after->cachevol.mode);
}

const char *lvwc_plan_failure(const struct lvwc_plan *plan)
{
	static const char *const words[] = {
		[EINVAL] = "invalid",        [ECANCELED] = "declined",   [EINTR] = "interrupted",
		[EMEDIUMTYPE] = "dm_cache",  [ENOENT] = "not_found",     [EBUSY] = "busy",
		[ENOSPC] = "no_room",        [ENOTEMPTY] = "holds_data", [ETIMEDOUT] = "timeout",
		[ENOTRECOVERABLE] = "stuck", [EPERM] = "not_permitted",  [EACCES] = "not_permitted",
	};

	if (!plan->error)
		return NULL;
	if (plan->needs_force)
		return "risk";
	return (size_t)plan->error < LVWC_COUNT(words) && words[plan->error] ? words[plan->error]
									     : "other";
}

unsigned lvwc_plan_question_kinds(const struct lvwc_plan *plan)
{
	return plan->questions;
}

const char *lvwc_plan_risk(const struct lvwc_plan *plan, size_t index)
{
	static const char *const words[] = {
#define RISK(name, word) word,
#include "plan/risks.def"
	};

	for (size_t risk = 0; risk < LVWC_COUNT(words); risk++)
		if (plan->risks & 1U << risk && index-- == 0)
			return words[risk];
	return NULL;
}

static void add_kinds(struct json_object *json, const struct lvwc_plan *plan)
{
	/* These are in the order of the bits. */
	static const char *const words[] = { "join_vg",    "partition",   "whole_device",
					     "erase",      "lose_writes", "move",
					     "write_back", "sector_size", "give_up_pv" };
	struct json_object *questions = lvwc_json_nest(json, "questions", json_object_new_array());
	struct json_object *risks = lvwc_json_nest(json, "risks", json_object_new_array());

	for (size_t bit = 0; questions && bit < LVWC_COUNT(words); bit++)
		if (plan->questions & 1U << bit)
			lvwc_json_nest(questions, NULL, json_object_new_string(words[bit]));
	for (size_t i = 0; risks && lvwc_plan_risk(plan, i); i++)
		lvwc_json_nest(risks, NULL, json_object_new_string(lvwc_plan_risk(plan, i)));
	lvwc_json_add_text(json, "failure", lvwc_plan_failure(plan));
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
	if (plan->error)
		return NULL;
	return plan->changed ? plan->summary : plan->summary_unchanged;
}

const char *lvwc_plan_table(const struct lvwc_plan *plan)
{
	return plan->table[0] ? plan->table : NULL;
}

const char *lvwc_plan_reattach_command(const struct lvwc_plan *plan)
{
	return !plan->error && plan->reattach_command[0] ? plan->reattach_command : NULL;
}

const char *lvwc_plan_erasure(const struct lvwc_plan *plan, size_t index)
{
	return json_object_get_string(json_object_array_get_idx(plan->erasures, index));
}

int64_t lvwc_plan_estimate(const struct lvwc_plan *plan, enum lvwc_estimate which)
{
	if (!plan->test || plan->error)
		return -1;
	return (int64_t)(which == LVWC_ESTIMATE_PAUSE ? plan->estimated_pause_ms
						      : plan->estimated_ms);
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
	lvwc_json_add_flag(json, "changed", plan->changed);
	lvwc_json_add_flag(json, "test", plan->test);
	lvwc_json_add_text(json, "summary", lvwc_plan_summary(plan));
	add_kinds(json, plan);
	json_object_object_add(json, "erases", json_object_get(plan->erasures));
	lvwc_json_add_number(json, "estimated_ms",
			     lvwc_plan_estimate(plan, LVWC_ESTIMATE_DURATION));
	lvwc_json_add_number(json, "estimated_pause_ms",
			     lvwc_plan_estimate(plan, LVWC_ESTIMATE_PAUSE));
	lvwc_json_add_text(json, "reattach_command", lvwc_plan_reattach_command(plan));
	lvwc_json_add_text(json, "table", lvwc_plan_table(plan));
	json_object_object_add(json, "steps", json_object_get(plan->steps));
	json_object_object_add(json, "before", json_object_get(plan->before));
	json_object_object_add(json, "after", plan->error ? NULL : json_object_get(plan->after));
	return lvwc_json_text(json);
}
