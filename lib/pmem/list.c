/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The list of persistent memory: making it, reading it, and its JSON. */
#include <stdlib.h>

#include "core/json.h"
#include "pmem/ndctl.h"
#include "pmem/problems.h"
#include "pmem/users.h"

static int fill(struct lvwc_pmem_list *list)
{
	list->pool = dm_pool_create("pmem", 4096);
	if (!list->pool || !(list->devices = lvwc_pmem_extend(list, NULL, NULL)))
		return lvwc_fail_memory(list->ctx);
	LVWC_TRY(lvwc_pmem_enumerate(list));
	if (!list->out_of_memory && list->may_read)
		lvwc_pmem_find_users(list);
	for (size_t i = 0; i < list->count && !list->out_of_memory; i++)
		lvwc_pmem_diagnose(list, list->devices[i]);
	return list->out_of_memory ? lvwc_fail_memory(list->ctx) : 0;
}

int lvwc_pmem_list(struct lvwc_ctx *ctx, unsigned flags, struct lvwc_pmem_list **out)
{
	struct lvwc_pmem_list *list;
	int rc;

	if (flags & ~LVWC_PMEM_USERS)
		return lvwc_fail(ctx, -EINVAL, "unknown flags %#x for the list of pmem", flags);
	list = calloc(1, sizeof(*list));
	if (!list)
		return lvwc_fail_memory(ctx);
	list->ctx = ctx;
	list->may_read = flags & LVWC_PMEM_USERS;
	rc = fill(list);
	if (rc < 0)
		lvwc_pmem_list_free(list);
	else
		*out = list;
	return rc;
}

void lvwc_pmem_list_free(struct lvwc_pmem_list *list)
{
	if (!list)
		return;
	json_object_put(list->json);
	if (list->pool)
		dm_pool_destroy(list->pool);
	free(list);
}

const struct lvwc_pmem *lvwc_pmem_get(const struct lvwc_pmem_list *list, size_t index)
{
	return index < list->count ? list->devices[index] : NULL;
}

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

static void describe_pmem(struct json_object *json, const void *item)
{
	const struct lvwc_pmem *pmem = item;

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
	add_array(json, "vgs", pmem->vgs, NULL);
	add_array(json, "caches", pmem->caches, NULL);
	add_array(json, "problems", pmem->problems, describe_problem);
}

const char *lvwc_pmem_list_json(struct lvwc_pmem_list *list)
{
	json_object_put(list->json);
	list->json = json_object_new_object();
	if (!list->json)
		return NULL;
	add_array(list->json, "devices", list->devices, describe_pmem);
	return lvwc_json_text(list->json);
}
