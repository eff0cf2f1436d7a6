/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The list of persistent memory: its life, its getters and its JSON. */
#include <stdlib.h>

#include "core/json.h"
#include "pmem/ndctl.h"
#include "pmem/problems.h"
#include "pmem/users.h"

static int fill(struct lvwc_pmem_list *list, unsigned flags)
{
	int rc = lvwc_pmem_enumerate(list);

	if (rc == 0 && !list->out_of_memory && (flags & LVWC_PMEM_USERS))
		lvwc_pmem_find_users(list);
	for (struct lvwc_pmem_item *item = list->first; item; item = item->next)
		if (!list->out_of_memory)
			lvwc_pmem_diagnose(list, item);
	return list->out_of_memory ? lvwc_fail_memory(list->ctx) : rc;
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
	list->pool = dm_pool_create("pmem", 4096);
	rc = list->pool ? fill(list, flags) : lvwc_fail_memory(ctx);
	if (rc < 0) {
		lvwc_pmem_list_free(list);
		return rc;
	}
	*out = list;
	return 0;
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
	for (const struct lvwc_pmem_item *item = list->first; item; item = item->next)
		if (index-- == 0)
			return &item->facts;
	return NULL;
}

static struct json_object *text_json(const void *text)
{
	return json_object_new_string(text);
}

static void add_array(struct json_object *object, const char *key, const void *pointers,
		      struct json_object *(*convert)(const void *item))
{
	struct json_object *array = pointers ? json_object_new_array() : NULL;

	for (const void *const *item = pointers; array && *item; item++)
		json_object_array_add(array, convert(*item));
	json_object_object_add(object, key, array);
}

static struct json_object *dimm_json(const void *item)
{
	const struct lvwc_dimm *dimm = item;
	struct json_object *json = json_object_new_object();

	if (!json)
		return NULL;
	lvwc_json_add_text(json, "name", dimm->name);
	lvwc_json_add_text(json, "id", dimm->id);
	lvwc_json_add_text(json, "health", lvwc_pmem_health_name(dimm->health));
	lvwc_json_add_flag(json, "unarmed", dimm->unarmed);
	add_array(json, "failures", dimm->failures, text_json);
	lvwc_json_add_number(json, "life_used_percent", dimm->life_used_percent);
	lvwc_json_add_number(json, "spares_percent", dimm->spares_percent);
	lvwc_json_add_number(json, "dirty_shutdowns", dimm->dirty_shutdowns);
	return json;
}

static struct json_object *problem_json(const void *item)
{
	const struct lvwc_pmem_problem *problem = item;
	struct json_object *json = json_object_new_object();

	if (!json)
		return NULL;
	lvwc_json_add_text(json, "kind", problem->kind);
	lvwc_json_add_text(json, "text", problem->text);
	lvwc_json_add_text(json, "command", problem->command);
	lvwc_json_add_flag(json, "erases_data", problem->erases_data);
	return json;
}

static struct json_object *pmem_json(const void *item)
{
	const struct lvwc_pmem *pmem = item;
	struct json_object *json = json_object_new_object();

	if (!json)
		return NULL;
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
	add_array(json, "dimms", pmem->dimms, dimm_json);
	add_array(json, "vgs", pmem->vgs, text_json);
	add_array(json, "caches", pmem->caches, text_json);
	add_array(json, "problems", pmem->problems, problem_json);
	return json;
}

const char *lvwc_pmem_list_json(struct lvwc_pmem_list *list)
{
	const void *devices = lvwc_pmem_extend(list, NULL, NULL);

	for (const struct lvwc_pmem_item *item = list->first; item; item = item->next)
		devices = lvwc_pmem_extend(list, devices, &item->facts);
	json_object_put(list->json);
	list->json = json_object_new_object();
	if (!list->json || list->out_of_memory)
		return NULL;
	add_array(list->json, "devices", devices, pmem_json);
	return lvwc_json_text(list->json);
}
