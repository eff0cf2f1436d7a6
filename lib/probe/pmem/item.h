/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of the list of persistent memory. */
#pragma once

#include <string.h>

#include "core/text.h"

struct lvwc_pmem_list {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct lvwc_pmem **devices; /* sorted by kind and name, and ended by NULL */
	size_t count;
	bool may_read; /* the contents of the devices may be examined */
	bool with_ssds;
	bool out_of_memory; /* something is missing from the list */
	struct json_object *json;
};

/* Passes on an allocation from the list's pool, and notes in the list if it failed. */
static inline void *lvwc_pmem_check(struct lvwc_pmem_list *list, void *memory)
{
	list->out_of_memory |= !memory;
	return memory;
}

#define lvwc_pmem_alloc(list, size) lvwc_pmem_check(list, dm_pool_zalloc((list)->pool, size))
#define lvwc_pmem_text(list, ...) lvwc_pmem_check(list, lvwc_pool_printf((list)->pool, __VA_ARGS__))

/* Copies a list that ends with NULL, or is NULL, and adds `pointer` unless that is NULL. */
static inline void *lvwc_pmem_extend(struct lvwc_pmem_list *list, const void *pointers,
				     const void *pointer)
{
	const void *const *old = pointers;
	const void **longer;
	size_t count = 0;

	while (old && old[count])
		count++;
	longer = lvwc_pmem_alloc(list, (count + 2) * sizeof(*longer));
	if (!longer)
		return (void *)pointers;
	for (size_t i = 0; i < count; i++)
		longer[i] = old[i];
	longer[count] = pointer;
	return longer;
}

static inline bool lvwc_pmem_follows(const struct lvwc_pmem *a, const struct lvwc_pmem *b)
{
	return a->is_disk != b->is_disk ? a->is_disk : strverscmp(a->name, b->name) > 0;
}

/* The list is kept sorted, because libndctl and sysfs give them in no particular order. */
static inline void lvwc_pmem_add(struct lvwc_pmem_list *list, const struct lvwc_pmem *facts)
{
	struct lvwc_pmem *pmem = facts->name ? lvwc_pmem_alloc(list, sizeof(*pmem)) : NULL;
	size_t at = list->count;

	list->devices = lvwc_pmem_extend(list, list->devices, pmem);
	if (!pmem || list->out_of_memory)
		return;
	*pmem = *facts;
	for (; at > 0 && lvwc_pmem_follows(list->devices[at - 1], pmem); at--)
		list->devices[at] = list->devices[at - 1];
	list->devices[at] = pmem;
	list->count++;
}

static inline void lvwc_pmem_add_room(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem,
				      const struct lvwc_pmem_room *facts)
{
	struct lvwc_pmem_room *room = lvwc_pmem_alloc(list, sizeof(*room));

	if (!room)
		return;
	*room = *facts;
	room->device = lvwc_pmem_text(list, "%s", facts->device);
	room->vg = facts->vg ? lvwc_pmem_text(list, "%s", facts->vg) : NULL;
	pmem->rooms = lvwc_pmem_extend(list, pmem->rooms, room);
}
