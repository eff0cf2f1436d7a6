/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Formats a status reading as one line of JSON. */
#include <string.h>

#include "core/json.h"
#include "report/status/reading.h"
#include "system/device/stack.h"

static void add_fields(struct json_object *object, const struct lvwc_cache_facts *facts)
{
	const struct lvwc_field *field;

	for (size_t i = 0; (field = lvwc_cache_field(i)); i++) {
		const char *key = lvwc_field_key(field);
		struct lvwc_value value = { 0 };

		if (!lvwc_field_of_cache(field, facts, &value) || field->type == LVWC_FIELD_TEXT)
			lvwc_json_add_text(object, key, value.text);
		else if (field->type == LVWC_FIELD_FLAG)
			lvwc_json_add_flag(object, key, value.number);
		else
			json_object_object_add(object, key, json_object_new_uint64(value.number));
	}
}

static bool add_rates(struct json_object *object, const struct lvwc_cache_status *cache)
{
	struct json_object *rates = cache->recent.ms ? json_object_new_object() : NULL;

	json_object_object_add(object, "rates", rates);
	if (!rates)
		return cache->recent.ms == 0;
	lvwc_json_add_real(rates, "seconds", (double)cache->recent.ms / 1000);
	lvwc_json_add_rates(rates, &cache->recent, LVWC_RATE_WRITES);
	return true;
}

static bool add_findings(struct json_object *object, const struct lvwc_cache_status *cache)
{
	struct json_object *list = lvwc_json_nest(object, "findings", json_object_new_array());
	const struct lvwc_finding *finding;

	for (size_t i = 0; list && (finding = lvwc_cache_status_finding(cache, i)); i++) {
		struct json_object *item = lvwc_json_nest(list, NULL, json_object_new_object());
		const bool critical = finding->severity == LVWC_SEVERITY_CRITICAL;

		if (!item)
			return false;
		lvwc_json_add_text(item, "code", finding->code);
		lvwc_json_add_text(item, "severity", critical ? "critical" : "warning");
		lvwc_json_add_text(item, "text", finding->text);
		lvwc_json_add_text(item, "remedy", finding->remedy);
	}
	return list != NULL;
}

static void add_device(struct json_object *object, const char *key, dev_t device)
{
	char path[LVWC_NODE_SIZE];

	lvwc_json_add_text(object, key, lvwc_stack_node(device, path, sizeof(path)) ? path : NULL);
}

static void add_path(const char *path, void *list)
{
	if (list)
		lvwc_json_nest(list, NULL, json_object_new_string(path));
}

static bool add_cache(struct json_object *caches, const struct lvwc_cache_status *cache)
{
	struct json_object *object = lvwc_json_nest(caches, NULL, json_object_new_object());

	if (!object)
		return false;
	if (cache->is_other) {
		add_device(object, "cache_device", cache->cache_device);
		add_device(object, "origin_device", cache->origin_device);
	} else {
		lvwc_json_add_text(object, "vg", cache->name.vg);
		lvwc_json_add_text(object, "lv", cache->name.lv);
	}
	lvwc_json_add_text(object, "dm_name", cache->device);
	lvwc_cache_status_devices(
		cache, LVWC_SIDE_ORIGIN, add_path,
		lvwc_json_nest(object, "origin_devices", json_object_new_array()));
	lvwc_cache_status_devices(cache, LVWC_SIDE_CACHE, add_path,
				  lvwc_json_nest(object, "cache_devices", json_object_new_array()));
	lvwc_json_add_flag(object, "suspended", cache->suspended);
	add_fields(object, &cache->facts);
	return add_findings(object, cache) && add_rates(object, cache);
}

static bool add_status(struct json_object *root, const struct lvwc_status *status)
{
	struct json_object *caches = lvwc_json_nest(root, "caches", json_object_new_array());
	struct json_object *absent = lvwc_json_nest(root, "absent", json_object_new_array());
	struct json_object *others = lvwc_json_nest(root, "other_caches", json_object_new_array());
	bool added = caches && absent && others;
	int64_t earliest = -1;
	int64_t latest = -1;

	for (size_t i = 0; added && i < lvwc_status_all_count(status); i++)
		added = add_cache(status->caches[i]->is_other ? others : caches, status->caches[i]);
	for (size_t i = 0; added && i < status->absent_count; i++)
		added = lvwc_json_nest(absent, NULL, json_object_new_string(status->absent[i]));
	lvwc_json_add_real(root, "time",
			   (double)status->time.tv_sec + (double)status->time.tv_nsec / 1e9);
	if (lvwc_status_all_count(status))
		(void)lvwc_counted_since(&earliest, &latest);
	lvwc_json_add_number(root, "counted_since_earliest", earliest);
	lvwc_json_add_number(root, "counted_since_latest", latest);
	return added;
}

static int hand_over(struct lvwc_ctx *ctx, struct json_object *root, bool is_whole, char **text)
{
	const char *line = is_whole ? lvwc_json_format(root, 0) : NULL;

	if (!line || dm_asprintf(text, "%s\n", line) < 0)
		*text = NULL;
	json_object_put(root);
	return *text ? 0 : lvwc_fail_memory(ctx);
}

int lvwc_status_json(struct lvwc_ctx *ctx, const struct lvwc_status *status, char **text)
{
	struct json_object *root = json_object_new_object();

	return hand_over(ctx, root, root && add_status(root, status), text);
}

int lvwc_status_health_json(struct lvwc_ctx *ctx, const struct lvwc_status *status,
			    enum lvwc_severity *severity, char **text)
{
	LVWC_AUTO(lvwc_free_release) char *line = NULL;
	struct json_object *root;
	char *rest;

	LVWC_TRY(lvwc_status_health(ctx, status, severity, &line));
	if (!(root = json_object_new_object()))
		return lvwc_fail_memory(ctx);
	/* The line is "LVWC STATE: SUMMARY | FIGURES". */
	rest = line + strlen("LVWC ");
	strchr(line, '|')[-1] = '\0';
	lvwc_json_add_text(root, "status", strsep(&rest, ":"));
	lvwc_json_add_text(root, "summary", rest + 1);
	return hand_over(ctx, root, add_status(root, status), text);
}
