/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Collects the changes to the caches that were asked for, and puts them into words and JSON. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/open.h"
#include "format/metadata/refusals.h"
#include "format/segment/layers.h"
#include "report/history/changes.h"
#include "report/settings_json.h"
#include "report/targets.h"
#include "system/lvm/config_load.h"

struct lvwc_events {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct lvwc_targets targets;
	struct lvwc_cache_change **changes;
	size_t count;
	struct json_object *json;
};

static void describe_cachevol(const struct lvwc_cache_version *cache, char text[LVWC_MESSAGE_SIZE])
{
	lvwc_append(text, LVWC_MESSAGE_SIZE, "%s (%s on", cache->cachevol,
		    lvwc_format_size(cache->bytes).text);
	for (size_t i = 0; cache->devices[i]; i++)
		lvwc_append(text, LVWC_MESSAGE_SIZE, "%s %s", i ? "," : "", cache->devices[i]);
	lvwc_append(text, LVWC_MESSAGE_SIZE, ")");
}

static const char *describe(struct dm_pool *pool, const struct lvwc_cache_change *change)
{
	const struct lvwc_cache_version *before = change->before;
	const struct lvwc_cache_version *after = change->after;
	const struct lvwc_cache_version *only = before ? before : after;
	char settings[LVWC_MESSAGE_SIZE / 2];
	char text[LVWC_MESSAGE_SIZE] = "";

	if (!before || !after) {
		describe_cachevol(only, text);
		lvwc_append(text, sizeof(text), ", blocks of %u bytes", only->settings.block_size);
		lvwc_settings_describe_with_units(&only->settings, settings, sizeof(settings));
	} else {
		lvwc_settings_describe_difference(&before->settings, &after->settings,
						  LVWC_MODE_UNKNOWN, settings, sizeof(settings));
	}
	if (before && after && strcmp(before->cachevol_id, after->cachevol_id) != 0) {
		describe_cachevol(before, text);
		lvwc_append(text, sizeof(text), " by ");
		describe_cachevol(after, text);
	}
	return lvwc_pool_printf(pool, "%s%s%s", text, text[0] && settings[0] ? ", " : "", settings);
}

/* A volume is found by the name that it has now, and by the one that it had. */
static bool is_of(const struct lvwc_cache_change *change, const struct lvwc_vg *vg,
		  const struct lvwc_target *target)
{
	struct lvwc_lv *lv = lvwc_vg_find_lv(vg, target->name.lv);

	return lvwc_target_names(target, vg->name, strchr(change->event.volume, '/') + 1) ||
	       (strcmp(target->name.vg, vg->name) == 0 && lv &&
		strcmp(lvwc_lv_cache_bearer(lv)->id, change->lv_id) == 0);
}

/* VGs are merged by time. The changes of one keep their order, even if the clock was set back. */
static int insert(struct lvwc_events *events, struct lvwc_cache_change *change, size_t *place)
{
	void *grown = reallocarray(events->changes, events->count + 1, sizeof(void *));

	if (grown)
		events->changes = grown;
	if (!grown || !(change->event.text = describe(events->pool, change)))
		return lvwc_fail_memory(events->ctx);
	while (*place < events->count && events->changes[*place]->event.time <= change->event.time)
		++*place;
	memmove(events->changes + *place + 1, events->changes + *place,
		(events->count++ - *place) * sizeof(void *));
	events->changes[(*place)++] = change;
	return 0;
}

static int check_known(const struct lvwc_target *target, struct lvwc_vg *vg,
		       const struct lvwc_cache_change *change)
{
	while (change && !is_of(change, vg, target))
		change = change->next;
	return change ? 0 : lvwc_target_check(target, vg);
}

