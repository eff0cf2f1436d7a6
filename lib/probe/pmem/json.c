/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Formats the list of persistent memory as JSON. */
#include "core/json.h"
#include "probe/pmem/item.h"

/* Adds each item of a list as an object with the members that `describe` gives it, or as text. */
static void add_array(struct json_object *object, const char *key, const void *pointers,
		      void (*describe)(struct json_object *json, const void *item))
{
	struct json_object *array = pointers ? json_object_new_array() : NULL;

	for (const void *const *item = pointers; array && *item; item++) {
		struct json_object *json =
			describe ? json_object_new_object() : json_object_new_string(*item);

		if (json && describe)
			describe(json, *item);
		json_object_array_add(array, json);
	}
	json_object_object_add(object, key, array);
}

static void describe_dimm(struct json_object *json, const void *item)
{
	const struct lvwc_dimm *dimm = item;

	lvwc_json_add_text(json, "name", dimm->name);
	lvwc_json_add_text(json, "id", dimm->id);
	lvwc_json_add_text(json, "health", lvwc_pmem_health_name(dimm->health));
	lvwc_json_add_flag(json, "unarmed", dimm->unarmed);
	add_array(json, "failures", dimm->failures, NULL);
	lvwc_json_add_number(json, "life_used_percent", dimm->life_used_percent);
	lvwc_json_add_number(json, "spares_percent", dimm->spares_percent);
	lvwc_json_add_number(json, "dirty_shutdowns", dimm->dirty_shutdowns);
}

static void describe_problem(struct json_object *json, const void *item)
{
	const struct lvwc_pmem_problem *problem = item;

	lvwc_json_add_text(json, "kind", problem->kind);
	lvwc_json_add_text(json, "text", problem->text);
	lvwc_json_add_text(json, "command", problem->command);
	lvwc_json_add_flag(json, "erases_data", problem->erases_data);
}

static void describe_room(struct json_object *json, const void *item)
{
	const struct lvwc_pmem_room *room = item;

	lvwc_json_add_text(json, "device", room->device);
	lvwc_json_add_text(json, "vg", room->vg);
	lvwc_json_add_number(json, "size_bytes", (int64_t)room->bytes);
	lvwc_json_add_flag(json, "partition", room->needs_partition);
	lvwc_json_add_flag(json, "may_hold_data", room->may_hold_data);
}

static void describe_use(struct json_object *json, const struct lvwc_pmem *pmem)
{
	add_array(json, "vgs", pmem->vgs, NULL);
	add_array(json, "caches", pmem->caches, NULL);
	add_array(json, "other_caches", pmem->other_caches, NULL);
	add_array(json, "room", pmem->rooms, describe_room);
	add_array(json, "problems", pmem->problems, describe_problem);
}

static void describe_disk(struct json_object *json, const struct lvwc_pmem *disk)
{
	lvwc_json_add_text(json, "name", disk->name);
	lvwc_json_add_text(json, "device", disk->device);
	lvwc_json_add_text(json, "model", disk->model);
	lvwc_json_add_flag(json, "solid_state", disk->is_ssd);
	lvwc_json_add_number(json, "size_bytes", disk->size_bytes);
	lvwc_json_add_number(json, "numa_node", disk->numa_node);
}

static void describe_pmem(struct json_object *json, const struct lvwc_pmem *pmem)
{
	lvwc_json_add_text(json, "name", pmem->name);
	lvwc_json_add_text(json, "region", pmem->region);
	lvwc_json_add_text(json, "device", pmem->device);
	lvwc_json_add_text(json, "mode", pmem->mode);
	lvwc_json_add_flag(json, "enabled", pmem->enabled);
	lvwc_json_add_number(json, "size_bytes", pmem->size_bytes);
	lvwc_json_add_number(json, "numa_node", pmem->numa_node);
	lvwc_json_add_text(json, "persistence_domain", pmem->persistence_domain);
	lvwc_json_add_flag(json, "volatile", pmem->volatile_why != NULL);
	lvwc_json_add_number(json, "bad_blocks", pmem->bad_blocks);
	lvwc_json_add_text(json, "health", lvwc_pmem_health_name(pmem->health));
	add_array(json, "dimms", pmem->dimms, describe_dimm);
}

const char *lvwc_pmem_list_json(struct lvwc_pmem_list *list)
{
	struct json_object *arrays[2];

	json_object_put(list->json);
	list->json = json_object_new_object();
	if (!list->json)
		return NULL;
	arrays[false] = lvwc_json_nest(list->json, "devices", json_object_new_array());
	arrays[true] = list->with_ssds ? lvwc_json_nest(list->json, "ssds", json_object_new_array())
				       : NULL;
	for (struct lvwc_pmem **at = list->devices; *at; at++) {
		struct json_object *array = arrays[(*at)->is_disk];
		struct json_object *json =
			array ? lvwc_json_nest(array, NULL, json_object_new_object()) : NULL;

		if (!json)
			return NULL;
		((*at)->is_disk ? describe_disk : describe_pmem)(json, *at);
		describe_use(json, *at);
	}
	return lvwc_json_text(list->json);
}