static int add_vg(const char *name, void *data)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	struct lvwc_events *events = data;
	const struct lvwc_targets *targets = &events->targets;
	struct lvwc_cache_change *change;
	size_t place = 0;

	LVWC_TRY(lvwc_vg_open(events->ctx, name, LVWC_VG_SHARED, &vg));
	if (targets->count == 0 && !vg->on_images && lvwc_vg_check_usable(vg) < 0)
		return 0;
	LVWC_TRY(lvwc_find_cache_changes(events->pool, vg, &change));
	for (size_t i = 0; i < targets->count; i++)
		LVWC_TRY(check_known(&targets->items[i], vg, change));
	for (; change; change = change->next) {
		bool is_wanted = targets->count == 0;

		for (size_t i = 0; i < targets->count; i++)
			is_wanted |= is_of(change, vg, &targets->items[i]);
		if (is_wanted)
			LVWC_TRY(insert(events, change, &place));
	}
	return 0;
}

static int read_into(struct lvwc_ctx *ctx, const char *const *volumes, struct lvwc_events *events)
{
	LVWC_AUTO(lvwc_report_scan_end) struct lvwc_ctx *scanner = ctx;
	const char *const *names;
	size_t count;

	events->ctx = ctx;
	LVWC_TRY(lvwc_config_load(ctx));
	LVWC_TRY(lvwc_targets_parse(ctx, events->pool, volumes, false, &events->targets));
	if (events->targets.tag)
		return lvwc_fail(
			ctx, -EINVAL,
			"the history goes by volumes and volume groups, not by the tag @%s",
			events->targets.tag);
	LVWC_TRY(lvwc_report_scan_begin(scanner));
	/* This warns of damaged devices, also when the VGs are named. */
	LVWC_TRY(lvwc_scan_vg_names(ctx, &names, &count));
	return lvwc_targets_each_vg(ctx, &events->targets, add_vg, events);
}

int lvwc_events_read(struct lvwc_ctx *ctx, const char *const *volumes, struct lvwc_events **out)
{
	struct lvwc_events *events = calloc(1, sizeof(*events));
	int rc = events && (events->pool = dm_pool_create("events", 16 * LVWC_KIB))
			 ? read_into(ctx, volumes, events)
			 : lvwc_fail_memory(ctx);

	if (rc < 0)
		lvwc_events_free(events);
	else
		*out = events;
	return rc;
}

void lvwc_events_free(struct lvwc_events *events)
{
	if (!events)
		return;
	lvwc_pool_release(&events->pool);
	json_object_put(events->json);
	free(events->changes);
	free(events);
}

const struct lvwc_event *lvwc_events_get(const struct lvwc_events *events, size_t index)
{
	return index < events->count ? &events->changes[index]->event : NULL;
}

static struct json_object *cache_json(const struct lvwc_cache_version *cache)
{
	struct json_object *object = cache ? json_object_new_object() : NULL;
	struct json_object *devices;

	if (!object)
		return NULL;
	lvwc_json_add_text(object, "cachevol", cache->cachevol);
	lvwc_json_add_number(object, "cache_size", (int64_t)cache->bytes);
	devices = lvwc_json_nest(object, "cache_devices", json_object_new_array());
	for (size_t i = 0; devices && cache->devices[i]; i++)
		lvwc_json_nest(devices, NULL, json_object_new_string(cache->devices[i]));
	lvwc_json_add_settings(object, &cache->settings);
	return object;
}

const char *lvwc_events_json(struct lvwc_events *events)
{
	struct json_object *list;

	json_object_put(events->json);
	events->json = json_object_new_object();
	list = events->json ? lvwc_json_nest(events->json, "events", json_object_new_array())
			    : NULL;
	for (size_t i = 0; list && i < events->count; i++) {
		const struct lvwc_cache_change *change = events->changes[i];
		struct json_object *object = lvwc_json_nest(list, NULL, json_object_new_object());

		if (!object)
			return NULL;
		lvwc_json_add_number(object, "time", change->event.time);
		lvwc_json_add_text(object, "volume", change->event.volume);
		lvwc_json_add_text(object, "event", change->event.kind);
		lvwc_json_add_text(object, "text", change->event.text);
		lvwc_json_add_text(object, "command", change->event.command);
		json_object_object_add(object, "before", cache_json(change->before));
		json_object_object_add(object, "after", cache_json(change->after));
	}
	return list ? lvwc_json_text(events->json) : NULL;
}
